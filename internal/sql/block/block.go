// Package block is a query with its names bound.
//
// A Block is one SELECT over a flat list of relations. Binding spells out what
// SQL leaves to context: WITH, stars, aliases, ordinals, USING and the nesting of
// joins are gone, and every column of every relation has a name of its own. An
// expression therefore means the same wherever it is moved, and a rewrite is a
// substitution. The first table bound keeps its columns' plain names.
package block

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Query is a tree of blocks.
type Query struct {
	Root *Block
	// Tables are all that it reads.
	Tables catalog.Snapshots
	// Subqueries has the block that each syntax.Scalar, Exists and InQuery names.
	Subqueries map[string]*Block
	relations  int
}

// A Block joins its relations in order, and goes on as a SELECT does.
type Block struct {
	From    []*Relation
	Where   []*syntax.Expr
	GroupBy []*syntax.Expr
	// Sets has the indexes in GroupBy of each grouping set, if there are several.
	Sets          [][]int
	Having        []*syntax.Expr
	Qualify       []*syntax.Expr
	Items         []*syntax.Expr
	Distinct      bool
	OrderBy       []syntax.Order
	Limit, Offset *syntax.Expr
}

// A Relation is a table, or else derived: one block, or several and a set operation.
type Relation struct {
	Table    *catalog.Snapshot
	Branches []*Block
	Operator string
	// Names has one for each column.
	Names []string
	// Optional says that it is the right side of a left join. Any other relation's
	// conditions are in its block's Where.
	Optional bool
	// Full says that the one relation before it is optional too. Only syntax.ParseExact leads to it.
	Full  bool
	On    []*syntax.Expr
	alias string
}

func (q *Query) newRelation() *Relation {
	q.relations++
	return &Relation{alias: fmt.Sprint("r", q.relations)}
}

// Derive makes a relation of a block, or of the UNION ALL of several.
func (q *Query) Derive(branches ...*Block) *Relation {
	r := q.newRelation()
	r.Branches, r.Operator = branches, syntax.UnionAll
	r.Names = make([]string, len(branches[0].Items))
	for i, item := range branches[0].Items {
		r.name(i, item.Brief())
	}
	return r
}

// StandIn makes a relation with some columns, whose rows a Printer is to supply.
func (q *Query) StandIn(names []string) *Relation {
	r := q.newRelation()
	r.Names = names
	return r
}

// name names a derived column, as messages will show it.
func (r *Relation) name(i int, shown string) {
	r.Names[i] = syntax.Tagged(shown, fmt.Sprint(r.alias, "_", i))
}

// Columns refers to each of the relation's columns.
func (r *Relation) Columns() []*syntax.Expr {
	columns := make([]*syntax.Expr, len(r.Names))
	for i, name := range r.Names {
		columns[i] = syntax.Col(name)
	}
	return columns
}

// Only is the relation's block, if it has just one.
func (r *Relation) Only() *Block {
	if len(r.Branches) == 1 {
		return r.Branches[0]
	}
	return nil
}

// Names lists the columns of the block's relations.
func (b *Block) Names() (names []string) {
	for _, r := range b.From {
		names = append(names, r.Names...)
	}
	return names
}

// Copy makes a block whose expressions can be replaced. It shares the derived blocks.
func (b *Block) Copy() *Block {
	c := *b
	for _, list := range []*[]*syntax.Expr{&c.Where, &c.GroupBy, &c.Having, &c.Qualify, &c.Items} {
		*list = slices.Clone(*list)
	}
	c.OrderBy = slices.Clone(c.OrderBy)
	c.From = slices.Clone(c.From)
	for i, r := range c.From {
		c.From[i] = new(*r)
		c.From[i].On = slices.Clone(r.On)
	}
	return &c
}

// Results lists the places of the expressions that follow any grouping.
func (b *Block) Results() (places []**syntax.Expr) {
	places = placesIn(places, b.Items, b.Having, b.Qualify)
	for i := range b.OrderBy {
		places = append(places, &b.OrderBy[i].Expr)
	}
	return places
}

// Places lists those of all the block's own expressions but its limits.
func (b *Block) Places() []**syntax.Expr {
	places := placesIn(b.Results(), b.Where, b.GroupBy)
	for _, r := range b.From {
		places = placesIn(places, r.On)
	}
	return places
}

func placesIn(places []**syntax.Expr, lists ...[]*syntax.Expr) []**syntax.Expr {
	for _, list := range lists {
		for i := range list {
			places = append(places, &list[i])
		}
	}
	return places
}

// Rewrite applies Expr.Rewrite at some places.
func Rewrite(places []**syntax.Expr, replace func(*syntax.Expr) *syntax.Expr) {
	for _, place := range places {
		*place = (*place).Rewrite(replace)
	}
}

// Rename replaces the columns that have an entry.
func (b *Block) Rename(columns map[string]*syntax.Expr) {
	for _, place := range b.Places() {
		*place = (*place).Renamed(columns)
	}
}

// Parts lists, each once, the outermost parts at some places that pass a test.
func Parts(places []**syntax.Expr, test func(*syntax.Expr) bool) (parts []*syntax.Expr) {
	var visit func(*syntax.Expr)
	visit = func(e *syntax.Expr) {
		if !test(e) {
			for _, arg := range e.Args {
				visit(arg)
			}
		} else if !slices.ContainsFunc(parts, e.Equal) {
			parts = append(parts, e)
		}
	}
	for _, place := range places {
		visit(*place)
	}
	return parts
}

// Grouped reports whether the block aggregates its rows.
func (b *Block) Grouped() bool {
	return len(b.GroupBy)+len(b.Sets)+len(b.Having) > 0 || Parts(b.Results(), (*syntax.Expr).Aggregate) != nil
}

// KeysApart reports whether each key can be told by its expression, as grouping sets need.
func (b *Block) KeysApart() bool {
	for i, key := range b.GroupBy {
		if key.Constant() || slices.ContainsFunc(b.GroupBy[:i], key.Equal) {
			return false
		}
	}
	return true
}

// Windowed reports whether the block has a window function.
func (b *Block) Windowed() bool {
	return Parts(b.Results(), func(e *syntax.Expr) bool { return e.Op == syntax.Window }) != nil
}

// Cut reports whether the block has a LIMIT or an OFFSET.
func (b *Block) Cut() bool { return b.Limit != nil || b.Offset != nil }

// Plain reports whether the block only joins, filters and projects.
func (b *Block) Plain() bool { return !b.Grouped() && !b.Windowed() && !b.Distinct && !b.Cut() }

// Walk visits a block and every block inside it, outermost first.
func (q *Query) Walk(b *Block, visit func(*Block)) {
	visit(b)
	for _, r := range b.From {
		for _, branch := range r.Branches {
			q.Walk(branch, visit)
		}
	}
	for _, place := range b.Places() {
		(*place).Any(func(e *syntax.Expr) bool {
			if e.Subquery() {
				q.Walk(q.Subqueries[e.Name], visit)
			}
			return false
		})
	}
}

// Reads lists the tables that some blocks read, each as often as it is named.
func (q *Query) Reads(blocks ...*Block) (tables catalog.Snapshots) {
	for _, b := range blocks {
		q.Walk(b, func(inner *Block) {
			for _, r := range inner.From {
				if r.Table != nil {
					tables = append(tables, r.Table)
				}
			}
		})
	}
	return tables
}

// ColumnsRead lists the columns of a table that some blocks use.
func (q *Query) ColumnsRead(table *catalog.Snapshot, blocks ...*Block) (columns []string) {
	var relations []*Relation
	var used []string
	for _, b := range blocks {
		q.Walk(b, func(inner *Block) {
			relations = append(relations, inner.From...)
			for _, place := range inner.Places() {
				used = append(used, (*place).Columns()...)
			}
		})
	}
	for i, column := range table.Columns {
		if slices.ContainsFunc(relations, func(r *Relation) bool { return r.Table == table && slices.Contains(used, r.Names[i]) }) {
			columns = append(columns, column.Name)
		}
	}
	return columns
}

// Correlated reports whether a block uses a column of one outside it.
func (q *Query) Correlated(b *Block) bool {
	var own, used []string
	q.Walk(b, func(inner *Block) {
		own = append(own, inner.Names()...)
		for _, place := range inner.Places() {
			used = append(used, (*place).Columns()...)
		}
	})
	return !Within(used, own)
}

// Apart reports whether none of some names is among others.
func Apart(names, others []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(others, name) })
}

// Within reports whether some names are all among others.
func Within(names, others []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(others, name) })
}
