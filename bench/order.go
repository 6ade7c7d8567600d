package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
)

var rankings = []events.Template{
	"SELECT os, avg(latency) FROM events WHERE ts >= {day} GROUP BY os ORDER BY 2",
	"SELECT os, avg(latency) FROM events WHERE cdn = {cdn} GROUP BY os ORDER BY 2",
	"SELECT cdn, avg(latency) FROM events WHERE ts >= {day} GROUP BY cdn ORDER BY 2",
	"SELECT cdn, avg(latency) FROM events WHERE os = {os} GROUP BY cdn ORDER BY 2",
}

// order ranks systems and CDNs by latency.
func (b *bench) order() {
	db := b.open()
	defer func() { check(db.Close()) }()
	heading("Warm, PRESERVE ORDER", "query", "DuckDB", "Ballpark", "speed-up", "rows read", "wrong orders")
	var speedUps []float64
	for _, template := range rankings {
		for range 2 * warmUps {
			b.warmUp(db, template.Fill(b.rng)+" PRESERVE ORDER")
		}
		var ours, theirs []time.Duration
		var rows []int64
		wrong := 0
		for range b.runs {
			sql := template.Fill(b.rng)
			var answer *ballpark.Answer
			var exact *duck.Result
			ours = append(ours, timed(func() { answer = must(db.Query(b.ctx, sql+" PRESERVE ORDER")) }))
			theirs = append(theirs, timed(func() { exact = must(b.plain.Query(b.ctx, sql)) }))
			rows = append(rows, answer.Stats.RowsRead)
			if !slices.EqualFunc(answer.Rows, exact.Rows, func(x, y []any) bool { return x[0] == y[0] }) {
				wrong++
			}
		}
		speedUps = append(speedUps, float64(geometricMean(theirs))/float64(geometricMean(ours)))
		row(fmt.Sprintf("`%s`", template), geometricMean(theirs), geometricMean(ours),
			speedUps[len(speedUps)-1], geometricMean(rows), fmt.Sprintf("%d of %d", wrong, b.runs))
	}
	fmt.Printf("\nGeometric mean speed-up: %.1fx.\n", geometricMean(speedUps))
}
