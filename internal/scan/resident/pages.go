package resident

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
)

const (
	// A tile is what a kernel handles at once, and what a zone describes.
	tileRows  = 2048
	tileWords = tileRows / 64
	// A stretch is what a worker takes at once.
	stretchRows = 16 * tileRows
	// Pages double in size between these, so that a small sample loads quickly.
	smallestPage = 1 << 15
	largestPage  = 1 << 20
	// A query may want a few strata from anywhere in a large stratified segment, so its pages stay small.
	stratifiedPage = 1 << 16
)

// A page is the rows of a segment that are loaded together.
type page struct {
	pageID
	segment int
	rows    int
}

type pageID struct {
	file string
	// sum tells a copy from a cluster from an earlier one, whose rows may lie in another order.
	sum   catalog.Checksum
	start int64 // in the segment
}

func pagesOf(source *scan.Source) []page {
	var pages []page
	for i, segment := range source.Segments {
		total, largest := segment.RowsAt(segment.Last()), int64(largestPage)
		if source.Stratified() && total > largestPage {
			largest = stratifiedPage
		}
		for start := int64(0); start < total; {
			rows := min(max(start, smallestPage), largest, total-start)
			pages = append(pages, page{pageID{segment.File, segment.Sum, start}, i, int(rows)})
			start += rows
		}
	}
	return pages
}

// A stretch is some consecutive rows of a page.
type stretch struct {
	page, from, to int
	indexed        bool
}

// stretches locates the rows of a look, and counts them.
func (c *cursor) stretches(ctx context.Context, look scan.Look) (stretches []stretch, rows int64, err error) {
	add := func(segment int, from, to int64) {
		rows += to - from
		i, _ := slices.BinarySearchFunc(c.pages, from, func(p page, row int64) int {
			return cmp.Or(cmp.Compare(p.segment, segment), cmp.Compare(p.start+int64(p.rows)-1, row))
		})
		for from < to {
			page := &c.pages[i]
			end := min(to, (from/stretchRows+1)*stretchRows) // pages start at multiples of this
			stretches = append(stretches, stretch{page: i, from: int(from - page.start), to: int(end - page.start)})
			from = end
			if end == page.start+int64(page.rows) {
				i++
			}
		}
	}
	for i, segment := range c.Source.Segments {
		from, to := segment.RowsAt(look.From), segment.RowsAt(look.To)
		if from == to || !c.Source.Stratified() {
			add(i, from, to)
			continue
		}
		layout, err := c.layoutOf(ctx, segment)
		if err != nil {
			return nil, 0, err
		}
		for _, stratum := range look.Strata {
			add(i, layout.before(stratum.ID, stratum.From), layout.before(stratum.ID, stratum.To))
		}
	}
	return stretches, rows, nil
}

// A layout locates the runs of rows with one stratum and step in a stratified
// segment, in file order, and ends with a run past the last row.
type layout []run

type run struct {
	stratum int32
	step    int32
	start   int64
}

// before counts the rows of earlier strata, and of this one in the sample of a step.
func (l layout) before(stratum int32, step catalog.Step) int64 {
	i, _ := slices.BinarySearchFunc(l, int32(step)-1, func(r run, next int32) int {
		return cmp.Or(cmp.Compare(r.stratum, stratum), cmp.Compare(next, r.step))
	})
	return l[i].start
}

func (c *cursor) layoutOf(ctx context.Context, segment catalog.Segment) (layout, error) {
	path := filepath.Join(c.Source.Dir, segment.File)
	if known, found := c.layouts.Get(path + string(segment.Sum)); found {
		return known, nil
	}
	var runs layout
	var next int64
	sql := fmt.Sprintf("SELECT %s::INTEGER, least(%s, %d)::INTEGER, count(*) FROM %s GROUP BY ALL ORDER BY 1, 2 DESC",
		duck.Name(catalog.StratumColumn), duck.Name(catalog.StepColumn), segment.First, catalog.OwnReader(path))
	err := c.reader().Chunks(ctx, sql, func(chunk duck.Chunk) error {
		strata, steps := duck.Slice[int32](&chunk.Columns[0]), duck.Slice[int32](&chunk.Columns[1])
		for i, rows := range duck.Slice[int64](&chunk.Columns[2]) {
			runs = append(runs, run{strata[i], steps[i], next})
			next += rows
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if next != segment.RowsAt(segment.Last()) {
		return nil, errDeclined
	}
	runs = append(runs, run{math.MaxInt32, 0, next})
	c.layouts.Add(path+string(segment.Sum), runs)
	return runs, nil
}
