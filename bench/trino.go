package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

var localRows = flag.Int64("local-rows", 1_000_000, "rows of each sample that the trino section keeps on this machine")

// A lake is the events as a Hive table, on the cluster that scripts/trino has started.
type lake struct {
	*bench
	*trino.Cluster
	db      *ballpark.DB
	options ballpark.AddOptions
}

// openLake samples the table unless that has been done. It gives nil if there is no cluster.
func (b *bench) openLake() *lake {
	url, schema := os.Getenv("BALLPARK_TRINO"), fmt.Sprint("hive.bench_", b.rows)
	if url == "" {
		fmt.Println("\nBALLPARK_TRINO is not set, so Trino is left out.")
		return nil
	}
	l := &lake{b, must(trino.Open(url)), must(ballpark.Open(b.store+"-trino", ballpark.Options{})),
		ballpark.AddOptions{Trino: ballpark.Trino{URL: url, Table: schema + ".events", SampleSchema: schema}}}
	var columns []string
	for _, column := range must(b.plain.Describe(b.ctx, "FROM events")) {
		holder, _ := trino.TypeFor(column.Type)
		columns = append(columns, duck.Name(column.Name)+" "+holder)
	}
	check(l.Exec(b.ctx, "CREATE SCHEMA IF NOT EXISTS "+schema))
	check(l.Exec(b.ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s.events (%s) WITH (external_location = %s)",
		schema, strings.Join(columns, ", "), trino.Text("file://"+must(filepath.Abs(b.data))))))
	if len(must(l.db.Tables())) == 0 {
		took, table := l.keep(0), must(l.db.Tables())[0]
		fmt.Printf("\nSampling on the cluster took %s, and stored %s rows in %s.\n",
			render.Duration(took), render.Count(table.SampleRows), render.Bytes(table.SampleBytes))
	}
	l.keep(0)
	return l
}

func (l *lake) close() {
	check(l.db.Close())
	l.Close()
}

// keep adds the table, with so many rows of each sample on this machine.
func (l *lake) keep(rows int64) time.Duration {
	l.options.Trino.LocalRows = &rows
	return timed(func() { must(l.db.Add(l.ctx, "events", nil, l.options)) })
}

// trips runs a query, and asks the cluster how many scans of samples that took.
func (l *lake) trips(sql string) (answer *ballpark.Answer, trips int64) {
	const log = " FROM system.runtime.queries"
	last, _ := must(l.Rows(l.ctx, "SELECT max(query_id)"+log))[0][0].(string)
	answer = must(l.db.Query(l.ctx, sql))
	trips, _ = must(l.Rows(l.ctx, "SELECT count(*)"+log+" WHERE query_id > "+trino.Text(last)+
		" AND query LIKE '%_steps_%' AND query NOT LIKE '%system.runtime%'"))[0][0].(int64)
	return answer, trips
}

// A trial is one query of the suite, with its exact answer from the cluster.
type trial struct {
	sql   string
	exact *ballpark.Answer
}

// trino runs the suite on the cluster's samples, and then the same queries with local copies of the small ones.
func (b *bench) trino() {
	l := b.openLake()
	if l == nil {
		return
	}
	defer l.close()
	trials := map[int][]trial{}
	for _, title := range []string{"Samples on Trino", "With " + render.Count(*localRows) + " local rows"} {
		if len(trials) > 0 {
			fmt.Printf("\nCopying the small samples took %s.\n", render.Duration(l.keep(*localRows)))
		}
		for range warmUps {
			for _, template := range b.suite {
				must(l.db.Query(b.ctx, withError(template.Fill(b.rng), b.error)))
			}
		}
		heading(title+", ERROR WITHIN "+b.error, "query", "exact", "Ballpark", "speed-up", "rows read", "most round trips", "ran exactly")
		var speedUps []float64
		var allTrips []int64
		wrong := 0
		for n, template := range b.suite {
			for len(trials[n]) < b.runs {
				sql := template.Fill(b.rng)
				trials[n] = append(trials[n], trial{sql, must(l.db.Query(b.ctx, sql))})
			}
			var ours, theirs []time.Duration
			var rows, trips []int64
			exactRuns := 0
			for _, t := range trials[n] {
				answer, scans := l.trips(withError(t.sql, b.error))
				ours = append(ours, answer.Stats.Elapsed)
				theirs = append(theirs, t.exact.Stats.Elapsed)
				rows = append(rows, max(1, answer.Stats.RowsRead))
				trips = append(trips, scans)
				if answer.Stats.Sample == "" {
					exactRuns++
				} else if _, covered := compare(answer, &duck.Result{Rows: t.exact.Rows}); !covered {
					wrong++
				}
			}
			speedUps = append(speedUps, float64(geometricMean(theirs))/float64(geometricMean(ours)))
			allTrips = append(allTrips, trips...)
			row(n, geometricMean(theirs), geometricMean(ours), speedUps[len(speedUps)-1],
				geometricMean(rows), slices.Max(trips), fmt.Sprintf("%d of %d", exactRuns, b.runs))
		}
		slices.Sort(allTrips)
		within, _ := slices.BinarySearch(allTrips, 4)
		fmt.Printf("\nGeometric mean speed-up: %.1fx. Runs with at most three round trips: %d of %d; the median is %d. "+
			"With a wrong bound or group: %d.\n",
			geometricMean(speedUps), within, len(allTrips), allTrips[len(allTrips)/2], wrong)
	}
}

// workers times a selective and a bulk query. Run it on clusters of different sizes.
func (b *bench) workers() {
	l := b.openLake()
	if l == nil {
		return
	}
	defer l.close()
	workers := must(l.Rows(b.ctx, "SELECT count(*) FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'"))[0][0]
	heading(fmt.Sprint("Workers: ", workers), "query", "exact", "ERROR WITHIN "+b.error, "ERROR WITHIN 1%")
	for _, query := range [][2]string{
		{"selective", "SELECT avg(latency) FROM events WHERE city = 'city_20'"},
		{"bulk", "SELECT os, cdn, avg(latency) FROM events WHERE ts >= '2026-02-01' GROUP BY os, cdn"},
	} {
		cells := []any{query[0]}
		for _, sql := range []string{query[1], withError(query[1], b.error), withError(query[1], "1%")} {
			var times []time.Duration
			for range warmUps + b.runs {
				times = append(times, must(l.db.Query(b.ctx, sql)).Stats.Elapsed)
			}
			cells = append(cells, geometricMean(times[warmUps:]))
		}
		row(cells...)
	}
}
