// Package turns shares the cores among a server's queries.
//
// Left to the system, thirty queries each get a thirtieth of the time, in slices so far
// apart that none can keep a deadline. Here only as many run as there are cores, and
// each calls Wait every millisecond or so, where it may be paused. The next turn goes
// to a query that has a time limit and nothing to answer with yet, and otherwise to
// one that has run little, so that quick queries pass slow ones. Half of the cores
// go first to queries that have been passed for long, so that those end too.
//
// A turn is a lease: a query that does not call Wait in time runs on, but no longer
// counts. Pausing a query that holds a lock can therefore delay others, but never
// deadlock them.
package turns

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// A query offers its core after a slice, and loses it after a lease.
	slice = 2 * time.Millisecond
	lease = 25 * time.Millisecond
	// unbroken is about how long a query works where it cannot wait.
	unbroken = 8 * time.Millisecond
	// A query queues as if it had come later by penalty times what it has run, up to
	// longest. An urgent one queues as if it had come earlier than it began, by headStart.
	// So none waits for ever.
	penalty   = 8
	longest   = 50 * time.Millisecond
	headStart = time.Second
	// A query is overdue from patience after it began, until it has run for allowance.
	patience  = time.Second
	allowance = 5 * time.Second
)

// A Scheduler is safe for concurrent use.
type Scheduler struct {
	cores int

	mu               sync.Mutex
	running, waiting []*query
	joined           int
	expiry           *time.Timer
}

// New makes a Scheduler for so many cores.
func New(cores int) *Scheduler {
	s := &Scheduler{cores: cores}
	s.expiry = time.AfterFunc(lease, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.assign(time.Now())
	})
	s.expiry.Stop()
	return s
}

// A query's fields are guarded by its scheduler's mutex.
type query struct {
	*Scheduler
	timed, left bool
	// urgent is as it was when it queued, and favoured says that it has its turn for being overdue.
	urgent, favoured bool
	began            time.Time
	turn             time.Time     // when its last turn started
	ran              time.Duration // in the turns before that
	place            time.Time     // in the queue
	called           chan struct{} // closed at its turn; nil unless it is waiting
}

type key struct{}

// Join has the work under the returned context take turns, until leave is called.
// A timed query is urgent wherever it waits under a context with no deadline, since
// that is work which it cannot give up.
func (s *Scheduler) Join(ctx context.Context, timed bool) (_ context.Context, leave func()) {
	q := &query{Scheduler: s, timed: timed, began: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined++
	return context.WithValue(ctx, key{}, q), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		q.left = true
		s.joined--
		s.running, s.waiting = without(s.running, q), without(s.waiting, q)
		q.call()
		s.assign(time.Now())
	}
}

// Wait returns when it is the query's turn, or with ctx's error when that ends.
// Several goroutines of one query share its turn. Under a context that has not joined
// a Scheduler, Wait is ctx.Err.
func Wait(ctx context.Context) error {
	if q, joined := ctx.Value(key{}).(*query); joined && ctx.Err() == nil {
		_, optional := ctx.Deadline()
		if called := q.enqueue(q.timed && !optional); called != nil {
			select {
			case <-called:
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err()
}

// StepAside gives up the query's core while it waits for something else, such as its client.
// Until back is called, the others plan as if it were not there.
func StepAside(ctx context.Context) (back func()) {
	q, joined := ctx.Value(key{}).(*query)
	if !joined {
		return func() {}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if !q.turn.IsZero() {
		q.ran += now.Sub(q.turn)
	}
	q.running = without(q.running, q)
	q.joined--
	q.turn = time.Time{}
	q.assign(now)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.joined++
	}
}

// Delay is how long the other queries may keep one from its core, just when it has to answer.
// Each may be in work that it cannot pause.
func Delay(ctx context.Context) time.Duration {
	q, joined := ctx.Value(key{}).(*query)
	if !joined {
		return 0
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return unbroken * time.Duration(max(0, q.joined-q.cores)) / time.Duration(q.cores)
}

// Joined reports whether ctx is that of a query which takes turns.
func Joined(ctx context.Context) bool { return ctx.Value(key{}) != nil }

// enqueue gives what to wait for, or nil if the query may go on.
func (q *query) enqueue(urgent bool) <-chan struct{} {
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.left || q.called != nil || now.Sub(q.turn) < slice {
		return q.called
	}
	if !q.turn.IsZero() {
		q.ran += now.Sub(q.turn)
	}
	q.place, q.urgent = now.Add(penalty*min(q.ran, longest)), urgent
	if urgent {
		q.place = q.began.Add(-headStart)
	}
	q.called, q.running, q.waiting = make(chan struct{}), without(q.running, q), append(q.waiting, q)
	q.assign(now)
	return q.called
}

func (q *query) call() {
	if q.called != nil {
		close(q.called)
		q.called = nil
	}
}

// assign gives each free core to the first in the queue.
func (s *Scheduler) assign(now time.Time) {
	s.running = slices.DeleteFunc(s.running, func(q *query) bool { return now.Sub(q.turn) >= lease })
	for len(s.running) < s.cores && len(s.waiting) > 0 {
		next := slices.MinFunc(s.waiting, func(a, b *query) int { return a.place.Compare(b.place) })
		overdue := s.overdue(now)
		if overdue != nil && !next.urgent {
			next = overdue
		}
		next.favoured = next == overdue
		s.waiting = without(s.waiting, next)
		s.running = append(s.running, next)
		next.turn = now
		next.call()
	}
	if len(s.waiting) > 0 {
		s.expiry.Reset(s.running[0].turn.Add(lease).Sub(now))
	}
}

// overdue gives the one that has run least, of such queries that wait. It is nil if there is none, or no core for one.
func (s *Scheduler) overdue(now time.Time) (least *query) {
	free := s.cores / 2
	for _, q := range s.running {
		if q.favoured {
			free--
		}
	}
	for _, q := range s.waiting {
		if free > 0 && now.Sub(q.began) > patience && q.ran < allowance && (least == nil || q.ran < least.ran) {
			least = q
		}
	}
	return least
}

func without(queries []*query, q *query) []*query {
	return slices.DeleteFunc(queries, func(other *query) bool { return other == q })
}
