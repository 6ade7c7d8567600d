package service

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark"
)

// An estimate works in Go's heap, with a size that follows its groups, its aggregates and their
// classes. Nothing counts that in advance, and Go cannot refuse an allocation. So the heap is
// watched instead, and while it is too large, statements are stopped: the oldest first, since it
// has had the most time to grow.

var errHeap = &ballpark.Error{
	Code:    ballpark.CodeLimit,
	Message: "the query was stopped, since those running need more memory than the server's limit allows",
}

// working lists the statements whose memory is not counted. It is safe for concurrent use.
type working struct {
	mu    sync.Mutex
	stops []*context.CancelCauseFunc // oldest first
}

// join lists the statement under the returned context until leave is called, which may be more than once.
func (w *working) join(ctx context.Context) (_ context.Context, leave, cancel func()) {
	ctx, stop := context.WithCancelCause(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stops = append(w.stops, &stop)
	leave = func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stops = slices.DeleteFunc(w.stops, func(other *context.CancelCauseFunc) bool { return other == &stop })
	}
	return ctx, leave, func() { leave(); stop(nil) }
}

func (w *working) stopOldest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.stops) > 0 {
		(*w.stops[0])(errHeap)
		w.stops = slices.Delete(w.stops, 0, 1)
	}
}

// WatchHeap stops statements while more than so many bytes of Go's heap are in use, until ctx ends.
func (s *Service) WatchHeap(ctx context.Context, most int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	over := func() bool {
		metrics.Read(live)
		return live[0].Value.Uint64() > uint64(most)
	}
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for ctx.Err() == nil {
		<-tick.C
		if !over() {
			continue
		}
		runtime.GC() // the figure is that of the last collection, since when a statement may have ended
		if over() {
			s.working.stopOldest()
		}
	}
}
