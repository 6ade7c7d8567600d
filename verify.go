package ballpark

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
)

// A Verification compares an estimated answer with the exact one.
type Verification struct {
	// Truth parallels the answer's rows. It has nil for one that the exact answer
	// lacks, as a row near the cut of a HAVING or LIMIT may be.
	Truth [][]any
	// Errors parallels the answer's rows, with each estimate's real error as a share
	// of the true value, or under OF MAX of the largest true magnitude in its column.
	// It has NaN where there is no estimate or no true value.
	Errors [][]float64
	// Worst is the greatest of the errors.
	Worst float64
	// Outside counts the true values that are outside their bounds.
	Outside int
	// Missing counts the rows of the exact answer that the estimate lacks.
	Missing int
	// Elapsed is how long the exact query took.
	Elapsed time.Duration

	columns []Column
}

// MarshalJSON writes values as an Answer does, and null for NaN.
func (v *Verification) MarshalJSON() ([]byte, error) {
	errors := make([][]*float64, len(v.Errors))
	for r, row := range v.Errors {
		for _, x := range row {
			errors[r] = append(errors[r], finite(x))
		}
	}
	return json.Marshal(map[string]any{
		"truth": jsonRows(v.columns, v.Truth), "errors": errors, "worst_error": finite(v.Worst),
		"outside_bounds": v.Outside, "missing_rows": v.Missing, "elapsed_ms": float64(v.Elapsed.Microseconds()) / 1000,
	})
}

func (q *query) verification(ctx context.Context, answer *Answer) (*Verification, error) {
	start := time.Now()
	exact, err := q.db.executor.Verify(ctx, q.parsed)
	if err != nil {
		return nil, err
	}
	tolerances, err := plan.Tolerances(exact.Columns, q.parsed.Clauses)
	if err != nil {
		return nil, err
	}
	peaks := make([]float64, len(tolerances))
	for c, tolerance := range tolerances {
		if tolerance != nil && tolerance.OfMax > 0 {
			peaks[c] = peak(exact.Estimate.Rows, c)
		}
	}
	v := &Verification{
		Elapsed: time.Since(start), Truth: pair(answer, q.session.inZone(exact.Columns, exact.Estimate.Rows)),
		Missing: len(exact.Estimate.Rows), columns: answer.Columns,
	}
	for r, truth := range v.Truth {
		v.Errors = append(v.Errors, slices.Repeat([]float64{math.NaN()}, len(answer.Columns)))
		if truth == nil {
			continue
		}
		v.Missing--
		for c, bound := range answer.Bounds[r] {
			x, known := Float(truth[c])
			if bound == nil || !known {
				continue
			}
			if x < bound.Lo || x > bound.Hi {
				v.Outside++
			}
			if estimate, known := Float(answer.Rows[r][c]); known && estimate == x {
				v.Errors[r][c] = 0
			} else if known {
				v.Errors[r][c] = math.Abs(estimate-x) / max(math.Abs(x), peaks[c])
				v.Worst = max(v.Worst, v.Errors[r][c])
			}
		}
	}
	return v, nil
}

// peak is the largest finite magnitude in a column.
func peak(rows [][]any, column int) (largest float64) {
	for _, row := range rows {
		if x, known := Float(row[column]); known && finite(x) != nil {
			largest = max(largest, math.Abs(x))
		}
	}
	return largest
}

// pair finds the exact row for each row of an answer, by the columns that are
// not estimated. Where those do not tell rows apart, it pairs them in order of size.
func pair(answer *Answer, exact [][]any) [][]any {
	id := func(row []any) string {
		key := slices.Clone(row)
		for _, c := range answer.Measures {
			key[c] = nil
		}
		return duck.Identity(key)
	}
	bySize := func(a, b []any) int { return slices.CompareFunc(a, b, duck.Compare) }
	waiting := map[string][][]any{}
	for _, row := range slices.SortedFunc(slices.Values(exact), bySize) {
		waiting[id(row)] = append(waiting[id(row)], row)
	}
	order := make([]int, len(answer.Rows))
	for r := range order {
		order[r] = r
	}
	slices.SortFunc(order, func(a, b int) int { return bySize(answer.Rows[a], answer.Rows[b]) })

	truth := make([][]any, len(answer.Rows))
	for _, r := range order {
		if key := id(answer.Rows[r]); len(waiting[key]) > 0 {
			truth[r] = waiting[key][0]
			waiting[key] = waiting[key][1:]
		}
	}
	return truth
}
