package ballpark

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// AsArrow lets the parts of a Stream have a Batch in place of Rows and Bounds, where DuckDB makes them.
// That is many times faster for a large result. Session.Arrow takes either kind of part.
func AsArrow() QueryOption { return func(o *queryOptions) { o.arrow = true } }

// Arrow gives the rows of one of the session's answers, or of a part, as a batch that needs no release.
// Its types follow from the columns alone, so they are the same for an estimate as for the exact answer.
func (s *Session) Arrow(ctx context.Context, a *Answer) (arrow.RecordBatch, error) {
	if a.Batch != nil {
		return a.Batch, nil
	}
	columns := make([]duck.Column, len(a.Columns))
	for c, column := range a.Columns {
		columns[c] = duck.Column{Name: column.Name, Type: duck.Type(column.Type)}
	}
	batch, err := s.db.engine.Batch(duck.WithMode(ctx, s.mode()), columns, a.Rows)
	return batch, public(err, CodeQuery)
}

// Len counts the answer's rows, in Rows or in Batch.
func (a *Answer) Len() int {
	if a.Batch != nil {
		return int(a.Batch.NumRows())
	}
	return len(a.Rows)
}

// Unbatched gives an answer with up to so many rows of its Batch as Rows. One with no Batch stays as it is.
func (a *Answer) Unbatched(most int) *Answer {
	if a.Batch == nil {
		return a
	}
	rows := make([][]any, min(most, a.Len()))
	for r := range rows {
		for _, column := range a.Batch.Columns() {
			rows[r] = append(rows[r], duck.ValueAt(column, r))
		}
	}
	plain := *a
	plain.Batch, plain.Rows, plain.Bounds = nil, rows, exactAnswer(a.Columns, rows).Bounds
	return &plain
}

// size measures the answer's rows for the limit on a result.
func (a *Answer) size() int64 { return duck.Size(a.Rows) + duck.BatchBytes(a.Batch) }
