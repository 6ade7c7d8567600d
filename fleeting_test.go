package ballpark_test

import (
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestAFleetingQueryLeavesOnlyItsColumns(t *testing.T) {
	slow.Test(t)
	l := (&lab{testlab.NewCollecting(t)}).table(200_000, testlab.Trips)
	// rung runs a query whose groups no census lists, and says what answers it once all is collected.
	rung := func(options ...ballpark.QueryOption) string {
		const sql = "SELECT floor(fare / 1000) AS bin, count(*) FROM t WHERE id % 7 > 0 GROUP BY 1 ERROR WITHIN 5%"
		must(l.DB.Query(t.Context(), sql, options...))
		must(0, l.DB.Collect(t.Context()))
		return must(l.DB.Query(t.Context(), sql, ballpark.Fleeting())).Stats.Sample
	}
	if got := rung(ballpark.Fleeting()); got != "column cache" {
		t.Errorf("after a fleeting query: %q", got)
	}
	if got := rung(); got != "base" {
		t.Errorf("after an ordinary one: %q", got)
	}
}
