package refine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/estimator"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
)

// A Prediction is what a path would cost: BlinkDB's error-latency profile.
type Prediction struct {
	Groups int
	// Points has one for each variant of the plan. It is nil if the census has the whole answer.
	Points []Point
}

// A Point says that a goal should be met by reading Rows in Time. It is zero if no depth should meet it.
type Point struct {
	Rows int64
	Time time.Duration
}

// Predict times a small look at a path, and forecasts each variant, which must be the frame's plan with other tolerances.
func Predict(ctx context.Context, frame *access.Frame, path *access.Path, options Options, variants []*plan.Scan) (*Prediction, error) {
	start := time.Now()
	r, err := newRun(ctx, frame, path, options)
	if open, stopped := errors.AsType[*Open](err); stopped {
		return nil, access.Refusal(open.Why)
	} else if err != nil {
		return nil, err
	}
	done, err := r.open(ctx)
	if open, stopped := errors.AsType[*Open](err); stopped {
		return nil, access.Refusal(open.Why)
	} else if done || err != nil {
		return &Prediction{Groups: len(r.groups)}, err
	}
	prediction, opening := &Prediction{Groups: len(r.groups)}, time.Since(start)
	examined, err := r.timeALook(ctx)
	if err != nil {
		return nil, err
	}
	fresh := float64(frame.Table.Snapshot.Fresh.Rows())
	for _, variant := range variants {
		rows, feasible, err := r.rowsFor(frame, variant)
		if err != nil {
			return nil, err
		}
		point := Point{}
		if feasible {
			point = Point{int64(fresh + (rows-fresh)*examined), opening + r.pace.judging + time.Duration(rows*r.pace.perRow)}
		}
		prediction.Points = append(prediction.Points, point)
	}
	return prediction, nil
}

// timeALook reads enough for the time to be that of the rows rather than of the call. It gives
// the share of them that were examined, which an index makes small.
func (r *run) timeALook(ctx context.Context) (examined float64, _ error) {
	const enough = 1 << 18
	moves := make([]move, len(r.tranches))
	for i, t := range r.tranches {
		to := min(access.Level, r.deepest)
		for to < r.deepest && r.rowsAt(t, to)*float64(len(moves)) < enough {
			to++
		}
		moves[i] = move{t, to}
	}
	work := r.frame.Request.Work
	held, before := r.rowsAdded(moves), work.RowsRead
	if err := r.look(ctx, moves); err != nil {
		return 0, err
	}
	examined = float64(work.RowsRead-before) / max(1, held)
	if examined > 0.5 { // what is held is only known roughly
		examined = 1
	}
	return examined, r.judge()
}

// rowsFor forecasts the rows that a variant of a frame's plan would read.
func (r *run) rowsFor(frame *access.Frame, variant *plan.Scan) (rows float64, feasible bool, err error) {
	if r.frame, err = frame.Variant(variant); err != nil {
		return 0, false, err
	}
	path, listed := *r.path, r.model.Listed
	if !listed && frame.IgnoreBelow == 0 { // as it will be, near enough, after a census
		path.Risk, listed = frame.Risk, true
	}
	model := estimator.NewModel(r.frame, &path, r.estimated(), listed)
	model.PilotMeans, model.Threads = r.model.PilotMeans, r.model.Threads
	r.model, r.goal = model, goalOf(r.frame)
	r.goal.Partial = !listed
	r.aim()

	needs := r.newForecast(r.everyGroup(), 0).needs(r.tranches, func(*tranche) access.Depth { return 0 })
	rows = float64(frame.Table.Snapshot.Fresh.Rows())
	for _, m := range needs {
		rows += r.rowsAt(m.tranche, m.to+1)
	}
	return rows, !slices.ContainsFunc(needs, func(m move) bool { return m.to == access.Unread }), nil
}
