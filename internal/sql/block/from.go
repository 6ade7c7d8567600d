package block

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// from gives a block that has only relations and their conditions, and the columns in sight.
func (r *resolver) from(f *syntax.From, outer *scope) (*Block, []column) {
	if f.Join == "" {
		relation, names := r.relation(f.Named, outer)
		columns := columnsOf(relation, cmp.Or(f.Alias, f.Table), renamed(names, f.Columns))
		r.measureColumns(relation)
		return &Block{From: []*Relation{relation}}, columns
	}
	left, leftColumns := r.from(f.Left, outer)
	right, rightColumns := r.from(f.Right, &scope{outer: outer, columns: leftColumns})
	switch f.Join {
	case "LEFT":
		right = r.single(right, rightColumns)
	case "RIGHT":
		left = r.single(left, leftColumns)
	case "FULL":
		left, right = r.single(left, leftColumns), r.single(right, rightColumns)
	}
	on := r.bind(f.On, &scope{outer: outer, columns: slices.Concat(leftColumns, rightColumns)}, columnsFirst).Conjuncts()
	using, pairs := r.using(f, leftColumns, rightColumns)
	on = append(on, using...)

	switch f.Join {
	case "SEMI", "ANTI":
		right.Where = append(right.Where, on...)
		right.Items = []*syntax.Expr{syntax.One}
		exists := syntax.New(syntax.Exists, r.subquery(right))
		if f.Join == "ANTI" {
			exists = exists.Negated()
		}
		left.Where = append(left.Where, exists)
		return left, leftColumns
	case "INNER":
		right.Where = append(right.Where, on...)
	case "RIGHT":
		left, right = right, left
		fallthrough
	default:
		right.From[0].Optional, right.From[0].Full, right.From[0].On = true, f.Join == "FULL", on
	}
	joined := &Block{From: slices.Concat(left.From, right.From), Where: slices.Concat(left.Where, right.Where)}
	if f.Join == "FULL" {
		return r.full(joined, slices.Concat(leftColumns, rightColumns), pairs)
	}
	return joined, slices.Concat(leftColumns, rightColumns)
}

// full makes a full join one relation, since it cannot be moved among others. Each pair
// of USING gains a column, in the place of the left one, with whichever is present.
func (r *resolver) full(b *Block, sides []column, pairs map[string]*syntax.Expr) (*Block, []column) {
	var columns []column
	for _, c := range sides {
		if right := pairs[c.unique]; right != nil {
			b.Items = append(b.Items, syntax.New(syntax.Call, "coalesce", c.expr(), right))
			columns = append(columns, column{name: c.name})
			c.hidden = true
		}
		b.Items = append(b.Items, c.expr())
		columns = append(columns, c)
	}
	return r.enclose(b, columns), columns
}

// single makes a join one relation, and points its columns there.
func (r *resolver) single(b *Block, columns []column) *Block {
	if len(b.From) == 1 && len(b.Where) == 0 {
		return b
	}
	for _, c := range columns {
		b.Items = append(b.Items, c.expr())
	}
	return r.enclose(b, columns)
}

// enclose makes a block one relation, and points a column at each of its items.
func (r *resolver) enclose(b *Block, columns []column) *Block {
	relation := r.Derive(b)
	for i, name := range relation.Names {
		columns[i].unique = name
	}
	r.measureColumns(relation)
	return &Block{From: []*Relation{relation}}
}

// using gives the conditions of USING or NATURAL, and hides one column of each pair.
// pairs has the right column for the name of each left one.
func (r *resolver) using(f *syntax.From, left, right []column) (on []*syntax.Expr, pairs map[string]*syntax.Expr) {
	pairs = map[string]*syntax.Expr{}
	names := slices.Clip(f.Using)
	for _, c := range left {
		if f.Natural && !c.hidden && find(right, "", c.name) != nil { // blank names may be alike or not
			names = append(names, c.name)
		}
	}
	for _, name := range names {
		a, b := find(left, "", name), find(right, "", name)
		if a == nil || b == nil || name == "" || f.Join == "RIGHT" {
			r.refuse("Ballpark does not estimate this use of USING")
			return nil, nil
		}
		pairs[a.unique] = b.expr()
		on = append(on, syntax.New(syntax.Compare, "=", a.expr(), b.expr()))
		b.hidden = true
	}
	return on, pairs
}

func (r *resolver) relation(named syntax.Named, outer *scope) (*Relation, []string) {
	if r.relations > maxRelations {
		r.refuse("it has more than %d tables and subqueries", maxRelations)
	}
	if r.err == nil && named.Query != nil {
		b, names := r.query(named.Query, outer)
		return r.Derive(b), names
	}
	for s := outer; s != nil && r.err == nil && !named.Qualified; s = s.outer {
		if s.definition != nil && catalog.SameName(s.definition.Alias, named.Table) {
			relation, names := r.relation(*s.definition, s.outer)
			return relation, renamed(names, s.definition.Columns)
		}
	}

	relation := r.newRelation()
	relation.Table = r.table(named.Table)
	if relation.Table == nil {
		return relation, nil
	}
	names := make([]string, len(relation.Table.Columns))
	for i, c := range relation.Table.Columns {
		names[i] = c.Name
	}
	relation.Names = slices.Clone(names)
	if r.plain {
		for i, name := range names {
			relation.Names[i] = syntax.Tagged(name, relation.alias)
		}
	}
	r.plain = true
	return relation, names
}

// table finds each table once, so that a query sees one version of it.
func (r *resolver) table(name string) *catalog.Snapshot {
	if i := slices.IndexFunc(r.Tables, func(t *catalog.Snapshot) bool { return catalog.SameName(t.Table.Name, name) }); i >= 0 {
		return r.Tables[i]
	} else if r.err != nil {
		return nil
	}
	table, err := r.find(name)
	r.fail(err)
	if table == nil {
		r.refuse("%s is not a table that was added to Ballpark", name)
		return nil
	}
	r.Tables = append(r.Tables, table)
	return table
}

func renamed(names, first []string) []string {
	copy(names, first)
	return names
}

// columnsOf numbers a name that repeats, as DuckDB does: k, k_1, k_2.
func columnsOf(relation *Relation, qualifier string, names []string) []column {
	columns, taken := make([]column, len(names)), make(map[string]bool, len(names))
	for i, name := range names {
		for n := 1; name != "" && taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(names[i], "_", n)
		}
		taken[strings.ToLower(name)] = true
		if relation.Table == nil && name != "" {
			relation.name(i, name)
		}
		columns[i] = column{qualifier: qualifier, name: name, unique: relation.Names[i]}
	}
	return columns
}
