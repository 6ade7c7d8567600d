package stats

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Rate is the chance that a row is sampled, below 1.
type Rate struct {
	p    float64
	room float64 // -ln(1 - p): a stake is valid while stake × shortfall stays below it
}

// NewRate makes a Rate.
func NewRate(p float64) Rate { return Rate{p, -math.Log1p(-p)} }

// P is the rate as a probability.
func (r Rate) P() float64 { return r.p }

// A Class is the sample of a group's rows in one class, which may be empty.
type Class struct {
	Rate    Rate
	Lo, Hi  float64 // every value of the class, sampled or not, is between these
	Moments Moments
}

// Evidence is what has been read of one quantity in one group.
type Evidence struct {
	Known   Moments // the rows read in full
	Classes []Class // every other class in which the group may have a value
	// If Counted, at most Unread of the group's values have not been read.
	Counted bool
	Unread  float64
}

// A stake is θ, how hard one test bets, and the log of its share of the wealth.
type stake struct{ theta, logWeight float64 }

// Stakes is the mixture of tests behind a bound. It must be fixed before the
// sampled rows are seen; rows counted as read in full may shape it.
type Stakes struct {
	top  float64 // the grid is top × 2^-i for i < size
	size int
	grid float64 // the log weight of each grid point
	aim  float64
}

// Grid spreads the stakes over all scales, for a table of so many rows whose
// ordinary values span scale. Neither number affects validity.
func Grid(scale, tableRows float64) Stakes {
	size := max(1, int(math.Ceil(math.Log2(tableRows))))
	if !(scale > 0 && scale < math.Inf(1)) {
		scale = 1
	}
	return Stakes{top: 4 / scale, size: size, grid: -math.Log(float64(size + 1))}
}

// Aimed moves three quarters of the weight to the stakes that soonest prove a
// total to within margin, with so many nats.
func (s Stakes) Aimed(nats, margin float64) Stakes {
	if aim := nats / margin; aim > 0 && aim < math.Inf(1) {
		s.aim = aim
		s.grid -= 2 * math.Ln2
	}
	return s
}

func (s Stakes) aimed(into []stake) []stake {
	if s.aim == 0 {
		return into
	}
	return append(into, stake{2.2 * s.aim, -math.Ln2}, stake{1.3 * s.aim, -2 * math.Ln2})
}

// near lists the aimed stakes and the grid points around theta.
func (s Stakes) near(theta float64, into []stake) []stake {
	_, above := math.Frexp(s.top / theta)
	if theta >= s.top {
		above = 0
	}
	above = min(above, s.size-1)
	for i := max(0, above-1); i <= above+1 && i < s.size; i++ {
		into = append(into, stake{math.Ldexp(s.top, -i), s.grid})
	}
	return s.aimed(into)
}

// gain is the log of what a sampled row with θy = z multiplies the wealth by.
func gain(z, p float64) float64 {
	if z > 30 {
		return z - math.Log(p)
	}
	return math.Log1p(math.Expm1(z) / p)
}

// logWealth is l(θ) for the claim that the total of x - shift is at most 0.
//
// Σ gain(θ(x - shift)) needs every row, so each class adds the least that the
// sum can be given its moments: the rows sit at the minimum and one other point.
func (e *Evidence) logWealth(theta, shift float64) float64 {
	sum := theta * e.Known.N * (e.Known.Mean - shift)
	for i := range e.Classes {
		m, p := &e.Classes[i].Moments, e.Classes[i].Rate.p
		if m.N == 0 {
			continue
		}
		v, d := m.M2/m.N, m.Mean-m.Min
		if v == 0 || d <= 0 {
			sum += m.N * gain(theta*(m.Mean-shift), p)
			continue
		}
		w := v / (v + d*d)
		sum += m.N * (w*gain(theta*(m.Min-shift), p) + (1-w)*gain(theta*(m.Mean-shift+v/d), p))
	}
	return sum
}

// largestStake is the bound on θ for the quantity x - shift.
func (e *Evidence) largestStake(shift float64) float64 {
	largest := math.Inf(1)
	for i := range e.Classes {
		if c := &e.Classes[i]; c.Lo < shift {
			largest = min(largest, c.Rate.room/(shift-c.Lo))
		}
	}
	return largest
}

// Count estimates the number of values in the group.
func (e *Evidence) Count() float64 {
	count := e.Known.N
	for i := range e.Classes {
		count += e.Classes[i].Moments.N / e.Classes[i].Rate.p
	}
	return count
}

// Seen is all the values read, without weights.
func (e *Evidence) Seen() Moments {
	seen := e.Known
	for i := range e.Classes {
		seen.Add(e.Classes[i].Moments)
	}
	return seen
}

// Total estimates the total of the group's values.
func (e *Evidence) Total() float64 { return e.total(0) }

// total estimates the group's total of x - shift.
func (e *Evidence) total(shift float64) float64 {
	total := e.Known.N * (e.Known.Mean - shift)
	for i := range e.Classes {
		m := &e.Classes[i].Moments
		total += m.N * (m.Mean - shift) / e.Classes[i].Rate.p
	}
	return total
}

// unread is the range of the values that may not have been read.
func (e *Evidence) unread() interval.Interval {
	all := interval.Null
	if e.Counted && e.Unread == 0 {
		return all
	}
	for i := range e.Classes {
		all.Lo, all.Hi = min(all.Lo, e.Classes[i].Lo), max(all.Hi, e.Classes[i].Hi)
	}
	return all
}

// negate turns the evidence about x into evidence about -x.
func (e *Evidence) negate() {
	e.Known = e.Known.negated()
	for i := range e.Classes {
		c := &e.Classes[i]
		c.Lo, c.Hi, c.Moments = -c.Hi, -c.Lo, c.Moments.negated()
	}
}
