package chart

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"
)

// marks gives each row that is in a tie a mark of at most room characters, and a
// sentence that explains them. The marks are the most telling that fit: shared
// letters, or else a count of ties, or else an asterisk.
func (t *dataset) marks(room int) (marks []string, note string) {
	if len(t.answer.Ties) == 0 {
		return make([]string, t.rows), ""
	}
	long := func(mark string) bool { return utf8.RuneCountInString(mark) > room }
	marks = t.letters()
	if marks != nil && !slices.ContainsFunc(marks, long) {
		shown := "those that share a letter"
		if strings.Contains(strings.Join(marks, ""), "–") {
			shown += ", where a–c stands for a, b and c"
		}
		return marks, t.unsettled(shown)
	}
	counts := make([]int, t.rows)
	for _, tie := range t.answer.Ties {
		counts[tie[0]]++
		counts[tie[1]]++
	}
	marks, crowded := make([]string, t.rows), long(fmt.Sprint("≈", slices.Max(counts)))
	for r, n := range counts {
		if n > 0 && crowded {
			marks[r] = "*"
		} else if n > 0 {
			marks[r] = fmt.Sprint("≈", n)
		}
	}
	if crowded {
		return marks, t.unsettled("* marks the values that are in one")
	}
	return marks, t.unsettled("≈n marks a value that is in n of them")
}

// letters covers the ties with cliques and names each, so that two rows share a
// letter exactly when they tie. It gives nil if that takes names of three letters.
//
// Cliques are grown in order of value. Ties are between close values, so a row's
// letters then tend to be a run, such as c–k.
func (t *dataset) letters() []string {
	rowAt, rank, values := make([]int, t.rows), make([]int, t.rows), t.measures[0].values
	for r := range rowAt {
		rowAt[r] = r
	}
	slices.SortStableFunc(rowAt, func(a, b int) int { return cmp.Compare(values[b].x, values[a].x) })
	for i, r := range rowAt {
		rank[r] = i
	}
	tied, uncovered := make([]big.Int, t.rows), make([]big.Int, t.rows) // sets of ranks
	for _, tie := range t.answer.Ties {
		for side, r := range tie {
			i, j := rank[r], rank[tie[1-side]]
			tied[i].SetBit(&tied[i], j, 1)
			uncovered[i].SetBit(&uncovered[i], j, 1)
		}
	}
	cliquesOf, cliques := make([][]int, t.rows), 0
	for i := range tied {
		for ; uncovered[i].Sign() != 0; cliques++ {
			if cliques == 26*27 {
				return nil
			}
			members, set := []int{i}, new(big.Int).SetBit(new(big.Int), i, 1)
			candidates := new(big.Int).Set(&tied[i])
			for from := &uncovered[i]; from.Sign() != 0; from = candidates {
				j := int(from.TrailingZeroBits())
				members = append(members, j)
				set.SetBit(set, j, 1)
				candidates.And(candidates, &tied[j]).SetBit(candidates, j, 0)
			}
			for _, j := range members {
				uncovered[j].AndNot(&uncovered[j], set)
				cliquesOf[rowAt[j]] = append(cliquesOf[rowAt[j]], cliques)
			}
		}
	}
	marks := make([]string, t.rows)
	for r, list := range cliquesOf {
		marks[r] = runs(list)
	}
	return marks
}

// runs writes rising numbers as letters: 0 1 2 3 7 26 is "a–d,h,aa".
func runs(list []int) string {
	name := func(n int) string {
		if n < 26 {
			return string(rune('a' + n))
		}
		return string([]rune{rune('a' + n/26 - 1), rune('a' + n%26)})
	}
	var parts []string
	for len(list) > 0 {
		n := 1
		for n < len(list) && list[n] == list[0]+n {
			n++
		}
		if n > 2 {
			parts = append(parts, name(list[0])+"–"+name(list[n-1]))
			list = list[n:]
		} else {
			parts = append(parts, name(list[0]))
			list = list[1:]
		}
	}
	return strings.Join(parts, ",")
}

// A pairs is a set of pairs of rows, in either order.
type pairs map[[2]int]bool

func (p pairs) add(a, b int)      { p[[2]int{min(a, b), max(a, b)}] = true }
func (p pairs) has(a, b int) bool { return p[[2]int{min(a, b), max(a, b)}] }

// tiesAmong gives the ties if there are some and every one is between adjacent
// rows, where a chart can draw it in place of marks. Otherwise it gives nil.
func (t *dataset) tiesAmong(adjacent pairs) pairs {
	if len(t.answer.Ties) == 0 {
		return nil
	}
	ties := pairs{}
	for _, tie := range t.answer.Ties {
		if !adjacent.has(tie[0], tie[1]) {
			return nil
		}
		ties.add(tie[0], tie[1])
	}
	return ties
}
