package render

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// ShareRead is the rows read, as a share of the table's.
func ShareRead(stats ballpark.Stats) float64 {
	return float64(stats.RowsRead) / float64(max(1, stats.RowsTotal))
}

// Read says how much of the table an answer took. A row that is read twice counts twice.
func Read(stats ballpark.Stats) string {
	if stats.RowsRead > stats.RowsTotal {
		return fmt.Sprintf("%s rows in several passes over the %s", Count(stats.RowsRead), Count(stats.RowsTotal))
	}
	return fmt.Sprintf("%s of %s rows (%s)", Count(stats.RowsRead), Count(stats.RowsTotal), Percent(ShareRead(stats)))
}

// Unsettled reports whether a goal still needs more of a row.
func Unsettled(answer *ballpark.Answer, r int) bool {
	return !answer.Met && answer.Settled != nil && !answer.Settled[r]
}

// Settling counts the settled rows of an answer that has yet to meet its goal.
// For any other it is blank.
func Settling(answer *ballpark.Answer) string {
	if answer.Met || answer.Settled == nil {
		return ""
	}
	var n int64
	for _, settled := range answer.Settled {
		if settled {
			n++
		}
	}
	return fmt.Sprintf("%s of %s settled", Count(n), Plural(len(answer.Rows), "row"))
}

// Unbounded reports whether an answer was computed from the estimates of another, as if they were exact.
func Unbounded(answer *ballpark.Answer) bool { return !answer.Exact && answer.Confidence == 0 }

// Guarantee says in a sentence what an estimate promises.
func Guarantee(answer *ballpark.Answer) string {
	if Unbounded(answer) {
		return "It is computed from estimates, and has no bounds."
	}
	promise := "every true value is inside its bounds"
	if answer.Promise != "" {
		promise += "; " + Printable(answer.Promise)
	}
	return fmt.Sprintf("With %s confidence, all at once: %s.", syntax.Percent(answer.Confidence), promise)
}

// Summary says in one line what an answer is and what it cost.
func Summary(answer *ballpark.Answer) string {
	if fetched := answer.Stats.BytesFetched; fetched > 0 {
		return summary(answer) + "; fetched " + Bytes(fetched)
	}
	return summary(answer)
}

func summary(answer *ballpark.Answer) string {
	stats, rows := answer.Stats, Plural(answer.Offset+answer.Len(), "row")
	if answer.Exact && (strings.HasPrefix(stats.Sample, "summary") || stats.Sample == "column cache") {
		return fmt.Sprintf("%s, exact, in %s, from the %s", rows, Duration(stats.Elapsed), stats.Sample)
	}
	if answer.Exact {
		return fmt.Sprintf("%s, exact, in %s", rows, Duration(stats.Elapsed))
	}
	if Unbounded(answer) {
		return fmt.Sprintf("%s, computed from estimates, with no bounds, in %s", rows, Duration(stats.Elapsed))
	}
	return fmt.Sprintf("%s, estimated at %s confidence in %s, reading %s from the sample %s",
		rows, syntax.Percent(answer.Confidence), Duration(stats.Elapsed), Read(stats), Printable(stats.Sample))
}

// Remarks lists what belongs beside an answer rather than in it, a line each.
func Remarks(answer *ballpark.Answer) []string {
	var lines []string
	if len(answer.Columns) > 0 {
		lines = append(lines, Summary(answer))
	}
	for _, note := range answer.Notes {
		lines = append(lines, "note: "+Printable(note.Text))
	}
	if answer.Verification != nil {
		lines = append(lines, "verified: "+Verdict(answer))
	}
	return lines
}
