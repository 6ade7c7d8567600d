package exec

import (
	"context"
	"slices"
	"testing"
)

// A probe is a job that says when it starts, and runs until it is cancelled or let go.
type probe struct {
	started chan context.Context
	letGo   chan struct{}
}

func newProbe() probe { return probe{make(chan context.Context), make(chan struct{})} }

func (p probe) job() *job {
	return &job{subject: "probe", run: func(ctx context.Context) bool {
		p.started <- ctx
		select {
		case <-ctx.Done():
		case <-p.letGo:
		}
		return true
	}}
}

func TestAQueryStopsAJobWhichThenBeginsAgain(t *testing.T) {
	e, p := &Executor{}, newProbe()
	e.collector.add(p.job())
	first := <-p.started
	resume := e.collector.yield()
	if first.Err() == nil {
		t.Error("the job runs on beside a query")
	}
	resume()
	<-p.started
	close(p.letGo)
	if err := e.Collected(t.Context()); err != nil || !e.collector.knows("probe") {
		t.Errorf("the job is not known to be done: %v", err)
	}
}

func TestAJobThatIsWantedOftenStopsYielding(t *testing.T) {
	e, p := &Executor{}, newProbe()
	defer e.collector.yield()()
	for range patience {
		e.collector.add(p.job())
	}
	running := <-p.started
	e.collector.yield()()
	if running.Err() != nil {
		t.Error("it yielded")
	}
	e.Close()
	if running.Err() == nil {
		t.Error("it outlived the executor")
	}
}

func TestATableIsTunedOnceItsQueriesHaveSpentEnough(t *testing.T) {
	for passive, want := range map[bool][]string{false: {"a"}, true: nil} {
		var tuned []string
		e := &Executor{Passive: passive, Tune: func(_ context.Context, table string) error {
			tuned = append(tuned, table)
			return nil
		}}
		for _, table := range []string{"a", "b", "a"} {
			(&execution{executor: e}).tuneIfDue(table, worthTuning/2)
		}
		if err := e.Collected(t.Context()); err != nil || !slices.Equal(tuned, want) {
			t.Errorf("it tuned %v: %v", tuned, err)
		}
	}
}
