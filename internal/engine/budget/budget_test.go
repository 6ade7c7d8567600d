package budget

import (
	"errors"
	"testing"
)

func TestAccountsShareAPool(t *testing.T) {
	const mib = 1 << 20
	pool := New(4 * mib)
	large, other, small := pool.Open(), pool.Open(), pool.Open()
	ctx := With(t.Context(), small)
	for i, step := range []struct {
		do   func() error
		want error
		used int64
	}{
		{func() error { return large.Set(3*mib + 1) }, ErrTooLarge, 0},
		{func() error { return large.Set(3 * mib) }, nil, 3 * mib},
		{func() error { return other.Add(mib / 2) }, ErrBusy, 3 * mib},
		{func() error { return Charge(ctx, 1000) }, nil, 3*mib + 1000},
		{func() error { return large.Add(-1) }, nil, 3*mib + 999},
		{func() error { large.Close(); return other.Add(mib) }, nil, mib + 1000},
		{func() error { return large.Add(1) }, ErrBusy, mib + 1000},
		{func() error { Refund(ctx, 5000); return Charge(t.Context(), 100*mib) }, nil, mib},
	} {
		if err := step.do(); !errors.Is(err, step.want) || pool.Used() != step.used {
			t.Errorf("step %d: %v, with %d bytes used", i, err, pool.Used())
		}
	}
}
