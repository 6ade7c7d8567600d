package layer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// node answers one that is inside a layer, with each output within its tolerance if it has one.
func (r *round) node(ctx context.Context, n *plan.Node, tolerances []*syntax.Tolerance, rowWise bool) (*refine.Estimate, error) {
	if n.Scan != nil {
		return r.scan(ctx, n.Scan, tolerances, rowWise)
	}
	rows, verdict, err := r.layer(ctx, n.Layer, tolerances, rowWise)
	r.unsure += len(verdict.Unplaced)
	r.unsettled = r.unsettled || !rowWise && len(verdict.Unplaced) > 0
	return refine.Render(&n.Layer.Steps, rows, verdict.Shown), err
}

func (r *round) layer(ctx context.Context, l *plan.Layer, tolerances []*syntax.Tolerance, rowWise bool) ([]finish.Row, goal.Verdict, error) {
	printer := block.Printer{StandIns: map[*block.Relation]string{}}
	for _, input := range l.Inputs {
		var branches []string
		first := 0
		for _, branch := range input.Branches {
			e, err := r.node(ctx, branch, r.demands(input, tolerances), rowWise && l.RowWise)
			if err != nil || r.unsettled {
				return nil, goal.Verdict{}, err
			}
			r.closed = r.closed || hasClosedBounds(e)
			branches = append(branches, rowsSQL(input, branch.Steps(), e, first))
			first += len(e.Rows)
		}
		printer.StandIns[input.Relation] = strings.Join(branches, " UNION ALL ")
	}
	values, err := r.executor.Rows(ctx, l, fmt.Sprint(printer.Block(l.Block), " LIMIT ", refine.MaxGroups+1))
	if err != nil {
		return nil, goal.Verdict{}, err
	}
	if len(values) > refine.MaxGroups {
		why := fmt.Sprintf("its outer query has over %d rows, which are too many to carry bounds through", refine.MaxGroups)
		return nil, goal.Verdict{}, &refine.Open{Cause: refine.Crowded, Why: why}
	}

	slices.SortFunc(values, func(a, b []any) int { return slices.CompareFunc(a, b, duck.Compare) })
	rows := make([]finish.Row, len(values))
	for i, cells := range values {
		rows[i] = finish.Row{Key: cells[:l.Keys], Exists: true}
		for cells = cells[l.Keys:]; len(cells) >= 3; cells = cells[3:] {
			e := carried(cells[0], cells[1], cells[2])
			e.Sampled = r.closed
			rows[i].Aggregates = append(rows[i].Aggregates, e)
		}
	}
	outer := goal.Goal{Steps: &l.Steps, Partial: r.missing > 0, Spurious: r.unsure > 0 || r.displaced}
	return rows, outer.Judge(rows), nil
}

// demands gives the error allowed in each column of an input, from those allowed in its layer's outputs.
func (r *round) demands(input *plan.Input, outputs []*syntax.Tolerance) []*syntax.Tolerance {
	demands := make([]*syntax.Tolerance, len(input.Uses))
	for c, use := range input.Uses {
		if use.Computed {
			demands[c] = r.general()
		}
		for _, shown := range use.Shown {
			if t := outputs[shown]; demands[c] == nil {
				demands[c] = t
			}
		}
	}
	return demands
}

// rowsSQL is a query for the rows of one branch of an input, which are numbered from first.
func rowsSQL(input *plan.Input, steps *finish.Steps, e *refine.Estimate, first int) string {
	var items []string
	var types []duck.Type
	add := func(own, wanted duck.Type) {
		items = append(items, fmt.Sprintf("CAST(value%d AS %s)", len(types), wanted))
		types = append(types, own)
	}
	var estimated []int
	for c, column := range input.Columns {
		if input.Uses[c].Estimated {
			estimated = append(estimated, c)
			add(duck.Double, duck.Double)
		} else {
			add(steps.Outputs[c].Type, column.Type)
		}
	}
	for range 2 * len(estimated) {
		add(duck.Double, duck.Double)
	}
	add(duck.BigInt, duck.BigInt)

	rows := make([][]any, len(e.Rows))
	for i, row := range e.Rows {
		rows[i] = slices.Clone(row)
		for _, c := range estimated {
			lo, hi := endsOf(row[c], e.Bounds[i][c])
			rows[i] = append(rows[i], lo, hi)
		}
		rows[i] = append(rows[i], first+i)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM (" + duck.Values(rows, types) + ")"
}

// endsOf gives the ends of a cell's bounds. One that may be NULL, or is no
// ordinary number, has infinite ends, and so has whatever is carried from it.
func endsOf(value any, bounds *interval.Interval) (lo, hi any) {
	if bounds == nil {
		bounds = new(finish.Exactly(value).Bounds)
	}
	switch {
	case bounds.Empty():
		return nil, nil
	case bounds.Nullable || !bounds.Finite():
		return math.Inf(-1), math.Inf(1)
	default:
		return bounds.Lo, bounds.Hi
	}
}

func carried(value, lo, hi any) stats.Estimate {
	e := stats.Estimate{Value: finish.Exactly(value).Value, Bounds: interval.Hull(finish.Exactly(lo).Value, finish.Exactly(hi).Value)}
	switch {
	case !e.Bounds.Finite():
		e.Bounds = interval.Anything
	case !e.Bounds.Single():
		e.Bounds = e.Bounds.Widened(1e-12) // for the rounding of a sum
	}
	return e
}

// hasClosedBounds reports whether some value is an estimate, although its bounds hold nothing else.
func hasClosedBounds(e *refine.Estimate) bool {
	return slices.ContainsFunc(e.Bounds, func(row []*interval.Interval) bool {
		return slices.ContainsFunc(row, func(bounds *interval.Interval) bool { return bounds != nil && bounds.Single() })
	})
}
