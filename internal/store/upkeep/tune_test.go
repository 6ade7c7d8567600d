package upkeep_test

import (
	"context"
	"errors"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

func TestAMeekTuningGivesWayToOtherWriters(t *testing.T) {
	b := testbed.New(t).WithTrips(40_000)
	store := b.Executor.Tables.Store
	workload := []catalog.Template{{Table: "t", Columns: []string{"city", "seats"}}}
	tune := func(report func(upkeep.Tuning)) error {
		_, err := b.Keeper.Tune(t.Context(), "t", upkeep.TuneOptions{Meek: true, Churn: 9, Workload: workload, Report: report})
		return err
	}

	other := testbed.Must(store.Begin(t.Context(), func() {}))
	if err := tune(func(upkeep.Tuning) { t.Error("it ran beside another writer") }); err == nil {
		t.Error("it did not give up")
	}
	other.Close()

	first := testbed.Must(store.Begin(t.Context(), func() {}))
	ctx, gaveWay := context.WithCancelCause(t.Context())
	errWaiting := errors.New("another writer waits")
	go first.Yield(ctx, func() { gaveWay(errWaiting) })
	if _, err := store.Begin(ctx, func() {}); err == nil || !errors.Is(context.Cause(ctx), errWaiting) {
		t.Errorf("the second writer got %v", err)
	}
	first.Close()

	reported := false
	if err := tune(func(upkeep.Tuning) { reported = true }); err != nil || !reported {
		t.Errorf("alone, it gave %v", err)
	}
}
