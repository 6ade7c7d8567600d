package ballpark

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/sample"
	"github.com/ballpark-sql/ballpark/internal/syntax"
	"github.com/ballpark-sql/ballpark/internal/tune"
)

// A Sample describes one family of a table's samples.
type Sample struct {
	Name string
	// Columns define its strata, and Cap is about how many ordinary rows of each it
	// keeps. The base sample has neither.
	Columns []string
	Cap     int64
	// Key names the column whose values it draws, each with all its rows. Share is the part of them that it keeps.
	Key   string
	Share float64
	// Pinned says that CREATE SAMPLE made it, so that Tune leaves it alone. It has no rows while it cannot be built.
	Pinned      bool
	Rows, Bytes int64
}

func publicSample(f *catalog.Family) Sample {
	s := Sample{Name: f.Name, Columns: f.Columns, Cap: f.Cap, Key: f.Key, Pinned: f.Pinned, Rows: f.RowsAt(0), Bytes: f.Bytes()}
	if f.Keyed() {
		s.Share = catalog.Class(0).Rate(f.Deepest)
	}
	return s
}

func (db *DB) showSamples() (*Answer, error) {
	tables, err := db.Tables()
	var rows [][]any
	for _, table := range tables {
		for _, s := range table.Samples {
			row := []any{table.Name, s.Name, nil, nil, nil, s.Pinned, s.Rows, s.Bytes}
			if s.Cap > 0 {
				row[2], row[3] = strings.Join(s.Columns, ", "), s.Cap
			} else if s.Key != "" {
				row[4] = s.Key
			}
			rows = append(rows, row)
		}
	}
	text, whole := string(duck.Varchar), string(duck.BigInt)
	return exactAnswer([]Column{
		{"table", text}, {"name", text}, {"stratified_by", text}, {"cap", whole}, {"keyed_by", text}, {"pinned", string(duck.Boolean)}, {"rows", whole}, {"bytes", whole},
	}, rows), err
}

// largestDefaultCap is BlinkDB's cap. A sample without CAP gets the largest that fits, up to this.
const largestDefaultCap = 100_000

func (db *DB) createSample(ctx context.Context, s *syntax.CreateSample) (*Answer, error) {
	table, err := db.edit(ctx, s.Table, nil, nil, func(e *edit) error {
		f := &catalog.Family{Name: s.Name, Cap: cmp.Or(s.Cap, largestDefaultCap), Pinned: true, FixedCap: s.Cap > 0}
		if err := e.update(ctx, nil, false); err != nil {
			return err
		}
		if err := e.validate(f, s); err != nil {
			return err
		}
		sizes, err := e.Sizes(ctx, f.Columns)
		if err != nil {
			return err
		}
		room := e.Allowed()
		for _, other := range e.Samples.Families {
			if other.Pinned {
				room -= other.Bytes()
			}
		}
		if f.Keyed() {
			e.ShapeKeyed(f, min(room, e.Allowed()/2))
		}
		for bytes, _ := tune.Predict(e.Samples, f, sizes); s.Cap == 0 && bytes > room && f.Cap >= 2*sample.MinCap; bytes, _ = tune.Predict(e.Samples, f, sizes) {
			f.Cap /= 2
		}

		// Families that were chosen automatically make room if they must, largest first.
		need, _ := tune.Predict(e.Samples, f, sizes)
		if room -= need; room < 0 {
			return sample.OverBudget{Need: e.Allowed() - room, Allowed: e.Allowed()}
		}
		var kept []*catalog.Family
		for _, other := range slices.SortedStableFunc(slices.Values(e.Samples.Families[1:]), func(a, b *catalog.Family) int { return cmp.Compare(a.Bytes(), b.Bytes()) }) {
			switch {
			case other.Pinned:
			case other.Bytes() <= room && (!slices.Equal(other.Columns, f.Columns) || other.Key != f.Key):
				room -= other.Bytes()
			default:
				e.notes = append(e.notes, "dropped the automatic sample "+other.Name+" to make room")
				continue
			}
			kept = append(kept, other)
		}
		return e.arrange(ctx, append(kept, f))
	})
	return upkeepAnswer(table, err)
}

// validate checks a new family, and gives it its columns.
func (e *edit) validate(f *catalog.Family, s *syntax.CreateSample) error {
	for _, name := range s.Columns {
		column, found := catalog.FindColumn(e.table.Columns, name.Text)
		mistake := &syntax.Error{Offset: name.Offset}
		switch {
		case !found:
			mistake.Message = e.table.Name + " has no column " + name.Text
		case s.Keyed && !column.Type.Keyable():
			mistake.Message = "a key needs text, integers, dates or UUIDs, and " + column.Name + " is " + string(column.Type)
		case s.Keyed:
			f.Key, f.Cap = column.Name, 0
			continue
		case !column.Type.Categorical():
			mistake.Message = "strata need text, integers, dates or booleans, and " + column.Name + " is " + string(column.Type)
		case slices.Contains(f.Columns, column.Name):
			mistake.Message = column.Name + " is named twice"
		default:
			f.Columns = append(f.Columns, column.Name)
			continue
		}
		return &Error{Code: CodeArgument, Message: mistake.Message, cause: mistake}
	}
	switch {
	case len(f.Columns) > tune.MaxColumns:
		return errorf(CodeArgument, "a sample may be stratified by at most %d columns", tune.MaxColumns)
	case !s.Keyed && f.Cap < sample.MinCap:
		return errorf(CodeArgument, "CAP must be at least %d", sample.MinCap)
	case e.Samples == nil:
		return errorf(CodeArgument, "%s has no samples; give it a budget with `ballpark tune %[1]s --budget 20%%`", e.table.Name)
	case e.Samples.Family(f.Name) != nil:
		return errorf(CodeArgument, "%s already has a sample named %s", e.table.Name, f.Name)
	}
	return nil
}

func (db *DB) dropSample(ctx context.Context, s *syntax.DropSample) (*Answer, error) {
	tables, err := db.Tables()
	if err != nil {
		return nil, err
	}
	tables = slices.DeleteFunc(tables, func(t Table) bool {
		return s.Table != "" && !catalog.SameName(s.Table, t.Name) || !slices.ContainsFunc(t.Samples, func(other Sample) bool { return catalog.SameName(other.Name, s.Name) })
	})
	switch {
	case catalog.SameName(s.Name, catalog.BaseName):
		return nil, errorf(CodeArgument, "the base sample cannot be dropped")
	case len(tables) == 0:
		return nil, errorf(CodeArgument, "there is no sample named %s; SHOW SAMPLES lists them", s.Name)
	case len(tables) > 1:
		return nil, errorf(CodeArgument, "%d tables have a sample named %s; say which with DROP SAMPLE name ON table", len(tables), s.Name)
	}
	return upkeepAnswer(db.edit(ctx, tables[0].Name, nil, nil, func(e *edit) error {
		err := e.update(ctx, nil, false)
		e.table.Pins = withoutPin(e.table.Pins, s.Name)
		if err != nil || e.Samples == nil || e.Samples.Family(s.Name) == nil {
			return err
		}
		return e.arrange(ctx, slices.DeleteFunc(slices.Clone(e.Samples.Families[1:]), func(f *catalog.Family) bool { return catalog.SameName(f.Name, s.Name) }))
	}))
}

func upkeepAnswer(table *Table, err error) (*Answer, error) {
	if err != nil {
		return nil, err
	}
	answer := exactAnswer(nil, nil)
	for _, note := range table.Notes {
		answer.notef(NoteUpkeep, "%s", note)
	}
	return answer, nil
}
