package sample

import (
	"context"
	"maps"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
)

// mostUnused is how many statistics that no second query has used are extended to new files.
// Each takes a pass over those, which is wasted on one that no query will need again.
const mostUnused = 8

// CarryOver carries statistics over to a new version of the samples, extending them to
// the builder's files. One that no longer holds or fails is left to be collected again.
func (b *Builder) CarryOver(ctx context.Context, from, to catalog.Statistics) error {
	zone, err := b.Engine.TimeZone(ctx)
	if err != nil {
		return err
	}
	all, ids := from.Read(), slices.Sorted(slices.Values(b.Files.IDs()))
	extended, _ := catalog.Keep(all, mostUnused)
	for _, statistic := range all {
		file, err := to.NewFile()
		switch {
		case err != nil:
			return err
		case !statistic.Trusted(b.Samples.Columns):
		case slices.Equal(statistic.Files, ids):
			_ = to.Link(statistic, file)
		case statistic.TimeZone == zone && slices.Contains(extended, statistic) && b.extendStatistic(ctx, statistic, file):
			statistic.Files = ids
			if err := to.Save(statistic); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// extendStatistic makes one hold for the builder's files, and reports whether it could. It may write a file.
func (b *Builder) extendStatistic(ctx context.Context, s *catalog.Statistic, file string) bool {
	added := b.on(slices.DeleteFunc(slices.Clone(b.Files), func(f catalog.File) bool {
		_, covered := slices.BinarySearch(s.Files, f.ID)
		return covered
	}))
	switch {
	case s.Profile != nil, s.Unsettled, s.Settled: // a profile's subject names the files, where they matter
		return true
	case s.Census != nil:
		return s.Census.File == "" || b.updateCensus(ctx, s.Census, s.Files, file) == nil
	case s.Summary != nil:
		summary, whole := s.Summary, len(s.Files)+len(added.Files) == len(b.Files)
		if !whole || summary.File == "" || summary.Joins != nil {
			return false
		}
		query := cells.Stored(summary, "("+cells.Extended(summary, catalog.OwnReader(b.path(summary.File)), added.source())+")")
		return b.SaveCells(ctx, &summary.Census, query, file, MostCells(b.Files.Rows())) == nil
	case s.Panel != nil:
		return s.Panel.File != "" && !s.Panel.Weighted && b.extendPanel(ctx, s.Panel, added, file) == nil
	case s.Head != nil:
		return false
	case len(added.Files) == 0:
		return true
	default:
		classes, err := added.Measure(ctx, s.Expression)
		maps.Copy(s.Classes, classes)
		return err == nil
	}
}

// MostCells is how many a summary of so many rows may have.
func MostCells(rows int64) int64 { return min(rows/32, 1<<20) }
