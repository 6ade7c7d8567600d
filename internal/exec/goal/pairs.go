package goal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Borders lists pairs of neighbouring regions. A region goes by any of its names.
type Borders [][2][]string

// series splits rows by some of their values, each list in the order of the axis.
func series(rows [][]any, axis int, by []int) (all [][]int) {
	index := map[string]int{}
	for i, row := range rows {
		key := make([]any, len(by))
		for n, c := range by {
			key[n] = row[c]
		}
		n, known := index[duck.Identity(key)]
		if !known {
			n = len(all)
			index[duck.Identity(key)] = len(all)
			all = append(all, nil)
		}
		all[n] = append(all[n], i)
	}
	for _, line := range all {
		slices.SortStableFunc(line, func(a, b int) int { return duck.Compare(rows[a][axis], rows[b][axis]) })
	}
	return all
}

// Asked lists the pairs of rows whose order a PRESERVE clause of some kind asks for, unless that is all of them.
func (b Borders) Asked(kind syntax.Preserved, rows [][]any, axis int, by []int) (pairs [][2]int, all bool) {
	switch kind {
	case syntax.Trend:
		return consecutive(rows, axis, by), false
	case syntax.Neighbors:
		return b.neighbours(rows, axis, by), false
	default:
		return nil, true
	}
}

// consecutive lists the rows that follow one another along an axis, in each series.
func consecutive(rows [][]any, axis int, by []int) (pairs [][2]int) {
	for _, line := range series(rows, axis, by) {
		for n := 1; n < len(line); n++ {
			pairs = append(pairs, [2]int{line[n-1], line[n]})
		}
	}
	return pairs
}

// neighbours lists the rows whose axis values are neighbours, in each series. Names
// match in any letter case.
func (b Borders) neighbours(rows [][]any, axis int, by []int) (pairs [][2]int) {
	for _, line := range series(rows, axis, by) {
		named := map[string][]int{}
		for _, i := range line {
			name := strings.ToLower(fmt.Sprint(rows[i][axis]))
			named[name] = append(named[name], i)
		}
		find := func(names []string) (found []int) {
			for _, name := range names {
				found = append(found, named[strings.ToLower(name)]...)
			}
			return found
		}
		for _, border := range b {
			for _, i := range find(border[0]) {
				for _, j := range find(border[1]) {
					if i != j {
						pairs = append(pairs, [2]int{min(i, j), max(i, j)})
					}
				}
			}
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(pairs)
}

// maxTies is the most pairs of equal values that Equal lists in full. Past it each row is paired only with the next.
const maxTies = 100_000

// Equal lists the asked pairs of rows, or with all any pairs, whose exact values in a column are equal.
func Equal(rows [][]any, column int, asked [][2]int, all bool) (ties [][2]int) {
	if !all {
		return slices.DeleteFunc(asked, func(pair [2]int) bool { return duck.Compare(rows[pair[0]][column], rows[pair[1]][column]) != 0 })
	}
	earlier := map[string][]int{}
	for j, row := range rows {
		id := duck.Identity(row[column : column+1])
		same := earlier[id]
		earlier[id] = append(same, j)
		if len(ties) > maxTies {
			same = same[max(0, len(same)-1):]
		}
		for _, i := range same {
			ties = append(ties, [2]int{i, j})
		}
	}
	return ties
}
