package ceiling_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/engine/ceiling"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

const most = 96 << 20

func TestMain(m *testing.M) {
	ceiling.Set(most)
	os.Exit(m.Run())
}

func open(t *testing.T) *duck.Engine {
	engine := duck.Open(duck.Config{Threads: 2, SpillDir: t.TempDir()})
	t.Cleanup(engine.Close)
	return engine
}

// Each takes several times the ceiling, in a way that DuckDB's own limit does not count.
var greedy = map[string]string{
	"one string":          "SELECT length(repeat('x', 500000000 + i)) FROM range(1) r(i)",
	"a chunk of strings":  "SELECT max(length(repeat('x', 200000 + i))) FROM range(2048) r(i)",
	"a constant":          "SELECT length(repeat('x', 500000000))",
	"padding":             "SELECT length(lpad('x', (500000000 + i)::INTEGER, 'y')) FROM range(1) r(i)",
	"a format":            "SELECT length(printf('%*d', 500000000 + i, 1)) FROM range(1) r(i)",
	"a replacement":       "SELECT length(replace(repeat('x', 30000 + i), 'x', repeat('y', 30000))) FROM range(1) r(i)",
	"one list":            "SELECT len(range(60000000 + i)) FROM range(1) r(i)",
	"many small lists":    "SELECT len(list_transform(range(100000 + i), lambda n: range(n % 2 + 500))) FROM range(1) r(i)",
	"a split":             "SELECT len(string_split(repeat('x,', 20000000 + i), ',')) FROM range(1) r(i)",
	"a buffered result":   "FROM range(60000000)",
	"a parsed JSON value": "SELECT json_array_length('[' || repeat('1,', 12000000 + i) || '1]') FROM range(1) r(i)",
}

func TestGreedyStatementsFailAlone(t *testing.T) {
	slow.Test(t)
	engine := open(t)
	var all sync.WaitGroup
	for name, sql := range greedy {
		all.Go(func() {
			failure, _ := errors.AsType[*duck.Error](engine.Exec(t.Context(), sql))
			if failure == nil || failure.Kind != "Out of Memory" {
				t.Errorf("%s: %#v", name, failure)
			}
		})
	}
	all.Wait()
	rows, err := engine.Rows(t.Context(), "SELECT length(repeat('x', 30000000 + i)) FROM range(1) r(i)")
	if err != nil || rows[0][0] != int64(30_000_000) {
		t.Errorf("afterwards: %v, %v", rows, err)
	}
}

// A count that drifted would in time refuse everything, or nothing.
func TestAllThatIsCountedIsGivenBack(t *testing.T) {
	path := duck.Text(filepath.Join(t.TempDir(), "t.parquet"))
	work := func() {
		engine := open(t)
		defer engine.Close()
		for _, sql := range []string{
			"COPY (SELECT i, 'k' || i AS k, [i, i] AS l FROM range(20000) r(i)) TO " + path,
			fmt.Sprintf("SELECT k, list(l), median(i) FROM %s JOIN %[1]s b USING (i, k, l) GROUP BY k ORDER BY k", path),
			fmt.Sprintf("SELECT string_agg(regexp_replace(k, '1+', to_json(l))), max(now()::TEXT) FROM %s", path),
		} {
			if err := engine.Exec(t.Context(), sql); err != nil {
				t.Fatal(err)
			}
		}
		if engine.Exec(t.Context(), greedy["one list"]) == nil || ceiling.Used() < 1<<20 {
			t.Errorf("an open engine counts as %d bytes", ceiling.Used())
		}
	}
	work() // DuckDB keeps some tables for the life of the process
	before := ceiling.Used()
	work()
	if drift := ceiling.Used() - before; max(drift, -drift) > 16<<10 {
		t.Errorf("the count drifted by %d bytes", drift)
	}
}

func TestDeepJSONFailsAlone(t *testing.T) {
	engine := open(t)
	nested := func(levels int, core string) string {
		return fmt.Sprintf("(repeat('[', %d) || '%s' || repeat(']', %[1]d))", levels, core)
	}
	for _, sql := range []string{
		fmt.Sprintf("SELECT json_contains(%s, %[1]s)", nested(300_000, "1")),
		fmt.Sprintf("SELECT variant_typeof(%s::JSON::VARIANT)", nested(300_000, "1")),
		fmt.Sprintf("SELECT json_transform('1', %s)", nested(300_000, `"INT"`)),
	} {
		if err := engine.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "nests deeper") {
			t.Errorf("%s: %.200v", sql, err)
		}
	}
	for _, sql := range []string{
		fmt.Sprintf("SELECT json_contains(%s, %[1]s)", nested(5000, "1234")),
		fmt.Sprintf("SELECT variant_typeof(%s::JSON::VARIANT) IS NOT NULL", nested(5000, "1234")),
		`SELECT json_valid('["\"' || repeat('[', 20000) || '"]')`,
	} {
		if rows, err := engine.Rows(t.Context(), sql); err != nil || rows[0][0] != true {
			t.Errorf("%s: %v, %.200v", sql, rows, err)
		}
	}
}

func TestEndlessRecursionFailsOnlyItsStatement(t *testing.T) {
	engine := open(t)
	path := duck.Text(filepath.Join(t.TempDir(), "t.parquet"))
	if err := engine.Exec(t.Context(), "COPY (FROM range(16384) r(i)) TO "+path+" (ROW_GROUP_SIZE 2048)"); err != nil {
		t.Fatal(err)
	}
	for _, sql := range []string{
		"SELECT json_extract('1', '$' || repeat('.**', 300000))",
		"SELECT max(json_extract(i::TEXT, '$' || repeat('.**', 300000))) FROM " + path, // on DuckDB's own threads too
	} {
		failure, _ := errors.AsType[*duck.Error](engine.Exec(t.Context(), sql))
		if failure == nil || failure.Kind != "Out of Memory" {
			t.Errorf("%s: %.200v", sql, failure)
		}
	}
}
