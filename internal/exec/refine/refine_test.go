package refine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

// follow runs a query's first path, and gives the rows that it read.
func follow(b *testbed.Bed, sql string, options refine.Options) (result refine.Result, rows int64) {
	ctx, frame := b.T.Context(), b.Frame(sql)
	options.Threads = 2
	testbed.Must(0, frame.Prepare(ctx))
	testbed.Must(0, frame.Search(ctx, func(path *access.Path) (_ *access.Failure, err error) {
		result, err = refine.Run(ctx, frame, path, options)
		return nil, err
	}))
	return result, frame.Request.Work.RowsRead
}

func TestRun(t *testing.T) {
	b := testbed.New(t).WithTrips(200_000)
	const sql = "SELECT payment, avg(fare) FROM t GROUP BY 1"

	t.Run("a tighter error reads more, and each covers the truth", func(t *testing.T) {
		truth, last := b.Run(sql+" ORDER BY 1").Estimate.Rows, int64(0)
		for _, share := range []string{"10%", "2%", "1%"} {
			result, rows := follow(b, sql+" ERROR WITHIN "+share, refine.Options{})
			if result.Open != nil || rows <= last {
				t.Fatalf("at %s it read %d rows, and left %v", share, rows, result.Open)
			}
			last = rows
			for r, bounds := range result.Estimate.Bounds {
				if x, _ := duck.ToFloat(truth[r][1]); x < bounds[1].Lo || x > bounds[1].Hi {
					t.Errorf("at %s, %v misses %v", share, bounds[1], x)
				}
			}
		}
	})
	t.Run("watching changes nothing", func(t *testing.T) {
		plain, _ := follow(b, sql+" ERROR WITHIN 1%", refine.Options{})
		watched, _ := follow(b, sql+" ERROR WITHIN 1%", refine.Options{Interim: func(*refine.Estimate) {}})
		if fmt.Sprintf("%.9v", plain.Estimate.Rows) != fmt.Sprintf("%.9v", watched.Estimate.Rows) {
			t.Errorf("%v and %v", plain.Estimate.Rows, watched.Estimate.Rows)
		}
	})
	t.Run("it names the groups and aggregates that are open", func(t *testing.T) {
		result, _ := follow(b, "SELECT seats = 1, avg(fare), avg(drift + (seats > 1)::INT) FROM t GROUP BY 1 ERROR WITHIN 5%", refine.Options{})
		if open := result.Open; open.Cause != refine.Loose || fmt.Sprint(open.Groups, open.Listed, open.Aggregates) != "[[true]] 2 [1]" {
			t.Errorf("%+v", *open)
		}
	})
	t.Run("past its deadline it still gives an answer", func(t *testing.T) {
		result, _ := follow(b, sql+" ERROR WITHIN 0.001%", refine.Options{Deadline: time.Now()})
		if result.Open.Cause != refine.Late || len(result.Estimate.Rows) != 2 || result.Estimate.Met {
			t.Errorf("%+v, %+v", *result.Open, result.Estimate)
		}
	})
}
