package translate

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

func (t *translation) exprs(exprs []*syntax.Expr) []value {
	values := make([]value, len(exprs))
	for i, e := range exprs {
		values[i] = t.expr(e)
	}
	return values
}

func (t *translation) expr(e *syntax.Expr) value {
	if v, known := t.known[e.String()]; known {
		return v
	}
	switch {
	case t.err != nil:
		return null
	case e.Op == syntax.Call && e.Name == "list_value":
		return t.list(t.exprs(e.Args))
	case e.Op == syntax.Lambda || e.Op == syntax.NamedArg:
		return t.refuse("the argument %s", e.Brief())
	case e.Constant():
		return t.constant(e)
	}
	switch e.Op {
	case syntax.Call:
		return t.call(e)
	case syntax.Compare:
		return t.compare(e.Name, t.expr(e.Args[0]), t.expr(e.Args[1]))
	case syntax.And:
		return boolean("(" + t.conditions(e.Args, " AND ") + ")")
	case syntax.Or:
		return boolean("(" + t.conditions(e.Args, " OR ") + ")")
	case syntax.Not:
		return boolean("(NOT " + t.condition(e.Args[0]) + ")")
	case syntax.IsNull:
		return boolean("(" + t.stored(t.expr(e.Args[0])).sql + " IS NULL)")
	case syntax.In:
		return t.in(t.exprs(e.Args))
	case syntax.Between:
		operands := t.comparable(t.exprs(e.Args))
		return boolean("(" + t.compare(">=", operands[0], operands[1]).sql + " AND " + t.compare("<=", operands[0], operands[2]).sql + ")")
	case syntax.Case:
		return t.choice(t.exprs(e.Args))
	case syntax.Cast:
		return t.cast(t.expr(e.Args[0]), t.typeNamed(e.Name))
	case syntax.TryCast:
		return t.tryCast(t.expr(e.Args[0]), t.typeNamed(e.Name))
	case syntax.Index:
		return t.index(t.exprs(e.Args))
	case syntax.Scalar, syntax.Exists, syntax.InQuery:
		return t.subquery(e)
	case syntax.Column:
		return t.refuse("the use of %s after DISTINCT or GROUP BY has left it out", e.Brief())
	default:
		return t.refuse("%s here", e.Brief())
	}
}

func (t *translation) condition(e *syntax.Expr) string { return t.cast(t.expr(e), duck.Boolean).sql }

func (t *translation) conditions(exprs []*syntax.Expr, separator string) string {
	return join(t.castAll(t.exprs(exprs), duck.Boolean), separator)
}

// typeNamed gives the one spelling of a type that a cast names, perhaps by an alias.
func (t *translation) typeNamed(name string) duck.Type {
	return t.typeOf(syntax.New(syntax.Cast, name, syntax.Null))
}

// choice translates a CASE.
func (t *translation) choice(args []value) value {
	var conditions []string
	var results []value
	for pair := range slices.Chunk(args, 2) {
		if len(pair) == 2 {
			conditions = append(conditions, t.cast(pair[0], duck.Boolean).sql)
		}
		results = append(results, pair[len(pair)-1])
	}
	results, typ := t.unify(results)
	var sql strings.Builder
	for i, condition := range conditions {
		sql.WriteString(" WHEN " + condition + " THEN " + results[i].sql)
	}
	return value{sql: "CASE" + sql.String() + " ELSE " + results[len(conditions)].sql + " END", typ: typ}
}

func (t *translation) list(items []value) value {
	const mostItems = 250 // that one constructor takes
	items, typ := t.unify(items)
	parts := []string{"ARRAY[]"}
	for i, some := range slices.Collect(slices.Chunk(items, mostItems)) {
		parts = append(parts[:i], "ARRAY["+join(some, ", ")+"]")
	}
	return value{sql: "(" + strings.Join(parts, " || ") + ")", typ: typ + "[]"}
}

// index takes an item of a list, a field of a struct or an entry of a map.
func (t *translation) index(args []value) value {
	if len(args) != 2 {
		return t.refuse("a slice")
	}
	whole, key := args[0], args[1]
	v := value{typ: t.typeOf(syntax.New(syntax.Index, "", whole.standIn(), key.standIn()))}
	switch spelling := string(whole.typ); {
	case strings.HasSuffix(spelling, "[]"):
		v.sql = t.fill("element_at($1, nullif($2, 0))", whole, t.cast(key, duck.BigInt))
	case strings.HasPrefix(spelling, "STRUCT(") && key.present() && key.typ == duck.Varchar:
		v.sql = "(" + whole.sql + ")." + duck.Name(key.text)
	case strings.HasPrefix(spelling, "MAP(VARCHAR,") && key.typ == duck.Varchar:
		v.sql = t.fill("element_at($1, $2)", whole, key)
	default:
		return t.refuse("an index into a %s", whole.typ)
	}
	return v
}
