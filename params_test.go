package ballpark_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
)

func TestParametersAreEstimatedAsLiteralsAre(t *testing.T) {
	l := newLab(t).table(50_000, guestRows)
	want := l.Query("SELECT g, avg(x) FROM t WHERE k <> 'k1' AND x > 2.5 AND day >= DATE '2026-01-10' AND g > -1 GROUP BY g ERROR WITHIN 10%")
	values := ballpark.Params("k1", 2.5, time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC), -1, 10.0)
	for _, sql := range []string{
		"SELECT g, avg(x) FROM t WHERE k <> ? AND x > ? AND day >= ? AND g > ? GROUP BY g ERROR WITHIN ?%",
		"SELECT g, avg(x) FROM t WHERE k <> $1 AND x > $2 AND day >= $3 AND g > $4 GROUP BY g ERROR WITHIN $5%",
	} {
		if got := must(l.DB.Query(t.Context(), sql, values)); got.Exact || got.Promise != want.Promise || fmt.Sprintf("%.6v", got.Rows) != fmt.Sprintf("%.6v", want.Rows) {
			t.Errorf("%s: got %v, %v, want %v", sql, got.Rows, got.Notes, want.Rows)
		}
	}
}

func TestParameterValues(t *testing.T) {
	db, noon := newLab(t).DB, time.Date(2026, 3, 1, 12, 0, 0, 5000, time.UTC)
	for _, c := range []struct {
		sql       string
		value, is any
	}{
		{"SELECT 1-?", -2, int64(3)},
		{"SELECT ?::BIGINT", int64(math.MinInt64), int64(math.MinInt64)},
		{"SELECT ?", uint64(math.MaxUint64), ballpark.Decimal("18446744073709551615")},
		{"SELECT $1 + $1", 0.1, 0.2},
		{"SELECT ?", math.Inf(-1), math.Inf(-1)},
		{"SELECT ?", json.Number("1.50"), ballpark.Decimal("1.50")},
		{"SELECT ?", noon, noon},
		{"SELECT epoch_us(?)", noon.In(time.FixedZone("", 3600)), noon.UnixMicro()},
		{"SELECT ? + 1", ballpark.Typed{Value: "2026-02-28", Type: "DATE"}, noon.Truncate(24 * time.Hour)},
		{"SELECT hex(?)", []byte{0, 255}, "00FF"},
		{"SELECT 'b' IN ?", []string{"a", "b"}, true},
		{"SELECT ? IS NULL", (*int)(nil), true},
		{"SELECT ?", sql.NullString{String: "x", Valid: true}, "x"},
		{"SELECT '?$1' /* ? */ || ? -- ?", "!", "?$1!"},
	} {
		if answer, err := db.Query(t.Context(), c.sql, ballpark.Params(c.value)); err != nil || !reflect.DeepEqual(answer.Rows[0][0], c.is) {
			t.Errorf("%s with %v: got %v, %v", c.sql, c.value, answer, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("'\"\\$?;-/*() \n\x00e1é\u00a0"))).Draw(t, "text")
		if answer, err := db.Query(t.Context(), "SELECT ?", ballpark.Params(text)); err != nil || answer.Rows[0][0] != text {
			t.Fatalf("got %v, %v", answer, err)
		}
	})
}

func TestParameterMistakes(t *testing.T) {
	db := newLab(t).DB
	for _, c := range []struct {
		sql    string
		values []any
		want   string
	}{
		{"SELECT ?, ?", []any{1}, "line 1:11: the statement has 2 parameter(s), and 1 value(s)"},
		{"SELECT 1", []any{1}, "has 0 parameter(s), and 1 value(s)"},
		{"SELECT ?, $1", []any{1}, "mixes ?"},
		{"SELECT $name", []any{1}, "one of $1 to"},
		{"SELECT ?", []any{struct{}{}}, "parameter 1: a struct {} has no SQL form"},
		{"SELECT ?", []any{ballpark.Decimal("1) OR (1")}, "is not a number"},
		{"SELECT ?", []any{ballpark.Typed{Value: 1, Type: "INT), (1"}}, "not the name of a plain type"},
		{"SELECT ?", []any{"\xff"}, "not UTF-8"},
		{"SELECT e?", []any{`\`}, "does not exist"},
		{"SELECT ?, missing", []any{"a long\nvalue"}, "line 1:11: "},
		{"SELECT $1, $1", []any{strings.Repeat("x", 600_000)}, "longer than the limit"},
	} {
		if _, err := db.Query(t.Context(), c.sql, ballpark.Params(c.values...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.sql, err, c.want)
		}
	}
}

func TestDescribe(t *testing.T) {
	l := newLab(t).table(1000, guestRows)
	session := l.DB.Session()
	describe := func(sql string, types ...string) string {
		d, err := session.Describe(t.Context(), sql, types...)
		if failure, ok := errors.AsType[*ballpark.Error](err); ok {
			return fmt.Sprint(failure.Code, " at ", failure.Column)
		}
		return fmt.Sprintf("%q %v", d.Params, d.Columns)
	}
	for sql, want := range map[string]string{
		"SELECT g, sum(g) AS n FROM t WHERE k = $2 AND day > $1 GROUP BY g":     `["DATE" "VARCHAR"] [{g BIGINT} {n HUGEINT}]`,
		"SELECT upper_bound(avg(x)) AS hi FROM t WHERE g = $2 ERROR WITHIN $1%": `["DOUBLE" "BIGINT"] [{hi DOUBLE}]`,
		"SELECT ? AS v":                                    `[""] [{v VARCHAR}]`,
		"SELECT [x] AS l FROM t WHERE x > ? * ?":           `["" ""] [{l DOUBLE[]}]`,
		"SELECT if(g < 0, k, error('it ran')) AS e FROM t": `[] [{e VARCHAR}]`,
		"EXPLAIN SELECT 1":                                 `[] [{QUERY PLAN VARCHAR}]`,
		"SET error = '2%'":                                 `[] []`,
		"SELECT ?, missing FROM t":                         "query at 11",
		"FROM missing":                                     "unknown_table at 6",
	} {
		if got := describe(sql); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
	if got := describe("SELECT $1 AS v", "BIGINT"); got != `["BIGINT"] [{v BIGINT}]` {
		t.Errorf("with a declared type: %s", got)
	}
	before := describe("FROM t")
	l.Write("b", 10, guestRows+", 1 AS extra")
	if after := describe("FROM t"); strings.Contains(before, "extra") || !strings.Contains(after, "extra") {
		t.Errorf("a new column: %s, then %s", before, after)
	}
}
