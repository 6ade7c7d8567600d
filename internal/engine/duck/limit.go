package duck

import (
	"context"
	"errors"
	"fmt"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
)

// ErrTooLarge is returned by Query for a result that passes its context's limit.
var ErrTooLarge = errors.New("the result is too large")

// MaxColumns is the most columns that a table or a result may have.
const MaxColumns = 4096

// ErrTooWide is wrapped by the error for one that has more.
var ErrTooWide = fmt.Errorf("the limit of %d", MaxColumns)

// CheckWidth refuses too many columns.
func CheckWidth(columns int) error {
	if columns > MaxColumns {
		return fmt.Errorf("%d columns are more than %w", columns, ErrTooWide)
	}
	return nil
}

type limitKey struct{}

// WithResultLimit has each Query under the context stop as soon as its rows have
// more than so many bytes, as Size counts them.
func WithResultLimit(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, limitKey{}, bytes)
}

// ResultLimit gives the limit that WithResultLimit set, if any.
func ResultLimit(ctx context.Context) (bytes int64, limited bool) {
	bytes, limited = ctx.Value(limitKey{}).(int64)
	return bytes, limited
}

const (
	// valueBytes is about what a value takes in a row, besides its text.
	valueBytes = 32
	// rowBytes is what a row takes in an answer, besides its values.
	rowBytes = 48
)

// Footprint is about the memory that rows take.
func Footprint(rows [][]any) int64 { return Size(rows) + rowBytes*int64(len(rows)) }

// Size measures rows for the limit on a result.
func Size(rows [][]any) (bytes int64) {
	for _, row := range rows {
		for _, value := range row {
			bytes += valueBytes
			switch text := value.(type) {
			case string:
				bytes += int64(len(text))
			case JSON:
				bytes += int64(len(text))
			}
		}
	}
	return bytes
}

// size is the Size that a chunk's rows will have.
func (c Chunk) size() (bytes int64) {
	for i := range c.Columns {
		bytes += int64(c.Rows)*valueBytes + c.Columns[i].textBytes()
	}
	return bytes
}

// rowSize is the Size that one of a chunk's rows will have.
func (c Chunk) rowSize(row int) (bytes int64) {
	for i := range c.Columns {
		bytes += valueBytes
		if v := &c.Columns[i]; v.physical == capi.TypeVarchar && !v.Null(row) {
			bytes += int64(Slice[text](v)[row].length)
		}
	}
	return bytes
}

// A collector copies rows into Go. It first charges them to the budget of its context, if that has
// one, since a chunk that DuckDB holds in a few bytes can stand for gigabytes.
type collector struct {
	rows [][]any
	// size is the Size of the rows, and charged their Footprint.
	size, charged int64
}

// add copies the rows of a chunk from one number up to another, which have the given Size.
func (c *collector) add(ctx context.Context, chunk Chunk, from, to int, size int64) error {
	footprint := size + rowBytes*int64(to-from)
	if err := budget.Charge(ctx, footprint); err != nil {
		return err
	}
	c.size += size
	c.charged += footprint
	width := len(chunk.Columns)
	cells := make([]any, (to-from)*width)
	for r := from; r < to; r++ {
		row := cells[:width:width]
		cells = cells[width:]
		for i := range row {
			row[i] = chunk.Columns[i].Value(r)
		}
		c.rows = append(c.rows, row)
	}
	return nil
}

// within gives a visitor that adds each chunk, until they would come to more than the limit.
func (c *collector) within(ctx context.Context, limit int64) func(Chunk) error {
	return func(chunk Chunk) error {
		size := chunk.size()
		if size > limit-c.size {
			return ErrTooLarge
		}
		return c.add(ctx, chunk, 0, chunk.Rows, size)
	}
}
