package goal

import (
	"cmp"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/finish"
)

// MarkPeaks gives every row the Peaks that the bounds prove, if any tolerance is a share of one.
//
// A column's peak is at least the least magnitude within the bounds of any row of the true answer.
// Only rows that are there for certain count, so the cuts have no slack here: slack is what a peak pays for.
func (g *Goal) MarkPeaks(rows []finish.Row) {
	if !slices.ContainsFunc(g.Steps.Outputs, finish.Output.OfMax) {
		return
	}
	peaks, members := make([]float64, len(g.Steps.Outputs)), g.membership(rows)
	for c, output := range g.Steps.Outputs {
		if output.OfMax() {
			peaks[c] = members.peak(output.Formula)
		}
	}
	for i := range rows {
		rows[i].Peaks = peaks
	}
}

// A membership tells which groups are certainly rows of the true answer.
type membership struct {
	order ranking
	// possible groups may exist and pass HAVING, and sure ones do.
	possible, sure []int
	// likely are the sure ones that their estimates put between OFFSET and LIMIT.
	likely        []int
	offset, limit int
}

func (g *Goal) membership(rows []finish.Row) *membership {
	m := &membership{order: ranking{g.Steps.Order, rows}, offset: g.Steps.Offset, limit: g.Steps.Limit}
	if g.Spurious || g.Partial && g.Steps.Cut() { // a group that is not here could take any row's place
		return m
	}
	var strict finish.Row
	for i := range rows {
		strict = rows[i]
		strict.Strict = true
		having := g.having(&strict)
		if having.Holds || !having.Sure {
			m.possible = append(m.possible, i)
		}
		if having.Holds && having.Sure && strict.Exists {
			m.sure = append(m.sure, i)
		}
	}
	start := min(m.offset, len(m.sure))
	end := min(start+m.limit, len(m.sure))
	if g.Steps.Cut() {
		m.order.sort(m.sure, end)
	}
	m.likely = m.sure[start:end]
	return m
}

// peak is a lower bound of a formula's largest magnitude over the true answer. It is 0 if no row proves more.
func (m *membership) peak(formula finish.Formula) float64 {
	type candidate struct {
		group int
		least float64
	}
	var candidates []candidate
	for _, i := range m.likely {
		if bounds := formula(&m.order.rows[i]).Bounds; !bounds.Nullable && !bounds.Empty() && bounds.Finite() {
			candidates = append(candidates, candidate{i, bounds.Smallest()})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.least, a.least) })
	// Each try is a pass over the groups, so the strides grow. To skip a row can only lower the result.
	for n := 0; n < len(candidates); n += 1 + n/4 {
		if m.includes(candidates[n].group) {
			return candidates[n].least
		}
	}
	return 0
}

// includes reports whether a sure group is past OFFSET and within LIMIT, wherever the others truly sort.
func (m *membership) includes(group int) bool {
	count := func(groups []int, test func(other int) bool) (n int) {
		for _, other := range groups {
			if other != group && test(other) {
				n++
			}
		}
		return n
	}
	surelyBefore := func(other int) bool { return m.order.precedes(other, group) }
	maybeBefore := func(other int) bool { return !m.order.precedes(group, other) }
	pastOffset := m.offset == 0 || count(m.sure, surelyBefore) >= m.offset
	return pastOffset && (len(m.possible)-m.offset <= m.limit || count(m.possible, maybeBefore)-m.offset < m.limit)
}

// precedes reports whether the bounds show that one group sorts before another.
func (r ranking) precedes(first, second int) bool {
	a, b := &r.rows[first], &r.rows[second]
	for _, term := range r.terms {
		if term.Formula != nil && (!term.Formula(a).Bounds.Single() || !term.Formula(b).Bounds.Single()) {
			return term.Place(a).Hi < term.Place(b).Lo
		}
		if order := term.Compare(term.Value(a), term.Value(b)); order != 0 {
			return order < 0
		}
	}
	return false
}
