package access

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// unkeyed is the refusal to count the distinct values of a column that keys no family.
func (t *Table) unkeyed(key string) error {
	if values := t.samples.Distinct[key]; values > 0 {
		return Refusef("%s has only about %d values, which are too few to count from a sample of them", syntax.Spelled(key), values)
	}
	return Refusef("counting distinct values needs a sample keyed by them: CREATE SAMPLE %s ON %s KEYED BY (%s)",
		syntax.Spelled("per_"+key), syntax.Spelled(t.Snapshot.Table.Name), syntax.Spelled(key))
}

// drawBy makes the frame read a keyed family, and each table joined by its key
// through a family that draws the same values. It reports whether there is such a table.
func (f *Frame) drawBy(family *Family) (shared bool) {
	own := family.Stored
	deepest := own.Deepest
	for _, joined := range f.Joins {
		for _, key := range joined.Shared {
			other, err := f.Request.Tables(joined.Tables[0])
			if key.Own != own.Key || err != nil {
				continue
			}
			// A much smaller table is better read whole and kept, unless the user has chosen otherwise.
			large := joined.Large(f.Table.Snapshot) || f.Plan.Distinct != ""
			i := slices.IndexFunc(other.keyed, func(candidate *Family) bool {
				twin := candidate.Stored
				return twin.Key == key.Other && twin.Salt == own.Salt && twin.Deepest < own.Pilot && (large || own.Pinned && twin.Pinned)
			})
			if i >= 0 {
				shared = true
				joined.Drawn = other.drawn(other.keyed[i])
				deepest = max(deepest, other.keyed[i].Stored.Deepest)
			}
		}
	}
	f.Keyed = family
	if deepest > own.Deepest {
		shallow := *own
		shallow.Deepest = deepest
		f.Keyed = f.Table.newFamily(&shallow)
	}
	return shared
}

// drawn gives the table's rows in a keyed family's sample of each step.
func (t *Table) drawn(f *Family) func(catalog.Step) string {
	columns := syntax.Join(syntax.Cols(t.Snapshot.Columns), ", ")
	live := syntax.Join(append(slices.Clip(t.Live), syntax.True), " AND ")
	return func(step catalog.Step) string {
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s", columns, f.Source.Within(scan.Span{From: catalog.NoRows, To: step}), live)
	}
}

// checkKey finds what bounds a unit of a keyed family: the most rows that one
// value has, and the ranges of the columns over the whole table. A distinct count needs neither.
func (f *Frame) checkKey(ctx context.Context) error {
	if f.Keyed == nil || f.Plan.Distinct != "" {
		return nil
	}
	table, key := f.Table.Snapshot, syntax.Col(f.Keyed.Stored.Key)
	whole := relation{tag: table.Version(), label: table.Table.Name, sql: "(" + table.Whole() + ")", rows: table.Files.Rows()}
	keys, err := f.profileKeys(ctx, whole, key)
	if err != nil {
		return err
	}
	f.unitRows *= float64(max(1, keys.Repeats))
	required := func(joined *join.Join) bool {
		return joined.Drawn != nil && slices.ContainsFunc(f.Plan.Filter, joined.Match.Present().Equal)
	}
	if keys.Nulls && !slices.ContainsFunc(f.Joins, required) {
		return Refusef("%s is NULL in some rows, which no keyed sample holds", key.Brief())
	}
	_, measured := f.columnsUsed()
	for _, column := range table.Columns {
		if column.Type.Numeric() && slices.Contains(measured, column.Name) {
			profile, err := f.profileColumn(ctx, whole, column)
			if err != nil {
				return err
			}
			f.noteRange(column, profile)
		}
	}
	return nil
}
