package ballpark

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/ingest"
	"github.com/ballpark-sql/ballpark/internal/site"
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
	_, err = db.hold(ctx, db.beginCheck(options), name, nil, options.Progress, func(e *edit) error {
		e.Progress("checking converted files", 0)
		copies := e.table.Files.Seals().Audit()
		samples, err := e.auditSamples(ctx)
		if problems = slices.Concat(copies, samples); err != nil {
			return err
		}
		rest, err := e.auditRest(ctx, options.Repair)
		switch problems = append(problems, rest...); {
		case err != nil:
			return err
		case !options.Repair || copies == nil && samples == nil:
			return errRollback
		}
		if err := ingest.Restore(ctx, e.Engine, e.writer, e.table, e.Progress); err != nil {
			return public(err, CodeStore)
		}
		return e.update(ctx, nil, samples != nil)
	})
	return problems, err
}

// A beginning takes the store's lock.
type beginning func(context.Context, Progress) (*catalog.Writer, error)

// beginCheck is begin for a repair. Any other check writes nothing, so it works on a read-only store.
func (db *DB) beginCheck(options CheckOptions) beginning {
	if options.Repair {
		return db.begin
	}
	return func(ctx context.Context, progress Progress) (*catalog.Writer, error) {
		w, err := db.store.Look(ctx, progress.waiting)
		return w, public(err, CodeStore)
	}
}

// waiting tells of a wait for the store's lock. The Progress may be nil.
func (p Progress) waiting() {
	if p != nil {
		p("waiting for another writer", 0)
	}
}

// spillDirOf gives the folder into which the engine of a writer spills.
func (db *DB) spillDirOf(w *catalog.Writer) (string, error) {
	switch {
	case !w.Looking:
		return w.Scratch()
	case db.spillDir == "":
		return "", nil
	default:
		return filepath.Join(db.spillDir, catalog.NewName()), nil
	}
}

func (e *edit) auditSamples(ctx context.Context) (problems []string, err error) {
	if damage, found := errors.AsType[catalog.Damage](e.damage); found {
		return []string{damage.Problem()}, nil
	} else if e.Samples == nil {
		return nil, nil
	}
	return e.Check(ctx, func(err error) bool { _, damaged := whyExact(err); return damaged })
}

// auditRest finds what is mended by removing it: damaged lessons, and tables on a
// cluster, which the end of the edit drops.
func (e *edit) auditRest(ctx context.Context, repair bool) (problems []string, err error) {
	var kept []string
	if e.Samples != nil {
		kept = e.Samples.SegmentFiles()
		for _, path := range e.from.Lessons().Audit() {
			if problems = append(problems, "something that a query learned is damaged"); repair {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	leftovers, failure := site.Or(e.Site, e.Engine).Leftovers(ctx, kept)
	if len(leftovers) > 0 {
		problems = append(problems, fmt.Sprintf("%d table(s) in its sample schema are left over from a build that was cut short", len(leftovers)))
	}
	return problems, errors.Join(err, failure)
}

// CheckStore lists what is wrong with the store apart from its tables, and with Repair mends
// it. Orphans are converted files that belong to no table, as after the loss of the
// manifest. They may be the last of their data, so Ballpark never removes them.
func (db *DB) CheckStore(ctx context.Context, options CheckOptions) (problems, orphans []string, err error) {
	if _, err := os.Stat(db.store.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	w, err := db.beginCheck(options)(ctx, options.Progress)
	if err != nil {
		return nil, nil, err
	}
	defer w.Close()
	problems = db.store.Audit()
	flawed := problems != nil
	leftovers, orphans := w.Leftovers()
	if len(leftovers) > 0 {
		problems = append(problems, fmt.Sprintf("%d file(s) or folder(s) are left over, such as %s", len(leftovers), leftovers[0]))
	}
	if options.Repair {
		if err = w.Tidy(); err == nil && flawed {
			err = w.Commit()
		}
	}
	return problems, orphans, public(err, CodeStore)
}
