package resident

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
)

// A batch is the vectors that one query loads: some inputs', for some pages.
type batch struct {
	inputs []*input
	pages  []int
}

// mostLoaded is the values that one query may load, which takes about a second. One that
// wants more leaves them to the next, and is scanned in SQL.
const mostLoaded = 64 << 20

// load gives every input of the program its vectors for the stretches.
func (c *cursor) load(ctx context.Context, stretches []stretch) error {
	var pages []int
	for _, s := range stretches {
		pages = append(pages, s.page)
	}
	slices.Sort(pages)
	return c.loadPages(ctx, slices.Compact(pages))
}

func (c *cursor) loadPages(ctx context.Context, pages []int) error {
	var batches []batch
	var joined batch
	for _, page := range pages {
		var missing []*input
		for _, in := range c.program.inputs {
			if in.vectors[page] != nil {
				continue
			}
			c.program.bytes += in.column.kind.bytes(c.pages[page].rows)
			in.vectors[page] = c.cache.vector(in.column, c.pages[page].pageID)
			switch {
			case in.vectors[page] != nil:
			case c.Source.Joins.Needed(in.column.sql) == nil:
				missing = append(missing, in)
			default:
				joined.pages = append(joined.pages, page)
				if !slices.Contains(joined.inputs, in) {
					joined.inputs = append(joined.inputs, in)
				}
			}
		}
		if last := len(batches) - 1; last >= 0 && slices.Equal(batches[last].inputs, missing) && c.continues(batches[last].pages, page) {
			batches[last].pages = append(batches[last].pages, page)
		} else if missing != nil {
			batches = append(batches, batch{missing, []int{page}})
		}
	}
	if c.program.bytes > c.config.MemoryBytes {
		return errDeclined
	}
	declined := false
	for i, b := range batches {
		declined = c.loaded > mostLoaded && !c.config.Eager && !c.idle
		if declined {
			batches = batches[:i]
			break
		}
		for _, page := range b.pages {
			c.loaded += len(b.inputs) * c.pages[page].rows
		}
	}
	if joined.inputs != nil {
		batches = append(batches, c.worthJoining(joined))
	}
	if batches != nil && !c.idle {
		c.loadAhead(ctx, pages)
	}

	loaders, ctx := errgroup.WithContext(ctx)
	loaders.SetLimit(c.config.Threads)
	for _, b := range batches {
		loaders.Go(func() error { return c.await(ctx, b) })
	}
	if err := loaders.Wait(); err != nil || !declined {
		return err
	}
	return errDeclined
}

// grace is how long a load may outlive its query. Without it, queries with a short time
// limit would each begin the same load, and none would finish it.
const grace = 500 * time.Millisecond

// await gives the inputs of a batch their vectors. Queries that want one batch at once share its load.
func (c *cursor) await(ctx context.Context, b batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.idle { // it must stop at once for a query
		_, err := c.loadBatch(ctx, b)
		return err
	}
	var id strings.Builder
	for _, in := range b.inputs {
		fmt.Fprintf(&id, "%p ", in.column)
	}
	for _, page := range b.pages {
		fmt.Fprint(&id, c.pages[page].pageID)
	}
	loaded := c.loads.DoChan(id.String(), func() (any, error) {
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
		return c.loadBatch(lasting, b)
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case result := <-loaded:
		vectors, _ := result.Val.([]*vector)
		for i, v := range vectors {
			b.inputs[i/len(b.pages)].vectors[b.pages[i%len(b.pages)]] = v
		}
		return result.Err
	}
}

// continues reports whether a page comes next after those of a batch, and fits in it.
func (c *cursor) continues(pages []int, page int) bool {
	first, next := c.pages[pages[0]], c.pages[page]
	return page == pages[len(pages)-1]+1 && next.segment == first.segment && next.start+int64(next.rows)-first.start <= largestPage/2
}

func (b batch) sql() string {
	items := make([]string, len(b.inputs))
	for i, in := range b.inputs {
		items[i] = in.column.sql
	}
	return strings.Join(items, ", ")
}

func (c *cursor) joinsOf(b batch) join.List { return c.Source.Joins.Needed(b.sql()) }

// worthJoining adds the next pages to a batch while they cost little beside
// reading the other tables, which a later look would have to do again.
func (c *cursor) worthJoining(b batch) batch {
	const joinedPerRead = 8
	b.pages = slices.Compact(b.pages)
	spare := c.joinsOf(b).Rows() / joinedPerRead
	for _, page := range b.pages {
		spare -= int64(c.pages[page].rows)
	}
	for page := b.pages[len(b.pages)-1] + 1; page < len(c.pages) && spare > 0 && !c.Source.Joins.Drawn(); page++ {
		b.pages = append(b.pages, page)
		spare -= int64(c.pages[page].rows)
	}
	return b
}

// rowsOf is SQL for the rows of some pages, each with its place when the pages
// are laid end to end in whole tiles. It also gives the start of each there, and the end.
func (c *cursor) rowsOf(pages []int) (sql string, starts []int) {
	var parts []string
	row := duck.Name(catalog.RowColumn)
	starts = []int{0}
	for i := 0; i < len(pages); {
		first, start, rows := c.pages[pages[i]], starts[i], 0
		for from := i; i < len(pages) && pages[i]-pages[from] == i-from && c.pages[pages[i]].segment == first.segment; i++ {
			rows += c.pages[pages[i]].rows
			starts = append(starts, start+padded(rows))
		}
		segments := c.Source.Segments[first.segment:][:1]
		parts = append(parts, fmt.Sprintf("SELECT * REPLACE (%s + (%d) AS %[1]s) FROM %[3]s AS page WHERE page.%[1]s BETWEEN %[4]d AND %d",
			row, int64(start)-first.start, c.Source.Relation(segments, catalog.RowColumn), first.start, first.start+int64(rows)-1))
	}
	return "(" + strings.Join(parts, " UNION ALL ") + ")", starts
}

// loadBatch caches a batch's vectors, and lists them by input and then by page.
func (c *cursor) loadBatch(ctx context.Context, b batch) (vectors []*vector, err error) {
	relation, starts := c.rowsOf(b.pages)
	deepest := catalog.NoRows
	for _, page := range b.pages {
		deepest = min(deepest, c.Source.Segments[c.pages[page].segment].Last())
	}
	wholes, fills := make([]*vector, len(b.inputs)), make([]func(rows []int64, values []duck.Vector) error, len(b.inputs))
	for i, in := range b.inputs {
		v := newVector(in.column.kind, starts[len(b.pages)])
		wholes[i] = v
		switch in.column.kind {
		case numbersKind:
			fills[i] = v.fillNumbers
		case bitsKind:
			fills[i] = v.fillBits
		default:
			fills[i] = (&encoder{dictionary: in.column.dictionary, codes: v.codes, seen: map[string]*met{}}).fill
		}
	}

	// DuckDB may reorder rows, so each comes with its place.
	filled, wanted := 0, 0
	err = c.reader().Chunks(ctx, fmt.Sprintf("SELECT %s, %s FROM %s", duck.Name(catalog.RowColumn), b.sql(), c.joinsOf(b).Widen(relation, deepest)), func(chunk duck.Chunk) error {
		filled += chunk.Rows
		values := chunk.Columns[1:]
		for i, in := range b.inputs {
			if err := fills[i](duck.Slice[int64](&chunk.Columns[0]), values[:in.width]); err != nil {
				return err
			}
			values = values[in.width:]
		}
		return nil
	})
	for _, page := range b.pages {
		wanted += c.pages[page].rows
	}
	if err == nil && filled != wanted {
		err = fmt.Errorf("%s has %d rows where %d were recorded", c.pages[b.pages[0]].file, filled, wanted)
	}
	if err != nil {
		if failure, fromSQL := errors.AsType[*duck.Error](err); fromSQL && failure.Kind != "IO" || errors.Is(err, errDeclined) {
			c.blame(ctx, b)
		}
		return nil, err
	}
	for i, in := range b.inputs {
		for n, page := range b.pages {
			v := wholes[i].part(starts[n], c.pages[page].rows)
			v.summarise()
			c.cache.keep(in.column, c.pages[page].pageID, v, in.column.kind.bytes(v.rows+tileRows))
			vectors = append(vectors, v)
		}
	}
	return vectors, nil
}

// blame marks the inputs of a batch that cannot be loaded. Without a join, it is cheap to try each alone.
func (c *cursor) blame(ctx context.Context, b batch) {
	for _, in := range b.inputs {
		if len(b.inputs) == 1 || c.joinsOf(b) != nil {
			in.column.broken.Store(true)
		} else {
			_, _ = c.loadBatch(ctx, batch{[]*input{in}, b.pages})
		}
	}
}
