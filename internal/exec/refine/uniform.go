package refine

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// unfavoured passes the rows that would be in the sample of a step whatever their class.
func unfavoured(step catalog.Step) *syntax.Expr {
	number := func(n any) *syntax.Expr { return syntax.New(syntax.Number, fmt.Sprint(n)) }
	favour := syntax.New(syntax.Call, "*", syntax.Col(catalog.ClassColumn), syntax.New(syntax.Cast, "INTEGER", number(catalog.StepsPerLevel)))
	return syntax.New(syntax.Compare, ">=", syntax.New(syntax.Call, "-", syntax.Col(catalog.StepColumn), favour), number(step))
}

// uniformLook gives the paper's methods their draws: the unfavoured rows of the base family. Those
// are a uniform sample, in which each look's rows extend the last's. The methods need the
// range of all the rows, so they gain nothing from the tails.
func (r *run) uniformLook(ctx context.Context, moves []move) error {
	f, base := r.frame, r.frame.Table.Base()
	step := base.Step(moves[0].to)
	uniform := append(slices.Clip(f.Table.Live), unfavoured(step))
	look := scan.Look{Span: scan.Span{From: catalog.NoRows, To: step}}
	all, err := f.Request.Scanner.Open(&scan.Request{Source: base.Source, Filter: uniform}).Scan(ctx, look)
	if err != nil {
		return err
	}
	for _, m := range moves {
		look.Groups = append(look.Groups, m.tranche.group)
	}
	result, err := f.Request.Scanner.Open(f.ScanOf(base.Source, slices.Concat(f.Plan.Filter, uniform))).Scan(ctx, look)
	if err != nil {
		return err
	}
	f.Request.Work.RowsRead += result.Rows

	found := map[*group]scan.Group{}
	for _, g := range result.Groups {
		found[r.byID[g.ID]] = g
	}
	for _, ranked := range r.rankings {
		r.recordDraws(ranked, found, all.Passed())
	}
	return nil
}

// recordDraws notes the uniform rows of each group that has just moved, out of so many drawn.
func (r *run) recordDraws(ranked *ranking, found map[*group]scan.Group, drawn float64) {
	a := r.frame.Plan.Aggregates[ranked.asked.Aggregate]
	span := r.wholeRange(a.Measure + 1)
	if a.Func != plan.Avg {
		span = interval.Hull(span, interval.Point(0))
	}
	for i, g := range r.groups {
		if !g.tranche.moved {
			continue
		}
		var rows, values stats.Moments
		for _, summary := range found[g].Classes {
			rows.Add(stats.Repeat(1, summary.Rows))
			values.Add(append([]stats.Moments{stats.Repeat(1, summary.Rows)}, summary.Measures...)[a.Measure+1])
		}
		// A total is a size times a mean: over the group if its size is known, else over the table.
		known := &ranked.known[i]
		known.Draws, known.Size, known.Scale = values.N, 0, 1
		switch table := r.frame.Table.SampledRows(); {
		case a.Func != plan.Avg && g.Sized():
			known.Draws, known.Size, known.Scale = rows.N, g.Most, g.Most
		case a.Func != plan.Avg:
			known.Draws, known.Size, known.Scale = drawn, table, table
		case g.Sized():
			known.Size = g.Most // no fewer than its values
		}
		known.Scale *= ranked.asked.Scale
		known.Mean = values.Sum()/max(1, known.Draws) + ranked.asked.Shift/known.Scale
		known.Range = span.Hi - span.Lo
	}
}

// wholeRange is the range of a measure over every row. The pilot has read the
// top class, for which the catalog has none.
func (r *run) wholeRange(m int) interval.Interval {
	span := interval.Null
	for _, values := range r.frame.Measures[m] {
		span = interval.Hull(span, values)
	}
	for _, g := range r.groups {
		span = interval.Hull(span, g.TopRange(m))
	}
	return span
}
