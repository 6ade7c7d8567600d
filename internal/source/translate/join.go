package translate

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const notDistinct = "IS NOT DISTINCT FROM"

// filter translates conditions that must all hold, such as those of a join. It spells
// IS NOT DISTINCT FROM as equalities, since Trino would otherwise try every pair of rows.
func (t *translation) filter(conditions []*syntax.Expr) string {
	var sql []string
	for _, e := range conditions {
		if e.Op != syntax.Compare || e.Name != notDistinct || e.Args[0].Constant() || e.Args[1].Constant() {
			sql = append(sql, t.condition(e))
			continue
		}
		pair := t.comparable(t.exprs(e.Args))
		left, right := t.joinKeys(pair[0]), t.joinKeys(pair[1])
		for i := range left {
			sql = append(sql, left[i]+" = "+right[i])
		}
	}
	return strings.Join(sql, " AND ")
}

// joinKeys stands for a value by two that are never NULL.
func (t *translation) joinKeys(v value) []string {
	var filler string
	v = hashable(v)
	switch {
	case v.typ == "BLOB":
		filler = "X''"
	case v.typ == duck.Varchar:
		filler = "''"
	case v.typ == duck.UUID:
		filler = "UUID '00000000-0000-0000-0000-000000000000'"
	case v.typ.Temporal():
		filler = t.as("DATE '1970-01-01'", v.typ).sql
	default:
		filler = t.as("0", v.typ).sql
	}
	return []string{"coalesce(" + v.sql + ", " + filler + ")", "(" + v.sql + " IS NULL)"}
}

func (t *translation) subquery(e *syntax.Expr) value {
	s := t.block(t.query.Subqueries[e.Name])
	switch {
	case e.Op == syntax.Exists:
		return boolean("(EXISTS (" + s.String() + "))")
	case len(s.items) != 1:
		return t.refuse("a subquery of several columns as a value")
	case e.Op == syntax.Scalar:
		return value{sql: "(" + s.String() + ")", typ: s.items[0].typ}
	}
	pair := t.comparable([]value{t.expr(e.Args[0]), {sql: s.items[0].sql, typ: s.items[0].typ}})
	s.items[0] = hashable(pair[1])
	return boolean("(" + hashable(pair[0]).sql + " IN (" + s.String() + "))")
}

// semiJoin writes a join that stands for an EXISTS, if that matches NULLs and is tied to the outer row
// only by equalities. It is blank otherwise. Trino would run such an EXISTS by regrouping every outer row.
func (t *translation) semiJoin(exists *syntax.Expr) string {
	b, matchesNulls := t.query.Subqueries[exists.Name], false
	own, inner := b.Names(), b.Copy()
	inside := func(e *syntax.Expr) bool { return block.Within(e.Columns(), own) }
	outside := func(e *syntax.Expr) bool { return !e.Any((*syntax.Expr).Subquery) && block.Apart(e.Columns(), own) }
	inner.Where, inner.Items, inner.OrderBy = nil, nil, nil
	var sought []*syntax.Expr
	for _, e := range b.Where {
		near := slices.IndexFunc(e.Args, inside)
		if inside(e) || e.Op != syntax.Compare || e.Name != "=" && e.Name != notDistinct || near < 0 || !outside(e.Args[1-near]) {
			inner.Where = append(inner.Where, e)
			continue
		}
		inner.Items = append(inner.Items, e.Args[near])
		sought = append(sought, e.Args[1-near])
		matchesNulls = matchesNulls || e.Name == notDistinct
		if e.Name == "=" {
			inner.Where = append(inner.Where, e.Args[near].Present())
		}
	}
	if !matchesNulls || !b.Plain() || t.query.Correlated(inner) {
		return ""
	}

	s, found := t.block(inner), t.newName()
	items, on := []string{"true AS " + found}, []string{}
	for i, e := range sought {
		pair := t.comparable([]value{t.expr(e), s.items[i]})
		keys := t.joinKeys(pair[1])
		for k, key := range t.joinKeys(pair[0]) {
			name := t.newName()
			items = append(items, keys[k]+" AS "+name)
			on = append(on, key+" = "+name)
		}
	}
	t.known[exists.String()] = boolean("(" + found + " IS NOT NULL)")
	return " LEFT JOIN (SELECT DISTINCT " + strings.Join(items, ", ") + s.rest + ") ON " + strings.Join(on, " AND ")
}
