package ballpark

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

const (
	// gatePartBytes is the size of each part of a streamed answer for a client, which may leave a part unread for a long time.
	gatePartBytes = 1 << 20
	// streamBytes is charged for a query that may be kept waiting with its pipeline open.
	streamBytes = 4 << 20
	// treeBytes is about what parsing and planning take for each byte of a statement.
	treeBytes = 64
)

// An admission is one statement's place among those that a Gate is running.
type admission struct {
	gate   *Gate
	placed bool
	// clock stops the statement when it has run for the time that was left at resumed.
	clock   *time.Timer
	left    time.Duration
	resumed time.Time
}

// admitted runs work in one of the gate's places, with its memory charged to an account.
// If ctx is cancelled with an *Error for its cause, that is the error.
func (g *Gate) admitted(
	ctx context.Context, account *budget.Account, work func(context.Context, *admission) error,
) error {
	if err := g.await(ctx); err != nil {
		return err
	}
	// The engine treats a deadline as a promise to the caller, at some cost, so this is a cancel.
	ctx, cancel := context.WithCancelCause(budget.With(duck.WithResultLimit(ctx, g.heldResultBytes()), account))
	defer cancel(nil)
	a := &admission{gate: g, placed: true, left: g.policy.Timeout, resumed: time.Now()}
	a.clock = time.AfterFunc(a.left, func() {
		cancel(errorf(CodeLimit, "the query was stopped at the server's limit of %v", g.policy.Timeout))
	})
	defer a.pause()

	err := work(ctx, a)
	if reason, given := errors.AsType[*Error](context.Cause(ctx)); err != nil && given {
		return reason
	}
	return g.shown(err)
}

// await takes a place. Those who wait for one get theirs in the order in which they came.
func (g *Gate) await(ctx context.Context) error {
	select {
	case g.running <- struct{}{}:
		return nil
	default:
	}
	patience := time.NewTimer(g.policy.Wait)
	defer patience.Stop()
	select {
	case g.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return public(ctx.Err(), CodeCancelled)
	case <-patience.C:
		return errorf(CodeBusy, "the server is running %d queries, which is its limit, and had no place for this one within %v; "+
			"try again shortly", cap(g.running), g.policy.Wait)
	}
}

// pause gives up the statement's place, and stops its clock.
func (a *admission) pause() {
	if a.placed {
		a.placed = false
		a.clock.Stop()
		a.left -= time.Since(a.resumed)
		<-a.gate.running
	}
}

// resume waits for a place. A statement that has begun to answer is never refused one.
func (a *admission) resume(ctx context.Context) error {
	select {
	case a.gate.running <- struct{}{}:
		a.placed, a.resumed = true, time.Now()
		a.clock.Reset(a.left)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// query runs a statement for a session of the gate. It leaves the answer charged to the account.
// If take is set, it is given all but the last part of a result that can stream.
func (g *Gate) query(
	ctx context.Context, account *budget.Account, s *Session,
	text string, options []QueryOption, take func(*Answer) bool,
) (answer *Answer, err error) {
	arrived := time.Now()
	since := func(o *queryOptions) { o.start = arrived } // a time limit counts the wait for a place
	err = g.admitted(ctx, account, func(ctx context.Context, a *admission) (err error) {
		if err := account.Set(min(treeBytes*int64(len(text)), g.held.Largest()/3)); err != nil {
			return err
		}
		d := &delivery{admission: a, take: take}
		answer, err = s.db.execute(ctx, text, s, append(slices.Clip(options), d.option(ctx), since))
		if d.streaming {
			g.streams.Add(-1)
		}
		if d.refusal == nil && answer != nil {
			d.refusal = d.screen(answer)
		}
		if d.refusal == nil && answer != nil {
			d.refusal = account.Set(footprint(answer))
		}
		if d.refusal != nil {
			answer = nil
			return d.refusal
		}
		return err
	})
	if answer == nil {
		_ = account.Set(0) // shrinking never fails
	}
	return answer, err
}

// A delivery hands a statement's interim answers and parts to a client.
type delivery struct {
	*admission
	take      func(*Answer) bool
	streaming bool
	sent      int64 // the size of the parts so far
	refusal   error // why the statement was stopped
}

func (d *delivery) option(ctx context.Context) QueryOption {
	return func(o *queryOptions) {
		if show := o.interim; show != nil {
			o.interim = func(a *Answer) { d.interim(ctx, a, show) }
		}
		if d.take != nil {
			o.part, o.partBytes = func(part *Answer) bool { return d.part(ctx, part) }, gatePartBytes
		}
	}
}

// interim shows an answer so far, if there is room for it.
func (d *delivery) interim(ctx context.Context, a *Answer, show func(*Answer)) {
	if bytes := footprint(a); d.screen(a) == nil && budget.Charge(ctx, bytes) == nil {
		defer budget.Refund(ctx, bytes)
		show(a)
	}
}

// part hands over rows, and reports whether to go on. A slow client costs memory, which is
// counted, but no place, so it keeps no other client's query from running.
func (d *delivery) part(ctx context.Context, part *Answer) bool {
	d.refusal = d.screen(part)
	if d.refusal != nil {
		return false
	}
	d.sent += part.size()
	if !d.streaming {
		d.refusal = budget.Charge(ctx, streamBytes)
		if d.refusal != nil {
			return false
		}
		d.streaming = true
		d.gate.streams.Add(1)
	}
	d.pause()
	if !d.take(part) {
		return false
	}
	d.refusal = d.resume(ctx)
	return d.refusal == nil
}

// screen takes the paths out of an answer or a part, and refuses it if it is too large.
func (d *delivery) screen(a *Answer) error {
	d.gate.hidePaths(a)
	limit := d.gate.heldResultBytes()
	if a.More || d.streaming {
		limit = d.gate.policy.ResultBytes
	}
	if limit > 0 && d.sent+a.size() > limit {
		return duck.ErrTooLarge
	}
	return nil
}
