package pgsql

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	nameToken // a quoted identifier
	stringToken
	numberToken
	parameterToken
	symbolToken // also an operator of several symbols
)

type token struct {
	kind tokenKind
	// word is a symbol, or a word in lower case. It is blank for the other kinds.
	word string
	// text is the value of a name, a string or a number, or the number of a parameter.
	text       string
	start, end int
	// closer is the number of the token that closes a bracket.
	closer int
}

// name is an identifier as Postgres reads it. It is blank for any other token.
func (k token) name() string {
	switch k.kind {
	case wordToken:
		return k.word
	case nameToken:
		return k.text
	default:
		return ""
	}
}

const operatorSymbols = "+-*/<>=~!@#%^&|:"

// tokenize lists the statement's tokens, and gives the number of the first that is part of Ballpark's clauses.
func (t *translator) tokenize() (clauses int) {
	if !utf8.ValidString(t.source) || strings.ContainsRune(t.source, 0) {
		t.fail(stateSyntax, "the statement is not UTF-8 text")
	}
	all := syntax.Tokens(t.source)
	for len(all) > 0 && all[len(all)-1].Is(";") {
		all = all[:len(all)-1]
	}
	firstClause, parameters := syntax.FirstClause(all), 0
	t.tokens = make([]token, 0, len(all))
	var open []int
	for i, next := range all {
		k := t.read(next)
		if k.kind == parameterToken && k.text == "" {
			parameters++
			k.text = strconv.Itoa(parameters)
		}
		if !t.extend(k) {
			t.tokens = append(t.tokens, k)
		}
		last := len(t.tokens) - 1
		switch {
		case k.word == "(" || k.word == "[" || k.word == "{":
			open = append(open, last)
		case len(open) > 0 && (k.word == ")" || k.word == "]" || k.word == "}"):
			t.tokens[open[len(open)-1]].closer = last
			open = open[:len(open)-1]
		}
		if len(open) > syntax.MaxNesting {
			t.must(syntax.ErrTooDeep)
		}
		if i < firstClause {
			clauses = len(t.tokens)
		}
	}
	if len(open) > 0 {
		t.at = len(t.tokens)
		t.check(false)
	}
	return clauses
}

func (t *translator) read(from syntax.Token) token {
	var k token
	k.start, k.end = from.Span()
	text := t.source[k.start:k.end]
	switch {
	case from.IsOpen():
		t.must(&Error{stateSyntax, "this quote or comment is never closed", k.start})
	case from.IsParameter():
		k.kind, k.text = parameterToken, text[1:]
	case from.IsString():
		k.kind, k.text = stringToken, from.Value()
	case text[0] == '"':
		k.kind, k.text = nameToken, from.Value()
	case text[0] == '$' && len(text) > 1:
		tag := strings.IndexByte(text[1:], '$') + 2
		k.kind, k.text = stringToken, text[tag:len(text)-tag]
	case strings.HasSuffix(text, "'"):
		k.kind, k.text = stringToken, t.unescaped(text[2:len(text)-1], k.start)
	case from.Name() != "":
		k.kind, k.word = wordToken, lowerASCII(text)
	case len(text) > 1 || '0' <= text[0] && text[0] <= '9':
		k.kind, k.text = numberToken, strings.ReplaceAll(text, "_", "")
	default:
		k.kind, k.word = symbolToken, text
	}
	return k
}

// lowerASCII folds a name as Postgres does.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// extend makes a token part of the one before it, if it continues an operator or a string.
func (t *translator) extend(k token) bool {
	n := len(t.tokens)
	if n == 0 {
		return false
	}
	last := &t.tokens[n-1]
	touches := last.end == k.start
	switch {
	case k.kind == symbolToken && last.kind == symbolToken && touches:
		joined := last.word + k.word
		colon := strings.Contains(joined, ":") && joined != "::" && joined != ":="
		if colon || k.word == "+" || k.word == "-" || strings.Trim(joined, operatorSymbols) != "" || len(joined) > 4 {
			return false
		}
		last.word = joined
	case k.kind == stringToken && last.kind == stringToken && strings.Contains(t.source[last.end:k.start], "\n"):
		t.spend(len(last.text))
		last.text += k.text
	case k.kind == stringToken && touches && last.word == "n":
		last.word = "bpchar"
		return false
	case k.kind != symbolToken && touches && last.word == "&" && n > 1 && t.tokens[n-2].word == "u" &&
		t.tokens[n-2].end == last.start && (k.kind == stringToken || k.kind == nameToken):
		t.tokens = t.tokens[:n-1]
		last = &t.tokens[n-2]
		*last = token{kind: k.kind, text: t.unescaped(unicodeEscapes.ReplaceAllStringFunc(k.text, asEscape), k.start), start: last.start}
	default:
		return false
	}
	last.end = k.end
	return true
}

// peek gives the token n places ahead, or behind when n is negative.
func (t *translator) peek(n int) token { return t.token(t.at + n) }

func (t *translator) token(i int) token {
	if i >= 0 && i < len(t.tokens) {
		return t.tokens[i]
	}
	return token{start: len(t.source)}
}

func (t *translator) next() token {
	t.check(t.at < len(t.tokens))
	t.at++
	return t.peek(-1)
}

// sees reports whether the next tokens are these words.
func (t *translator) sees(words ...string) bool {
	for i, word := range words {
		if t.at+i >= len(t.tokens) || t.tokens[t.at+i].word != word {
			return false
		}
	}
	return true
}

// seesOne reports whether the next token is one of the words.
func (t *translator) seesOne(words ...string) bool { return slices.Contains(words, t.peek(0).word) }

// accept steps over the words if they are next.
func (t *translator) accept(words ...string) bool {
	seen := t.sees(words...)
	if seen {
		t.at += len(words)
	}
	return seen
}

// acceptOne steps over one of the words and gives it, or else a blank.
func (t *translator) acceptOne(words ...string) string {
	if !t.seesOne(words...) {
		return ""
	}
	return t.next().word
}

func (t *translator) expect(words ...string) {
	for _, word := range words {
		t.check(t.accept(word))
	}
}

// check reports a syntax error at the next token, unless all is well.
func (t *translator) check(well bool) {
	if well {
		return
	}
	k := t.peek(0)
	if k.kind == endToken {
		t.must(&Error{stateSyntax, "syntax error at end of input", k.start})
	}
	t.must(&Error{stateSyntax, `syntax error at or near "` + t.source[k.start:k.end] + `"`, k.start})
}

func (t *translator) identifier() string {
	t.check(t.peek(0).name() != "")
	return t.next().name()
}

// each reads a list with commas, which may end in one.
func (t *translator) each(item func()) {
	item()
	for t.accept(",") && t.peek(0).kind != endToken && !t.seesOne(")", "]", "}") && !clauseWords[t.peek(0).word] {
		item()
	}
}

// identifiers reads a list of names in brackets, if one is next.
func (t *translator) identifiers() (names []string) {
	if t.accept("(") {
		t.each(func() { names = append(names, t.identifier()) })
		t.expect(")")
	}
	return names
}

// verbatim copies the tokens from one number up to another, with the values of any parameters.
// Brackets keep those from joining with their neighbours, as a string would with an E before it.
func (t *translator) verbatim(from, to int) string {
	return t.copied(from, to, func(k token) string { return "(" + t.parameter(k).sql + ")" })
}

// clauses copies Ballpark's own, which take a parameter only as a bare number or string.
func (t *translator) clauses(from int) string {
	return t.copied(from, len(t.tokens), func(k token) string {
		v := t.parameter(k)
		if !v.constant {
			return "$" + k.text
		} else if numberPattern.MatchString(v.text) {
			return " " + v.text + " "
		}
		return " " + duck.Text(v.text) + " "
	})
}

func (t *translator) copied(from, to int, parameter func(token) string) string {
	var sql strings.Builder
	for i := from; i < to; i++ {
		k := t.tokens[i]
		if i > from && k.start > t.tokens[i-1].end {
			sql.WriteString(t.source[t.tokens[i-1].end:k.start])
		}
		sql.WriteString(k.mark())
		switch {
		case k.name() == "public" && t.token(i+1).word == "." && i+2 < to:
			i++
		case k.kind == parameterToken:
			sql.WriteString(parameter(k))
		default:
			sql.WriteString(t.source[k.start:k.end])
		}
	}
	return sql.String()
}

// bracketed copies the next bracket, with all that it holds.
func (t *translator) bracketed() string {
	first := t.at
	t.check(t.peek(0).closer > 0)
	t.at = t.peek(0).closer + 1
	return t.verbatim(first, t.at)
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	// clauseWords end a list of expressions.
	clauseWords = set("from where group having window qualify order limit offset fetch union intersect except select for into")
	// reserved words are never a name, unless they are quoted or follow AS or a dot.
	reserved = set(`all and any as asc both case cast collate desc distinct else end except fetch for from group having in
		intersect into lateral leading limit not offset on or order placing select some symmetric table then trailing union using
		when where window with`)
	// joinWords are not the alias of a relation.
	joinWords = set("join inner left right full cross natural semi anti asof positional tablesample qualify pivot unpivot")
)
