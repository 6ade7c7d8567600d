package access

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// evenKeys is how many times the usual rows a key may have, in a family that draws all keys alike and bounds their totals.
const evenKeys = 32

// perKeyFrame is the frame of a scan over a subquery for each key. It reads a keyed family that was built
// with the samples, if the keys suit that, and otherwise a panel.
func (t *Table) perKeyFrame(ctx context.Context, r *Request) (*Frame, error) {
	k, f := r.Plan.PerKey, t.newFrame(r)
	spec := catalog.PanelSpec{Key: k.Key, Columns: k.Reads}
	var measures []*syntax.Expr
	for _, m := range r.Plan.Measures {
		own, counts := k.Totals(m.Value)
		spec.Weighted = spec.Weighted || counts || !k.Single && m.Role != plan.Once
		for _, measure := range own {
			if m.Role != plan.Product {
				measures, spec.Measures = append(measures, measure), append(spec.Measures, measure.String())
			}
		}
	}
	spec.Weighted = spec.Weighted || !k.Single && slices.ContainsFunc(r.Plan.Aggregates, plan.Aggregate.CountsRows)
	if err := f.checkPerKey(spec, measures); err != nil {
		return nil, err
	}

	pinned := slices.IndexFunc(t.keyed, func(family *Family) bool { return family.Stored.Key == k.Key })
	if pinned >= 0 {
		if suits, err := f.adoptBuilt(ctx, t.keyed[pinned], spec, measures); suits || err != nil {
			return f, err
		}
	}
	panel, family, err := t.panel(ctx, r, spec)
	if need, needed := errors.AsType[*collect.Need](err); needed && pinned >= 0 {
		need.Panel = nil // its user has asked for a sample of these keys
	}
	if errors.Is(err, errNoPanel) {
		return nil, t.unkeyed("bounding totals for the values of "+syntax.Spelled(k.Key), k.Key)
	} else if err != nil {
		return nil, err
	}
	f.Keyed, f.keyClasses = family, panel.Classes
	return f, nil
}

// checkPerKey spares a panel that could not answer.
func (f *Frame) checkPerKey(spec catalog.PanelSpec, measures []*syntax.Expr) error {
	k := f.Plan.PerKey
	if k.Groups == nil && (k.Listing == nil || len(f.Table.Snapshot.Fresh) > 0) && !f.Request.Timed {
		return Refusef("nothing but every %s would tell which values %s takes", syntax.Spelled(k.Key), plan.Brief(f.Plan.Keys))
	}
	if spec.Weighted && k.Joined() {
		return Refusef("its totals for each %s follow a join, so they have no known range", syntax.Spelled(k.Key))
	}
	some := keyTotals(2, measures, func(*syntax.Expr) interval.Interval { return interval.Of(1, 2) })
	for _, m := range f.Plan.Measures {
		if m.Role != plan.Product && !k.Range(m.Value, some.Ranges).Finite() && f.Request.patient() {
			return Refusef("%s has no known range, so a sample cannot bound it", m.Value.Brief())
		}
	}
	return nil
}

// adoptBuilt reads a family that was built with the samples, unless it lacks a key that counts, or some keys are too heavy for it.
func (f *Frame) adoptBuilt(ctx context.Context, family *Family, spec catalog.PanelSpec, measures []*syntax.Expr) (suits bool, err error) {
	key, whole := syntax.Col(spec.Key), f.wholeTable()
	keys, err := f.profileKeys(ctx, whole, key)
	if err != nil || keys.Nulls && !f.Plan.PerKey.Excludes(key) || spec.Weighted && float64(keys.Repeats) > evenKeys*keys.Usual {
		return false, err
	}
	f.Keyed = family
	if !spec.Weighted {
		return true, nil
	}
	if err := f.spanColumns(ctx, whole, syntax.New(syntax.List, "", measures...).Columns()); err != nil {
		return false, err
	}
	f.keyClasses = []catalog.ClassStats{keyTotals(float64(keys.Repeats), measures, func(measure *syntax.Expr) interval.Interval {
		return plan.Range(measure, f.Table.Snapshot.Columns, f.spans)
	})}
	return true, nil
}

// keyTotals bounds the totals of keys with at most so many rows, from the range of each measure.
func keyTotals(rows float64, measures []*syntax.Expr, rangeOf func(*syntax.Expr) interval.Interval) catalog.ClassStats {
	stats := catalog.ClassStats{Rows: 1, Ranges: map[string][2]float64{duck.Name(catalog.KeyRows): {0, rows}}}
	for _, measure := range measures {
		if values := rangeOf(measure); !values.Empty() {
			sums := interval.Multiply(values, interval.Of(1, rows))
			stats.Ranges[duck.Name(catalog.KeyValue(measure.String()))] = [2]float64{values.Lo, values.Hi}
			stats.Ranges[duck.Name(catalog.KeySum(measure.String()))] = [2]float64{sums.Lo, sums.Hi}
		}
	}
	return stats
}

// perKeyRange is a measure's range over the units of a class.
func (f *Frame) perKeyRange(m plan.Measure, class catalog.ClassStats) interval.Interval {
	k := f.Plan.PerKey
	if _, counts := k.Totals(m.Value); counts && class.Unbounded {
		return interval.Anything
	}
	values := k.Range(m.Value, class.Ranges)
	if !k.Single && m.Role != plan.Once {
		rows := math.Ceil(class.Ranges[duck.Name(catalog.KeyRows)][1])
		values = interval.Hull(values, interval.Multiply(values, interval.Point(rows)).Widened(1e-12))
	}
	return values
}

// subquery is what a scanner makes of the drawn rows.
func (f *Frame) subquery() *scan.Subquery {
	k, live := f.Plan.PerKey, syntax.All(f.Table.Live...)
	return &scan.Subquery{Single: k.Single, Rows: func(drawn string) string {
		if live != nil {
			drawn = "(FROM " + drawn + " WHERE " + live.String() + ")"
		}
		return k.Rows(drawn)
	}}
}
