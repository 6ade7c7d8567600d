package cached_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

// A rig is a store whose tables are folders, and a scanner over its cache.
type rig struct {
	*testbed.Bed
	engine   *duck.Engine
	cacheDir string
	capBytes int64
	config   cached.Config
	cache    *cache.Cache
	scanner  *cached.Scanner
}

func newRig(t *testing.T) *rig {
	bed := testbed.New(t)
	r := &rig{Bed: bed, engine: bed.Executor.Engine, cacheDir: filepath.Join(bed.Dir, "store", "cache"), capBytes: 1 << 30}
	r.config = cached.Config{Threads: 2, PartRows: 5000}
	return r.restart()
}

// restart gives a rig over the same files that remembers nothing, as another process would.
func (r *rig) restart() *rig {
	next := *r
	next.cache = cache.Open(r.cacheDir, func() int64 { return next.capBytes })
	next.scanner = cached.New(r.engine, r.Executor.Binder, next.cache, r.config)
	return &next
}

// write puts "SELECT items" over the rows i in a range into a file, whose path starts with its table's name.
func (r *rig) write(name string, from, to int, items string) *rig {
	path := filepath.Join(r.Dir, name)
	testbed.Must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	copyTo := fmt.Sprintf("COPY (SELECT %s FROM range(%d, %d) r(i)) TO %s", items, from, to, duck.Text(path))
	testbed.Must(0, r.engine.Exec(r.T.Context(), copyTo))
	return r
}

// record adds the folders of some tables.
func (r *rig) record(tables ...string) *rig {
	for _, name := range tables {
		files := &ingest.Addition{}
		testbed.Must(0, files.Prepare(r.T.Context(), []string{filepath.Join(r.Dir, name)}))
		testbed.Must(r.Keeper.Add(r.T.Context(), upkeep.Addition{Table: &catalog.Table{Name: name}, Files: files}, nil))
	}
	return r
}

// find gives a table as it is now, and claims samples for it, without which the planner makes no pass.
func (r *rig) find(name string) (*catalog.Snapshot, error) {
	now := testbed.Must(r.Find(name))
	table := *now.Table
	table.Samples = "claimed"
	return &catalog.Snapshot{Table: &table, Columns: now.Columns, Files: now.Files}, nil
}

// passes gives those of a query.
func (r *rig) passes(sql string) ([]*cells.Pass, error) {
	ctx, query := r.T.Context(), r.Statement(sql).Query
	parsed, err := r.Executor.Parser.Parse(ctx, query)
	if err != nil {
		return nil, err
	}
	request := plan.Request{Query: query, Parsed: parsed, Clauses: query.Clauses, Find: r.find, Embedded: r.Executor.Tables.Embedded}
	bound, err := plan.Bind(ctx, r.Executor.Binder, request)
	if err != nil {
		return nil, err
	}
	reduction, err := bound.Reduce()
	if err != nil {
		return nil, err
	}
	var passes []*cells.Pass
	for _, part := range reduction.AllParts() {
		passes = append(passes, part.Pass)
	}
	return passes, nil
}

// prepare gives the program for a query's first pass.
func (r *rig) prepare(sql string) (*cells.Pass, *cached.Program) {
	pass := testbed.Must(r.passes(sql))[0]
	return pass, testbed.Must(r.scanner.Prepare(r.T.Context(), pass))
}

// answer fills the cache for a pass, and runs it.
func (r *rig) answer(pass *cells.Pass) (*cached.Result, error) {
	program, err := r.scanner.Prepare(r.T.Context(), pass)
	if err != nil {
		return nil, err
	}
	if err := program.Fill(r.T.Context()); err != nil {
		return nil, err
	}
	if rows := program.Rows(); rows < 0 || rows > pass.Table.Files.Rows() {
		r.T.Errorf("%d rows are to be examined", rows)
	}
	return program.Run(r.T.Context())
}

// check fails the test unless the cache answers a query as DuckDB does. It gives the rows examined.
func (r *rig) check(sql string) (examined int64) {
	r.T.Helper()
	passes, err := r.passes(sql)
	if err != nil {
		r.T.Errorf("%s: %v", sql, err)
	}
	for _, pass := range passes {
		result, err := r.answer(pass)
		if err != nil {
			r.T.Errorf("%s: %v", sql, err)
			continue
		}
		examined += result.Examined
		r.compare(sql, pass, result)
	}
	return examined
}

// read gives some cells, with each field of a spread in a column of its own.
func (r *rig) read(pass *cells.Pass, relation string) (*duck.Result, error) {
	var items []string
	for i := range pass.Keys {
		items = append(items, duck.Name(cells.KeyName(i)))
	}
	for i, partial := range pass.Partials {
		name := duck.Name(cells.PartialName(i))
		if !partial.Type.Native() {
			name = "unnest(" + name + ")"
		}
		items = append(items, name)
	}
	return r.engine.Query(r.T.Context(), "SELECT "+strings.Join(items, ", ")+" FROM "+relation)
}

// compare checks a result against DuckDB's on the files, and releases it.
func (r *rig) compare(sql string, pass *cells.Pass, result *cached.Result) {
	r.T.Helper()
	defer result.Release()
	got := testbed.Must(r.read(pass, result.Relation))
	want, err := r.read(pass, "("+pass.SQL("("+pass.Table.Whole()+")")+")")
	if err != nil {
		r.T.Errorf("%s: the cache answered, but DuckDB says: %v", sql, err)
		return
	}
	counted := result.Cells == int64(len(want.Rows)) || pass.CountsDistinct() // whose cells may be split by value
	if !slices.Equal(got.Columns, want.Columns) || len(got.Rows) != len(want.Rows) || !counted {
		r.T.Errorf("%s:\ngot %d cells of %v\nwant %d of %v", sql, len(got.Rows), got.Columns, len(want.Rows), want.Columns)
		return
	}
	byKey, keys := map[string][]any{}, len(pass.Keys)
	for _, row := range got.Rows {
		byKey[duck.Identity(row[:keys])] = row
	}
	for _, row := range want.Rows {
		if own := byKey[duck.Identity(row[:keys])]; !slices.EqualFunc(own, row, alike) {
			r.T.Errorf("%s:\n%s\ngot  %v\nwant %v", sql, pass.SQL("t"), own, row)
			return
		}
	}
}

// alike allows for the order in which floating-point numbers are added.
func alike(a, b any) bool {
	x, floating := a.(float64)
	y, both := b.(float64)
	near := floating && both && math.Abs(x-y) <= 1e-9*max(1, min(math.Abs(x), math.Abs(y)))
	return near || duck.Identity([]any{a}) == duck.Identity([]any{b})
}

// files lists those in the cache whose names match a pattern.
func (r *rig) files(pattern string) []string {
	return testbed.Must(filepath.Glob(filepath.Join(r.cacheDir, "*", "*", pattern)))
}

// slow leaves a test out of a short run.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
}
