package main

import (
	"bytes"
	_ "embed" // for the Python side
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/shop"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

var salesName = regexp.MustCompile(`\bsales\b`)

// views runs the analyst suite, warm, on its table and through a view of it.
func (b *bench) views() {
	b = b.newShop()
	db, session := b.openSession()
	defer func() { check(db.Close()) }()
	must(session.Query(b.ctx, "CREATE VIEW cleaned AS SELECT *, quantity * price AS gross FROM sales"))

	heading("The analyst suite through a view", "query", "plain", "through the view", "ratio")
	var ratios []float64
	var plainTotal, viewTotal time.Duration
	for _, q := range b.questions(shop.Analyst()) {
		const warmUps = 3
		var times [2][]time.Duration
		for run := range warmUps + b.runs {
			sql := q.fills[run%len(q.fills)]
			ways := [2]string{sql, salesName.ReplaceAllString(sql, "cleaned")}
			for _, way := range []int{run % 2, 1 - run%2} { // whichever is second finds its literals known
				times[way] = append(times[way], timed(func() { must(session.Query(b.ctx, ways[way])) }))
				check(db.Collect(b.ctx))
			}
		}
		plain, through := middle(times[0][warmUps:]), middle(times[1][warmUps:])
		plainTotal, viewTotal, ratios = plainTotal+plain, viewTotal+through, append(ratios, float64(through)/float64(plain))
		row(q.number, exactly(plain), exactly(through), ratios[len(ratios)-1])
	}
	fmt.Printf("\nGeometric mean %.3fx, and %.3fx in all; the worst is %.2fx.\n",
		geometricMean(ratios), float64(viewTotal)/float64(plainTotal), slices.Max(ratios))
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// exactly writes a time to a hundredth of a millisecond.
func exactly(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

//go:embed notebook.py
var pythonSide string

// frameQuery gives the rows that are taken into pandas.
const frameQuery = "SELECT sold_at, order_id, channel, quantity, discount FROM sales LIMIT 10_000_000"

// python times what the Python client adds to the suite, and a large result. It needs a python3 with pandas and pyarrow.
func (b *bench) python() {
	b = b.newShop()
	task := struct {
		Store, Error, Frame, Parquet string
		Runs                         int
		Suite                        [][]string
	}{Store: b.store, Error: b.error, Frame: frameQuery, Parquet: filepath.Join(b.dir, "frame.parquet"), Runs: b.runs}
	suite := b.questions(shop.Analyst())
	for _, q := range suite {
		task.Suite = append(task.Suite, q.fills)
	}
	b.collectFor(suite)
	var writing []time.Duration
	for range b.runs {
		writing = append(writing, timed(func() { check(b.plain.Exec(b.ctx, "COPY ("+frameQuery+") TO "+duck.Text(task.Parquet))) }))
	}
	defer func() { check(os.Remove(task.Parquet)) }()

	python := exec.Command("python3", "-c", pythonSide)
	python.Env = append(os.Environ(), "PYTHONPATH=clients/python/src", "BALLPARK_PROGRAM="+b.command().Path)
	python.Stdin, python.Stderr = bytes.NewReader(must(json.Marshal(task))), os.Stderr
	var report struct {
		Suite []struct {
			Rows                  int64
			Engine, Result, Frame time.Duration
		}
		Rows           int64
		Frame, Reading time.Duration
	}
	check(json.Unmarshal(must(python.Output()), &report))

	heading("The analyst suite through Python", "query", "rows", "in the engine", "more for .sql()", "more for .sql().df()")
	var results, frames []time.Duration
	for i, q := range report.Suite {
		results, frames = append(results, q.Result), append(frames, q.Frame)
		row(suite[i].number, q.Rows, exactly(q.Engine), exactly(q.Result), exactly(q.Frame))
	}
	fmt.Printf("\nA result takes %s more at the median, and %s at worst. A DataFrame takes %s and %s.\n",
		exactly(middle(results)), exactly(slices.Max(results)), exactly(middle(frames)), exactly(slices.Max(frames)))
	heading("Five columns into pandas", "rows", "DuckDB writes Parquet", "pandas reads it", "Ballpark", "ratio")
	row(report.Rows, middle(writing), report.Reading, report.Frame, float64(report.Frame)/float64(middle(writing)+report.Reading))
}

// collectFor leaves in the store what a long-lived process would collect for a suite.
func (b *bench) collectFor(suite []*question) {
	db := must(ballpark.Open(b.store, ballpark.Options{}))
	for _, q := range suite {
		must(db.Query(b.ctx, withError(q.fills[0], b.error)))
		check(db.Collect(b.ctx))
	}
	check(db.Close())
}

// summarize times the first SUMMARIZE of a new store, and later ones, each as a command.
func (b *bench) summarize() {
	b = b.newShop()
	exact := timed(func() { must(b.plain.Query(b.ctx, "SUMMARIZE sales")) })
	heading("SUMMARIZE on "+render.Count(b.rows)+" rows", "run", "DuckDB", "Ballpark", "speed-up")
	for i := range b.runs {
		ours := run(b.command("query", withError("SUMMARIZE sales", b.error)))
		row(i+1, exact, ours, float64(exact)/float64(ours))
	}
}
