// Package testbed is a store with a few small tables, for the tests of the packages under the root.
// Beneath it are the tables and queries of the demo and the benchmarks.
package testbed

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/scan/sqlscan"
	"github.com/ballpark-sql/ballpark/internal/source"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/tables"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
)

// Trips is a select list for a table with a long tail of cities, a measure near zero, and a key of many values.
const Trips = `i AS id, i // 4 AS rider, floor(40 ^ u(i, 0))::INT AS city, ['card', 'cash'][1 + i % 2] AS payment,
	(1 + i % 3)::INT AS seats, 5 + 20 * u(i, 1) AS fare, u(i, 2) - 0.5 AS drift, TIMESTAMP '2026-01-01' + to_seconds(20 * i) AS ts`

// A Bed is an open store.
type Bed struct {
	T        *testing.T
	Dir      string
	Executor *exec.Executor
	Keeper   *upkeep.Keeper
}

// Must gives a value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// New opens an empty store, whose engine has u(i, k): the k-th uniform draw for row i.
func New(t *testing.T) *Bed {
	engine, dir := duck.Open(duck.Config{}), t.TempDir()
	t.Cleanup(engine.Close)
	Must(0, engine.Exec(t.Context(), "CREATE MACRO u(i, k) AS ((hash(i * 16 + k) >> 12)::DOUBLE + 0.5e0) / 4503599627370496e0"))
	store, binder := catalog.Store{Dir: filepath.Join(dir, "store")}, binding.New(engine)
	set := tables.New(store, source.New(store, engine, binder, dir, 0), engine)
	executor := &exec.Executor{
		StatisticBytes: func(*catalog.Snapshot) int64 { return 1 << 30 },
		Tables:         set, Engine: engine, Parser: syntax.NewParser(engine),
		Binder: binder, Scanner: sqlscan.New(), Threads: 2, ResultBytes: 1 << 30,
	}
	executor.Inline.Store(true)
	return &Bed{T: t, Dir: dir, Executor: executor, Keeper: &upkeep.Keeper{Tables: set, Engine: engine, Threads: 2}}
}

// Add writes "SELECT items" over so many rows i to a new file, and adds that to a table. With a budget it is sampled.
func (b *Bed) Add(name string, rows int, items string, budget float64) *Bed {
	ctx, path := b.T.Context(), filepath.Join(b.Dir, catalog.NewName()+".parquet")
	Must(0, b.Executor.Engine.Exec(ctx, fmt.Sprintf("COPY (SELECT %s FROM range(%d) r(i)) TO %s", items, rows, duck.Text(path))))
	files := &ingest.Addition{}
	Must(0, files.Prepare(ctx, []string{path}))
	Must(b.Keeper.Add(ctx, upkeep.Addition{Table: &catalog.Table{Name: name}, Files: files, Budget: budget, Seed: new(uint64(1))}, nil))
	return b
}

// WithTrips adds the sampled table t, and the small table cities.
func (b *Bed) WithTrips(rows int) *Bed {
	return b.Add("t", rows, Trips, 1).Add("cities", 40, "i::INT AS city, 'r' || i % 3 AS region", 0)
}

// CreateSample runs that statement.
func (b *Bed) CreateSample(sql string) {
	statement, _ := Must(syntax.Read(sql)).(*syntax.CreateSample)
	Must(b.Keeper.CreateSample(b.T.Context(), statement))
}

// Statement reads a query, at 95% confidence.
func (b *Bed) Statement(sql string) exec.Statement {
	query, _ := Must(syntax.Read(sql)).(*syntax.Query)
	query.Clauses.Confidence = 0.95
	return exec.Statement{Query: query, Risk: risk.Of(query.Clauses.Confidence), Began: time.Now()}
}

// Run answers a query.
func (b *Bed) Run(sql string) *exec.Result {
	return Must(b.Executor.Run(b.T.Context(), b.Statement(sql)))
}

// Find gives a table as it is now, or nil.
func (b *Bed) Find(name string) (*catalog.Snapshot, error) {
	now, err := b.Executor.Tables.Now(b.T.Context(), name, false)
	return now.Snapshot, err
}

// Plan plans a query.
func (b *Bed) Plan(sql string) (*plan.Plan, error) {
	ctx, query := b.T.Context(), b.Statement(sql).Query
	parsed, err := b.Executor.Parser.Parse(ctx, query)
	if err != nil {
		return nil, err
	}
	request := plan.Request{Query: query, Parsed: parsed, Clauses: query.Clauses, Find: b.Find, Embedded: b.Executor.Tables.Embedded}
	return plan.Build(ctx, b.Executor.Binder, request)
}

// Samples loads those of a table.
func (b *Bed) Samples(table *catalog.Snapshot) (*access.Table, error) {
	e := b.Executor
	return access.Load(e.Engine, e.Tables.Homes.Default().Site(table, e.Engine), table, e.Tables.Store.Version(table.Table.Samples),
		func() int64 { return e.StatisticBytes(table) })
}

// Frame gives the first frame of a query that is one scan, not yet prepared.
func (b *Bed) Frame(sql string) *access.Frame {
	statement, scan := b.Statement(sql), Must(b.Plan(sql)).Root.Scan
	request := &access.Request{
		Plan: scan, Clauses: statement.Query.Clauses, Risk: statement.Risk,
		Scanner: b.Executor.Scanner, Tables: b.Samples, Work: &access.Work{},
	}
	return Must(Must(b.Samples(scan.Table)).Frames(b.T.Context(), request))[0]
}
