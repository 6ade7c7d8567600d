// Package resident scans columns that it keeps in memory, on all cores.
//
// DuckDB evaluates an expression once for a page of a source, and the result
// stays as a vector: numbers, dictionary codes or a bitmap. Go only compares,
// combines bitmaps and accumulates, so no SQL function is written twice.
// Conditions are split into a cached subject and a constant, so a query with new
// literals reuses the vectors of the last.
//
// Loading a vector costs more than scanning it once in SQL, so an expression is
// loaded only when a second query wants it. Until then, and for anything that
// cannot be held, the fallback scanner answers. A joined column is one more
// expression, so a join is run only to load it.
package resident

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
)

// Config sizes a Scanner.
type Config struct {
	Threads int
	// MemoryBytes caps the cached vectors.
	MemoryBytes int64
	// Eager loads an expression for the first query that wants it.
	Eager bool
	// NoIndexes turns the bitmap indexes off, to measure them.
	NoIndexes bool
	// Later, if set, takes work that can wait until no query runs. Equal subjects are the same work.
	Later func(ctx context.Context, subject string, work func(context.Context))
}

// A Scanner is a scan.Scanner with a cache.
type Scanner struct {
	engine   *duck.Engine
	fallback scan.Scanner
	config   Config
	cache    *cache
	loads    singleflight.Group
	binder   *binding.Binder
	// constants has the number that a constant is when compared with a type, or NaN if it has none.
	constants *memo.Cache[[2]string, float64]
	layouts   *lru.Cache[string, layout] // by path and checksum
}

// New makes a Scanner with an empty cache.
func New(engine *duck.Engine, fallback scan.Scanner, config Config) *Scanner {
	layouts, _ := lru.New[string, layout](64)
	constants := memo.New(4<<20, func(id [2]string, _ float64) int { return len(id[0]) + len(id[1]) })
	return &Scanner{layouts: layouts, engine: engine, fallback: fallback, config: config, cache: newCache(config.MemoryBytes), binder: binding.New(engine), constants: constants}
}

// Open implements scan.Scanner.
func (s *Scanner) Open(request *scan.Request) scan.Cursor {
	if request.Source.Subquery != nil || request.Source.Glimpsed() {
		return s.fallback.Open(request)
	}
	if len(request.Source.Files) > 0 || !request.Source.Site.Traits().Sealed || request.Source.Joins.FansOut() || request.Source.Rows(scan.Everything.Span) == 0 {
		return s.fallback.Open(request)
	}
	return &cursor{Scanner: s, Request: request, fallback: s.fallback.Open(request), pages: pagesOf(request.Source)}
}

type cursor struct {
	*Scanner
	*scan.Request
	fallback scan.Cursor
	pages    []page
	program  *program // compiled by the first scan
	loaded   int      // values
	declined bool     // the fallback answers from here on
	idle     bool     // it only loads, and no query waits for it
}

// reader is the form of the engine that reads the source.
func (c *cursor) reader() *duck.Engine {
	if c.Source.OwnFiles() {
		return c.engine.ForOwnFiles()
	}
	return c.engine
}

// errDeclined means that a scan is better left to the fallback.
var errDeclined = errors.New("not resident")

func (c *cursor) Scan(ctx context.Context, look scan.Look) (*scan.Result, error) {
	if !c.declined {
		result, err := c.scan(ctx, look)
		if err == nil || ctx.Err() != nil {
			return result, err
		}
		// An expression may fail on rows that the filter excludes. If the fault
		// is real, the fallback will report it.
		c.declined = true
	}
	return c.fallback.Scan(ctx, look)
}

func (c *cursor) scan(ctx context.Context, look scan.Look) (*scan.Result, error) {
	if c.program == nil {
		program, err := c.compile(ctx)
		if err != nil {
			return nil, err
		}
		c.program = program
	}
	stretches, rows, err := c.stretches(ctx, look)
	if err != nil {
		return nil, err
	}
	if err := c.load(ctx, stretches); err != nil {
		return nil, err
	}
	if err := c.program.ready(ctx); err != nil {
		return nil, err
	}

	filter := c.program.filter
	if look.Groups != nil && c.program.keys != nil {
		filter = append(slices.Clip(filter), onlyGroups(c.program.keys, c.program.known, look.Wanted()))
	}
	if c.Source.Keyed() {
		return c.scanUnits(ctx, stretches, filter)
	}
	stretches, effort := c.useIndexes(stretches, filter)
	workers := min(c.config.Threads, 1+int(min(effort, rows)/stretchRows))
	tallies := c.tally(ctx, stretches, filter, workers)
	codes, blurred := c.program.codesMet(tallies), false
	for _, t := range tallies {
		blurred = t.recentre(c.Measures, codes) || blurred
	}
	// Two workers' values of a code may still lie far apart, but then that is most of their spread.
	if blurred {
		tallies = c.tally(ctx, stretches, filter, workers)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := &scan.Result{Groups: c.program.groups(tallies, codes)}
	for _, t := range tallies {
		result.Rows += t.examined
		t.release(codes)
	}
	return result, nil
}

// tally shares the stretches among some workers.
func (c *cursor) tally(ctx context.Context, stretches []stretch, filter allOf, workers int) []*tally {
	var next atomic.Int64
	tallies := make([]*tally, workers)
	work := func(worker int) {
		t := c.program.newTally()
		for i := next.Add(1) - 1; int(i) < len(stretches) && turns.Wait(ctx) == nil; i = next.Add(1) - 1 {
			if s := stretches[i]; s.indexed {
				t.seek(c, filter, s, len(c.pages)+worker)
			} else {
				t.add(filter, s)
			}
		}
		tallies[worker] = t
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < len(tallies); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
	return tallies
}

// useIndexes marks the stretches in which few rows can pass the filter, and joins
// those that are adjacent. effort is the work left, as so many rows scanned.
func (c *cursor) useIndexes(stretches []stretch, filter allOf) (_ []stretch, effort int64) {
	joined, page, share := stretches[:0], -1, 1.0
	for _, s := range stretches {
		if s.page != page && !c.config.NoIndexes && !c.Source.Stratified() {
			page, share = s.page, filter.share(s.page)
		}
		s.indexed = share < selective
		effort += int64(float64(s.to-s.from) * min(1, share/selective))
		if last := len(joined) - 1; s.indexed && last >= 0 && joined[last].page == s.page && joined[last].to == s.from {
			joined[last].to = s.to
		} else {
			joined = append(joined, s)
		}
	}
	return joined, effort
}
