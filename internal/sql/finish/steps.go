package finish

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// Steps turns groups into the rows of an answer.
type Steps struct {
	Outputs []Output
	Having  Condition // nil keeps every group
	// Order always ends with every key, so that it leaves no ties.
	Order  []Term
	Offset int
	Limit  int // NoLimit keeps every row
}

// NoLimit is the Limit of a query without one.
const NoLimit = math.MaxInt32

// Cut reports whether there is a LIMIT or an OFFSET.
func (s *Steps) Cut() bool { return s.Offset > 0 || s.Limit != NoLimit }

// An Output is one column: a formula, or else something known exactly.
type Output struct {
	duck.Column
	Formula Formula
	Known   func(*Row) any
	// Tolerance is the error allowed in the formula. It is nil for any error.
	Tolerance *syntax.Tolerance
}

// OfMax reports whether the error allowed in the output depends on its peak.
func (o Output) OfMax() bool { return o.Formula != nil && o.Tolerance != nil && o.Tolerance.OfMax > 0 }

// Allowed is the error allowed in a row's c-th output, which must have a tolerance.
func (s *Steps) Allowed(c int, r *Row) syntax.Tolerance {
	return Slack{*s.Outputs[c].Tolerance, c}.In(r)
}

// A Slack is by how much a row may be on the wrong side of a cut.
type Slack struct {
	Tolerance syntax.Tolerance
	// Output is the one whose peak the tolerance's OfMax is a share of.
	Output int
}

// In is the slack that a row has, given the peaks that it knows.
func (s Slack) In(r *Row) syntax.Tolerance {
	if r.Peaks == nil {
		return s.Tolerance.Given(0)
	}
	return s.Tolerance.Given(r.Peaks[s.Output])
}

// A Term is one part of the order: a formula, or else a key.
type Term struct {
	Formula                Formula
	Key                    int
	Descending, NullsFirst bool
	// Slack is that of a LIMIT.
	Slack Slack
}

// Value is what the term sorts a row by.
func (t Term) Value(r *Row) any {
	if t.Formula == nil {
		return r.Key[t.Key]
	}
	if e := t.Formula(r); !e.Value.Empty() {
		return e.Value.Lo
	}
	return nil
}

// Compare orders two of the term's values.
func (t Term) Compare(a, b any) int {
	order := duck.Compare(a, b)
	if null := a == nil || b == nil; null && t.NullsFirst || !null && t.Descending {
		return -order
	}
	return order
}

// Place bounds where a row truly sorts by a formula: lower places come first.
func (t Term) Place(r *Row) interval.Interval {
	place := t.Formula(r).Bounds
	if math.IsNaN(place.Lo) {
		place.Lo, place.Hi = math.MaxFloat64, math.MaxFloat64
	}
	if !place.Empty() { // infinite values sort inside NULL
		place.Lo, place.Hi = min(place.Lo, math.MaxFloat64), max(place.Hi, -math.MaxFloat64)
	}
	if t.Descending {
		place.Lo, place.Hi = -place.Hi, -place.Lo
	}
	if place.Nullable {
		end := math.Inf(1)
		if t.NullsFirst {
			end = -end
		}
		place = interval.Of(min(place.Lo, end), max(place.Hi, end))
	}
	return place
}

// Render gives a row's values, and the bounds of each that is not exact.
func (s *Steps) Render(r *Row) (values []any, bounds []*interval.Interval) {
	values, bounds = make([]any, len(s.Outputs)), make([]*interval.Interval, len(s.Outputs))
	for i, output := range s.Outputs {
		if output.Formula == nil {
			values[i] = output.Known(r)
			continue
		}
		e := output.Formula(r)
		if !e.Value.Empty() {
			values[i] = output.Type.FromFloat(e.Value.Lo)
		}
		// Rounding can close the bounds of an estimate, and it is still an estimate.
		if !e.Bounds.Single() || !e.Bounds.Empty() && !output.Formula(r.certainties()).Bounds.Single() {
			bounds[i] = &e.Bounds
		}
	}
	return values, bounds
}

// certainties is the row without what rests on chance.
func (r *Row) certainties() *Row {
	certain := *r
	certain.Aggregates = slices.Clone(r.Aggregates)
	for i, e := range certain.Aggregates {
		if !e.Certain() {
			certain.Aggregates[i].Bounds = interval.Anything
		}
	}
	return &certain
}
