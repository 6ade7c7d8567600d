package exec

import "context"

// Estimable reports whether a statement has a plan over samples. It reads none of their rows.
func (e *Executor) Estimable(ctx context.Context, s Statement) bool {
	return e.begin(s).prepare(ctx) == nil
}
