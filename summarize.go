package ballpark

import (
	"strings"

	"github.com/ballpark-sql/ballpark/internal/exec/summarize"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// presentSummary makes the answer to a SUMMARIZE that was estimated.
func (q *query) presentSummary(summary *summarize.Summary) *Answer {
	a := q.present(summary.Result)
	if a.Promise != "" {
		a.Promise = strings.Replace(a.Promise, "every value", "every value that is given", 1)
	}
	if a.Promise != "" && summary.TimeShare > 0 {
		a.Promise += ", and a date or a time within " + syntax.Percent(summary.TimeShare) + " of its column's range"
	}
	if summary.Uncounted != nil {
		a.notef(NoteUncounted, "no sample can count the distinct values of %s, so approx_unique has only bounds; "+
			"approx_count_distinct, or SUMMARIZE with EXACT, reads every row for them", strings.Join(summary.Uncounted, ", "))
	}
	if !a.Met {
		q.noteDeadline(a)
	}
	return a
}
