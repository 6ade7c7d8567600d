package sample

import (
	"context"
	"errors"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

const (
	// A family's first tier serves most queries, so it is small. Later ones grow fast.
	firstTierRows = 1 << 20
	tierGrowth    = 32
	// deepestStep holds half the ordinary rows. Past that an exact scan is as quick.
	deepestStep = catalog.StepsPerLevel
)

// Arrange makes the families besides the base the wanted ones, writing those that have
// no segments, and gives the rest of the budget to the base family.
func (b *Builder) Arrange(ctx context.Context, wanted []*catalog.Family) error {
	s, base := b.Samples, b.Samples.Base()
	s.Families = append(s.Families[:1:1], wanted...)
	var draws []draw
	sizes, coming := map[*catalog.Family][]int64{base: {b.Files.Rows()}}, 0.0
	for _, f := range wanted {
		if len(f.Segments) > 0 {
			continue
		}
		var err error
		if sizes[f], err = b.Sizes(ctx, f.Columns); err != nil {
			return err
		}
		if f.Stratified() {
			Shape(f, sizes[f][0])
			if err := b.numberStrata(ctx, f, sizes[f]); err != nil {
				return err
			}
		}
		coming += ExpectedRows(f, f.Deepest, sizes[f], s.TailShares())
		draws = append(draws, draw{f, f.Pilot, f.Deepest})
	}

	// Rows may pack better than the probe's did, so stage a little more than should fit.
	reach := b.stepHolding(base, sizes[base], float64(base.RowsAt(base.Deepest))+float64(b.room())/(0.9*s.RowBytes)-coming, deepestStep)
	if len(base.Segments) == 0 {
		reach = min(reach, base.Pilot-catalog.StepsPerLevel)
	}
	if reach < base.Deepest-catalog.StepsPerLevel/2 {
		if !b.Site.Traits().FixedKeys { // the rows that it has could be drawn a second time
			base.Segments, base.Deepest = nil, base.Pilot+1
		}
		draws = append(draws, draw{base, base.Deepest - 1, reach})
	}
	if len(draws) > 0 {
		staged, err := b.stage(ctx, draws)
		defer b.discard(ctx, staged)
		if err != nil {
			return err
		}
		for i, d := range draws {
			if err := b.writeTiers(ctx, staged, i, sizes[d.family]); err != nil {
				return err
			}
			if err := b.keepWithinShare(ctx, d.family); err != nil {
				return err
			}
		}
	}
	// In a small budget, what each file costs whatever its rows can leave the base family none.
	err := b.trim(ctx)
	if pinned := slices.DeleteFunc(slices.Clone(s.Families[1:]), func(f *catalog.Family) bool { return !f.Pinned }); errors.Is(err, ErrBudget) && len(pinned) < len(s.Families)-1 {
		base.Segments, base.Deepest = nil, base.Pilot+1
		return b.Arrange(ctx, pinned)
	}
	return err
}

// stepHolding is the deepest step, down to limit, whose sample should have at most so many rows.
func (b *Builder) stepHolding(f *catalog.Family, sizes []int64, rows float64, limit catalog.Step) catalog.Step {
	step, shares := f.Pilot, b.Samples.TailShares()
	for step > limit && ExpectedRows(f, step-1, sizes, shares) <= rows {
		step--
	}
	return step
}

// writeTiers writes a staged draw. The base family stops where the budget should.
func (b *Builder) writeTiers(ctx context.Context, staged *stage, i int, sizes []int64) error {
	d, rowBytes := staged.draws[i], b.Samples.RowBytes
	f, limit, growth := d.family, float64(firstTierRows), float64(tierGrowth)
	if f.Stratified() || !b.Site.Traits().Sorted {
		limit /= 4
		growth = 3 // its rows are not in the order of their steps, so a cold look reads whole tiers
	}
	for first := d.first; first >= d.last; {
		stored := float64(f.RowsAt(first + 1))
		rows := max(limit, growth*stored)
		if stored > 0 && ExpectedRows(f, d.last, sizes, b.Samples.TailShares()) < 1.5*(stored+rows) {
			rows = 1.5*(stored+rows) - stored // a small last tier would cost a pass of its own
		}
		if f.Base() {
			if stored > 0 {
				newest := f.Segments[len(f.Segments)-1]
				rowBytes = float64(newest.Bytes) / float64(max(1, newest.RowsAt(0)))
			}
			rows = min(rows, float64(b.room())/rowBytes)
		}
		last := b.stepHolding(f, sizes, stored+rows, d.last)
		if first == f.Pilot {
			last = min(last, first-catalog.StepsPerLevel)
		}
		if last > first {
			return nil
		}
		if err := b.writeStaged(ctx, staged, i, first, last); err != nil {
			return err
		}
		first = last - 1
		f.Deepest = min(f.Deepest, last)
		if stored > 0 && float64(b.room()) < 0.1*float64(b.Budget) && f.Base() {
			return nil // what is left is room to grow in
		}
	}
	return nil
}
