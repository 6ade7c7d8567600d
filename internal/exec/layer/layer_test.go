package layer_test

import (
	"context"
	"math"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/exec/layer"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

// A script answers each scan with two groups, whose bounds are as wide as it is allowed.
type script struct {
	bed     *testbed.Bed
	missing float64
	asked   []float64
	spent   float64
}

func (s *script) Scan(_ context.Context, scan *plan.Scan, demand layer.Demand) (refine.Result, error) {
	share := scan.Steps.Outputs[1].Tolerance.Relative
	s.asked = append(s.asked, share)
	s.spent += demand.Risk.Chance()
	e := &refine.Estimate{Met: true, Missing: s.missing, Rows: [][]any{{"card", 100.0}, {"cash", 60.0}}}
	for _, value := range []float64{100, 60} {
		e.Bounds = append(e.Bounds, []*interval.Interval{nil, new(interval.Point(value).Widened(0.9 * share))})
	}
	return refine.Result{Estimate: e}, nil
}

func (s *script) Rows(ctx context.Context, _ *plan.Layer, sql string) ([][]any, error) {
	return s.bed.Executor.Engine.Rows(ctx, sql)
}

func TestRounds(t *testing.T) {
	b := testbed.New(t).WithTrips(20_000)
	run := func(outer string, missing float64) (*script, refine.Result) {
		sql := "SELECT " + outer + " FROM (SELECT payment, sum(fare) AS v FROM t GROUP BY 1) ERROR WITHIN 10%"
		s, statement := &script{bed: b, missing: missing}, b.Statement(sql)
		demand := layer.Demand{Clauses: statement.Query.Clauses, Risk: statement.Risk}
		return s, testbed.Must(layer.Run(t.Context(), s, testbed.Must(b.Plan(sql)).Root, demand))
	}

	s, result := run("sum(v)", 0)
	if bounds := result.Estimate.Bounds[0][0]; len(s.asked) != 1 || math.Abs(bounds.Lo-145.6) > 1e-6 || math.Abs(bounds.Hi-174.4) > 1e-6 {
		t.Errorf("a sum took rounds at %v, and has the bounds %v", s.asked, bounds)
	}
	// A difference loses precision, so the rounds that could not do are skipped.
	s, result = run("max(v) - min(v)", 0)
	if len(s.asked) != 2 || math.Abs(s.asked[1]-0.02) > 1e-9 || !result.Estimate.Met || s.spent > 0.05 {
		t.Errorf("a difference took rounds at %v, at a risk of %v", s.asked, s.spent)
	}
	if s, result = run("sum(v) - 160", 0); result.Open.Cause != refine.Loose || s.spent > 0.05 {
		t.Errorf("zero was left as %v, at a risk of %v", result.Open, s.spent)
	}
	if _, result = run("sum(v)", 5); result.Estimate != nil || result.Open == nil {
		t.Errorf("a total over missing groups is %v", result.Estimate)
	}
}
