package workbench

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A page is slow to lay out more than this.
const (
	shownRows  = 1000
	shownCells = 20_000
)

// A state is what kind of answer a view shows.
type state string

const (
	reading   state = "reading"
	estimated state = "estimated"
	exact     state = "exact"
	stopped   state = "stopped"
	short     state = "short" // of its goal, or of some groups
)

// A view is an answer as the page shows it. page/types.d.ts has its twin.
type view struct {
	State     state    `json:"state"`
	Columns   []column `json:"columns"`
	Rows      []row    `json:"rows"`
	Count     string   `json:"count"`
	Time      string   `json:"time"`
	Read      string   `json:"read,omitempty"`
	ShareRead float64  `json:"shareRead"`
	Sample    string   `json:"sample,omitempty"`
	Settling  string   `json:"settling,omitempty"`
	Guarantee string   `json:"guarantee,omitempty"`
	Notes     []note   `json:"notes"`
	// Verdict is set by a check against the exact answer, and Outside if the bounds failed it.
	Verdict string `json:"verdict,omitempty"`
	Outside bool   `json:"outside"`
	// Plan and Profile are set for an EXPLAIN.
	Plan    []string     `json:"plan,omitempty"`
	Profile []prediction `json:"profile,omitempty"`
}

type note struct {
	Text string `json:"text"`
	// Warning says that the answer is less than what was asked for.
	Warning bool `json:"warning"`
}

type column struct {
	ballpark.Column
	Numeric   bool `json:"numeric"`
	Estimated bool `json:"estimated"`
}

type row struct {
	Cells []cell `json:"cells"`
	// Settled is set if the answer says whether its rows are.
	Settled *bool `json:"settled,omitempty"`
}

type cell struct {
	render.Shown
	Null bool `json:"null,omitempty"`
}

type prediction struct {
	Error  string `json:"error"`
	Sample string `json:"sample"`
	Rows   string `json:"rows"`
	Time   string `json:"time"`
	// Share is its time as a share of the slowest point's.
	Share float64 `json:"share"`
}

func newView(answer *ballpark.Answer) *view {
	v := &view{
		State: stateOf(answer), Columns: []column{}, Rows: []row{}, Notes: []note{},
		Count: render.Plural(len(answer.Rows), "row"), Time: render.Duration(answer.Stats.Elapsed), Settling: render.Settling(answer),
	}
	if !answer.Exact {
		v.Read, v.ShareRead = render.Read(answer.Stats), render.ShareRead(answer.Stats)
		v.Sample, v.Guarantee = answer.Stats.Sample, render.Guarantee(answer)
	}
	for _, n := range answer.Notes {
		harmless := slices.Contains([]string{ballpark.NoteExact, ballpark.NoteLearned, ballpark.NoteTies}, n.Code)
		v.Notes = append(v.Notes, note{Text: n.Text, Warning: !harmless})
	}
	if answer.Verification != nil {
		v.Verdict, v.Outside = render.Verdict(answer), render.GradeOf(answer.Verification) != render.Holds
	}
	if render.IsPlan(answer) {
		v.addPlan(answer)
	} else {
		v.addTable(answer)
	}
	return v
}

func stateOf(answer *ballpark.Answer) state {
	switch {
	case !answer.Final:
		return reading
	case slices.ContainsFunc(answer.Notes, func(n ballpark.Note) bool { return n.Code == ballpark.NoteCancelled }):
		return stopped
	case answer.Exact:
		return exact
	case !answer.Met || !answer.Complete:
		return short
	default:
		return estimated
	}
}

func (v *view) addTable(answer *ballpark.Answer) {
	for _, c := range answer.Columns {
		v.Columns = append(v.Columns, column{Column: c, Numeric: c.Numeric()})
	}
	shown := head(answer)
	if len(shown) < len(answer.Rows) {
		v.Notes = append(v.Notes,
			note{Text: fmt.Sprintf("the table shows the first %s; the CSV has them all", render.Plural(len(shown), "row"))})
	}
	settles := answer.Settled != nil && (!answer.Met || !answer.Exact && answer.Promise != "")
	for r, values := range shown {
		var line row
		for c, value := range values {
			text, bounded := render.Show(answer, r, c), answer.Bounds[r][c] != nil
			text.Text = render.Printable(text.Text)
			line.Cells = append(line.Cells, cell{text, value == nil && !bounded})
			v.Columns[c].Estimated = v.Columns[c].Estimated || bounded
		}
		if settles {
			line.Settled = new(!render.Unsettled(answer, r))
		}
		v.Rows = append(v.Rows, line)
	}
}

func (v *view) addPlan(answer *ballpark.Answer) {
	for _, line := range render.Head(answer, shownRows).Rows {
		v.Plan = append(v.Plan, answer.Columns[0].Text(line[0]))
	}
	slowest := 1e-9
	for _, p := range answer.Profile {
		slowest = max(slowest, p.Time.Seconds())
	}
	for _, p := range answer.Profile {
		v.Profile = append(v.Profile,
			prediction{p.Error, p.Sample, render.Count(p.Rows), render.Duration(p.Time), p.Time.Seconds() / slowest})
	}
}

// head gives the rows that a view shows.
func head(answer *ballpark.Answer) [][]any {
	return render.Head(answer, min(shownRows, 1+shownCells/max(1, len(answer.Columns)))).Rows
}
