package ballpark

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/exec/summarize"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
)

const defaultConfidence = 0.95

// A query is one run of a statement.
type query struct {
	db      *DB
	session *Session
	// forgetful says that the session ends with the statement.
	forgetful bool
	options   queryOptions
	text      string // that error positions refer to; blank once they refer to none
	start     time.Time
	// parsed is set if the statement is a query.
	parsed *syntax.Query
	// fetchedBefore is what fetched gave as it began.
	fetchedBefore int64
	// notes are for every answer that it gives.
	notes []Note
}

// fetched counts the bytes that have come from object storage for the query's tables.
func (q *query) fetched() int64 { return q.db.tables.Homes.Fetched.Fetched(q.parsed.Mentions) }

func (q *query) run(ctx context.Context) (*Answer, error) {
	q.fetchedBefore = q.fetched()
	statement, err := q.statement(ctx)
	if err != nil {
		return nil, err
	}
	if q.parsed.Explain {
		return q.explain(ctx, statement)
	}
	if q.options.earlier != nil {
		return q.verifyEarlier(ctx)
	}
	if summary, err := summarize.Run(ctx, q.db.executor, statement); err != nil {
		return nil, err
	} else if summary != nil {
		return q.presentSummary(summary), nil
	}
	result, err := q.db.executor.Run(q.streaming(ctx), statement)
	if result == nil {
		return nil, err
	}
	answer := q.present(result)
	switch {
	case err != nil:
		answer.notef(NoteCancelled, "stopped early; the bounds hold, but they may be wider than asked")
	case !answer.Met:
		q.noteDeadline(answer)
	}
	if err == nil && q.options.verify && !answer.Exact {
		answer.Verification, err = q.verification(ctx, answer)
	}
	return answer, err
}

func (q *query) noteDeadline(a *Answer) {
	a.notef(NoteDeadline, "the time limit of %v came before the goal was met; the bounds hold, but they are wider",
		q.parsed.Clauses.TimeLimit)
}

// streaming is the context in which the query's own rows are made.
func (q *query) streaming(ctx context.Context) context.Context {
	if q.options.arrow {
		return duck.WithArrow(ctx)
	}
	return ctx
}

// statement says what the executor is to do.
func (q *query) statement(ctx context.Context) (s exec.Statement, err error) {
	clauses := &q.parsed.Clauses
	clauses.Confidence = cmp.Or(clauses.Confidence, defaultConfidence)
	s = exec.Statement{Query: q.parsed, Risk: risk.Of(clauses.Confidence), Began: q.start, PartBytes: q.options.partBytes}
	s.Fleeting = q.options.fleeting
	if q.parsed.UsesBounds() {
		moved, err := q.parsed.InlineBoundArguments(ctx, q.db.engine)
		if err != nil {
			return s, err
		} else if moved {
			q.text = ""
		}
	}
	if show := q.options.interim; show != nil {
		s.Interim = func(result *exec.Result) {
			answer := q.present(result)
			answer.Final = false
			show(answer)
		}
	}
	if take := q.options.part; take != nil {
		s.Part = func(result *exec.Result) error {
			part := exactAnswer(publicColumns(result.Columns), q.session.inZone(result.Columns, result.Estimate.Rows))
			part.Batch, part.Measures, part.Offset, part.More = result.Batch, result.Measures, result.Offset, true
			if wanted := take(part); !wanted {
				return errEnough
			}
			return nil
		}
	}
	s.Borders, err = q.borders(ctx)
	return s, err
}

// WithNeighbors supplies the pairs for a PRESERVE NEIGHBORS that names no table.
// Each side of a pair is all the names that a group key may have for one region.
func WithNeighbors(pairs [][2][]string) QueryOption {
	return func(o *queryOptions) { o.borders = pairs }
}

// borders gives the pairs of a PRESERVE NEIGHBORS, from its table if it names one.
func (q *query) borders(ctx context.Context) (borders [][2][]string, err error) {
	clauses := q.parsed.Clauses.Preserves
	if clauses == nil || clauses[0].Kind != syntax.Neighbors || clauses[0].Table == "" && q.options.borders != nil {
		return q.options.borders, nil
	}
	clause := clauses[0]
	if clause.Table == "" {
		return nil, &syntax.Error{Offset: clause.Offset, Message: "PRESERVE NEIGHBORS needs IN and a table of pairs, or a map (--map FILE)"}
	}
	pairs, err := q.inner(ctx, "SELECT COLUMNS(*)::VARCHAR FROM "+duck.Name(clause.Table)+" EXACT")
	if err != nil {
		return nil, err
	}
	if len(pairs.Columns) != 2 {
		message := fmt.Sprintf("the table of neighbours needs two columns, and %s has %d", clause.Table, len(pairs.Columns))
		return nil, &syntax.Error{Offset: clause.Offset, Message: message}
	}
	for _, row := range pairs.Rows {
		borders = append(borders, [2][]string{{fmt.Sprint(row[0])}, {fmt.Sprint(row[1])}})
	}
	return borders, nil
}
