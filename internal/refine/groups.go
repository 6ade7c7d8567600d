package refine

import (
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/census"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

const (
	// MaxGroups is the most groups that a query may have and be estimated.
	MaxGroups = 1 << 17
	// To bound a group takes as long as an exact scan of rowsPerGroup, which matters past fewGroups.
	rowsPerGroup = 1500
	fewGroups    = 1 << 12
)

// errStale means that rows contradict what the catalog says of them.
var errStale = syntax.Unsupported("the samples disagree with the catalog; run `ballpark refresh --rebuild`")

// An origin is where rows came from, which decides how they count.
type origin int

const (
	freshRows   origin = iota // files that are not sampled
	pilotRows                 // the first sample, counted as read in full
	sampledRows               // later looks
)

// A group is everything known about one value of the keys.
type group struct {
	key []any
	// least and most bound its rows in the known files, after the filter.
	least, most float64
	// listedRows is its rows in the census, which may have applied less of the filter than most reflects.
	listedRows float64
	// vouched says that the census shows it to exist.
	vouched bool
	block   *block
	support *support
	// fresh has the moments of each measure. pilot and sampled have them for each
	// class of the support in turn; classes past the last one seen are left off.
	fresh, pilot, sampled []stats.Moments
	pilotTotals           []stats.Moments // of each measure, over all classes
	bins                  [][]stats.Bin   // by the plan's measure, for those that have them
	unsorted              []sourcedBins   // those of a look, until they join bins
	seen                  float64         // sampled rows, the pilot's included
	// aims has the error allowed in each aggregate's total, or 0. See run.aim.
	aims      []float64
	aimedNats float64 // what each end needed when it was aimed
	// rankAims has half the resolution of each PRESERVE goal, as an error in the ranked total.
	rankAims []float64
}

func (g *group) sized() bool  { return g.least == g.most }
func (g *group) exists() bool { return g.seen > 0 || g.vouched || g.fresh != nil }

func at(moments []stats.Moments, i int) stats.Moments {
	if i < len(moments) {
		return moments[i]
	}
	return stats.Moments{}
}

func (j *job) onlyCounts() bool {
	return !slices.ContainsFunc(j.Plan.Aggregates, func(a plan.Aggregate) bool { return !a.CountsRows() })
}

// checkGroups spares a census over a join, which is slow to take, where one key alone has too many values.
func (j *job) checkGroups(ctx context.Context) error {
	for _, key := range j.Plan.Keys {
		column, _ := catalog.FindColumn(j.Plan.Columns, key.Expr.Name)
		if key.Expr.Op != syntax.Column || j.distinct[column.Name] > 0 || j.timed() || j.Clauses.IgnoreBelow > 0 || j.joins == nil {
			continue
		}
		tag, relation, rows := "own", "("+j.snapshot.Whole()+")", j.snapshot.Files.Rows()
		if joins := j.joins.Needed(column.Name); joins != nil {
			joined := joins[len(joins)-1]
			tag, relation, rows = joined.Contents(), joined.Relation(), joined.Tables.Rows()
		}
		if rows <= 2*census.MaxValues {
			continue
		}
		if profile, err := j.profileColumn(ctx, tag, relation, rows, column); err != nil {
			return err
		} else if profile.Distinct > 2*census.MaxValues {
			return errManyGroups
		}
	}
	return nil
}

// list makes the groups, from the route's census and the fresh files.
func (r *run) list(ctx context.Context) (err error) {
	rows, ungrouped := float64(r.snapshot.Known.Rows()), len(r.Plan.Keys) == 0
	totals := slices.ContainsFunc(r.Plan.Aggregates, func(a plan.Aggregate) bool { return a.Func != plan.Avg })
	var candidates []census.Candidate
	switch {
	case ungrouped && len(r.Plan.Filter) == 0:
		candidates = []census.Candidate{{Least: rows, Most: rows}}
	case ungrouped && (r.listing == nil || !r.listing.Whole || !totals):
		candidates = []census.Candidate{{Most: rows}}
	case r.listing != nil:
		if candidates, err = r.candidates(ctx, r.listing); err != nil {
			return err
		}
		if ungrouped && len(candidates) == 0 {
			candidates = []census.Candidate{{}}
		}
	}
	if len(candidates) > max(fewGroups, int(rows/rowsPerGroup)) && !r.timed() && (!r.listing.Whole || !r.onlyCounts()) {
		return giveUp{Unsupported: errManyGroups, unseen: true}
	}
	if r.keyed != nil {
		candidates, rows = r.withUnsampled(candidates), float64(r.snapshot.Files.Rows())
	}
	r.listed, r.everything = ungrouped || r.listing != nil, r.supportOf(make([]*part, len(r.arms)))

	r.groups, r.byID = make([]*group, 0, len(candidates)), make(map[string]*group, len(candidates))
	separate := len(r.arms) == 1 && r.arms[0].cover != nil && r.arms[0].cover.disjoint
	r.byGroup = r.Plan.Rankings != nil && r.listed && len(r.arms) == 1 && r.arms[0].cover == nil
	blocks, groups, parts := map[*part]*block{}, make([]group, len(candidates)), make([]*part, len(r.arms))
	for i, candidate := range candidates {
		g, reach := &groups[i], 0.0
		for a, arm := range r.arms {
			if arm.cover == nil {
				reach = rows
			} else if parts[a] = arm.cover.parts[pick(candidate.Key, candidate.ID, arm.cover.bound)]; parts[a] != nil {
				reach += parts[a].rows
			}
		}
		if *g = (group{key: candidate.Key, least: candidate.Least, most: min(candidate.Most, reach), listedRows: candidate.Most, vouched: candidate.Least > 0}); g.most == 0 && !ungrouped {
			continue
		}
		if r.perUnit() { // a census counts rows, so it bounds units only from above
			g.least = 0
		}
		owner := parts[0]
		if !separate {
			owner = nil
		}
		if blocks[owner] == nil || r.byGroup {
			blocks[owner] = r.addBlock()
			blocks[owner].group = candidate.ID
		}
		g.block, g.support = blocks[owner], r.supportOf(parts)
		g.block.include(parts, separate)
		r.groups, r.byID[candidate.ID] = append(r.groups, g), g
	}
	if len(r.blocks) == 0 {
		r.addBlock()
	}
	for _, b := range r.blocks {
		for a := range b.strata {
			slices.Sort(b.strata[a])
			b.strata[a] = slices.Compact(b.strata[a])
		}
	}
	unsampled := r.unsampled
	if r.keyed != nil {
		unsampled = &scan.Result{}
	}
	if err := r.absorb(unsampled, freshRows, 0); err != nil {
		return err
	}
	if r.Plan.Splitting > 0 && (!r.listed || r.split()) {
		return errSplit
	}
	if r.openLedger(); r.Plan.Rankings != nil && r.listed {
		return r.startRankings()
	}
	return nil
}

var errSplit = syntax.Unsupported("a group has both 0 and -0 as its key, and an output tells them apart")

// split reports whether two groups, which are in order, differ only in keys that GROUP BY does not have.
func (r *run) split() bool {
	for i := 1; i < len(r.groups); i++ {
		if slices.CompareFunc(r.groups[i-1].key[:r.Plan.Splitting], r.groups[i].key[:r.Plan.Splitting], duck.Compare) == 0 {
			return true
		}
	}
	return false
}

// absorb merges a scan's result into the groups. Its classes start at the run's firstClass.
func (r *run) absorb(result *scan.Result, from origin, firstClass int) error {
	before, width := len(r.groups), len(r.measures)
	for _, found := range result.Groups {
		g := r.byID[found.ID]
		if g == nil {
			if r.listed && from != freshRows {
				return errStale
			}
			g = &group{key: found.Key, block: r.blocks[0], support: r.everything}
			if r.groups, r.byID[found.ID] = append(r.groups, g), g; !r.listed {
				g.most = float64(r.snapshot.Known.Rows())
			}
		}
		into := [...]*[]stats.Moments{freshRows: &g.fresh, pilotRows: &g.pilot, sampledRows: &g.sampled}[from]
		for _, summary := range found.Classes {
			slot := 0
			if from != freshRows {
				if slot, g.seen = g.support.slots[firstClass+int(summary.Class)], g.seen+summary.Rows; slot < 0 {
					return errStale
				}
			}
			if grow := (slot+1)*width - len(*into); grow > 0 {
				*into = append(*into, make([]stats.Moments, grow)...)
			}
			moments := (*into)[slot*width:]
			moments[0].Add(stats.Repeat(1, summary.Rows))
			for i, m := range summary.Measures {
				if from != freshRows && m.N > 0 && (m.Min < g.support.ranges[i+1][slot].Lo || m.Max > g.support.ranges[i+1][slot].Hi) {
					return errStale
				}
				moments[i+1].Add(m)
			}
			if summary.Bins != nil {
				g.unsorted = append(g.unsorted, sourcedBins{summary.Bins, binSource(from, slot)})
			}
		}
		if from == pilotRows {
			g.pilotTotals = make([]stats.Moments, width)
			for i, m := range g.pilot {
				g.pilotTotals[i%width].Add(m)
			}
		}
	}
	if slices.ContainsFunc(r.Plan.Measures, func(m plan.Measure) bool { return m.Role == plan.Binned }) {
		r.inParallel(len(result.Groups), func(_ *bounder, i int) { r.byID[result.Groups[i].ID].sortBins() })
	}
	if len(r.groups) > MaxGroups {
		return errManyGroups
	}
	if len(r.groups) > before || from == freshRows {
		slices.SortFunc(r.groups, func(a, b *group) int { return slices.CompareFunc(a.key, b.key, duck.Compare) })
		r.rows = nil
	}
	return nil
}
