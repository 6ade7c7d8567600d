package estimator

import (
	"math"
	"slices"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// Aim gives each group the error that the goal allows in each aggregate's total, going by the
// pilot, so that its tests can stake most where they will be needed. Groups with the same number in
// pools share their strata.
func (m *Model) Aim(groups []*Group, pools []int) {
	guesses, typical := make([]Guess, len(groups)), sync.OnceValue(func() []stats.Moments { return m.Typical(groups) })
	m.InParallel(len(groups), func(_ *Bounder, i int) { guesses[i] = m.Guess(groups[i], 0, typical) })
	factors, rows := m.shrinkage(groups, pools, guesses), m.BlankRows(groups)

	width, deepest := len(m.Plan.Aggregates), access.Depth(len(m.Designs)-1)-access.Beyond
	aims, allTotals := make([]float64, len(groups)*width), make([]float64, len(groups)*width)
	m.InParallel(len(groups), func(b *Bounder, i int) {
		g, row, totals := groups[i], &rows[i], allTotals[i*width:]
		b.focus(g, deepest, guesses[i])
		for n, a := range m.Plan.Aggregates {
			value, total := b.likely(a, factors[i])
			totals[n] = math.Abs(total)
			row.Aggregates[n] = stats.Exactly(interval.Point(value))
		}
		row.Exists = g.Exists() || len(m.Plan.Keys) == 0
	})
	(&goal.Goal{Steps: &m.Plan.Steps}).MarkPeaks(rows)
	m.InParallel(len(groups), func(_ *Bounder, i int) {
		g, row, totals := groups[i], &rows[i], allTotals[i*width:]
		g.aims, g.aimedNats = aims[i*width:][:width], m.riskOf(g).Each(2).Nats()
		g.rankAims = make([]float64, len(m.Plan.Rankings))
		for n, ranked := range m.Plan.Rankings {
			if ranked.Linear() {
				value := row.Aggregates[ranked.Aggregate].Value.Lo
				g.rankAims[n] = ranked.Resolution.At(ranked.Scale*value+ranked.Shift) / 2 * math.Abs(totals[ranked.Aggregate]/value/ranked.Scale)
			}
		}
		m.allowedErrors(row, g.aims)
		for n := range g.aims {
			g.aims[n] *= totals[n]
		}
	})
}

// BlankRows makes a row for each group, with room for its aggregates.
func (m *Model) BlankRows(groups []*Group) []finish.Row {
	rows, width := make([]finish.Row, len(groups)), len(m.Plan.Aggregates)
	estimates := make([]stats.Estimate, len(rows)*width)
	for i, g := range groups {
		rows[i] = finish.Row{Key: g.Key, Aggregates: estimates[i*width:][:width]}
	}
	return rows
}

// likely gives an aggregate's likely value in a group so many times larger than it
// looks, and the total that it is tested by. That is 0 if there is none to aim at.
func (b *Bounder) likely(a plan.Aggregate, factor float64) (value, total float64) {
	b.gather(a.Measure + 1)
	total, count := b.evidence.Total()*factor, b.evidence.Count()*factor
	switch a.Func {
	case plan.Avg:
		return total / count, total
	case plan.Ratio:
		b.gather(a.Other + 1)
		return total / (b.evidence.Total() * factor), total
	case plan.Variance, plan.SampleVariance:
		rough := stats.Test{Forecast: true}
		value = b.gatherPairs(a).Variance(rough, rough, b.center(a.Measure+1), a.Func == plan.SampleVariance).Value.Lo
		return value, value * count
	case plan.Quantile, plan.Min, plan.Max:
		return total / count, 0
	default:
		return total, total
	}
}

// shrinkage gives each group a factor that pulls its guessed size toward its share
// of its pool in the census. A few pilot rows say less of a size than that does,
// and a stake aimed at half or twice the right size wastes many rows.
func (m *Model) shrinkage(groups []*Group, pools []int, guesses []Guess) []float64 {
	const censusRows = 8 // what the census is worth, as rows seen
	type pool struct{ listed, guessed, seen float64 }
	totals, sizes := make([]pool, slices.Max(append(pools, 0))+1), make([]float64, len(groups))
	for i, g := range groups {
		sizes[i] = guesses[i].Rows(len(m.Measures))
		p := &totals[pools[i]]
		p.listed += g.ListedRows
		p.seen += g.Seen
		if g.Seen > 0 {
			p.guessed += sizes[i]
		}
	}
	factors := slices.Repeat([]float64{1}, len(groups))
	for i, g := range groups {
		if p := totals[pools[i]]; !g.Sized() && p.guessed > 0 && g.ListedRows > 0 {
			share := g.ListedRows / p.listed
			factors[i] = share * p.guessed * (g.Seen + censusRows) / (share*p.seen + censusRows) / sizes[i]
		}
	}
	return factors
}

// allowedErrors finds the relative error that each aggregate may have, by nudging them
// and seeing how far the outputs move.
func (m *Model) allowedErrors(row *finish.Row, allowed []float64) {
	const nudge = 0.01
	exact := slices.Clone(row.Aggregates)
	spread := func(output finish.Output, moved func(aggregate int) bool) float64 {
		for j, e := range exact {
			row.Aggregates[j] = e
			if moved(j) {
				row.Aggregates[j].Bounds = e.Bounds.Widened(nudge)
			}
		}
		bounds := output.Formula(row).Bounds
		return (bounds.Hi - bounds.Lo) / 2
	}
	for c, output := range m.Plan.Steps.Outputs {
		if output.Formula == nil || output.Tolerance == nil {
			continue
		}
		share := nudge / spread(output, func(int) bool { return true }) * m.Plan.Steps.Allowed(c, row).At(output.Formula(row).Value.Lo)
		for j := range allowed {
			if (allowed[j] == 0 || share < allowed[j]) && spread(output, func(moved int) bool { return moved == j }) > 0 {
				allowed[j] = share
			}
		}
	}
	for j := range allowed {
		if allowed[j] == 0 && m.Plan.Tolerance != nil {
			allowed[j] = max(m.Plan.Tolerance.Relative, m.Plan.Tolerance.OfMax)
		}
	}
}
