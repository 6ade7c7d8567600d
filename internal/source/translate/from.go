package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// from writes a block's relations, and brings their columns into sight. Trino finds the conditions of inner joins in WHERE.
func (t *translation) from(b *block.Block) string {
	if len(b.From) == 0 {
		return " FROM (VALUES 0)"
	}
	var sql strings.Builder
	for i, r := range b.From {
		rows := t.relation(r)
		if i > 0 && slices.ContainsFunc(r.Branches, t.query.Correlated) {
			rows = "LATERAL " + rows
		}
		switch {
		case i == 0:
			sql.WriteString(" FROM " + rows)
		case r.Full:
			sql.WriteString(" FULL JOIN " + rows + " ON " + cmp.Or(t.filter(r.On), "true"))
		case r.Optional:
			sql.WriteString(" LEFT JOIN " + rows + " ON " + cmp.Or(t.filter(r.On), "true"))
		default:
			sql.WriteString(" CROSS JOIN " + rows)
		}
	}
	return sql.String()
}

// relation gives each column a name that no other has, whatever its case.
func (t *translation) relation(r *block.Relation) string {
	if r.Table != nil {
		return t.table(r)
	}
	rows, types := t.derived(r)
	names := make([]string, len(r.Names))
	for i, column := range r.Columns() {
		names[i] = t.newName()
		t.known[column.String()] = value{sql: names[i], typ: types[i]}
	}
	return "(" + rows + ") AS " + t.newName() + "(" + strings.Join(names, ", ") + ")"
}

func (t *translation) table(r *block.Relation) string {
	var read []*syntax.Expr
	var values []value
	for i, column := range r.Table.Columns {
		if t.used[r.Names[i]] {
			read = append(read, syntax.Col(r.Names[i]))
			values = append(values, value{sql: duck.Name(column.Name), typ: column.Type})
		}
	}
	return "(SELECT " + cmp.Or(t.layer(read, values), "0") + " FROM (" + t.tables[r.Table].Rows + "))"
}

// derived writes a subquery, or a set operation with each column's branches converted to one type.
func (t *translation) derived(r *block.Relation) (rows string, types []duck.Type) {
	branches := make([]selection, len(r.Branches))
	for n, branch := range r.Branches {
		branches[n] = t.block(branch)
	}
	for i := range r.Names {
		column := make([]value, len(branches))
		for n, branch := range branches {
			column[n] = value{typ: branch.items[i].typ}
			if column[n].typ == nullType {
				column[n] = null
			}
		}
		types = append(types, t.common(column))
		for _, branch := range branches {
			branch.items[i] = t.cast(branch.items[i], types[i])
		}
	}

	texts, literal := make([]string, len(branches)), r.Operator == syntax.UnionAll
	for n, branch := range branches {
		texts[n] = "(" + branch.String() + ")"
		literal = literal && branch.rest == t.from(&block.Block{}) &&
			!slices.ContainsFunc(branch.items, func(v value) bool { return v.source == nil })
	}
	if !literal {
		return strings.Join(texts, " "+r.Operator+" "), types
	}
	for n, branch := range branches {
		texts[n] = "ROW(" + join(branch.items, ", ") + ")"
	}
	return "VALUES " + strings.Join(texts, ", "), types
}

func (t *translation) columnsUsed() map[string]bool {
	used := map[string]bool{}
	t.query.Walk(t.query.Root, func(b *block.Block) {
		for _, place := range b.Places() {
			for _, name := range (*place).Columns() {
				used[name] = true
			}
		}
	})
	return used
}

// keepOrder restates the order of a subquery in the block that reads it.
// DuckDB's rows keep it, and Trino's do not.
//
//	FROM (SELECT a FROM t ORDER BY b) LIMIT 3
//	SELECT a FROM (SELECT a, b FROM t) ORDER BY b LIMIT 3
func (t *translation) keepOrder(root *block.Block) {
	var blocks []*block.Block
	t.query.Walk(root, func(b *block.Block) { blocks = append(blocks, b) })
	for _, b := range slices.Backward(blocks) {
		if len(b.From) != 1 || b.From[0].Only() == nil || b.From[0].Only().OrderBy == nil || b.Grouped() {
			continue
		}
		r, inner := b.From[0], b.From[0].Only()
		var orders []syntax.Order
		var terms []*syntax.Expr
		for _, order := range inner.OrderBy {
			name := syntax.Tagged("order", t.newName())
			inner.Items = append(slices.Clip(inner.Items), order.Expr)
			r.Names = append(r.Names, name)
			order.Expr = syntax.Col(name)
			orders, terms = append(orders, order), append(terms, syntax.New(syntax.Sorted, order.Direction(), order.Expr))
		}
		if b.OrderBy == nil && !b.Distinct {
			b.OrderBy = orders
		}
		block.Rewrite(b.Results(), func(e *syntax.Expr) *syntax.Expr {
			if !isWindow(e) || len(e.Args[1].Args)+len(e.Args[2].Args) > 0 || !countsRows(e) {
				return nil
			}
			return syntax.New(e.Op, e.Name, slices.Replace(slices.Clone(e.Args), 2, 3, syntax.New(syntax.List, "ORDER BY ", terms...))...)
		})
	}
}

// countsRows reports whether a window function goes by the places of rows, and not by their ties.
func countsRows(window *syntax.Expr) bool {
	return slices.Contains([]string{"row_number", "ntile", "lag", "lead"}, window.Name) || strings.HasPrefix(window.Args[3].Name, "ROWS")
}
