package refine

import (
	"context"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/interval"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// A measure is the range of a plan's measure in each tail class below the top one. A
// job's first measure is 1 for every row, and the plan's follow it.
type measure []interval.Interval

func (j *job) findRanges(ctx context.Context) error {
	constant := func(values interval.Interval) measure {
		return j.rangesBy(j.tails, func(catalog.ClassStats) interval.Interval { return values })
	}
	j.measures = []measure{constant(interval.Point(1))}
	for _, m := range j.Plan.Measures {
		if m.Role == plan.Product {
			j.measures = append(j.measures, constant(interval.Anything))
			continue
		}
		ranges, err := j.rangesOf(ctx, m)
		if err != nil {
			return err
		}
		if !ranges.finite() && !j.timed() && !j.dry {
			return syntax.Unsupportedf("%s is NaN or infinite in some rows, so a sample cannot bound it", m.Value.Brief())
		}
		for c, values := range ranges {
			if j.unitRows > 1 && m.Role != plan.Once { // a unit's total is of one value or of many
				ranges[c] = interval.Hull(values, interval.Multiply(values, interval.Point(j.unitRows)).Widened(1e-12))
			}
		}
		j.measures = append(j.measures, ranges)
	}
	return nil
}

func (j *job) rangesBy(classes []catalog.ClassStats, of func(catalog.ClassStats) interval.Interval) measure {
	if j.keyed != nil { // its one class has every row, and the spans stand for the catalog's ranges
		return measure{of(catalog.ClassStats{})}
	}
	ranges := make(measure, j.samples.Top())
	for c := range ranges {
		if ranges[c] = interval.Null; classes[c].Rows > 0 {
			ranges[c] = of(classes[c])
		}
	}
	return ranges
}

// rangesOf derives ranges from those of the columns where that is tight enough,
// and otherwise measures them: first over all rows, which serves any filter, then
// over the rows that the conditions on the measure's own columns let through.
func (j *job) rangesOf(ctx context.Context, m plan.Measure) (measure, error) {
	ranges := j.rangesBy(j.tails, func(stats catalog.ClassStats) interval.Interval {
		return plan.Range(m.Value, j.Plan.Columns, stats.Ranges, j.spans)
	})
	columns := m.Value.Columns()
	if j.keyed != nil || ranges.finite() && (!ranges.outgrowsRates() || !m.Value.Any(multipliesColumns)) {
		return ranges, nil
	}

	guards := slices.DeleteFunc(slices.Concat(m.Filter, j.Plan.Filter), func(condition *syntax.Expr) bool {
		return slices.ContainsFunc(condition.Columns(), func(name string) bool { return !slices.Contains(columns, name) })
	})
	for _, e := range slices.CompactFunc([]*syntax.Expr{m.Value, syntax.When(m.Value, guards...)}, (*syntax.Expr).Equal) {
		sql := "TRY(CAST(" + e.String() + " AS DOUBLE))"
		lesson, err := j.lesson(ctx, "range of "+e.String(), func(ctx context.Context, lesson *catalog.Lesson, _ string) (err error) {
			lesson.Expression = sql
			lesson.Classes, err = j.builder().Measure(ctx, sql)
			return err
		})
		if lesson == nil || err != nil {
			return ranges, err
		}
		measured := j.rangesBy(j.merge(lesson.Classes), func(stats catalog.ClassStats) interval.Interval {
			if stats.Unbounded {
				return interval.Anything
			} else if ends, present := stats.Ranges[sql]; present {
				return interval.Of(ends[0], ends[1])
			}
			return interval.Null
		})
		if measured.finite() {
			return measured, nil
		}
	}
	return ranges, nil
}

func multipliesColumns(e *syntax.Expr) bool {
	return e.Op == syntax.Call && (e.Name == "*" || e.Name == "/") && len(e.Args) == 2 && !e.Args[0].Constant() && !e.Args[1].Constant()
}

func (m measure) finite() bool {
	return !slices.ContainsFunc(m, func(values interval.Interval) bool { return !values.Finite() })
}

// outgrowsRates reports whether the ranges grow much faster from class to class
// than the rates do, as the product of two columns' ranges does.
func (m measure) outgrowsRates() bool {
	first := slices.IndexFunc(m, func(values interval.Interval) bool { return values.Largest() > 0 })
	return first >= 0 && m.scale(interval.Interval.Largest) > 4*math.Ldexp(m[first].Largest(), -first)
}

// scale is the size that a value of class 0 would need to weigh as much as any
// value of any class.
func (m measure) scale(size func(interval.Interval) float64) (scale float64) {
	for c, values := range m {
		if !values.Empty() {
			scale = max(scale, math.Ldexp(size(values), -c))
		}
	}
	return scale
}
