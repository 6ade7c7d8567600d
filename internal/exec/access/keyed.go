package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// unkeyed is the refusal to do something for want of a family keyed by a column.
func (t *Table) unkeyed(doing, key string) error {
	return Refusef("%s needs a sample keyed by them, from tune or from CREATE SAMPLE %s ON %s KEYED BY (%s)",
		doing, syntax.Spelled("per_"+key), syntax.Spelled(t.Snapshot.Table.Name), syntax.Spelled(key))
}

// Many reports whether a column has values enough to draw a sample of them.
func (t *Table) Many(column string) bool {
	return !t.Few(column) || slices.ContainsFunc(t.keyed, func(f *Family) bool { return f.Stored.Key == column })
}

// distinctFrame is the frame that counts the values of a column which keys no built family. It reads a panel.
// Failing that, the base family bounds the count loosely, which under a deadline is better than nothing.
func (t *Table) distinctFrame(ctx context.Context, r *Request) (*Frame, error) {
	f, key := t.newFrame(r), r.Plan.Distinct
	spec := catalog.PanelSpec{Key: key, Columns: append(r.Plan.Reads(), key)}
	var own []*join.Join // to the table itself, by the key
	for _, joined := range f.Joins {
		if slices.ContainsFunc(joined.Shared, func(s join.Shared) bool { return s.Own == key && s.Other == key }) && joined.Tables[0] == t.Snapshot {
			own, spec.Columns = append(own, joined), append(spec.Columns, joined.Reads...)
		}
	}
	err := Refusef("%s has only about %d values, which are too few to count from a sample of them", syntax.Spelled(key), t.samples.Distinct[key])
	if !t.Few(key) {
		_, f.Keyed, err = t.panel(ctx, r, spec)
	}
	_, refused := errors.AsType[Refusal](err)
	switch {
	case err == nil:
		for _, joined := range own {
			joined.Drawn = t.drawn(f.Keyed, joined.Reads)
		}
		return f, nil
	case r.Timed && own == nil && (refused || errors.Is(err, errNoPanel)):
		glimpse := *t.base.Stored
		glimpse.Key, glimpse.Glimpse = key, true
		f.Keyed = t.newFamily(&glimpse)
		return f, nil
	case errors.Is(err, errNoPanel):
		return nil, t.unkeyed("counting distinct values", key)
	default:
		return nil, err
	}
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
				joined.Drawn = other.drawn(other.keyed[i], joined.Reads)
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

// drawn gives the table's rows in a keyed family's sample of each step, with NULL in the columns that are not read.
func (t *Table) drawn(f *Family, read []string) func(catalog.Step) string {
	columns := strings.Join(t.Snapshot.OnlyRead(read), ", ")
	live := syntax.Join(append(slices.Clip(t.Live), syntax.True), " AND ")
	return func(step catalog.Step) string {
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s", columns, f.Source.Within(scan.Span{From: catalog.NoRows, To: step}), live)
	}
}

// checkKey finds what bounds a unit of a keyed family: the most rows that one
// value has, and the ranges of the columns over the whole table. A distinct count needs neither.
func (f *Frame) checkKey(ctx context.Context) error {
	if f.Keyed == nil || f.Plan.Distinct != "" || f.Plan.PerKey != nil {
		return nil
	}
	whole, key := f.wholeTable(), syntax.Col(f.Keyed.Stored.Key)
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
	return f.spanColumns(ctx, whole, measured)
}

func (f *Frame) wholeTable() relation {
	table := f.Table.Snapshot
	return relation{tag: table.Version(), label: table.Table.Name, sql: "(" + table.Whole() + ")", rows: table.Files.Rows()}
}

// spanColumns notes the ranges of some of the table's columns.
func (f *Frame) spanColumns(ctx context.Context, whole relation, names []string) error {
	for _, column := range f.Table.Snapshot.Columns {
		if column.Type.Numeric() && slices.Contains(names, column.Name) {
			profile, err := f.profileColumn(ctx, whole, column)
			if err != nil {
				return err
			}
			f.noteRange(column, profile)
		}
	}
	return nil
}
