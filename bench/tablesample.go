package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// tableSample sets Ballpark beside block sampling of a table in DuckDB's own format. That
// rival is told, free of charge, the least rate at which it is within 5% in 19 of 20 runs.
func (b *bench) tableSample() {
	db, path := b.open(), filepath.Join(b.dir, fmt.Sprint("native-", b.rows, ".duckdb"))
	defer func() { check(db.Close()) }()
	if _, err := os.Stat(path); err != nil {
		check(b.plain.Exec(b.ctx,
			"ATTACH "+duck.Text(path+".draft")+" AS draft; CREATE OR REPLACE TABLE draft.events AS FROM events; DETACH draft"))
		check(os.Rename(path+".draft", path))
	}
	check(b.plain.Exec(b.ctx, "ATTACH "+duck.Text(path)+" AS native (READ_ONLY)"))
	heading("Against TABLESAMPLE SYSTEM, at 5%", "query", "least rate", "TABLESAMPLE", "Ballpark", "speed-up")
	var speedUps []float64
	for n, template := range b.suite {
		for range warmUps {
			b.warmUp(db, withError(template.Fill(b.rng), "5%"))
		}
		var ours, theirs []time.Duration
		var rates []float64
		for range b.runs {
			sql := template.Fill(b.rng)
			var answer *ballpark.Answer
			ours = append(ours, timed(func() { answer = must(db.Query(b.ctx, withError(sql, "5%"))) }))
			rate, took := b.leastRate(sql, answer.Measures)
			rates = append(rates, rate)
			theirs = append(theirs, took)
		}
		speedUps = append(speedUps, float64(geometricMean(theirs))/float64(geometricMean(ours)))
		row(n, fmt.Sprintf("%.2g%%", 100*geometricMean(rates)), geometricMean(theirs), geometricMean(ours), speedUps[len(speedUps)-1])
	}
	fmt.Printf("\nGeometric mean speed-up: %.1fx.\n", geometricMean(speedUps))
}

// leastRate doubles the rate until it will do, and gives the median time there. At a rate of 1 that is the exact query's.
func (b *bench) leastRate(sql string, measures []int) (rate float64, took time.Duration) {
	whole := strings.Replace(sql, "FROM events", "FROM native.events", 1)
	exact := must(b.plain.Query(b.ctx, whole))
	for rate = math.Ldexp(1, -14); rate < 1; rate *= 2 {
		var times []time.Duration
		for misses := 0; misses < 2; {
			if len(times) == 20 {
				return rate, quantile(times, 0.5)
			}
			scale := duck.Number(1 / rate)
			sampled := strings.NewReplacer("sum(", scale+" * sum(", "count(", scale+" * count(",
				"FROM events", fmt.Sprintf("FROM native.events TABLESAMPLE %.12f%% (system, %d)", 100*rate, b.rng.Int32())).Replace(sql)
			var result *duck.Result
			times = append(times, timed(func() { result = must(b.plain.Query(b.ctx, sampled)) }))
			if !within(result, exact, measures, 0.05) {
				misses++
			}
		}
	}
	return 1, timed(func() { must(b.plain.Query(b.ctx, whole)) })
}

// within reports whether a result has every group, and every value within a relative error.
func within(result, exact *duck.Result, measures []int, tolerance float64) bool {
	answer := &ballpark.Answer{Rows: result.Rows, Measures: measures}
	anything := make([]*ballpark.Bound, len(result.Columns))
	for _, c := range measures {
		anything[c] = &ballpark.Bound{Lo: math.Inf(-1), Hi: math.Inf(1)}
	}
	for range result.Rows {
		answer.Bounds = append(answer.Bounds, anything)
	}
	worst, covered := compare(answer, exact)
	return covered && worst <= tolerance
}
