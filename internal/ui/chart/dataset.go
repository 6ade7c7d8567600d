package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A dataset is an answer split into keys and measures.
type dataset struct {
	answer   *ballpark.Answer
	rows     int
	keys     []*key
	measures []measure
}

type measure struct {
	name   string
	values []value // by row
}

// lacks reports whether some row has no value to draw.
func (m measure) lacks() bool {
	return slices.ContainsFunc(m.values, func(v value) bool { return !v.known() })
}

// A value is one cell of a measure.
type value struct {
	x            float64 // NaN if there is nothing to draw
	lo, hi       float64 // x unless bounded; either can be infinite
	bounded      bool
	pending      bool // its row is not settled
	text, margin string
	full         string // text, with all the digits of an exact number
	// After a check, truth is the true value or NaN, and outside says that the bounds miss it.
	truth     float64
	truthText string
	outside   bool
}

func (v value) known() bool    { return !math.IsNaN(v.x) }
func (v value) String() string { return strings.TrimSpace(v.text + " " + v.margin) }

// drawable is false for NaN, and for numbers whose differences could overflow.
func drawable(x float64) bool { return math.Abs(x) < 1e300 }

func newDataset(answer *ballpark.Answer) (*dataset, error) {
	// A tie with a group that LIMIT leaves out has no second row to mark.
	shown := *answer
	shown.Ties = slices.DeleteFunc(slices.Clone(answer.Ties), func(pair [2]int) bool { return pair[1] >= len(answer.Rows) })
	t := &dataset{answer: &shown, rows: len(answer.Rows)}
	if t.rows == 0 {
		return nil, errors.New("cannot chart an answer with no rows")
	}
	if err := atMost(maxRows, t.rows, "rows"); err != nil {
		return nil, err
	}
	measures := answer.Measures
	if len(measures) == 0 {
		measures = t.inferMeasures()
	}
	for c, column := range answer.Columns {
		if !slices.Contains(measures, c) {
			t.keys = append(t.keys, newKey(answer, c))
		} else if column.Numeric() {
			t.measures = append(t.measures, newMeasure(answer, c))
		}
	}
	if len(t.measures) == 0 {
		return nil, errors.New("cannot chart an answer with no numeric column to draw; select one, such as count(*)")
	}
	if len(t.measures) > maxMeasures {
		return nil, fmt.Errorf("cannot chart %d measures; select at most %d", len(t.measures), maxMeasures)
	}
	// A constant column tells no rows apart.
	if varied := slices.DeleteFunc(slices.Clone(t.keys), func(k *key) bool { return len(k.labels) == 1 }); len(varied) > 0 {
		t.keys = varied
	}
	return t, nil
}

func atMost(limit, n int, what string) error {
	if n <= limit {
		return nil
	}
	return fmt.Errorf("cannot chart %s %s: the most is %s; add a LIMIT or group more coarsely",
		render.Count(int64(n)), what, render.Count(int64(limit)))
}

// inferMeasures takes the trailing numeric columns, or failing that every numeric
// one, less those at the front that are needed to tell the rows apart.
func (t *dataset) inferMeasures() (measures []int) {
	columns := t.answer.Columns
	var keys []*key
	for c, column := range columns {
		if column.Numeric() {
			measures = append(measures, c)
			continue
		}
		keys = append(keys, newKey(t.answer, c))
		if columns[len(columns)-1].Numeric() {
			for _, before := range measures {
				keys = append(keys, newKey(t.answer, before))
			}
			measures = nil
		}
	}
	for len(measures) > 1 && !t.distinct(keys) {
		keys = append(keys, newKey(t.answer, measures[0]))
		measures = measures[1:]
	}
	return measures
}

// distinct reports whether no two rows agree on all of the keys.
func (t *dataset) distinct(keys []*key) bool {
	seen := map[string]bool{}
	for r := range t.rows {
		var id []byte
		for _, k := range keys {
			id = fmt.Append(id, k.of[r], ",")
		}
		seen[string(id)] = true
	}
	return len(seen) == t.rows
}

// placed checks that the rows have from least to most keys, and differ in them.
func (t *dataset) placed(kind Kind, least, most int, need string) error {
	if n := len(t.keys); n < least || n > most {
		return fmt.Errorf("chart type %s needs %s, and the answer has %d", kind, need, n)
	}
	if !t.distinct(t.keys) {
		return fmt.Errorf("chart type %s needs one row for each %s; group by it", kind, t.keyNames())
	}
	return nil
}

// axes picks, from one or two keys, the one to run left to right: a time before a
// number before text, and then the one with more values. series is the other, or nil.
func (t *dataset) axes() (x, series *key) {
	if len(t.keys) == 1 {
		return t.keys[0], nil
	}
	a, b := t.keys[0], t.keys[1]
	if cmp.Or(a.rank()-b.rank(), len(a.labels)-len(b.labels)) < 0 {
		return b, a
	}
	return a, b
}

// label names a row by its keys, or by its number if there are none.
func (t *dataset) label(r int) string {
	if len(t.keys) == 0 && t.rows > 1 {
		return fmt.Sprint(r + 1)
	}
	return join(t.keys, " · ", func(k *key) string { return k.label(r) })
}

func (t *dataset) keyNames() string {
	return join(t.keys, " and ", func(k *key) string { return k.name })
}

func (t *dataset) title(measures ...measure) string {
	title := join(measures, ", ", func(m measure) string { return m.name })
	if len(t.keys) > 0 {
		title += " by " + t.keyNames()
	}
	return title
}

func join[T any](list []T, separator string, text func(T) string) string {
	parts := make([]string, len(list))
	for i, item := range list {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

func newMeasure(answer *ballpark.Answer, c int) measure {
	m := measure{plain(answer.Columns[c].Name), make([]value, len(answer.Rows))}
	for r, row := range answer.Rows {
		v, bound := &m.values[r], answer.Bounds[r][c]
		x, numeric := ballpark.Float(row[c])
		if !numeric || !drawable(x) {
			x = math.NaN()
		}
		v.x, v.lo, v.hi, v.bounded = x, x, x, bound != nil
		v.pending = render.Unsettled(answer, r)
		if v.bounded {
			v.lo, v.hi = math.Inf(-1), math.Inf(1)
			if drawable(bound.Lo) {
				v.lo = bound.Lo
			}
			if drawable(bound.Hi) {
				v.hi = bound.Hi
			}
			bound = &ballpark.Bound{Lo: v.lo, Hi: v.hi}
		}
		v.text, v.margin, _ = render.Cell(answer.Columns[c], row[c], bound)
		v.full, v.truth = v.text, math.NaN()
		if !v.bounded && v.known() {
			v.text, v.full = render.Significant(x, 5), render.Number(answer.Columns[c], row[c])
		}
		if truth, known, outside := render.Truth(answer, r, c); known {
			v.truth, v.truthText, v.outside = truth, render.Show(answer, r, c).Truth, outside
		}
	}
	return m
}

// plain makes any text fit to show in a terminal and to hold in XML.
func plain(text string) string {
	return strings.Map(func(r rune) rune { // which also replaces invalid UTF-8
		if r == 0xfffe || r == 0xffff {
			return '\ufffd'
		}
		return r
	}, render.Printable(text))
}
