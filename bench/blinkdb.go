package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// baseOnly makes a copy of the store in which the base family has the whole budget.
func (b *bench) baseOnly() (store string, remove func()) {
	check(b.open().Close())
	store, remove = b.scratch()
	check(os.CopyFS(store, os.DirFS(b.store)))
	for _, sample := range b.once(store, "SHOW SAMPLES").Rows[1:] {
		b.once(store, "DROP SAMPLE "+duck.Name(fmt.Sprint(sample[1])))
	}
	return store, remove
}

// once opens a store for one statement.
func (b *bench) once(store, sql string) *ballpark.Answer {
	db := must(ballpark.Open(store, ballpark.Options{OneShot: true}))
	defer func() { check(db.Close()) }()
	return must(db.Query(b.ctx, sql))
}

// rowsRead gives a query's cost once any census has been taken. It runs cold,
// since a warm process's bitmaps would hide how much of a sample is needed.
func (b *bench) rowsRead(store, sql string) int64 {
	b.once(store, sql)
	return b.once(store, sql).Stats.RowsRead
}

// families compares the default samples with the base family alone.
func (b *bench) families() {
	base, remove := b.baseOnly()
	defer remove()
	heading("Rows read, cold, at "+b.error, "query", "base family alone", "default samples", "fewer by")
	for _, sql := range []string{
		"SELECT avg(latency) FROM events WHERE city = 'city_1500'",
		"SELECT os, avg(latency) FROM events WHERE city = 'city_1500' GROUP BY os",
		"SELECT customer, avg(latency) FROM events GROUP BY customer",
		"SELECT customer, avg(latency) FROM events WHERE ts >= '2026-04-01' GROUP BY customer",
	} {
		alone, all := b.rowsRead(base, sql+" ERROR WITHIN "+b.error), b.rowsRead(b.store, sql+" ERROR WITHIN "+b.error)
		row("`"+sql+"`", alone, all, float64(alone)/float64(all))
	}
}

var paperErrors = []int{32, 16, 8, 4, 2}

// blinkDB reruns the experiments of the BlinkDB paper.
func (b *bench) blinkDB() {
	b.convergence()
	db := b.open()
	defer func() { check(db.Close()) }()
	var queries []string
	for _, template := range b.suite {
		queries = append(queries, template.Fill(b.rng))
	}
	b.askedError(db, queries)
	b.askedTime(db)
	zipf()
}

// convergence gives three designs the same budget, and one query over two columns.
func (b *bench) convergence() {
	store, remove := b.baseOnly()
	defer remove()
	const sql = "SELECT customer, os, avg(latency) FROM events WHERE customer >= 250 GROUP BY ALL ERROR WITHIN %d%%"
	cells := make([][]any, len(paperErrors))
	for i, percent := range paperErrors {
		cells[i] = []any{fmt.Sprint(percent, "%")}
	}
	for _, columns := range []string{"", "customer", "customer, os"} {
		if columns != "" {
			b.once(store, fmt.Sprintf("CREATE SAMPLE %s ON events STRATIFIED BY (%s)", duck.Name(columns), columns))
		}
		for i, percent := range paperErrors {
			var cell any = b.rowsRead(store, fmt.Sprintf(sql, percent))
			if cell.(int64) >= b.rows {
				cell = "exact"
			}
			cells[i] = append(cells[i], cell)
		}
		if columns == "customer" {
			b.once(store, "DROP SAMPLE customer")
		}
	}
	heading("Rows read at equal storage, for 50 rare customers by system", "error", "uniform", "by customer", "by customer and system")
	for _, line := range cells {
		row(line...)
	}
}

func (b *bench) askedError(db *ballpark.DB, queries []string) {
	truth := make([]*duck.Result, len(queries))
	for i, sql := range queries {
		truth[i] = must(b.plain.Query(b.ctx, sql))
	}
	heading("Asked against real error: each estimated answer's worst value", "asked", "least", "median", "greatest", "estimated", "wrong")
	for _, percent := range slices.Backward(paperErrors) {
		var errors []float64
		wrong := 0
		for i, sql := range queries {
			if answer := b.warmUp(db, fmt.Sprintf("%s ERROR WITHIN %d%%", sql, percent)); !answer.Exact {
				worst, covered := compare(answer, truth[i])
				errors = append(errors, worst)
				if !covered {
					wrong++
				}
			}
		}
		slices.Sort(errors)
		row(fmt.Sprint(percent, "%"), render.Percent(errors[0]),
			render.Percent(errors[len(errors)/2]), render.Percent(errors[len(errors)-1]),
			fmt.Sprintf("%d of %d", len(errors), len(queries)), wrong)
	}
}

func (b *bench) askedTime(db *ballpark.DB) {
	heading("Asked against real time", "asked", "least", "median", "greatest")
	for _, limit := range []time.Duration{160, 80, 40, 20, 10} {
		var times []time.Duration
		for round := range warmUps + 1 {
			for _, template := range events.Dashboard() {
				answer := b.warmUp(db, fmt.Sprintf("%s WITHIN %d MILLISECONDS", template.Fill(b.rng), limit))
				if round == warmUps {
					times = append(times, answer.Stats.Elapsed)
				}
			}
		}
		slices.Sort(times)
		row(limit*time.Millisecond, times[0], times[len(times)/2], times[len(times)-1])
	}
}

// zipf applies the builder's rule for strata to the paper's distribution, whose
// value of rank r has 1e9 / r^1.5 rows.
func zipf() {
	var sizes []int64
	total := 0.0
	for rank := 1.0; rank <= 1e6; rank++ {
		size := math.Round(1e9 / math.Pow(rank, 1.5))
		sizes = append(sizes, int64(size))
		total += size
	}
	heading("Share of a Zipf table that a stratified family stores", "cap", "the paper", "Ballpark's rule")
	for i, paper := range []string{"2.4%", "5.2%", "11.4%"} {
		f := &catalog.Family{Columns: []string{"value"}, Cap: int64(math.Pow10(4 + i))}
		sample.Shape(f, sizes[0])
		row(f.Cap, paper, fmt.Sprintf("%.2f%%", 100*sample.ExpectedRows(f, f.Deepest, sizes, []float64{1, 0})/total))
	}
}
