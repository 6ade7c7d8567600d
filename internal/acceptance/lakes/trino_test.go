package lakes

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/bucket"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// folderOf finds that of a table on the cluster, which is on this machine.
func folderOf(cluster *trinotest.Lake, table string) string {
	definition := cluster.Run("SHOW CREATE TABLE %s", table)[0][0].(string)
	return filepath.Clean(regexp.MustCompile(`location = 'file:([^']*)'`).FindStringSubmatch(definition)[1])
}

func TestTablesOfTrino(t *testing.T) {
	const rows = `SELECT n AS id, ARRAY['a b', 'x/y', NULL][1 + n %% 3] AS place, n / 4e0 AS a, n * 2e0 AS b,
		CAST(ROW(n, 'r') AS ROW(x BIGINT, y VARCHAR)) AS point, from_unixtime(n, 'UTC') AS seen FROM UNNEST(sequence(%d, %d)) AS _(n)`
	for format, properties := range map[string]string{
		trinotest.Iceberg: "format = 'PARQUET', partitioning = ARRAY['place']",
		trinotest.Delta:   "column_mapping_mode = 'id', partitioned_by = ARRAY['place']",
	} {
		t.Run(format, func(t *testing.T) {
			cluster, l := trinotest.New(t), newLab(t)
			table := cluster.Schema(format) + ".t"
			cluster.Run("CREATE TABLE %s WITH (%s) AS "+rows, table, properties, 1, 60)
			l.add(folderOf(cluster, table), ballpark.AddOptions{})
			const query = "SELECT id, place, a, b, point.x, seen FROM %s ORDER BY id"
			agrees := func(after string) {
				t.Helper()
				if got, want := l.Query(fmt.Sprintf(query, "t")).Rows, cluster.Run(query, table); len(got) != len(want) {
					t.Errorf("after %s there are %d rows, want %d", after, len(got), len(want))
				} else {
					for i := range got {
						if duck.Identity(got[i]) != duck.Identity(want[i]) {
							t.Fatalf("after %s: got %v, want %v", after, got[i], want[i])
						}
					}
				}
			}
			agrees("its creation")
			if format == trinotest.Delta { // which this Trino cannot change on a local disk
				return
			}
			for _, changes := range [][]string{
				{"DELETE FROM %s WHERE id %% 7 = 0"},
				{"INSERT INTO %s " + strings.Replace(rows, "%d, %d", "61, 70", 1), "UPDATE %s SET a = -a WHERE id %% 5 = 0"},
				{"ALTER TABLE %s DROP COLUMN a", "ALTER TABLE %s RENAME COLUMN b TO a", "ALTER TABLE %s ADD COLUMN b DOUBLE"},
			} {
				for _, change := range changes {
					cluster.Run(change, table)
				}
				l.reopen()
				agrees(changes[0])
				l.refresh()
			}
			l.drop()
			testbed.Must(0, l.bucket.Upload(l.Context(), l.top+"t", folderOf(cluster, table)))
			l.add(l.url("t"), ballpark.AddOptions{})
			agrees("an upload")
		})
	}
}

// onCluster is a lab whose true table is loaded into a catalog.
func onCluster(t *testing.T, catalog, more string) (*lab, *trinotest.Lake, ballpark.AddOptions) {
	cluster, l := trinotest.New(t), newLab(t)
	testbed.Must(0, cluster.Engine.Exec(t.Context(), testlab.Draws))
	table := cluster.Load(catalog, "trips", "SELECT ['cash', 'card'][1 + i % 2] AS payment, 10 + u(i, 1) AS fare"+more+" FROM range(30_000) r(i)")
	l.Know(table.Dir + "/*.parquet")
	return l, cluster, ballpark.AddOptions{Budget: 3, Trino: ballpark.Trino{URL: cluster.URL, Table: table.Name}}
}

func TestSamplesInAnotherKindOfCatalog(t *testing.T) {
	for from, to := range map[string]string{trinotest.Hive: trinotest.Iceberg, trinotest.Iceberg: trinotest.Hive} {
		t.Run(from, func(t *testing.T) {
			kind := map[string]string{trinotest.Hive: "TIMESTAMP", trinotest.Iceberg: "TIMESTAMPTZ"}[from]
			l, cluster, options := onCluster(t, from, ", "+kind+" '2026-01-01' + to_microseconds(i % 10) AS ts")
			options.Trino.SampleSchema = cluster.Schema(to)
			if table := testbed.Must(l.DB.Add(t.Context(), "t", nil, options)); table.SampleBytes == 0 {
				t.Fatalf("there are no samples: %v", table.Notes)
			}
			l.Estimated(testlab.NewClaim("SELECT payment, sum(fare) FROM t WHERE ts > '2026-01-01 00:00:00.000003' GROUP BY ALL", 1, 0.1))
		})
	}
}

// The cluster of these tests is older than FOR VERSION AS OF on Delta Lake. So a link stands in for
// a newer one: it takes that clause out, if it names the newest version, and fails any read without it.
func TestDeltaOnAClusterIsReadAtOneVersion(t *testing.T) {
	l, cluster, options := onCluster(t, trinotest.Hive, "")
	schema := cluster.Schema(trinotest.Delta)
	cluster.Run("CREATE TABLE %s.trips AS SELECT * FROM %s", schema, options.Trino.Table)
	options.Trino.Table, options.Trino.SampleSchema = schema+".trips", cluster.Schema(trinotest.Iceberg)
	_, err := l.DB.Add(t.Context(), "t", nil, options)
	l.says(err, "is a Delta Lake table", "add the table's folder without --trino")

	link := testbed.Must(bucket.NewLink(strings.Replace(cluster.URL, "ballpark@", "", 1), 0, 0))
	defer link.Close()
	var newest atomic.Int64
	link.Spoil(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		sql := string(testbed.Must(io.ReadAll(r.Body)))
		pinned := fmt.Sprint(`"trips" FOR VERSION AS OF `, newest.Load())
		if strings.Count(sql, `"trips"`) != strings.Count(sql, pinned) && !strings.HasPrefix(sql, "SHOW") && !strings.HasSuffix(sql, "LIMIT 0") {
			t.Errorf("a statement reads the table at another version: %s", sql)
		}
		sql = strings.ReplaceAll(sql, pinned, `"trips"`)
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(sql)), int64(len(sql))
		server.ServeHTTP(w, r)
	})
	options.Trino.URL = strings.Replace(link.URL, "://", "://ballpark@", 1)
	testbed.Must(l.DB.Add(t.Context(), "t", nil, options))
	l.Estimated(fareByPayment)

	testbed.Must(0, os.Symlink(folderOf(cluster, options.Trino.Table), l.Dir+"/d"))
	l.parquet("d/more.parquet", "SELECT 'cash' AS payment, 1e0 AS fare")
	l.commit(1, `{"commitInfo":{"version":1,"timestamp":1,"operation":"WRITE"}}`, l.change("add", "more.parquet", "", ""))
	newest.Add(1)
	l.reopen()
	l.gives("SELECT count(*) FROM t", "30001")
	if table := l.refresh(); table.Rows != 30_001 || len(table.Notes) > 0 {
		t.Errorf("the table has %d rows: %v", table.Rows, table.Notes)
	}
}
