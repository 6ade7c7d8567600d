package home

import (
	"context"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
)

// A Survey lists a table's files. It gives the last snapshot again, which may be nil at first, if that is
// still true. thorough says that a file has been found to differ from what was listed.
type Survey func(ctx context.Context, last *catalog.Snapshot, thorough bool) (*catalog.Snapshot, error)

// A Poller watches tables whose listing is slow, in the background.
type Poller struct {
	// Lag is how late a query may be in seeing a change, given how long the last survey took.
	Lag func(took time.Duration) time.Duration
	// Linger is how long after its last use a table is still polled.
	Linger time.Duration
	// Code is that of a survey's failure.
	Code string

	running sync.WaitGroup

	mu   sync.Mutex
	life context.Context
	end  context.CancelFunc
	// latest has the newest watch of each table, by its name. Only that one lingers.
	latest map[string]*poll
}

// begin readies the Poller. The caller holds its lock.
func (p *Poller) begin() {
	if p.life == nil {
		p.life, p.end = context.WithCancel(context.Background())
		p.latest = map[string]*poll{}
	}
}

// Close ends the surveys.
func (p *Poller) Close() {
	p.mu.Lock()
	p.begin()
	p.end()
	p.mu.Unlock()
	p.running.Wait()
}

// Watch follows one version of a table.
func (p *Poller) Watch(table *catalog.Table, survey Survey) Watch {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.begin()
	p.latest[table.Name] = &poll{poller: p, name: table.Name, survey: survey}
	return p.latest[table.Name]
}

// A poll is a Watch. All that changes in it is under its Poller's lock.
type poll struct {
	poller *Poller
	name   string
	survey Survey

	last          *catalog.Snapshot
	checked, used time.Time
	thorough      bool
	// next is the round that is due or under way, and took the time of the last.
	next *round
	took time.Duration
}

// A round is one survey.
type round struct {
	hurry func() // starts it now, if it has not started
	done  chan struct{}
	err   error
}

// Now gives the table as a survey found it that began at most Lag ago. Each use also books the
// next survey to end before this one is too old, so that steady use never waits.
func (w *poll) Now(ctx context.Context, recheck bool) (*catalog.Snapshot, error) {
	p := w.poller
	p.mu.Lock()
	w.used, w.thorough = time.Now(), w.thorough || recheck
	oldest := w.used
	if !recheck {
		oldest = oldest.Add(-p.Lag(w.took))
	}
	p.mu.Unlock()
	for {
		p.mu.Lock()
		last, fresh := w.last, !w.checked.Before(oldest)
		next, err := w.book()
		p.mu.Unlock()
		if fresh || err != nil {
			return last, fault.Of(err, p.Code)
		}
		next.hurry()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-next.done:
			if next.err != nil {
				return nil, fault.Of(next.err, p.Code)
			}
		}
	}
}

// book gives the next round, arranging one if there is none. The caller holds the lock.
func (w *poll) book() (*round, error) {
	p, hurried := w.poller, make(chan struct{})
	if p.life.Err() != nil {
		return nil, duck.ErrClosed
	} else if w.next != nil {
		return w.next, nil
	}
	r, lag := &round{hurry: sync.OnceFunc(func() { close(hurried) }), done: make(chan struct{})}, p.Lag(w.took)
	due := w.checked.Add(max(lag-2*w.took-time.Second, lag/4))
	p.running.Go(func() {
		defer close(r.done)
		select {
		case <-time.After(time.Until(due)):
		case <-hurried:
		case <-p.life.Done():
			r.err = duck.ErrClosed
			return
		}
		w.run(r)
	})
	w.next = r
	return r, nil
}

func (w *poll) run(r *round) {
	p := w.poller
	p.mu.Lock()
	start, last, thorough := time.Now(), w.last, w.thorough
	w.thorough = false
	p.mu.Unlock()
	now, err := w.survey(p.life, last, thorough)
	p.mu.Lock()
	defer p.mu.Unlock()
	w.next, r.err = nil, err
	if err != nil {
		return
	}
	w.last, w.checked, w.took = now, start, time.Since(start)
	if time.Since(w.used) < p.Linger && p.latest[w.name] == w {
		_, _ = w.book() // it fails only once nothing more is wanted
	}
}

func (w *poll) Backlog(ctx context.Context) (ingest.Backlog, error) { return BacklogOf(ctx, w) }

// BacklogOf finds a table's from its snapshot.
func BacklogOf(ctx context.Context, w Watch) (ingest.Backlog, error) {
	now, err := w.Now(ctx, false)
	if err != nil {
		return ingest.Backlog{}, err
	}
	backlog, present := ingest.Backlog{Fresh: len(now.Fresh), Bytes: now.Fresh.Bytes(), Version: now.Version()}, now.Files.ByPath()
	for _, file := range now.Table.Files {
		if _, found := present[file.Name()]; !found {
			backlog.Gone++
		}
	}
	return backlog, nil
}
