package ballpark_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestEachSourceKeepsItsFlags(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	l.text("us/a.csv", "day,n\n01/02/2024,-999\n")
	l.text("uk/a.csv", "day,n\n01/02/2024,1\n")
	l.addedWith(ballpark.TextOptions{DateFormat: "%m/%d/%Y", Nulls: []string{"-999"}}, "us")
	l.addedWith(ballpark.TextOptions{DateFormat: "%d/%m/%Y"}, "uk")
	l.text("us/a.csv", "day,n\n01/02/2024,-999\n03/04/2024,-999\n")
	l.added("us")
	l.text("us/b.csv", "day\n05/06/2024\n")
	l.text("uk/b.csv", "day,n\n05/06/2024,-999\n")
	const all = "FROM t ORDER BY day"
	l.always(all, "2024-01-02 ∅; 2024-02-01 1; 2024-03-04 ∅; 2024-05-06 ∅; 2024-06-05 -999")

	// A later flag comes on top, and applies to the files that the source has, even if one lacks the column.
	l.text("us/c.csv", "day,n\n07/08/2024,5\n")
	l.added("us")
	l.addedWith(ballpark.TextOptions{Types: map[string]string{"n": "DOUBLE"}}, "us")
	l.gives("SELECT count(n), typeof(max(n)) FROM t", "3 DOUBLE")
	l.says(l.tryAdd(ballpark.AddOptions{Text: ballpark.TextOptions{Types: map[string]string{"m": "DATE"}}}, "us"), `names the column "m"`)
	must(0, l.tryAdd(ballpark.AddOptions{Text: ballpark.TextOptions{DateFormat: "%m/%d/%Y"}, ResetText: true}, "us"))
	l.gives("SELECT count(n) FROM t", "5")
}

func TestAColumnHasATypeThatLosesNothing(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	for i, c := range []struct{ first, second, want string }{
		{"123456789::BIGINT", "0.5::FLOAT", "DOUBLE 0.5; DOUBLE 123456789"},
		{"1::INTEGER", "3000000000::BIGINT", "BIGINT 1; BIGINT 3000000000"},
		{"-1", "18446744073709551615::UBIGINT", "DECIMAL(20,0) -1; DECIMAL(20,0) 18446744073709551615"},
		{"9007199254740993", "2::DOUBLE", "BIGINT 2; BIGINT 9007199254740993"},
		{"1.25::DECIMAL(3,2)", "100", "DECIMAL(12,2) 1.25; DECIMAL(12,2) 100.00"},
		{"DATE '2024-01-02'", "TIMESTAMP '2024-01-02 03:04:05'", "TIMESTAMP 2024-01-02T00:00:00; TIMESTAMP 2024-01-02T03:04:05"},
		{"NULL::VARCHAR", "7", "INTEGER 7; INTEGER ∅"},
		{"DATE '2024-01-02'", "NULL::INTEGER", "DATE 2024-01-02; DATE ∅"},
		{"encode('Zoë')", "'Ann'", "VARCHAR Ann; VARCHAR Zoë"},
		{"{a: 1}", "{a: 2, b: 'x'}", `STRUCT(a INTEGER, b VARCHAR) {"a":1,"b":null}; STRUCT(a INTEGER, b VARCHAR) {"a":2,"b":"x"}`},
		{"{a: NULL::VARCHAR}", "{a: 2}", `STRUCT(a INTEGER) {"a":2}; STRUCT(a INTEGER) {"a":null}`},
		{"1500", "'999'", ""},
		{"9007199254740993", "0.5::DOUBLE", ""},
		{"1", "true", ""},
		{"TIMESTAMP '2024-01-02'", "TIMESTAMPTZ '2024-01-02 00:00:00+00'", ""},
		{"[1500]", "['x']", ""},
		{"[9007199254740993]", "[0.5::FLOAT]", ""},
		{"repeat('9', 38)::DECIMAL(38,0)", "0.5::DECIMAL(2,1)", ""},
	} {
		_ = l.DB.Drop(t.Context(), "t") // there may be none
		first := l.parquet(fmt.Sprint(i, "/a.parquet"), "SELECT "+c.first+" AS x")
		l.added(fmt.Sprint(i))
		second := l.parquet(fmt.Sprint(i, "/b.parquet"), "SELECT "+c.second+" AS X")
		if c.want == "" {
			l.refuses(first, second, "no type holds both")
		} else {
			l.always("SELECT typeof(x), x FROM t ORDER BY x", c.want)
		}
	}
}

func TestSiblingTextFilesAgree(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	a := l.text("d/a.csv", "weight\n2.500\n")
	l.added("d")
	b := l.text("d/b.csv", "weight;price\n2.500;1,5\n")
	l.refuses(a, b, "--decimal-separator")
	l.addedWith(ballpark.TextOptions{DecimalSeparator: ","}, "d")
	l.gives("SELECT weight FROM t", "2500; 2500")

	c := l.text("d/c.csv", "weight\n00501\n")
	l.refuses(a, c, "--type weight=TYPE")
}

func TestCodesAreKeptApartAcrossFiles(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	a := l.text("d/a.csv", "section,price,change\n1.1,2.5,2.5\n1.2,3.25,-1\n")
	l.added("d")
	l.text("d/b.csv", "section,price,change\n2.10,2.50,2.50\n1.2,3.05,1.25\n")
	l.always("SELECT count(DISTINCT section), sum(price), sum(change) FROM t", "3 11.3 5.25")

	c := l.text("d/c.csv", "section\n1.10\n1.11\n")
	l.refuses(a, c, "--type section=VARCHAR")
	l.addedWith(ballpark.TextOptions{Types: map[string]string{"section": "VARCHAR"}}, "d")
	l.gives("SELECT DISTINCT section FROM t ORDER BY 1", "1.1; 1.10; 1.11; 1.2; 2.10")
}

func TestSparseTextFilesAreRead(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	l.text("d/0.csv", "day,n,note\n")
	l.added("d")
	l.gives(count, "0")
	l.text("d/1.csv", "day,n,note\n2024-01-02,,\n")
	l.text("d/2.csv", "day,n,note,,\n,5,x\n,6,y,\n")
	l.text("d/3.jsonl", `{"day": null, "n": 7}`+"\n")
	l.text("d/4.csv", "")
	l.text("d/5.csv", "No rows were found\n")
	l.always("SELECT max(day), typeof(max(day)), sum(n), count(*) FROM t", "2024-01-02 DATE 18 4")

	age(l.text("d/2.csv", ""))
	l.always("FROM t ORDER BY n", "∅ 7 ∅; 2024-01-02 ∅ ∅")

	l.parquet("d/6.parquet", "SELECT hash(i) % 1000 AS n FROM range(5000) r(i)")
	must(0, l.tryAdd(ballpark.AddOptions{Budget: 10}, "d"))
	l.text("d/7.csv", "")
	l.always(count+" ERROR WITHIN 5%", "5002")
	if answer := l.Query("SELECT avg(n) FROM t ERROR WITHIN 20%"); answer.Exact || testlab.Noted(answer, ballpark.NoteChangedFiles) {
		t.Errorf("the samples do not serve: %v", answer.Notes)
	}
}

func TestFilesWithoutAKnownExtensionAreRead(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	l.parquet("hive/y=1/000000_0", tenRows)
	l.parquet("hive/y=2/20240102_030405_00001_abcde", tenRows)
	l.text("hive/columns.txt", "name,type\nn,BIGINT\n")
	l.added("hive")
	l.always("SELECT count(*), sum(y) FROM t", "20 30")

	l.text("plain/a.txt", "n\tm\n1\t2\n")
	l.text("plain/README.txt", "Counts, daily\nBy us, for you\n")
	l.text("plain/about", "These are counts.\nThey are, we hope, right.\n")
	l.text("one.txt", threeCSV)
	l.text("globbed/two.txt", "n\n4\n")
	l.added("plain", "one.txt", "globbed/*.txt")
	l.always("SELECT count(*), count(COLUMNS(*)) FROM t", "25 25 1 20")

	parquet := must(os.ReadFile(l.path("hive/y=1/000000_0")))
	for _, piped := range [][]byte{[]byte("n\n5\n"), gzipped([]byte(`{"n": 6}`)), parquet, parquet, []byte("n\n5\n7\n")} {
		must(l.DB.Add(t.Context(), "t", []string{"-"}, ballpark.AddOptions{Input: strings.NewReader(string(piped))}))
	}
	l.refresh(ballpark.RefreshOptions{Gone: ballpark.ForgetGone})
	l.gives(count, "38")
}

func TestOnlyFoldersBelowTheAddedPathAreColumns(t *testing.T) {
	l := newLab(t)
	l.parquet("region=backup/d/y=2025/a.parquet", "SELECT 'eu' AS region, 1 AS n")
	l.parquet("region=backup/d/stray.parquet", "SELECT 'us' AS region, 2 AS n")
	l.text("region=backup/d/y=2024/k=a%2Fb/c.csv", "region,n\nasia,3\n")
	l.parquet("region=backup/d/y=__HIVE_DEFAULT_PARTITION__/region=other/d.parquet", "SELECT 'own' AS region, 4 AS n")
	l.added("region=backup/d", "region=backup/d/y=2025/a.parquet")
	l.always("SELECT *, typeof(y) FROM t ORDER BY n", "eu 1 ∅ 2025 BIGINT; us 2 ∅ ∅ BIGINT; asia 3 a/b 2024 BIGINT; own 4 ∅ ∅ BIGINT")
	must(0, os.Rename(l.path("region=backup/d/y=2024"), l.path("region=backup/d/y=02")))
	l.always("SELECT y FROM t ORDER BY n", "2025; ∅; 02; ∅")
	l.parquet("region=backup/d/n=many/e.parquet", "SELECT 'eu' AS region")
	l.refuses("column n is", `"many"`)
}

func TestTimesWithAZoneAndNanoseconds(t *testing.T) {
	l := newLab(t)
	l.text("pandas.parquet", string(must(os.ReadFile("testdata/other-writers/nanoseconds-utc.parquet"))))
	l.added("pandas.parquet")
	l.gives(`SELECT epoch_us(date_trunc('minute', ts)), "ts:ns" FROM t WHERE v = 1`, "1767229200000000 1767229200000000001")
	must(0, l.DB.Drop(t.Context(), "t"))

	const hourly = "SELECT make_timestamp_ns(%d + i * 3600000000000)::TIMESTAMPTZ_NS AS ts, u(i, 0) AS x FROM range(%d) r(i)"
	l.parquet("d/a.parquet", fmt.Sprintf(hourly, 0, 50_000))
	must(0, l.tryAdd(ballpark.AddOptions{Budget: 10, Seed: new(uint64(1))}, "d"))
	l.Exec("CREATE VIEW t AS SELECT ts::TIMESTAMPTZ AS ts, x FROM " + duck.Text(l.path("d/a.parquet")))
	l.Truth = map[string]*duck.Result{}
	l.Estimated(claim("SELECT date_trunc('year', ts), avg(x) FROM t WHERE ts >= '1971-06-01' GROUP BY 1", 1, 0.2))
	l.gives("SELECT typeof(COLUMNS(*)) FROM t LIMIT 1", "TIMESTAMP WITH TIME ZONE DOUBLE")

	// The last instant of an hour stays in it, before 1970 too, and every row has all its digits.
	l.parquet("d/b.parquet", fmt.Sprintf(hourly, -1, 2))
	for range 2 {
		l.gives(`SELECT epoch_us(ts), "ts:ns" FROM t ORDER BY 2 LIMIT 3`, "-1 -1; 0 0; 3599999999 3599999999999")
		answer := l.Query(`SELECT count("ts:ns") FROM t ERROR WITHIN 5%`)
		if !testlab.CellRight(answer.Rows[0][0], answer.Bounds[0][0], int64(50_002), 0.05) {
			t.Errorf("got %v", answer.Rows)
		}
		l.refresh(ballpark.RefreshOptions{})
	}
}
