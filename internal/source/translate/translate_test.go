package translate_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/testbed/tpc"
)

// Each line of these files is a query, and is shown with its translation or its refusal.
func TestText(t *testing.T) {
	l := newLab(t, nil, "UTC")
	l.define("t", read("table.sql"), "hive.web.t")
	for _, file := range []string{"testdata/plain", "testdata/refusals"} {
		datadriven.RunTest(t, file, func(_ *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for sql := range strings.Lines(d.Input) {
				translated, _, err := l.translate(sql)
				if err != nil {
					translated = err.Error()
				}
				fmt.Fprintln(&out, translated)
			}
			return out.String()
		})
	}
}

// tried makes an expression NULL where it fails, so that the engines must fail on the same rows.
func tried(exprs []string) []string {
	for i, e := range exprs {
		exprs[i] = "try(" + e + ")"
	}
	return exprs
}

func TestBothEnginesAgree(t *testing.T) {
	lake := trinotest.New(t)
	// Some columns are stored in types that this Hive has, and made anew as they are read.
	table := lake.Load(trinotest.Hive, "t", "SELECT * REPLACE (nanos::VARCHAR AS nanos, info.size AS info) FROM ("+read("table.sql")+")")
	made := map[string]string{"zoned": "with_timezone(zoned, 'UTC')", "nanos": "CAST(nanos AS TIMESTAMP(9))", "info": "CAST(ROW(info) AS ROW(size INTEGER))"}
	var items []string
	for _, column := range table.Columns {
		items = append(items, made[column.Name]+" "+duck.Name(column.Name))
	}
	run := func(name, zone string, test func(*lab)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, lake, zone)
			l.define("t", read("table.sql"), "SELECT "+strings.Join(items, ", ")+" FROM "+table.Name)
			test(l)
		})
	}
	const eachRow = "SELECT %s FROM t ORDER BY id"
	run("scalars", "UTC", func(l *lab) { l.agreeOn(tried(cases("scalars")), eachRow) })
	for _, zone := range []string{"UTC", "America/New_York"} {
		run("zoned in "+zone, zone, func(l *lab) { l.agreeOn(tried(cases("zoned")), eachRow) })
	}
	run("aggregates", "UTC", func(l *lab) { l.agreeOn(cases("aggregates"), "SELECT %s FROM t GROUP BY id %% 7 < 2 ORDER BY min(id)") })
	run("windows", "UTC", func(l *lab) { l.agreeOn(cases("windows"), eachRow) })
	run("queries", "UTC", func(l *lab) {
		for _, sql := range cases("queries") {
			l.agree(sql, false)
		}
	})
	run("rare text stops the query", "UTC", func(l *lab) {
		if _, err := l.differences("SELECT TRY_CAST('0x' || id AS INTEGER) FROM t", false); err == nil || !strings.Contains(err.Error(), "does not translate that form") {
			l.Error(err)
		}
	})
}

func TestTheDashboardAgrees(t *testing.T) {
	l := newLab(t, trinotest.New(t), "UTC")
	must(0, l.lake.Engine.Exec(t.Context(), events.Macros))
	l.load("events", "FROM events(0, 20000, 20000)")
	rng := rand.New(rand.NewPCG(1, 2))
	for _, template := range events.Dashboard() {
		l.agree(template.Fill(rng), true)
	}
}

func TestTPCHAgrees(t *testing.T) {
	l := newLab(t, trinotest.New(t), "UTC")
	dir := filepath.Join(t.TempDir(), "tpch")
	for _, name := range must(tpc.H.Generate(t.Context(), dir, 0.01)) {
		l.load(name, "FROM "+duck.Text(filepath.Join(dir, name, "*.parquet")))
	}
	for _, sql := range must(tpc.H.Queries(t.Context(), l.engine)) {
		l.agree(strings.TrimRight(sql, ";\n "), false)
	}
}

func BenchmarkFreshLiterals(b *testing.B) {
	l := newLab(b, nil, "UTC")
	must(0, l.engine.Exec(b.Context(), events.Macros))
	l.define("events", "FROM events(0, 1, 1)", "hive.web.events")
	rng, templates := rand.New(rand.NewPCG(1, 2)), events.Dashboard()
	for b.Loop() {
		if _, _, err := l.translate(templates[rng.IntN(len(templates))].Fill(rng)); err != nil {
			b.Fatal(err)
		}
	}
}
