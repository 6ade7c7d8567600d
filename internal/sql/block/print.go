package block

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Printer writes blocks as SQL that names their tables plainly.
type Printer struct {
	// Shape leaves out the conditions and the order. What is left has the same
	// columns, and does not change with a filter's literals.
	Shape bool
	// StandIns has queries to print in place of some relations' own rows.
	StandIns map[*Relation]string
}

// String is the block's SQL.
func (b *Block) String() string { return Printer{}.Block(b) }

// Block writes a query.
func (p Printer) Block(b *Block) string {
	sql := "SELECT "
	if b.Distinct {
		sql += "DISTINCT "
	}
	sql += syntax.Join(b.Items, ", ")
	for i, r := range b.From {
		switch {
		case i == 0:
			sql += " FROM " + p.Relation(r)
		case r.Optional && !p.Shape:
			sql += " LEFT JOIN " + p.Relation(r) + " ON " + syntax.Join(append([]*syntax.Expr{syntax.True}, r.On...), " AND ")
		default:
			sql += " CROSS JOIN " + p.Relation(r)
		}
	}
	if p.Shape {
		return sql + grouping(b)
	}
	sql += clause(" WHERE ", b.Where) + grouping(b) + clause(" HAVING ", b.Having) + clause(" QUALIFY ", b.Qualify) + ordering(b)
	if b.Limit != nil {
		sql += " LIMIT " + b.Limit.String()
	}
	if b.Offset != nil {
		sql += " OFFSET " + b.Offset.String()
	}
	return sql
}

// Relation writes an item of a FROM.
func (p Printer) Relation(r *Relation) string {
	rows, replaced := p.StandIns[r]
	switch {
	case replaced:
		rows = "(" + rows + ")"
	case r.Table != nil:
		rows = duck.Name(r.Table.Table.Name)
	default:
		branches := make([]string, len(r.Branches))
		for i, branch := range r.Branches {
			branches[i] = "(" + p.Block(branch) + ")"
		}
		rows = "(" + strings.Join(branches, " "+r.Operator+" ") + ")"
	}
	return rows + " AS " + r.alias + "(" + syntax.Join(r.Columns(), ", ") + ")"
}

func clause(words string, conditions []*syntax.Expr) string {
	if len(conditions) == 0 {
		return ""
	}
	return words + syntax.Join(conditions, " AND ")
}

func grouping(b *Block) string {
	keys := slices.Clone(b.GroupBy)
	for i, key := range keys {
		if key.Constant() { // a bare number would be an ordinal
			keys[i] = syntax.New(syntax.Call, "coalesce", key)
		}
	}
	var sets []string
	for _, set := range b.Sets {
		members := make([]*syntax.Expr, len(set))
		for n, i := range set {
			members[n] = keys[i]
		}
		sets = append(sets, "("+syntax.Join(members, ", ")+")")
	}
	switch {
	case sets != nil:
		return " GROUP BY GROUPING SETS (" + strings.Join(sets, ", ") + ")"
	case len(keys) > 0:
		return " GROUP BY " + syntax.Join(keys, ", ")
	default:
		return ""
	}
}

// ordering settles any tie at a cut by the items, so that the block has the same rows each time that it runs.
func ordering(b *Block) string {
	orders := slices.Clone(b.OrderBy)
	for _, item := range b.Items {
		if b.Cut() {
			orders = append(orders, syntax.Order{Expr: item})
		}
	}
	var terms []*syntax.Expr
	for _, order := range orders {
		if !order.Expr.Constant() {
			terms = append(terms, syntax.New(syntax.Sorted, order.Direction(), order.Expr))
		}
	}
	return syntax.New(syntax.List, " ORDER BY ", terms...).String()
}
