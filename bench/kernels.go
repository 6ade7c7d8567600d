package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/resident"
	"github.com/ballpark-sql/ballpark/internal/scan/sqlscan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// baseSource is the whole base sample of the events.
func (b *bench) baseSource() *scan.Source {
	check(b.open().Close())
	store := catalog.Store{Dir: b.store}
	version := store.Version(must(store.Read()).Table("events").Samples)
	samples := must(version.Read())
	base := samples.Base()
	return &scan.Source{Dir: version.Dir, Segments: base.Segments, Columns: samples.Columns, Distinct: samples.Distinct, Family: base}
}

// timeScan averages latency over all of a source, by a key and under a filter, once its vectors are loaded.
func (b *bench) timeScan(source *scan.Source, config resident.Config, key, filter string) (took time.Duration, examined int64) {
	config.MemoryBytes, config.Eager = 8<<30, true
	scanner := resident.New(b.plain, sqlscan.New(), config)
	request := &scan.Request{Source: source, Keys: []*syntax.Expr{syntax.Col(key)}, Measures: []scan.Measure{{Expr: syntax.Col("latency")}}}
	if filter != "" {
		query, _ := must(syntax.Read("SELECT 1 FROM events WHERE " + filter)).(*syntax.Query)
		request.Filter = must(query.Parse(b.ctx, b.plain)).Where.Conjuncts()
	}
	var times []time.Duration
	for range 1 + 4*b.runs {
		times = append(times, timed(func() { examined = must(scanner.Open(request).Scan(b.ctx, scan.Everything)).Rows }))
	}
	return geometricMean(times[1:]), examined
}

// kernels times the resident scanner alone: on one core, and then with and without bitmaps.
func (b *bench) kernels() {
	source := b.baseSource()
	rows := float64(source.Rows(scan.Everything.Span))
	defer b.startProfile()()
	heading("Scanning the base sample on one core", "average by", "filter", "a row")
	for _, c := range [][2]string{{"os", ""}, {"os", "cdn <> 'cdn_3'"}, {"os", "latency > 100"}, {"city", ""}} {
		took, _ := b.timeScan(source, resident.Config{Threads: 1}, c[0], c[1])
		row(c[0], c[1], fmt.Sprintf("%.2f ns", float64(took)/rows))
	}

	heading("Scanning it with and without bitmaps", "filter", "selects", "without", "with", "speed-up")
	for _, filter := range []string{"city = 'city_131'", "city = 'city_260' OR city = 'city_262'", "customer = 21 AND cdn = 'cdn_3'"} {
		without, _ := b.timeScan(source, resident.Config{Threads: runtime.GOMAXPROCS(0), NoIndexes: true}, "os", filter)
		with, examined := b.timeScan(source, resident.Config{Threads: runtime.GOMAXPROCS(0)}, "os", filter)
		row("`"+filter+"`", fmt.Sprintf("%.2f%%", 100*float64(examined)/rows),
			fmt.Sprintf("%.2f ms", without.Seconds()*1000), fmt.Sprintf("%.2f ms", with.Seconds()*1000), float64(without)/float64(with))
	}
}
