package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// warnings says what the answer falls short of.
func (t *dataset) warnings() (lines []string) {
	if !t.answer.Met {
		lines = append(lines, "The accuracy or order asked for was not reached; the bounds still hold.")
	}
	if !t.answer.Complete {
		line := "The answer is incomplete"
		for _, note := range t.answer.Notes {
			if note.Code == ballpark.NoteMissingGroups || note.Code == ballpark.NoteUnsureRows {
				line += "; " + plain(note.Text)
			}
		}
		lines = append(lines, line+".")
	}
	if v := t.answer.Verification; v != nil && render.GradeOf(v) != render.Holds {
		lines = append(lines, t.verdict())
	}
	return lines
}

func (t *dataset) verdict() string { return "Checked: " + render.Verdict(t.answer) + "." }

// diamonds explains the marks of true values, if there are any.
func (t *dataset) diamonds() string {
	if t.answer.Verification == nil {
		return ""
	}
	return "A diamond is a true value, and is red if it is outside its bounds."
}

// guarantee says what the answer promises, and what it cost.
func (t *dataset) guarantee() string {
	a := t.answer
	if a.Exact {
		return "Exact: no value is an estimate."
	}
	text := fmt.Sprintf("Estimated. %s Read %s.", plain(render.Guarantee(a)), render.Read(a.Stats))
	if a.Verification != nil && render.GradeOf(a.Verification) == render.Holds {
		text += " " + t.verdict()
	}
	return text
}

// pending says how the rows that are not settled look, if there are any.
func (t *dataset) pending(looks string) string {
	if !slices.ContainsFunc(t.measures[0].values, func(v value) bool { return v.pending }) {
		return ""
	}
	return fmt.Sprintf("%s; %s.", render.Settling(t.answer), looks)
}

// unsettled counts the ties and says how they are shown.
func (t *dataset) unsettled(shown string) string {
	count := render.Plural(len(t.answer.Ties), "pair")
	if len(t.measures) > 1 {
		count += ", in the column whose order was asked for,"
	}
	return fmt.Sprintf("The order of %s is not promised: %s.", count, shown)
}

// widestMargins stands in for error bars where values are shown as colours.
func (t *dataset) widestMargins() string {
	var parts []string
	for _, m := range t.measures {
		widest := value{}
		for _, v := range m.values {
			if v.bounded && v.known() && (!widest.bounded || v.hi-v.lo > widest.hi-widest.lo) {
				widest = v
			}
		}
		if widest.bounded {
			parts = append(parts, m.name+" "+widest.String())
		}
	}
	if parts == nil {
		return ""
	}
	return "Widest bounds: " + strings.Join(parts, "; ") + "."
}

// omitted names the first few of some rows that are not drawn, with their values.
func (t *dataset) omitted(why string, rows []int) string {
	if len(rows) == 0 {
		return ""
	}
	const shown = 8
	list := join(rows[:min(shown, len(rows))], ", ", func(r int) string {
		values := join(t.measures, "; ", func(m measure) string { return m.values[r].String() })
		return fmt.Sprintf("%s (%s)", displaywidth.TruncateString(t.label(r), 30, "…"), values)
	})
	if len(rows) > shown {
		list += fmt.Sprintf(" and %d more", len(rows)-shown)
	}
	return fmt.Sprintf("%s: %s.", why, list)
}

// gaps reports the rows that a chart along x has no room to label: those with no
// place on it, and those with no value to draw.
func (t *dataset) gaps(x *key) string {
	var rows []int
	for r, at := range x.at {
		if math.IsNaN(at) || slices.ContainsFunc(t.measures, func(m measure) bool { return !m.values[r].known() }) {
			rows = append(rows, r)
		}
	}
	if len(t.measures) > 1 {
		return t.omitted("Not drawn in every panel", rows)
	}
	return t.omitted("Not drawn", rows)
}
