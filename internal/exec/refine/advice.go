package refine

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// An Advice is a change to a query's clauses with which the samples should meet its goal. The zero value has none.
type Advice struct {
	// Error replaces the query's, or with On is added for that output alone.
	Error       syntax.Tolerance
	On          string
	IgnoreBelow float64
}

// String is the clause to write, or blank.
func (a Advice) String() string {
	switch {
	case a.IgnoreBelow > 0:
		return "IGNORE GROUPS BELOW " + syntax.Percent(a.IgnoreBelow)
	case a.On != "":
		return "ERROR WITHIN " + strings.ToUpper(a.Error.String()) + " ON " + a.On
	case a.Error != syntax.Tolerance{}:
		return "ERROR WITHIN " + strings.ToUpper(a.Error.String())
	default:
		return ""
	}
}

// Nearer reports whether the advice asks less than another. A wider percentage is preferred to an
// amount, and that to leaving groups out.
func (a Advice) Nearer(other Advice) bool {
	switch {
	case a == Advice{} || other == Advice{}:
		return other == Advice{}
	case a.IgnoreBelow != other.IgnoreBelow:
		return a.IgnoreBelow < other.IgnoreBelow
	case a.Error.Absolute != other.Error.Absolute:
		return a.Error.Absolute < other.Error.Absolute
	case a.Error.OfMax != other.Error.OfMax:
		return a.Error.OfMax < other.Error.OfMax
	default:
		return a.Error.Relative <= other.Error.Relative
	}
}

// advise finds the nearest request from a forecast of the deepest sample.
func (r *run) advise(cause Cause, outlook *forecast) Advice {
	asked := r.frame.Plan.Tolerance
	switch {
	case asked == nil || len(r.frame.Request.Clauses.Errors) != 1 || r.frame.Plan.Rankings != nil:
		return Advice{}
	case cause != Loose:
		return r.adviseIgnoring(outlook)
	case len(outlook.verdict.Unplaced) > 0:
		return Advice{}
	default:
		return adviseError(*asked, r.goal.Steps, outlook)
	}
}

// adviseIgnoring lets go of the groups that would stay open, if they are all small.
func (r *run) adviseIgnoring(outlook *forecast) Advice {
	const mostIgnored = 0.05
	largest, open := r.model.LargestUnseen(r.anywhere, r.deepest), sorted(outlook.verdict.Open())
	for n, i := range outlook.open {
		if _, found := slices.BinarySearch(open, i); found {
			largest = max(largest, outlook.guesses[n].Rows(len(r.frame.Measures)))
		}
	}
	share := roundUp(2 * largest / r.frame.Table.Rows())
	if share > mostIgnored || len(r.frame.Plan.Keys) == 0 || len(open) == len(r.groups) || r.frame.PerUnit() {
		return Advice{}
	}
	return Advice{IgnoreBelow: share}
}

// adviseError widens a percentage, or for one output that is near zero, allows an amount.
func adviseError(asked syntax.Tolerance, steps *finish.Steps, outlook *forecast) Advice {
	// A forecast from few rows is rough, so the advice has some to spare.
	const spare, widest = 1.2, 0.5
	var relative, absolute, ofMax float64
	var loose []int
	estimated, nearZero := 0, false
	for c := range steps.Outputs {
		output := &steps.Outputs[c]
		if output.Formula != nil {
			estimated++
		}
		for _, i := range outlook.verdict.Loose {
			if row := &outlook.rows[i]; goal.Loose(steps, c, row) {
				e := output.Formula(row)
				if e.Bounds.Nullable {
					return Advice{}
				}
				loose = append(loose, c)
				relative, absolute = max(relative, finish.RelativeError(e)), max(absolute, finish.AbsoluteError(e))
				if output.OfMax() {
					ofMax = max(ofMax, finish.AbsoluteError(e)/row.Peaks[c])
				}
				nearZero = nearZero || e.Bounds.Smallest() == 0
			}
		}
	}
	if loose == nil {
		return Advice{}
	}
	wider := asked
	if ofMax > 0 && spare*ofMax <= widest {
		wider.OfMax = roundUp(spare * ofMax)
		return Advice{Error: wider}
	}
	if asked.Relative > 0 && spare*relative <= widest {
		wider.Relative = roundUp(spare * relative)
		return Advice{Error: wider}
	}
	if len(slices.Compact(loose)) > 1 || math.IsInf(absolute, 1) || asked.Relative > 0 && !nearZero {
		return Advice{}
	}
	wider.Absolute = roundUp(spare * absolute)
	advice := Advice{Error: wider}
	if name := steps.Outputs[loose[0]].Name; estimated > 1 && syntax.Spelled(name) == name {
		advice.On = name
	} else if estimated > 1 {
		advice.On = strconv.Itoa(loose[0] + 1)
	}
	return advice
}

// roundUp gives the least of 1, 2 or 5 times a power of ten that is at least x.
func roundUp(x float64) float64 {
	exponent := strconv.Itoa(int(math.Floor(math.Log10(x))))
	for _, digit := range []string{"1", "2", "5", "10"} {
		if round, _ := strconv.ParseFloat(digit+"e"+exponent, 64); round >= x {
			return round
		}
	}
	return x
}
