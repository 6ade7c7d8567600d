package duck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"
)

func open(t *testing.T) *Engine {
	t.Helper()
	e := Open(Config{})
	t.Cleanup(e.Close)
	return e
}

func TestQueryValuesAndTypes(t *testing.T) {
	e := open(t)
	for _, c := range []struct {
		sql  string
		typ  Type
		want any
	}{
		{"true", Boolean, true},
		{"(-5)::TINYINT", "TINYINT", int64(-5)},
		{"18446744073709551615::UBIGINT", "UBIGINT", Decimal("18446744073709551615")},
		{"(-7)::HUGEINT", "HUGEINT", int64(-7)},
		{"-0.05", "DECIMAL(3,2)", Decimal("-0.05")},
		{"'-123456789012345678901234567890.12'::DECIMAL(38,2)", "DECIMAL(38,2)", Decimal("-123456789012345678901234567890.12")},
		{"1.5::FLOAT", Float, float32(1.5)},
		{"'longer than twelve bytes'", Varchar, "longer than twelve bytes"},
		{Text("it's\x00nul"), Varchar, "it's\x00nul"},
		{"DATE '1969-12-31'", Date, time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)},
		{"'infinity'::DATE", Date, Infinity},
		{"'2026-01-01 00:00:00.000000001'::TIMESTAMP_NS", TimestampNS, time.Date(2026, 1, 1, 0, 0, 0, 1, time.UTC)},
		{"INTERVAL 3 DAY", "INTERVAL", "3 days"},
		{"[1, NULL]", "INTEGER[]", JSON("[1,null]")},
		{"{'a': 'x'}", "STRUCT(a VARCHAR)", JSON(`{"a":"x"}`)},
		{"'a'::ENUM('a')", "ENUM('a')", "a"},
		{"NULL::DOUBLE", Double, nil},
		{"NULL", `"NULL"`, nil},
	} {
		got, err := e.Query(t.Context(), "SELECT "+c.sql+" AS v -- comment")
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
		} else if got.Columns[0] != (Column{"v", c.typ}) || !reflect.DeepEqual(got.Rows[0][0], c.want) {
			t.Errorf("%s = %v %#v, want %s %#v", c.sql, got.Columns, got.Rows[0][0], c.typ, c.want)
		}
	}
}

func TestQueryAcceptsOddQueries(t *testing.T) {
	e := open(t)
	for _, sql := range []string{
		"SELECT (1, 'a'), 1::VARIANT, MAP {1: 2}, 'ab'::BLOB, uuid(), TIME '01:02:03', '{}'::JSON",
		"PIVOT (SELECT 1 AS a, 'x' AS b, [1] AS c) ON b USING sum(a)",
		"SUMMARIZE SELECT 1",
		"EXPLAIN SELECT 1",
	} {
		if got, err := e.Query(t.Context(), sql); err != nil || len(got.Rows) != 1 {
			t.Errorf("%s: %v, %v", sql, got, err)
		}
	}
	if _, err := e.Query(t.Context(), "CREATE TABLE t (a INT)"); !errors.Is(err, ErrNotQuery) {
		t.Errorf("CREATE TABLE: %v", err)
	}
}

func TestCompareAgreesWithDuckDB(t *testing.T) {
	e := open(t)
	for _, list := range []string{
		"['nan'::DOUBLE, 'inf', '-inf', 0, 1, NULL]",
		"['infinity'::DATE, '-infinity', '2020-01-01', NULL]",
		"[170141183460469231731687303715884105727, 170141183460469231731687303715884105726, 1, -1]",
		"['é', 'Z', 'a', '', NULL]",
		"[true, false, NULL]",
	} {
		rows, err := e.Rows(t.Context(), "SELECT unnest("+list+") ORDER BY 1")
		if err != nil {
			t.Fatal(err)
		}
		for i := 1; i < len(rows); i++ {
			a, b := rows[i-1], rows[i]
			if Compare(a[0], b[0]) >= 0 || Compare(b[0], a[0]) <= 0 || Identity(a) == Identity(b) {
				t.Errorf("%v should precede %v", a, b)
			}
		}
	}
	if Identity([]any{0.0}) != Identity([]any{math.Copysign(0, -1)}) {
		t.Error("0 and -0 are one group")
	}
}

func TestPathsAreNotPatterns(t *testing.T) {
	e, dir := open(t), t.TempDir()
	names := []string{"a[1].parquet", "a1.parquet", "a*.parquet", "it's.parquet"}
	for i, name := range names {
		if err := e.Exec(t.Context(), fmt.Sprintf("COPY (SELECT %d) TO %s", i, Text(filepath.Join(dir, name)))); err != nil {
			t.Fatal(err)
		}
	}
	for i, name := range names {
		rows, err := e.Rows(t.Context(), "FROM read_parquet("+Paths(filepath.Join(dir, name))+")")
		if err != nil || len(rows) != 1 || !slices.Equal(rows[0], []any{int64(i)}) {
			t.Errorf("%s: %v, %v", name, rows, err)
		}
	}
}

func TestEndedContextStopsAQuery(t *testing.T) {
	e := open(t)
	const endless = "SELECT sum(hash(i)) FROM range(1000000000000000) r(i)"
	timed, stop := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer stop()
	if _, err := e.Query(timed, endless); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("deadline: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := e.Rows(ctx, endless); !errors.Is(err, context.Canceled) {
		t.Errorf("cancel: %v", err)
	}
	if _, err := e.Rows(t.Context(), "SELECT 1"); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

func TestErrorsCarryTheirPosition(t *testing.T) {
	e := open(t)
	for sql, want := range map[string]Error{
		"SELECT 'é', nope":   {Kind: "Binder", Offset: 13},
		"SELECT 'é' FRM t x": {Kind: "Parser", Offset: 16},
		"FROM nope":          {Kind: "Catalog", Offset: 5},
	} {
		_, err := e.Query(t.Context(), sql)
		var got *Error
		if !errors.As(err, &got) || got.Kind != want.Kind || got.Offset != want.Offset {
			t.Errorf("%s: %#v", sql, err)
		}
	}
}

func TestOnlyOwnFilesKeepTheirFooters(t *testing.T) {
	e := open(t)
	for _, engine := range []*Engine{e, e.ForOwnFiles(), e, e.ForOwnFiles()} {
		rows, err := engine.Rows(t.Context(), "SELECT current_setting('parquet_metadata_cache')")
		if err != nil || rows[0][0] != (engine != e) {
			t.Errorf("for own files: %v; the cache is on: %v, %v", engine != e, rows, err)
		}
	}
}
