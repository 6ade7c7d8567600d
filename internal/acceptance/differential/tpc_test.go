package differential

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
	"github.com/ballpark-sql/ballpark/internal/testbed/tpc"
)

// Every query, unedited, must keep the promises. The tables are small, so the
// looser error is there to have more of the queries estimated.
func TestTPC(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	for _, c := range []struct {
		suite tpc.Suite
		scale float64
		least [2]int // estimated, at each error
	}{{tpc.H, 0.05, [2]int{1, 5}}, {tpc.DS, 0.05, [2]int{3, 6}}} {
		t.Run(string(c.suite), func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			dir := filepath.Join(l.Dir, "data")
			tables := must(c.suite.Generate(t.Context(), dir, c.scale))
			must(0, tpc.Expose(t.Context(), l.Plain, dir, tables))
			l.Truth = map[string]*duck.Result{}
			for _, table := range tables {
				options := ballpark.AddOptions{Seed: new(uint64(1))}
				if l.Exactly("SELECT count(*) > 30000 FROM " + table).Rows[0][0] == true && table != "date_dim" && table != "time_dim" && table != "customer_demographics" {
					options.Budget = 2
				}
				must(l.DB.Add(t.Context(), table, []string{filepath.Join(dir, table)}, options))
			}
			for i, tolerance := range []float64{0.05, 0.5} {
				session := l.DB.Session()
				must(session.Query(t.Context(), fmt.Sprintf("SET error = '%g%%'", 100*tolerance)))
				var estimated []int
				for n, sql := range must(c.suite.Queries(t.Context(), l.Plain)) {
					answer, err := session.Query(t.Context(), sql)
					if err != nil {
						t.Fatalf("query %d: %v", n+1, err)
					}
					if fault := l.anyFault(sql, answer, tolerance); fault != "" {
						t.Errorf("query %d at %g: %s", n+1, tolerance, fault)
					}
					if answer.Stats.Sample != "" {
						estimated = append(estimated, n+1)
					}
				}
				if t.Logf("estimated at %g: %v", tolerance, estimated); len(estimated) < c.least[i] {
					t.Errorf("only %v were estimated at %g", estimated, tolerance)
				}
			}
		})
	}
}

// anyFault checks the answer to a query of any shape against plain DuckDB's. Rows
// are paired by their columns that are not measures, and then in order of size.
// A cut by an estimate may let other rows in, so those are left unchecked.
func (l *lab) anyFault(sql string, answer *ballpark.Answer, tolerance float64) string {
	return l.rowFault(sql, answer, tolerance, (strings.Contains(sql, "LIMIT") || strings.Contains(sql, "HAVING")) && !answer.Exact)
}

func (l *lab) rowFault(sql string, answer *ballpark.Answer, tolerance float64, cut bool) string {
	truth := l.Exactly(sql)
	for _, note := range answer.Notes {
		if strings.Contains(note.Text, "failed") || strings.Contains(note.Text, "disagree") {
			return note.Text
		}
	}
	for c, want := range truth.Columns {
		if column := answer.Columns[c]; column.Name != want.Name || column.Type != string(want.Type) {
			return fmt.Sprintf("column %v, want %v", column, want)
		}
	}
	if !answer.Met || !answer.Complete || len(answer.Rows) != len(truth.Rows) && (answer.Exact || !strings.Contains(sql, "HAVING")) {
		return fmt.Sprintf("%d rows of %d, met %v, complete %v", len(answer.Rows), len(truth.Rows), answer.Met, answer.Complete)
	}
	id := func(row []any) string {
		key := slices.Clone(row)
		for c, value := range key {
			if _, floating := value.(float64); floating || slices.Contains(answer.Measures, c) {
				key[c] = nil
			}
		}
		return duck.Identity(key)
	}
	waiting := map[string][][]any{}
	for _, row := range truth.Rows {
		waiting[id(row)] = append(waiting[id(row)], row)
	}
	for r, row := range answer.Rows {
		candidates := waiting[id(row)]
		i := slices.IndexFunc(candidates, func(want []any) bool {
			for c := range row {
				if !testlab.CellRight(row[c], answer.Bounds[r][c], want[c], cmp.Or(tolerance, math.Inf(1))) || answer.Exact && answer.Bounds[r][c] != nil {
					return false
				}
			}
			return true
		})
		if i < 0 && (len(candidates) > 0 || !cut) {
			return fmt.Sprintf("row %v with bounds %v is none of %v", row, answer.Bounds[r], candidates)
		} else if i >= 0 {
			waiting[id(row)] = slices.Delete(candidates, i, i+1)
		}
	}
	return ""
}
