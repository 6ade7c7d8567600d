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
