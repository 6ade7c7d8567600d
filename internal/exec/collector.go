package exec

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

const (
	// calm is how long no query must have run, before a job starts.
	calm = 5 * time.Millisecond
	// patience is how many times queries may want a job, before it stops yielding to them.
	// Else a process that is never idle would scan for ever.
	patience = 4
	maxJobs  = 64
	// longestJob ends one that a query has made endless.
	longestJob = 30 * time.Minute
	// A subject is known for knownFor, and at most maxKnown are.
	knownFor = 10 * time.Minute
	maxKnown = 4096
)

// A job is work that would make later queries faster.
type job struct {
	subject string
	mode    duck.Mode // that it runs in
	// run says whether doing it again would gain nothing.
	run    func(context.Context) (final bool)
	wanted int
	// meek says that it always yields, however often it is wanted.
	meek bool
}

// A collector runs jobs one at a time, between queries. A query that starts cancels the running one,
// which begins again later. The zero value is ready.
type collector struct {
	mu      sync.Mutex
	jobs    []*job
	known   map[string]time.Time
	queries int       // that are running
	ended   time.Time // the last of them
	holds   int
	closed  bool
	// working says that the goroutine is alive, and cancel is set while it is in the first job.
	working bool
	cancel  func()
}

// yield stops the running job, and keeps the others waiting until resume is called.
func (c *collector) yield() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queries++
	if c.cancel != nil && c.jobs[0].wanted < patience {
		c.cancel()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queries--
		c.ended = time.Now()
	}
}

// hold is yield for any job, however much it is wanted. It returns once none is running.
func (c *collector) hold() (resume func()) {
	c.change(func() { c.holds++ })
	_ = c.await(context.Background(), func() bool {
		if c.cancel != nil {
			c.cancel()
		}
		return c.cancel == nil
	})
	return func() { c.change(func() { c.holds-- }) }
}

func (c *collector) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// await returns when a condition holds, which it tests under the lock.
func (c *collector) await(ctx context.Context, condition func() bool) error {
	for met := false; ctx.Err() == nil; time.Sleep(calm) {
		c.change(func() { met = condition() })
		if met {
			return nil
		}
	}
	return ctx.Err()
}

// add queues a job, unless its subject is known or the queue is full.
func (c *collector) add(j *job) {
	if c.knows(j.subject) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.jobs, func(other *job) bool { return other.subject == j.subject }); i >= 0 {
		if !j.meek {
			c.jobs[i].wanted++
		}
	} else if len(c.jobs) < maxJobs && !c.closed {
		j.wanted = 1
		c.jobs = append(c.jobs, j)
	}
	if !c.working {
		c.working = true
		go c.work()
	}
}

func (c *collector) knows(subject string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.known[subject]) < knownFor
}

func (c *collector) learn(subject string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) >= maxKnown {
		c.known = map[string]time.Time{}
	}
	c.known[subject] = time.Now()
}

func (c *collector) forget(subject string) { c.change(func() { delete(c.known, subject) }) }

func (c *collector) work() {
	for {
		ctx, j := c.next()
		if j == nil {
			return
		}
		inTime, cancel := context.WithTimeout(duck.WithMode(ctx, j.mode), longestJob)
		final := j.run(inTime)
		cancel()
		interrupted := ctx.Err() != nil
		if final && !interrupted {
			c.learn(j.subject)
		}
		c.change(func() {
			c.cancel()
			c.cancel = nil
			if !interrupted {
				c.jobs = c.jobs[1:]
			}
		})
	}
}

// next waits until the most wanted job may start, and puts it first. It gives nil when there is none left.
func (c *collector) next() (ctx context.Context, j *job) {
	_ = c.await(context.Background(), func() bool {
		if len(c.jobs) == 0 || c.closed {
			c.working = false
			return true
		}
		slices.SortStableFunc(c.jobs, func(a, b *job) int { return b.wanted - a.wanted })
		idle := c.queries == 0 && time.Since(c.ended) >= calm
		if c.holds > 0 || !idle && c.jobs[0].wanted < patience {
			return false
		}
		j = c.jobs[0]
		ctx, c.cancel = context.WithCancel(context.Background())
		return true
	})
	return ctx, j
}

// Hold keeps the executor from collecting until resume is called, as while the store is changed.
// Afterwards it tries again whatever it had found to be futile.
func (e *Executor) Hold() (resume func()) {
	release := e.collector.hold()
	return func() {
		e.collector.change(func() { clear(e.collector.known) })
		release()
	}
}

// Later queues some work for when no query runs, in the context's mode. An executor that collects nothing drops it.
func (e *Executor) Later(ctx context.Context, subject string, work func(context.Context)) {
	if !e.Inline.Load() && !e.Passive {
		e.collector.add(&job{subject: subject, mode: duck.ModeOf(ctx), meek: true, run: func(ctx context.Context) bool {
			work(ctx)
			return true
		}})
	}
}

// Collected returns when nothing is left to collect.
func (e *Executor) Collected(ctx context.Context) error {
	return e.collector.await(ctx, func() bool { return !e.collector.working })
}

// Close stops collecting for good.
func (e *Executor) Close() {
	e.collector.change(func() { e.collector.closed = true })
	e.collector.hold()
}
