// Package order decides when groups have been read enough to be ranked.
//
// After each look a Tracker tries to certify the asked pairs. A strict
// certificate says that one group beats the other; a weak one, that it loses by
// no more than the resolution, or is equal. A pair is settled when it has a
// certificate for the order in which it is shown, and a group is open while it
// has an unsettled pair. With probability 1 - Risk, and the caller's bounds
// holding, every certificate ever issued is true.
//
// Inside the package a value is a score, of which more is better and NULL worst.
package order

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Method is a way to settle pairs.
type Method int

// Default multiplies the evidence of the two groups of a pair. The others are
// from Kim et al., "Rapid Sampling for Visualizations with Ordering Guarantees".
const (
	Default Method = iota
	IFocus
	IRefine
	RoundRobin
)

func (m Method) String() string {
	return [...]string{"DEFAULT", "IFOCUS", "IREFINE", "ROUNDROBIN"}[m]
}

// A Spec is the order that is asked for. Time and memory grow with the number
// of asked pairs, which is about Top × Groups when Top is set.
type Spec struct {
	Groups     int
	Pairs      [][2]int // the pairs asked for, unless AllPairs
	AllPairs   bool
	Top        int  // with AllPairs: only the true first Top, in order; 0 for all
	Descending bool // which end Top and Ranking start from
	// The resolution is the looser of Absolute and Relative, a share of the
	// larger magnitude of the pair.
	Absolute, Relative float64
	// Mistakes is the share of asked pairs that may stay unsettled. With Top it
	// counts the pairs of shown groups only: the cut is always settled.
	Mistakes float64
	Risk     float64
	Method   Method
}

// A Group is what is known of one value at one look.
type Group struct {
	Estimate float64 // NaN if there is none yet
	// Bounds hold for all groups at all looks, at the caller's risk. A Nullable
	// group may be NULL or not exist, so it is never certified to beat another.
	Bounds   interval.Interval
	Excluded bool // certainly not in the answer, now or later
	// Witness may be zero. It must use the same stakes at every look, and rest
	// on no sampled unit that another group's does.
	Witness stats.Witness
	Look    int // two witnesses are multiplied only when their Look is equal

	// For the paper's methods, the value is Scale × the mean of Size values (0 if
	// unknown, or drawn with replacement) in a range of width Range, of which
	// Draws uniform draws have mean Mean. Without them Bounds are used.
	Draws, Mean, Size, Range, Scale float64
}

// A Tracker follows one order through the looks of a query.
type Tracker struct {
	spec       Spec
	sign       float64 // score = sign × value
	nats       float64 // ln(1/α) for one direction of one pair
	neighbours [][]int // without AllPairs, the groups that each is paired with
	standings  []standing
	proven     certificates
	paper      *paper // nil under Default

	ranking  []int     // the groups not excluded, best first
	place    []int     // each group's index in ranking
	shown    []float64 // the scores, made to agree with the certificates
	arranged bool      // whether those three reflect the latest look

	progress
}

// New makes a Tracker that has seen nothing.
func New(spec Spec) *Tracker {
	k := spec.Groups
	if !spec.AllPairs || spec.Top >= k {
		spec.Top = 0
	}
	spec.Relative = min(spec.Relative, 0.999) // from 1 up, tolerated would not be monotone
	t := &Tracker{spec: spec, sign: -1, standings: make([]standing, k), place: make([]int, k), shown: make([]float64, k)}
	if spec.Descending {
		t.sign = 1
	}
	directions := float64(k) * float64(k-1)
	if spec.AllPairs {
		t.proven.rows = make([]row, k)
	} else {
		directions = t.link()
	}
	t.nats = math.Log(max(1, directions) / spec.Risk)
	t.unsettled, t.beaten, t.growth, t.leastGrowth = make([]bool, k), make([]int, k), math.Sqrt2, 1
	for g := range k {
		t.standings[g].set(t.sign, math.NaN(), interval.Anything)
		t.ranking = append(t.ranking, g)
		t.unsettled[g] = spec.AllPairs && k > 1 || !spec.AllPairs && len(t.neighbours[g]) > 0
		if t.unsettled[g] {
			t.open = append(t.open, g)
		}
	}
	t.cutOpen = spec.Top > 0
	if spec.Method != Default {
		t.paper = newPaper(t)
	}
	return t
}

// link lists each group's neighbours, and returns twice the number of distinct pairs.
func (t *Tracker) link() (directions float64) {
	t.neighbours, t.proven.sparse = make([][]int, t.spec.Groups), map[[2]int]verdict{}
	for _, pair := range t.spec.Pairs {
		if a, b := pair[0], pair[1]; a != b {
			t.neighbours[a], t.neighbours[b] = append(t.neighbours[a], b), append(t.neighbours[b], a)
		}
	}
	for g, others := range t.neighbours {
		slices.Sort(others)
		t.neighbours[g] = slices.Compact(others)
		directions += float64(len(t.neighbours[g]))
	}
	return directions
}

// Observe takes in a look: the latest knowledge of every group, by index.
func (t *Tracker) Observe(groups []Group) {
	t.arranged = false
	if t.paper != nil {
		t.paper.observe(groups)
		return
	}
	pairs := 0
	if t.spec.AllPairs {
		pairs = len(t.leaders())
	}
	for g := range groups {
		group, s := &groups[g], &t.standings[g]
		s.set(t.sign, group.Estimate, group.Bounds)
		s.excluded = s.excluded || group.Excluded
		s.hear(t.sign, group.Witness, group.Look, pairs)
	}
	t.settle()
}

// Open lists the groups to read further, all to one shared look, and is empty
// once the goal is met. The list lasts until the next Observe.
//
// A group that left it can come back: with Top, when it is only within the
// resolution of the leaders and they change, and when its weak certificates
// cannot all be shown at once.
func (t *Tracker) Open() []int { return t.open }

// Settled reports whether all of a group's asked pairs are settled.
func (t *Tracker) Settled(group int) bool { return !t.unsettled[group] }

// Growth is how many times more rows the next look should hold: √2, or up to 16
// when even a hopeful view says that no open pair can settle sooner.
func (t *Tracker) Growth() float64 { return min(max(t.growth, math.Sqrt2), 16) }

// LeastGrowth is a hopeful guess at the growth that would meet the goal.
func (t *Tracker) LeastGrowth() float64 { return t.leastGrowth }

// Values is the estimates, moved as little as will make them agree with the
// certificates. A group that has no estimate gets NaN.
func (t *Tracker) Values() []float64 {
	t.arrange()
	values := make([]float64, len(t.shown))
	for g := range values {
		if s := &t.standings[g]; s.excluded || s.blank || t.shown[g] == s.score && s.exact {
			values[g] = s.value
		} else {
			values[g] = t.sign * t.shown[g]
		}
	}
	return values
}

// Ranking lists the groups not excluded, best first and NULLs last.
func (t *Tracker) Ranking() []int {
	t.arrange()
	return slices.Clone(t.ranking)
}

// Ties lists the asked pairs of shown groups, as positions in shown, whose order
// is not promised: they are equal, within the resolution, or not settled.
func (t *Tracker) Ties(shown []int) [][2]int {
	t.arrange()
	position := make([]int, t.spec.Groups) // from 1
	for i, g := range shown {
		position[g] = i + 1
	}
	var ties [][2]int
	for a, b := range t.asked {
		if i, j := position[a]-1, position[b]-1; i >= 0 && j >= 0 && t.status(a, b) != strict {
			ties = append(ties, [2]int{min(i, j), max(i, j)})
		}
	}
	slices.SortFunc(ties, func(p, q [2]int) int { return slices.Compare(p[:], q[:]) })
	return ties
}

// CutSettled reports whether every group that Top leaves out is certified not to
// beat a shown one by more than the resolution.
func (t *Tracker) CutSettled() bool { return !t.cutOpen }

// TiedAtCut lists the groups that Top leaves out whose order against a shown
// one is not promised, best first.
func (t *Tracker) TiedAtCut() []int {
	t.arrange()
	leaders := t.leaders()
	var tied []int
	for _, b := range t.ranking[len(leaders):] {
		if slices.ContainsFunc(leaders, func(a int) bool { return t.status(a, b) != strict }) {
			tied = append(tied, b)
		}
	}
	return tied
}

// leaders is the part of the ranking that Top shows.
func (t *Tracker) leaders() []int {
	if t.spec.Top == 0 {
		return t.ranking
	}
	return t.ranking[:min(t.spec.Top, len(t.ranking))]
}

// asked yields the pairs that the present ranking needs, each as it is shown.
func (t *Tracker) asked(yield func(a, b int) bool) {
	for i, a := range t.leaders() {
		others := t.ranking[i+1:]
		if !t.spec.AllPairs {
			others = t.neighbours[a]
		}
		for _, b := range others {
			if t.place[b] > i && !yield(a, b) {
				return
			}
		}
	}
}

// status is what is promised by showing a before b.
func (t *Tracker) status(a, b int) verdict {
	if t.shown[a] < t.shown[b] {
		return unproven
	}
	return t.proven.get(a, b)
}
