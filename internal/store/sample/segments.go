package sample

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

// A draw is some steps of a family that are wanted from the builder's files.
type draw struct {
	family      *catalog.Family
	first, last catalog.Step
}

// A stage is a scratch file with every row that some draws want, so that one
// pass over the table serves them all.
type stage struct {
	file, relation string
	draws          []draw
}

// numbered names a derived column of a stage's i-th draw.
func numbered(column string, i int) string { return duck.Name(fmt.Sprint(column, i)) }

// holds is SQL that is true for the rows that the draw's steps add.
func (d draw) holds(step string) string {
	if d.first == d.family.Pilot {
		return fmt.Sprintf("%s >= %d", step, d.last)
	}
	return fmt.Sprintf("%s BETWEEN %d AND %d", step, d.last, d.first)
}

func (b *Builder) stage(ctx context.Context, draws []draw) (*stage, error) {
	const tail, keyStep = `"ballpark:tail"`, `"ballpark:key"`
	items := append(quoted(b.Samples.Columns), fileColumn, rowColumn)
	for i, item := range items {
		items[i] = "source." + item
	}
	s := &stage{file: b.Site.NewFile("stage"), draws: draws}
	var joins []string
	derived := []string{class(b.Samples) + " AS " + tail, catalog.StepOf(b.key(sampleKeys)) + " AS " + keyStep}
	wanted := []string{fmt.Sprintf("%s = %d", tail, b.Samples.Top())}
	for i, d := range draws {
		class, favour, step := tail, tail, numbered(catalog.StepColumn, i)
		if d.family.Keyed() {
			derived, wanted = append(derived, d.family.KeyStep()+" AS "+step), append(wanted, d.holds(step))
			items = append(items, "0::UTINYINT AS "+numbered(catalog.ClassColumn, i), step, "0::BIGINT AS "+numbered(catalog.UnitColumn, i))
			continue
		}
		if f, strata := d.family, fmt.Sprint("strata", i); f.Stratified() {
			class = fmt.Sprintf("least(%d, if(%s = %d, %[1]d, %[2]s + %[4]s.%[5]s))::UTINYINT", f.Top(), tail, b.Samples.Top(), strata, classColumn)
			favour = fmt.Sprintf("(%s + %s.%s)", tail, strata, classColumn)
			items = append(items, strata+"."+stratumColumn+" AS "+numbered(catalog.StratumColumn, i))
			relation, release, err := b.Site.Send(ctx, "FROM "+catalog.OwnReader(b.path(f.Strata)))
			if err != nil {
				return s, err
			}
			defer release()
			joins = append(joins, fmt.Sprintf("JOIN %s AS %s ON %s", relation, strata, sameStratum(f, strata)))
		}
		items = append(items, class+" AS "+numbered(catalog.ClassColumn, i), fmt.Sprintf("(%s + %d * %s::SMALLINT)::SMALLINT AS %s", keyStep, catalog.StepsPerLevel, class, step))
		// This runs on every row, so it leaves out the cap on classes, which moves no row out of a pilot.
		wanted = append(wanted, d.holds(fmt.Sprintf("%s + %d * %s::SMALLINT", keyStep, catalog.StepsPerLevel, favour)))
	}
	written, err := b.write(ctx, b.Site, "sampling", site.Output{File: s.file, Scratch: true, Query: fmt.Sprintf("SELECT %s FROM (SELECT *, %s FROM %s) AS source %s WHERE %s",
		strings.Join(items, ", "), strings.Join(derived, ", "), b.source(), strings.Join(joins, " "), strings.Join(wanted, " OR "))})
	if err == nil {
		s.relation = written.Relation
	}
	return s, err
}

// writeStaged adds the rows of some steps of a stage's i-th draw to its family.
// Within a step they keep the table's order, which packs well and lets scans skip.
func (b *Builder) writeStaged(ctx context.Context, s *stage, i int, first, last catalog.Step) error {
	d := draw{s.draws[i].family, first, last}
	items := append(quoted(b.Samples.Columns), fileColumn, rowColumn)
	for _, name := range d.family.OwnColumns()[1:] {
		items = append(items, numbered(name, i)+" AS "+duck.Name(name))
	}
	return b.writeSegment(ctx, d, fmt.Sprintf("(SELECT %s FROM %s)", strings.Join(items, ", "), s.relation))
}

// rewrite replaces some segments of a tier by one that ends at a step, and has
// no rows from files that are gone.
func (b *Builder) rewrite(ctx context.Context, f *catalog.Family, segments []catalog.Segment, last catalog.Step) error {
	relation := b.Site.Segments(b.Dir, segments, b.Samples.Columns, append(f.OwnColumns(), catalog.RowColumn)...)
	if stale := b.Samples.Stale; len(stale) > 0 {
		relation = fmt.Sprintf("(FROM %s WHERE %s)", relation, Without(stale))
	}
	if last <= segments[0].First {
		if err := b.writeSegment(ctx, draw{f, segments[0].First, last}, relation); err != nil {
			return err
		}
	}
	f.Segments = slices.DeleteFunc(f.Segments, func(s catalog.Segment) bool {
		return slices.ContainsFunc(segments, func(old catalog.Segment) bool { return old.File == s.File })
	})
	return nil
}

// layOut is the output of a segment, from a relation of its rows.
func layOut(d draw, columns []duck.Column, relation string, sorted bool) site.Output {
	f, byStep := d.family, fmt.Sprintf("least(%s, %d::SMALLINT) DESC", stepColumn, d.first)
	// A query on a first tier or on a few strata reads little, so it wants short row groups.
	order, output := byStep, site.Output{GroupRows: 1 << 18}
	switch unit := duck.Name(catalog.UnitColumn); {
	case f.Stratified():
		order, output.GroupRows = stratumColumn+", "+byStep, 1<<16
	case f.Keyed() && sorted:
		order = unit
		relation = fmt.Sprintf("(SELECT * REPLACE (dense_rank() OVER (ORDER BY %s, %s) AS %s) FROM %s)", byStep, duck.Name(f.Key), unit, relation)
	}
	if !f.Stratified() && d.first == f.Pilot {
		output.GroupRows = 1 << 15
	}
	output.Query = fmt.Sprintf("SELECT %s, %s FROM %s", strings.Join(quoted(columns), ", "), names(f.OwnColumns()), relation)
	if sorted {
		output.Query += fmt.Sprintf(" ORDER BY %s, %s, %s", order, fileColumn, rowColumn)
	}
	return output
}

func (b *Builder) writeSegment(ctx context.Context, d draw, relation string) error {
	f, columns, at := d.family, b.Samples.Columns, b.Site
	output := layOut(d, columns, fmt.Sprintf("(FROM %s WHERE %s)", relation, d.holds(stepColumn)), at.Traits().Sorted)
	output.File = at.NewFile("steps")
	written, err := b.write(ctx, at, "writing the sample "+f.Name, output)
	if err != nil {
		return err
	} else if !slices.Equal(written.Columns[:len(columns)], columns) {
		return ErrTypes
	}
	segment := catalog.Segment{File: output.File, Bytes: written.Bytes, Sum: written.Sum, Width: len(columns), First: d.first, Ends: make([]int64, d.first-d.last+1)}
	err = countSteps(ctx, at, &segment, written.Relation)
	f.Segments = append(f.Segments, segment)
	return err
}

// countSteps fills in a segment's Ends from a relation of its rows.
func countSteps(ctx context.Context, at site.Site, segment *catalog.Segment, relation string) error {
	rows, err := at.Rows(ctx, fmt.Sprintf("SELECT least(%s, %d), count(*) FROM %s GROUP BY 1", stepColumn, segment.First, relation))
	for _, row := range rows {
		for i := segment.First - catalog.Step(integer(row[0])); int(i) < len(segment.Ends); i++ {
			segment.Ends[i] += integer(row[1])
		}
	}
	return err
}

func (b *Builder) discard(ctx context.Context, s *stage) { b.Site.Remove(ctx, b.Dir, s.file) }

// tiers groups a family's segments by their steps, oldest first within each.
func tiers(f *catalog.Family) [][]catalog.Segment {
	var all [][]catalog.Segment
	for _, segment := range slices.SortedStableFunc(slices.Values(f.Segments), func(a, b catalog.Segment) int { return int(b.First - a.First) }) {
		if len(all) == 0 || all[len(all)-1][0].First != segment.First {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], segment)
	}
	return all
}
