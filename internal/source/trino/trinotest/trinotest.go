// Package trinotest gives tests tables on a real cluster, which scripts/trino starts.
//
// The cluster must be on this machine, since DuckDB writes the files that it reads.
package trinotest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// The catalogs of the cluster.
const (
	Hive    = "hive"
	Iceberg = "iceberg"
	Delta   = "delta"
)

// A Lake is a schema of its own in each catalog, which is dropped when its test ends.
type Lake struct {
	*trino.Cluster
	URL string
	// Engine runs the queries whose rows are loaded.
	Engine *duck.Engine

	t       testing.TB
	name    string
	dir     string
	created map[string]bool
}

// New connects to the cluster at BALLPARK_TRINO.
func New(t testing.TB) *Lake {
	t.Helper()
	return connect(t, (*flock.Flock).RLock)
}

// Alone is New for a test that upsets the cluster. It waits until no other test, in any process, has a Lake.
func Alone(t testing.TB) *Lake {
	t.Helper()
	return connect(t, (*flock.Flock).Lock)
}

func connect(t testing.TB, take func(*flock.Flock) error) *Lake {
	t.Helper()
	l := &Lake{
		URL: slow.Needs(t, "BALLPARK_TRINO", "scripts/trino start"), t: t, name: "test_" + strings.ToLower(catalog.NewName()),
		dir: t.TempDir(), created: map[string]bool{},
	}
	turn := flock.New(filepath.Join(os.TempDir(), "ballpark-trino-"+catalog.Digest(l.URL)+".lock"))
	l.check(take(turn))
	t.Cleanup(func() { l.check(turn.Close()) })
	var err error
	l.Cluster, err = trino.Open(l.URL)
	l.check(err)
	l.Engine = duck.Open(duck.Config{})
	t.Cleanup(func() {
		for schema := range l.created {
			if err := l.Exec(context.Background(), "DROP SCHEMA "+schema+" CASCADE"); err != nil {
				t.Error(err)
			}
		}
		l.Close()
		l.Engine.Close()
	})
	return l
}

func (l *Lake) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// Run runs a statement of Trino's, and gives its rows.
func (l *Lake) Run(format string, args ...any) [][]any {
	l.t.Helper()
	rows, err := l.Rows(l.t.Context(), fmt.Sprintf(format, args...))
	l.check(err)
	return rows
}

// Schema names the lake's schema in a catalog, as catalog.schema.
func (l *Lake) Schema(catalog string) string {
	l.t.Helper()
	schema := catalog + "." + l.name
	if !l.created[schema] {
		l.Run("CREATE SCHEMA %s", schema)
		l.created[schema] = true
	}
	return schema
}

// A Table is one that a lake has loaded.
type Table struct {
	// Name is catalog.schema.table.
	Name string
	// Columns are the columns of the query, in DuckDB's types.
	Columns []duck.Column
	// Dir holds a Parquet file for each load. They are a Hive table's own files.
	Dir string

	lake    *Lake
	iceberg bool
	loads   int
}

// Load makes a table in a catalog, with the rows of a query of DuckDB's.
func (l *Lake) Load(catalog, name, query string) *Table {
	l.t.Helper()
	t := &Table{Name: l.Schema(catalog) + "." + name, Dir: filepath.Join(l.dir, catalog, name), lake: l, iceberg: catalog == Iceberg}
	var err error
	t.Columns, err = l.Engine.Describe(l.t.Context(), query)
	l.check(err)
	l.check(os.MkdirAll(t.Dir, 0o777))
	if t.iceberg {
		l.Run("CREATE TABLE %s (%s)", t.Name, t.definitions(false))
	}
	l.Run("CREATE TABLE %s (%s) WITH (external_location = %s)", t.files(), t.definitions(true), trino.Text("file://"+t.Dir))
	t.Append(query)
	return t
}

// files names the Hive table over Dir.
func (t *Table) files() string {
	if t.iceberg {
		return t.lake.Schema(Hive) + ".staged_" + filepath.Base(t.Dir)
	}
	return t.Name
}

// definitions lists the columns. Hive has no timestamps with zones, so those are staged in UTC.
func (t *Table) definitions(hive bool) string {
	var definitions []string
	for _, column := range t.Columns {
		if hive && column.Type == duck.TimestampTZ {
			column.Type = duck.Timestamp
		}
		holder, held := trino.TypeFor(column.Type)
		if !held {
			t.lake.t.Fatalf("Trino has no type for %s", column.Type)
		} else if !hive && (holder == "TINYINT" || holder == "SMALLINT") {
			holder = "INTEGER"
		}
		definitions = append(definitions, duck.Name(column.Name)+" "+holder)
	}
	return strings.Join(definitions, ", ")
}

// Append adds the rows of a query of DuckDB's, and gives the path of the file that it wrote.
func (t *Table) Append(query string) string {
	l := t.lake
	l.t.Helper()
	t.loads++
	name := fmt.Sprintf("part-%04d.parquet", t.loads)
	path := filepath.Join(t.Dir, name)
	l.check(l.Engine.Exec(l.t.Context(), "COPY ("+query+") TO "+duck.Text(path)))
	if t.iceberg {
		l.Run(`INSERT INTO %s SELECT * FROM %s WHERE "$path" LIKE '%%/%s'`, t.Name, t.files(), name)
	}
	return path
}

// Script runs scripts/trino on the cluster whose state is in BALLPARK_TRINO_DIR.
func Script(t testing.TB, args ...string) {
	t.Helper()
	slow.Needs(t, "BALLPARK_TRINO_DIR", "scripts/trino")
	_, source, _, _ := runtime.Caller(0)
	if output, err := exec.Command(filepath.Join(filepath.Dir(source), "../../../../scripts/trino"), args...).CombinedOutput(); err != nil {
		t.Errorf("scripts/trino %v: %v\n%s", args, err, output)
	}
}
