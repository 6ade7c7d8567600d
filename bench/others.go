package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// sales is a schema unlike that of events: in no order, with decimals, NULLs and text of high cardinality.
const sales = `SELECT DATE '2024-01-01' + (hash(i, 1) %% 730)::INT AS day, (hash(i * 7) %% 60)::INT AS store,
	['web', 'app', 'shop', 'phone'][1 + least(3, hash(i * 11) %% 7)::INT] AS channel,
	'sku-' || floor(20000 ^ (hash(i * 13) / 2e0 ^ 64))::INT AS sku,
	'https://shop.example/p/' || md5((hash(i * 17) %% 3000000)::TEXT) AS url, 1 + (hash(i * 19) %% 5)::INT AS quantity,
	((2 + i %% 3) * exp(3e0 * hash(i * 23) / 2e0 ^ 64 + length(channel) / 4))::DECIMAL(10, 2) AS price,
	if(hash(i * 29) %% 4 = 0, (hash(i * 31) %% 30) / 100, NULL) AS discount %s FROM range(%d, %d) r(i)`

var otherTables = []struct {
	name               string
	rows, files, extra int
}{{"20M rows", 20e6, 1, 0}, {"1.2M rows", 1.2e6, 1, 0}, {"200 columns", 1.5e6, 1, 192}, {"2,000 files", 10e6, 2000, 0}}

// In each feature's query, %d is a fresh number up to 50.
var features = [][3]string{
	{"error", "SELECT channel, sum(price * quantity), avg(discount) FROM sales WHERE store > %d GROUP BY 1", "ERROR WITHIN 5%"},
	{"time limit", "SELECT date_trunc('month', day), avg(price) FROM sales WHERE store <> %d GROUP BY 1", "WITHIN 50 MILLISECONDS"},
	{"order", "SELECT channel, avg(price) FROM sales WHERE store <> %d GROUP BY 1 ORDER BY 2", "PRESERVE ORDER RESOLUTION 2%"},
	{"quantile", "SELECT channel, median(price) FROM sales WHERE store <> %d GROUP BY 1", "ERROR WITHIN 5%"},
	{"join", "SELECT region, sum(price) FROM sales JOIN stores USING (store) WHERE day > DATE '2024-01-01' + %d GROUP BY 1",
		"ERROR WITHIN 5%"},
	{"search in text", "SELECT avg(price) FROM sales WHERE url LIKE '%%%d%%'", "ERROR WITHIN 5%"},
	{"top 10 of 20,000", "SELECT sku, sum(quantity) FROM sales WHERE store <> %d GROUP BY 1 ORDER BY 2 DESC LIMIT 10", "ERROR WITHIN 5%"},
	{"no clause", "SELECT channel, max(price) FROM sales WHERE store <> %d GROUP BY 1", ""},
}

// others times each feature through each interface, on tables unlike events.
func (b *bench) others() {
	heading("Other tables", "table", "feature", "DuckDB", "first run", "Go API", "HTTP", "Postgres", "piped", "one-shot", "speed-up")
	for i, table := range otherTables {
		if !b.chosen(i + 1) {
			continue
		}
		o := *b
		o.data, o.store = filepath.Join(b.dir, fmt.Sprint("sales-", i)), filepath.Join(b.dir, fmt.Sprint("store-sales-", i))
		o.makeSales(table.rows, table.files, table.extra)
		db, s := o.open(), o.serve()
		piped, closePipe := o.piped()
		ways := []client{
			func(sql string) error { _, err := db.Query(b.ctx, sql); return err },
			s.overHTTP(), s.overPostgres(pgx.QueryExecModeExec), piped,
			func(sql string) error { return o.command("query", sql).Run() },
		}
		for _, feature := range features {
			draw := func() string { return fmt.Sprintf(feature[1], 1+b.rng.IntN(50)) + " " }
			plain := b.timeRuns(1, func() { must(b.plain.Query(b.ctx, draw())) })
			first := b.warmUp(db, draw()+feature[2])
			cells := []any{table.name, feature[0], plain, first.Stats.Elapsed}
			if first.Stats.Sample == "" && feature[2] != "" {
				cells[1] = feature[0] + " (exact)"
			}
			var times []time.Duration
			for _, way := range ways {
				times = append(times, b.timeRuns(warmUps, func() { check(way(draw() + feature[2])) }))
				cells = append(cells, times[len(times)-1])
			}
			row(append(cells, float64(plain)/float64(times[0]))...)
		}
		closePipe()
		s.stop()
		check(db.Close())
	}
}

// timeRuns times some work after so many untimed runs.
func (b *bench) timeRuns(untimed int, work func()) time.Duration {
	times := make([]time.Duration, untimed+b.runs)
	for i := range times {
		times[i] = timed(work)
	}
	return geometricMean(times[untimed:])
}

// makeSales writes and adds the tables sales and stores, unless that has been done, and shows them to plain DuckDB.
func (b *bench) makeSales(rows, files, extra int) {
	paths := map[string]string{"sales": filepath.Join(b.data, "part-*.parquet"), "stores": filepath.Join(b.data, "stores.parquet")}
	db := must(ballpark.Open(b.store, ballpark.Options{}))
	if len(must(db.Tables())) < len(paths) {
		check(os.MkdirAll(b.data, 0o777))
		var more strings.Builder
		for c := range extra {
			fmt.Fprintf(&more, ", (hash(i * 256 + %d) %% %d)::INT AS extra%[1]d", c, 10+50*c)
		}
		for f := range files {
			path := strings.Replace(paths["sales"], "*", fmt.Sprint(f), 1)
			check(b.plain.Exec(b.ctx, "COPY ("+fmt.Sprintf(sales, &more, f*rows/files, (f+1)*rows/files)+") TO "+duck.Text(path)))
		}
		check(b.plain.Exec(b.ctx,
			"COPY (SELECT i::INT AS store, 'region ' || i % 6 AS region FROM range(60) r(i)) TO "+duck.Text(paths["stores"])))
		for name, path := range paths {
			took := timed(func() { must(db.Add(b.ctx, name, []string{path}, ballpark.AddOptions{})) })
			fmt.Fprintln(os.Stderr, "added", name, "in", render.Duration(took))
		}
	}
	check(db.Close())
	for name, path := range paths {
		check(b.plain.Exec(b.ctx, "CREATE OR REPLACE VIEW "+name+" AS FROM read_parquet("+duck.Text(path)+")"))
	}
}

// piped keeps one process reading statements, as the shell does without a terminal.
func (b *bench) piped() (_ client, stop func()) {
	cmd := b.command("query", "--format", "json")
	statements, answers := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	return func(sql string) error {
		must(fmt.Fprintln(statements, sql+";"))
		line, err := answers.ReadString('\n')
		if strings.HasPrefix(line, `{"error"`) {
			return errors.New(line)
		}
		return err
	}, func() { check(errors.Join(statements.Close(), cmd.Wait())) }
}
