package refine

import (
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/estimator"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

const (
	// MaxGroups is the most groups that a query may have and be estimated.
	MaxGroups = 1 << 17
	// To bound a group takes as long as an exact scan of rowsPerGroup, which matters past fewGroups.
	rowsPerGroup = 1500
	fewGroups    = 1 << 12
)

const errSplit = access.Refusal("a group has both 0 and -0 as its key, and an output tells them apart")

type group struct {
	estimator.Group
	tranche *tranche
	// finished says that values has its exact aggregates. They are nil if it has no rows.
	finished bool
	values   []any
}

// estimated lists the groups as the estimator knows them.
func (r *run) estimated() []*estimator.Group {
	groups := make([]*estimator.Group, len(r.groups))
	for i, g := range r.groups {
		groups[i] = &g.Group
	}
	return groups
}

func (r *run) everyGroup() []int {
	all := make([]int, len(r.groups))
	for i := range all {
		all[i] = i
	}
	return all
}

// list makes the groups and their tranches, from the path's census and the fresh files.
func (r *run) list(ctx context.Context) error {
	f := r.frame
	fresh, err := r.readFresh(ctx)
	if err != nil {
		return err
	}
	candidates, err := r.candidates(ctx)
	if err != nil {
		return err
	}
	rows := f.Table.SampledRows()
	if len(candidates) > max(fewGroups, int(rows/rowsPerGroup)) && !r.timed() && (!r.path.Listing.Whole || !f.OnlyCounts()) {
		why := access.ManyGroups(f.Plan.Keys, "as many as", int64(len(candidates)))
		return &Open{Cause: Crowded, Listed: len(candidates), Why: string(why), Failure: access.Failure{Unseen: true}}
	}
	if f.Keyed != nil { // it draws from the fresh files too
		candidates, rows = withFresh(candidates, fresh), f.Table.Rows()
		fresh = &scan.Result{}
	}
	listed := len(f.Plan.Keys) == 0 || r.path.Listing != nil || f.Plan.PerKey != nil && f.Plan.PerKey.Groups != nil
	r.byGroup = f.Plan.Rankings != nil && listed && len(r.path.Arms) == 1 && r.path.Arms[0].Cover == nil
	r.place(candidates, rows)
	r.model = estimator.NewModel(f, r.path, r.estimated(), listed)
	r.model.Threads = r.options.Threads
	r.goal.Partial = !listed

	if err := r.absorb(fresh, estimator.Fresh, 0); err != nil {
		return err
	}
	if f.Plan.Splitting > 0 && (!listed || r.split()) {
		return errSplit
	}
	if f.Plan.Rankings != nil && listed {
		return r.startRankings()
	}
	return nil
}

// readFresh reads the files that are not sampled. Nothing can be said without them, so the deadline is an error.
func (r *run) readFresh(ctx context.Context) (*scan.Result, error) {
	if r.timed() && len(r.frame.Table.Snapshot.Fresh) > 0 {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, r.options.Deadline)
		defer cancel()
	}
	return r.frame.Fresh(ctx)
}

// candidates lists the groups that the sampled files may have, if anything does.
func (r *run) candidates(ctx context.Context) ([]census.Candidate, error) {
	p, listing, rows := r.frame.Plan, r.path.Listing, r.frame.Table.SampledRows()
	ungrouped := len(p.Keys) == 0
	totals := slices.ContainsFunc(p.Aggregates, func(a plan.Aggregate) bool { return a.Func != plan.Avg })
	switch {
	case p.PerKey != nil && listing == nil:
		var candidates []census.Candidate
		for _, key := range p.PerKey.Groups {
			candidates = append(candidates, census.Candidate{Key: key, ID: duck.Identity(key), Most: r.frame.Table.Rows()})
		}
		return candidates, nil
	case ungrouped && len(p.Filter) == 0:
		return []census.Candidate{{Least: rows, Most: rows}}, nil
	case ungrouped && (listing == nil || !listing.Whole || !totals):
		return []census.Candidate{{Most: rows}}, nil
	case listing == nil:
		return nil, nil
	}
	candidates, err := r.frame.Candidates(ctx, listing)
	if ungrouped && len(candidates) == 0 {
		candidates = []census.Candidate{{}}
	}
	return candidates, err
}

// withFresh adds the groups of the files that are not sampled to those of a census.
func withFresh(candidates []census.Candidate, fresh *scan.Result) []census.Candidate {
	candidates = slices.Clone(candidates)
	index := make(map[string]int, len(candidates))
	for i, candidate := range candidates {
		index[candidate.ID] = i
	}
	for _, g := range fresh.Groups {
		i, listed := index[g.ID]
		if !listed {
			i = len(candidates)
			candidates = append(candidates, census.Candidate{Key: g.Key, ID: g.ID})
		}
		candidates[i].Least += g.Classes[0].Rows
		candidates[i].Most += g.Classes[0].Rows
	}
	return candidates
}

// place makes a group of each candidate that the path can reach, among so many rows, and puts it in a tranche.
func (r *run) place(candidates []census.Candidate, rows float64) {
	arms, supports := r.path.Arms, access.Supports{Frame: r.frame, Path: r.path}
	parts := make([]*access.Part, len(arms))
	r.anywhere = supports.Of(parts)
	r.groups = make([]*group, 0, len(candidates))
	r.byID = make(map[string]*group, len(candidates))

	separate := len(arms) == 1 && arms[0].Cover != nil && arms[0].Cover.Disjoint
	tranches, groups := map[*access.Part]*tranche{}, make([]group, len(candidates))
	for i, candidate := range candidates {
		g := &groups[i]
		g.Key, g.Depth = candidate.Key, access.Unread
		g.Most = min(candidate.Most, r.findParts(candidate, rows, parts))
		if g.Most == 0 && len(r.frame.Plan.Keys) > 0 {
			continue
		}
		if r.frame.Plan.PerKey != nil { // a census counts the rows under its subquery
			candidate.Least = 0
		}
		g.ListedRows, g.Vouched = candidate.Most, candidate.Least > 0
		if !r.frame.PerUnit() { // a census counts rows, so it bounds units only from above
			g.Least = candidate.Least
		}
		var owner *access.Part
		if separate {
			owner = parts[0]
		}
		if tranches[owner] == nil || r.byGroup {
			tranches[owner] = r.addTranche(candidate.ID)
		}
		g.tranche, g.Support = tranches[owner], supports.Of(parts)
		g.tranche.include(parts, separate)
		r.groups = append(r.groups, g)
		r.byID[candidate.ID] = g
	}
	if len(r.tranches) == 0 {
		r.addTranche("")
	}
	for _, t := range r.tranches {
		t.sortStrata()
	}
}

// findParts sets the strata of each arm in which a candidate can be, and gives the rows that they hold.
func (r *run) findParts(candidate census.Candidate, tableRows float64, parts []*access.Part) (rows float64) {
	for a, arm := range r.path.Arms {
		if arm.Cover == nil {
			return tableRows
		}
		parts[a] = arm.Cover.PartOf(candidate)
		if parts[a] != nil {
			rows += parts[a].Rows
		}
	}
	return rows
}

// split reports whether two groups, which are in order, differ only in keys that GROUP BY does not have.
func (r *run) split() bool {
	n := r.frame.Plan.Splitting
	for i := 1; i < len(r.groups); i++ {
		if slices.CompareFunc(r.groups[i-1].Key[:n], r.groups[i].Key[:n], duck.Compare) == 0 {
			return true
		}
	}
	return false
}

// absorb merges a scan's result into the groups. Its classes start at the path's firstClass.
func (r *run) absorb(result *scan.Result, from estimator.Origin, firstClass int) error {
	before := len(r.groups)
	for _, found := range result.Groups {
		g := r.byID[found.ID]
		if g == nil && r.model.Listed && from != estimator.Fresh {
			return access.ErrStale
		} else if g == nil {
			g = r.addGroup(found)
		}
		if consistent := g.Add(found.Classes, from, firstClass); !consistent {
			return access.ErrStale
		}
	}
	if slices.ContainsFunc(r.frame.Plan.Measures, func(m plan.Measure) bool { return m.Role == plan.Binned }) {
		r.model.InParallel(len(result.Groups), func(_ *estimator.Bounder, i int) { r.byID[result.Groups[i].ID].SortBins() })
	}
	if len(r.groups) > MaxGroups {
		return access.ManyGroups(r.frame.Plan.Keys, "over", MaxGroups)
	}
	if len(r.groups) > before || from == estimator.Fresh {
		slices.SortFunc(r.groups, func(a, b *group) int { return slices.CompareFunc(a.Key, b.Key, duck.Compare) })
		r.rows = nil
	}
	return nil
}

// addGroup makes one that no census lists.
func (r *run) addGroup(found scan.Group) *group {
	g := &group{tranche: r.tranches[0]}
	g.Key, g.Support, g.Depth = found.Key, r.anywhere, g.tranche.depth
	if !r.model.Listed {
		g.Most = r.frame.Table.SampledRows()
	}
	r.groups = append(r.groups, g)
	r.byID[found.ID] = g
	return g
}
