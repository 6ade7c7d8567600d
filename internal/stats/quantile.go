package stats

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Source is some of the rows read.
type Source struct {
	// Class is their index among the evidence's classes, or -1 if they are among those known.
	Class int
	// Weight is how many rows each stands for.
	Weight float64
}

// Quantile bounds the values on either side of a share of the way through the
// group's, in order, so it serves quantiles that interpolate and ones that do not.
// The bins are sorted, and hold the values of the evidence.
//
// Those values are at least q if at most share × (n - 1) lie below q, which is a
// claim on the total of share - [x < q]. It is tested only at the ends of buckets,
// where the bins give that total exactly.
func (e *Evidence) Quantile(test Test, share float64, bins []Bin, sources []Source) Estimate {
	seen, unread := e.Seen(), e.unread()
	switch {
	case !seen.finite():
		return Unknown
	case seen.N == 0 || len(bins) == 0:
		return Estimate{Value: interval.Null, Bounds: interval.Hull(unread, interval.Null)}
	}
	r := ranks{Evidence: e, test: test, bins: bins, sources: sources}
	r.accumulate()
	estimate, slack := r.at(share), 0.0
	if math.Abs(estimate) > 1e14 { // integers that a float64 may have rounded
		slack = merging * math.Abs(estimate)
	}
	if test.Forecast {
		floor, ceiling := r.guess(share, estimate)
		return enclose(estimate, floor, ceiling, slack, true)
	}
	floor := r.floor(share, min(seen.Min, unread.Lo))
	e.negate()
	r.mirrored = true
	ceiling := -r.floor(1-share, -max(seen.Max, unread.Hi))
	e.negate()
	quantile := enclose(estimate, floor, ceiling, slack, true)
	quantile.Sampled = unread.Lo < ceiling || unread.Hi > floor
	return quantile
}

// ranks is the evidence about a quantile, seen from the lowest value or, mirrored, from the highest.
type ranks struct {
	*Evidence
	test     Test
	bins     []Bin
	sources  []Source
	mirrored bool
	// reached has the weight of the bins up to and with each.
	reached []float64
	// below counts the values of the first passed bins: those known, and then each class's.
	below  []float64
	passed int
	claim  Evidence
}

func (r *ranks) bin(i int) Bin {
	if !r.mirrored {
		return r.bins[i]
	}
	bin := r.bins[len(r.bins)-1-i]
	bin.Lo, bin.Hi = -bin.Hi, -bin.Lo
	return bin
}

func (r *ranks) accumulate() {
	total := 0.0
	r.reached = make([]float64, len(r.bins))
	for i := range r.bins {
		total += r.bins[i].N * r.sources[r.bins[i].Source].Weight
		r.reached[i] = total
	}
}

// at estimates the quantile.
func (r *ranks) at(share float64) float64 {
	wanted := min(max(share, 0), 1) * r.reached[len(r.bins)-1]
	i, _ := slices.BinarySearch(r.reached, wanted)
	bin := r.bins[i]
	return bin.Hi - (bin.Hi-bin.Lo)*(r.reached[i]-wanted)/(bin.N*r.sources[bin.Source].Weight)
}

// floor is the highest start of a bucket that the quantile is shown to reach, or else least.
func (r *ranks) floor(share, least float64) float64 {
	r.below, r.passed = make([]float64, 1+len(r.Classes)), 0
	// Rounding must not decide a claim that holds with nothing to spare.
	needed := share + 1e-6
	if r.unread().Empty() {
		needed = share - 1e-6
	}
	for lo, hi := 0, len(r.bins); lo < hi; {
		start := (lo + hi) / 2
		bucket, q := r.bin(start).Bucket, math.Inf(1)
		for start > lo && r.bin(start-1).Bucket == bucket {
			start--
		}
		end := start
		for ; end < hi && r.bin(end).Bucket == bucket; end++ {
			q = min(q, r.bin(end).Lo)
		}
		r.pass(start)
		if r.claimOf(share, q, func(slot int, _ float64) float64 { return r.below[slot] }).floor(r.test) >= needed {
			least, lo = q, end
		} else {
			hi = start
		}
	}
	return least
}

// pass makes below count the first n bins.
func (r *ranks) pass(n int) {
	for ; r.passed < n; r.passed++ {
		bin := r.bin(r.passed)
		r.below[1+r.sources[bin.Source].Class] += bin.N
	}
	for ; r.passed > n; r.passed-- {
		bin := r.bin(r.passed - 1)
		r.below[1+r.sources[bin.Source].Class] -= bin.N
	}
}

// claimOf gives the evidence about share - [x < q], from how many of the n values in each slot are below q.
func (r *ranks) claimOf(share, q float64, below func(slot int, n float64) float64) *Evidence {
	split := func(slot int, n float64) Moments {
		m := Repeat(share-1, below(slot, n))
		m.Add(Repeat(share, n-m.N))
		return m
	}
	r.claim = Evidence{Known: split(0, r.Known.N), Classes: r.claim.Classes[:0], Counted: r.Counted, Unread: r.Unread}
	for i, c := range r.Classes {
		own := Class{c.Rate, share, share, split(1+i, c.Moments.N)}
		if c.Lo < q {
			own.Lo--
		}
		r.claim.Classes = append(r.claim.Classes, own)
	}
	return &r.claim
}

// guess forecasts the bounds: it finds the margin in rank, and turns that into one
// in value by the slope over enough of the values read to be steady.
func (r *ranks) guess(share, estimate float64) (floor, ceiling float64) {
	below, all := make([]float64, 1+len(r.Classes)), make([]float64, 1+len(r.Classes))
	read, count := 0.0, r.Count()
	for _, bin := range r.bins {
		slot := 1 + r.sources[bin.Source].Class
		read += bin.N
		all[slot] += bin.N
		if bin.Hi < estimate {
			below[slot] += bin.N
		}
	}
	// Each class is taken to have one more value, which is below as often as the group's are.
	claim := r.claimOf(share, estimate, func(slot int, n float64) float64 { return n * (below[slot] + share) / (all[slot] + 1) })
	margin := func() float64 { return max(0, claim.Total()-claim.floor(r.test)) / count }
	reach := func(margin, side float64) float64 {
		window := max(margin, min(2*math.Sqrt(share*(1-share)/read), share, 1-share))
		if !(margin < 1) {
			return side * math.Inf(1)
		}
		return estimate + (r.at(share+side*window)-estimate)*margin/window
	}
	floor = reach(margin(), -1)
	claim.negate()
	return floor, reach(margin(), 1)
}

// Greatest is the largest of the group's values, or with a side of -1 the least.
// It is Unknown unless no unread value can pass one that has been read, or attained
// says that the group has a value at the end of each class's range.
func (e *Evidence) Greatest(side float64, attained bool) Estimate {
	if side < 0 {
		e.negate()
		defer e.negate()
	}
	seen, unread := e.Seen(), e.unread()
	switch {
	case seen.N == 0 && unread.Empty():
		return Exactly(interval.Null)
	case !seen.finite() || !unread.Finite():
		return Unknown
	case seen.N > 0 && seen.Max >= unread.Hi:
		return Exactly(interval.Point(side * seen.Max))
	case attained:
		return Exactly(interval.Point(side * unread.Hi))
	default:
		return Unknown
	}
}
