package ballpark_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestStatementsAreAnsweredUpToEachLimit(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(1000, "i AS x")
	nested := func(open, end string) func(int) string {
		return func(n int) string {
			return "SELECT " + strings.Repeat(open, n) + "sum(x)" + strings.Repeat(end, n) + " FROM t ERROR WITHIN 5%"
		}
	}
	for _, c := range []struct {
		sql     func(n int) string
		limit   int
		refusal string
	}{
		{nested("abs(", ")"), syntax.MaxNesting - 1, "nests"},
		{nested("CASE WHEN true THEN ", " END"), syntax.MaxNesting - 1, "nests"},
		{func(n int) string { return strings.Repeat("FROM (", n) + "FROM t" + strings.Repeat(")", n) }, syntax.MaxNesting, "nests"},
		{func(n int) string { return "SELECT 1" + strings.Repeat(" ", n-8) }, syntax.MaxStatementBytes, "longer"},
		{func(n int) string { return "SELECT " + strings.Repeat("1, ", n) }, duck.MaxColumns, "columns"},
	} {
		if _, err := l.DB.Query(t.Context(), c.sql(c.limit)); err != nil {
			t.Errorf("%.40s at the limit: %.200v", c.sql(c.limit), err)
		}
		if _, err := l.DB.Query(t.Context(), c.sql(c.limit+1)); codeOf(0, err) != ballpark.CodeLimit || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%.40s past the limit: %.200v", c.sql(c.limit), err)
		}
	}
	var clauses strings.Builder
	for n := range syntax.MaxClauses + 1 {
		fmt.Fprint(&clauses, " ERROR WITHIN 1% ON ", n+1)
	}
	for _, sql := range []string{
		strings.Repeat("DESCRIBE ", 100_000) + "SELECT 1",
		strings.Repeat("DESC ", 100_000) + "SELECT 1",
		"SELECT 1" + strings.Repeat(" + 1", 2000),
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", 40_000),
		"FROM t" + clauses.String(),
	} {
		if _, err := l.DB.Query(t.Context(), sql); codeOf(0, err) != ballpark.CodeLimit {
			t.Errorf("%.40s: %.200v", sql, err)
		}
	}
}
