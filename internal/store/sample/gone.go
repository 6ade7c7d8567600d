package sample

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// mostGoneBytes is the longest that Without may get before the samples are built afresh. Every scan spells it out,
// and a cluster refuses a statement of a million characters.
const mostGoneBytes = 400_000

// Without is a condition that leaves out the sampled rows of some files, of which there must be at least one.
// Files mostly go in the order in which they came, so a long run of ids is written as a range.
func Without(gone []catalog.FileID) *syntax.Expr {
	gone = slices.Compact(slices.Sorted(slices.Values(gone)))
	number := func(id catalog.FileID) *syntax.Expr { return syntax.New(syntax.Number, fmt.Sprint(id)) }
	file, longRun := syntax.Col(catalog.FileColumn), max(100, len(gone)/100)
	listed, tests := []*syntax.Expr{file}, []*syntax.Expr{}
	for len(gone) > 0 {
		run := 1
		for run < len(gone) && gone[run] == gone[run-1]+1 {
			run++
		}
		if run >= longRun {
			tests = append(tests, syntax.New(syntax.Between, "", file, number(gone[0]), number(gone[run-1])))
		} else {
			for _, id := range gone[:run] {
				listed = append(listed, number(id))
			}
		}
		gone = gone[run:]
	}
	if len(listed) > 1 {
		tests = append(tests, syntax.New(syntax.In, "", listed...))
	}
	if len(tests) > 1 {
		return syntax.New(syntax.Not, "", syntax.New(syntax.Or, "", tests...))
	}
	return syntax.New(syntax.Not, "", tests[0])
}
