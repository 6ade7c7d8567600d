package differential

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func (l *lab) awkward() *lab {
	l.table(200_000, `i AS id, nullif(floor(5 * u(i, 0))::INT, 4) AS k, ['a', 'b', NULL][1 + i % 3] AS g, if(i % 11 = 0, NULL, 1 + u(i, 1) + i % 3) AS x,
		(1 + i % 4)::TINYINT AS q, (i % 3 / 10)::FLOAT AS f, DATE '2026-01-01' + (i % 4)::INT AS day, {'a': i % 2, 'k': i % 3} AS s`)
	l.Other("d", 6, `[3, 1, 1, NULL, 9, 0][i + 1] AS k, [5, 2, 3, 4, 1, NULL][i + 1] AS w`)
	l.Other("e", 4, `(3 - i)::INT AS k, 'r' || i % 2 AS region`)
	return l
}

func awkwardQueries() []string {
	lines := slices.Collect(strings.Lines(string(must(os.ReadFile("testdata/awkward.sql")))))
	return slices.DeleteFunc(lines, func(sql string) bool { return sql == "\n" || strings.HasPrefix(sql, "--") })
}

func TestAwkwardQueriesKeepTheirMeaning(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).awkward()
	estimated := 0
	for _, sql := range awkwardQueries() {
		answer := l.Query(sql + "ERROR WITHIN 30% AT CONFIDENCE 99.9%")
		if fault := l.rowFault(sql, answer, 0.3, false); fault != "" {
			t.Errorf("%s%s", sql, fault)
		}
		if answer.Stats.Sample != "" {
			estimated++
		}
	}
	if t.Log(estimated, "were estimated"); estimated < 30 {
		t.Error("too few")
	}
}
