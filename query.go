package ballpark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/budget"
	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/refine"
	"github.com/ballpark-sql/ballpark/internal/syntax"
	"github.com/ballpark-sql/ballpark/internal/turns"
)

const defaultConfidence = 0.95

// A query is one run of a query statement.
type query struct {
	*DB
	*syntax.Query
	queryOptions
	text  string // that error positions refer to; blank once they refer to none
	start time.Time
	// handed counts the rows that have gone to the caller as parts.
	handed int

	// These are set as far as planning got.
	views  []*tableView // of the tables that it reads
	parsed *syntax.Select
	root   *plan.Node
	plan   *plan.Plan // the root's scan, if it is one
}

func (q *query) run(ctx context.Context) (*Answer, error) {
	q.Clauses.Confidence = cmp.Or(q.Clauses.Confidence, defaultConfidence)
	if q.UsesBounds() {
		if err := q.defineBoundFunctions(ctx); err != nil {
			return nil, err
		}
		if moved, err := q.InlineBoundArguments(ctx, q.engine); err != nil {
			return nil, err
		} else if moved {
			q.text = ""
		}
	}

	var answer *Answer
	err := q.findBorders(ctx)
	switch {
	case err != nil:
	case q.Explain:
		answer, err = q.explain(ctx)
	case q.Clauses.Approximate():
		answer, err = q.approximate(ctx)
	default:
		answer, err = q.exactInTime(ctx)
	}
	if answer != nil {
		answer.Stats.Elapsed = time.Since(q.start)
	}
	if err == nil && q.verify && !answer.Exact {
		answer.Verification, err = q.verification(ctx, answer)
	}
	return answer, err
}

// whyExact gives the reason if an error means that the query should run exactly.
// That includes any failure of DuckDB's: if the fault is the query's, the exact
// run reports it in the query's own terms.
func whyExact(err error) (reason string, exact bool) {
	if unsupported, ok := errors.AsType[syntax.Unsupported](err); ok {
		return string(unsupported), true
	}
	if damage, ok := errors.AsType[catalog.Damage](err); ok {
		return damage.Error(), true
	}
	if errors.Is(err, budget.ErrTooLarge) {
		return "its estimate needs more memory than the server has for one", true
	}
	if failure, ok := errors.AsType[*duck.Error](err); ok {
		return "reading the samples failed (" + failure.Message + ")", true
	}
	return "", false
}

// deadline leaves a little of the time limit for handing the answer over.
func (q *query) deadline() time.Time {
	if q.Clauses.TimeLimit == 0 {
		return time.Time{}
	}
	return q.start.Add(q.Clauses.TimeLimit - min(q.Clauses.TimeLimit/5, 40*time.Millisecond+q.Clauses.TimeLimit/100))
}

// crowdedDeadline is the deadline for work that only improves an answer. It leaves time to wait for a core too.
func (q *query) crowdedDeadline(ctx context.Context) time.Time {
	if q.Clauses.TimeLimit == 0 {
		return time.Time{}
	}
	return q.deadline().Add(-min(turns.Delay(ctx), q.Clauses.TimeLimit*2/3))
}

func (q *query) approximate(ctx context.Context) (*Answer, error) {
	outcome, err := q.estimate(ctx)
	for _, template := range templatesOf(q.root) {
		q.store.Log(template)
	}
	best := outcome.Estimate
	reason, exact := whyExact(err)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, q.tooSlow("it must read some files or a subquery in full")
	}
	// With only a deadline, or on a busy server, an exact run is worth starting if it might finish.
	pointless := best != nil && q.Clauses.TimeLimit > 0 && (!q.Clauses.Targeted() && best.Met || turns.Delay(ctx) > 0) &&
		time.Until(q.deadline()) < q.exactCost(q.root.Scans()...)/2
	if exact && !pointless {
		var answer *Answer
		if answer, err = q.exactInTime(ctx); err == nil {
			answer.notef(NoteExact, "ran exactly: %s", reason)
			q.account(answer, outcome.Work)
			return answer, nil
		}
		if ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}

	switch {
	case best == nil && exact && ctx.Err() == nil:
		return nil, q.tooSlow(reason)
	case best == nil || err != nil && !exact && ctx.Err() == nil:
		return nil, err
	}
	answer := q.estimated(best, outcome.Work)
	if err != nil && ctx.Err() != nil {
		answer.notef(NoteCancelled, "stopped early; the bounds hold, but they may be wider than asked")
		return answer, ctx.Err()
	}
	if !answer.Met {
		answer.notef(NoteDeadline, "the time limit of %v came before the goal was met; the bounds hold, but they are wider", q.Clauses.TimeLimit)
	}
	return answer, nil
}

func (q *query) tooSlow(reason string) error {
	return errorf(CodeDeadline, "only an exact run can answer, because %s, and it did not finish within %v; allow more time or drop the limit", reason, q.Clauses.TimeLimit)
}

func (q *query) exactInTime(ctx context.Context) (*Answer, error) {
	if q.Clauses.TimeLimit > 0 && !q.Clauses.Exact {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, q.deadline())
		defer cancel()
	}
	sql := q.SQL
	if q.peeking() {
		sql = q.WithLimit(q.plan.Steps.Limit + 1)
	}
	before, after := q.keyOrder()
	answer, err := q.exact(ctx, before+sql+after)
	if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Offset >= 0 {
		failure.Offset -= len(before)
	}
	if err != nil {
		return nil, err
	}
	if q.root != nil {
		answer.Measures = q.measures()
	}
	if q.Clauses.Preserves != nil {
		if err := q.rankExactly(answer); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

func (q *query) measures() (columns []int) {
	for c, output := range q.root.Steps().Outputs {
		if output.Formula != nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// account adds the work done on the samples to an answer.
func (q *query) account(answer *Answer, work refine.Work) {
	answer.Stats.RowsRead += work.RowsRead
	answer.Stats.Looks = work.Looks
	if n := len(work.Learned); n == 1 {
		answer.notef(NoteLearned, "took one exact pass for the %s; later queries reuse it", work.Learned[0])
	} else if n > 1 {
		answer.notef(NoteLearned, "took %d exact passes, the last for the %s; later queries reuse them", n, work.Learned[n-1])
	}
}

// estimated presents an estimate.
func (q *query) estimated(e *refine.Estimate, work refine.Work) *Answer {
	a := &Answer{
		Rows: e.Rows, Bounds: make([][]*Bound, len(e.Rows)), Final: true, Confidence: q.Clauses.Confidence,
		Met: e.Met || !q.Clauses.Targeted(), Ties: e.Ties, Settled: e.Settled, Complete: e.Missing == 0 && e.Unsure == 0,
		Stats: Stats{Sample: cmp.Or(e.Sample, "census")},
	}
	a.Measures = q.measures()
	for _, output := range q.root.Steps().Outputs {
		a.Columns = append(a.Columns, Column{output.Name, string(output.Type)})
	}
	for r, row := range e.Bounds {
		a.Bounds[r] = make([]*Bound, len(row))
		for c, bounds := range row {
			if bounds != nil {
				a.Bounds[r][c] = &Bound{bounds.Lo, bounds.Hi}
			}
		}
	}
	if a.Exact = e.Exact; a.Exact {
		a.Confidence = 1
	}

	if a.Met && !a.Exact {
		a.Promise = q.Clauses.Promise()
	}
	q.account(a, work)
	switch {
	case e.Missing > 0 && e.Ignored:
		a.notef(NoteMissingGroups, "groups below %s of the table are left out; none of them has more than %.0f rows", syntax.Percent(q.Clauses.IgnoreBelow), e.Missing)
	case e.Missing > 0:
		a.notef(NoteMissingGroups, "groups may be missing; none of them has more than %.0f rows", e.Missing)
	}
	if e.Unsure > 0 {
		a.notef(NoteUnsureRows, "%d group(s) are too close to the cut of HAVING or LIMIT to tell yet; their estimates decided", e.Unsure)
	}
	if q.Clauses.Preserves != nil {
		q.noteOrder(a, q.plan.Rankings[0].Output)
	}
	for _, view := range q.views {
		a.Stats.RowsTotal += view.Files.Rows()
		view.noteChanges(a)
	}
	return a
}

// keyOrder is the SQL to put around a query that leaves its order open, for the order that an estimate would have.
func (q *query) keyOrder() (before, after string) {
	if q.plan == nil || len(q.plan.KeyColumns) == 0 {
		return "", ""
	}
	var items, names, terms []string
	for i, output := range q.plan.Steps.Outputs {
		names = append(names, fmt.Sprint("output", i))
		items = append(items, names[i]+" AS "+duck.Name(output.Name))
	}
	for _, i := range q.plan.KeyColumns {
		terms = append(terms, fmt.Sprint(i+1))
	}
	before = "SELECT " + strings.Join(items, ", ") + " FROM (\n"
	return before, "\n) AS unordered(" + strings.Join(names, ", ") + ") ORDER BY " + strings.Join(terms, ", ")
}
