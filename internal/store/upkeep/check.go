package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
)

// Check reads everything that the store holds for a table, and lists what is missing or
// does not match its checksum. With repair it then mends that, or says why it cannot.
func (k *Keeper) Check(ctx context.Context, name string, repair bool, progress Progress) (problems []string, err error) {
	_, err = k.edit(ctx, request{name: name, checking: true, looking: !repair, progress: progress}, func(e *edit) error {
		progress.Tell("checking converted files", 0)
		copies := e.table.Files.Seals().Audit()
		samples, err := e.auditSamples(ctx)
		problems = slices.Concat(copies, samples)
		if err != nil {
			return err
		}
		rest, err := e.auditRest(ctx, repair)
		problems = append(problems, rest...)
		if err != nil {
			return err
		}
		if !repair || copies == nil && samples == nil {
			return errRollback
		}
		if err := ingest.Restore(ctx, e.builder.Engine, e.writer, e.table, progress.Tell); err != nil {
			return fault.Of(err, fault.Store)
		}
		return e.update(ctx, &ingest.Addition{Gone: ingest.DeferGone}, samples != nil)
	})
	return problems, err
}

func (e *edit) auditSamples(ctx context.Context) (problems []string, err error) {
	if damage, found := errors.AsType[catalog.Damage](e.damage); found {
		return []string{damage.Problem()}, nil
	}
	if e.builder.Samples == nil {
		return nil, nil
	}
	return e.builder.Check(ctx)
}

// auditRest finds what is mended by removing it: damaged statistics, and leftovers at the
// table's site, which the end of the edit sweeps.
func (e *edit) auditRest(ctx context.Context, repair bool) (problems []string, err error) {
	var kept []string
	if e.builder.Samples != nil {
		kept = e.builder.Samples.SegmentFiles()
		for _, path := range e.from.Statistics().Audit() {
			problems = append(problems, "something that a query learned is damaged")
			if repair {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	leftovers, failure := e.builder.Site.Leftovers(ctx, kept)
	if len(leftovers) > 0 {
		problems = append(problems, fmt.Sprintf("%d table(s) in its sample schema are left over from a build that was cut short", len(leftovers)))
	}
	return problems, errors.Join(err, failure)
}

// CheckStore lists what is wrong with the store apart from its tables, and with repair mends it.
// Orphans are converted files that belong to no table.
func (k *Keeper) CheckStore(ctx context.Context, repair bool, progress Progress) (problems, orphans []string, err error) {
	store := k.Tables.Store
	if _, err := os.Stat(store.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	w, err := k.lock(ctx, !repair, progress)
	if err != nil {
		return nil, nil, err
	}
	defer w.Close()
	problems = store.Audit()
	flawed := problems != nil
	leftovers, orphans := w.Leftovers()
	if len(leftovers) > 0 {
		problems = append(problems, fmt.Sprintf("%d file(s) or folder(s) are left over, such as %s", len(leftovers), leftovers[0]))
	}
	if repair {
		err = w.Tidy()
	}
	if repair && flawed && err == nil {
		err = w.Commit()
	}
	return problems, orphans, fault.Of(err, fault.Store)
}
