package translate

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// comparable converts the operands of a comparison to one type.
func (t *translation) comparable(operands []value) []value {
	// Beside any other type, text is converted as a literal would be.
	typed := slices.DeleteFunc(slices.Clone(operands), func(v value) bool { return v.typ == duck.Varchar || v.typ == nullType })
	if len(typed) == 0 {
		return t.castAll(operands, duck.Varchar)
	}
	typ := t.common(typed)
	switch {
	case typ.Nested():
		t.refuse("a comparison of values of type %s", typ)
	case typ == duck.Timestamp && !slices.ContainsFunc(operands, hasTimeOfDay):
		typ = duck.Date // a column of dates then stays as it is, and Trino can prune by it
	case typ == intervalType:
		operands = t.castAll(operands, typ)
		for i, v := range operands {
			operands[i] = value{sql: v.span.total(), typ: duck.BigInt}
		}
		return operands
	}
	return t.castAll(operands, typ)
}

func hasTimeOfDay(v value) bool {
	midnight := v.typ == duck.Timestamp && v.present() && (!strings.Contains(v.text, " ") || strings.HasSuffix(v.text, " 00:00:00"))
	return v.typ != duck.Date && !midnight
}

// ordinary reports whether the value is a constant that is not NaN.
func (v value) ordinary() bool { return v.source != nil && !strings.HasSuffix(v.text, "nan") }

var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (t *translation) compare(op string, a, b value) value {
	operands := t.comparable([]value{a, b})
	a, b = operands[0], operands[1]
	template := "($1 " + op + " $2)"
	switch {
	case strings.HasSuffix(op, "DISTINCT FROM"):
	case !a.typ.Floating():
	case mirrored[op] == "" && !a.ordinary() && !b.ordinary():
		a, b = hashable(a), hashable(b)
	case op[0] == '>':
		return t.compare(mirrored[op], b, a)
	// In DuckDB NaN is above every number. In Trino no order holds of it.
	case op == "<" && !b.ordinary() && a.ordinary() && a.present():
		template = "($1 < $2 OR is_nan($2))"
	case op == "<" && !b.ordinary():
		template = "($1 < $2 OR is_nan($2) AND NOT is_nan($1))"
	case op == "<=" && !b.ordinary():
		template = "($1 <= $2 OR is_nan($2) AND $1 IS NOT NULL)"
	}
	return boolean(t.fill(template, a, b))
}

// hashable gives a value whose equality in Trino is DuckDB's, where NaN equals itself.
func hashable(v value) value {
	if v.typ.Floating() {
		return value{sql: "to_ieee754_64(" + v.sql + " + 0e0)", typ: "BLOB"} // adding 0 turns -0 into 0
	}
	return v
}

// in translates the test of the first operand against the others.
func (t *translation) in(operands []value) value {
	operands = t.comparable(operands)
	if slices.ContainsFunc(operands[1:], func(v value) bool { return !v.ordinary() }) {
		for i, v := range operands {
			operands[i] = hashable(v)
		}
	}
	return boolean("(" + operands[0].sql + " IN (" + join(operands[1:], ", ") + "))")
}

// sorted writes a term of ORDER BY. Trino ranks NaN as DuckDB does only when NULLs are last.
func (t *translation) sorted(v value, direction string) string {
	if v.typ == intervalType {
		v = t.comparable([]value{v})[0]
	} else if v.typ.Nested() {
		t.refuse("an order of values of type %s", v.typ)
	}
	if way, nullsFirst := strings.CutSuffix(direction, " NULLS FIRST"); nullsFirst && v.typ.Floating() {
		return "(" + v.sql + " IS NULL) DESC, " + v.sql + " " + way + " NULLS LAST"
	}
	return v.sql + " " + direction
}
