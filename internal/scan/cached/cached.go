// Package cached answers exact grouped passes from the column cache.
//
// Go filters, looks up, groups and accumulates, and DuckDB gives every expression its meaning:
//
//   - A root gives each row a code: a cached column's value or dictionary entry, or the hour of a time.
//   - A view is an expression whose value depends only on a root's code. DuckDB computes it once for each
//     code, and a row looks it up. A column of a table that is joined on a unique key is a view too.
//   - A predicate narrows the mask of a tile's rows, unless the tile's zones settle it.
//   - A measure is a number for each row: a view, or sums, products and choices of views.
//   - Any other expression over the table's columns is cached as a column of its own.
//
// The keys' codes give each row a slot, and each tally adds the row to that slot.
package cached

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var (
	// ErrUnsupported says that DuckDB must answer a pass, however much is cached.
	ErrUnsupported = errors.New("the column cache cannot answer this")
	// ErrMissing says that something a pass needs is not cached, or no longer is.
	ErrMissing = column.ErrMissing
)

func unsupportedf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Config sizes a Scanner. Zero values ask for all the cores, up to 3 GiB, and the usual pieces and roots.
type Config struct {
	Threads int
	// MemoryBytes bounds what all the scanner's work holds at once, mapped files aside.
	MemoryBytes int64
	// PartRows is as in column.Config.
	PartRows int64
	// LongRoot is the most codes for which each column of a joined table has a table of its own.
	LongRoot int
}

// A Scanner is safe for concurrent use.
type Scanner struct {
	engine *duck.Engine
	binder *binding.Binder
	cache  *cache.Cache
	config Config
	store  *column.Store
	memory *budget.Pool
	// findings has what DuckDB has said of the codes of columns, and the tables made from that.
	findings *memo.Cache[string, *finding]
}

// New makes a Scanner. It touches no disk.
func New(engine *duck.Engine, binder *binding.Binder, c *cache.Cache, config Config) *Scanner {
	remembered := min(config.MemoryBytes/8, 512<<20)
	working := config.MemoryBytes - 2*remembered
	if config.MemoryBytes == 0 { // a fill gains nothing from more, but a join to a large table needs it
		config.MemoryBytes, remembered, working = 1<<30, 1<<30, 2<<30
	}
	config.Threads, config.LongRoot = cmp.Or(config.Threads, runtime.GOMAXPROCS(0)), cmp.Or(config.LongRoot, largeDomain)
	fills := column.Config{
		Threads: config.Threads, FillBytes: config.MemoryBytes / 2, PausedBytes: min(remembered, config.MemoryBytes/8), PartRows: config.PartRows,
	}
	return &Scanner{
		engine: engine, binder: binder, cache: c, config: config,
		store:    column.NewStore(engine, c, fills),
		memory:   budget.New(working),
		findings: memo.New(int(remembered), func(id string, f *finding) int { return len(id) + f.bytes() }),
	}
}

// A Program is a pass that the cache may answer. It is safe for concurrent use, and holds no resources.
type Program struct {
	// Crowded, if set, is asked before a pass that may have very many cells, and given about the most. It may refuse the pass.
	Crowded func(pass *cells.Pass, most int64) bool

	scanner *Scanner
	pass    *cells.Pass
	missing atomic.Bool
	// estimate gives Rows, under the context of Prepare.
	estimate func() int64
}

// Prepare finds out whether the cache has a pass's columns. It reads no rows, and has DuckDB evaluate nothing.
// So a later call may still find that an expression needs a column of its own, or is unsupported.
func (s *Scanner) Prepare(ctx context.Context, pass *cells.Pass) (*Program, error) {
	if s.cache.Cap() <= 0 {
		return nil, unsupportedf("it is turned off")
	}
	if err := screen(pass); err != nil {
		return nil, err
	}
	if f, known := s.findings.Get(shapeOf(pass)); known {
		return nil, f.failure
	}
	p := &Program{scanner: s, pass: pass}
	p.estimate = func() int64 { return p.examined(ctx) }
	c := p.newCompiler(ctx)
	defer c.account.Close()
	c.hurried = true
	err := c.compile()
	p.missing.Store(errors.Is(err, ErrMissing))
	if err != nil && !p.Missing() {
		return nil, err
	}
	return p, nil
}

// Missing reports whether something that Run needs is not cached, as far as the last call found.
func (p *Program) Missing() bool { return p.missing.Load() }

// Rows is about how many rows Run would examine: those of the tiles that zones do not rule out.
// It has DuckDB evaluate the filter for each code, which Run then need not. If that fails, it gives all the rows.
func (p *Program) Rows() int64 { return p.estimate() }

func (p *Program) examined(ctx context.Context) int64 {
	rows := p.pass.Table.Files.Rows()
	if p.Missing() || slices.ContainsFunc(p.pass.Joins, func(j *join.Join) bool { return j.Reduced }) {
		return rows
	}
	c := p.newCompiler(ctx)
	defer c.account.Close()
	_ = cache.Guard(func() error {
		filter, err := c.conjunction(p.pass.Filter)
		if err == nil {
			rows = sampleTiles(c.parts, zoneSample, func(at column.Place, rows int) int {
				if filter.judge(at) == none {
					return 0
				}
				return rows
			})
		}
		return err
	})
	runtime.KeepAlive(c)
	return rows
}

// Fill caches what is missing, and removes what is cached of files that are gone. However it ends, the pieces
// that it finished stay. It returns cache.ErrFull if the pass's columns do not fit together.
func (p *Program) Fill(ctx context.Context) error {
	store := p.scanner.store
	store.Sweep(p.pass.Table)
	for _, j := range p.pass.Joins {
		for _, table := range j.Tables {
			store.Sweep(table)
		}
	}
	var filled []string
	for reopened := false; ; {
		c := p.newCompiler(ctx)
		err := c.compile()
		c.account.Close()
		if err == nil || ctx.Err() == nil { // a compiler that was interrupted has found nothing out
			p.missing.Store(errors.Is(err, ErrMissing))
		}
		missing, found := errors.AsType[missingError](err)
		if errors.Is(err, errStale) && !reopened {
			reopened = true
			continue
		}
		if !found {
			return err
		}
		if slices.Contains(filled, missing.id()) {
			return fmt.Errorf("%w: a column was lost as soon as it was written", cache.ErrFull)
		}
		filled = append(filled, missing.id())
		kept := make([]*cache.Folder, len(c.columns))
		for i, loaded := range c.columns {
			kept[i] = loaded.Folder
		}
		if err := store.Fill(ctx, missing.Spec, kept); err != nil {
			return err
		}
	}
}

// A Result is the cells of a pass.
type Result struct {
	// Relation is SQL for a FROM. Any number of statements may read it until Release is called.
	Relation string
	// Cells counts those that the relation reads, which Passed rows of those Examined went into.
	Cells, Passed, Examined int64
	Release                 func()
}

// Run answers the pass. After any error but the context's, the caller should ask DuckDB instead.
func (p *Program) Run(ctx context.Context) (*Result, error) {
	c := p.newCompiler(ctx)
	result, err := c.run()
	p.missing.Store(errors.Is(err, ErrMissing))
	if err != nil {
		c.account.Close()
	}
	if errors.Is(err, errAsKeys) {
		return p.runExpanded(ctx)
	}
	if errors.Is(err, errTooLarge) { // so that no other query waits for work that is given up
		p.scanner.findings.Add(shapeOf(p.pass), &finding{failure: err})
	}
	return result, err
}

// runExpanded has DuckDB count distinct values, among cells that are split by them.
func (p *Program) runExpanded(ctx context.Context) (*Result, error) {
	wide, collapse := p.pass.Expanded()
	program, err := p.scanner.Prepare(ctx, wide)
	if err != nil {
		return nil, err
	}
	program.Crowded = p.Crowded
	result, err := program.Run(ctx)
	if err == nil {
		result.Relation = "(" + collapse(result.Relation) + ")"
	}
	return result, err
}

// shapeOf is the same for passes that differ only in how they filter the same columns.
func shapeOf(pass *cells.Pass) string {
	filtered := &syntax.Expr{Op: syntax.List, Args: pass.Filter}
	return fmt.Sprint("shape ", pass.Table.Version(), pass.Keys, len(pass.Partials), pass.CountsDistinct(), filtered.Columns())
}
