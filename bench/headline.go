package main

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A contender answers the suite in one way. Each has a DB of its own, so no literal is familiar to it.
type contender struct {
	db     *ballpark.DB
	within string
	times  []time.Duration // of the present query
	exact  int
}

func (c *contender) run(b *bench, sql string) (answer *ballpark.Answer) {
	c.times = append(c.times, timed(func() { answer = must(c.db.Query(b.ctx, withError(sql, c.within))) }))
	check(c.db.Collect(b.ctx))
	if answer.Stats.Sample == "" {
		c.exact++
	}
	return answer
}

func (c *contender) cell() string {
	if c.exact > 0 {
		return fmt.Sprintf("%s (%d exact)", render.Duration(geometricMean(c.times)), c.exact)
	}
	return render.Duration(geometricMean(c.times))
}

// headline sets each exact run beside the same query at 5% and 1%, in a new process, and on a tenth of the rows.
func (b *bench) headline() {
	loose := &contender{db: b.open(), within: "5%"}
	tight := &contender{db: b.open(), within: "1%"}
	small := &contender{db: b.sized(b.rows / 10).open(), within: "5%"}
	contenders := []*contender{loose, tight, small}
	heading("The dashboard suite", "query", "DuckDB", "warm, 5%", "speed-up",
		"warm, 1%", "speed-up", "one-shot, 5%", "speed-up", "5% on a tenth of the rows")
	var speedUps [3][]float64
	var growth []float64
	var overruns []time.Duration
	wrong := 0
	for n, template := range b.suite {
		for _, c := range contenders {
			for range warmUps {
				c.run(b, template.Fill(b.rng))
			}
			c.times, c.exact = nil, 0
		}
		var plain, cold []time.Duration
		for i := range b.runs {
			sql := template.Fill(b.rng)
			var exact *duck.Result
			plain = append(plain, timed(func() { exact = must(b.plain.Query(b.ctx, sql)) }))
			for _, at := range b.rng.Perm(len(contenders)) { // the first finds the processor's caches cold
				if c, answer := contenders[at], contenders[at].run(b, sql); c != small {
					overruns = append(overruns, c.times[i]-plain[i]*115/100-5*time.Millisecond)
					if _, covered := compare(answer, exact); !covered {
						wrong++
						log.Printf("wrong at %s: %s", c.within, sql)
					}
				}
			}
			cold = append(cold, run(b.command("query", withError(sql, loose.within))))
		}
		cells := []any{n, geometricMean(plain)}
		for i, times := range [][]time.Duration{loose.times, tight.times, cold} {
			speedUps[i] = append(speedUps[i], float64(geometricMean(plain))/float64(geometricMean(times)))
			cells = append(cells, []any{loose.cell(), tight.cell(), geometricMean(cold)}[i], speedUps[i][len(speedUps[i])-1])
		}
		row(append(cells, small.cell())...)
		if loose.exact+small.exact == 0 {
			growth = append(growth, float64(geometricMean(loose.times))/float64(geometricMean(small.times)))
		}
	}
	for _, c := range contenders {
		check(c.db.Close())
	}
	slices.Sort(overruns)
	inTime, _ := slices.BinarySearch(overruns, 1)
	fmt.Printf("\nGeometric mean speed-ups: %.0fx warm at 5%%, %.0fx warm at 1%%, %.1fx one-shot. "+
		"Ten times the rows take %.2fx the time.\n",
		geometricMean(speedUps[0]), geometricMean(speedUps[1]), geometricMean(speedUps[2]), geometricMean(growth))
	fmt.Printf("Answers with a wrong bound or group: %d of %d. "+
		"Runs over 1.15x exact plus 5 ms: %d; the worst was %+.0f ms from that limit.\n",
		wrong, len(overruns), len(overruns)-inTime, slices.Max(overruns).Seconds()*1000)
}
