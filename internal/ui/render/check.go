package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark"
)

// A Grade is how a verified answer compares with the exact one.
type Grade string

// The grades.
const (
	Holds Grade = "holds"
	// Differs says that the bounds hold, but the rows or their order are not the exact answer's.
	Differs Grade = "differs"
	// Fails says that some true value is outside its bounds.
	Fails Grade = "fails"
)

// GradeOf grades a verification.
func GradeOf(v *ballpark.Verification) Grade {
	switch {
	case v.Outside > 0:
		return Fails
	case v.Missing > 0 || v.Extra != nil || v.Misordered:
		return Differs
	default:
		return Holds
	}
}

// Verdict says how a verified answer compares with the exact one, the worst news first.
func Verdict(answer *ballpark.Answer) string {
	v := answer.Verification
	var parts []string
	if v.Outside > 0 {
		parts = append(parts, fmt.Sprintf("%d true value(s) are OUTSIDE their bounds", v.Outside))
	}
	if v.Extra != nil {
		parts = append(parts, fmt.Sprintf("the exact answer lacks %d of the %s shown", len(v.Extra), Plural(len(answer.Rows), "row")))
	}
	if v.Missing > 0 {
		parts = append(parts, fmt.Sprintf("%d exact row(s) are not shown", v.Missing))
	}
	if v.Misordered {
		parts = append(parts, "the true values come in another order")
	}
	parts = append(parts, fmt.Sprintf("the exact query took %s (%.1fx)", Duration(v.Elapsed), float64(v.Elapsed)/float64(answer.Stats.Elapsed)))
	if worst := worstError(answer); worst != "" {
		parts = append(parts, "the worst real error is "+worst)
	}
	if unknown := slices.ContainsFunc(v.Truth, func(row []any) bool { return row == nil }); v.Outside == 0 && !unknown {
		parts = append(parts, "every true value is inside its bounds")
	}
	return strings.Join(parts, "; ")
}

// worstError gives the greatest of the errors that are shares, and of those that are amounts.
func worstError(answer *ballpark.Answer) string {
	v, share, amount := answer.Verification, -1.0, -1.0
	for r, row := range v.Errors {
		for c, miss := range row {
			switch {
			case math.IsNaN(miss):
			case v.Absolute[r][c]:
				amount = max(amount, math.Abs(Miss(answer, r, c)))
			default:
				share = max(share, miss)
			}
		}
	}
	switch {
	case share >= 0 && amount >= 0:
		return Percent(share) + ", or " + Significant(amount, 2) + " where it is an amount"
	case share >= 0:
		return Percent(share)
	case amount >= 0:
		return Significant(amount, 2)
	default:
		return ""
	}
}

// Truth gives the true value of an estimate in a verified answer, if that is a number, and whether it is outside the bounds.
func Truth(answer *ballpark.Answer, r, c int) (x float64, known, outside bool) {
	v, bound := answer.Verification, answer.Bounds[r][c]
	if v == nil || v.Truth[r] == nil || bound == nil {
		return 0, false, false
	}
	x, known = ballpark.Float(v.Truth[r][c])
	return x, known, known && (x < bound.Lo || x > bound.Hi)
}

// Miss is an estimate less its true value, or NaN if either is unknown.
func Miss(answer *ballpark.Answer, r, c int) float64 {
	truth, known, _ := Truth(answer, r, c)
	if estimate, made := ballpark.Float(answer.Rows[r][c]); known && made {
		return estimate - truth
	}
	return math.NaN()
}

// verified writes the true value of a cell and its real error. places are those of the estimate,
// and the true value has two more, and at least four digits.
func verified(answer *ballpark.Answer, r, c, places int) (truth, miss string) {
	v := answer.Verification
	if v.Truth[r] == nil {
		return "unknown", ""
	}
	x, numeric := ballpark.Float(v.Truth[r][c])
	if !numeric {
		truth, _, _ = Cell(answer.Columns[c], v.Truth[r][c], nil)
		return truth, ""
	}
	switch {
	case x == math.Trunc(x) || math.IsNaN(x):
		truth = Number(answer.Columns[c], v.Truth[r][c])
	default:
		truth = Fixed(x, max(0, places+2, 3-magnitude(x)))
	}
	switch {
	case math.IsNaN(v.Errors[r][c]):
		return truth, ""
	case v.Absolute[r][c]:
		return truth, Significant(math.Abs(Miss(answer, r, c)), 2)
	default:
		return truth, strconv.FormatFloat(100*v.Errors[r][c], 'f', 2, 64) + "%"
	}
}
