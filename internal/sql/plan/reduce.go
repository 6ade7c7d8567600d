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

// A Reduction is the exact query, with each grouped read of a large table replaced by the cells of a pass.
type Reduction struct {
	Passes []*cells.Pass
	// Scalars are the subqueries whose values it lacks. If there are any, it must not run.
	Scalars []*Scalar

	bound     Bound
	columns   []duck.Column
	root      *block.Block
	groupings []*cells.Grouping
	// tables are those that it still reads itself.
	tables catalog.Snapshots
}

// Reduce restates the query over cells. Its error is syntax.Unsupported if that would spare no reading.
func (b Bound) Reduce() (*Reduction, error) {
	r := &Reduction{bound: b.Given(nil, nil), columns: b.top.columns}
	var err error
	if r.root, err = r.reduce(b.tree.rewriter.Root); err != nil {
		return nil, err
	}
	var largest int64
	for _, pass := range r.Passes {
		largest = max(largest, pass.Table.Files.Rows())
	}
	r.Scalars, r.tables = r.bound.tree.unknown, b.tree.rewriter.Reads(r.root)
	if largest == 0 || len(r.Passes) > maxScans || 4*r.tables.Rows() > largest {
		return nil, syntax.Unsupported("a part of it reads a large table whole")
	}
	return r, nil
}

// Repeats reports whether it needs cells once for each of their rows, and so fails if those are many.
func (r *Reduction) Repeats() bool {
	return slices.ContainsFunc(r.groupings, (*cells.Grouping).Repeats)
}

// Streams reports whether cells that cannot answer would fail it before its first row.
func (r *Reduction) Streams() bool {
	return len(r.groupings) == 1 && !r.groupings[0].Doubts() && r.tables == nil
}

// reduce gives a copy of a block that reads cells wherever it can.
func (r *Reduction) reduce(b *block.Block) (_ *block.Block, err error) {
	center := sampled(b)
	groups := b.Grouped() || b.Distinct && !b.Windowed()
	if groups && center != nil && center.Table.Table.Samples != "" {
		if reduced, err := r.group(b, slices.Index(b.From, center)); !syntax.IsUnsupported(err) {
			return reduced, err
		}
	}
	p := r.bound.tree.newPlanner(b, &asked{})
	p.fixScalars()
	if p.err != nil {
		return nil, p.err
	}
	b = p.block
	for _, relation := range b.From {
		relation.Branches = slices.Clone(relation.Branches)
		for i, branch := range relation.Branches {
			if relation.Branches[i], err = r.reduce(branch); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}

func (r *Reduction) group(original *block.Block, center int) (*block.Block, error) {
	p := r.bound.tree.newPlanner(original, &asked{})
	b := p.block
	p.fixScalars()
	p.joinAll(b.From[center])
	if p.err != nil {
		return nil, p.err
	}
	if slices.ContainsFunc(p.Joins, func(j *join.Join) bool { return j.Derived && 4*j.Tables.Rows() > p.Table.Files.Rows() }) {
		return nil, syntax.Unsupported("it joins a subquery that reads a large table whole")
	}
	block.Rewrite(b.Places(), p.inLocalTime)
	return r.overCells(p)
}

// overCells adds the pass for a planner's block, whose joins are made, and gives the block over its cells.
func (r *Reduction) overCells(p *planner) (*block.Block, error) {
	g, err := cells.Group(p.block, &cells.Pass{Table: p.Table, Joins: p.Joins, Columns: p.Columns}, p.typeOf)
	p.fail(err)
	if p.err != nil {
		return nil, p.err
	}
	g.Block.From = []*block.Relation{p.rewriter.StandIn(g.Columns())}
	r.Passes, r.groupings = append(r.Passes, g.Pass), append(r.groupings, g)
	return g.Block, nil
}

// Exact is the whole query, given a relation with the cells of each pass. If the query has
// a plan, which may be nil, its rows come as those of the plan's Exact do.
func (r *Reduction) Exact(relations []string, p *Plan) Exact {
	printer := block.Printer{StandIns: map[*block.Relation]string{}}
	for i, g := range r.groupings {
		printer.StandIns[g.Block.From[0]] = g.Rows(relations[i])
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
