package access_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

func TestPathsAreTriedCheapestFirstWithinTheRisk(t *testing.T) {
	b := testbed.New(t).WithTrips(100_000)
	b.CreateSample("CREATE SAMPLE cities ON t STRATIFIED BY (city) CAP 200")
	frame := b.Frame("SELECT city, avg(fare) FROM t GROUP BY 1 ERROR WITHIN 5%")
	testbed.Must(0, frame.Prepare(t.Context()))
	var names []string
	spent := 0.0
	follow := func(path *access.Path) (*access.Failure, error) {
		names = append(names, path.Name())
		spent += path.Risk.Chance()
		return &access.Failure{}, nil
	}
	for range 2 { // a path that has failed is not read again
		testbed.Must(0, frame.Search(t.Context(), follow))
	}
	if fmt.Sprint(names) != "[cities base]" || spent > 0.05*(1+1e-9) {
		t.Errorf("followed %v, at a risk of %v", names, spent)
	}
}

func TestAMissingStatisticIsANeed(t *testing.T) {
	b := testbed.New(t).WithTrips(20_000)
	const sql = "SELECT avg(length(payment)) FROM t ERROR WITHIN 5%"
	frame := b.Frame(sql)
	need, needed := errors.AsType[*collect.Need](frame.Prepare(t.Context()))
	if !needed || need.Label != "range of length(payment)" || need.Rows != 20_000 {
		t.Fatalf("the need is %v", need)
	}
	frame.Request.Withhold(need, "is withheld")
	if err := frame.Prepare(t.Context()); err != access.Refusal("it needs the range of length(payment), which is withheld") { //nolint:errorlint // the very value
		t.Errorf("without it: %v", err)
	}
	testbed.Must(need.Collect(t.Context()))
	frame = b.Frame(sql)
	if err := frame.Prepare(t.Context()); err != nil || frame.Measures[1][0].Lo != 4 || frame.Measures[1][0].Hi != 4 {
		t.Errorf("with it: %v, %v", frame.Measures, err)
	}
}
