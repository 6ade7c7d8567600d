package plan

import (
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Reduction is an exact query, with each grouped read of a large table replaced by the cells of a pass.
type Reduction struct {
	Parts []*Part
	// Scalars are the subqueries whose values it lacks. If there are any, it must not run.
	Scalars []*Scalar

	tree    *tree
	columns []duck.Column
	root    *block.Block
	// tables are those that it still reads itself.
	tables catalog.Snapshots
}

// A Part is one grouped read.
type Part struct {
	Pass *cells.Pass
	// Top is set if the query shows only its largest groups.
	Top *cells.Top
	// Subqueries has the other side of each of the pass's joins that is Reduced.
	Subqueries map[*join.Join]*Reduction

	grouping *cells.Grouping
	// measured selects the partition and the measure of each group, for a Top.
	measured *block.Block
}

// Reduce restates the query over cells. Its error is syntax.Unsupported if that would spare no reading.
func (b Bound) Reduce() (*Reduction, error) { return b.reduce(b.tree.rewriter.Root, b.top.columns) }

// ReduceScalar is Reduce for one of the query's scalar subqueries.
func (b Bound) ReduceScalar(s *Scalar) (*Reduction, error) {
	columns, err := b.tree.rewriter.Describe(s.block)
	if err != nil {
		return nil, err
	}
	return b.reduce(s.block, columns)
}

func (b Bound) reduce(root *block.Block, columns []duck.Column) (*Reduction, error) {
	b = b.Given(nil, nil)
	r, err := b.tree.reduction(root, columns)
	if err == nil {
		r.Scalars = b.tree.unknown
	}
	return r, err
}

func (t *tree) reduction(root *block.Block, columns []duck.Column) (_ *Reduction, err error) {
	r := &Reduction{tree: t, columns: columns}
	if r.root, err = r.reduce(root, nil, nil); err != nil {
		return nil, err
	}
	var largest int64
	for _, part := range r.Parts {
		largest = max(largest, part.Pass.Table.Files.Rows())
	}
	r.tables = t.rewriter.Reads(r.root)
	if largest == 0 || len(r.Parts) > maxScans || 4*r.tables.Rows() > largest {
		return nil, syntax.Unsupported("a part of it reads a large table whole")
	}
	return r, nil
}

// AllParts lists the parts, each after those of its subqueries.
func (r *Reduction) AllParts() (parts []*Part) {
	for _, part := range r.Parts {
		for _, j := range part.Pass.Joins {
			if j.Reduced {
				parts = append(parts, part.Subqueries[j].AllParts()...)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// HasLiterals reports whether its filters compare with any, so that the next query of its shape may well be another.
func (r *Reduction) HasLiterals() bool {
	return slices.ContainsFunc(r.AllParts(), func(part *Part) bool {
		conditions := syntax.New(syntax.List, "", slices.Concat(part.Pass.Filter, part.grouping.Block.Where, part.grouping.Block.Having)...)
		return conditions.Has(syntax.Number) || conditions.Has(syntax.String)
	})
}

// Repeats reports whether it may need cells once for each of their rows, and so fails if those are many.
func (r *Reduction) Repeats() bool {
	return slices.ContainsFunc(r.Parts, (*Part).Repeats)
}

// Repeats is the same for one part.
func (p *Part) Repeats() bool { return p.grouping.Repeats() }

// Streams reports whether cells that cannot answer would fail it before its first row.
func (r *Reduction) Streams() bool {
	return len(r.Parts) == 1 && !r.Parts[0].grouping.Doubts() && r.tables == nil
}

// reduce gives a copy of a block that reads cells wherever it can. The blocks above it keep only the rows
// that pass some cuts, and some conditions on its ranks.
func (r *Reduction) reduce(b *block.Block, cuts []cut, ranks []*syntax.Expr) (_ *block.Block, err error) {
	center := sampled(b)
	groups := b.Grouped() || b.Distinct && !b.Windowed()
	if groups && center != nil && center.Table.Table.Samples != "" {
		ranked := *b
		ranked.Qualify = slices.Concat(b.Qualify, ranks)
		if reduced, err := r.group(b, slices.Index(b.From, center), slices.Concat(cutsOf(&ranked), cuts)); !syntax.IsUnsupported(err) {
			return reduced, err
		}
	}
	cuts, ranks = cutsUnder(b, ranks)
	p := r.tree.newPlanner(b, &asked{})
	p.fixScalars()
	if p.err != nil {
		return nil, p.err
	}
	b = p.block
	for _, relation := range b.From {
		relation.Branches = slices.Clone(relation.Branches)
		for i, branch := range relation.Branches {
			if relation.Branches[i], err = r.reduce(branch, cuts, ranks); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}

func (r *Reduction) group(original *block.Block, center int, cuts []cut) (*block.Block, error) {
	p := r.tree.newPlanner(original, &asked{})
	b := p.block
	p.subqueries = map[*join.Join]*block.Block{}
	// The cuts are restated along with the block, as if they were among its conditions.
	var places []**syntax.Expr
	cuts = slices.Clone(cuts)
	for i := range cuts {
		cuts[i].partition = slices.Clone(cuts[i].partition)
		places = append(places, &cuts[i].measure)
		for k := range cuts[i].partition {
			places = append(places, &cuts[i].partition[k])
		}
	}
	own := len(b.Qualify)
	for _, place := range places {
		b.Qualify = append(b.Qualify, *place)
	}
	p.fixScalars()
	p.joinAll(b.From[center])
	block.Rewrite(b.Places(), p.inLocalTime)
	if p.err != nil {
		return nil, p.err
	}
	for i, place := range places {
		*place = b.Qualify[own+i]
	}
	b.Qualify = b.Qualify[:own]
	return r.overCells(p, cuts)
}

// overCells adds the part for a planner's block, whose joins are made, and gives the block over its cells.
func (r *Reduction) overCells(p *planner, cuts []cut) (*block.Block, error) {
	part := &Part{Subqueries: map[*join.Join]*Reduction{}}
	for _, j := range p.Joins {
		if rows := p.subqueries[j]; rows != nil {
			subquery, err := r.tree.reduction(rows, j.Columns)
			p.fail(err)
			j.Reduced, part.Subqueries[j] = true, subquery
		}
	}
	c, weight, topped := p.topOf(cuts)
	if topped {
		p.block.Items = append(p.block.Items, c.measure)
	}
	g, err := cells.Group(p.block, &cells.Pass{Table: p.Table, Joins: p.Joins, Columns: p.Columns}, p.typeOf)
	p.fail(err)
	if p.err != nil {
		return nil, p.err
	}
	g.Block.From = []*block.Relation{p.rewriter.StandIn(g.Columns())}
	part.Pass, part.grouping = g.Pass, g
	if topped {
		part.Top, part.measured = newTop(g, c, weight)
	}
	r.Parts = append(r.Parts, part)
	return g.Block, nil
}

// Exact is the whole query, given the cells of each part. If the query has
// a plan, which may be nil, its rows come as those of the plan's Exact do.
func (r *Reduction) Exact(relations []cells.Relation, p *Plan) Exact {
	printer := block.Printer{StandIns: map[*block.Relation]string{}}
	for i, part := range r.Parts {
		printer.StandIns[part.grouping.Block.From[0]] = part.grouping.Rows(relations[i])
	}
	exact, root := Exact{}, new(*r.root)
	var keys []int
	if p != nil && p.Root.Scan != nil {
		keys = p.Root.Scan.KeyColumns
		if exact.Peeks = p.Root.Scan.peeks(); exact.Peeks {
			root.Limit = syntax.New(syntax.Number, strconv.Itoa(p.Root.Scan.Steps.Limit+1))
		}
	}
	before, after := named(r.columns, keys)
	exact.SQL = r.tables.Under((*catalog.Snapshot).Whole, before+printer.Block(root)+after)
	return exact
}
