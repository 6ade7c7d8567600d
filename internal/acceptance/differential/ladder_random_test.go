package differential

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// A tally counts answers by where they came from.
type tally map[string]int

// again answers a query for the second time, once what the first lacked is collected.
func (from tally) again(l *lab, sql string) (*ballpark.Answer, error) {
	_, _ = l.DB.Query(l.Context(), sql)
	must(0, l.DB.Collect(l.Context()))
	answer, err := l.DB.Query(l.Context(), sql)
	if err == nil {
		from[answer.Stats.Sample]++
	}
	return answer, err
}

// demand fails unless at least one answer in so many came from cells.
func (from tally) demand(t *testing.T, oneIn int) {
	total := 0
	for _, n := range from {
		total += n
	}
	if t.Log(from); oneIn*(from["summary"]+from["column cache"]) < total {
		t.Error("too few came from cells to test them")
	}
}

func TestRandomShapesOverCells(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l, from := newCollectingLab(t).table(120_000, randomTable).shops(), tally{}
	property := func(t *rapid.T) {
		sql := randomShape(t)
		answer, err := from.again(l, sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		if fault := l.anyFault(sql, answer, 0); fault != "" || !answer.Exact {
			t.Fatalf("%s, from %q: %s", sql, answer.Stats.Sample, fault)
		}
	}
	rapid.Check(t, property)
	l.Write("fresh", 1000, strings.ReplaceAll(randomTable, "(i, ", "(i + 1000000, "))
	rapid.Check(t, property)
	from.demand(t, 3)
}

func TestHostileValuesOverCells(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	if !inNewYork(t) {
		return
	}
	l, from := newCollectingLab(t).table(120_000, hostileTable), tally{}
	l.fromPyarrow("hostile.parquet")
	property := func(t *rapid.T) {
		sql, cut := hostileQuery(t)
		truth, failure := l.Plain.Query(t.Context(), sql)
		answer, err := from.again(l, sql)
		if failure != nil && (err != nil || cut != "") { // a row that is cut need not fail
			return
		}
		if err != nil || failure != nil {
			t.Fatalf("%s: got %v, where DuckDB gives %v", sql, err, failure)
		}
		rung := answer.Stats.Sample
		answer.Stats.Sample = "" // floating-point sums vary with the order of the rows here too
		if fault := strictFault(answer, truth, 0); fault != "" {
			t.Fatalf("%s, from %q: %s", sql, rung, fault)
		}
	}
	rapid.Check(t, property)
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	t.Run("refreshed", func(t *testing.T) { rapid.Check(t, property) })
	from.demand(t, 3)
}

func TestAwkwardQueriesOverCells(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l, from := newCollectingLab(t).awkward(), tally{}
	for _, sql := range awkwardQueries() {
		answer := must(from.again(l, sql))
		if fault := l.rowFault(sql, answer, 0, false); fault != "" {
			t.Errorf("%sfrom %q: %s", sql, answer.Stats.Sample, fault)
		}
	}
	from.demand(t, 3)
}
