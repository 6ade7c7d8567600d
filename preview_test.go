package ballpark_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestWatchingShowsMoreAndChangesNothing(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(3_000_000, "i % 3 AS k, 100 * u(i, 1) AS x")
	const sql = "SELECT k, avg(x) FROM t GROUP BY k ERROR WITHIN "
	plain, interims := must(l.DB.Query(t.Context(), sql+"0.5%")), 0
	watched := must(l.DB.Query(t.Context(), sql+"0.5%", ballpark.OnInterim(func(*ballpark.Answer) { interims++ })))
	if plain.Exact || interims < 2 || watched.Stats.RowsRead != plain.Stats.RowsRead {
		t.Fatalf("%d interim answers; watched %+v, plain %+v", interims, watched.Stats, plain.Stats)
	}
	for r, row := range plain.Bounds {
		if math.Abs(row[1].Lo-watched.Bounds[r][1].Lo)+math.Abs(row[1].Hi-watched.Bounds[r][1].Hi) > 1e-6 {
			t.Errorf("watched %v, plain %v", watched.Bounds[r][1], row[1])
		}
	}

	// No sample meets this goal, and yet there is an answer to keep.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped, err := l.DB.Query(ctx, sql+"0.001%", ballpark.OnInterim(func(*ballpark.Answer) { cancel() }))
	if !errors.Is(err, context.Canceled) || stopped == nil || len(stopped.Rows) != 3 {
		t.Errorf("after a cancel: %v, %v", stopped, err)
	}
}
