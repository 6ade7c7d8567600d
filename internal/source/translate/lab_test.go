package translate_test

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/translate"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A lab has the same tables in DuckDB and, if it has a lake, on the cluster.
type lab struct {
	testing.TB
	lake   *trinotest.Lake
	engine *duck.Engine
	binder *binding.Binder
	tables map[string]*translate.Table
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLab(t testing.TB, lake *trinotest.Lake, zone string) *lab {
	l := &lab{TB: t, lake: lake, engine: duck.Open(duck.Config{}), tables: map[string]*translate.Table{}}
	t.Cleanup(l.engine.Close)
	l.binder = binding.New(l.engine)
	must(0, l.engine.Exec(t.Context(), "SET GLOBAL TimeZone = "+duck.Text(zone)+";"+syntax.BoundMacros))
	return l
}

// define gives DuckDB a table, whose rows on the cluster are those of some SQL.
func (l *lab) define(name, query, rows string) {
	must(0, l.engine.Exec(l.Context(), "CREATE TABLE "+name+" AS "+query))
	l.tables[name] = &translate.Table{Columns: must(l.engine.Describe(l.Context(), "FROM "+name)), Rows: rows}
}

// load gives both engines a table.
func (l *lab) load(name, query string) {
	table := l.lake.Load(trinotest.Hive, name, query)
	l.define(name, "FROM "+duck.Text(table.Dir+"/*.parquet"), table.Name)
}

func (l *lab) translate(sql string) (string, []duck.Column, error) {
	return translate.Query(l.Context(), l.engine, l.binder, sql, func(name string) (*translate.Table, error) { return l.tables[name], nil })
}

// differences runs a query on both engines, and describes the first in each column. With loose, the rows may be in any order.
func (l *lab) differences(sql string, loose bool) (found map[int]string, err error) {
	want, err := l.engine.Query(l.Context(), sql)
	if err != nil {
		return nil, fmt.Errorf("DuckDB: %w", err)
	}
	translated, columns, err := l.translate(sql)
	if err != nil {
		return nil, err
	}
	got, err := l.lake.Query(l.Context(), translated, columns)
	if err != nil {
		return nil, fmt.Errorf("%w\n%.600s", err, translated)
	} else if !slices.Equal(got.Columns, want.Columns) || len(got.Rows) != len(want.Rows) {
		return nil, fmt.Errorf("got %d rows of %v, want %d of %v", len(got.Rows), got.Columns, len(want.Rows), want.Columns)
	}
	for _, rows := range [][][]any{got.Rows, want.Rows} {
		if loose {
			slices.SortFunc(rows, func(a, b []any) int { return slices.CompareFunc(a, b, duck.Compare) })
		}
	}
	found = map[int]string{}
	for r, row := range want.Rows {
		for c, value := range row {
			if found[c] == "" && !same(got.Rows[r][c], value) {
				found[c] = fmt.Sprintf("row %d: got %T %[2]v, want %T %[3]v", r, got.Rows[r][c], value)
			}
		}
	}
	return found, nil
}

// same allows floating-point numbers to differ in their last few digits.
func same(got, want any) bool {
	if reflect.TypeOf(got) != reflect.TypeOf(want) {
		return false
	}
	switch want := want.(type) {
	case float32, float64:
		x, _ := duck.ToFloat(got)
		y, _ := duck.ToFloat(want)
		return duck.Compare(x, y) == 0 || !math.IsInf(y, 0) && math.Abs(x-y) <= 1e-11*math.Abs(y)
	case time.Time:
		return duck.Compare(got, want) == 0
	default:
		return got == want
	}
}

func (l *lab) agree(sql string, loose bool) {
	l.Helper()
	if found, err := l.differences(sql, loose); err != nil || len(found) > 0 {
		l.Errorf("%s\n%v %v", sql, found, err)
	}
}

// agreeOn compares expressions many at a time, in a query with %s for them. A last
// column has their types, since one that is wrong could be hidden by a cast.
func (l *lab) agreeOn(exprs []string, query string) {
	l.Helper()
	for batch := range slices.Chunk(exprs, 60) {
		types := "concat_ws('; ', typeof(" + strings.Join(batch, "), typeof(") + "))"
		found, err := l.differences(fmt.Sprintf(query, strings.Join(batch, ", ")+", "+types), false)
		if half := len(batch) / 2; err != nil && half > 0 {
			l.agreeOn(batch[:half], query)
			l.agreeOn(batch[half:], query)
		} else if err != nil {
			l.Errorf("%s: %v", batch[0], err)
		}
		for c, difference := range found {
			l.Errorf("%s: %s", append(slices.Clip(batch), "types")[c], difference)
		}
	}
}

func read(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

// cases lists the lines of a file, and their parts between semicolons.
func cases(name string) (all []string) {
	for line := range strings.Lines(read(name)) {
		if !strings.HasPrefix(line, "#") {
			all = append(all, strings.Split(strings.TrimSpace(line), "; ")...)
		}
	}
	return all
}
