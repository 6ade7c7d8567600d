package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
)

// scratch makes an empty folder, and returns a function that removes it.
func (b *bench) scratch() (dir string, remove func()) {
	dir = must(filepath.Abs(must(os.MkdirTemp(b.dir, "scratch"))))
	return dir, func() { check(os.RemoveAll(dir)) }
}

// upkeep grows a table by 1%, and then by 200 small files with a refresh after each.
func (b *bench) upkeep() {
	dir, remove := b.scratch()
	defer remove()
	arrivals := filepath.Join(dir, "arrivals")
	check(os.Mkdir(arrivals, 0o777))
	check(b.plain.Exec(b.ctx, events.Macros))
	next := b.rows
	arrive := func(rows int64) {
		path := filepath.Join(arrivals, fmt.Sprint(next, ".parquet"))
		check(b.plain.Exec(b.ctx, fmt.Sprintf("COPY (FROM events(%d, %d, %d)) TO %s", next, rows, b.rows, duck.Text(path))))
		next += rows
	}
	build := func(name string) (db *ballpark.DB, took time.Duration) {
		db = must(ballpark.Open(filepath.Join(dir, name), ballpark.Options{}))
		return db, timed(func() {
			must(db.Add(b.ctx, "events", []string{b.data, arrivals}, ballpark.AddOptions{Seed: new(uint64(1))}))
		})
	}
	arrive(1)
	grown, add := build("grown")
	refresh := func() time.Duration {
		return timed(func() { must(grown.Refresh(b.ctx, "events", ballpark.RefreshOptions{})) })
	}

	arrive(b.rows / 100)
	took := refresh()
	heading("Refresh after 1% more rows", "first add", "refresh", "share")
	row(add, took, fmt.Sprintf("%.1f%%", 100*float64(took)/float64(add)))
	if b.appends == 0 {
		return
	}

	var refreshes []time.Duration
	for range b.appends {
		arrive(b.rows / 2000)
		refreshes = append(refreshes, refresh())
	}
	fresh, _ := build("fresh")
	var times [2][]time.Duration
	for round := range warmUps + b.runs {
		for _, template := range b.suite {
			sql := template.Fill(b.rng) + " ERROR WITHIN " + b.error
			for i, db := range []*ballpark.DB{grown, fresh} {
				if took := b.warmUp(db, sql).Stats.Elapsed; round >= warmUps {
					times[i] = append(times[i], took)
				}
			}
		}
	}
	heading(fmt.Sprintf("The suite after %d appends of 0.05%% each", b.appends), "typical refresh",
		"query, after appends", "query, fresh build", "ratio")
	row(geometricMean(refreshes), geometricMean(times[0]), geometricMean(times[1]),
		float64(geometricMean(times[0]))/float64(geometricMean(times[1])))
	check(grown.Close())
	check(fresh.Close())
}
