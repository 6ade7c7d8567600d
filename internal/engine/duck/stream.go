package duck

import (
	"context"
	"runtime"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/turns"
)

// Stream is Query for a result of any size, and ignores the context's limit. It gives
// the rows to take, on the caller's goroutine, whenever it has more than partBytes of
// them, and returns those that are left. Only the rows that it has are charged to the context's budget.
func (e *Engine) Stream(ctx context.Context, sql string, partBytes int64, take func(*Result) error) (*Result, error) {
	return awaitConn(ctx, e, func(conn capi.Connection) (*Result, error) {
		if ctx.Value(arrowKey{}) != nil {
			return streamArrow(ctx, conn, sql, partBytes, take)
		}
		return query(ctx, conn, sql, asNative, func(stmt capi.PreparedStatement, result *Result) error {
			var part collector
			defer func() { result.Rows = part.rows }()
			return stream(ctx, stmt, func(chunk Chunk) error {
				for from := 0; from < chunk.Rows; {
					to, size := chunk.fill(from, partBytes-part.size)
					if err := part.add(ctx, chunk, from, to, size); err != nil || part.size <= partBytes {
						return err
					}
					if err := handOver(ctx, &Result{Columns: result.Columns, Rows: part.rows}, take); err != nil {
						return err
					}
					budget.Refund(ctx, part.charged)
					part, from = collector{}, to
				}
				return nil
			})
		})
	})
}

// fill finds where the rows from one number on have first overfilled some room, and gives their Size.
func (c Chunk) fill(from int, room int64) (to int, size int64) {
	if from == 0 {
		if size := c.size(); size <= room {
			return c.Rows, size
		}
	}
	for to = from; to < c.Rows && size <= room; to++ {
		size += c.rowSize(to)
	}
	return to, size
}

// handOver calls take, which may be slow, while other queries have the cores.
func handOver(ctx context.Context, part *Result, take func(*Result) error) error {
	markJSON(part)
	defer turns.StepAside(ctx)()
	return take(part)
}

// stream visits a statement's rows as they are made. A query that takes turns with
// others works a task at a time, so that it can be paused.
func stream(ctx context.Context, stmt capi.PreparedStatement, visit func(Chunk) error) error {
	var raw capi.Result
	if !turns.Joined(ctx) {
		return drain(ctx, capi.ExecutePreparedStreaming(stmt, &raw), &raw, visit)
	}
	var pending capi.PendingResult
	defer capi.DestroyPending(&pending)
	if capi.PendingPreparedStreaming(stmt, &pending) == capi.StateError {
		return newError(capi.PendingError(pending))
	}
	// When ctx ends, withConn interrupts the statement, and ExecutePending reports that.
	for start, state := time.Now(), capi.PendingStateResultNotReady; state != capi.PendingStateResultReady && turns.Wait(ctx) == nil; {
		state = capi.PendingExecuteTask(pending)
		switch {
		case state == capi.PendingStateError:
			return newError(capi.PendingError(pending))
		case state != capi.PendingStateNoTasksAvailable:
		case time.Since(start) < 2*time.Millisecond: // DuckDB's threads have the work, and a sleep would outlast it
			runtime.Gosched()
		default:
			time.Sleep(time.Millisecond)
		}
	}
	return drain(ctx, capi.ExecutePending(pending, &raw), &raw, func(chunk Chunk) error {
		if err := visit(chunk); err != nil {
			return err
		}
		return turns.Wait(ctx)
	})
}
