package lakes

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// chunkBytes is the size of the column chunks of the true table that meet a condition.
func (l *lab) chunkBytes(condition string) int64 {
	sql := fmt.Sprintf("SELECT sum(total_compressed_size)::BIGINT FROM parquet_metadata(%s) WHERE %s", duck.Text(l.Dir+"/t/**/*.parquet"), condition)
	return testbed.Must(l.Plain.Rows(l.Context(), sql))[0][0].(int64)
}

func TestABucketIsReadOnce(t *testing.T) {
	onEachServer(t, func(l *lab) {
		size := l.put("day=1/a", 300_000, testlab.Trips) + l.put("day=2/a b+c", 130_000, testlab.Trips)
		if got := l.fetches(func() { l.add(l.url("t"), sampled()) }); got != size {
			l.Errorf("add fetched %d bytes of %d", got, size)
		}
		testbed.Must(0, l.DB.ClearCache())
		l.reopen()
		if got := l.fetches(func() { l.Estimated(fareByPayment) }); got != 0 {
			l.Errorf("an estimate fetched %d bytes", got)
		}

		const footers = 2 * 32 << 10
		for _, c := range []struct{ sql, chunks string }{
			{"SELECT sum(fare), max(ts) FROM t", "path_in_schema IN ('fare', 'ts')"},
			{"SELECT sum(fare) FROM t WHERE id >= 250_000", "path_in_schema IN ('fare', 'id') AND row_group_id = 2"},
			{"SELECT sum(fare) FROM t WHERE day = 2", "path_in_schema = 'fare' AND file_name LIKE '%day=2%'"},
		} {
			testbed.Must(0, l.DB.ClearCache())
			var answer *ballpark.Answer
			got, needed := l.fetches(func() { answer = l.same("SELECT 1, * FROM (" + c.sql + ")") }), l.chunkBytes(c.chunks)
			if got == 0 || got > needed+footers || answer.Stats.BytesFetched != got {
				l.Errorf("%s fetched %d bytes, said %d, and needs %d", c.sql, got, answer.Stats.BytesFetched, needed)
			}
			l.reopen()
			if got := l.fetches(func() { l.Query(c.sql) }); got != 0 {
				l.Errorf("%s fetched %d bytes the second time", c.sql, got)
			}
		}

		more := l.put("day=3/a", 20_000, testlab.Trips)
		if got := l.fetches(func() { l.refresh() }); got != more {
			l.Errorf("refresh fetched %d bytes for a file of %d", got, more)
		}
		l.Estimated(fareByPayment)
		l.same("SELECT day, count(*), sum(seats) FROM t GROUP BY ALL")
		l.drop()
		if left := l.fetchedFiles(); len(left) > 0 {
			l.Errorf("drop left %v", left)
		}
	})
}

func (l *lab) fetchedFiles() []string {
	return testbed.Must(filepath.Glob(l.Dir + "/store/cache/fetched/*/*/*"))
}

func (l *lab) fetchedBytes() (bytes int64) {
	for _, path := range l.fetchedFiles() {
		if info, err := os.Stat(path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

func TestATableLargerThanTheCache(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	var size int64
	for i := range 12 {
		size += l.put(fmt.Sprintf("%02d", i), 30_000, strings.ReplaceAll(testlab.Trips, "(i,", fmt.Sprintf("(i + %d,", 30_000*i)))
	}
	options := ballpark.Options{CacheBytes: size * 3 / 2} // of which half is for fetched bytes
	l.DB = l.Open(options)

	ctx, interrupt := context.WithCancel(l.Context())
	var most int64
	add := sampled()
	add.Progress = func(string, float64) {
		most = max(most, l.fetchedBytes())
		if tables := testbed.Must(l.DB.Tables()); len(tables) > 0 && tables[0].Files >= 6 {
			interrupt()
		}
	}
	_, err := l.DB.Add(ctx, "t", []string{l.url("t/")}, add)
	l.says(err, "cancelled")
	saved := testbed.Must(l.DB.Tables())[0]

	l.DB = l.Open(options)
	var table *ballpark.Table
	if got := l.fetches(func() { table = l.add(l.url("t/"), add) }); got > size-saved.Bytes || saved.Bytes < size/3 || len(table.Notes) > 0 {
		t.Errorf("add fetched %d of %d bytes, of which %d had been sampled, and noted %v", got, size, saved.Bytes, table.Notes)
	}
	if total := l.link.Bytes.Load(); total > size*11/10 || most > options.CacheBytes/2 {
		t.Errorf("a table of %d bytes took %d, and up to %d on disk", size, total, most)
	}
	l.Estimated(fareByPayment)
	l.Estimated(testlab.NewClaim("SELECT country, count(*) FROM t GROUP BY ALL", 1, 0.05))
	if problems := testbed.Must(l.DB.Check(l.Context(), "t", ballpark.CheckOptions{})); len(problems) > 0 {
		t.Error(problems)
	}

	for _, bytes := range []int64{size / 4, -1} {
		testbed.Must(0, l.DB.ClearCache())
		l.DB = l.Open(ballpark.Options{CacheBytes: bytes})
		l.same("SELECT count(*), max(hash(COLUMNS(*))) FROM t")
		if got := l.fetchedBytes(); got > max(0, bytes/2) {
			t.Errorf("a cache of %d bytes has %d", bytes, got)
		}
	}
}

func TestAnInterruptedAddKeepsWhatItFetched(t *testing.T) {
	l := newLab(t)
	size := l.put("a", 100_000, testlab.Trips)
	ctx, interrupt := context.WithCancel(l.Context())
	options := sampled()
	options.Progress = func(stage string, _ float64) {
		if stage == "measuring ranges" {
			interrupt()
		}
	}
	_, err := l.DB.Add(ctx, "t", []string{l.url("t/")}, options)
	l.says(err, "cancelled")
	l.reopen()
	if got := l.fetches(func() { l.add(l.url("t/"), sampled()) }); got > size/10 {
		t.Errorf("the second add fetched %d of %d bytes", got, size)
	}
}

func TestWhichObjectsCount(t *testing.T) {
	onEachServer(t, func(l *lab) {
		l.put("y=2025/a", 1, "1 AS n")
		l.put("y=2026/é%[1]", 1, "10 AS n")
		l.put("y=a%2Fb*/c", 1, "100 AS n")
		l.put("_temporary/a", 1, "1000 AS n")
		l.parquet("t/y=2026/000000_0", "SELECT 10000 AS n")
		l.upload("t/y=2026/000000_0")
		l.parquet("tt/a.parquet", "SELECT 100000 AS n")
		l.upload("tt")
		l.putText("t/y=2025/b.csv", "n\n1000000\n")
		l.putText("t/_SUCCESS", "")
		l.putText("t/README", "words")
		for path, want := range map[string]string{
			"t": "1010111", "t/": "1010111", "t/y=2025/a.parquet": "1", "t/*/*.parquet": "111", "t/**/a.parquet": "1",
			"t/_temporary/": "1000", "t/_*/*": "1000", "t*/a.parquet": "100000", "t/y=202{5,6}": "1010011", "t/y=2026/é%[1].parquet": "10",
		} {
			l.add(l.url(path), ballpark.AddOptions{})
			l.gives("SELECT sum(n) AS "+duck.Name(path)+" FROM t", want)
			l.drop()
		}
		testbed.Must(0, l.tryAdd(l.url("t/y=2025/"), l.url("t")))
		l.gives("SELECT y, sum(n) FROM t GROUP BY ALL ORDER BY ALL", "2025,1000001;2026,10010;a/b*,100")

		l.says(l.tryAdd(l.url("none/")), "found no file at", l.url("none/"))
		l.says(l.tryAdd("s3://no-such-bucket/t/"), "no-such-bucket")
		l.says(l.tryAdd(l.Dir+"/t"), "in object storage; drop it first")
		l.says(l.tryAdd(l.Dir+"/t", l.url("t")), "all URLs or all on this machine")
		l.says(l.tryAdd("gs://lake/t"), "gs:// is not read")
		l.putText("bad/a.parquet", "this is no Parquet file")
		l.says(l.tryAdd(l.url("bad")), l.url("bad/a.parquet"), "not a Parquet file")
		l.putText("hudi/t/.hoodie/hoodie.properties", "a=b")
		l.putText("hudi/t/y=1/a.parquet", "a")
		for _, path := range []string{"hudi", "hudi/t", "hudi/t/y=1/", "hudi/t/y=1/a.parquet", "hudi/t/y*/*"} {
			l.says(l.tryAdd(l.url(path)), l.url("hudi/t")+" belongs to a Hudi table")
		}
	})
}

func TestChangesAreSeen(t *testing.T) {
	onEachServer(t, func(l *lab) {
		l.put("a", 10, "1 AS n")
		l.put("b", 10, "10 AS n")
		l.putText("t/c.csv", "n\n1000\n")
		l.add(l.url("t/"), ballpark.AddOptions{})
		l.gives("SELECT sum(n) FROM t", "1110")
		if before := l.link.Requests.Load(); l.Query("SELECT count(*) FROM t") != nil && l.link.Requests.Load() != before {
			l.Error("a second query waited for the store")
		}
		for _, change := range []struct {
			do   func()
			want string
		}{
			{func() { l.put("a", 10, "2 AS n") }, "1120"}, // of the same size
			{func() { l.putText("t/c.csv", "n\n2000\n") }, "2120"},
			{func() { l.remove("t/b.parquet") }, "2020"},
			{func() { l.remove("t/c.csv") }, "20"},
		} {
			change.do()
			l.reopen()
			l.gives("SELECT sum(n) FROM t", change.want)
			if backlogs := testbed.Must(l.DB.Backlogs(l.Context())); len(backlogs) != 1 {
				l.Errorf("the backlogs are %v", backlogs)
			}
			l.refresh()
			l.gives("SELECT sum(n) FROM t", change.want)
		}
		l.remove("t/a.parquet")
		l.reopen()
		l.fails("SELECT sum(n) FROM t", "lacks all the rows of its source")
	})
}

func TestListingsArePaged(t *testing.T) {
	slow.Test(t)
	onEachServer(t, func(l *lab) {
		for i := range 1001 {
			l.putText(fmt.Sprintf("t/m%04d.crc", i), "x")
		}
		l.put("a", 1, "1 AS n")
		l.put("z", 1, "2 AS n")
		l.add(l.url("t/"), ballpark.AddOptions{})
		l.gives("SELECT sum(n) FROM t", "3")
	})
}

func TestDamagedBytesAreFetchedAgain(t *testing.T) {
	l := newLab(t)
	l.put("a", 50_000, testlab.Trips)
	l.add(l.url("t/"), ballpark.AddOptions{})
	const all = "SELECT count(*), max(hash(COLUMNS(*))), sum(fare) FROM t"
	l.same(all)
	for _, spoil := range []func([]byte) []byte{
		func(data []byte) []byte { return data[:len(data)/2] },
		func(data []byte) []byte { return make([]byte, len(data)) },
		func(data []byte) []byte { return append([]byte{data[len(data)/2]}, data[:len(data)-1]...) },
	} {
		for _, path := range l.fetchedFiles() {
			if info := testbed.Must(os.Stat(path)); info.Mode()&fs.ModePerm != 0o600 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
			testbed.Must(0, os.WriteFile(path, spoil(testbed.Must(os.ReadFile(path))), 0))
		}
		if l.same(all).Stats.BytesFetched == 0 {
			t.Error("nothing was fetched")
		}
	}
}

func TestFilesOnTheWeb(t *testing.T) {
	l := newLab(t)
	l.Write("a", 200_000, testlab.Trips)
	l.file("t/rates.csv", "code;rate\n007;1,5\n")
	files := http.FileServer(http.Dir(l.Dir + "/t"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, name, _ := strings.Cut(r.URL.Path[1:], "/")
		switch r.URL.Path = "/" + name; kind {
		case "moved":
			http.Redirect(w, r, "/tagged/"+name+"?signature=hush", http.StatusFound)
			return
		case "tagged":
			w.Header().Set("ETag", `"1"`)
		case "whole":
			r.Header.Del("Range")
		case "live":
			fmt.Fprintln(w, "a,b")
			return
		}
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	for _, kind := range []string{"/dated", "/tagged", "/moved"} {
		l.add(server.URL+kind+"/a.parquet", ballpark.AddOptions{})
		if got := l.same("SELECT payment, sum(seats) FROM t GROUP BY ALL").Stats.BytesFetched; got == 0 || got > l.chunkBytes("true")/4 {
			t.Errorf("%s: a query on two small columns fetched %d bytes", kind, got)
		}
		l.drop()
	}
	l.says(l.tryAdd(server.URL+"/whole/a.parquet"), "does not serve ranges")
	l.says(l.tryAdd(server.URL+"/live/a.csv"), "neither an ETag nor a time")
	l.says(l.tryAdd(server.URL+"/moved/none.parquet"), "found no file")
	l.says(l.tryAdd(server.URL+"/dated/"), "cannot be listed")
	l.add(server.URL+"/whole/rates.csv", ballpark.AddOptions{})
	l.gives("FROM t", "007,1.5")
}
