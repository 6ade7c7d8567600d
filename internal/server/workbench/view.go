package workbench

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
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
	// Plain says that its rows are not worth a chart unless one is asked for.
	Plain bool `json:"plain"`
	// Checkable says that it can be checked against the exact answer, which sets Verdict and Grade.
	Checkable bool         `json:"checkable"`
	Verdict   string       `json:"verdict,omitempty"`
	Grade     render.Grade `json:"grade,omitempty"`
	// Plan and Profile are set for an EXPLAIN.
	Plan    []string     `json:"plan,omitempty"`
	Profile []prediction `json:"profile,omitempty"`
}

type note struct {
	Text string `json:"text"`
	// Warning says that the answer is less than what was asked for.
	Warning bool `json:"warning"`
}

type prediction struct {
	Error string `json:"error"`
	// Clause is what follows ERROR WITHIN to ask for that, if a sample should reach it.
	Clause string `json:"clause,omitempty"`
	Sample string `json:"sample"`
	Rows   string `json:"rows"`
	Time   string `json:"time"`
	// Share is its time as a share of the slowest point's.
	Share float64 `json:"share"`
}

func newView(sql string, answer *ballpark.Answer) *view {
	v := &view{
		State: stateOf(answer), Columns: []column{}, Rows: []row{}, Notes: []note{},
		Count: render.Plural(len(answer.Rows), "row"), Time: render.Duration(answer.Stats.Elapsed), Settling: render.Settling(answer),
		Plain: plainRows(sql, answer), Checkable: answer.Final && !answer.Exact && answer.Measures != nil && answer.Verification == nil,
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
		v.Verdict, v.Grade = render.Verdict(answer), render.GradeOf(answer.Verification)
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

func (v *view) addPlan(answer *ballpark.Answer) {
	for _, line := range render.Head(answer, shownRows).Rows {
		v.Plan = append(v.Plan, answer.Columns[0].Text(line[0]))
	}
	slowest := 1e-9
	for _, p := range answer.Profile {
		slowest = max(slowest, p.Time.Seconds())
	}
	for _, p := range answer.Profile {
		point := prediction{
			Error: p.Error, Sample: p.Sample, Rows: render.Count(p.Rows), Time: render.Duration(p.Time), Share: p.Time.Seconds() / slowest,
		}
		if p.OfMax {
			point.Error += " of max"
		}
		if p.Sample != "" && strings.Contains(p.Error, "%") {
			point.Clause = strings.ToUpper(point.Error)
		}
		v.Profile = append(v.Profile, point)
	}
}
