package main

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/driver"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/testbed/shop"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

func quantile[T time.Duration | float64](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1)+0.5)]
}

func microseconds(d time.Duration) string { return render.Count(d.Microseconds()) + " µs" }

// interfaces sends the same small queries through the Go API and each interface in turn.
func (b *bench) interfaces() {
	db, s := b.open(), b.serve()
	defer func() { s.stop(); check(db.Close()) }()
	pool := sql.OpenDB(driver.NewConnector(db, ballpark.Settings{}))
	ways := []struct {
		name  string
		query client
	}{
		{"Go API", func(sql string) error { _, err := db.Query(b.ctx, sql); return err }},
		{"database/sql", func(sql string) error { return drainRows(pool.QueryContext(b.ctx, sql)) }},
		{"HTTP", s.overHTTP()},
		{"Postgres, simple", s.overPostgres(pgx.QueryExecModeSimpleProtocol)},
		{"Postgres, extended", s.overPostgres(pgx.QueryExecModeExec)},
		{"Postgres, described first", s.overPostgres(pgx.QueryExecModeDescribeExec)},
	}

	const untimed, runs = 100, 1000
	heading("What an interface adds, ERROR WITHIN "+b.error, "query", "interface", "median", "median added", "90th percentile added")
	for _, n := range []int{1, 6} {
		times, added := make([][]time.Duration, len(ways)), make([][]time.Duration, len(ways))
		for run := range untimed + runs {
			sql := events.Dashboard()[n-1].Fill(b.rng) + " ERROR WITHIN " + b.error
			took := make([]time.Duration, len(ways))
			for _, i := range b.rng.Perm(len(ways)) { // so that none always finds the caches as another left them
				took[i] = timed(func() { check(ways[i].query(sql)) })
			}
			for i := 0; i < len(ways) && run >= untimed; i++ {
				times[i] = append(times[i], took[i])
				added[i] = append(added[i], took[i]-took[0])
			}
		}
		for i, way := range ways {
			row(n, way.name, microseconds(quantile(times[i], 0.5)),
				microseconds(quantile(added[i], 0.5)), microseconds(quantile(added[i], 0.9)))
		}
	}
}

func drainRows(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	values := make([]any, len(must(rows.Columns())))
	for i := range values {
		values[i] = new(any)
	}
	for rows.Next() {
		check(rows.Scan(values...))
	}
	return rows.Err()
}

// interim times the first server-sent event of each query of the suite.
func (b *bench) interim() {
	s := b.serve()
	defer s.stop()
	heading("The first answer over HTTP", "clause", "median", "90th percentile", "slowest", "within 50 ms", "was an interim answer")
	for _, clause := range []string{"ERROR WITHIN 5%", "ERROR WITHIN 1%", "ERROR WITHIN 0.1%", "WITHIN 2 SECONDS"} {
		var times []time.Duration
		var prompt, interims int
		for _, template := range s.warmUp(" ERROR WITHIN 5%") {
			for run := range warmUps + b.runs {
				took, interim := s.firstEvent(template.Fill(b.rng) + " " + clause)
				time.Sleep(20 * time.Millisecond)
				if run < warmUps { // the pause lets the query that was left stop
					continue
				}
				times = append(times, took)
				if took <= 50*time.Millisecond {
					prompt++
				}
				if interim {
					interims++
				}
			}
		}
		row("`"+clause+"`", quantile(times, 0.5), quantile(times, 0.9),
			quantile(times, 1), fmt.Sprintf("%d of %d", prompt, len(times)), interims)
	}
}

// postgres sends each query of two suites through the Go API and, as Postgres's SQL, through the server.
func (b *bench) postgres() {
	var dashboard, analyst []func() string
	for _, template := range b.suite {
		dashboard = append(dashboard, func() string { return template.Fill(b.rng) })
	}
	for _, q := range b.questions(shop.Analyst()) {
		analyst = append(analyst, func() string { return q.fills[b.rng.IntN(len(q.fills))] })
	}
	heading("What the Postgres port adds, at an error of "+b.error, "suite", "queries", "Go API",
		"Postgres", "median added", "within 0.5 ms", "the others")
	b.besideGo("dashboard", dashboard)
	b.newShop().besideGo("analyst", analyst)
}

// besideGo takes each query's median time both ways, once both processes have collected and loaded what the suite needs.
func (b *bench) besideGo(name string, suite []func() string) {
	db := b.open()
	ask := func(sql string) { must(db.Query(b.ctx, withError(sql, b.error))) }
	warm := func(ask func(string), pause func()) {
		for range 3 {
			for _, fill := range suite {
				ask(fill())
				pause()
			}
		}
	}
	warm(ask, func() { check(db.Collect(b.ctx)) })
	s := b.serve()
	defer func() { s.stop(); check(db.Close()) }()
	query := s.overPostgres(pgx.QueryExecModeExec)
	ways := []func(string){ask, func(sql string) { check(query(withError(sql, b.error))) }}
	warm(ways[1], func() { waitUntilIdle(s.processorTime) })

	const untimed, runs = 10, 21
	var ours, theirs, added []time.Duration
	var others []string
	for n, fill := range suite {
		var took [2][]time.Duration
		var differences []time.Duration
		for run := range untimed + runs {
			sql := fill()
			for _, i := range b.rng.Perm(2) {
				took[i] = append(took[i], timed(func() { ways[i](sql) }))
			}
			differences = append(differences, took[1][run]-took[0][run])
		}
		ours, theirs = append(ours, quantile(took[0][untimed:], 0.5)), append(theirs, quantile(took[1][untimed:], 0.5))
		added = append(added, quantile(differences[untimed:], 0.5))
		if added[n] > 500*time.Microsecond {
			others = append(others, fmt.Sprintf("%d: %s on %s", n+1, render.Duration(added[n]), render.Duration(ours[n])))
		}
	}
	row(name, len(suite), geometricMean(ours), geometricMean(theirs), microseconds(quantile(added, 0.5)),
		len(suite)-len(others), strings.Join(others, "; "))
}
