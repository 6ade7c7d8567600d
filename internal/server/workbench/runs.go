package workbench

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// The oldest answers are forgotten past either of these, and the newest only if the server has no memory for it.
const (
	keptRuns  = 64
	keptBytes = 128 << 20
)

// runs holds the runs in progress and the recent answers. It is safe for concurrent use.
type runs struct {
	stops  sync.Map // of context.CancelFunc, by id
	budget int
	// reserve asks the server for so many bytes in all.
	reserve func(bytes int64) error

	mu   sync.Mutex
	kept []kept // oldest first
}

// A question is a statement, and the state of the session that it ran in.
type question struct{ sql, session string }

type kept struct {
	id string
	question
	answer *ballpark.Answer
	bytes  int
}

func newRuns(budget int, reserve func(int64) error) *runs {
	return &runs{budget: budget, reserve: reserve}
}

// start gives a context that stop can end, until the caller calls finish.
func (r *runs) start(ctx context.Context, id string) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.stops.Store(id, cancel)
	return ctx, func() { r.stop(id) }
}

func (r *runs) stop(id string) {
	if cancel, running := r.stops.LoadAndDelete(id); running {
		cancel.(context.CancelFunc)()
	}
}

// keep replaces a run's answer.
func (r *runs) keep(id string, asked question, answer *ballpark.Answer) {
	newest := kept{id, asked, answer, len(asked.sql) + len(asked.session) + weigh(answer)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(slices.DeleteFunc(r.kept, func(k kept) bool { return k.id == id }), newest)
	total := 0
	for _, k := range r.kept {
		total += k.bytes
	}
	for len(r.kept) > keptRuns || len(r.kept) > 1 && total > r.budget || r.reserve(int64(total)) != nil {
		total -= r.kept[0].bytes
		r.kept = slices.Delete(r.kept, 0, 1)
	}
}

// find fails for a run that has no answer, or is forgotten.
func (r *runs) find(id string) (kept, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.kept, func(k kept) bool { return k.id == id }); i >= 0 {
		return r.kept[i], nil
	}
	return kept{}, errors.New("the server no longer has this answer; run the query again")
}

// weigh gives roughly the memory that an answer holds.
func weigh(answer *ballpark.Answer) int {
	const perBound, perTie = 32, 16
	return int(duck.Size(answer.Rows)+duck.BatchBytes(answer.Batch)) + perBound*len(answer.Rows)*len(answer.Columns) + perTie*len(answer.Ties)
}
