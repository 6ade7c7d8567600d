// Package refine is the one loop of an approximate query: scan some more of a
// sample, merge the summaries, bound every aggregate, and ask the goal.
//
// A job is one query. It has a fixed list of routes, each a way to answer: a
// family to read and a census to list the groups. Every route has its own share
// of the risk, so the job may try them in any order and keep whichever succeeds.
//
// A run follows one route. It starts from the pilot, the family's smallest
// sample, whose rows count as read in full, so that anything may be chosen from
// them. Groups are read in blocks: each later look takes every open block to the
// depth at which a forecast says that it will settle, and the run gives up as
// soon as no depth would do. Without a deadline every choice rests on the data
// alone, never on timing, so an answer repeats.
package refine

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/census"
	"github.com/ballpark-sql/ballpark/internal/goal"
	"github.com/ballpark-sql/ballpark/internal/join"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// A Query is a plan and what is asked of it.
type Query struct {
	Plan *plan.Plan
	// Clauses must have a Confidence.
	Clauses syntax.Clauses
	Scanner scan.Scanner
	// Samples gives those of a joined table.
	Samples func(*catalog.Snapshot) (*Table, error)
	// Borders are the pairs of a PRESERVE NEIGHBORS.
	Borders goal.Borders
	// Began is when the statement did.
	Began time.Time
	// Deadline is when reading must stop. It is zero for never.
	Deadline time.Time
	// ExactCost guesses how long one pass over the table takes. Only a deadline makes it matter.
	ExactCost time.Duration
	// Interim, if set, receives the estimate after each look but the last.
	Interim func(*Estimate, Work)
}

// Work counts what a job did.
type Work struct {
	RowsRead int64
	Looks    int
	// Learned names the lessons that each took an exact pass.
	Learned []string
}

// An Outcome is how a job ended.
type Outcome struct {
	Work
	// Estimate is nil if the job ended before its first look.
	Estimate *Estimate
}

// Run answers a query from the samples. If they cannot meet its goal, the error
// is syntax.Unsupported. Under a deadline, or when ctx ends, the outcome has the
// best estimate so far whatever the error.
func (t *Table) Run(ctx context.Context, q Query) (outcome Outcome, err error) {
	jobs, err := t.jobs(q)
	for _, j := range jobs {
		j.Work, j.best = outcome.Work, outcome.Estimate
		err = j.run(ctx)
		if outcome = (Outcome{j.Work, j.best}); !syntax.IsUnsupported(err) {
			break
		}
	}
	if errors.Is(err, errOutOfTime) {
		if err = nil; outcome.Estimate == nil {
			err = errUnproven
		}
	}
	return outcome, err
}

func (j *job) run(ctx context.Context) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	return j.tryRoutes(ctx, func(r *run) error {
		err := r.refine(ctx)
		if r.judged && (err == nil || ctx.Err() != nil || j.timed()) && !r.unproven() {
			j.keep(r.estimate(), err == nil)
		} else if err == nil {
			err = errUnproven
		}
		return err
	})
}

var errUnproven = giveUp{Unsupported: "neither the catalog nor the rows that are read in full prove its min or max"}

var errOutOfTime = errors.New("out of time")

// A job is the state of one query.
type job struct {
	*Table
	Query
	Work
	// dry forbids exact passes, for EXPLAIN.
	dry bool
	// ignoreBelow is the rows below which a group may be left out, and size the aggregate that counts them.
	ignoreBelow float64
	size        int

	// risk is the chance of a wrong answer that the job may take.
	risk float64

	// joins are the plan's, with what has been learned of them. keyed is the family to read, if it is one such.
	joins join.List
	keyed *family
	// unitRows is the most rows that are drawn together.
	unitRows float64
	// distinct is Samples.Distinct with the joined columns, and spans has ranges that hold in every class.
	distinct map[string]int64
	spans    map[string][2]float64

	measures  []measure
	unsampled *scan.Result
	counted   map[string][]census.Candidate
	best      *Estimate
}

func (t *Table) newJob(q Query) *job {
	j := &job{Table: t, Query: q, unsampled: &scan.Result{}, counted: map[string][]census.Candidate{}}
	j.risk, j.joins, j.unitRows, j.distinct = 1-q.Clauses.Confidence, cloneJoins(q.Plan.Joins), 1, t.samples.Distinct
	return j
}

// perUnit reports whether several rows are drawn together, so that a group's "rows" are such units.
func (j *job) perUnit() bool { return j.keyed != nil || j.joins.FansOut() }

// adopt makes a plan the job's, in the form that its scans need.
func (j *job) adopt(p *plan.Plan) (err error) {
	if j.Plan = p; j.perUnit() {
		j.Plan, err = p.PerUnit()
	} else if j.Clauses.IgnoreBelow > 0 && len(p.Keys) > 0 {
		j.ignoreBelow, j.size = j.Clauses.IgnoreBelow*float64(j.snapshot.Files.Rows()), p.Size()
	}
	return err
}

func (j *job) timed() bool { return !j.Deadline.IsZero() }

// targeted reports whether the query has a goal other than a deadline.
func (j *job) targeted() bool { return j.Clauses.Targeted() }

// uniform reports whether the query asks for one of the paper's ordering methods.
func (j *job) uniform() bool { return j.Plan.Rankings != nil && j.Plan.Rankings[0].Method != "" }

// keep remembers an estimate if it is the best so far.
func (j *job) keep(e *Estimate, final bool) {
	if j.best == nil || final || e.better(j.best) {
		j.best = e
	}
}

// prepare does what every route shares. Nothing can be said without the files
// that are not sampled, so it reads those in full.
func (j *job) prepare(ctx context.Context) (err error) {
	adopt := func(context.Context) error { return j.adopt(j.Plan) }
	for _, step := range []func(context.Context) error{j.checkGroups, j.checkJoins, j.checkKey, adopt, j.checkUniform, j.profileJoins} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := j.findRanges(ctx); err != nil || j.dry || len(j.fresh.Files) == 0 {
		return err
	}
	if j.timed() {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, j.Deadline)
		defer cancel()
	}
	request := j.request(j.fresh, j.Plan.Filter)
	if j.keyed != nil { // for the groups alone
		request.Source, request.Measures = new(*request.Source), nil
		request.Source.Joins = j.builder().Joins
	}
	if j.unsampled, err = j.Scanner.Open(request).Scan(ctx, scan.Everything); err == nil {
		j.RowsRead += j.unsampled.Rows
	}
	return err
}

func (j *job) request(source *scan.Source, filter []*syntax.Expr) *scan.Request {
	request := &scan.Request{Source: j.widened(source), Filter: filter}
	for _, key := range j.Plan.Keys {
		request.Keys = append(request.Keys, key.Expr)
	}
	for _, m := range j.Plan.Measures {
		measure := scan.Measure{Expr: m.Expr(), Binned: m.Role == plan.Binned, Once: m.Role == plan.Once, Rough: m.Role == plan.Product}
		if m.Role == plan.Product && j.perUnit() {
			measure.Expr, measure.Factors = syntax.Null, &m.Factors
		}
		request.Measures = append(request.Measures, measure)
	}
	for _, a := range j.Plan.Aggregates {
		if a.Func == plan.Variance || a.Func == plan.SampleVariance {
			request.Measures[a.Measure].Spread = true
		}
	}
	return request
}

// lesson finds or learns a lesson about the table's rows. It is nil if the job may not spend an exact pass.
func (j *job) lesson(ctx context.Context, subject string, study study) (*catalog.Lesson, error) {
	if j.dry {
		return j.lessons.find(ctx, subject)
	}
	return j.lessonOver(ctx, subject, j.snapshot.Known.Rows(), study)
}

// lessonOver is lesson for a pass over so many rows. Under a deadline, learning gets at most half of the time left.
func (j *job) lessonOver(ctx context.Context, subject string, rows int64, study study) (*catalog.Lesson, error) {
	lesson, err := j.lessons.find(ctx, subject)
	j.lessons.use(j.Began, func(other *catalog.Lesson) bool { return other == lesson })
	if cost := float64(j.ExactCost) * float64(rows) / float64(j.snapshot.Known.Rows()); lesson != nil || err != nil || j.timed() && float64(time.Until(j.Deadline)) < 2*cost {
		return lesson, err
	}
	studyCtx, cancel := ctx, func() {}
	if j.timed() {
		studyCtx, cancel = context.WithTimeout(ctx, time.Until(j.Deadline)/2)
	}
	defer cancel()
	lesson, err = j.lessons.learn(studyCtx, subject, study)
	switch {
	case err == nil && (lesson.Census == nil || lesson.Census.Rows > 0):
		j.RowsRead, j.Learned = j.RowsRead+rows, append(j.Learned, syntax.Plain(strings.TrimSuffix(subject, promptedMark)))
	case studyCtx.Err() != nil && ctx.Err() == nil:
		err = nil
	}
	return lesson, err
}
