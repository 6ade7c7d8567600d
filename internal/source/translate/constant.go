package translate

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// constant has DuckDB work out an expression that reads no row.
func (t *translation) constant(e *syntax.Expr) value {
	v, plain := plainConstant(e)
	if !plain && t.err == nil {
		literal, err := t.binder.LiteralOver(t.ctx, "", "SELECT "+e.String())
		t.fail(err)
		if err == nil {
			v = value{typ: duck.Type(literal.Name), text: literal.Args[0].Name, absent: literal.Args[0].Op != syntax.String}
		}
	}
	v.source = e
	switch {
	case t.err != nil || v.typ == nullType:
		return null
	case v.absent && v.typ == intervalType:
		v.span = span{micros: "CAST(NULL AS BIGINT)"}
	case v.absent:
		v.sql = t.as("NULL", v.typ).sql
	case v.typ == intervalType:
		v.span = t.constantSpan(e)
	default:
		v.sql = t.literal(v.typ, v.text)
	}
	return v
}

var (
	plainDecimal = memo.Regexp(`^-?(\d{1,18})\.(\d{1,18})$`)
	plainDouble  = memo.Regexp(`^-?\d+(\.\d+)?([eE][-+]?\d{1,2})?$`)
)

// plainConstant reads the commonest constants without a round trip to DuckDB.
func plainConstant(e *syntax.Expr) (v value, plain bool) {
	switch e.Op {
	case syntax.String:
		return value{typ: duck.Varchar, text: e.Name}, true
	case syntax.Keyword:
		if e.Equal(syntax.Null) {
			return null, true
		}
		return value{typ: duck.Boolean, text: e.Name}, e.Equal(syntax.True) || e.Equal(syntax.False)
	case syntax.Number:
		if n, err := strconv.ParseInt(e.Name, 10, 32); err == nil {
			return value{typ: "INTEGER", text: fmt.Sprint(n)}, n > math.MinInt32
		} else if digits := plainDecimal().FindStringSubmatch(e.Name); digits != nil {
			return value{typ: duck.Type(fmt.Sprintf("DECIMAL(%d,%d)", len(digits[1]+digits[2]), len(digits[2]))), text: e.Name}, true
		}
		return value{typ: duck.Double, text: e.Name}, plainDouble().MatchString(e.Name) && strings.ContainsAny(e.Name, "eE")
	case syntax.Cast:
		return plainCast(e.Args[0], duck.Type(e.Name))
	default:
		return v, false
	}
}

func plainCast(from *syntax.Expr, to duck.Type) (v value, plain bool) {
	v = value{typ: to, text: from.Name}
	n, err := strconv.ParseInt(from.Name, 10, 64)
	width, _, _ := to.Digits()
	switch {
	case from.Op != syntax.String && from.Op != syntax.Number:
		return v, false
	case to == duck.Double:
		return v, plainDouble().MatchString(from.Name)
	case to.Integer():
		return v, err == nil && n >= 0 && fmt.Sprint(n) == from.Name && len(from.Name) < width
	case to == duck.Date || to == duck.Timestamp:
		_, err := time.Parse(time.DateOnly, from.Name)
		return v, err == nil && from.Name >= "0001"
	default:
		return v, false
	}
}

// literal writes a value that DuckDB has spelled. Trino prunes by these, so they stay plain.
func (t *translation) literal(typ duck.Type, text string) string {
	switch {
	case typ == duck.Varchar:
		return trino.Text(text)
	case typ == duck.Boolean:
		return text
	case typ == "INTEGER" && !strings.HasPrefix(text, "-"):
		return text
	case typ.Floating():
		return floatingLiteral(typ, text)
	case typ.Temporal():
		return t.temporalLiteral(typ, text)
	case typ.Numeric() || typ == duck.UUID || typ == "TIME":
		return t.as(trino.Text(text), typ).sql
	default:
		return t.refuse("a constant of type %s", typ).sql
	}
}

func floatingLiteral(typ duck.Type, text string) string {
	x, _ := strconv.ParseFloat(strings.Replace(text, "-nan", "nan", 1), 64)
	digits := strings.Replace(strconv.FormatFloat(x, 'g', -1, 64), "Inf", "Infinity", 1)
	if typ == duck.Float {
		return "REAL '" + digits + "'"
	}
	return "DOUBLE '" + digits + "'"
}

func (t *translation) temporalLiteral(typ duck.Type, text string) string {
	const wall = "2006-01-02 15:04:05.999999999"
	for _, layout := range []string{time.DateOnly, wall, wall + "-07", wall + "-07:00", wall + "-07:00:00"} {
		switch at, err := time.Parse(layout, text); {
		case err != nil:
		case typ == duck.Date:
			return "DATE '" + text + "'"
		case typ == duck.TimestampTZ:
			return "TIMESTAMP '" + at.UTC().Format(wall) + " UTC'"
		default:
			return "TIMESTAMP '" + at.Format(wall) + "'"
		}
	}
	return t.refuse("the %s %s", typ, text).sql
}

// fixed gives the text of an argument that must be a constant.
func (t *translation) fixed(function string, v value) string {
	if !v.present() {
		t.refuse("%s() where its pattern, unit or precision is not a constant", function)
	}
	return v.text
}

// number is a constant integer.
func (t *translation) number(n int64) value {
	return t.constant(syntax.New(syntax.Number, fmt.Sprint(n)))
}

// quoted is a constant string.
func (t *translation) quoted(text string) value { return t.constant(syntax.New(syntax.String, text)) }
