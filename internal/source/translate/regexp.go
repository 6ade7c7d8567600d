package translate

import (
	"fmt"
	re2 "regexp/syntax"
	"strings"
	"unicode"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

func init() {
	define(functions, map[string]rule{
		"regexp_matches":    matcher("%s"),
		"regexp_full_match": matcher(`\A(?:%s)\z`),
		"regexp_extract":    extract,
		"regexp_replace":    replace,
	})
}

// pattern parses a constant in DuckDB's dialect, RE2, with any options after it. Trino's is Java's,
// in which the same text can mean something else: its $ also matches before a last line break.
func (t *translation) pattern(function string, pattern value, options []value) (parsed *re2.Regexp, global bool) {
	flags := re2.Perl
	if len(options) > 0 {
		for _, option := range t.fixed(function, options[0]) {
			switch option {
			case 'c':
				flags &^= re2.FoldCase
			case 'i':
				flags |= re2.FoldCase
			case 's':
				flags |= re2.DotNL
			case 'l':
				flags |= re2.Literal
			case 'g':
				global = true
			default:
				t.refuse("the option %c of %s()", option, function)
			}
		}
	}
	parsed, err := re2.Parse(t.fixed(function, pattern), flags)
	if err != nil {
		t.refuse("the pattern %q", pattern.text)
		return &re2.Regexp{Op: re2.OpNoMatch}, false
	}
	return parsed, global
}

const word = "[0-9A-Za-z_]"

var javaAtoms = map[re2.Op]string{
	re2.OpNoMatch: "(?!)", re2.OpEmptyMatch: "(?:)", re2.OpAnyChar: `(?s:.)`, re2.OpAnyCharNotNL: `[^\n]`,
	re2.OpBeginText: `\A`, re2.OpEndText: `\z`, re2.OpBeginLine: `(?<![^\n])`, re2.OpEndLine: `(?![^\n])`,
	re2.OpWordBoundary:   "(?:(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + "))",
	re2.OpNoWordBoundary: "(?:(?<=" + word + ")(?=" + word + ")|(?<!" + word + ")(?!" + word + "))",
}

// java spells a pattern with every class and anchor explicit.
func java(r *re2.Regexp) string {
	parts := make([]string, len(r.Sub))
	for i, sub := range r.Sub {
		parts[i] = java(sub)
	}
	switch r.Op {
	case re2.OpLiteral:
		for _, c := range r.Rune {
			cases := javaRune(c)
			for other := unicode.SimpleFold(c); r.Flags&re2.FoldCase != 0 && other != c; other = unicode.SimpleFold(other) {
				cases += javaRune(other)
			}
			if cases != javaRune(c) {
				cases = "[" + cases + "]"
			}
			parts = append(parts, cases)
		}
		return strings.Join(parts, "")
	case re2.OpCharClass:
		for i := 0; i < len(r.Rune); i += 2 {
			parts = append(parts, javaRune(r.Rune[i])+"-"+javaRune(r.Rune[i+1]))
		}
		return "[" + strings.Join(parts, "") + "]"
	case re2.OpCapture:
		return "(" + parts[0] + ")"
	case re2.OpConcat:
		return strings.Join(parts, "")
	case re2.OpAlternate:
		return "(?:" + strings.Join(parts, "|") + ")"
	case re2.OpStar, re2.OpPlus, re2.OpQuest, re2.OpRepeat:
		return "(?:" + parts[0] + ")" + javaRepeat(r)
	default:
		return javaAtoms[r.Op]
	}
}

func javaRepeat(r *re2.Regexp) string {
	count := map[re2.Op]string{re2.OpStar: "*", re2.OpPlus: "+", re2.OpQuest: "?"}[r.Op]
	if r.Op == re2.OpRepeat {
		count = strings.Replace(fmt.Sprintf("{%d,%d}", r.Min, r.Max), "-1", "", 1)
	}
	if r.Flags&re2.NonGreedy != 0 {
		count += "?"
	}
	return count
}

func javaRune(c rune) string {
	if c >= unicode.MaxASCII || unicode.IsLetter(c) || unicode.IsDigit(c) {
		return string(c)
	}
	return fmt.Sprintf(`\x%02x`, c)
}

func matcher(frame string) rule {
	return func(t *translation, name string, args []value) value {
		parsed, _ := t.pattern(name, args[1], args[2:])
		return t.apply(name, form{"tt", "regexp_like($1, $2)"}, []value{args[0], t.quoted(fmt.Sprintf(frame, java(parsed)))}, duck.Boolean)
	}
}

// extract gives empty text where nothing matches.
func extract(t *translation, name string, args []value) value {
	if len(args) == 2 {
		args = append(args, t.number(0))
	}
	parsed, _ := t.pattern(name, args[1], args[3:])
	if group, whole := args[2].whole(); !whole || group > int64(parsed.MaxCap()) {
		return t.refuse("this choice of group in regexp_extract()")
	}
	return t.apply(name, form{"tti", "if($1 IS NOT NULL, coalesce(regexp_extract($1, $2, $3), ''))"},
		[]value{args[0], t.quoted(java(parsed)), args[2]}, duck.Varchar)
}

var replacementPart = memo.Regexp(`\\.?|\$|\d`)

// replace changes only the first match unless it is told otherwise, and Trino changes all.
// So the pattern is tied to the start, with what comes before the match as group 1.
func replace(t *translation, name string, args []value) value {
	parsed, global := t.pattern(name, args[1], args[3:])
	pattern := `\A((?s:.)*?)(` + java(parsed) + ")"
	if global {
		pattern = "()(" + java(parsed) + ")"
	}
	if global && mayBeEmpty(parsed) {
		return t.refuse("a global regexp_replace() whose pattern can match empty text")
	}
	replacement := replacementPart().ReplaceAllStringFunc(t.fixed(name, args[2]), func(part string) string {
		switch group := int(part[len(part)-1]) - '0'; {
		case part == `\\`:
			return part
		case part[0] != '\\':
			return `\` + part
		case len(part) != 2 || group < 0 || group > min(parsed.MaxCap(), 7):
			return t.refuse("%s in the replacement of regexp_replace()", part).sql
		default:
			return fmt.Sprint("$", group+2)
		}
	})
	return t.apply(name, form{"ttt", "regexp_replace($1, $2, $3)"},
		[]value{args[0], t.quoted(pattern), t.quoted("$1" + replacement)}, duck.Varchar)
}

// mayBeEmpty reports whether a match might have no characters. The engines differ on those that follow another.
func mayBeEmpty(r *re2.Regexp) bool {
	empty := 0
	for _, sub := range r.Sub {
		if mayBeEmpty(sub) {
			empty++
		}
	}
	switch r.Op {
	case re2.OpLiteral, re2.OpCharClass, re2.OpAnyChar, re2.OpAnyCharNotNL:
		return false
	case re2.OpAlternate:
		return empty > 0
	case re2.OpStar, re2.OpQuest:
		return true
	default:
		return empty == len(r.Sub) || r.Op == re2.OpRepeat && r.Min == 0
	}
}
