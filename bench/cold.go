package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
)

// cold measures first runs, on a store as add leaves it.
func (b *bench) cold() {
	dir, remove := b.scratch()
	defer remove()
	fresh := *b
	fresh.store = filepath.Join(dir, "store")
	run(fresh.command("add", "events", b.data))
	fresh.firstMedian()
	fresh.firstDeadlines()
	fresh.smallFiles(dir)
}

func cpuOf(cmd *exec.Cmd) time.Duration {
	run(cmd)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func (b *bench) firstMedian() {
	const sql = "SELECT ts::DATE, median(latency) FROM events GROUP BY 1"
	ours := cpuOf(b.command("query", withError(sql, b.error)))
	theirs := cpuOf(b.plainCommand("WITH events AS NOT MATERIALIZED (FROM " + duck.Text(filepath.Join(b.data, "*.parquet")) + ") " + sql))
	heading("A first median by day, as a command", "exact, CPU", "Ballpark, CPU", "ratio")
	row(theirs, ours, float64(ours)/float64(theirs))
}

// firstDeadlines asks ten shapes in turn for more than they can give in the time. It has no warm-up and no pause.
func (b *bench) firstDeadlines() {
	const limit, rounds = 50 * time.Millisecond, 10
	db := b.open()
	defer func() { check(db.Close()) }()
	var times []time.Duration
	met, refused := 0, 0
	for range rounds {
		for _, n := range []int{1, 2, 4, 5, 6, 9, 10, 12, 15, 19} {
			sql := fmt.Sprintf("%s ERROR WITHIN 0.001%% WITHIN %d MILLISECONDS", events.Dashboard()[n-1].Fill(b.rng), limit.Milliseconds())
			var err error
			took := timed(func() { _, err = db.Query(b.ctx, sql) })
			if failure, _ := errors.AsType[*ballpark.Error](err); failure != nil && failure.Code == ballpark.CodeDeadline {
				refused++
			} else if check(err); took <= limit {
				met++
			}
			times = append(times, took)
		}
	}
	heading("Ten shapes in a new process, at 0.001% within 50 ms", "in time", "no answer", "median", "slowest")
	row(fmt.Sprintf("%d of %d", met, len(times)), refused, quantile(times, 0.5), quantile(times, 1))
}

func (b *bench) smallFiles(dir string) {
	const files, rows = 300, 1000
	data := filepath.Join(dir, "small")
	check(os.Mkdir(data, 0o777))
	check(b.plain.Exec(b.ctx, events.Macros))
	for f := range files {
		path := filepath.Join(data, fmt.Sprint(f, ".csv"))
		check(b.plain.Exec(b.ctx, fmt.Sprintf("COPY (FROM events(%d, %d, %d)) TO %s", f*rows, rows, files*rows, duck.Text(path))))
	}
	took := run(b.command("add", "small", data))
	heading(fmt.Sprintf("Adding %d CSV files of %d rows", files, rows), "in all", "each")
	row(took, took/files)
}
