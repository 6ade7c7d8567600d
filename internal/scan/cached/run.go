package cached

import (
	"iter"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

const (
	// A stretch is the tiles that a lane takes at once, between looks at the context.
	stretchTiles = 32
	runsPerTable = 128
	// So many tiles are judged by their zones to estimate a pass's work, and so many filtered to estimate its rows.
	zoneSample = 2048
	rowSample  = 64
	// Where the order of rows matters there are up to mostLanes, if each then has laneRows for each of its slots.
	mostLanes = 32
	laneRows  = 256
)

// tiles yields the place of each tile of some parts, and how many rows it has.
func tiles(parts []column.Part) iter.Seq2[column.Place, int] {
	return func(yield func(column.Place, int) bool) {
		for i, part := range parts {
			for tile := range part.Tiles() {
				if !yield(column.Place{Part: i, Tile: tile}, part.RowsOf(tile)) {
					return
				}
			}
		}
	}
}

// sampleTiles estimates the total of a count over all the tiles, from about so many of them.
func sampleTiles(parts []column.Part, size int, count func(at column.Place, rows int) int) int64 {
	var tiles, rows, sampled, counted int
	for _, part := range parts {
		tiles, rows = tiles+part.Tiles(), rows+part.Rows
	}
	stride := tiles/size | 1
	tile := stride / 2
	for i, part := range parts {
		for ; tile < part.Tiles(); tile += stride {
			sampled += part.RowsOf(tile)
			counted += count(column.Place{Part: i, Tile: tile}, part.RowsOf(tile))
		}
		tile -= part.Tiles()
	}
	return int64(counted) * int64(rows) / int64(max(1, sampled))
}

func (c *compiler) run() (result *Result, err error) {
	if err := c.compile(); err != nil {
		return nil, err
	}
	err = cache.Guard(func() error {
		total, err := c.accumulate()
		if err == nil {
			result, err = c.offer(total)
		}
		return err
	})
	if !c.intact() {
		if err == nil {
			result.Release()
		}
		return nil, errStale
	}
	if err != nil {
		return nil, err
	}
	for _, used := range c.columns {
		used.Folder.Touch()
	}
	return result, nil
}

// group chooses a dense grouping unless it would have far more slots than rows, or would not fit.
func (c *compiler) group() (*grouping, error) {
	g, err := newGrouping(c.keys)
	if err != nil {
		return nil, err
	}
	slots, slotBytes := g.numbers, uint64(c.slotBytes()+4)
	marking := len(c.tallies) == 0 && g.numbers > smallDomain
	if marking {
		slots, slotBytes = slots/64, 8
	}
	g.dense = g.numbers <= largestRoot && 3*slots*slotBytes <= uint64(c.memory.Largest())
	passing := sync.OnceValue(c.passing)
	g.dense = g.dense && (slots <= smallDomain || slots <= 4*passing()) || len(c.keys) == 0
	if c.crowded != nil && g.numbers > smallDomain && c.crowded(c.pass, int64(min(g.numbers, passing()))) {
		return nil, unsupportedf("it has too many cells to be worth a pass")
	}
	var width uint64
	combinations := float64(g.numbers)
	for _, t := range c.tallies {
		width, combinations = width+t.bits, combinations*float64(max(1, t.bits))
	}
	if width > 0 && combinations <= min(smallDomain, float64(c.pass.Table.Files.Rows())/keyedRows) {
		return nil, errAsKeys
	}
	if bits := g.numbers * width; width > 0 && (!g.dense || bits > mostBits || bits > fewBits && bits > bitsPerRow*passing()) {
		return nil, errAsKeys
	}
	switch {
	case g.dense && marking:
		g.marks = c.include(c.subsets[0], markTally())
	case g.dense:
		c.countOf(c.subsets[0])
		if width == 0 {
			g.replicate(c.pass.Table.Files.Rows())
		}
	}
	return g, nil
}

// passing estimates how many rows pass the filter.
func (c *compiler) passing() uint64 {
	s, m := &scratch{}, new(kernel.Mask)
	return uint64(sampleTiles(c.parts, rowSample, func(at column.Place, rows int) int {
		m.First(rows)
		c.filter.narrow(s, at, m)
		return m.Count()
	}))
}

// lanesFor says how many lanes to use. Where sums round, the lanes are fixed: which tiles each takes depends
// only on the data, so the answer is the same on any number of threads.
func (c *compiler) lanesFor(g *grouping, stretches int) (lanes int, fixed bool) {
	for _, t := range c.tallies {
		fixed = fixed || t.rounds
	}
	lanes = c.config.Threads
	switch rows := int(c.pass.Table.Files.Rows()); {
	case fixed && g.dense:
		lanes = min(mostLanes, max(2, 1<<bits.Len(uint(rows/laneRows/g.slots()))/2))
	case fixed:
		lanes = 4
	case g.dense: // another lane must save more than merging it costs
		lanes = min(lanes, max(2, rows/8/g.slots()))
	}
	if g.dense {
		lanes = min(lanes, int(c.memory.Largest())*2/3/(g.slots()*c.slotBytes()))
	}
	return max(1, min(lanes, stretches)), fixed
}

// accumulate scans the table, and gives one lane with all its cells.
func (c *compiler) accumulate() (*lane, error) {
	g, err := c.group()
	if err != nil {
		return nil, err
	}
	var stretches []column.Place
	for i, part := range c.parts {
		for tile := 0; tile < part.Tiles(); tile += stretchTiles {
			stretches = append(stretches, column.Place{Part: i, Tile: tile})
		}
	}
	count, fixed := c.lanesFor(g, len(stretches))
	lanes := make([]*lane, count)
	// Lanes that take long runs of a sorted table seldom write to the same cells.
	runs := slices.Collect(slices.Chunk(stretches, max(1, len(stretches)/max(runsPerTable, 16*count))))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(c.ctx)
	group.SetLimit(c.config.Threads)
	for i := range lanes {
		lanes[i] = &lane{plan: &c.plan, grouping: g, charge: c.charge}
		own := func(yield func(column.Place) bool) {
			for next := i; ; next += count {
				if !fixed {
					next = int(taken.Add(1) - 1)
				}
				if next >= len(runs) || slices.ContainsFunc(runs[next], func(at column.Place) bool { return !yield(at) }) {
					return
				}
			}
		}
		group.Go(func() error {
			return cache.Guard(func() error { return lanes[i].run(ctx, c.parts, own) })
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return c.merge(lanes)
}

func (c *compiler) merge(lanes []*lane) (*lane, error) {
	total, g := lanes[0], lanes[0].grouping
	if g.replicas == 1 {
		lanes = lanes[1:]
	} else {
		total = &lane{plan: &c.plan, grouping: g, charge: c.charge}
		if err := total.grow(int(g.numbers)); err != nil {
			return nil, err
		}
	}
	for _, l := range lanes {
		if err := turns.Wait(c.ctx); err != nil {
			return nil, err
		}
		if err := total.absorb(l); err != nil {
			return nil, err
		}
	}
	return total, nil
}
