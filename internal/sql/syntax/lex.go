// Package syntax turns text into statements.
//
// Ballpark's own words are the clauses that follow a query and a few commands.
// This package cuts them off with a tokeniser and has DuckDB parse the rest, so
// the planner needs no parser of its own. Cutting never moves a byte: a position in
// Statement.SQL is the same position in the text that the user wrote.
package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error is a mistake at a byte of a statement.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(offset int, format string, args ...any) *Error {
	return &Error{offset, fmt.Sprintf(format, args...)}
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	nameToken // a quoted identifier
	stringToken
	numberToken
	symbolToken
	openToken // a string, name or comment that never closes
)

type token struct {
	kind  tokenKind
	text  string
	start int
	depth int // brackets open around it
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether the token is one of the keywords or symbols.
func (t token) is(texts ...string) bool {
	if t.kind != wordToken && t.kind != symbolToken {
		return false
	}
	for _, text := range texts {
		if strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

// value is the token's text without its quotes.
func (t token) value() string {
	if (t.kind != nameToken && t.kind != stringToken) || (t.text[0] != '"' && t.text[0] != '\'') {
		return t.text
	}
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}

// tokenize lists the tokens of text, without spaces and comments.
func tokenize(text string) []token {
	tokens := make([]token, 0, 32)
	depth := 0
	for t := nextToken(text, 0); t.kind != endToken; t = nextToken(text, t.end()) {
		if t.is(")", "]", "}") {
			depth--
		}
		t.depth = depth
		if t.is("(", "[", "{") {
			depth++
		}
		tokens = append(tokens, t)
	}
	return tokens
}

func nextToken(text string, at int) token {
	for at < len(text) {
		rest := text[at:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case isSpace(r):
			at += size
		case strings.HasPrefix(rest, "--"):
			at += span(rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(rest, "/*"):
			length := commentLength(rest)
			if length < 0 {
				return token{kind: openToken, text: rest, start: at}
			}
			at += length
		default:
			kind, length := measure(rest, r, size)
			if length < 0 {
				kind, length = openToken, len(rest)
			}
			return token{kind: kind, text: rest[:length], start: at}
		}
	}
	return token{kind: endToken, start: len(text)}
}

// measure classifies the token that opens s. Its length is -1 if it never closes.
func measure(s string, first rune, size int) (tokenKind, int) {
	switch {
	case first == '\'':
		return stringToken, quotedLength(s, 0, false)
	case first == '"':
		return nameToken, quotedLength(s, 0, false)
	case (first == 'e' || first == 'E') && strings.HasPrefix(s[1:], "'"):
		return stringToken, quotedLength(s, 1, true)
	case first == '$':
		tag := 1 + span(s[1:], isWordPart)
		if !strings.HasPrefix(s[tag:], "$") || isDigit(rune(s[1])) {
			return symbolToken, tag
		}
		body := strings.Index(s[tag+1:], s[:tag+1])
		if body < 0 {
			return stringToken, -1
		}
		return stringToken, body + 2*(tag+1)
	case isDigit(first) || first == '.' && len(s) > 1 && isDigit(rune(s[1])):
		return numberToken, numberLength(s)
	case isWordPart(first):
		return wordToken, span(s, func(r rune) bool { return isWordPart(r) || r == '$' })
	default:
		return symbolToken, size
	}
}

func quotedLength(s string, open int, backslashes bool) int {
	for i := open + 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\', s[i] == s[open] && i+1 < len(s) && s[i+1] == s[open]:
			i++
		case s[i] == s[open]:
			return i + 1
		}
	}
	return -1
}

func commentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return -1
}

func numberLength(s string) int {
	n := span(s, func(r rune) bool { return isDigit(r) || r == '.' || r == '_' })
	if n < len(s) && (s[n] == 'e' || s[n] == 'E') {
		exponent := n + 1
		if exponent < len(s) && (s[exponent] == '+' || s[exponent] == '-') {
			exponent++
		}
		if digits := span(s[exponent:], isDigit); digits > 0 {
			return exponent + digits
		}
	}
	return n
}

// span is the length of the prefix of s whose runes all pass.
func span(s string, pass func(rune) bool) int {
	if n := strings.IndexFunc(s, func(r rune) bool { return !pass(r) }); n >= 0 {
		return n
	}
	return len(s)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func isWordPart(r rune) bool {
	return r == '_' || isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'z' || r >= utf8.RuneSelf && !isSpace(r)
}

// Cut returns the first statement of a script and the text after its
// semicolon. Without a semicolon, found is false and statement is all of text.
func Cut(text string) (statement, rest string, found bool) {
	for t := nextToken(text, 0); t.kind != endToken; t = nextToken(text, t.end()) {
		if t.is(";") {
			return text[:t.start], text[t.end():], true
		}
	}
	return text, "", false
}

// Blank reports whether text holds only spaces and comments.
func Blank(text string) bool { return nextToken(text, 0).kind == endToken }

// A cursor reads a statement's tokens in order.
type cursor struct {
	tokens []token
	at     int
}

// peek returns the token n places ahead, or behind when n is negative.
func (c *cursor) peek(n int) token {
	if i := c.at + n; i >= 0 && i < len(c.tokens) {
		return c.tokens[i]
	}
	return token{kind: endToken, start: c.tokens[len(c.tokens)-1].end()}
}

func (c *cursor) next() token {
	c.at++
	return c.peek(-1)
}

func (c *cursor) done() bool { return c.at >= len(c.tokens) }

// sees reports whether the next tokens are these words.
func (c *cursor) sees(words ...string) bool {
	for i, word := range words {
		if !c.peek(i).is(word) {
			return false
		}
	}
	return true
}

// accept steps over the words if they are next.
func (c *cursor) accept(words ...string) bool {
	seen := c.sees(words...)
	if seen {
		c.at += len(words)
	}
	return seen
}

// fail reports a mistake at the next token.
func (c *cursor) fail(format string, args ...any) error {
	return errorAt(c.peek(0).start, format, args...)
}

// finish reports any token that is left over after what.
func (c *cursor) finish(what string) error {
	if c.done() {
		return nil
	}
	return c.fail("unexpected %s after %s", c.peek(0).text, what)
}
