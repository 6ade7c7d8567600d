package ballpark_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// path is below the lab's folder. The folders above it exist.
func (l *lab) path(name string) string {
	path := filepath.Join(l.Dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	return path
}

func (l *lab) text(name, text string) string {
	l.path(name)
	return l.Save(name, text)
}

func (l *lab) parquet(name, query string) string {
	l.Exec("COPY (" + query + ") TO " + duck.Text(l.path(name)) + " (FORMAT parquet)")
	return l.path(name)
}

// tryAdd adds paths below the lab's folder to the table t.
func (l *lab) tryAdd(options ballpark.AddOptions, names ...string) error {
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(l.Dir, name))
	}
	_, err := l.DB.Add(l.Context(), "t", paths, options)
	return err
}

func (l *lab) added(names ...string) {
	l.Helper()
	if err := l.tryAdd(ballpark.AddOptions{}, names...); err != nil {
		l.Fatal(err)
	}
}

func (l *lab) addedWith(text ballpark.TextOptions, names ...string) {
	l.Helper()
	if err := l.tryAdd(ballpark.AddOptions{Text: text}, names...); err != nil {
		l.Fatal(err)
	}
}

// gives demands a query's rows, written with spaces between values and semicolons between rows.
func (l *lab) gives(sql, want string) {
	l.Helper()
	answer := l.Query(sql)
	var rows []string
	for _, row := range answer.Rows {
		var cells []string
		for c, value := range row {
			cells = append(cells, "∅")
			if value != nil {
				cells[c] = answer.Columns[c].Text(value)
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	if got := strings.Join(rows, "; "); got != want {
		l.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

// always is gives, before a refresh and after it.
func (l *lab) always(sql, want string) {
	l.Helper()
	l.gives(sql, want)
	l.refresh(ballpark.RefreshOptions{})
	l.gives(sql, want)
}

func (l *lab) says(err error, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			l.Errorf("the error %v lacks %q", err, part)
		}
	}
}

// refuses demands that both a query and a refresh fail, and say why.
func (l *lab) refuses(parts ...string) {
	l.Helper()
	_, err := l.DB.Query(l.Context(), "SELECT count(*) FROM t")
	l.says(err, parts...)
	_, err = l.DB.Refresh(l.Context(), "t", ballpark.RefreshOptions{})
	l.says(err, parts...)
}

func age(path string) { must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))) }

const (
	count    = "SELECT count(*) FROM t"
	tenRows  = "SELECT range AS n FROM range(10)"
	threeCSV = "n\n1\n2\n3\n"
)

func TestLakesAreRefused(t *testing.T) {
	l := newLab(t)
	for format, marker := range map[string]string{
		"Delta Lake": "_delta_log/00000000000000000000.json", "Iceberg": "metadata/00001-a.metadata.json",
		"Hudi": ".hoodie/hoodie.properties",
	} {
		l.parquet(format+"/t/data/y=1/a.parquet", tenRows)
		l.text(format+"/t/"+marker, "{}")
		for _, path := range []string{"", "t", "t/data", "t/data/y=1/a.parquet", "*/data/*/*.parquet"} {
			l.says(l.tryAdd(ballpark.AddOptions{}, format+"/"+path), format+" table", filepath.Join(format, "t"))
		}
	}
	l.parquet("acid/delta_0000001_0000001_0000/000000_0", tenRows)
	l.says(l.tryAdd(ballpark.AddOptions{}, "acid"), "transactional Hive")
	l.parquet("paimon/bucket-0/a.parquet", tenRows)
	for _, marker := range []string{"snapshot/snapshot-1", "manifest/manifest-0", "schema/schema-0"} {
		l.text("paimon/"+marker, "{}")
	}
	l.says(l.tryAdd(ballpark.AddOptions{}, "paimon"), "a Paimon table")
	l.parquet("pond/main/t/ducklake-01970b3c-1a2b-7c3d-8e4f-5a6b7c8d9e0f.parquet", tenRows)
	l.says(l.tryAdd(ballpark.AddOptions{}, "pond"), "a DuckLake table")

	l.parquet("plain/metadata/a.parquet", tenRows)
	l.added("plain")
	l.gives(count, "10")
	l.text("plain/_delta_log/00000000000000000000.json", "{}")
	l.refuses("Delta Lake")
}

func TestAFileCountsOnce(t *testing.T) {
	l := newLab(t)
	a, b := l.parquet("d/a.parquet", tenRows), l.text("d/b.csv", threeCSV)
	l.parquet("d/_temporary/0/a.parquet", tenRows)
	l.text("d/.staging/b.csv", threeCSV)
	must(0, errors.Join(os.Link(a, l.path("d/hard/a.parquet")), os.Link(b, l.path("d/hard/b.csv")), os.Symlink("..", l.path("d/hard/up"))))
	l.DB = must(ballpark.Open(l.path("d/store"), ballpark.Options{}))
	t.Cleanup(func() { must(0, l.DB.Close()) })
	must(0, l.tryAdd(ballpark.AddOptions{Budget: 10}, "d", "d/*/*.*", "d/*/*/*.parquet", "d/*"))
	must(0, os.CopyFS(l.path("d/backup"), os.DirFS(l.path("d/store"))))
	must(0, os.CopyFS(l.path("d/part/copies"), os.DirFS(l.path("d/store/copies"))))
	must(0, os.CopyFS(l.path("d/no spare"), os.DirFS(l.path("d/store"))))
	must(0, os.Remove(l.path("d/no spare/manifest.spare.json")))
	l.always(count, "13")

	l.added("d/_temporary/*/*.parquet") // as it was asked for
	l.gives(count, "23")
}

func TestTextIsKnownByItsContent(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	l.text("project/a.csv", "n\n1\n2\n-999\n")
	l.addedWith(ballpark.TextOptions{Nulls: []string{"-999"}}, "project/a.csv")
	const totals = "SELECT count(*), sum(n) FROM t"

	l.text("project/a.csv.gz", string(gzipped(must(os.ReadFile(l.path("project/a.csv"))))))
	must(0, os.Remove(l.path("project/a.csv")))
	l.always(totals, "3 3")

	must(0, os.Rename(l.path("project"), l.path("moved")))
	l.gives(totals, "3 3")
	l.added("moved")
	l.text("moved/b.csv", "n\n-999\n4\n") // the flags have moved too
	l.always(totals, "5 7")

	// A log is rotated after it has grown.
	l.text("moved/b.1.csv", "n\n-999\n4\n5\n")
	must(0, os.Remove(l.path("moved/b.csv")))
	l.always(totals, "6 12")

	// Another file with the same text is more rows.
	l.text("moved/c.csv", "n\n-999\n4\n5\n")
	l.always(totals, "9 21")
}

func TestMovedParquetIsAddedAgain(t *testing.T) {
	l := newLab(t)
	l.parquet("old/a.parquet", tenRows)
	l.added("old")
	must(0, os.Rename(l.path("old"), l.path("new")))
	l.refuses(l.path("old"), "--gone forget")
	l.added("new")
	l.always(count, "10")
}

func TestACopiedProjectHasItsOwnFiles(t *testing.T) {
	l, other := newLab(t), newLab(t)
	l.parquet("d/a.parquet", tenRows)
	l.text("d/b.csv", "n\n-999\n")
	l.addedWith(ballpark.TextOptions{Nulls: []string{"-999"}}, "d")
	must(0, os.CopyFS(other.Dir, os.DirFS(l.Dir)))
	other.text("d/c.csv", "n\n-999\n")
	other.added("d")
	other.always("SELECT count(*), count(n) FROM t", "12 10")
}

func TestRowsOfAFileThatIsGoneAreAskedAbout(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	a, b := l.text("d/a.csv", threeCSV), l.text("d/b.csv", "n\n4\n")
	l.text("d/c.csv", "n\n5\n")
	l.added("d")
	must(0, os.Remove(a))
	l.gives(count, "5")
	err := l.tryAdd(ballpark.AddOptions{}, "d")
	if question, ok := errors.AsType[ballpark.Undecided](err); !ok || !slices.Equal(question.Paths, []string{a}) || question.Rows != 3 {
		t.Errorf("add did not ask: %v", err)
	}
	l.refresh(ballpark.RefreshOptions{Gone: ballpark.KeepGone})
	must(0, os.Remove(b))
	l.refresh(ballpark.RefreshOptions{Gone: ballpark.ForgetGone})
	l.always(count, "4")

	// What was kept is neither replaced by another file of its name, nor doubled by its own return.
	l.text("d/a.csv", "n\n6\n")
	l.always(count, "5")
	l.text("d/back.csv", threeCSV)
	l.always(count, "5")
}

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

func TestFiltersPassOverFilesAndRowGroups(t *testing.T) {
	for _, root := range []string{"d", "above=1/d"} {
		l := newLab(t)
		for y := range 3 {
			l.Exec(fmt.Sprintf(`COPY (SELECT i, hash(i) AS padding, 7 AS file_index FROM range(20480) r(i))
				TO %s (ROW_GROUP_SIZE 2048)`, duck.Text(l.path(fmt.Sprintf("%s/z=x%%20y/Y=%d/a.parquet", root, y)))))
		}
		l.parquet(root+"/z=other/Y=9/a.parquet", "SELECT 5::BIGINT AS i")
		l.added(root)
		// Whatever reads the second half of this file, or any of that one, fails.
		whole := must(os.ReadFile(l.path(root + "/z=x%20y/Y=1/a.parquet")))
		for y, from := range map[int]int{1: len(whole) / 2, 2: 4} {
			damaged := slices.Clone(whole)
			copy(damaged[from:len(whole)*9/10], strings.Repeat("\xff", len(whole)))
			l.text(fmt.Sprintf("%s/z=x%%20y/Y=%d/a.parquet", root, y), string(damaged))
		}
		l.gives("SELECT sum(i), max(z) FROM t WHERE y = 1 AND i < 10", "45 x y")
		if _, err := l.DB.Query(t.Context(), "SELECT sum(i) FROM t WHERE y = 1"); err == nil {
			t.Error("the damage does not show")
		}
	}
}

func TestAnUnfinishedFileIsNotPartOfTheTable(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	whole := string(must(os.ReadFile(l.parquet("d/a.parquet", tenRows))))
	l.text("d/b.csv", threeCSV)
	l.added("d")
	unfinished := []string{l.text("d/c.parquet", whole[:len(whole)/2]), l.text("d/d.jsonl", `{"n": 1}`+"\n"+`{"n"`)}
	l.text("d/b.csv", "") // about to be written again
	l.always(count, "13")
	if !testlab.Noted(l.Query(count), ballpark.NoteChangedFiles) {
		t.Error("no note tells of them")
	}
	for _, path := range unfinished {
		age(path)
		l.refuses(path)
		must(0, os.Remove(path))
	}
	l.text("d/c.parquet", whole)
	l.text("d/b.csv", "n\n1\n")
	l.always(count, "21")
}

func TestAGrowingLogIsQueried(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	log := must(os.OpenFile(l.text("log.csv", "a,b\n1,1\n"), os.O_APPEND|os.O_WRONLY, 0))
	l.added("log.csv")
	must(log.WriteString("1,1\n"))
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				must(log.WriteString("1,1\n"))
			}
		}
	}()
	for range 3 {
		if row := l.Query("SELECT count(*), sum(b)::BIGINT FROM t").Rows[0]; row[0] != row[1] || row[0].(int64) < 2 {
			t.Errorf("got %v", row)
		}
	}
	close(done)
	<-stopped
	must(0, log.Close())
	l.gives(count, fmt.Sprint(len(must(os.ReadFile(log.Name())))/4-1))
}

func TestPinsOutliveTheirSamples(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	rows := func(items string) string { return "SELECT " + items + " FROM range(20000) r(i)" }
	l.parquet("one/a.parquet", rows("u(i, 0) AS spend"))
	l.parquet("two/a.parquet", rows(orders))
	must(0, l.tryAdd(ballpark.AddOptions{Budget: 10}, "one", "two"))
	l.only("CREATE SAMPLE towns ON t STRATIFIED BY (town) CAP 200", "CREATE SAMPLE buyers ON t KEYED BY (buyer)")
	pins := func(want string) {
		t.Helper()
		var got []string
		for _, s := range must(l.DB.Tables())[0].Samples {
			if s.Pinned {
				got = append(got, fmt.Sprint(s.Name, " ", s.Rows > 0))
			}
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}

	must(0, os.Rename(l.path("two"), l.path("away")))
	l.refuses(l.path("two"))
	l.refresh(ballpark.RefreshOptions{Gone: ballpark.ForgetGone})
	l.gives(count, "20000")
	pins("buyers false, towns false")
	l.Query("DROP SAMPLE buyers")
	l.parquet("one/b.parquet", rows(orders)+" LIMIT 2000")
	l.refresh(ballpark.RefreshOptions{})
	pins("towns true")

	must(0, l.tryAdd(ballpark.AddOptions{Budget: 1e-6}, "one"))
	pins("towns false")
	must(0, l.tryAdd(ballpark.AddOptions{Budget: 10}, "one"))
	pins("towns true")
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
