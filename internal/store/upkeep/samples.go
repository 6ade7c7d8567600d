package upkeep

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
	"github.com/ballpark-sql/ballpark/internal/store/tune"
)

// largestDefaultCap is BlinkDB's cap. A sample without CAP gets the largest that fits, up to this.
const largestDefaultCap = 100_000

// CreateSample builds and pins a family. Automatic ones make room for it.
func (k *Keeper) CreateSample(ctx context.Context, s *syntax.CreateSample) (Result, error) {
	return k.edit(ctx, request{name: s.Table}, func(e *edit) error {
		if err := e.catchUp(ctx); err != nil {
			return err
		}
		f, err := e.familyFor(s)
		if err != nil {
			return err
		}
		if err := e.builder.ShapeToFit(ctx, f); err != nil {
			return err
		}
		var wanted []*catalog.Family
		for _, other := range e.builder.Samples.Families[1:] {
			if other.Pinned || !slices.Equal(other.Columns, f.Columns) || other.Key != f.Key {
				wanted = append(wanted, other)
			} else {
				e.notef("dropped the automatic sample %s to make room", other.Name)
			}
		}
		kept, evicted, err := e.builder.Fit(ctx, append(wanted, f))
		if err != nil {
			return err
		}
		for _, eviction := range evicted {
			if eviction.Family.Pinned {
				return eviction.Why
			}
			e.notef("dropped the automatic sample %s to make room", eviction.Family.Name)
		}
		return e.arrange(ctx, kept)
	})
}

// familyFor checks a request for a family.
func (e *edit) familyFor(s *syntax.CreateSample) (*catalog.Family, error) {
	f := &catalog.Family{Name: s.Name, Cap: cmp.Or(s.Cap, largestDefaultCap), Pinned: true, FixedCap: s.Cap > 0}
	for _, name := range s.Columns {
		if why := e.addColumn(f, name.Text, s.Keyed); why != "" {
			return nil, &fault.Error{Code: fault.Argument, Message: why, Cause: &syntax.Error{Offset: name.Offset, Message: why}}
		}
	}
	switch samples := e.builder.Samples; {
	case len(f.Columns) > tune.MaxColumns:
		return nil, fault.New(fault.Argument, "a sample may be stratified by at most %d columns", tune.MaxColumns)
	case !s.Keyed && f.Cap < sample.MinCap:
		return nil, fault.New(fault.Argument, "CAP must be at least %d", sample.MinCap)
	case samples == nil:
		return nil, fault.New(fault.Argument, "%s has no samples; give it a budget with `ballpark tune %[1]s --budget 20%%`", e.table.Name)
	case samples.Family(f.Name) != nil:
		return nil, fault.New(fault.Argument, "%s already has a sample named %s", e.table.Name, f.Name)
	}
	return f, nil
}

// addColumn gives a family a column, or says why it cannot.
func (e *edit) addColumn(f *catalog.Family, name string, keyed bool) (why string) {
	switch column, found := catalog.FindColumn(e.table.Columns, name); {
	case !found:
		return e.table.Name + " has no column " + name
	case keyed && !column.Type.Keyable():
		return "a key needs text, integers, dates or UUIDs, and " + column.Name + " is " + string(column.Type)
	case keyed:
		f.Key, f.Cap = column.Name, 0
	case !column.Type.Categorical():
		return "strata need text, integers, dates or booleans, and " + column.Name + " is " + string(column.Type)
	case slices.Contains(f.Columns, column.Name):
		return column.Name + " is named twice"
	default:
		f.Columns = append(f.Columns, column.Name)
	}
	return ""
}

// DropSample removes a family, and its pin.
func (k *Keeper) DropSample(ctx context.Context, s *syntax.DropSample) (Result, error) {
	owner, err := k.ownerOf(s)
	if err != nil {
		return Result{}, err
	}
	return k.edit(ctx, request{name: owner}, func(e *edit) error {
		err := e.catchUp(ctx)
		e.table.Pins = withoutPin(e.table.Pins, s.Name)
		samples := e.builder.Samples
		if err != nil || samples == nil || samples.Family(s.Name) == nil {
			return err
		}
		named := func(f *catalog.Family) bool { return catalog.SameName(f.Name, s.Name) }
		return e.arrange(ctx, slices.DeleteFunc(slices.Clone(samples.Families[1:]), named))
	})
}

// ownerOf finds the one table that has the sample.
func (k *Keeper) ownerOf(s *syntax.DropSample) (string, error) {
	manifest, err := k.Tables.Manifest()
	if err != nil {
		return "", err
	}
	var owners []string
	for _, table := range manifest.Tables {
		samples, unbuilt := k.Samples(table)
		has := samples != nil && samples.Family(s.Name) != nil || len(withoutPin(unbuilt, s.Name)) < len(unbuilt)
		if has && (s.Table == "" || catalog.SameName(s.Table, table.Name)) {
			owners = append(owners, table.Name)
		}
	}
	switch {
	case catalog.SameName(s.Name, catalog.BaseName):
		return "", fault.New(fault.Argument, "the base sample cannot be dropped")
	case len(owners) == 0:
		return "", fault.New(fault.Argument, "there is no sample named %s; SHOW SAMPLES lists them", s.Name)
	case len(owners) > 1:
		return "", fault.New(fault.Argument, "%d tables have a sample named %s; say which with DROP SAMPLE name ON table", len(owners), s.Name)
	}
	return owners[0], nil
}
