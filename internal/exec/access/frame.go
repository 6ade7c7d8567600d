package access

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
)

// A Frame is the sampling frame of a scan: the units that are drawn, and what is known of them all
// without drawing any. It does not change once Prepare has returned.
type Frame struct {
	Request *Request
	Table   *Table
	// Plan is the request's, in the form that the units need.
	Plan *plan.Scan
	Risk risk.Risk
	// Joins are the plan's, with what is known of their keys.
	Joins join.List
	// Keyed is the family to read, if the units are the values of its key.
	Keyed *Family
	// Measures starts with one that is 1 for every row, and the plan's follow it.
	Measures []Ranges
	// IgnoreBelow is the rows below which a group may be left out, and Size the aggregate that counts them.
	IgnoreBelow float64
	Size        int

	// unitRows is the most rows that are drawn together.
	unitRows float64
	// keyClasses bounds the totals of the keys in each class, for a plan with a PerKey that needs them.
	keyClasses []catalog.ClassStats
	// distinct is Samples.Distinct with the joined columns, and spans has ranges that hold in every class.
	distinct map[string]int64
	spans    map[string][2]float64
}

// Frames lists the frames of a scan, each with an equal share of the risk: the values of a key if a
// keyed family suits, and the rows unless it counts distinct values.
func (t *Table) Frames(ctx context.Context, r *Request) ([]*Frame, error) {
	only := func(f *Frame, err error) ([]*Frame, error) {
		if err != nil {
			return nil, err
		}
		f.Risk = r.Risk
		return []*Frame{f}, nil
	}
	if r.Plan.PerKey != nil {
		return only(t.perKeyFrame(ctx, r))
	}
	var frames []*Frame
	key := r.Plan.Distinct
	for _, family := range t.keyed {
		if key != "" && key != family.Stored.Key {
			continue
		}
		f := t.newFrame(r)
		if shared := f.drawBy(family); shared || key != "" {
			frames = append(frames, f)
			break
		}
	}
	if key == "" {
		frames = append(frames, t.newFrame(r))
	} else if frames == nil {
		return only(t.distinctFrame(ctx, r))
	}
	for _, f := range frames {
		f.Risk = r.Risk.Each(len(frames))
	}
	return frames, nil
}

func (t *Table) newFrame(r *Request) *Frame {
	f := &Frame{Request: r, Table: t, Plan: r.Plan, unitRows: 1, distinct: t.samples.Distinct}
	for _, joined := range r.Plan.Joins {
		f.Joins = append(f.Joins, new(*joined))
	}
	return f
}

// PerUnit reports whether several rows are drawn together, so that a group's "rows" are such units.
func (f *Frame) PerUnit() bool {
	return f.Keyed != nil && (f.Plan.PerKey == nil || !f.Plan.PerKey.Single) || f.Joins.FansOut()
}

// Glimpsed reports whether a unit is drawn with the first of its rows, and so with a chance that is known only from below.
func (f *Frame) Glimpsed() bool { return f.Keyed != nil && f.Keyed.Stored.Glimpse }

// Live passes the rows of a scan that come from known files.
func (f *Frame) Live() []*syntax.Expr {
	if f.Plan.PerKey != nil { // its subquery sees no others
		return nil
	}
	return f.Table.Live
}

// Uniform reports whether the scan asks for one of the paper's ordering methods.
func (f *Frame) Uniform() bool { return f.Plan.Rankings != nil && f.Plan.Rankings[0].Method != "" }

// OnlyCounts reports whether every aggregate is count(*).
func (f *Frame) OnlyCounts() bool {
	return !slices.ContainsFunc(f.Plan.Aggregates, func(a plan.Aggregate) bool { return !a.CountsRows() })
}

// Prepare finds what bounds the units.
func (f *Frame) Prepare(ctx context.Context) error {
	for _, check := range []func(context.Context) error{f.checkGroups, f.checkJoins, f.checkKey} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if err := f.adopt(f.Plan); err != nil {
		return err
	}
	if err := f.checkUniform(); err != nil {
		return err
	}
	if err := f.profileJoins(ctx); err != nil {
		return err
	}
	return f.findRanges(ctx)
}

// adopt makes a plan the frame's.
func (f *Frame) adopt(p *plan.Scan) error {
	f.Plan = p
	switch ignoring := f.Request.Clauses.IgnoreBelow; {
	case f.PerUnit():
		units, supported := p.PerUnit()
		if !supported {
			return Refusal("where a join or a key has several rows, a sample bounds only counts, sums, averages and their ratios")
		}
		f.Plan = units
	case ignoring > 0 && len(p.Keys) > 0 && p.PerKey == nil:
		f.IgnoreBelow = ignoring * f.Table.Rows()
		f.Plan, f.Size = p.WithSize()
	}
	return nil
}

// Variant is the frame for a plan that differs only in its tolerances.
func (f *Frame) Variant(p *plan.Scan) (*Frame, error) {
	variant := *f
	return &variant, variant.adopt(p)
}

// checkUniform says why the paper's methods cannot serve the scan, if they cannot.
func (f *Frame) checkUniform() error {
	if !f.Uniform() {
		return nil
	}
	switch method := f.Plan.Rankings[0].Method; {
	case slices.ContainsFunc(f.Plan.Rankings, func(ranked *plan.Ranking) bool { return !ranked.Linear() }):
		return Refusef("%s ranks only a COUNT, SUM or AVG", method)
	case f.Plan.PerKey != nil:
		return Refusef("%s ranks only the groups of a table's own rows", method)
	case len(f.Table.Snapshot.Fresh) > 0:
		return Refusef("%s needs every file to be sampled", method)
	}
	return nil
}

// Fresh reads the files that are not sampled, in full, once for each request. A keyed family
// draws from those as from the others, so for its frame only their groups are read.
func (f *Frame) Fresh(ctx context.Context) (*scan.Result, error) {
	r := f.Request
	if r.Dry || len(f.Table.Snapshot.Fresh) == 0 || f.Plan.PerKey != nil {
		return &scan.Result{}, nil
	}
	if known := r.fresh[f.Keyed]; known != nil {
		return known, nil
	}
	request := f.ScanOf(f.Table.fresh, f.Plan.Filter)
	if f.Keyed != nil {
		request.Measures = nil
		request.Source = new(*request.Source)
		request.Source.Joins = f.builder().Joins
	}
	result, err := r.Scanner.Open(request).Scan(ctx, scan.Everything)
	if err != nil {
		return nil, err
	}
	r.Work.RowsRead += result.Rows
	remember(&r.fresh, f.Keyed, result)
	return result, nil
}

// ScanOf asks a source for the plan's keys and measures, under a filter.
func (f *Frame) ScanOf(source *scan.Source, filter []*syntax.Expr) *scan.Request {
	request := &scan.Request{Source: f.widened(source), Filter: filter}
	for _, key := range f.Plan.Keys {
		request.Keys = append(request.Keys, key.Expr)
	}
	for _, m := range f.Plan.Measures {
		measure := scan.Measure{Expr: m.Expr(), Binned: m.Role == plan.Binned, Once: m.Role == plan.Once, Rough: m.Role == plan.Product}
		if m.Role == plan.Product && f.PerUnit() {
			measure.Expr, measure.Factors = syntax.Null, &m.Factors
		}
		request.Measures = append(request.Measures, measure)
	}
	for _, a := range f.Plan.Aggregates {
		if a.Func == plan.Variance || a.Func == plan.SampleVariance {
			request.Measures[a.Measure].Spread = true
		}
	}
	return request
}

// widened is a source with the frame's joins, or its subquery.
func (f *Frame) widened(source *scan.Source) *scan.Source {
	if f.Joins == nil && f.Plan.PerKey == nil {
		return source
	}
	wide := *source
	if f.Plan.PerKey != nil {
		wide.Subquery = f.subquery()
	}
	wide.Joins, wide.Distinct = f.Joins, f.distinct
	if f.Joins.Drawn() { // rows past that step find no match
		wide.Name += fmt.Sprint(" drawn to ", f.Keyed.Stored.Deepest)
	}
	return &wide
}

// builder takes passes over the table's rows and all those of the joins.
func (f *Frame) builder() *sample.Builder {
	b := f.Table.library.Builder()
	for _, joined := range f.Joins {
		whole := *joined
		whole.Drawn = nil
		b.Joins = append(b.Joins, &whole)
	}
	return &b
}
