package ballpark

import (
	"context"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec"
)

// A Prediction is one point of a query's error-latency profile.
type Prediction struct {
	// Error is "as asked", a percentage such as "2%", or "exact" in the last point.
	Error string
	// OfMax says that the percentage is of each column's largest magnitude.
	OfMax bool
	// Sample should reach that error by reading Rows in Time. It is blank if only
	// the exact query would, and then Rows and Time are that query's.
	Sample string
	Rows   int64
	Time   time.Duration
}

// explain describes how the query would run, as one column of lines.
func (q *query) explain(ctx context.Context, statement exec.Statement) (*Answer, error) {
	explanation, err := q.db.executor.Explain(ctx, statement)
	if err != nil {
		return nil, err
	}
	rows := make([][]any, len(explanation.Lines))
	for i, line := range explanation.Lines {
		rows[i] = []any{line}
	}
	answer := exactAnswer([]Column{planColumn}, rows)
	for _, prediction := range explanation.Profile {
		answer.Profile = append(answer.Profile, Prediction(prediction))
	}
	answer.Stats.Elapsed = time.Since(q.start)
	return answer, nil
}
