package exec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/layer"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/census"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// An Explanation says how a statement would run.
type Explanation struct {
	Lines   []string
	Profile []Prediction
}

// A Prediction is one point of an error-latency profile. The root package documents its fields.
type Prediction struct {
	Error  string
	OfMax  bool
	Sample string
	Rows   int64
	Time   time.Duration
}

func (e *Explanation) addf(format string, args ...any) {
	e.Lines = append(e.Lines, fmt.Sprintf(format, args...))
}

// profiledErrors are the errors for which a cost is predicted.
var profiledErrors = []float64{0.2, 0.1, 0.05, 0.02, 0.01, 0.005}

// Explain describes a statement without answering it. It times a small look at each path that is needed.
func (e *Executor) Explain(ctx context.Context, s Statement) (*Explanation, error) {
	x := e.begin(s)
	explanation, err := x.explain(ctx)
	open := refusal(err)
	if open == nil && err == nil {
		x.describeCells(ctx, explanation)
	}
	if open == nil {
		return explanation, err
	}
	if err := e.Check(ctx, s.Query); err != nil {
		return nil, err
	}
	explanation = &Explanation{Lines: []string{"exact: " + open.Why}}
	x.describeCells(ctx, explanation)
	return explanation, nil
}

// Check gives any fault of a query's. Only DuckDB can say whether it is valid, and only its tables' home whether it can run.
func (e *Executor) Check(ctx context.Context, q *syntax.Query) error {
	exposed, err := e.Tables.Expose(ctx, q, false)
	if err != nil {
		return err
	}
	return exposed.Explain(exposed.Home.Check(ctx, home.Exact{SQL: q.SQL, Query: q, Mentioned: exposed.Tables}))
}

// describeCells says which rungs would give the exact answer in place of the files, if any would.
func (x *execution) describeCells(ctx context.Context, e *Explanation) {
	all := x.atHand(ctx)
	if all == nil {
		return
	}
	var rows int64
	for _, s := range all.flat() {
		rows += s.rows()
		if s.head != nil {
			e.addf("top: only a head of the %d heaviest groups is counted, if that proves the others too light", s.head.Size)
		}
	}
	e.addf("exact from: the %s, reading about %d rows", all.rungs(), rows)
}

func (x *execution) explain(ctx context.Context) (*Explanation, error) {
	if x.clauses.Exact {
		return nil, access.Refusal("the query says EXACT")
	}
	if err := x.prepare(ctx); err != nil {
		return nil, err
	}
	s := x.plan.Root.Scan
	if s == nil {
		return x.explainLayers(), nil
	}
	f, err := x.forecast(ctx, s)
	// A process that lives on keeps in memory what a second query wants, so the run to come is like a third.
	for again := 0; again < 2 && err == nil && !x.inline && x.tables[0].Home.Embedded(); again++ {
		f, err = x.forecast(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	e := &Explanation{}
	x.describe(e, s, f)
	if len(f.paths) == 0 || f.unranged {
		return e, nil
	}
	costs, err := x.measuredCosts(ctx, f.table)
	if err != nil {
		return nil, err
	}
	if s.Rankings != nil {
		e.addf("order: open groups are read in steps of √2 until their pairs settle; that depends on the gaps, so the rows below are for the errors alone")
	}
	if s.Tolerance != nil && s.Tolerance.OfMax > 0 {
		e.addf("the errors below are shares of each column's maximum")
	}
	e.addf("predicted at %s confidence, from looks timed just now:", syntax.Percent(x.clauses.Confidence))
	e.addf("  %-9s %12s %10s  %s", "error", "rows", "time", "sample")
	exact := Prediction{Error: "exact", Rows: s.Table.Files.Rows(), Time: costs.Exact(s)}
	for _, p := range f.points {
		if p.Sample == "" {
			p.Rows, p.Time = exact.Rows, exact.Time
			e.addf("  %-9s %12s", p.Error, "exact")
		} else {
			e.addf("  %-9s %12d %10s  %s", p.Error, p.Rows, milliseconds(p.Time), p.Sample)
		}
		e.Profile = append(e.Profile, p)
	}
	e.addf("  %-9s %12d %10s", exact.Error, exact.Rows, milliseconds(exact.Time))
	e.Profile = append(e.Profile, exact)
	return e, nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func (x *execution) describe(e *Explanation, s *plan.Scan, f *forecast) {
	if !x.clauses.Approximate() {
		e.addf("exact: the query has no ERROR WITHIN or WITHIN clause; with one, it would run as follows")
	}
	e.addf("table: %s, %d rows", s.Table.Table.Name, s.Table.Files.Rows())
	if fresh := s.Table.Fresh; len(fresh) > 0 {
		e.addf("not sampled, and read in full: %d rows in %d file(s)", fresh.Rows(), len(fresh))
	}
	if s.PerKey != nil {
		e.addf("its subquery runs on all the rows of some values of %s", syntax.Spelled(s.PerKey.Key))
	}
	if s.Joins != nil {
		e.addf("joined to: %s", joinedTo(s))
	}
	switch {
	case f.census != "":
		e.addf("groups: at most %d, by the %s", f.groups, f.census)
	case len(s.Keys) > 0 && x.clauses.IgnoreBelow == 0 && s.PerKey == nil:
		e.addf("groups: at least %d; the first run takes one exact pass to list them", f.groups)
	}
	if len(f.paths) == 0 {
		e.addf("sample: none, since the catalog has the exact counts")
		return
	}
	e.addf("sample: %s", f.paths[0])
	for _, path := range f.paths[1:] {
		e.addf("failing that: %s", path)
	}
	if f.unranged {
		e.addf("the first run takes one exact pass to find the range of an expression; until then no cost can be predicted")
	}
}

func joinedTo(s *plan.Scan) string {
	labels := make([]string, len(s.Joins))
	for i, joined := range s.Joins {
		labels[i] = joined.Label()
	}
	return strings.Join(labels, ", ")
}

// explainLayers describes a query that is answered from several scans, or by an outer query over one.
func (x *execution) explainLayers() *Explanation {
	e := &Explanation{}
	e.addf("an outer query carries bounds from these scans, and asks more of them until its own are within the error:")
	for _, s := range x.plan.Root.Scans() {
		line := s.Table.Table.Name
		if s.Joins != nil {
			line += " joined to " + joinedTo(s)
		}
		if len(s.Keys) > 0 {
			line += ", by " + plan.Brief(s.Keys)
		}
		if s.Distinct != "" {
			line += ", counting distinct " + s.Distinct
		}
		e.addf("  %s", line)
	}
	return e
}

// A forecast is what a scan would cost as asked, and at each of the profiled errors.
type forecast struct {
	table *access.Table
	// census describes the one that lists the groups. It is blank if there is none yet.
	census string
	groups int
	// paths describes each that was considered, in order. It is empty if the census has the whole answer.
	paths []string
	// unranged says that the first run must measure the range of an expression.
	unranged bool
	// variants parallels points.
	variants []*plan.Scan
	points   []Prediction
}

func (x *execution) forecast(ctx context.Context, s *plan.Scan) (*forecast, error) {
	node, err := x.newSampled(s, layer.Demand{Clauses: x.clauses, Risk: x.statement.Risk})
	if err != nil {
		return nil, err
	}
	node.request.Dry = true
	f := &forecast{table: node.table}
	if len(x.clauses.Errors) > 0 {
		f.variants, f.points = []*plan.Scan{s}, []Prediction{{Error: "as asked"}}
	}
	for _, share := range profiledErrors {
		clauses := x.clauses
		tolerance := syntax.Tolerance{Relative: share}
		if s.Tolerance != nil && s.Tolerance.OfMax > 0 {
			tolerance = syntax.Tolerance{OfMax: share}
		}
		clauses.Errors = []syntax.ErrorClause{{Tolerance: tolerance}}
		variant, err := plan.Build(ctx, x.executor.Binder, x.toPlan(ctx, clauses))
		if err == nil {
			variant, err = x.withScalars(ctx, variant)
		}
		if err != nil {
			return nil, err
		}
		f.variants = append(f.variants, variant.Root.Scan)
		f.points = append(f.points, Prediction{Error: syntax.Percent(share), OfMax: tolerance.OfMax > 0})
	}
	for {
		err := f.fill(ctx, node)
		need, needed := errors.AsType[*collect.Need](err)
		if !needed {
			return f, err
		}
		if err := x.meet(ctx, need, node.request, time.Time{}); err != nil {
			return nil, err
		}
	}
}

// fill follows the paths of the node's first frame until every point has one.
func (f *forecast) fill(ctx context.Context, node *sampled) error {
	frames, err := node.table.Frames(ctx, node.request)
	if err != nil {
		return err
	}
	frame := frames[0]
	if err := frame.Prepare(ctx); err != nil {
		return err
	}
	for i, m := range frame.Plan.Measures {
		f.unranged = f.unranged || m.Role != plan.Product && !frame.Measures[i+1].Finite()
	}
	return frame.Search(ctx, func(path *access.Path) (*access.Failure, error) {
		if len(f.paths) == 0 && path.Listing != nil && len(frame.Plan.Keys) > 0 {
			f.census = syntax.Plain(census.Subject(path.Listing.Census))
		}
		prediction, err := refine.Predict(ctx, frame, path, node.options, f.variants)
		if err != nil {
			return nil, err
		}
		f.groups = prediction.Groups
		if prediction.Points == nil {
			return nil, nil
		}
		f.paths = append(f.paths, path.Name()+", since "+path.Why)
		for n, point := range prediction.Points {
			if p := &f.points[n]; p.Sample == "" && point != (refine.Point{}) {
				p.Sample, p.Rows, p.Time = path.Name(), point.Rows, point.Time
			}
		}
		if slices.ContainsFunc(f.points, func(p Prediction) bool { return p.Sample == "" }) {
			return &access.Failure{}, nil
		}
		return nil, nil
	})
}
