package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// inPortions samples the table's files that are not sampled yet. take is called for each portion that the home makes of
// them, while the table has just the files so far. If saving is set, each is committed, so that an edit that is cut
// short can go on from there: the files that are still to come are then fresh ones.
//
// several says that there was more than one portion. After a failure, the table has all its files again.
func (e *edit) inPortions(ctx context.Context, saving bool, take func() error) (several bool, err error) {
	b, t, all, tell := e.builder, e.table, e.table.Files, e.builder.Progress
	classes := cmp.Or(b.Samples, &catalog.Samples{}).Classes
	var sampled, unsampled catalog.Files
	for _, f := range all {
		if _, measured := classes[f.ID]; measured {
			sampled = append(sampled, f)
		} else {
			unsampled = append(unsampled, f)
		}
	}
	defer func() {
		b.Progress = tell
		e.useFiles(all)
	}()
	for portion := range e.home.Portions(ctx, t, unsampled) {
		if len(portion) == len(unsampled) {
			return false, take()
		}
		// A census counts runs of ids, so a portion's must follow those of the last.
		places := placesOf(all)
		for _, f := range portion {
			f.ID, all[places[f.Path]].ID = t.NextID, t.NextID
			sampled = append(sampled, f)
			t.NextID++
		}
		e.useFiles(slices.Clone(sampled))
		b.Progress = func(stage string, done float64) {
			tell(fmt.Sprintf("%s (up to file %d of %d)", stage, len(sampled), len(all)), done)
		}
		if err := take(); err != nil {
			return true, err
		}
		if saving && len(sampled) < len(all) {
			if err := e.checkpoint(ctx); err != nil {
				return true, err
			}
		}
	}
	return true, nil
}

func placesOf(files catalog.Files) map[string]int {
	places := make(map[string]int, len(files))
	for i, f := range files {
		places[f.Path] = i
	}
	return places
}

// useFiles gives the table and its builder some files, and the budget of those.
func (e *edit) useFiles(files catalog.Files) {
	e.table.Files, e.builder.Files = files, files
	e.setBudget(e.table.Budget)
}

// checkpoint commits the edit so far, and goes on from that version.
func (e *edit) checkpoint(ctx context.Context) error {
	if err := e.commit(ctx); err != nil {
		return err
	}
	e.from, e.dirty = e.writer.Store.Version(e.table.Samples), false
	e.seals = e.builder.Samples.Seals(e.from.Dir)
	_ = e.writer.Tidy() // a leftover costs only space
	return nil
}
