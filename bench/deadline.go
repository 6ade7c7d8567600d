package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// deadline runs the suite in turn under each time limit, 100 times.
func (b *bench) deadline() {
	db := b.open()
	defer func() { check(db.Close()) }()
	var templates []events.Template
	for _, template := range b.suite {
		templates = append(templates, template)
		for range warmUps {
			b.warmUp(db, template.Fill(b.rng)+" WITHIN 5 SECONDS")
		}
	}

	const runs = 100
	heading("Warm, with only a time limit", "limit", "met", "median", "slowest", "median of the widest bound", "ran exactly")
	for _, limit := range []time.Duration{50 * time.Millisecond, 200 * time.Millisecond, time.Second} {
		var times []time.Duration
		var margins []float64
		met, exact := 0, 0
		for i := range runs {
			sql := fmt.Sprintf("%s WITHIN %d MILLISECONDS", templates[i%len(templates)].Fill(b.rng), limit.Milliseconds())
			var answer *ballpark.Answer
			took := timed(func() { answer = must(db.Query(b.ctx, sql)) })
			margins = append(margins, widest(answer))
			times = append(times, took)
			if took <= limit {
				met++
			}
			if answer.Exact {
				exact++
			}
		}
		slices.Sort(times)
		slices.Sort(margins)
		row(limit, fmt.Sprintf("%d of %d", met, runs), times[runs/2], times[runs-1], "± "+render.Percent(margins[runs/2]), exact)
	}
}

// widest is the greatest half-width of an answer's bounds, as a share of the estimate.
func widest(answer *ballpark.Answer) (share float64) {
	for r, row := range answer.Bounds {
		for c, bound := range row {
			if x, _ := ballpark.Float(answer.Rows[r][c]); bound != nil {
				share = max(share, (bound.Hi-bound.Lo)/2/math.Abs(x))
			}
		}
	}
	return share
}
