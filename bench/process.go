package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

func run(cmd *exec.Cmd) time.Duration {
	return timed(func() {
		if output, err := cmd.CombinedOutput(); err != nil {
			log.Fatalf("%v: %v\n%s", cmd.Args, err, output)
		}
	})
}

// add builds the store afresh with the real binary, beside DuckDB rewriting the table once.
func (b *bench) add() {
	check(os.RemoveAll(b.store))
	cmd := b.command("add", "events", b.data, "--seed", "1")
	took := run(cmd)
	rewritten := filepath.Join(b.dir, "rewritten.parquet")
	rewrite := timed(func() { check(b.plain.Exec(b.ctx, "COPY events TO "+duck.Text(rewritten))) })
	check(os.Remove(rewritten))

	db := b.open()
	table := must(db.Tables())[0]
	check(db.Close())
	heading("Add", "time", "DuckDB's rewrite", "ratio", "peak memory", "sample rows", "stored")
	row(took, rewrite, float64(took)/float64(rewrite), render.Bytes(peakMemory(cmd.ProcessState)), table.SampleRows,
		fmt.Sprintf("%s, %.1f%%", render.Bytes(table.SampleBytes), 100*float64(table.SampleBytes)/float64(table.Bytes)))
}

// oneShot starts a new process for every query, with the clause and without.
func (b *bench) oneShot() {
	check(b.open().Close())
	heading("One-shot process, ERROR WITHIN "+b.error, "query", "exact", "Ballpark", "speed-up")
	var speedUps []float64
	files := duck.Text(filepath.Join(b.data, "*.parquet"))
	for n, template := range b.suite {
		run(b.command("query", template.Fill(b.rng)+" ERROR WITHIN "+b.error)) // takes any census
		var ours, theirs []time.Duration
		for range b.runs {
			sql := template.Fill(b.rng)
			ours = append(ours, run(b.command("query", sql+" ERROR WITHIN "+b.error)))
			theirs = append(theirs, run(b.plainCommand("WITH events AS NOT MATERIALIZED (FROM "+files+") "+sql)))
		}
		speedUps = append(speedUps, float64(geometricMean(theirs))/float64(geometricMean(ours)))
		row(n, geometricMean(theirs), geometricMean(ours), speedUps[len(speedUps)-1])
	}
	fmt.Printf("\nGeometric mean speed-up: %.1fx.\n", geometricMean(speedUps))
}
