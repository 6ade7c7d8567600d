package main

import (
	"math"
	"math/rand/v2"
)

// A population is one group's rows as a histogram, so its size costs no memory.
type population struct {
	values     []float64
	counts     []int64
	size, mean float64
}

// newPopulation deals so many rows to the values, in proportion to their weights.
func newPopulation(values, weights []float64, rows float64) population {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	var p population
	dealt := 0.0
	for i, weight := range weights {
		dealt += weight
		if n := math.Round(rows*dealt/total) - p.size; n > 0 {
			p.values = append(p.values, values[i])
			p.counts = append(p.counts, int64(n))
			p.size += n
			p.mean += n * values[i]
		}
	}
	p.mean /= p.size
	return p
}

// A table is groups whose values all lie from lo to hi.
type table struct {
	groups []population
	lo, hi float64
}

func (t table) rows() (rows float64) {
	for _, p := range t.groups {
		rows += p.size
	}
	return rows
}

// A workload makes group i of a table of values from 0 to 100.
type workload func(rng *rand.Rand, i int, rows float64) population

func (w workload) table(rng *rand.Rand, sizes []float64) table {
	t := table{hi: 100}
	for i, rows := range sizes {
		t.groups = append(t.groups, w(rng, i, rows))
	}
	return t
}

func truncnorm(variances ...float64) workload {
	return func(rng *rand.Rand, _ int, rows float64) population {
		return normals(rng, rows, variances[rng.IntN(len(variances))])
	}
}

func mixture(rng *rand.Rand, _ int, rows float64) population {
	variances := make([]float64, 1+rng.IntN(5))
	for i := range variances {
		variances[i] = 1 + 9*rng.Float64()
	}
	return normals(rng, rows, variances...)
}

func bernoulli(rng *rand.Rand, _ int, rows float64) population { return coin(100*rng.Float64(), rows) }

func hard(gap float64) workload {
	return func(_ *rand.Rand, i int, rows float64) population { return coin(40+gap*float64(i+1), rows) }
}

func coin(mean, rows float64) population {
	return newPopulation([]float64{0, 100}, []float64{100 - mean, mean}, rows)
}

// normals is equal parts of truncated normals with uniform means, in steps of 0.1.
func normals(rng *rand.Rand, rows float64, variances ...float64) population {
	var values, weights, part [1001]float64
	for _, variance := range variances {
		mean, total := 100*rng.Float64(), 0.0
		for i := range values {
			values[i] = float64(i) / 10
			part[i] = math.Exp(-(values[i] - mean) * (values[i] - mean) / (2 * variance))
			total += part[i]
		}
		for i := range weights {
			weights[i] += part[i] / total
		}
	}
	return newPopulation(values[:], weights[:], rows)
}
