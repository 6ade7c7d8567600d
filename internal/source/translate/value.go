package translate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// The types that only this package refers to by name.
const (
	nullType     duck.Type = `"NULL"`
	intervalType duck.Type = "INTERVAL"
)

// A value is an expression in Trino's SQL, safe to use as any operand, and its type in DuckDB.
// In Trino it has the type that holds that one, though a timestamp may have fewer digits.
type value struct {
	sql string
	typ duck.Type
	// source is set for a constant. text is then DuckDB's spelling of it, unless it is absent.
	source *syntax.Expr
	text   string
	absent bool
	// span stands in for the sql of an interval.
	span span
}

var null = value{sql: "NULL", typ: nullType, source: syntax.Null, absent: true}

// present reports whether the value is a constant other than NULL.
func (v value) present() bool { return v.source != nil && !v.absent }

// untyped reports whether the value takes its type from those around it, as NULL and a quoted literal do.
func (v value) untyped() bool {
	return v.typ == nullType || v.source != nil && v.source.Op == syntax.String
}

// whole gives a constant integer.
func (v value) whole() (int64, bool) {
	n, err := strconv.ParseInt(v.text, 10, 64)
	return n, err == nil && v.present() && v.typ.Integer()
}

func boolean(sql string) value { return value{sql: sql, typ: duck.Boolean} }

func join(values []value, separator string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.sql
	}
	return strings.Join(texts, separator)
}

// stored checks that a value can be a column.
func (t *translation) stored(v value) value {
	if v.typ == intervalType {
		return t.refuse("an INTERVAL as a column; take its epoch(), or use date_diff()")
	}
	return v
}

// as converts Trino's SQL to the type that holds one of DuckDB's, by Trino's rules.
func (t *translation) as(sql string, typ duck.Type) value {
	holder, held := trino.TypeFor(typ)
	if !held {
		return t.refuse("a value of type %s here", typ)
	}
	return value{sql: "CAST(" + sql + " AS " + holder + ")", typ: typ}
}

var hole = memo.Regexp(`\$\d`)

// longestRepeated is the most SQL that fill writes twice, so that nesting cannot multiply it without end.
const longestRepeated = 1000

// fill puts values in place of $1, $2 and so on. A template holds no text of the user's.
func (t *translation) fill(template string, args ...value) string {
	write := func(args []value) string {
		return hole().ReplaceAllStringFunc(template, func(n string) string { return args[n[1]-'1'].sql })
	}
	for i, arg := range args {
		if len(arg.sql) > longestRepeated && strings.Count(template, fmt.Sprint("$", i+1)) > 1 {
			return t.once(args, write)
		}
	}
	return write(args)
}

// once works some values out before the body, which may then use each many times.
func (t *translation) once(args []value, body func([]value) string) string {
	row, named := t.newName(), slices.Clone(args)
	for i, arg := range args {
		if arg.source == nil {
			named[i].sql = fmt.Sprintf("%s[%d]", row, i+1)
		}
	}
	return "transform(ARRAY[ROW(" + join(args, ", ") + ")], " + row + " -> " + body(named) + ")[1]"
}

// raise is SQL for an error that TRY catches, as it does DuckDB's. Its message is SQL too.
func raise(message string) string {
	const invalidFunctionArgument = "7"
	return "fail(" + invalidFunctionArgument + ", " + message + ")"
}

// standIn is an expression that DuckDB types as it would the value, whichever constant that is.
func (v value) standIn() *syntax.Expr {
	if v.typ == nullType {
		return syntax.Null
	} else if v.untyped() {
		return v.source
	}
	if n, whole := v.whole(); whole && v.source.Op == syntax.Number {
		// Digits take the type of any integer that can hold them.
		limits := []int64{math.MaxInt8, math.MaxUint8, math.MaxInt16, math.MaxUint16, math.MaxInt32, math.MaxUint32, math.MaxInt64}
		for _, limit := range limits {
			if n >= 0 && n <= limit {
				return syntax.New(syntax.Number, fmt.Sprint(limit))
			} else if n < 0 && n >= -limit {
				return syntax.New(syntax.Number, fmt.Sprint(-limit))
			}
		}
		return v.source
	}
	return syntax.Col(string(v.typ))
}

// typeOf asks DuckDB for the type of an expression made of stand-ins.
func (t *translation) typeOf(e *syntax.Expr) duck.Type {
	if t.err != nil {
		return nullType
	}
	var columns []duck.Column
	for _, name := range e.Columns() {
		columns = append(columns, duck.Column{Name: name, Type: duck.Type(name)})
	}
	typ, err := t.binder.TypeOf(t.ctx, e, columns)
	if _, mistyped := errors.AsType[*duck.Error](err); mistyped {
		err = lacking(e.Brief()) // the query as a whole is valid
	}
	t.fail(err)
	if err != nil {
		return nullType
	}
	return typ
}

// resultOf gives the type of a call. A constant after the first argument may settle it, as the digits of round do.
func (t *translation) resultOf(function string, args ...value) duck.Type {
	standIns := make([]*syntax.Expr, len(args))
	for i, arg := range args {
		standIns[i] = arg.standIn()
		if i > 0 && arg.source != nil && operators[function] == "" {
			standIns[i] = arg.source
		}
	}
	return t.typeOf(syntax.New(syntax.Call, function, standIns...))
}

// common gives the type to which DuckDB converts some values in order to choose among them.
func (t *translation) common(values []value) duck.Type {
	typ, alike := nullType, true
	var standIns []*syntax.Expr
	for _, v := range values {
		switch {
		case !v.untyped():
			alike = standIns == nil || alike && typ == v.typ
			typ = v.typ
			if standIn := v.standIn(); !slices.ContainsFunc(standIns, standIn.Equal) {
				standIns = append(standIns, standIn)
			}
		case typ == nullType:
			typ = v.typ
		}
	}
	if alike {
		return typ
	}
	return t.typeOf(syntax.New(syntax.Call, "coalesce", standIns...))
}

// unify converts values to their common type, in which they can be chosen among.
func (t *translation) unify(values []value) ([]value, duck.Type) {
	typ := t.common(values)
	if typ == intervalType {
		t.refuse("a choice between INTERVALs")
	}
	return t.castAll(values, typ), typ
}
