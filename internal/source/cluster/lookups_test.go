package cluster_test

import (
	"fmt"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	home "github.com/ballpark-sql/ballpark/internal/source/cluster"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
)

// Two of the files exist. The statements are as long as if all did.
func TestAMillionFilesHaveTheirIDs(t *testing.T) {
	cluster := trinotest.New(t)
	table := cluster.Load(trinotest.Hive, "t", "FROM range(1)")
	table.Append("FROM range(20)")
	table.Append("FROM range(300)")
	remote := &catalog.Remote{URL: cluster.URL, Table: table.Name, Schema: cluster.Schema(trinotest.Hive)}
	now, err := cluster.Register(t.Context(), &catalog.Table{Name: "t", Remote: remote})
	if err != nil {
		t.Fatal(err)
	}
	files := make(catalog.Files, 1_000_000)
	for i := range files {
		files[i] = catalog.File{ID: catalog.FileID(i), Path: fmt.Sprint(now.Files[0].Path, i)}
	}
	files[7].Path, files[len(files)-1].Path = now.Files[0].Path, now.Files[2].Path

	lookups := &home.Lookups{}
	at := home.NewSite(home.Config{Cluster: cluster.Cluster, Engine: cluster.Engine, Binder: binding.New(cluster.Engine), Lookups: lookups}, now)
	reads := func(files catalog.Files, want string) {
		t.Helper()
		rows, err := at.Rows(t.Context(), `SELECT "ballpark:file", count(*) FROM `+at.Source(files, now.Columns)+" GROUP BY 1 ORDER BY 1")
		if err != nil || fmt.Sprint(rows) != want {
			t.Errorf("got %v, %v; want %s", rows, err, want)
		}
	}
	reads(files, "[[7 1] [999999 300]]")

	// Another process may sweep a lookup away.
	some := files[:trino.MostInline+1]
	reads(some, "[[7 1]]")
	stored := func() [][]any { return cluster.Run("SHOW TABLES FROM %s LIKE 'ballpark%%'", remote.Schema) }
	for _, row := range stored() {
		cluster.Run("DROP TABLE %s.%s", remote.Schema, row[0])
	}
	reads(some, "[[7 1]]")
	if lookups.Drop(t.Context(), cluster.Cluster); len(stored()) > 0 {
		t.Errorf("%v are left", stored())
	}
}
