package sessions_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

// write gives a query's answer in a format, with the number of its parts.
func (l *lab) write(format string, bounds bool, sql string) (file []byte, parts int, err error) {
	var out bytes.Buffer
	w := &export.Writer{Session: l.session, Format: format, Bounds: bounds}
	for part, failure := range l.session.Stream(l.Context(), sql, w.Options()...) {
		if err = failure; err == nil {
			err = w.Write(l.Context(), &out, part)
		}
		parts++
	}
	w.Abandon(&out)
	return out.Bytes(), parts, err
}

func (l *lab) saved(format string, bounds bool, sql string) (path string) {
	l.Helper()
	file, _, err := l.write(format, bounds, sql)
	if err != nil {
		l.Fatalf("%s: %v", sql, err)
	}
	return l.Save("result."+format, string(file))
}

const everyType = `SELECT true AS b, -1::TINYINT AS i8, 2::SMALLINT AS i16, 3 AS i32, -9223372036854775807 AS i64, 255::UTINYINT AS u8,
	18446744073709551615::UBIGINT AS u64, -99999999999999999999999999::HUGEINT AS huge, -0.05::DECIMAL(4, 2) AS small,
	12345678901234567890.123456789::DECIMAL(38, 9) AS wide, 0.1::FLOAT AS f, 'nan'::DOUBLE AS nan, '=é,"' || chr(0) AS s, '' AS blank,
	DATE '1969-12-31' AS d, 'infinity'::DATE AS never, TIMESTAMP '1960-01-02 03:04:05.678901' AS ts, '-infinity'::TIMESTAMP AS ever,
	TIMESTAMP_NS '2026-01-02 03:04:05.678901234' AS ns, TIMESTAMP_MS '2026-01-02 03:04:05.678' AS ms, TIMESTAMP_S '2026-01-02 03:04:05' AS sec,
	TIMESTAMPTZ '2026-01-02 03:04:05+09' AS tz, TIME '01:02:03.4' AS clock, INTERVAL '1 month -2 days 3.000004 seconds' AS span, '\xFF\x00'::BLOB AS bytes,
	'6ccd780c-baba-1026-9564-5b8c656024db'::UUID AS id, [1, NULL] AS list, {'a': 'x', 'b': [1.5]} AS fields, MAP {'k': 1} AS map,
	'{"a":1}'::JSON AS doc, 'b'::ENUM('a', 'b') AS choice, '101'::BIT AS bits, 340282366920938463463374607431768211455::UHUGEINT AS most`

// An answer that is held as Go values must not differ from one that DuckDB streams.
func TestBothWaysToArrowAgreeAndLoseNothing(t *testing.T) {
	l := newLab(t, 1)
	l.run("SET TimeZone = 'Asia/Tokyo'")
	const withNulls = "FROM (" + everyType + ") RIGHT JOIN range(2) ON range = 0 ORDER BY range"
	for _, sql := range []string{withNulls, withNulls + " LIMIT 0", "SELECT 1 AS a, 2 AS a"} {
		held := must(l.session.Arrow(t.Context(), l.run(sql)))
		for part, err := range l.session.Stream(t.Context(), sql, ballpark.AsArrow()) {
			streamed := must(l.session.Arrow(t.Context(), must(part, err)))
			if (part.Batch == nil) != (part.Len() == 0) || !held.Schema().Equal(streamed.Schema()) ||
				!array.RecordApproxEqual(held, streamed, array.WithNaNsEqual(true), array.WithAbsTolerance(0)) {
				t.Errorf("held\n%v\nstreamed\n%v", held, streamed)
			}
		}
	}

	want := l.Exactly("SELECT COLUMNS(*)::VARCHAR FROM (" + withNulls + ")")
	for _, format := range []string{export.Arrow, export.Parquet} {
		path := l.saved(format, false, withNulls)
		must(l.DB.Add(t.Context(), format, []string{path}, ballpark.AddOptions{}))
		got := must(l.DB.Query(t.Context(), "SELECT COLUMNS(*)::VARCHAR FROM "+format))
		for c, column := range want.Columns {
			if got.Columns[c].Name != column.Name || got.Rows[0][c] != want.Rows[0][c] || got.Rows[1][c] != want.Rows[1][c] {
				t.Errorf("%s has %v for the %s %v", format, got.Rows[0][c], column.Name, want.Rows[0][c])
			}
		}
	}
}

func TestAFileHasItsBoundsAndItsPromise(t *testing.T) {
	l := newLab(t, 200_000)
	const sql = "SELECT payment, avg(fare) AS fare, 1 AS fare_lower, count(*) AS n FROM t GROUP BY 1 ERROR WITHIN 5% AT CONFIDENCE 99%"
	answer := l.run(sql + ";" + sql) // from the second run on, sums are added in one order
	path := duck.Text(l.saved(export.Parquet, true, sql))
	file := l.Exactly("FROM " + path)
	const columns = "[{payment VARCHAR} {fare DOUBLE} {fare_lower_ DOUBLE} {fare_upper DOUBLE} {fare_lower INTEGER} {n BIGINT} {n_lower DOUBLE} {n_upper DOUBLE}]"
	if fmt.Sprint(file.Columns) != columns {
		t.Fatal(file.Columns)
	}
	for r, row := range file.Rows {
		if b := answer.Bounds[r][1]; row[1] != answer.Rows[r][1] || row[2] != b.Lo || row[3] != b.Hi || row[6] != 100_000.0 || row[7] != 100_000.0 {
			t.Errorf("%v stands for %v %v", row, answer.Rows[r], b)
		}
	}

	stream, _, _ := l.write(export.Arrow, false, sql)
	inArrow, _ := must(ipc.NewReader(bytes.NewReader(stream))).Schema().Metadata().GetValue("ballpark")
	inParquet := l.Exactly("SELECT decode(value) FROM parquet_kv_metadata(" + path + ") WHERE key = 'ballpark'").Rows[0][0]
	for _, text := range []string{inArrow, fmt.Sprint(inParquet)} {
		var promise struct {
			Exact, Met bool
			Confidence float64
			Promise    string
			Estimated  []string
		}
		if must(0, json.Unmarshal([]byte(text), &promise)); fmt.Sprint(promise) != "{false true 0.99 every value is within 5% [fare]}" {
			t.Error(text)
		}
	}

	// An answer that turns out exact keeps the columns.
	csv, _, _ := l.write("csv", true, "SELECT payment, sum(id) AS s FROM t WHERE id < 4 GROUP BY 1 ERROR WITHIN 1%")
	if string(csv) != "payment,s,s_lower,s_upper\ncard,4,4,4\ncash,2,2,2\n" {
		t.Errorf("%s", csv)
	}
}

func TestLargeResultsStreamInOrderAndNeverPassForWhole(t *testing.T) {
	l := newLab(t, 1)
	const rows = "SELECT range AS i, repeat('x', 100) AS s FROM range(300000)"
	for _, format := range []string{export.Arrow, export.Parquet} {
		file, parts, err := l.write(format, false, rows)
		if err != nil || parts < 5 {
			t.Fatalf("%s came in %d parts: %v", format, parts, err)
		}
		must(l.DB.Add(t.Context(), format, []string{l.Save("whole."+format, string(file))}, ballpark.AddOptions{}))
		l.gives("SELECT count(*), count(*) FILTER (i <> n) FROM (SELECT i, row_number() OVER () - 1 AS n FROM "+format+")", "[[300000 0]]")

		file, _, err = l.write(format, false, strings.Replace(rows, "range AS i", "if(range < 290000, range, error('late'))", 1))
		if err == nil || !strings.Contains(err.Error(), "late") {
			t.Fatal(err)
		}
		if _, err := l.DB.Add(t.Context(), "cut", []string{l.Save("cut."+format, string(file))}, ballpark.AddOptions{}); err == nil {
			t.Errorf("%s that was cut short was read", format)
		}
	}

	w := &export.Writer{Session: l.session, Format: export.Parquet}
	must(0, w.Write(t.Context(), io.Discard, l.run("SELECT 1")))
	if err := w.Write(t.Context(), io.Discard, l.run("SELECT 2")); err == nil {
		t.Error("a second answer was written after the footer")
	}
}
