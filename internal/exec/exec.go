// Package exec runs a query's plan.
//
// Everything that reads rows is a node, and the Executor alone decides which runs next:
//
//	exact       a scalar subquery, or the whole query, on every row
//	cells       the whole query, exactly, over the cells of summaries or of the column cache
//	statistics  one exact pass, for a census, a range or a profile that a scan needs
//	sampled     a scan of a table's samples: access chooses the paths, and refine follows each
//	layer       an outer query, which carries the bounds of the nodes under it
//
// A sampled node ends in an Outcome: the goal is met, some groups and aggregates are open, or a
// statistic is needed. What stays open goes to the cells node, and failing that to the exact one.
// The statistics, summaries and columns that a query lacked are collected after it, between queries.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
	"github.com/ballpark-sql/ballpark/internal/store/tables"
)

// An Executor runs queries on one store. It is safe for concurrent use.
type Executor struct {
	Tables  *tables.Set
	Engine  *duck.Engine
	Parser  *syntax.Parser
	Binder  *binding.Binder
	Scanner scan.Scanner
	// Columns answers passes from the column cache. It may be nil.
	Columns *cached.Scanner
	Threads int
	// Inline has a query take the pass for a statistic that it needs, and collects nothing between queries.
	Inline atomic.Bool
	// ResultBytes caps an exact result that is held whole, unless the context has a limit.
	ResultBytes int64
	// StatisticBytes caps the statistics of a table.
	StatisticBytes func(*catalog.Snapshot) int64
	// Tune, if set, chooses a table's samples anew between queries.
	Tune func(ctx context.Context, table string) error
	// Passive has it collect and tune nothing between queries, nor at the end of one.
	Passive bool

	collector collector

	mu      sync.Mutex
	samples map[string]*access.Table // by the table's name
	spent   map[string]time.Duration // past the samples, since each table was tuned
}

// A Statement is a query, and what its caller wants of it.
type Statement struct {
	// Query's clauses must have a Confidence, which Risk stands for.
	Query *syntax.Query
	Risk  risk.Risk
	Began time.Time
	// Took, for Prepare, is how long it took unprepared.
	Took time.Duration
	// Borders are the pairs of a PRESERVE NEIGHBORS.
	Borders goal.Borders
	// Interim, if set, receives the result so far after each look but the last.
	Interim func(*Result)
	// Part, if set, may be given the rows of an exact result as they come, whenever there are PartBytes of them.
	Part      func(*Result) error
	PartBytes int64
	// Fleeting says that no more of its kind need be expected, so nothing is collected or logged for its shape.
	Fleeting bool
	// Trace, if set, hears of each node that runs, and how it ended.
	Trace func(line string)
}

// A Result is an answer, and how it was reached.
type Result struct {
	Columns []duck.Column
	// Measures lists the columns that are computed from aggregates, where that is known.
	Measures []int
	// Estimate has the rows. After an exact run it has no Bounds.
	Estimate *refine.Estimate
	// Batch has them instead, if they were streamed under duck.WithArrow.
	Batch arrow.RecordBatch
	// Scanned says that DuckDB gave them all, and Fallback is then why, if the samples were tried.
	// Rungs names those whose cells gave them, or else gave an estimate's open groups.
	Scanned  bool
	Rungs    string
	Fallback *refine.Open
	// Offset counts the rows that have gone to Part.
	Offset int
	// Unpaired says that a PRESERVE NEIGHBORS finds no two rows to be neighbours.
	Unpaired bool
	Work     access.Work
	Tables   catalog.Snapshots
}

// An execution is one run of a statement.
type execution struct {
	executor  *Executor
	statement Statement
	clauses   syntax.Clauses
	costs     Costs
	work      access.Work
	handed    int // rows, to Part
	// rehearsal says that nobody waits for the answer.
	rehearsal bool
	// weighing says that it is a rehearsal before the samples change, so that no panel is worth collecting yet.
	weighing bool
	// mixing says that it is a rehearsal which has cached its columns, and so may finish groups from them.
	mixing bool
	inline bool // as the executor was when it began
	// mode is the context's, for the work that it leaves.
	mode duck.Mode

	// deferred are the statistics that it did without, and uncached the passes for which the cache lacked a column.
	deferred []*collect.Need
	uncached []*cells.Pass
	// scalarParts are those of its scalar subqueries.
	scalarParts []*plan.Part
	// headless says that a head has proved too small for it, and summariesFail that its summaries have not served.
	headless, summariesFail bool
	// unrehearsed says that it went to the cells first, for want of a mark.
	unrehearsed bool
	// reducible says that cells could answer it.
	reducible bool
	// cheapPass is its ownPass, once that has been weighed.
	cheapPass      *cells.Pass
	weighedOwnPass bool
	// finishing says that it is looking for the cells of its open groups.
	finishing bool
	// finishedBy names the rungs that gave the open groups of a mixed answer.
	finishedBy string

	// These are set as far as planning got.
	parsed  *syntax.Select
	tables  []home.Table
	samples []*access.Table
	bound   *plan.Bound
	plan    *plan.Plan
}

func (e *Executor) begin(s Statement) *execution {
	return &execution{executor: e, statement: s, clauses: s.Query.Clauses, costs: usualCosts(e.Threads), inline: e.Inline.Load()}
}

// Run answers a statement. If ctx ends after the first look at the samples, the result so far comes with the error.
func (e *Executor) Run(ctx context.Context, s Statement) (*Result, error) {
	defer e.collector.yield()()
	x := e.begin(s)
	x.mode = duck.ModeOf(ctx)
	result, err := x.climb(ctx)
	if failure, _ := errors.AsType[*fault.Error](err); s.Fleeting {
		x.leaveColumns()
	} else if result != nil {
		x.log(result)
		x.leaveGroundwork(result)
	} else if failure != nil && failure.Code == fault.Deadline {
		x.log(&Result{Scanned: true})
		x.leaveGroundwork(&Result{Scanned: true})
	}
	return result, err
}

// climb tries the rungs of the ladder, from the cheapest.
func (x *execution) climb(ctx context.Context) (*Result, error) {
	if !x.clauses.Approximate() {
		return x.exactInTime(ctx)
	}
	stamp := x.executor.Tables.Store.Stamp()
	err := x.prepare(ctx)
	if err == nil {
		if result, err := x.fromCells(ctx, x.beforeSamples(ctx)); result != nil || err != nil {
			return result, err
		}
	}
	sampled, err := x.estimate(ctx, stamp, err)
	best, open := sampled.Estimate, cmp.Or(refusal(err), sampled.Open)
	switch {
	case ctx.Err() != nil && (err != nil || open != nil):
		return x.estimated(best), ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, x.tooSlow("it must read some files or a subquery in full")
	case err != nil && refusal(err) == nil:
		return nil, err
	case open == nil || best != nil && !x.worthExact(ctx, best, open):
		return x.estimated(best), nil
	}
	return x.fallBack(ctx, best, open)
}

// worthExact reports whether to start the exact query, although there is an estimate. With only a
// deadline, or on a busy server, that is so only if it might finish.
func (x *execution) worthExact(ctx context.Context, best *refine.Estimate, open *refine.Open) bool {
	optional := x.clauses.TimeLimit > 0 && (!x.clauses.Targeted() && best.Met || turns.Delay(ctx) > 0)
	return open.Cause != refine.Late && (!optional || time.Until(x.deadline()) >= x.costs.Exact(x.plan.Root.Scans()...)/2)
}

// fallBack runs the exact query. If that is cut short, it gives the best estimate, which may be nil.
func (x *execution) fallBack(ctx context.Context, best *refine.Estimate, open *refine.Open) (*Result, error) {
	x.tracef("exact: %s", open.Why)
	result, err := x.exactInTime(ctx)
	switch {
	case err == nil:
		result.Fallback = open
		return result, nil
	case ctx.Err() != nil:
		return x.estimated(best), ctx.Err()
	case !errors.Is(err, context.DeadlineExceeded):
		return nil, err
	case best == nil:
		return nil, x.tooSlow(open.Why)
	default:
		return x.estimated(best), nil
	}
}

// refusal gives the reason if an error means that the query should run exactly. That includes any
// failure of DuckDB's: if the fault is the query's, the exact run reports it in the query's own terms.
func refusal(err error) *refine.Open {
	var unsupported syntax.Unsupported
	var refused access.Refusal
	var unreadable site.Unreadable
	var damage catalog.Damage
	var failure *duck.Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &unsupported), errors.As(err, &refused), errors.As(err, &unreadable), errors.As(err, &damage):
		return &refine.Open{Cause: refine.Refused, Why: err.Error()}
	case errors.Is(err, budget.ErrTooLarge):
		return &refine.Open{Cause: refine.Refused, Why: "its estimate needs more memory than the server has for one"}
	case errors.As(err, &failure):
		return &refine.Open{Cause: refine.Refused, Why: "reading the samples failed (" + failure.Message + ")"}
	default:
		return nil
	}
}

func (x *execution) tooSlow(reason string) error {
	return fault.New(fault.Deadline, "only an exact run can answer, because %s, and it did not finish within %v; allow more time or drop the limit",
		reason, x.clauses.TimeLimit)
}

// deadline leaves a little of the time limit for handing the answer over. It is zero if there is none.
func (x *execution) deadline() time.Time {
	limit := x.clauses.TimeLimit
	if limit == 0 {
		return time.Time{}
	}
	return x.statement.Began.Add(limit - min(limit/5, 40*time.Millisecond+limit/100))
}

// crowdedDeadline is the deadline for work that only improves an answer. It leaves time to wait for a core too.
func (x *execution) crowdedDeadline(ctx context.Context) time.Time {
	if x.clauses.TimeLimit == 0 {
		return time.Time{}
	}
	return x.deadline().Add(-min(turns.Delay(ctx), x.clauses.TimeLimit*2/3))
}

// until is a context that ends at a deadline, unless that is zero.
func until(ctx context.Context, deadline time.Time) (context.Context, func()) {
	if deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, deadline)
}

// estimated is the result that an estimate gives, or nil for none.
func (x *execution) estimated(e *refine.Estimate) *Result {
	if e == nil {
		return nil
	}
	result := &Result{Estimate: e, Rungs: x.finishedBy, Measures: x.plan.Measures(), Work: x.work, Tables: home.Snapshots(x.tables)}
	for _, output := range x.plan.Root.Steps().Outputs {
		result.Columns = append(result.Columns, output.Column)
	}
	if x.clauses.Preserves != nil {
		x.checkPaired(result, x.plan.Root.Scan.Rankings[0].Output)
	}
	return result
}

func (x *execution) tracef(format string, args ...any) {
	if x.statement.Trace != nil {
		x.statement.Trace(fmt.Sprintf(format, args...))
	}
}
