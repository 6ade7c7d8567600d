package plan_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

// go test -rewrite writes the plans afresh.
func TestPlans(t *testing.T) {
	b := testbed.New(t).WithTrips(20_000)
	datadriven.RunTest(t, "testdata/plans", func(_ *testing.T, d *datadriven.TestData) string {
		p, err := b.Plan(d.Input)
		switch {
		case syntax.IsUnsupported(err):
			return "exact: " + err.Error()
		case err != nil:
			message, _, _ := strings.Cut(err.Error(), "\n")
			return "error: " + message
		case d.Cmd == "exact":
			return p.Exact().SQL
		default:
			return p.String()
		}
	})
}

func TestDerivedScansLeaveThePlanAsItWas(t *testing.T) {
	b := testbed.New(t).WithTrips(20_000)
	p := testbed.Must(b.Plan("SELECT city, avg(fare) FROM t WHERE fare > (SELECT 3) GROUP BY 1 ERROR WITHIN 5%"))
	scan, drawn := p.Root.Scan, p.String()
	tight := &syntax.Tolerance{Relative: 0.001}
	sized, size := scan.WithSize()
	units, _ := scan.PerUnit()
	known := testbed.Must(p.With([]*syntax.Expr{syntax.One}))
	if other := scan.WithTolerances([]*syntax.Tolerance{nil, tight}, tight); other.Steps.Outputs[1].Tolerance != tight ||
		!sized.Aggregates[size].CountsRows() || units.Aggregates[0].Func != plan.Ratio || known.Scalars != nil || !strings.Contains(known.String(), "(fare > 1)") {
		t.Errorf("a derived scan is wrong:\n%s", known)
	}
	if p.String() != drawn || scan.Steps.Outputs[1].Tolerance.Relative != 0.05 || scan.Tolerance.Relative != 0.05 {
		t.Errorf("the plan became\n%s", p)
	}
}

func TestRangesOfExpressions(t *testing.T) {
	b := testbed.New(t).WithTrips(20_000)
	ranges := map[string][2]float64{duck.Name("fare"): {5, 25}, duck.Name("seats"): {1, 3}}
	for sql, want := range map[string][2]int{"fare * seats - 5": {0, 70}, "least(fare, 9)": {5, 9}, "if(seats > 1, -fare, 0)": {-25, 0}, "(fare > 9)::INT": {0, 1}} {
		scan := testbed.Must(b.Plan("SELECT avg(" + sql + ") FROM t")).Root.Scan
		got := plan.Range(scan.Measures[0].Value, scan.Columns, ranges)
		if rounded := [2]int{int(got.Lo + 100.5), int(got.Hi + 100.5)}; !reflect.DeepEqual(rounded, [2]int{want[0] + 100, want[1] + 100}) {
			t.Errorf("%s is within %v", sql, got)
		}
	}
}
