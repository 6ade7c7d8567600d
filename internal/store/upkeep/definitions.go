package upkeep

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/fault"
)

// Define has change edit the manifest's views and macros, and commits it. No other writer runs meanwhile.
func (k *Keeper) Define(ctx context.Context, change func(*catalog.Manifest) error) error {
	w, err := k.lock(ctx, false, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := change(w.Manifest); err != nil {
		return err
	}
	return fault.Of(w.Commit(), fault.Store)
}
