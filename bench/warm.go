package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// warmUps is how many untimed runs, with literals of their own, precede the timed ones.
const warmUps = 3

// warm runs the dashboard suite in one process.
func (b *bench) warm() {
	db := b.open()
	defer func() { check(db.Close()) }()
	defer b.startProfile()()
	heading("Warm, ERROR WITHIN "+b.error, comparisonColumns...)
	var speedUps []float64
	var all score
	for n, template := range b.suite {
		speedUps = append(speedUps, b.compareRuns(db, n, b.error, &all, func() string { return template.Fill(b.rng) }))
	}
	all.report()
	fmt.Printf("Geometric mean speed-up: %.1fx.\n", geometricMean(speedUps))
}

// A score counts what went wrong in some runs.
type score struct {
	runs, wrong  int
	late         []any
	worstOverrun time.Duration
}

func (t *score) report() {
	fmt.Printf("\nAnswers with a wrong bound or group: %d of %d.\n", t.wrong, t.runs)
	fmt.Printf("Runs over 1.25x exact plus 10 ms: %d %v; the worst was %+.0f ms from that limit.\n",
		len(t.late), t.late, t.worstOverrun.Seconds()*1000)
}

func overrun(took, exact time.Duration) time.Duration { return took - exact*5/4 - 10*time.Millisecond }

func withError(sql, within string) string {
	return strings.TrimRight(sql, "; \n") + " ERROR WITHIN " + within
}

var comparisonColumns = []string{"query", "DuckDB", "Ballpark", "speed-up", "rows read", "worst real error", "ran exactly", "first run"}

// warmUp runs a query, and waits for whatever that leaves to collect.
func (b *bench) warmUp(db *ballpark.DB, sql string) *ballpark.Answer {
	answer := must(db.Query(b.ctx, sql))
	check(db.Collect(b.ctx))
	return answer
}

// compareRuns warms a query up, times it, and prints its row. Each run draws fresh
// literals, and DuckDB then answers the same query, which gives the real error too.
func (b *bench) compareRuns(db *ballpark.DB, name any, within string, all *score, draw func() string) (speedUp float64) {
	var firstRun string
	for round := range warmUps {
		if answer := b.warmUp(db, withError(draw(), within)); round == 0 {
			firstRun = render.Duration(answer.Stats.Elapsed)
		}
	}
	var ours, theirs []time.Duration
	var rows []int64
	worst, exactRuns := 0.0, 0
	for range b.runs {
		sql := draw()
		var answer *ballpark.Answer
		var exact *duck.Result
		took := timed(func() { answer = must(db.Query(b.ctx, withError(sql, within))) })
		plain := timed(func() { exact = must(b.plain.Query(b.ctx, sql)) })
		ours = append(ours, took)
		theirs = append(theirs, plain)
		rows = append(rows, max(1, answer.Stats.RowsRead))

		all.runs++
		if answer.Stats.Sample == "" {
			exactRuns++
		} else if realError, covered := compare(answer, exact); covered {
			worst = max(worst, realError)
		} else {
			all.wrong++
		}
		over := overrun(took, plain)
		if over > 0 {
			all.late = append(all.late, name)
		}
		if all.runs == 1 || over > all.worstOverrun {
			all.worstOverrun = over
		}
	}
	speedUp = float64(geometricMean(theirs)) / float64(geometricMean(ours))
	row(name, geometricMean(theirs), geometricMean(ours), speedUp, geometricMean(rows),
		render.Percent(worst), fmt.Sprintf("%d of %d", exactRuns, b.runs), firstRun)
	return speedUp
}

// compare gives an answer's worst real error, and whether it has every group and bounds every value.
func compare(answer *ballpark.Answer, exact *duck.Result) (worst float64, covered bool) {
	id := func(row []any) string {
		key := slices.Clone(row)
		for c, value := range key {
			_, floating := value.(float64) // where the measures are not known, a sum may differ in its last digits
			if slices.Contains(answer.Measures, c) || answer.Measures == nil && floating {
				key[c] = nil
			}
		}
		return duck.Identity(key)
	}
	truth := map[string][]any{}
	for _, row := range exact.Rows {
		truth[id(row)] = row
	}
	covered = len(answer.Rows) == len(exact.Rows)
	for r, row := range answer.Rows {
		want, found := truth[id(row)]
		covered = covered && found
		for _, c := range answer.Measures {
			if !found {
				break
			}
			x, _ := ballpark.Float(want[c])
			estimate, _ := ballpark.Float(row[c])
			if bound := answer.Bounds[r][c]; bound != nil {
				worst = max(worst, math.Abs(estimate/x-1))
				covered = covered && bound.Lo <= x && x <= bound.Hi
			} else {
				covered = covered && math.Abs(estimate-x) <= 1e-9*math.Abs(x)
			}
		}
	}
	return worst, covered
}
