package access

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Support is the classes of a path in which a group can have rows.
type Support struct {
	Classes []int
	// Slots has, for each of the path's classes, its place among those, or -1.
	Slots []int
	// Ranges is by measure and slot.
	Ranges [][]interval.Interval
}

// Supports finds those of one path's groups, and shares them among the groups.
type Supports struct {
	Frame *Frame
	Path  *Path
	known map[string]*Support
}

// Of finds the classes of a group with rows in these parts of the arms. A nil part is all of
// an arm that has no cover, and none of one that has.
func (all *Supports) Of(parts []*Part) *Support {
	var scratch [3 * maxBranches]byte
	id := scratch[:0]
	for _, p := range parts {
		if p == nil {
			id = append(id, 0)
		} else {
			id = append(id, 1, byte(p.Least), byte(p.Most))
		}
	}
	if s := all.known[string(id)]; s != nil {
		return s
	}
	s := &Support{Ranges: make([][]interval.Interval, len(all.Frame.Measures))}
	for a, arm := range all.Path.Arms {
		s.include(all.Frame, arm, parts[a])
	}
	remember(&all.known, string(id), s)
	return s
}

// include adds an arm's classes. A row's class is its tail class plus its stratum's, so each class
// may hold several tail classes, and has the range of them all.
func (s *Support) include(f *Frame, arm Arm, p *Part) {
	tails := f.Table.tails
	if arm.Family.Stored.Weighted {
		tails = f.keyClasses
	} else if arm.Family.Stored.Keyed() {
		s.Classes, s.Slots = []int{0}, []int{0}
		for m, ranges := range f.Measures {
			s.Ranges[m] = ranges
		}
		return
	}
	absent, top := arm.Cover != nil && p == nil, int(arm.Family.Stored.Top())
	if p == nil {
		p = &Part{}
	}
	for class := range top + 1 {
		// These tail classes can reach this class. The top class is read in full, and needs no range.
		from, to := max(0, class-int(p.Most)), min(class-int(p.Least)+1, len(tails)-1)
		occupied := from < to && slices.ContainsFunc(tails[from:to], func(c catalog.ClassStats) bool { return c.Rows > 0 })
		if absent || !occupied && class < top {
			s.Slots = append(s.Slots, -1)
			continue
		}
		s.Classes = append(s.Classes, len(s.Slots))
		s.Slots = append(s.Slots, len(s.Classes)-1)
		for m, ranges := range f.Measures {
			hull := interval.Anything
			if class < top {
				hull = interval.Null
				for _, values := range ranges[from:to] {
					hull = interval.Hull(hull, values)
				}
			}
			s.Ranges[m] = append(s.Ranges[m], hull)
		}
	}
}
