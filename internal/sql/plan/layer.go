package plan

import (
	"cmp"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Layer is a query over the answers of other nodes.
//
// DuckDB runs it, with each estimated column as three: the estimate and the ends
// of its bounds. Whatever is exact it computes as a key. A carry is an estimated
// column, or an aggregate or window function of one that never falls as any of its
// values rises, so that applying it to the ends gives bounds. Steps does the rest,
// as it does with a scan's keys and aggregates.
type Layer struct {
	// Block selects the keys, and then three columns for each carry.
	Block  *block.Block
	Keys   int
	Inputs []*Input
	// Tables are the ones that Block reads besides.
	Tables catalog.Snapshots
	Steps  finish.Steps
	// RowWise says that each of its rows depends on just one row of one input.
	RowWise bool

	whyExact error // the first reason why a subquery is not an input
}

// An Input is a relation of a layer that other nodes answer.
type Input struct {
	// Relation has, after Columns, the two ends of each estimated one, and last the row's number.
	Relation *block.Relation
	Columns  []duck.Column
	Uses     []Use // by column
	// Branches are those of a UNION ALL.
	Branches []*Node
}

// A Use is what a layer does with a column.
type Use struct {
	Estimated bool
	// Shown lists the outputs that are just the column, and Computed says that something else needs it.
	Shown    []int
	Computed bool
}

// The tags of the columns that hold the ends of bounds.
var ends = [2]string{"lo", "hi"}

// layer plans a block whose estimates all come from its subqueries.
func (t *tree) layer(b *block.Block, ask *asked) (*Node, error) {
	if b.Grouped() && b.Windowed() {
		b = t.rewriter.Lift(b)
	}
	if !b.Grouped() {
		b = t.rewriter.JoinTotals(b)
	}
	p := t.newPlanner(b, ask)
	p.layer = &Layer{}
	before := t.scans
	for _, r := range p.block.From {
		p.addInput(r)
	}
	if p.err == nil && p.layer.Inputs == nil {
		p.fail(cmp.Or(p.layer.whyExact, errNoAggregate))
	}
	if p.err != nil {
		return nil, p.err
	}
	if staged := t.rewriter.Stage(b, p.estimated); staged != nil {
		t.scans = before
		return t.layer(staged, ask)
	}
	return p.finishLayer()
}

// exact plans a branch of a UNION ALL that has no estimate, where another has.
func (t *tree) exact(b *block.Block, ask *asked) (*Node, error) {
	relation := t.rewriter.Derive(b)
	p := t.newPlanner(&block.Block{From: []*block.Relation{relation}, Items: relation.Columns()}, ask)
	p.layer = &Layer{}
	p.addColumns(relation)
	return p.finishLayer()
}

func (p *planner) addColumns(r *block.Relation) []duck.Column {
	columns, err := p.rewriter.TypesOf(r)
	p.fail(err)
	p.Columns = append(p.Columns, columns...)
	return columns
}

// addInput makes an input of a relation, if any part of it can be estimated.
func (p *planner) addInput(r *block.Relation) {
	input := &Input{Relation: r, Columns: p.addColumns(r), Uses: make([]Use, len(r.Names)), Branches: make([]*Node, len(r.Branches))}
	for i, branch := range r.Branches {
		if r.Operator != syntax.UnionAll {
			p.layer.whyExact = cmp.Or(p.layer.whyExact, syntax.Unsupportedf("Ballpark does not estimate %s", r.Operator))
			return
		}
		var err error
		if input.Branches[i], err = p.inner(branch, p.node); syntax.IsUnsupported(err) {
			p.layer.whyExact = cmp.Or(p.layer.whyExact, err)
		} else {
			p.fail(err)
		}
	}
	if p.err != nil || !slices.ContainsFunc(input.Branches, func(n *Node) bool { return n != nil }) {
		return
	}
	for i, branch := range r.Branches {
		if input.Branches[i] == nil {
			var err error
			if input.Branches[i], err = p.inner(branch, p.exact); err != nil {
				p.fail(err)
				return
			}
		}
		if layer := input.Branches[i].Layer; layer != nil {
			p.layer.whyExact = cmp.Or(p.layer.whyExact, layer.whyExact)
		}
		for c, output := range input.Branches[i].Steps().Outputs {
			input.Uses[c].Estimated = input.Uses[c].Estimated || output.Formula != nil
		}
	}

	r.Names = slices.Clip(r.Names)
	for c, column := range input.Columns {
		if !input.Uses[c].Estimated {
			continue
		}
		if !column.Type.Numeric() || column.Type == duck.Float && len(r.Branches) > 1 {
			p.refuse("a UNION ALL converts an estimate to %s", column.Type)
		}
		p.estimates = append(p.estimates, column.Name)
		r.Names = append(r.Names, syntax.Tagged(column.Name, ends[0]), syntax.Tagged(column.Name, ends[1]))
	}
	r.Names = append(r.Names, syntax.Tagged(r.Names[0], "row"))
	p.layer.Inputs = append(p.layer.Inputs, input)
}

func (p *planner) finishLayer() (*Node, error) {
	b, l := p.block, p.layer
	grouped, conditions := b.Grouped(), slices.Clone(b.GroupBy)
	for _, r := range b.From {
		conditions = append(conditions, r.On...)
	}
	if i := slices.IndexFunc(conditions, p.estimated); i >= 0 {
		p.refuse("it groups or joins by %s, which is an estimate", conditions[i].Brief())
	}
	if b.Distinct {
		p.refuse("Ballpark does not estimate SELECT DISTINCT")
	}
	if len(b.From) == 1 && len(l.Inputs) == 1 && !grouped { // the rows keep their order
		l.RowWise = !b.Windowed() && !b.Cut()
		p.Keys = []Key{{syntax.Col(b.From[0].Names[len(b.From[0].Names)-1]), duck.BigInt}}
	}
	p.noteUses()

	// Only the HAVING of the outermost block has slack.
	var cuts []finish.Condition
	for _, list := range []*[]*syntax.Expr{&b.Where, &b.Having, &b.Qualify} {
		*list = slices.DeleteFunc(*list, func(e *syntax.Expr) bool {
			if !p.estimated(e) {
				return false
			}
			slack := noSlack
			if list == &b.Having {
				slack = p.slackOf
			}
			if e.Op == syntax.Compare && e.Name == "=" {
				p.refuse("bounds cannot decide %s", e.Brief())
			}
			cuts = append(cuts, p.condition(e, slack))
			return true
		})
	}
	if cuts != nil {
		p.Steps.Having = finish.Combine(false, cuts...)
	}
	p.outputs()
	p.order()

	l.Steps, l.Keys, l.Block = p.Steps, len(p.Keys), b
	b.Items, b.OrderBy, b.Limit, b.Offset = nil, nil, nil, nil
	for _, key := range p.Keys {
		b.Items = append(b.Items, key.Expr)
	}
	for _, carry := range p.carries {
		b.Items = append(b.Items, carry, p.atEnd(carry, ends[0]), p.atEnd(carry, ends[1]))
	}
	if grouped { // whatever else is selected
		b.Items = append(b.Items, syntax.New(syntax.Call, "count_star"))
	} else if b.Items == nil {
		b.Items = []*syntax.Expr{syntax.True}
	}
	rest := b.Copy()
	for i, r := range b.From {
		if slices.ContainsFunc(l.Inputs, func(input *Input) bool { return input.Relation == r }) {
			rest.From[i].Branches = nil
		}
	}
	l.Tables = p.rewriter.Reads(rest)
	if !p.embedded(l.Tables) {
		p.fail(cmp.Or(l.whyExact, errElsewhere))
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Node{Layer: l}, nil
}

func (p *planner) noteUses() {
	for _, input := range p.layer.Inputs {
		for c, column := range input.Columns {
			use, e := &input.Uses[c], syntax.Col(column.Name)
			for i, place := range p.block.Places() { // the items come first
				if i < len(p.block.Items) && (*place).Equal(e) {
					use.Shown = append(use.Shown, i)
				} else if (*place).Any(e.Equal) && !slices.ContainsFunc(p.block.Items, (*place).Equal) || i < len(p.block.Items) && (*place).Any(e.Equal) {
					use.Computed = true
				}
			}
		}
	}
}

// rising lists the aggregates and window functions that never fall as a value of their first argument rises.
var rising = []string{"sum", "avg", "mean", "min", "max", "lag", "lead", "first_value", "last_value", "nth_value"}

// carry plans an estimate that DuckDB hands on.
func (p *planner) carry(e *syntax.Expr) finish.Formula {
	if function, _ := e.Unfiltered(); e.Op != syntax.Column {
		args := e.Arguments()
		uses := 0
		e.Any(func(part *syntax.Expr) bool {
			if part.Op == syntax.Column && p.estimated(part) {
				uses++
			}
			return false
		})
		// The ends of bounds are doubles, so a default must be the same as one and in the column's type.
		converted := len(args) == 3 && p.typeOf(args[0]) != duck.Double && !slices.ContainsFunc([]*syntax.Expr{syntax.Null, syntax.Zero, syntax.One}, args[2].Equal)
		if converted || !slices.Contains(rising, function.Name) || uses != 1 || len(args) == 0 || args[0].Op != syntax.Column || !p.estimated(args[0]) {
			p.refuse("bounds cannot be carried through %s", e.Brief())
		}
	}
	i := slices.IndexFunc(p.carries, e.Equal)
	if i < 0 {
		i = len(p.carries)
		p.carries = append(p.carries, e)
	}
	return finish.Typed(finish.Aggregate(i), p.typeOf(e))
}

func (p *planner) atEnd(carry *syntax.Expr, end string) *syntax.Expr {
	return carry.Rewrite(func(e *syntax.Expr) *syntax.Expr {
		if e.Op == syntax.Column && p.estimated(e) {
			return syntax.Col(syntax.Tagged(e.Name, end))
		}
		return nil
	})
}
