package plan

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Ranking is the value whose order a PRESERVE clause is about.
type Ranking struct {
	*syntax.Preserve
	Formula finish.Formula
	// Output is the column that shows it, or -1.
	Output int
	// The value is Scale × an aggregate + Shift, unless Aggregate is -1.
	Aggregate    int
	Scale, Shift float64
	// Sorts says that the rows come in the value's order.
	Sorts, Descending bool
	// Axis is the key along which a trend runs, or that names a region. The
	// other keys of GROUP BY tell series apart.
	Axis   int
	Series []int
}

// Linear reports whether the value is one aggregate, whose evidence can be used directly.
func (r *Ranking) Linear() bool { return r.Aggregate >= 0 }

// Sorting is the ranking in whose order the rows come, or nil.
func (p *Scan) Sorting() *Ranking {
	if i := slices.IndexFunc(p.Rankings, func(r *Ranking) bool { return r.Sorts }); i >= 0 {
		return p.Rankings[i]
	}
	return nil
}

// rank plans a PRESERVE clause, after the outputs and the order.
func (p *planner) rank(clause *syntax.Preserve, ignoring bool) {
	e := p.ranked(clause)
	if p.err != nil {
		return
	}
	r := &Ranking{Preserve: clause, Formula: p.formula(e), Output: slices.IndexFunc(p.block.Items, e.Equal), Descending: true}
	r.Aggregate, r.Scale, r.Shift = p.affine(e)
	p.Rankings = append(p.Rankings, r)
	if r.Output >= 0 {
		output := &p.Steps.Outputs[r.Output]
		output.Formula = finish.Typed(finish.Ranked(r.Formula, len(p.Rankings)-1), output.Type)
	}

	first := p.Steps.Order[:min(1, len(p.Steps.Order))]
	switch byValue := p.sortsBy != nil && p.sortsBy.Equal(e); {
	case clause.Kind == syntax.Trend && (p.sortsBy != nil || p.Steps.Having != nil || ignoring):
		p.refuse("which rows of its trend are consecutive depends on the estimates")
	case clause.Kind != syntax.EveryPair:
		p.chooseAxis(r, clause)
	case byValue && first[0].NullsFirst:
		p.refuse("it ranks NULL first")
	case byValue:
		r.Sorts, r.Descending = true, first[0].Descending
	default:
		r.Sorts = len(p.Rankings) == 1 && len(p.block.OrderBy) == 0 && p.block.Limit == nil && p.block.Offset == nil
	}
}

// ranked finds the expression: the column named, else the first in ORDER BY, else the only estimate.
func (p *planner) ranked(clause *syntax.Preserve) *syntax.Expr {
	estimates := slices.DeleteFunc(slices.Clone(p.block.Items), func(e *syntax.Expr) bool { return !p.estimated(e) || e.Any((*syntax.Expr).ReportsBound) })
	switch {
	case clause.Column.Text != "":
		i, err := FindOutput(p.columns, clause.Column)
		if err == nil && !p.estimated(p.block.Items[i]) {
			err = &syntax.Error{Offset: clause.Column.Offset, Message: clause.Column.Text + " is not an aggregate, so its order needs no preserving"}
		}
		p.fail(err)
		return p.block.Items[i]
	case p.sortsBy != nil:
		return p.sortsBy
	case len(estimates) != 1:
		p.fail(AmbiguousRanking(clause))
		return nil
	default:
		return estimates[0]
	}
}

// AmbiguousRanking is the error for a PRESERVE clause that must name its column.
func AmbiguousRanking(clause *syntax.Preserve) error {
	return &syntax.Error{Offset: clause.Offset, Message: "PRESERVE " + string(clause.Kind) + " needs OF and the name of a column, unless the query has just one aggregate"}
}

func (p *planner) chooseAxis(r *Ranking, clause *syntax.Preserve) {
	var keys []int
	var types []duck.Type
	for _, e := range p.block.GroupBy {
		keys, types = append(keys, p.key(e)), append(types, p.Keys[p.key(e)].Type)
	}
	if len(keys) == 0 {
		p.refuse("it has a single row")
		return
	}
	axis := Axis(clause, types)
	r.Axis, r.Series = keys[axis], slices.Delete(slices.Clone(keys), axis, axis+1)
}

// Axis picks among keys of these types. A trend runs along the first time, else
// the first number. Otherwise it is the first key.
func Axis(clause *syntax.Preserve, types []duck.Type) int {
	for _, suits := range []func(duck.Type) bool{duck.Type.Temporal, duck.Type.Numeric} {
		if i := slices.IndexFunc(types, suits); i >= 0 && clause.Kind == syntax.Trend {
			return i
		}
	}
	return 0
}

// affine reads an expression as scale × one aggregate + offset, if it can.
func (p *planner) affine(e *syntax.Expr) (aggregate int, scale, offset float64) {
	switch {
	case e.Aggregate():
		if a := p.aggregateOf(e); a.Func == Count || a.Func == Sum || a.Func == Avg {
			return p.aggregate(a), 1, 0
		}
		return -1, 0, 0
	case e.Op != syntax.Call || len(e.Args) != 2 || e.Args[0].Constant() == e.Args[1].Constant():
		return -1, 0, 0
	}
	inner, constant, leading := e.Args[0], e.Args[1], e.Args[0].Constant()
	if leading {
		inner, constant = constant, inner
	}
	aggregate, scale, offset = p.affine(inner)
	switch c, numeric := duck.ToFloat(p.evaluate(constant)); {
	case !numeric || aggregate < 0:
	case e.Name == "+":
		return aggregate, scale, offset + c
	case e.Name == "-" && leading:
		return aggregate, -scale, c - offset
	case e.Name == "-":
		return aggregate, scale, offset - c
	case e.Name == "*":
		return aggregate, scale * c, offset * c
	case e.Name == "/" && !leading:
		return aggregate, scale / c, offset / c
	}
	return -1, 0, 0
}
