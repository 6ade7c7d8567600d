package lakes

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// python runs the script of a format in the lab's folder. Given some tables, it only reads them.
func (l *lab) python(format string, tables ...string) {
	writers := slow.Needs(l, "BALLPARK_WRITERS", "scripts/s3 writers")
	slow.Test(l)
	script := append([]string{"testdata/write_" + format + ".py", l.Dir}, tables...)
	if output, err := exec.Command(filepath.Join(writers, format, "bin/python"), script...).CombinedOutput(); err != nil {
		l.Fatalf("%v: %s", err, output)
	}
}

// readsAsWritten demands that the table at a path has the rows and types of the file that a script has left for it.
func (l *lab) readsAsWritten(name, path string) {
	l.Helper()
	l.Know(filepath.Join(l.Dir, name+".parquet"))
	l.add(path, ballpark.AddOptions{})
	sql := "SELECT id AS " + name + ", * FROM t"
	l.same(sql)
	l.reopen()
	l.same(sql)
	l.drop()
}

func (l *lab) readsHereAndThere(names ...string) {
	l.Helper()
	for _, name := range names {
		l.readsAsWritten(name, filepath.Join(l.Dir, name))
		l.upload(name)
		l.readsAsWritten(name, l.url(name))
	}
}

func TestTablesOfDeltalake(t *testing.T) {
	l := realLab(t, "lake")
	l.python("delta")
	l.readsHereAndThere("history", "types", "partitions", "emptied")
}

func TestTablesOfPyiceberg(t *testing.T) {
	l := realLab(t, "lake")
	l.python("iceberg")
	l.readsHereAndThere("first", "second", "types", "empty")
	l.readsAsWritten("imported", filepath.Join(l.Dir, "imported"))
	l.upload("imported")
	l.says(l.tryAdd(l.url("imported")), "elsewhere.pq, which is not in the same kind of storage")
}
