package sandbox

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

func newChecker(t *testing.T) *Checker {
	engine := duck.Open(duck.Config{})
	t.Cleanup(engine.Close)
	checker, err := New(t.Context(), engine)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

// Each line of a check is a query. They share one Checker, so its memory is tested too.
func TestVerdicts(t *testing.T) {
	checker := newChecker(t)
	datadriven.RunTest(t, "testdata/verdicts", func(t *testing.T, d *datadriven.TestData) string {
		var out strings.Builder
		for sql := range strings.Lines(d.Input) {
			tables, err := checker.Check(t.Context(), sql)
			if _, refused := errors.AsType[Refusal](err); refused {
				reason, _, _ := strings.Cut(err.Error(), ";")
				fmt.Fprintln(&out, "refused:", reason)
			} else if err != nil {
				fmt.Fprintln(&out, "error:", err)
			} else {
				fmt.Fprintln(&out, "reads", tables)
			}
		}
		return out.String()
	})
}

func TestStandardQueriesPass(t *testing.T) {
	checker := newChecker(t)
	rows, err := checker.engine.Rows(t.Context(), "SELECT query FROM tpch_queries() UNION ALL SELECT query FROM tpcds_queries()")
	if err != nil || len(rows) != 22+99 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows {
		if tables, err := checker.Check(t.Context(), fmt.Sprint(row[0])); err != nil || len(tables) == 0 {
			t.Errorf("%v, %v:\n%s", tables, err, row[0])
		}
	}
}

func TestAShapeIsParsedOnce(t *testing.T) {
	checker := newChecker(t)
	if _, err := checker.Check(t.Context(), "SELECT avg(x) FROM t WHERE os = 'ios' AND x > 1"); err != nil {
		t.Fatal(err)
	}
	checker.engine.Close()
	if tables, err := checker.Check(t.Context(), "SELECT avg(x) FROM t WHERE os = 'tv' AND x > 2.5"); err != nil || len(tables) != 1 {
		t.Error(tables, err)
	}
}
