package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
)

// Shown is one cell of an answer, written for people.
type Shown struct {
	Text   string `json:"text"`
	Margin string `json:"margin,omitempty"`
	// Truth is the exact value and Error the real error, after Verify.
	Truth string `json:"truth,omitempty"`
	Error string `json:"error,omitempty"`
	// Outside says that the exact value is outside the bounds.
	Outside bool `json:"outside,omitempty"`
}

// Show writes the cell at a row and a column.
func Show(answer *ballpark.Answer, r, c int) (shown Shown) {
	var places int
	shown.Text, shown.Margin, places = Cell(answer.Columns[c], answer.Rows[r][c], answer.Bounds[r][c])
	if answer.Verification != nil {
		shown.Truth, shown.Error = verified(answer, r, c, places)
		_, _, shown.Outside = Truth(answer, r, c)
	}
	return shown
}

// Cell writes a value for people. An exact one keeps every digit. An estimate is
// rounded to the second digit of its margin, which is then widened so that the
// two as shown still cover the bounds. places is that digit's position after the point.
func Cell(column ballpark.Column, value any, bound *ballpark.Bound) (text, margin string, places int) {
	if text, isText := value.(string); isText && bound != nil {
		return textCell(column, text, bound)
	}
	x, numeric := ballpark.Float(value)
	switch {
	case value == nil && bound != nil && bound.Lo > 0 && !math.IsInf(bound.Lo, 1):
		return "?", "≥ " + Fixed(math.Floor(bound.Lo), 0), 2
	case value == nil && bound != nil:
		return "?", "", 2
	case value == nil:
		return "NULL", "", 2
	case bound == nil || !numeric:
		if t, isTime := value.(time.Time); isTime {
			return strings.Replace(column.Text(t), "T", " ", 1), "", 0
		}
		return column.Text(value), "", 2
	}

	half := max(x-bound.Lo, bound.Hi-x)
	switch {
	case half == 0:
		return column.Text(value), "± 0", 2
	case !(half < 1e300):
		return strconv.FormatFloat(x, 'g', 4, 64), "± ∞", 2
	}
	places = 1 - magnitude(half)
	if _, whole := value.(int64); whole {
		places = min(places, 0)
	}
	unit := math.Pow10(-places)
	shown := math.Round(x/unit) * unit
	half = math.Ceil(max(shown-bound.Lo, bound.Hi-shown)/unit-1e-9) * unit
	return Fixed(shown, places), "± " + Fixed(half, places), places
}

// textCell is Cell for an estimate that SUMMARIZE gives as text: a number, or a time whose bounds are in seconds since 1970.
func textCell(column ballpark.Column, text string, bound *ballpark.Bound) (_, margin string, places int) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Cell(column, n, bound)
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return Cell(column, x, bound)
	}
	seconds := bound.Hi - bound.Lo // which covers the bounds, whatever zone the text is in
	if t, err := time.Parse(time.DateTime, text); err == nil {
		text, seconds = t.Format(time.DateTime), max(float64(t.Unix())-bound.Lo, bound.Hi-float64(t.Unix()))
	}
	switch {
	case seconds > 2*3600:
		return text, "± " + Plural(int(math.Ceil(seconds/3600)), "hour"), 0
	case seconds > 2*60:
		return text, "± " + Plural(int(math.Ceil(seconds/60)), "minute"), 0
	default:
		return text, "± " + Plural(int(math.Ceil(seconds)), "second"), 0
	}
}

// magnitude is the power of ten of a number's first digit.
func magnitude(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)))) }

// Fixed writes x to so many places, with its thousands apart.
func Fixed(x float64, places int) string {
	if math.Abs(x) >= 1e18 || places > 15 {
		return strconv.FormatFloat(x, 'g', max(1, places+1+magnitude(x)), 64)
	}
	digits := strconv.FormatFloat(x, 'f', max(0, places), 64)
	if strings.Trim(digits, "-0.") == "" {
		digits = strings.TrimPrefix(digits, "-")
	}
	return separated(digits)
}

// separated sets apart the thousands of a number that is written out.
func separated(digits string) string {
	whole, fraction, pointed := strings.Cut(digits, ".")
	for at := len(whole) - 3; at > 0 && whole[at-1] != '-'; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	if pointed {
		return whole + "." + fraction
	}
	return whole
}

// Significant writes x to its units, or to so many digits if that is more, without zeros at the end of a fraction.
func Significant(x float64, digits int) string {
	if size := math.Abs(x); !(size >= 1e-4 && size < 1e15) {
		return strconv.FormatFloat(x+0, 'g', digits, 64)
	}
	text := Fixed(x, digits-1-magnitude(x))
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// doubleDigits is how many digits of a DOUBLE are shown.
const doubleDigits = 12

// Number writes an exact number with its thousands apart. A float leaves out its last digits, which sums fill with noise.
func Number(column ballpark.Column, value any) string {
	x, _ := ballpark.Float(value)
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return column.Text(value)
	}
	switch value.(type) {
	case float32:
		return Significant(x, 6)
	case float64:
		return Significant(x, doubleDigits)
	default:
		return separated(column.Text(value))
	}
}

// Aligned gives a function that is Number for one column of some rows. Its DOUBLEs all get
// the same places, so that their points line up, unless that would leave some only a few digits.
func Aligned(column ballpark.Column, rows [][]any, c int) func(value any) string {
	const fewestDigits = 5
	needed, room, least := 0, math.MaxInt, 0
	for _, row := range rows {
		if x, double := row[c].(float64); double && x != 0 && !math.IsNaN(x) && !math.IsInf(x, 0) {
			text := Number(column, x)
			_, fraction, _ := strings.Cut(text, ".")
			needed, room = max(needed, len(fraction)), min(room, max(0, doubleDigits-1-magnitude(x)))
			least = max(least, min(len(fraction), fewestDigits-1-magnitude(x)))
			if strings.Contains(text, "e") {
				room = -1
			}
		}
	}
	return func(value any) string {
		if x, double := value.(float64); double && room >= least && !math.IsNaN(x) && !math.IsInf(x, 0) {
			return Fixed(x, min(needed, room))
		}
		return Number(column, value)
	}
}

// Count writes a whole number with its thousands apart.
func Count(n int64) string { return Fixed(float64(n), 0) }

// Percent writes a share to two or three digits.
func Percent(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// Duration writes a time to about three digits.
func Duration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

// Bytes writes a size in decimal units.
func Bytes(n int64) string {
	size, unit := float64(n), 0
	for ; size >= 1000 && unit < 4; unit++ {
		size /= 1000
	}
	return strconv.FormatFloat(size, 'f', min(unit, 1), 64) + " " + []string{"B", "kB", "MB", "GB", "TB"}[unit]
}

// Plural writes a count of things whose plural ends in s.
func Plural(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Count(int64(n)) + " " + thing + "s"
}
