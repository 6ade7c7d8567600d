package sample

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A glimpse is so many stretches of so many rows, evenly spread. A table has one if it is at least glimpsedFrom rows.
const (
	stretches, stretchRows = 32, 1 << 16
	glimpsedFrom           = 8 * stretches * stretchRows
)

// arriving reports whether the files take long enough to fetch that work should not wait for them all.
func (b *Builder) arriving() bool {
	return b.Files.Rows() >= glimpsedFrom && slices.ContainsFunc(b.Files, func(f catalog.File) bool { return catalog.IsURL(f.Path) })
}

// glimpse is a relation like source, and its rows.
func (b *Builder) glimpse() (relation string, rows int64) {
	var parts []string
	var small catalog.Files // which are read whole
	stride := b.Files.Rows() / stretches
	next, wanted := stride/2, int64(0) // the start of the next stretch in this file, and the rows that the last one lacks
	for _, f := range b.Files {
		if f.Rows <= 2*stretchRows {
			if next < f.Rows {
				next, wanted = next+stride, stretchRows
			}
			if wanted > 0 {
				small, rows, wanted = append(small, f), rows+f.Rows, wanted-f.Rows
			}
		}
		for ; next < f.Rows; next += stride {
			first := min(next, f.Rows-stretchRows)
			parts = append(parts, fmt.Sprintf("FROM %s WHERE %s BETWEEN %d AND %d", b.on(catalog.Files{f}).source(), rowColumn, first, first+stretchRows-1))
			rows += stretchRows
		}
		next -= f.Rows
	}
	return "(" + strings.Join(append(parts, "FROM "+b.on(small).source()), " UNION ALL ") + ")", rows
}

// buildEarly is Build for files that are arriving. It chooses the tails from a glimpse, and takes the censuses, whose columns
// are small. The pass that draws the samples can then follow the fetching, and so does that for the ranges, beside it.
func (b *Builder) buildEarly(ctx context.Context, arrange func(context.Context) error) error {
	s := b.Samples
	glimpse, rows := b.glimpse()
	if err := b.profile(ctx, glimpse, rows, s.Columns); err != nil {
		return err
	}
	guess, err := b.measure(ctx, glimpse, b.tailColumns())
	if err != nil {
		return err
	}
	s.Classes = guess

	measurer := *b
	measurer.Progress, measurer.Samples = nil, &catalog.Samples{Columns: s.Columns, Tails: s.Tails, Families: []*catalog.Family{{Pilot: s.Base().Pilot}}}
	var classes map[catalog.FileID][]catalog.ClassStats
	group, both := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		classes, err = measurer.Measure(both, measurer.tailColumns()...)
		return err
	})
	group.Go(func() error {
		if err := b.recountValues(both); err != nil {
			return err
		}
		if err := b.takeCensuses(both); err != nil {
			return err
		}
		return arrange(both)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	s.Classes = classes
	return b.trim(ctx)
}

// recountValues probes all the files for the columns that had few values in a glimpse. One that they are sorted by may have far more.
func (b *Builder) recountValues(ctx context.Context) error {
	few := slices.DeleteFunc(slices.Clone(b.Samples.Columns), func(c duck.Column) bool { return b.Samples.Distinct[c.Name] == 0 })
	if len(few) == 0 {
		return nil
	}
	clear(b.Samples.Distinct)
	relation := fmt.Sprintf("(SELECT %s, %s, %s FROM %s)", strings.Join(quoted(few), ", "), fileColumn, rowColumn, b.source())
	return b.probe(ctx, relation, b.Files.Rows(), func(probe string) error { return b.countValues(ctx, probe, few) })
}
