package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/tpc"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// openTPC makes a suite's tables, and a store of them that is tuned for its queries with a budget of 50%.
func (b *bench) openTPC(suite tpc.Suite) (*ballpark.DB, []string) {
	name := fmt.Sprint(suite, "-", b.scale)
	data := filepath.Join(b.dir, name)
	tables, queries := must(suite.Generate(b.ctx, data, b.scale)), must(suite.Queries(b.ctx, b.plain))
	check(tpc.Expose(b.ctx, b.plain, data, tables))
	db := must(ballpark.Open(filepath.Join(b.dir, "store-"+name), ballpark.Options{}))
	if len(must(db.Tables())) == len(tables) {
		return db, queries
	}
	var sampled []string
	for _, table := range tables {
		if must(db.Add(b.ctx, table, []string{filepath.Join(data, table)}, ballpark.AddOptions{})).SampleRows > 0 {
			sampled = append(sampled, table)
		}
	}
	for _, table := range sampled {
		must(db.Tune(b.ctx, table, ballpark.TuneOptions{Budget: 0.5, Workload: queries}))
	}
	return db, queries
}

// tpcH times each query with fresh literals, at the error asked for, and the selective ones at 20% too.
func (b *bench) tpcH() {
	db, queries := b.openTPC(tpc.H)
	defer func() { check(db.Close()) }()
	defer b.startProfile()()
	headline := []int{1, 6, 12, 14}
	for _, within := range []string{b.error, "20%"} {
		heading(fmt.Sprintf("TPC-H at scale %g, ERROR WITHIN %s", b.scale, within), comparisonColumns...)
		var speedUps, every []float64
		var all score
		for i, query := range queries {
			if n := i + 1; b.chosen(n) && (within == b.error || slices.Contains([]int{5, 7, 8, 9, 19}, n)) {
				speedUp := b.compareRuns(db, n, within, &all, func() string { return tpc.Vary(n, query, b.rng) })
				every = append(every, speedUp)
				if slices.Contains(headline, n) {
					speedUps = append(speedUps, speedUp)
				}
			}
		}
		all.report()
		fmt.Printf("Geometric mean speed-up of all %d: %.1fx.\n", len(every), geometricMean(every))
		if len(speedUps) > 0 {
			fmt.Printf("Geometric mean speed-up of queries %v: %.1fx.\n", headline, geometricMean(speedUps))
		}
	}
}

// tpcDS runs each query as it is, and times it once it is warm.
func (b *bench) tpcDS() {
	db, queries := b.openTPC(tpc.DS)
	defer func() { check(db.Close()) }()
	heading(fmt.Sprintf("TPC-DS at scale %g, ERROR WITHIN %s", b.scale, b.error), "query",
		"DuckDB", "Ballpark", "speed-up", "first run", "ran exactly because")
	var estimated, late []int
	wrong := 0
	for i, query := range queries {
		if !b.chosen(i + 1) {
			continue
		}
		sql := withError(query, b.error)
		first := b.warmUp(db, sql)
		answer := first
		for range warmUps {
			answer = b.warmUp(db, sql)
		}
		var exact *duck.Result
		plain := timed(func() { exact = must(b.plain.Query(b.ctx, query)) })
		reason := ""
		for _, note := range answer.Notes {
			reason = strings.TrimPrefix(note.Text, "ran exactly: ")
		}
		if _, covered := compare(answer, exact); answer.Stats.Sample != "" {
			estimated = append(estimated, i+1)
			if !covered {
				wrong++
			}
		}
		if overrun(answer.Stats.Elapsed, plain) > 0 {
			late = append(late, i+1)
		}
		row(i+1, plain, answer.Stats.Elapsed, float64(plain)/float64(answer.Stats.Elapsed), first.Stats.Elapsed, reason)
	}
	fmt.Printf("\nAnswered without the files: %d, %v. With a wrong bound or group: %d.\nOver 1.25x exact plus 10 ms: %v.\n",
		len(estimated), estimated, wrong, late)
}

// shapes times quantiles and distinct counts on the events, in a store of their own.
func (b *bench) shapes() {
	db := must(ballpark.Open(b.store+"-keyed", ballpark.Options{}))
	defer func() { check(db.Close()) }()
	if len(must(db.Tables())) == 0 {
		must(db.Add(b.ctx, "events", []string{b.data}, ballpark.AddOptions{}))
		fmt.Printf("\nThe keyed sample took %s.\n",
			render.Duration(must(db.Query(b.ctx, "CREATE SAMPLE users ON events KEYED BY (user_id)")).Stats.Elapsed))
	}
	defer b.startProfile()()
	heading("Other shapes, ERROR WITHIN "+b.error, comparisonColumns...)
	var all score
	for i, shape := range [][2]string{
		{"p50 and p95", "SELECT os, median(latency), quantile_cont(latency, 0.95) FROM events WHERE ts >= '%s' GROUP BY os"},
		{"distinct users", "SELECT os, count(DISTINCT user_id) FROM events WHERE ts >= '%s' GROUP BY os"},
		{"standard deviation", "SELECT os, stddev(latency) FROM events WHERE ts >= '%s' GROUP BY os"},
		{"ratio of sums", "SELECT cdn, sum(revenue) / sum(bytes) FROM events WHERE ts >= '%s' GROUP BY cdn"},
		{"share of total", "SELECT os, sum(bytes) / sum(sum(bytes)) OVER () FROM events WHERE ts >= '%s' GROUP BY os"},
		{"rollup", "SELECT os, cdn, avg(latency) FROM events WHERE ts >= '%s' GROUP BY ROLLUP (os, cdn)"},
	} {
		if b.chosen(i + 1) {
			b.compareRuns(db, shape[0], b.error, &all, func() string {
				return fmt.Sprintf(shape[1], time.Date(2026, 1, 1+b.rng.IntN(28), b.rng.IntN(24), 0, 0, 0, time.UTC).Format(time.DateTime))
			})
		}
	}
	all.report()
}
