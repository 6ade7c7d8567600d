package main

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A reader samples a population without replacement.
type reader struct {
	population
	rng        *rand.Rand
	left       []int64 // the unread rows of each value
	tree       []int64 // a Fenwick tree of left, or nil if out of date
	draws, sum float64
}

func newReader(rng *rand.Rand, p population) *reader {
	return &reader{population: p, rng: rng, left: slices.Clone(p.counts)}
}

func (r *reader) take(i int, n int64) {
	r.left[i] -= n
	r.draws += float64(n)
	r.sum += float64(n) * r.values[i]
}

// draw reads one of the unread rows.
func (r *reader) draw() {
	if r.tree == nil {
		r.tree = make([]int64, 1<<bits.Len(uint(len(r.left))))
		copy(r.tree[1:], r.left)
		for i := 1; i < len(r.tree); i++ {
			if parent := i + i&-i; parent < len(r.tree) {
				r.tree[parent] += r.tree[i]
			}
		}
	}
	row, i := r.rng.Int64N(int64(r.size-r.draws)), 0
	for step := len(r.tree) / 2; step > 0; step /= 2 {
		if below := r.tree[i+step]; row >= below {
			row -= below
			i += step
		} else {
			r.tree[i+step]--
		}
	}
	r.take(i, 1)
}

// thin reads each unread row with chance p.
func (r *reader) thin(p float64) {
	r.tree = nil
	for i, n := range r.left {
		r.take(i, int64(binomial(r.rng, float64(n), p)))
	}
}

// advance reads up to so many draws: exactly if that takes few, else on average.
func (r *reader) advance(draws float64) {
	if more := draws - r.draws; more > float64(len(r.left)/2+1) {
		r.thin(more / (r.size - r.draws))
		return
	}
	for r.draws < min(draws, r.size) {
		r.draw()
	}
}

func (r *reader) moments() stats.Moments {
	var m stats.Moments
	for i, value := range r.values {
		m.Add(stats.Repeat(value, float64(r.counts[i]-r.left[i])))
	}
	return m
}

// binomial counts successes exactly: by inversion when they are few, else by
// Hörmann's transformed rejection with squeeze.
func binomial(rng *rand.Rand, n, p float64) float64 {
	switch {
	case p >= 1:
		return n
	case p > 0.5:
		return n - binomial(rng, n, 1-p)
	case n*p < 10:
		u, k := rng.Float64(), 0.0
		if u < 1-n*p {
			return 0
		}
		for mass := math.Exp(n * math.Log1p(-p)); u >= mass && k < n && mass > 0; k++ {
			u -= mass
			mass = mass * (n - k) / (k + 1) * p / (1 - p)
		}
		return k
	}
	deviation := math.Sqrt(n * p * (1 - p))
	b := 1.15 + 2.53*deviation
	a := -0.0873 + 0.0248*b + 0.01*p
	logMass := func(k float64) float64 {
		successes, _ := math.Lgamma(k + 1)
		failures, _ := math.Lgamma(n - k + 1)
		return k*math.Log(p/(1-p)) - successes - failures
	}
	for {
		u, v := rng.Float64()-0.5, rng.Float64()
		margin := 0.5 - math.Abs(u)
		k := math.Floor((2*a/margin+b)*u + n*p + 0.5)
		if k >= 0 && k <= n && (margin >= 0.07 && v <= 0.92-4.2/b ||
			math.Log(v*(2.83+5.1/b)*deviation/(a/(margin*margin)+b)) <= logMass(k)-logMass(math.Floor((n+1)*p))) {
			return k
		}
	}
}
