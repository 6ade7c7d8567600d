package workbench

import (
	"context"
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

type kept struct {
	id     string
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
func (r *runs) keep(id string, answer *ballpark.Answer) {
	newest := kept{id, answer, weigh(answer)}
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

// answer is nil for a run that has none, or is forgotten.
func (r *runs) answer(id string) *ballpark.Answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.kept, func(k kept) bool { return k.id == id }); i >= 0 {
		return r.kept[i].answer
	}
	return nil
}

// weigh gives roughly the memory that an answer holds.
func weigh(answer *ballpark.Answer) int {
	const perBound, perTie = 32, 16
	return int(duck.Size(answer.Rows)+duck.BatchBytes(answer.Batch)) + perBound*len(answer.Rows)*len(answer.Columns) + perTie*len(answer.Ties)
}
