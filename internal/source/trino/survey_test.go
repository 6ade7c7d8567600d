package trino_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
)

// A watcher follows one table through some changes.
type watcher struct {
	*testing.T
	*trinotest.Lake
	table *catalog.Table
	now   *catalog.Snapshot
}

func watch(t *testing.T, lake *trinotest.Lake, name string) *watcher {
	w := &watcher{T: t, Lake: lake, table: &catalog.Table{Name: "t", Remote: &catalog.Remote{URL: lake.URL, Table: name}}}
	w.register()
	return w
}

func (w *watcher) register() {
	w.Helper()
	var err error
	if w.now, err = w.Register(w.Context(), w.table); err != nil {
		w.Fatal(err)
	}
}

// expect surveys the table, and checks the rows of its files.
func (w *watcher) expect(known, fresh, gone int64) {
	w.Helper()
	var err error
	if w.now, err = w.Survey(w.Context(), w.table, w.now); err != nil {
		w.Fatal(err)
	}
	if got, want := fmt.Sprint(w.now.Known.Rows(), w.now.Fresh.Rows(), w.now.Gone.Rows()), fmt.Sprint(known, fresh, gone); got != want {
		w.Fatalf("known, fresh and gone rows: got %s, want %s", got, want)
	}
}

// reads checks that Source gives just the rows of some files, each with its id.
func (w *watcher) reads(files, among catalog.Files) {
	w.Helper()
	got, want := map[any]any{}, map[any]any{}
	for _, row := range w.Lake.Run(`SELECT "ballpark:file", count(*) FROM (%s) GROUP BY 1`, trino.Source(w.now, among, "")) {
		got[row[0]] = row[1]
	}
	for _, f := range files {
		want[int64(f.ID)] = f.Rows
	}
	if !reflect.DeepEqual(got, want) {
		w.Errorf("rows by file: got %v, want %v", got, want)
	}
}

func TestHiveFilesAreFollowed(t *testing.T) {
	t.Parallel()
	lake := trinotest.New(t)
	table := lake.Load(trinotest.Hive, "t", "FROM range(1)")
	second := table.Append("FROM range(20)")
	w := watch(t, lake, table.Name)
	before := w.now
	if w.expect(21, 0, 0); w.now != before {
		t.Error("an unchanged table has a new snapshot")
	}

	third := table.Append("FROM range(300)")
	w.reads(w.now.Files, w.now.Files)
	many := slices.Clone(w.now.Files[1:])
	for i := range 10_000 {
		many = append(many, catalog.File{ID: catalog.FileID(100 + i), Path: fmt.Sprint(second, i)})
	}
	w.reads(many[:1], many)
	w.expect(21, 300, 0)
	if err := lake.Unchanged(t.Context(), w.table); err != nil {
		t.Errorf("after an append: %v", err)
	}

	if err := os.Rename(third, second); err != nil {
		t.Fatal(err)
	}
	if err := lake.Unchanged(t.Context(), w.table); err == nil {
		t.Error("a replaced file went unnoticed")
	}
	w.register()
	if ids := w.table.Files.IDs(); !slices.Equal(ids, []catalog.FileID{0, 2}) {
		t.Errorf("ids: %v", ids)
	}
	if err := os.Remove(second); err != nil {
		t.Fatal(err)
	}
	w.expect(1, 0, 300)
}

func TestIcebergFilesAreFollowed(t *testing.T) {
	t.Parallel()
	lake := trinotest.New(t)
	name := lake.Schema(trinotest.Iceberg) + ".t"
	lake.Run("CREATE TABLE %s WITH (partitioning = ARRAY['odd']) AS SELECT n, n %% 2 AS odd FROM UNNEST(sequence(1, 41)) AS _(n)", name)
	w := watch(t, lake, name)
	first := w.now.Remote.Snapshot

	lake.Run("DELETE FROM %s WHERE n = 1", name)
	w.reads(w.now.Files, w.now.Files)
	w.expect(20, 20, 0)
	w.register()
	lake.Run("INSERT INTO %s VALUES (100, 0)", name)
	w.expect(40, 1, 0)
	w.reads(w.now.Known, w.now.Known)

	// As many rows are hidden as before, but they are other rows.
	lake.Run("CALL iceberg.system.rollback_to_snapshot('%s', 't', %d)", strings.Split(name, ".")[1], first)
	lake.Run("DELETE FROM %s WHERE n = 3", name)
	w.expect(20, 20, 0)

	lake.Run("ALTER TABLE %s ADD COLUMN added date", name)
	w.expect(0, 40, 0)
	if rows := lake.Run("SELECT count(*), count(added) FROM (%s)", trino.Whole(w.now)); fmt.Sprint(rows) != "[[40 0]]" {
		t.Errorf("with a new column: %v", rows)
	}
}

func TestTablesWithoutFilesAreRefused(t *testing.T) {
	t.Parallel()
	lake := trinotest.New(t)
	schema := lake.Schema(trinotest.Hive)
	lake.Run("CREATE VIEW %s.v AS SELECT 1 AS n", schema)
	for name, want := range map[string]string{
		schema + ".v": "cannot be listed", "system.runtime.nodes": "cannot be listed", schema + ".absent": "does not exist", "absent.a.b": "'absent'",
	} {
		if err := lake.Locate(t.Context(), &catalog.Remote{Table: name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
