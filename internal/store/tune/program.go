package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

// A program is the mixed integer program, with z[j] for building option j and y[i]
// for what template i gains:
//
//	maximise    Σ y[i]
//	subject to  y[i] <= max over j of z[j] gains[i][j]
//	            Σ size[j] z[j] <= budget
//	            Σ size[j] |z[j] - built[j]| <= churn
//	            at most one option of each set
type program struct {
	options       []option
	gains         [][]float64
	budget, churn float64
}

type option struct {
	size  float64
	set   int
	built bool
	// forced options are always chosen.
	forced bool
}

// value is the objective of a choice, less a trifle for the room that it takes so
// that nothing is built for nothing. It is -Inf for a choice that is not allowed.
func (p *program) value(chosen []bool) (total float64) {
	var size, change float64
	sets := map[int]bool{}
	for j, o := range p.options {
		if chosen[j] && sets[o.set] || o.forced && !chosen[j] {
			return math.Inf(-1)
		}
		if chosen[j] {
			size += o.size
			sets[o.set] = true
		}
		if chosen[j] != o.built {
			change += o.size
		}
	}
	if size > p.budget || change > p.churn {
		return math.Inf(-1)
	}
	for _, gains := range p.gains {
		best := 0.0
		for j, gain := range gains {
			if chosen[j] {
				best = max(best, gain)
			}
		}
		total += best
	}
	return total - 1e-9*size/p.budget
}

// maxNodes bounds the search. Past it the best choice so far stands.
const maxNodes = 400

// A solver is the state of a branch and bound.
type solver struct {
	*program
	// cuts linearise the maximum. For any level t, y <= t + Σ z (gain - t)⁺, with
	// equality at the best t. They are added as the relaxation violates them.
	cuts  []cut
	best  []bool
	worth float64
	nodes int
}

type cut struct {
	template int
	level    float64
}

// solve finds the best choice, by branch and bound on linear relaxations. It is
// nil if no choice is allowed. Gains should sum to about 1.
func (p *program) solve() []bool {
	s := &solver{program: p, worth: math.Inf(-1)}
	fixed := slices.Repeat([]float64{free}, len(p.options))
	for j, o := range p.options {
		if o.forced {
			fixed[j] = 1
		}
	}
	for i := range p.gains {
		s.cuts = append(s.cuts, cut{i, 0})
	}
	s.branch(fixed)
	return s.best
}

const free = -1

func (s *solver) branch(fixed []float64) {
	s.nodes++
	if s.nodes > maxNodes {
		return
	}
	z, bound := s.relax(fixed)
	if z == nil {
		return
	}
	s.round(z, fixed)
	next := -1
	doubt := func(j int) float64 { return s.options[j].size * (1e-6 + min(z[j], 1-z[j])) }
	for j := range z {
		if fixed[j] == free && (next < 0 || doubt(j) > doubt(next)) {
			next = j
		}
	}
	for _, value := range []float64{1, 0} {
		if next >= 0 && bound > s.worth+1e-7 {
			fixed[next] = value
			s.branch(fixed)
			fixed[next] = free
		}
	}
}

// round turns a relaxation into a choice, and keeps it if it is the best so far.
func (s *solver) round(z, fixed []float64) {
	chosen, order := make([]bool, len(z)), make([]int, len(z))
	for j := range z {
		chosen[j], order[j] = z[j] > 1-1e-6, j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(z[b], z[a]) })
	worth := s.value(chosen)
	for _, j := range order {
		chosen[j] = !chosen[j]
		if fixed[j] == free && s.value(chosen) > worth {
			worth = s.value(chosen)
		} else {
			chosen[j] = !chosen[j]
		}
	}
	if worth > s.worth {
		s.best, s.worth = chosen, worth
	}
}

// relax bounds the value of any choice that agrees with fixed. z is nil if there is none.
func (s *solver) relax(fixed []float64) (z []float64, bound float64) {
	for {
		z, y, bound := s.linear(fixed)
		before := len(s.cuts)
		for i := range y {
			if c, allowed := s.tightest(i, z); y[i] > allowed+1e-7 && !slices.Contains(s.cuts, c) {
				s.cuts = append(s.cuts, c)
			}
		}
		if len(s.cuts) == before || bound <= s.worth {
			return z, bound
		}
	}
}

func (s *solver) tightest(template int, z []float64) (best cut, least float64) {
	least = math.Inf(1)
	for _, level := range append([]float64{0}, s.gains[template]...) {
		allowed := level
		for j, gain := range s.gains[template] {
			allowed += z[j] * max(0, gain-level)
		}
		if allowed < least {
			best, least = cut{template, level}, allowed
		}
	}
	return best, least
}

// linear solves the relaxation with the present cuts. If the simplex method
// fails, the bound is infinite and the search simply goes on without it.
func (s *solver) linear(fixed []float64) (z, y []float64, bound float64) {
	var open []int
	for j, value := range fixed {
		if value == free {
			open = append(open, j)
		}
	}
	variables := len(open) + len(s.gains)
	var rows [][]float64
	var limits []float64
	constrain := func(limit float64, weight func(j int) float64) []float64 {
		row := make([]float64, variables)
		for j, value := range fixed {
			limit -= max(0, value) * weight(j)
		}
		for n, j := range open {
			row[n] = weight(j)
		}
		rows = append(rows, row)
		limits = append(limits, limit)
		return row
	}
	constrain(1, func(j int) float64 { return s.options[j].size / s.budget })
	if !math.IsInf(s.churn, 1) {
		limit := s.churn
		for _, o := range s.options {
			limit -= o.size * indicator(o.built)
		}
		constrain(limit/s.budget, func(j int) float64 { return s.options[j].size / s.budget * (1 - 2*indicator(s.options[j].built)) })
	}
	for j, o := range s.options {
		if slices.IndexFunc(s.options, func(other option) bool { return other.set == o.set }) == j {
			constrain(1, func(k int) float64 { return indicator(s.options[k].set == o.set) })
		}
	}
	for _, c := range s.cuts {
		constrain(c.level, func(j int) float64 { return -max(0, s.gains[c.template][j]-c.level) })[len(open)+c.template] = 1
	}

	a, cost := mat.NewDense(len(rows), variables+len(rows), nil), make([]float64, variables+len(rows))
	slacks, feasible := make([]int, len(rows)), true
	for r, row := range rows {
		copy(a.RawRowView(r), row)
		a.Set(r, variables+r, 1)
		limits[r] += 1e-10 * float64(1+r) // breaks the ties on which the simplex method stalls
		slacks[r] = variables + r
		feasible = feasible && limits[r] >= 0
		if limits[r] < 0 && slices.Min(append(row, 0)) == 0 {
			return nil, nil, 0
		}
	}
	if !feasible {
		slacks = nil
	}
	for i := range s.gains {
		cost[len(open)+i] = -1
	}
	z = slices.Clone(fixed)
	least, x, err := lp.Simplex(cost, a, limits, 1e-10, slacks)
	if err != nil {
		least, x = math.Inf(-1), make([]float64, variables)
	}
	for n, j := range open {
		z[j] = x[n]
	}
	return z, x[len(open):variables], -least
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
