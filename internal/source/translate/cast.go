package translate

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

func (t *translation) castAll(values []value, to duck.Type) []value {
	cast := make([]value, len(values))
	for i, v := range values {
		cast[i] = t.cast(v, to)
	}
	return cast
}

// cast converts a value as DuckDB does.
func (t *translation) cast(v value, to duck.Type) value {
	switch from := v.typ; {
	case from == to || t.err != nil || to == nullType:
		return v
	case to.Nested() && from == nullType:
		return value{sql: v.sql, typ: to}
	case to.Nested() && from.Nested() && unquoted(from) == unquoted(to):
		return value{sql: v.sql, typ: to}
	case to.Nested() || from.Nested():
	case v.source != nil:
		return t.constant(syntax.New(syntax.Cast, string(to), v.source))
	case from == nullType:
		return t.as(v.sql, to)
	case to == duck.Varchar:
		return t.toText(v)
	case from == duck.Varchar:
		return t.fromText(v, to)
	case from.Numeric() && to == duck.Boolean:
		return boolean("(" + v.sql + " <> 0)")
	case (from.Numeric() || from == duck.Boolean) && to.Numeric():
		return t.toNumber(v, to)
	case from.Temporal() && to.Temporal():
		return t.toTemporal(v, to)
	}
	return t.refuse("a cast from %s to %s", v.typ, to)
}

// unquoted drops the quotes that DuckDB may or may not put round the fields of a struct.
func unquoted(typ duck.Type) string { return strings.ReplaceAll(string(typ), `"`, "") }

// tryCast is NULL where the cast fails, though not where the value does.
func (t *translation) tryCast(v value, to duck.Type) value {
	try := func(v []value) string { return "TRY(" + t.cast(v[0], to).sql + ")" }
	if strings.Contains(v.sql, "(") {
		return value{sql: t.once([]value{v}, try), typ: to}
	}
	return value{sql: try([]value{v}), typ: to}
}

// roundEven rounds a DOUBLE's halves to the even neighbour.
const roundEven = "if(abs($1 - truncate($1)) = 5e-1, 2 * round($1 / 2), round($1))"

func (t *translation) toNumber(v value, to duck.Type) value {
	_, scale, exact := to.Digits()
	switch {
	case v.typ == duck.Double && to == duck.Float:
		v.sql = t.fill("if(is_finite($1) AND is_infinite(CAST($1 AS REAL)), "+outOfRange(to)+", $1)", v)
	case !v.typ.Floating() || !exact:
	case to.Integer():
		v.sql = t.fill(roundEven, t.cast(v, duck.Double))
	default: // DuckDB scales and then rounds, so 2.675 goes up though it is stored as 2.67499…
		v.sql = fmt.Sprintf("CAST(round(%s * 1e%d) AS DECIMAL(38,0)) * CAST('%s' AS DECIMAL(%d,%[2]d))",
			v.sql, scale, unitOf(scale), max(scale, 1))
	}
	return t.bounded(t.as(v.sql, to))
}

// unitOf is the least step of a decimal with some digits after its point.
func unitOf(scale int) string {
	if scale == 0 {
		return "1"
	}
	return "0." + strings.Repeat("0", scale-1) + "1"
}

var unsignedLimits = map[duck.Type]string{
	"UTINYINT": "255", "USMALLINT": "65535", "UINTEGER": "4294967295", "UBIGINT": "DECIMAL '18446744073709551615'",
	"UHUGEINT": "DECIMAL '" + strings.Repeat("9", 38) + "'",
}

// bounded checks the range of an unsigned integer, which Trino holds in a wider type.
func (t *translation) bounded(v value) value {
	if limit, unsigned := unsignedLimits[v.typ]; unsigned {
		v.sql = t.fill("if($1 NOT BETWEEN 0 AND "+limit+", "+outOfRange(v.typ)+", $1)", v)
	}
	return v
}

func outOfRange(typ duck.Type) string {
	return raise("'a value is out of range for " + string(typ) + "'")
}

func (t *translation) toText(v value) value {
	width, scale, exact := v.typ.Digits()
	text := t.as(v.sql, duck.Varchar)
	switch {
	case exact && width == scale:
		text.sql = "regexp_replace(" + text.sql + `, '^(-?)0', '$1')`
	case exact || v.typ == duck.Boolean || v.typ == duck.Date || v.typ == duck.UUID:
	case v.typ == duck.Timestamp || v.typ == duck.TimestampNS:
		text.sql = "regexp_replace(CAST(CAST(" + v.sql + ` AS TIMESTAMP(9)) AS VARCHAR), '\.?0+$')`
	default:
		return t.refuse("a cast from %s to VARCHAR", v.typ)
	}
	return text
}

// A textCast says how text becomes a value. DuckDB also takes rarer forms, such as 0x1F
// and 2026/1/5. For those the query stops, even under TRY, rather than differ.
type textCast struct {
	plain   string // a pattern for the text that both engines read alike
	rare    string // and one for any other that DuckDB might accept
	convert string
}

const (
	plainDigits = ` *[-+]?([0-9]{1,20}(\.[0-9]{0,18})?|\.[0-9]{1,18}) *`
	rareDigits  = `[-+]?(0[xb][0-9a-f_]+|([0-9][0-9_]*\.?|\.[0-9])[0-9_]*(e[-+]?[0-9_.]*)?)`
	plainDate   = `[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}`
	rareDate    = `.*[0-9].*|-?inf(inity)?|epoch`
)

func textCastTo(to duck.Type) (r textCast, readable bool) {
	switch {
	case to.Floating():
		return textCast{` *[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]{1,2})? *`,
			rareDigits + `|[-+]?(nan.*|inf(inity)?)`, "CAST(trim($1) AS DOUBLE)"}, true
	case to.Numeric():
		return textCast{plainDigits, rareDigits, "CAST(trim($1) AS DECIMAL(38,18))"}, true
	case to == duck.Boolean:
		const truths = `t|true|y|yes|1|f|false|n|no|0`
		return textCast{truths, truths, "(lower($1) IN ('t', 'true', 'y', 'yes', '1'))"}, true
	case to == duck.Date || to == duck.Timestamp:
		return textCast{plainDate + `([ t]([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}(\.[0-9]{1,6})?)?)?`,
			rareDate, "CAST(replace(upper($1), 'T', ' ') AS TIMESTAMP(6))"}, true
	default:
		return r, false
	}
}

func (t *translation) fromText(v value, to duck.Type) value {
	r, readable := textCastTo(to)
	if !readable {
		return t.refuse("a cast from VARCHAR to %s", to)
	}
	cannot := func(why string) string {
		return trino.Text("cannot convert '") + " || $1 || " + trino.Text("' to "+string(to)+why)
	}
	template := `CASE WHEN regexp_like($1, '(?i)\A(` + r.plain + `)\z') THEN ` + r.convert +
		` WHEN regexp_like($1, '(?is)\A\s*(` + r.rare + `)\s*\z') THEN fail(` +
		cannot(": Ballpark does not translate that form of it") + ")" +
		" WHEN $1 IS NOT NULL THEN " + raise(cannot("")) + " END"
	return t.bounded(t.as(t.fill(template, v), to))
}
