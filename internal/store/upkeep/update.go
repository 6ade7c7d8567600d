package upkeep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
	"github.com/ballpark-sql/ballpark/internal/store/tune"
)

const (
	defaultBudget = 0.2
	// Below smallTable rows an exact scan takes milliseconds.
	smallTable = 1_000_000
)

// catchUp is update for an edit that adds nothing, and asks nothing about files that are gone.
func (e *edit) catchUp(ctx context.Context) error {
	return e.update(ctx, &ingest.Addition{Gone: ingest.DeferGone}, false)
}

// update registers the table's files, and brings its samples up to date. They are extended if they can be.
func (e *edit) update(ctx context.Context, addition *ingest.Addition, rebuild bool) (err error) {
	b, before := e.builder, e.table.Files.Bytes()
	err = e.home.Register(ctx, home.Registration{Table: e.table, Addition: addition, Writer: e.writer, Engine: b.Engine, Progress: b.Progress})
	e.notes = addition.Notes
	if err != nil {
		return err
	}
	if err := e.fit(ctx); err != nil {
		return err
	}
	b.Site = e.home.Site(e.table.Recorded(), b.Engine)
	b.Seed = e.table.Seed
	e.useFiles(e.table.Files)

	if damage, found := errors.AsType[catalog.Damage](cmp.Or(e.damage, e.seals.Verify())); found {
		e.notef("%s, so the samples were built afresh", damage.Problem())
	} else if b.Samples != nil && !rebuild && !e.pinCanReturn(before) {
		// A column may get another type though no file has changed, as when the store was of an older format.
		if _, fits := catalog.Widen(b.Samples.Columns, e.table.Columns); fits {
			_, err = e.inPortions(ctx, true, func() error { return e.extend(ctx) })
			if !errors.Is(err, sample.ErrOutgrown) {
				return err
			}
		}
		e.notef("the table has changed so much that its samples were built afresh")
	}
	return e.rebuild(ctx)
}

// extend takes the builder's new files into its samples.
func (e *edit) extend(ctx context.Context) error {
	changed, err := e.builder.Refresh(ctx, e.table.Columns)
	e.dirty = e.dirty || changed
	return err
}

func (e *edit) setBudget(share float64) {
	e.table.Budget = share
	e.builder.Budget = int64(cmp.Or(share, defaultBudget) * float64(e.table.Files.Bytes()))
}

// rebuild samples the table from nothing. Pinned families are built again, and the others are chosen anew.
func (e *edit) rebuild(ctx context.Context) (err error) {
	b := e.builder
	var pins []catalog.Pin
	for _, pin := range e.table.Pins {
		if f := familyOf(pin); suits(e.table.Columns, f) {
			pins = append(pins, pin)
		} else {
			e.notef("the sample %s waits, since a column of it is gone or has another type", f.Name)
		}
	}
	b.Samples = nil
	if e.table.Budget == 0 && e.table.Files.Rows() < smallTable {
		return nil
	}
	b.Expected = e.table.Files.Rows()
	// Samples of a part of the table are no match for those that queries have meanwhile.
	several, err := e.inPortions(ctx, e.table.Samples == "", func() error {
		if b.Samples != nil {
			return e.extend(ctx)
		}
		return e.build(ctx, pins)
	})
	if several && (errors.Is(err, sample.ErrOutgrown) || errors.Is(err, sample.ErrBudget)) {
		e.notef("the first files were no guide to the rest, so the samples were built from all at once, which fetches them several times")
		err = e.build(ctx, pins)
	}
	if errors.Is(err, sample.ErrBudget) || errors.Is(err, sample.ErrTypes) {
		b.Samples = nil
		e.notef("no samples were built, so queries run exactly: %v", err)
		return nil
	}
	return err
}

// build samples the builder's files in a new folder: for the pins that still fit, and as the history suggests.
func (e *edit) build(ctx context.Context, pins []catalog.Pin) (err error) {
	b := e.builder
	if b.Dir, err = e.writer.NewFolder(); err != nil {
		return err
	}
	b.Samples, e.dirty = &catalog.Samples{Columns: e.table.Columns}, true
	if err := b.Begin(ctx); err != nil {
		return err
	}
	var pinned []*catalog.Family
	for _, pin := range pins {
		f := familyOf(pin)
		if f.Keyed() {
			b.ShapeKeyed(f, b.Allowed()/int64(max(2, len(pins))))
		}
		pinned = append(pinned, f)
	}
	kept, evicted, err := b.Fit(ctx, pinned)
	if err != nil {
		return err
	}
	for _, eviction := range evicted {
		e.notef("the sample %s waits until it fits: %v", eviction.Family.Name, eviction.Why)
	}
	b.Samples.Families = append(b.Samples.Families[:1:1], kept...)
	proposal, err := tune.Choose(ctx, b, e.history(), math.Inf(1))
	if err != nil {
		return err
	}
	return e.arrange(ctx, proposal.Families)
}

// arrange is Builder.Arrange, once the keyed families that are to be built have their salt.
func (e *edit) arrange(ctx context.Context, families []*catalog.Family) error {
	for _, f := range families {
		if f.Keyed() && len(f.Segments) == 0 {
			f.Salt = e.salt()
		}
	}
	e.dirty = true
	return e.builder.Arrange(ctx, families)
}

// salt is the one for the table's keyed families. All in a store share one, so that their tables can be joined.
func (e *edit) salt() uint64 {
	for _, table := range e.writer.Manifest.Tables {
		if samples, _ := e.keeper.Samples(table); samples != nil && table != e.table {
			if i := slices.IndexFunc(samples.Families, (*catalog.Family).Keyed); i >= 0 {
				return samples.Families[i].Salt
			}
		}
	}
	return e.builder.OwnSalt()
}
