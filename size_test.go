package ballpark_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// The planner would spell each of these out in hundreds of megabytes or more.
func TestAQueryThatSpellsOutTooLargeRunsExactly(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(20_000, "1 AS x, 'k' || i % 3 AS k")
	long := "length(k || '" + strings.Repeat("y", 10_000) + "')"
	nested, aliases := "SELECT x AS a FROM t", "SELECT "+long+" AS a0"
	for range 24 {
		nested = "SELECT greatest(a, a) AS a FROM (" + nested + ")"
	}
	for i := range 6 {
		aliases += fmt.Sprintf(", a%d + a%[1]d AS a%d", i, i+1)
	}
	for _, sql := range []string{
		"SELECT avg(a) FROM (" + nested + ")",
		"SELECT avg(a6) FROM (" + aliases + " FROM t WHERE k = 'none')",
		"SELECT avg(length('" + strings.Repeat("y", 500_000) + "')" + strings.Repeat(" + x", 500) + ") FROM t",
		"SELECT avg(x) FROM t WHERE k < (SELECT repeat('y', 20000000))",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := l.Query(sql + " ERROR WITHIN 5%")
		runtime.ReadMemStats(&after)
		ranExactly := len(answer.Notes) > 0 && answer.Notes[0].Code == ballpark.NoteExact
		if spent := after.TotalAlloc - before.TotalAlloc; !ranExactly || spent > 200<<20 {
			t.Errorf("%.60s: %v, in %d bytes", sql, answer.Notes, spent)
		}
	}
}
