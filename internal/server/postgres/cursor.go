package postgres

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark"
)

// A cursor is a query that is suspended between the parts of its answer. Its latest
// part counts towards the server's memory until the next, or until it is closed.
type cursor struct {
	cancel context.CancelFunc
	// A query with more to come may hold much of DuckDB's memory, so idle stops it after idleTime.
	idle     *time.Timer
	idleTime time.Duration

	mu   sync.Mutex // guards pull and stop, which idle calls from a goroutine of its own
	pull func() (*ballpark.Answer, error, bool)
	stop func()
}

func newCursor(
	ctx context.Context, idleTime time.Duration, query func(context.Context) iter.Seq2[*ballpark.Answer, error],
) *cursor {
	c := &cursor{idleTime: idleTime}
	ctx, c.cancel = context.WithCancel(ctx)
	c.pull, c.stop = iter.Pull2(func(yield func(*ballpark.Answer, error) bool) {
		growStack(0)
		query(ctx)(yield)
	})
	return c
}

// growStack gives a new goroutine the stack that a query needs while there is nothing on it to copy.
// Growing it on the way would add a twentieth to a warm query.
//
//go:noinline
func growStack(i int) byte {
	var frame [15 << 10]byte
	return frame[i]
}

// next runs the query up to its next part. If ctx ends first, so does the query.
func (c *cursor) next(ctx context.Context) (*ballpark.Answer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle != nil {
		c.idle.Stop()
	}
	defer context.AfterFunc(ctx, c.cancel)()
	part, err, open := c.pull()
	switch {
	case !open:
		return nil, fail(stateLimit,
			"the portal was closed, since its rows went unread for the server's limit of %v", c.idleTime)
	case err == nil && part.More:
		c.idle = time.AfterFunc(c.idleTime, c.close)
	}
	return part, err
}

func (c *cursor) close() {
	c.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle != nil {
		c.idle.Stop()
	}
	c.stop()
}
