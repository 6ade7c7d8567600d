package ballpark

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
)

// CheckOptions steer Check and CheckStore.
type CheckOptions struct {
	// Repair makes again what is damaged, and removes what is left over.
	Repair   bool
	Progress Progress
}

// Check reads everything that the store holds for a table, and lists what is missing or
// does not match its checksum. With Repair it then mends that, or says why it cannot.
func (db *DB) Check(ctx context.Context, name string, options CheckOptions) (problems []string, err error) {
	problems, err = db.keeper.Check(ctx, name, options.Repair, upkeep.Progress(options.Progress))
	return problems, public(err, CodeStore)
}

// CheckStore lists what is wrong with the store apart from its tables, and with Repair mends
// it. Orphans are converted files that belong to no table, as after the loss of the
// manifest. They may be the last of their data, so Ballpark never removes them.
func (db *DB) CheckStore(ctx context.Context, options CheckOptions) (problems, orphans []string, err error) {
	problems, orphans, err = db.keeper.CheckStore(ctx, options.Repair, upkeep.Progress(options.Progress))
	if err != nil {
		return problems, orphans, public(err, CodeStore)
	}
	damaged, err := db.columns.Audit(options.Repair)
	return append(problems, damaged...), orphans, public(err, CodeStore)
}
