package access

import (
	"context"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// Ranges has the range of a measure in each tail class below the top one.
type Ranges []interval.Interval

// Finite reports whether the measure is bounded in every class.
func (r Ranges) Finite() bool {
	return !slices.ContainsFunc(r, func(values interval.Interval) bool { return !values.Finite() })
}

// Scale is the size that a value of class 0 would need to weigh as much as any value of any class.
func (r Ranges) Scale(size func(interval.Interval) float64) (scale float64) {
	for c, values := range r {
		if !values.Empty() {
			scale = max(scale, math.Ldexp(size(values), -c))
		}
	}
	return scale
}

// outgrowRates reports whether the ranges grow much faster from class to class
// than the rates do, as the product of two columns' ranges does.
func (r Ranges) outgrowRates() bool {
	first := slices.IndexFunc(r, func(values interval.Interval) bool { return values.Largest() > 0 })
	return first >= 0 && r.Scale(interval.Interval.Largest) > 4*math.Ldexp(r[first].Largest(), -first)
}

func (f *Frame) findRanges(ctx context.Context) error {
	constant := func(values interval.Interval) Ranges {
		return f.rangesBy(f.Table.tails, func(catalog.ClassStats) interval.Interval { return values })
	}
	f.Measures = []Ranges{constant(interval.Point(1))}
	for _, m := range f.Plan.Measures {
		if m.Role == plan.Product {
			f.Measures = append(f.Measures, constant(interval.Anything))
			continue
		}
		ranges, err := f.rangesOf(ctx, m)
		if err != nil {
			return err
		}
		if !ranges.Finite() && f.Request.patient() {
			return Refusef("%s is NaN or infinite in some rows, so a sample cannot bound it", m.Value.Brief())
		}
		for c, values := range ranges {
			if f.unitRows > 1 && m.Role != plan.Once { // a unit's total is of one value or of many
				ranges[c] = interval.Hull(values, interval.Multiply(values, interval.Point(f.unitRows)).Widened(1e-12))
			}
		}
		f.Measures = append(f.Measures, ranges)
	}
	return nil
}

// patient reports whether an exact run is better than an answer that cannot meet the goal.
func (r *Request) patient() bool { return !r.Timed && !r.Dry }

func (f *Frame) rangesBy(classes []catalog.ClassStats, of func(catalog.ClassStats) interval.Interval) Ranges {
	top := f.Table.samples.Top()
	switch {
	case f.Keyed != nil && f.Keyed.Stored.Weighted:
		classes, top = f.keyClasses, f.Keyed.Stored.Top()
	case f.keyClasses != nil:
		classes, top = f.keyClasses, 1
	case f.Keyed != nil: // its one class has every row, and the spans stand for the catalog's ranges
		return Ranges{of(catalog.ClassStats{})}
	}
	ranges := make(Ranges, top)
	for c := range ranges {
		ranges[c] = interval.Null
		if classes[c].Rows > 0 {
			ranges[c] = of(classes[c])
		}
	}
	return ranges
}

// rangesOf derives ranges from those of the columns where that is tight enough,
// and otherwise has them measured: first over all rows, which serves any filter, then
// over the rows that the conditions on the measure's own columns let through.
func (f *Frame) rangesOf(ctx context.Context, m plan.Measure) (Ranges, error) {
	derived := f.rangesBy(f.Table.tails, func(stats catalog.ClassStats) interval.Interval {
		if f.Plan.PerKey != nil {
			return f.perKeyRange(m, stats)
		}
		return plan.Range(m.Value, f.Plan.Columns, stats.Ranges, f.spans)
	})
	if f.Keyed != nil || derived.Finite() && (!derived.outgrowRates() || !m.Value.Any(multipliesColumns)) {
		return derived, nil
	}

	columns := m.Value.Columns()
	guards := slices.DeleteFunc(slices.Concat(m.Filter, f.Plan.Filter), func(condition *syntax.Expr) bool {
		return slices.ContainsFunc(condition.Columns(), func(name string) bool { return !slices.Contains(columns, name) })
	})
	for _, e := range slices.CompactFunc([]*syntax.Expr{m.Value, syntax.When(m.Value, guards...)}, (*syntax.Expr).Equal) {
		need := f.rangeNeed(e)
		found, err := f.Request.statistic(ctx, need)
		switch {
		case err != nil:
			return nil, err
		case found == nil && !derived.Finite() && f.Request.patient():
			return nil, f.Request.lacking(need.Subject)
		case found == nil:
			return derived, nil
		}
		if measured := f.measured(found); measured.Finite() {
			return measured, nil
		}
	}
	return derived, nil
}

func (f *Frame) rangeNeed(e *syntax.Expr) collect.Need {
	need := collect.Need{Library: f.Table.library, Subject: "range of " + e.String(), Rows: f.Table.Snapshot.Known.Rows()}
	need.Take = func(ctx context.Context, s *catalog.Statistic, _ string) (err error) {
		s.Expression = "TRY(CAST(" + e.String() + " AS DOUBLE))"
		s.Classes, err = f.builder().Measure(ctx, s.Expression)
		return err
	}
	return need
}

// measured gives the ranges that a pass found.
func (f *Frame) measured(s *catalog.Statistic) Ranges {
	return f.rangesBy(f.Table.merge(s.Classes), func(stats catalog.ClassStats) interval.Interval {
		switch ends, present := stats.Ranges[s.Expression]; {
		case stats.Unbounded:
			return interval.Anything
		case present:
			return interval.Of(ends[0], ends[1])
		default:
			return interval.Null
		}
	})
}

func multipliesColumns(e *syntax.Expr) bool {
	return e.Op == syntax.Call && (e.Name == "*" || e.Name == "/" || e.Name == "//") && len(e.Args) == 2 && !e.Args[0].Constant() && !e.Args[1].Constant()
}
