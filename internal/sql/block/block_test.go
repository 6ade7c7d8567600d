package block_test

import (
	"regexp"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

var columnLists = regexp.MustCompile(`( AS r\d+)\([^)]*\)`)

// Each bound query is printed, and must have the rows of the one that it came from. go test -rewrite writes them afresh.
func TestNames(t *testing.T) {
	b := testbed.New(t).Add("t", 50, testbed.Trips, 0).Add("cities", 5, "i::INT AS city, 'r' || i AS region", 0)
	engine := b.Executor.Engine
	datadriven.RunTest(t, "testdata/names", func(t *testing.T, d *datadriven.TestData) string {
		parsed := testbed.Must(b.Statement(d.Input).Query.Parse(t.Context(), engine))
		q, err := block.Resolve(t.Context(), b.Executor.Binder, parsed, b.Find)
		if err != nil {
			return "exact: " + err.Error()
		}
		got := testbed.Must(engine.Query(t.Context(), q.Tables.Under((*catalog.Snapshot).Whole, q.Root.String()))).Rows
		rows := map[string]int{}
		for _, row := range got {
			rows[duck.Identity(row)]++
		}
		for _, row := range b.Run(d.Input).Estimate.Rows {
			rows[duck.Identity(row)]--
		}
		for _, surplus := range rows {
			if surplus != 0 {
				t.Errorf("its rows are %v", got)
			}
		}
		return syntax.Plain(columnLists.ReplaceAllString(q.Root.String(), "$1"))
	})
}
