// Package lakes tests tables in object storage, and Delta and Iceberg tables, through the public API.
package lakes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/mount"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/bucket"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// A lab has a bucket too, which its DB reaches through a link.
type lab struct {
	*testlab.Lab
	bucket *bucket.Bucket
	link   *bucket.Link
	// top is the folder of the bucket that is the test's own.
	top string
}

// newLab uses a fake server.
func newLab(t *testing.T) *lab {
	server := bucket.Fake()
	t.Cleanup(server.Close)
	return labOn(t, server.URL, "lake")
}

// realLab uses the server of scripts/s3.
func realLab(t *testing.T, name string) *lab {
	return labOn(t, slow.Needs(t, bucket.RealServer, "scripts/s3 start"), name)
}

func onEachServer(t *testing.T, test func(*lab)) {
	t.Run("fake", func(t *testing.T) { test(newLab(t)) })
	t.Run("real", func(t *testing.T) { test(realLab(t, "lake")) })
}

func labOn(t *testing.T, endpoint, name string) *lab {
	if !mount.Supported {
		t.Skip("URLs are not read on this system")
	}
	link := testbed.Must(bucket.NewLink(endpoint, 0, 0))
	t.Cleanup(link.Close)
	for name, value := range bucket.Environment(link.URL) {
		t.Setenv(name, value)
	}
	return &lab{testlab.New(t), testbed.Must(bucket.Open(t.Context(), endpoint, name)), link, catalog.NewName() + "/"}
}

func (l *lab) url(key string) string { return l.bucket.URL(l.top + key) }

// upload copies a file or a folder of the lab's to the bucket.
func (l *lab) upload(name string) {
	testbed.Must(0, l.bucket.Upload(l.Context(), l.top+name, filepath.Join(l.Dir, name)))
}

// put is Write, in the bucket too. It gives the file's size.
func (l *lab) put(file string, rows int, items string) int64 {
	path := l.Write(file, rows, items)
	l.upload("t/" + file + ".parquet")
	return testbed.Must(os.Stat(path)).Size()
}

func (l *lab) putText(key, text string) {
	testbed.Must(0, l.bucket.Write(l.Context(), l.top+key, text))
}

func (l *lab) remove(key string) { testbed.Must(0, l.bucket.Delete(l.Context(), l.top+key)) }

// reopen replaces the DB, as a new process would.
func (l *lab) reopen() { l.DB = l.Open(ballpark.Options{}) }

// sampled are options with which a small table gets samples.
func sampled() ballpark.AddOptions { return ballpark.AddOptions{Budget: 10, Seed: new(uint64(1))} }

func (l *lab) add(path string, options ballpark.AddOptions) *ballpark.Table {
	l.Helper()
	table, err := l.DB.Add(l.Context(), "t", []string{path}, options)
	if err != nil {
		l.Fatalf("add %s: %v", path, err)
	}
	return table
}

func (l *lab) tryAdd(paths ...string) error {
	_, err := l.DB.Add(l.Context(), "t", paths, ballpark.AddOptions{})
	return err
}

func (l *lab) refresh() *ballpark.Table {
	l.Helper()
	table, err := l.DB.Refresh(l.Context(), "t", ballpark.RefreshOptions{})
	if err != nil {
		l.Fatalf("refresh: %v", err)
	}
	return table
}

func (l *lab) drop() { testbed.Must(0, l.DB.Drop(l.Context(), "t")) }

// fetches counts the bytes that pass the link during some work.
func (l *lab) fetches(work func()) int64 {
	before := l.link.Bytes.Load()
	work()
	return l.link.Bytes.Load() - before
}

// same demands that a query gives just what the plain DuckDB does.
func (l *lab) same(sql string) *ballpark.Answer {
	l.Helper()
	answer, truth := l.Query(sql), testbed.Must(l.Plain.Query(l.Context(), sql))
	if fault := testlab.RowsFault(answer, truth, 1, 0); fault != "" || len(answer.Rows) != len(truth.Rows) {
		l.Errorf("%s gave %d rows of %d: %s", sql, len(answer.Rows), len(truth.Rows), fault)
	}
	return answer
}

// gives demands some rows, with commas between values and semicolons between rows.
func (l *lab) gives(sql, want string) {
	l.Helper()
	answer := l.Query(sql)
	var rows []string
	for _, row := range answer.Rows {
		var cells []string
		for i, value := range row {
			cells = append(cells, answer.Columns[i].Text(value))
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	if got := strings.Join(rows, ";"); got != want {
		l.Errorf("%s gave %q, want %q", sql, got, want)
	}
}

// says demands an error with some words in it.
func (l *lab) says(err error, words ...string) {
	l.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			l.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

// fails demands that a query gives such an error, and no answer.
func (l *lab) fails(sql string, words ...string) {
	l.Helper()
	answer, err := l.DB.Query(l.Context(), sql)
	if l.says(err, words...); answer != nil {
		l.Errorf("%s gave %v", sql, answer.Rows)
	}
}

func (l *lab) tryQuery(sql string) error {
	_, err := l.DB.Query(l.Context(), sql)
	return err
}

// file writes one in the lab's folder, with the folders above it.
func (l *lab) file(name, text string) string {
	testbed.Must(0, os.MkdirAll(filepath.Dir(filepath.Join(l.Dir, name)), 0o777))
	return l.Save(name, text)
}

// parquet writes a query there, with some more options of COPY.
func (l *lab) parquet(name, query string, options ...string) {
	l.Exec("COPY (" + query + ") TO " + duck.Text(l.file(name, "")) + " (" + strings.Join(append(options, "FORMAT parquet"), ", ") + ")")
}

var fareByPayment = testlab.NewClaim("SELECT payment, avg(fare) FROM t GROUP BY ALL", 1, 0.05)
