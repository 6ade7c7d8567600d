package turns

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, where work is a sleep and times are exact.

// work takes so many turns of a millisecond, or stops with ctx, and gives the time that passed.
func work(ctx context.Context, s *Scheduler, timed bool, milliseconds int) time.Duration {
	start := time.Now()
	ctx, leave := s.Join(ctx, timed)
	defer leave()
	for i := 0; i < milliseconds && Wait(ctx) == nil; i++ {
		time.Sleep(time.Millisecond)
	}
	return time.Since(start)
}

func TestQuickAndUrgentQueriesPassSlowOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := New(2), time.Now()
		var slow sync.WaitGroup
		for range 30 {
			slow.Go(func() { work(t.Context(), s, false, 1000) })
		}
		time.Sleep(3 * time.Second)
		// With equal shares each would take fifteen times its work.
		if quick, urgent := work(t.Context(), s, false, 4), work(t.Context(), s, true, 100); quick > 40*time.Millisecond || urgent > 104*time.Millisecond {
			t.Errorf("a quick query took %v, and an urgent one %v", quick, urgent)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if took := work(ctx, s, true, 1000); took > 201*time.Millisecond {
			t.Errorf("a query with a deadline took %v", took)
		}
		if slow.Wait(); time.Since(start) < 15*time.Second || time.Since(start) > 15300*time.Millisecond {
			t.Errorf("two cores did 30 seconds of work in %v", time.Since(start))
		}
	})
}

func TestASlowQueryIsNotStarved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1)
		ctx, stop := context.WithCancel(t.Context())
		var others sync.WaitGroup
		for i := range 8 {
			others.Go(func() {
				for ctx.Err() == nil {
					work(ctx, s, i%2 == 0, 1)
				}
			})
		}
		took := work(t.Context(), s, false, 100)
		stop()
		if others.Wait(); took > 51*(headStart+penalty*longest) {
			t.Error(took)
		}
	})
}

func TestAMiddlingQueryEndsAmongManyQuickOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(2)
		ctx, stop := context.WithCancel(t.Context())
		var others sync.WaitGroup
		for range 32 {
			others.Go(func() {
				for ctx.Err() == nil {
					work(ctx, s, false, 3)
				}
			})
		}
		others.Go(func() { work(ctx, s, false, 1e9) })
		time.Sleep(4 * time.Second)
		took := work(t.Context(), s, false, 2000)
		stop()
		if others.Wait(); took > patience+2100*time.Millisecond {
			t.Error(took)
		}
	})
}

func TestABlockedQueryLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1)
		blocked, leave := s.Join(t.Context(), false)
		defer leave()
		if got := fmt.Sprint(Wait(blocked), work(t.Context(), s, false, 1)); got != fmt.Sprint(nil, lease+time.Millisecond) {
			t.Error(got)
		}
	})
}
