package exec

import (
	"cmp"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// scan is the plan's one scan, or nil if it has no plan or several.
func (x *execution) scan() *plan.Scan {
	if x.plan == nil {
		return nil
	}
	return x.plan.Root.Scan
}

// rankExactly applies the PRESERVE clauses to an exact result. With peeked, it may have one row past its LIMIT.
func (x *execution) rankExactly(result *Result, peeked bool) error {
	e, sorted := result.Estimate, -1
	if s := x.scan(); s != nil && s.Sorting() != nil {
		sorted = s.Sorting().Output
	}
	if sorted >= 0 && len(x.parsed.OrderBy) < 2 {
		term := finish.Term{Descending: x.scan().Sorting().Descending}
		slices.SortStableFunc(e.Rows, func(a, b []any) int {
			return cmp.Or(term.Compare(a[sorted], b[sorted]), slices.CompareFunc(a, b, duck.Compare))
		})
	}
	fetched := e.Rows
	if peeked {
		e.Rows = e.Rows[:min(len(e.Rows), x.scan().Steps.Limit)]
	}
	for n := range x.clauses.Preserves {
		column, err := x.rankedColumn(result, n)
		switch {
		case err != nil:
			return err
		case column >= 0 && column == sorted:
			e.Ties = append(e.Ties, goal.Equal(fetched, column, nil, true)...)
		case column >= 0:
			pairs, all := x.askedPairs(result, column)
			e.Ties = append(e.Ties, goal.Equal(e.Rows, column, pairs, all)...)
		}
		x.checkPaired(result, column)
	}
	e.Settled = slices.Repeat([]bool{true}, len(e.Rows))
	return nil
}

// rankedColumn finds the column of the n-th PRESERVE clause, which is -1 if it is not shown.
func (x *execution) rankedColumn(result *Result, n int) (int, error) {
	clause := x.clauses.Preserves[n]
	switch {
	case x.scan() != nil:
		return x.scan().Rankings[n].Output, nil
	case clause.Column.Text != "":
		return plan.FindOutput(result.Columns, clause.Column)
	}
	for c, column := range slices.Backward(result.Columns) {
		if column.Type.Numeric() {
			return c, nil
		}
	}
	return 0, plan.AmbiguousRanking(clause)
}

// askedPairs is goal.Borders.Asked for a result's rows. Its keys are the columns that are not
// measures, or where those are unknown, the ones before the ranked column.
func (x *execution) askedPairs(result *Result, ranked int) (pairs [][2]int, all bool) {
	var keys []int
	var types []duck.Type
	for c, column := range result.Columns {
		if result.Measures != nil && !slices.Contains(result.Measures, c) || result.Measures == nil && c < ranked && !column.Type.Floating() {
			keys = append(keys, c)
			types = append(types, column.Type)
		}
	}
	clause := x.clauses.Preserves[0]
	if len(keys) == 0 {
		return nil, clause.Kind == syntax.EveryPair
	}
	n := plan.Axis(clause, types)
	return x.statement.Borders.Asked(clause.Kind, result.Estimate.Rows, keys[n], slices.Delete(slices.Clone(keys), n, n+1))
}

func (x *execution) checkPaired(result *Result, ranked int) {
	if x.clauses.Preserves[0].Kind == syntax.Neighbors && len(result.Estimate.Rows) > 1 {
		pairs, _ := x.askedPairs(result, ranked)
		result.Unpaired = len(pairs) == 0
	}
}
