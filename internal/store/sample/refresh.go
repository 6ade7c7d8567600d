package sample

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// ErrOutgrown means that the table has changed too much for its samples to be
// extended, so they must be built afresh.
var ErrOutgrown = errors.New("the samples no longer suit the table")

// tierSegments is the most segments that a tier keeps.
const tierSegments = 3

// Refresh extends the samples to the builder's files, reading only new ones, and
// reports whether anything changed. columns are the table's now. Rows of files
// that are gone stay in a segment until it is next rewritten.
func (b *Builder) Refresh(ctx context.Context, columns []duck.Column) (changed bool, err error) {
	s := b.Samples
	counted := slices.Sorted(maps.Keys(s.Classes))
	added := b.on(slices.DeleteFunc(slices.Clone(b.Files), func(f catalog.File) bool {
		_, sampled := s.Classes[f.ID]
		return sampled
	}))
	if len(added.Files) == 0 && len(counted) == len(b.Files) {
		return false, nil
	}
	for _, id := range without(counted, b.Files.IDs()) {
		for _, stats := range s.Classes[id] {
			s.Changed += stats.Rows
		}
		s.Stale = append(s.Stale, id)
		delete(s.Classes, id)
	}
	// Rebuilding whenever as many rows have changed as there were costs a constant factor.
	s.Changed += added.Files.Rows()
	if s.Changed > s.Built || len(s.Stale) > 0 && len(Without(s.Stale).String()) > mostGoneBytes {
		return true, ErrOutgrown
	}
	width := len(s.Columns)
	var fits bool
	s.Columns, fits = catalog.Widen(s.Columns, columns)
	if !fits {
		return true, ErrOutgrown
	}

	if s.Overlaps == nil {
		b.findOverlaps(ctx)
	}
	for _, c := range s.Censuses {
		if err := b.updateCensus(ctx, c, counted, newFile("census")); err != nil {
			return true, err
		}
	}
	s.Censuses = slices.DeleteFunc(s.Censuses, func(c *catalog.Census) bool { return c.File == "" })
	if len(added.Files) > 0 {
		err = b.extend(ctx, added, s.Columns[width:])
	}
	deepest := s.Base().Deepest
	if err == nil {
		err = b.trim(ctx)
	}
	if _, crowded := errors.AsType[TooManyStrata](err); crowded || errors.Is(err, ErrBudget) || err == nil && s.Base().Deepest > deepest+catalog.StepsPerLevel/2 {
		err = ErrOutgrown
	}
	return true, err
}

// extend samples the added files into every family.
func (b *Builder) extend(ctx context.Context, added *Builder, newColumns []duck.Column) error {
	s := b.Samples
	// A new column is NULL in the rows sampled so far, so its tail moves none of them.
	if len(newColumns) > 0 {
		if err := added.profile(ctx, newColumns); err != nil {
			return err
		}
	}
	classes, err := added.Measure(ctx, b.tailColumns()...)
	if err != nil {
		return err
	}
	maps.Copy(s.Classes, classes)

	var draws []draw
	for _, f := range s.Families {
		draws = append(draws, draw{f, f.Pilot, f.Deepest})
		if f.Stratified() {
			sizes, err := b.Sizes(ctx, f.Columns)
			if err != nil {
				return err
			}
			if err := b.numberStrata(ctx, f, sizes); err != nil {
				return err
			}
		}
	}
	staged, err := added.stage(ctx, draws)
	defer b.discard(ctx, staged)
	if err != nil {
		return err
	}
	for i, f := range s.Families {
		for _, tier := range tiers(f) {
			if err := b.writeStaged(ctx, staged, i, tier[0].First, tier[0].Last()); err != nil {
				return err
			}
		}
		if err := b.compact(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// compact joins a tier's newest segments while there are too many, or while they
// are at least half the size of the one before. A row is thus rewritten only a few times.
// A keyed family keeps one segment a tier, so that the rows of a key lie together.
func (b *Builder) compact(ctx context.Context, f *catalog.Family) error {
	for _, tier := range tiers(f) {
		from := len(tier) - 1
		for rows := tier[from].RowsAt(0); from > 0 && (from >= tierSegments || f.Keyed() || 2*rows >= tier[from-1].RowsAt(0)); rows += tier[from].RowsAt(0) {
			from--
		}
		if from < len(tier)-1 {
			if err := b.rewrite(ctx, f, tier[from:], tier[0].Last()); err != nil {
				return err
			}
		}
	}
	return nil
}
