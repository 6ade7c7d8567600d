package order

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
)

// arrange makes the ranking and the shown scores agree with the certificates.
func (t *Tracker) arrange() {
	if t.arranged {
		return
	}
	t.arranged = true
	t.ranking = slices.DeleteFunc(t.ranking, func(g int) bool { return t.standings[g].excluded })
	for g := range t.standings {
		t.shown[g], t.place[g] = t.standings[g].score, -1
	}
	t.sort()
	if t.agrees() {
		return
	}
	t.obey()
	t.pool()
	t.sort()
	t.obey()
}

// sort ranks by shown score, then index.
func (t *Tracker) sort() {
	absence := func(g int) int {
		if s := &t.standings[g]; s.null() {
			return 2
		} else if s.blank {
			return 1
		}
		return 0
	}
	slices.SortFunc(t.ranking, func(a, b int) int {
		if t.shown[a] != t.shown[b] {
			return cmp.Compare(t.shown[b], t.shown[a])
		}
		return cmp.Or(absence(a)-absence(b), a-b)
	})
	t.number()
}

func (t *Tracker) number() {
	for i, g := range t.ranking {
		t.place[g] = i
	}
}

// agrees reports whether the estimates already follow the certificates. It drops
// any that the bounds have overtaken, so that known values always rank truly.
func (t *Tracker) agrees() bool {
	all := true
	for _, a := range t.ranking {
		t.behind(a, func(b int, v verdict) {
			if t.shown[a] > t.shown[b] {
				return
			}
			switch first, second := &t.standings[a], &t.standings[b]; {
			case first.beats(second):
			case second.beats(first), first.exact && second.exact:
				t.proven.put(a, b, unproven)
			case v == strict || t.place[a] > t.place[b]:
				all = false
			}
		})
	}
	return all
}

// obey delays each group until all that are certified to precede it are ranked.
// Weak certificates from different looks can form a cycle, which no ranking
// shows; then those against the estimates are dropped, and their pairs reopen.
func (t *Tracker) obey() {
	waiting := make([]int, len(t.standings))
	for _, a := range t.ranking {
		t.behind(a, func(b int, _ verdict) { waiting[b]++ })
	}
	var ready places
	release := func(b int, _ verdict) {
		waiting[b]--
		if waiting[b] == 0 {
			heap.Push(&ready, t.place[b])
		}
	}
	for i, g := range t.ranking {
		if waiting[g] == 0 {
			ready = append(ready, i)
		}
	}
	ranking := make([]int, 0, len(t.ranking))
	for len(ranking) < len(t.ranking) {
		if len(ready) > 0 {
			g := t.ranking[heap.Pop(&ready).(int)]
			ranking = append(ranking, g)
			t.behind(g, release)
			continue
		}
		stuck := t.ranking[slices.IndexFunc(t.ranking, func(g int) bool { return waiting[g] > 0 })]
		for _, a := range t.ranking[t.place[stuck]+1:] {
			if waiting[a] > 0 && t.proven.get(a, stuck) != unproven {
				t.proven.put(a, stuck, unproven)
				release(stuck, unproven)
			}
		}
	}
	t.ranking = ranking
	t.number()
}

// places is a heap of indexes in the ranking.
type places []int

func (p places) Len() int           { return len(p) }
func (p places) Less(i, j int) bool { return p[i] < p[j] }
func (p places) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }
func (p *places) Push(x any)        { *p = append(*p, x.(int)) }
func (p *places) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}

// pool moves each score halfway between the greatest that must not exceed it and
// the least that it must not exceed, which makes the largest move as small as it
// can be. Bounds are carried along the certificates in the same way.
func (t *Tracker) pool() {
	type limits struct{ floor, ceiling, lo, hi float64 }
	all := make([]limits, len(t.standings))
	for _, g := range t.ranking {
		s := &t.standings[g]
		all[g] = limits{s.score, s.score, min(s.lo, s.score), s.hi}
	}
	for _, a := range slices.Backward(t.ranking) {
		first := &all[a]
		t.behind(a, func(b int, v verdict) {
			first.floor, first.lo = max(first.floor, past(all[b].floor, 1, v)), max(first.lo, past(all[b].lo, 1, v))
		})
	}
	for _, a := range t.ranking {
		first, s := all[a], &t.standings[a]
		t.behind(a, func(b int, v verdict) {
			second := &all[b]
			second.ceiling, second.hi = min(second.ceiling, past(first.ceiling, -1, v)), min(second.hi, past(first.hi, -1, v))
		})
		if middle := first.floor/2 + first.ceiling/2; first.floor != first.ceiling && middle-middle == 0 {
			t.shown[a] = middle
		}
		t.shown[a] = max(min(max(t.shown[a], first.lo), first.hi), min(s.lo, s.score))
	}
}

// past is x, or for a strict verdict a number just beyond it in a direction.
func past(x, direction float64, v verdict) float64 {
	if v != strict || x-x != 0 {
		return x
	}
	return x + direction*(1e-15*math.Abs(x)+1e-300)
}
