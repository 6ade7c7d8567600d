package ballpark

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// present makes an answer of a result, with its notes.
func (q *query) present(result *exec.Result) *Answer {
	e, clauses := result.Estimate, q.parsed.Clauses
	a := exactAnswer(publicColumns(result.Columns), q.session.inZone(result.Columns, e.Rows))
	a.Batch, a.origin = result.Batch, origin{q.parsed.SQL, q.start, result.Tables}
	a.Measures, a.Offset, a.Ties, a.Settled = result.Measures, result.Offset, e.Ties, e.Settled
	a.Stats = Stats{RowsRead: result.Work.RowsRead, RowsTotal: result.Tables.Rows(), Looks: result.Work.Looks}
	a.Stats.BytesFetched = q.fetched() - q.fetchedBefore
	if !result.Scanned {
		a.setBounds(e, clauses)
	}
	if result.Rungs != "" {
		a.Stats.Sample = strings.TrimPrefix(a.Stats.Sample+" and "+result.Rungs, " and ")
	} else if open := result.Fallback; open != nil && open.Advice.String() != "" {
		a.notef(NoteExact, "ran exactly: %s; with %v it should be estimated", open.Why, open.Advice)
	} else if open != nil {
		a.notef(NoteExact, "ran exactly: %s", open.Why)
	}
	a.Notes = append(a.Notes, q.notes...)
	a.noteCollected(result.Work.Collected)
	a.noteMissing(e, clauses)
	if result.Unpaired {
		a.Promise = ""
		a.notef(NoteTies, "no two rows are listed as neighbours, so no order is promised; check that the first key is spelled as the pairs are")
	}
	a.noteTies()
	for _, table := range result.Tables {
		a.noteChanges(table)
	}
	a.Stats.Elapsed = time.Since(q.start)
	return a
}

// setBounds turns an exact answer into an estimate's.
func (a *Answer) setBounds(e *refine.Estimate, clauses syntax.Clauses) {
	for r, row := range e.Bounds {
		a.Bounds[r] = make([]*Bound, len(row))
		for c, bounds := range row {
			if bounds != nil {
				a.Bounds[r][c] = &Bound{bounds.Lo, bounds.Hi}
			}
		}
	}
	a.Exact = e.Exact
	a.Met = e.Met || !clauses.Targeted()
	a.Complete, a.LargestMissing = e.Missing == 0 && e.Unsure == 0, e.Missing
	a.Stats.Sample = cmp.Or(e.Sample, "census")
	if !a.Exact {
		a.Confidence = clauses.Confidence
	}
	if a.Met && !a.Exact {
		a.Promise = clauses.Promise()
	}
}

func (a *Answer) noteCollected(statistics []string) {
	if n := len(statistics); n == 1 {
		a.notef(NoteLearned, "took one exact pass for the %s; later queries reuse it", statistics[0])
	} else if n > 1 {
		a.notef(NoteLearned, "took %d exact passes, the last for the %s; later queries reuse them", n, statistics[n-1])
	}
}

func (a *Answer) noteMissing(e *refine.Estimate, clauses syntax.Clauses) {
	switch {
	case e.Missing > 0 && e.Ignored:
		a.notef(NoteMissingGroups, "groups below %s of the table are left out; none of them has more than %.0f rows",
			syntax.Percent(clauses.IgnoreBelow), e.Missing)
	case e.Missing > 0:
		a.notef(NoteMissingGroups, "groups may be missing; none of them has more than %.0f rows", e.Missing)
	}
	if e.Unsure > 0 {
		a.notef(NoteUnsureRows, "%d group(s) are too close to the cut of HAVING or LIMIT to tell yet; their estimates decided", e.Unsure)
	}
}

// noteTies tells of the order that was asked for and is not promised.
func (a *Answer) noteTies() {
	a.Ties = slices.Compact(slices.SortedFunc(slices.Values(a.Ties), func(x, y [2]int) int { return slices.Compare(x[:], y[:]) }))
	atCut := 0
	for _, pair := range a.Ties {
		if pair[1] == len(a.Rows) {
			atCut++
		}
	}
	reason := "equal"
	if !a.Exact {
		reason = "equal, within the resolution, or not settled"
	}
	if within := len(a.Ties) - atCut; within > 0 {
		a.notef(NoteTies, "%d pair(s) of rows are %s, so their order is not promised; the first is rows %d and %d",
			within, reason, a.Ties[0][0]+1, a.Ties[0][1]+1)
	}
	if atCut > 0 {
		a.notef(NoteTies, "the last row and a group that LIMIT leaves out are %s, so either could have been shown", reason)
	}
}

// noteChanges tells how a table's files differ from those that it recorded.
func (a *Answer) noteChanges(v *catalog.Snapshot) {
	name := v.Table.Name
	drafted := slices.ContainsFunc(v.Fresh, func(f catalog.File) bool { return f.Draft != nil })
	if len(v.Fresh) > 0 && (v.Table.Samples != "" || drafted) {
		a.notef(NoteChangedFiles, "%d file(s) of %s are new or changed, and are read in full until they are sampled; run `ballpark refresh`", len(v.Fresh), name)
	}
	if len(v.Gone) > 0 {
		a.notef(NoteChangedFiles, "%d file(s) of %s are gone and not counted, such as %s", len(v.Gone), name, v.Gone[0].Path)
	}
	if len(v.Stranded) > 0 {
		a.notef(NoteChangedFiles, "%d text file(s) of %s are gone, such as %s; "+
			"their rows count until `ballpark refresh` is told to forget them", len(v.Stranded), name, v.Stranded[0].Origin)
	}
	if len(v.Unfinished) > 0 {
		a.notef(NoteChangedFiles, "%d file(s) of %s are still being written, such as %s; "+
			"their new rows do not count yet", len(v.Unfinished), name, v.Unfinished[0])
	}
	if v.Outdated > 0 {
		a.notef(NoteChangedFiles, "%d text file(s) of %s were converted by an earlier Ballpark, "+
			"which could take codes for numbers; run `ballpark refresh`", v.Outdated, name)
	}
}
