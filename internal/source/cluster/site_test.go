package cluster_test

import (
	"flag"
	"testing"

	home "github.com/ballpark-sql/ballpark/internal/source/cluster"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/scantest"
	"github.com/ballpark-sql/ballpark/internal/scan/sqlscan"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
)

// Each scan is a round trip, so fewer random requests are drawn, unless -rapid.checks asks for more.
func init() { _ = flag.Set("rapid.checks", "12") }

func TestScannerSuite(t *testing.T) {
	cluster := trinotest.New(t)
	place := &scantest.Place{
		// Trino has no infinite times, and the test catalog keeps microseconds.
		Changes: "if(isfinite(ts), ts, NULL) AS ts, nanos::TIMESTAMP AS nanos",
		Load: func(engine *duck.Engine, rows string) (*catalog.Snapshot, site.Site) {
			remote := &catalog.Remote{URL: cluster.URL, Table: cluster.Load(trinotest.Hive, "awkward", rows).Name, Schema: cluster.Schema(trinotest.Hive)}
			now, err := cluster.Register(t.Context(), &catalog.Table{Name: "t", Remote: remote})
			if err != nil {
				t.Fatal(err)
			}
			return now, home.NewSite(home.Config{Cluster: cluster.Cluster, Engine: engine, Binder: binding.New(engine), Lookups: &home.Lookups{}, Find: func(string) *catalog.Snapshot { return nil }}, now)
		},
	}
	scantest.Run(t, place, func(*duck.Engine) scan.Scanner { return sqlscan.New() })
}
