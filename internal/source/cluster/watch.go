package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
)

// lag is how late a query may be in seeing a change to a table.
const lag = 10 * time.Second

type watch struct {
	home  *Home
	table *catalog.Table

	mu      sync.Mutex
	last    *catalog.Snapshot
	checked time.Time
	// next is the survey that is due or under way, and took the time of the last.
	next *survey
	took time.Duration
}

// A survey is one listing of a table's files.
type survey struct {
	hurry func() // starts it now, if it has not started
	done  chan struct{}
	err   error
}

// Watch implements home.Home.
func (h *Home) Watch(table *catalog.Table) home.Watch { return &watch{home: h, table: table} }

// Now gives the table as a survey found it that began at most lag ago. Each use also books the
// next survey to end before this one is too old, so that steady use never waits.
func (w *watch) Now(ctx context.Context, recheck bool) (*catalog.Snapshot, error) {
	oldest := time.Now()
	if !recheck {
		oldest = oldest.Add(-lag)
	}
	for {
		w.mu.Lock()
		last, fresh := w.last, !w.checked.Before(oldest)
		next, err := w.book()
		w.mu.Unlock()
		if fresh || err != nil {
			return last, fault.Of(err, fault.Cluster)
		}
		next.hurry()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-next.done:
			if next.err != nil {
				return nil, fault.Of(next.err, fault.Cluster)
			}
		}
	}
}

// book gives the next survey, arranging one if there is none. The caller holds the watch's lock.
func (w *watch) book() (*survey, error) {
	if w.next != nil {
		return w.next, nil
	}
	h, hurried := w.home, make(chan struct{})
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return nil, duck.ErrClosed
	}
	s := &survey{hurry: sync.OnceFunc(func() { close(hurried) }), done: make(chan struct{})}
	previous, due := w.last, w.checked.Add(max(lag-2*w.took-time.Second, lag/4))
	h.running.Go(func() {
		defer close(s.done)
		select {
		case <-time.After(time.Until(due)):
		case <-hurried:
		case <-h.life.Done():
		}
		w.survey(s, previous)
	})
	w.next = s
	return s, nil
}

func (w *watch) survey(s *survey, previous *catalog.Snapshot) {
	h, start := w.home, time.Now()
	now, err := h.cluster.Survey(h.life, w.table, previous)
	if err == nil && now != previous {
		now.Relation = duck.Name(now.Name())
		h.mu.Lock()
		h.current[w.table.Name] = now
		h.mu.Unlock()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.next, s.err = nil, err
	if err == nil {
		w.last, w.checked, w.took = now, start, time.Since(start)
	}
}

func (w *watch) Backlog(ctx context.Context) (ingest.Backlog, error) {
	now, err := w.Now(ctx, false)
	if err != nil {
		return ingest.Backlog{}, err
	}
	return ingest.Backlog{Fresh: len(now.Fresh), Bytes: now.Fresh.Bytes(), Gone: len(now.Gone), Version: now.Version()}, nil
}
