package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

var loadTime = flag.Duration("load", time.Minute, "how long each row of the load section runs")

const loadClients = 32

// A tally is what some clients saw.
type tally struct {
	times   []time.Duration
	errors  int
	elapsed time.Duration
}

func (t tally) rate() float64 { return float64(len(t.times)-t.errors) / t.elapsed.Seconds() }

// drive has each client run the suite in turn, with no pause, from a query of its own.
func (b *bench) drive(clients []client, templates []events.Template, ending string, seed uint64) (t tally) {
	var mu sync.Mutex
	var all sync.WaitGroup
	start := time.Now()
	for i, query := range clients {
		all.Go(func() {
			rng := rand.New(rand.NewPCG(seed, uint64(i)))
			for n := i; time.Since(start) < *loadTime; n++ {
				var err error
				sql := templates[n%len(templates)].Fill(rng) + ending
				took := timed(func() { err = query(sql) })
				mu.Lock()
				t.times = append(t.times, took)
				if err != nil {
					t.errors++
					if t.errors == 1 {
						log.Print("the first error: ", err)
					}
				}
				mu.Unlock()
			}
		})
	}
	all.Wait()
	t.elapsed = time.Since(start)
	return t
}

// load keeps 32 clients busy, half on each protocol, and then as many on plain DuckDB.
func (b *bench) load() {
	s := b.serve()
	bounded, limited := " ERROR WITHIN "+b.error, " WITHIN 200 MILLISECONDS"
	templates := s.warmUp(bounded, limited)
	var ours, theirs []client
	for range loadClients / 2 {
		ours = append(ours, s.overHTTP(), s.overPostgres(pgx.QueryExecModeExec))
	}
	for range loadClients {
		theirs = append(theirs, func(sql string) error { _, err := b.plain.Query(b.ctx, sql); return err })
	}

	seed := b.rng.Uint64()
	exact := b.drive(theirs, templates, "", seed)
	heading(fmt.Sprintf("%d clients for %v", loadClients, *loadTime), "clients", "queries",
		"errors", "a second", "against DuckDB", "median", "99th percentile", "slowest")
	report := func(name string, t tally) {
		row(name, int64(len(t.times)), t.errors, fmt.Sprintf("%.1f", t.rate()), t.rate()/exact.rate(),
			quantile(t.times, 0.5), quantile(t.times, 0.99), quantile(t.times, 1))
	}
	report("exact DuckDB", exact)
	report("`"+bounded[1:]+"`", b.drive(ours, templates, bounded, seed+1))
	report("`"+bounded[1:]+limited+"`", b.drive(ours, templates, bounded+limited, seed+2))

	var background sync.WaitGroup
	background.Go(func() { b.drive(ours, templates, bounded, seed+3) })
	report("one more, `"+limited[1:]+"`, beside the first load", b.drive([]client{s.overHTTP()}, templates, limited, seed+4))
	background.Wait()
	fmt.Printf("\nThe server's peak memory: %s.\n", render.Bytes(s.stop()))
}
