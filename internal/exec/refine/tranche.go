package refine

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
)

// A tranche is groups that share strata, and so are read to the same depth.
type tranche struct {
	number int // among the run's
	depth  access.Depth
	moved  bool         // since it was last bounded
	trial  access.Depth // at which a forecast is guessing
	group  string       // its identity, if the tranche is one group
	// members has the identities of the leaders of too many groups. The tranche of the others is then frozen.
	members []string
	frozen  bool
	// strata and sizes are by arm. sizes is the rows in the strata of each class.
	strata   [][]int32
	sizes    [][]float64
	included map[*access.Part]bool
}

// A move takes a tranche deeper.
type move struct {
	tranche *tranche
	to      access.Depth
}

func (r *run) addTranche(group string) *tranche {
	t := &tranche{number: len(r.tranches), depth: access.Unread, trial: access.Unread, moved: true, group: group}
	t.strata, t.sizes = make([][]int32, len(r.path.Arms)), make([][]float64, len(r.path.Arms))
	r.tranches = append(r.tranches, t)
	return t
}

// include adds the strata of a group's parts, unless an earlier group brought them. With separate,
// all the tranche's groups have the same part.
func (t *tranche) include(parts []*access.Part, separate bool) {
	for a, p := range parts {
		if p == nil || separate && len(t.strata[a]) > 0 || t.included[p] {
			continue
		}
		if !separate {
			if t.included == nil {
				t.included = map[*access.Part]bool{}
			}
			t.included[p] = true
		}
		t.sizes[a] = append(t.sizes[a], make([]float64, max(0, int(p.Most)+1-len(t.sizes[a])))...)
		for i, s := range p.Strata {
			t.strata[a] = append(t.strata[a], s.ID)
			t.sizes[a][s.Class] += p.Sizes[i]
		}
	}
}

func (t *tranche) sortStrata() {
	for a := range t.strata {
		slices.Sort(t.strata[a])
		t.strata[a] = slices.Compact(t.strata[a])
	}
}

// tranchesOf lists the tranches of some groups. Without a list, the one tranche may be
// open for the groups that it has not shown.
func (r *run) tranchesOf(groups []int) (tranches []*tranche) {
	if len(r.tranches) == 1 {
		return r.tranches
	}
	listed := make([]bool, len(r.tranches))
	for _, i := range groups {
		if t := r.groups[i].tranche; !listed[t.number] {
			listed[t.number] = true
			tranches = append(tranches, t)
		}
	}
	return tranches
}

// rowsAt is about how many rows a tranche has in the sample of a depth.
func (r *run) rowsAt(t *tranche, d access.Depth) (rows float64) {
	if d == access.Unread {
		return 0
	}
	for a, arm := range r.path.Arms {
		f := arm.Family
		if arm.Cover == nil {
			rows += float64(f.Stored.RowsAt(f.Step(d)))
		}
		for class, size := range t.sizes[a] {
			rows += size * f.Reach[min(d, f.Deepest())][class]
		}
	}
	return rows
}

// rowsOf is about how many rows a look must pass over to bring some tranches from nothing to a depth.
func (r *run) rowsOf(tranches []*tranche, d access.Depth) (rows float64) {
	for _, t := range tranches {
		rows += r.rowsAt(t, d)
		if r.byGroup {
			break // they share their rows
		}
	}
	return rows
}

// rowsAdded is the same for some moves.
func (r *run) rowsAdded(moves []move) float64 { return r.rowsWithin(moves, r.deepest+1) }

// rowsWithin is rowsAdded with each move cut short at a stride.
func (r *run) rowsWithin(moves []move, stride access.Depth) (rows float64) {
	for _, m := range moves {
		added := r.rowsAt(m.tranche, min(m.to, m.tranche.depth+stride)) - r.rowsAt(m.tranche, m.tranche.depth)
		if r.byGroup {
			rows = max(rows, added)
		} else {
			rows += added
		}
	}
	return rows
}
