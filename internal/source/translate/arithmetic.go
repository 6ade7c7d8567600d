package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// operators has Trino's spelling of each of DuckDB's arithmetic operators.
var operators = map[string]string{"+": "+", "-": "-", "*": "*", "/": "/", "//": "/", "%": "%"}

func (t *translation) arithmetic(op string, args []value) value {
	result := t.resultOf(op, args...)
	switch {
	case result == nullType:
		return null
	case slices.ContainsFunc(args, func(v value) bool { return v.typ.Temporal() || v.typ == intervalType }):
		return t.calendar(op, args, result)
	case !result.Numeric():
		return t.refuse("%s where it gives a %s", op, result)
	case len(args) == 1:
		return t.bounded(value{sql: "(" + op + args[0].sql + ")", typ: result})
	}

	decimal := !result.Floating() && !result.Integer()
	for i, arg := range args {
		// Both engines keep every digit of decimal operands, so those keep their own scales.
		if !decimal || !arg.typ.Numeric() {
			args[i] = t.cast(arg, result)
		}
	}
	template := "($1 " + operators[op] + " $2)"
	switch width, _, _ := result.Digits(); {
	case op == "//" && result.Floating():
		template = "if($2 = 0 AND $1 IS NOT NULL, " + raise("'Division by zero'") + ", $1 / $2)"
	case op == "//" && width > 19: // held as a decimal, whose division rounds
		template = "(($1 - $1 % $2) / $2)"
		fallthrough
	case decimal || width > 19:
		return t.bounded(t.as(t.fill(template, args...), result))
	}
	return t.bounded(value{sql: t.fill(template, args...), typ: result})
}

// rounding translates round, trunc, floor and ceil, given Trino's name for one.
func rounding(trinos string) rule {
	return func(t *translation, name string, args []value) value {
		result, digits := t.resultOf(name, args...), int64(0)
		if len(args) == 2 {
			t.fixed(name, args[1])
			digits, _ = t.cast(args[1], "INTEGER").whole()
		}
		x, template := args[0], trinos+"($1)"
		if result.Floating() {
			x = t.cast(t.cast(x, result), duck.Double)
		}
		switch {
		case digits < -18 || digits > 18 || digits < 0 && trinos == "truncate" && result.Integer():
			return t.refuse("%s() to %d digits", name, digits)
		case result.Integer() && digits >= 0:
			return t.cast(x, result)
		case digits == 0:
		case result.Integer(): // as a decimal, so that TRY can catch an overflow
			template = fmt.Sprintf("round(CAST($1 AS DECIMAL(38,0)), %d)", digits)
		case !result.Floating():
			template = fmt.Sprintf("%s($1, %d)", trinos, digits)
		case digits > 0:
			template = fmt.Sprintf("if(is_finite($1 * 1e%d), %s($1 * 1e%[1]d) / 1e%[1]d, $1)", digits, trinos)
		default:
			template = fmt.Sprintf("(%s($1 / 1e%d) * 1e%[2]d)", trinos, -digits)
		}
		return t.bounded(t.as(t.fill(template, x), result))
	}
}

// extreme translates least and greatest, which in DuckDB pass over NULLs.
func extreme(op string) rule {
	return func(t *translation, _ string, args []value) value {
		args, typ := t.unify(args)
		if op == ">=" && typ == duck.Double && len(args) > 2 &&
			!slices.ContainsFunc(args, func(v value) bool { return len(v.sql) > longestRepeated }) {
			return greatestDouble(args)
		}
		best := args[0]
		for _, next := range args[1:] {
			beats := t.compare(op, value{sql: "$1", typ: typ}, value{sql: "$2", typ: typ})
			best = value{sql: t.fill("if($2 IS NULL OR "+beats.sql+", $1, $2)", best, next), typ: typ}
		}
		return best
	}
}

// greatestDouble is far quicker than nested pairs, which need a lambda each. It is what classes a table's rows.
func greatestDouble(args []value) value {
	const mostArguments = 100 // Trino takes 127
	nans, terms := make([]string, len(args)), make([]string, len(args))
	for i, arg := range args {
		nans[i], terms[i] = "is_nan("+arg.sql+")", "coalesce("+arg.sql+", -infinity())"
	}
	greatest := "-infinity()"
	for some := range slices.Chunk(terms, mostArguments) {
		greatest = "greatest(" + greatest + ", " + strings.Join(some, ", ") + ")"
	}
	const template = "CASE WHEN %s THEN nan() WHEN coalesce(%s) IS NOT NULL THEN %s END"
	return value{typ: duck.Double, sql: fmt.Sprintf(template, strings.Join(nans, " OR "), join(args, ", "), greatest)}
}
