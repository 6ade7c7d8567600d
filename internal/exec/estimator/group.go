package estimator

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// An Origin is where rows came from, which decides how they count.
type Origin int

// The origins.
const (
	Fresh   Origin = iota // files that are not sampled
	Pilot                 // the first sample, counted as read in full
	Sampled               // later looks
)

// A Group is everything known about one value of the keys.
type Group struct {
	Key []any
	// Least and Most bound its rows in the sampled files, after the filter.
	Least, Most float64
	// ListedRows is its rows in the census, which may have applied less of the filter than Most reflects.
	ListedRows float64
	// Vouched says that the census shows it to exist.
	Vouched bool
	Support *access.Support
	// Depth is how far it has been read, and Seen the sampled rows that it has shown, the pilot's included.
	Depth access.Depth
	Seen  float64

	// fresh has the moments of each measure. pilot and sampled have them for each
	// class of the support in turn; classes past the last one seen are left off.
	fresh, pilot, sampled []stats.Moments
	pilotTotals           []stats.Moments // of each measure, over all classes
	bins                  [][]stats.Bin   // by the plan's measure, for those that have them
	unsorted              []sourcedBins   // those of a look, until they join bins
	// aims has the error allowed in each aggregate's total, or 0. See Model.Aim.
	aims      []float64
	aimedNats float64 // what each end needed when it was aimed
	// rankAims has half the resolution of each PRESERVE goal, as an error in the ranked total.
	rankAims []float64
}

// Sized reports whether the group's rows in the sampled files are counted exactly.
func (g *Group) Sized() bool { return g.Least == g.Most }

// Exists reports whether the group is known to have a row.
func (g *Group) Exists() bool { return g.Seen > 0 || g.Vouched || g.fresh != nil }

func at(moments []stats.Moments, i int) stats.Moments {
	if i < len(moments) {
		return moments[i]
	}
	return stats.Moments{}
}

// Add takes in what a scan found of the group, whose classes start at the path's firstClass. It
// reports false if that contradicts the group's support. Any bins wait for SortBins.
func (g *Group) Add(found []scan.Summary, from Origin, firstClass int) (consistent bool) {
	width := len(g.Support.Ranges)
	into := [...]*[]stats.Moments{Fresh: &g.fresh, Pilot: &g.pilot, Sampled: &g.sampled}[from]
	for _, summary := range found {
		slot := 0
		if from != Fresh {
			slot = g.Support.Slots[firstClass+int(summary.Class)]
			g.Seen += summary.Rows
		}
		if slot < 0 {
			return false
		}
		if grow := (slot+1)*width - len(*into); grow > 0 {
			*into = append(*into, make([]stats.Moments, grow)...)
		}
		moments := (*into)[slot*width:]
		moments[0].Add(stats.Repeat(1, summary.Rows))
		for i, m := range summary.Measures {
			if from != Fresh && m.N > 0 && (m.Min < g.Support.Ranges[i+1][slot].Lo || m.Max > g.Support.Ranges[i+1][slot].Hi) {
				return false
			}
			moments[i+1].Add(m)
		}
		if summary.Bins != nil {
			g.unsorted = append(g.unsorted, sourcedBins{summary.Bins, binSource(from, slot)})
		}
	}
	if from == Pilot {
		g.pilotTotals = make([]stats.Moments, width)
		for i, m := range g.pilot {
			g.pilotTotals[i%width].Add(m)
		}
	}
	return true
}

// TopRange is the range of a measure over the group's rows in its last class, which the pilot reads in full.
func (g *Group) TopRange(measure int) interval.Interval {
	if seen := at(g.pilot, (len(g.Support.Classes)-1)*len(g.Support.Ranges)+measure); seen.N > 0 {
		return interval.Of(seen.Min, seen.Max)
	}
	return interval.Null
}

// sourcedBins are a summary's, by measure, and where they came from.
type sourcedBins struct {
	byMeasure [][]stats.Bin
	source    int32
}

// binSource numbers where a group's binned values came from: 0 for fresh files, and two for each slot.
func binSource(from Origin, slot int) int32 {
	if from == Fresh {
		return 0
	}
	return int32(2*slot + int(from))
}

// SortBins merges the bins that Add has taken in.
func (g *Group) SortBins() {
	if g.bins == nil && g.unsorted != nil {
		g.bins = make([][]stats.Bin, len(g.unsorted[0].byMeasure))
	}
	for m, bins := range g.bins {
		more := 0
		for _, part := range g.unsorted {
			more += len(part.byMeasure[m])
		}
		bins = slices.Grow(bins, more)
		for _, part := range g.unsorted {
			for _, bin := range part.byMeasure[m] {
				bin.Source = part.source
				bins = append(bins, bin)
			}
		}
		g.bins[m] = stats.SortBins(bins)
	}
	g.unsorted = nil
}
