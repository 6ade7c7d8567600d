package translate

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// spaces are what DuckDB trims unless told otherwise: Unicode's spaces, and no tab or line break.
const spaces = `U&' \00A0\1680\2000\2001\2002\2003\2004\2005\2006\2007\2008\2009\200A\202F\205F\3000'`

func init() {
	define(functions, map[string]rule{
		"lower lcase": plain("t", "lower($1)"),
		"upper ucase": plain("t", "replace(upper($1), 'ß', 'ẞ')"),
		"length len char_length character_length array_length": length,
		"strlen": plain("t", "length(to_utf8($1))"),
		"reverse": plain("t", "if(length($1) = length(to_utf8($1)) AND strpos($1, chr(13)) = 0, reverse($1), "+
			"if($1 IS NOT NULL, fail('Ballpark does not translate reverse() of text that is not ASCII')))"),
		"md5":                   plain("t", "lower(to_hex(md5(to_utf8($1))))"),
		"sha256":                plain("t", "lower(to_hex(sha256(to_utf8($1))))"),
		"chr":                   plain("i", "chr($1)"),
		"ascii":                 plain("t", "if($1 = '', 0, codepoint(CAST(substr($1, 1, 1) AS VARCHAR(1))))"),
		"unicode ord":           plain("t", "if($1 = '', -1, codepoint(CAST(substr($1, 1, 1) AS VARCHAR(1))))"),
		"trim":                  trimming("trim"),
		"ltrim":                 trimming("ltrim"),
		"rtrim":                 trimming("rtrim"),
		"strpos instr position": plain("tt", "strpos($1, $2)"),
		"starts_with prefix ^@": plain("tt", "starts_with($1, $2)"),
		"ends_with suffix":      plain("tt", "starts_with(reverse($1), reverse($2))"),
		"replace":               plain("ttt", "if($2 = '' AND $3 IS NOT NULL, $1, replace($1, $2, $3))"),
		"repeat":                plain("ti", "if($1 IS NOT NULL, array_join(repeat($1, CAST(greatest($2, 0) AS INTEGER)), ''))"),
		"lpad":                  plain("tit", "lpad($1, greatest($2, 0), $3)"),
		"rpad":                  plain("tit", "rpad($1, greatest($2, 0), $3)"),
		"left":                  plain("ti", "substr($1, 1, if($2 < 0, length($1) + $2, $2))"),
		"right":                 plain("ti", "substr($1, if($2 < 0, 1 - $2, greatest(length($1) - $2, 0) + 1))"),
		"substr substring":      substring,
		"split_part":            splitPart,
		"concat":                concat,
		"concat_ws":             concat,
		"||":                    concat,

		"contains list_contains list_has array_contains array_has": contains,

		"~~":               plain("tt", "($1 LIKE $2)"),
		"!~~":              plain("tt", "($1 NOT LIKE $2)"),
		"~~*":              plain("tt", "(lower($1) LIKE lower($2))"),
		"!~~*":             plain("tt", "(lower($1) NOT LIKE lower($2))"),
		"like_escape":      plain("ttt", "($1 LIKE $2 ESCAPE $3)"),
		"not_like_escape":  plain("ttt", "($1 NOT LIKE $2 ESCAPE $3)"),
		"ilike_escape":     plain("ttt", "(lower($1) LIKE lower($2) ESCAPE $3)"),
		"not_ilike_escape": plain("ttt", "(lower($1) NOT LIKE lower($2) ESCAPE $3)"),
	})
}

func isList(v value) bool { return strings.HasSuffix(string(v.typ), "[]") }

func trimming(function string) rule {
	return forms(form{"t", function + "($1, " + spaces + ")"}, form{"tt", function + "($1, $2)"})
}

func length(t *translation, name string, args []value) value {
	if len(args) == 1 && isList(args[0]) {
		return value{sql: "cardinality(" + args[0].sql + ")", typ: duck.BigInt}
	}
	return plain("t", "length($1)")(t, name, args)
}

func contains(t *translation, name string, args []value) value {
	if !isList(args[0]) {
		return plain("tt", "(strpos($1, $2) > 0)")(t, name, args)
	}
	item := t.newName()
	found := t.compare("=", value{sql: item, typ: args[0].typ[:len(args[0].typ)-len("[]")]}, args[1])
	return boolean("if(" + args[1].sql + " IS NOT NULL, any_match(" +
		args[0].sql + ", " + item + " -> coalesce(" + found.sql + ", false)))")
}

// substring counts a start of 0 as just before the text, a negative one from its end, and a negative length backwards.
func substring(t *translation, name string, args []value) value {
	if !slices.ContainsFunc(args[1:], func(v value) bool { n, whole := v.whole(); return !whole || n < 1 }) {
		return forms(form{"ti", "substr($1, $2)"}, form{"tii", "substr($1, $2, $3)"})(t, name, args)
	}
	const start = "if($2 < 0, length($1) + $2 + 1, $2)"
	const first = "greatest(" + start + " + least($3, 0), 1)"
	return forms(form{"ti", "substr($1, greatest(" + start + ", 1))"},
		form{"tii", "substr($1, " + first + ", " + start + " + greatest($3, 0) - " + first + ")"})(t, name, args)
}

func splitPart(t *translation, name string, args []value) value {
	if t.fixed(name, args[1]) == "" {
		return t.refuse("split_part() with an empty separator")
	}
	return plain("tti", "if($1 IS NOT NULL AND $3 IS NOT NULL, coalesce(element_at(split($1, $2), nullif($3, 0)), ''))")(t, name, args)
}

// concat converts its arguments to text. The functions pass over NULLs, and the operator does not.
func concat(t *translation, name string, args []value) value {
	if name == "||" && slices.ContainsFunc(args, func(v value) bool { return v.absent }) {
		return null
	}
	args = t.castAll(args, duck.Varchar)
	switch name {
	case "||":
		return value{sql: "(" + join(args, " || ") + ")", typ: duck.Varchar}
	case "concat":
		args = slices.Insert(args, 0, t.quoted(""))
	}
	return value{sql: "concat_ws(" + join(args, ", ") + ")", typ: duck.Varchar}
}
