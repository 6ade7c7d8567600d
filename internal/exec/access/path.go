package access

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

// A Path is an access path: one way to answer a scan. Its classes are those of its arms, end to end.
type Path struct {
	// Arms read disjoint rows. There are several when an OR is split.
	Arms []Arm
	// Listing lists the groups. It is nil if nothing does, or if there is just one.
	Listing *census.Match
	Risk    risk.Risk
	// Last says that no other path waits behind it.
	Last bool
	// Why says why it was chosen.
	Why string

	// cost is about how many rows it reads to give every part the same precision.
	cost float64
}

// An Arm is the rows of a family that pass a filter.
type Arm struct {
	Family *Family
	Filter []*syntax.Expr
	Cover  *Cover // nil unless the family is stratified
}

// Name names the families.
func (p *Path) Name() string {
	names := make([]string, len(p.Arms))
	for i, arm := range p.Arms {
		names[i] = arm.Family.Stored.Name
	}
	return strings.Join(slices.Compact(names), "+")
}

// String names the families, and the census that lists the groups.
func (p *Path) String() string {
	if p.Listing == nil {
		return p.Name()
	}
	return p.Name() + " with the " + syntax.Plain(census.Subject(p.Listing.Census))
}

// Deepest is the depth at which every arm is read to its end.
func (p *Path) Deepest() (deepest Depth) {
	for _, arm := range p.Arms {
		deepest = max(deepest, arm.Family.Deepest())
	}
	return deepest
}

// Designs is as Family.Designs, for the classes of all the arms.
func (p *Path) Designs() []Design {
	if len(p.Arms) == 1 {
		return p.Arms[0].Family.Designs
	}
	designs := make([]Design, p.Deepest()+Beyond+1)
	for d := range designs {
		for _, arm := range p.Arms {
			designs[d] = append(designs[d], arm.Family.Designs[min(Depth(d), arm.Family.Deepest())]...)
		}
	}
	return designs
}

// paths lists those that need no probe, cheapest first, and the families whose strata say nothing of the scan.
func (f *Frame) paths(ctx context.Context, listing *census.Match) (paths []Path, unrelated []*Family, err error) {
	t, p := f.Table, f.Plan
	if f.Keyed != nil {
		return []Path{{Arms: []Arm{{Family: f.Keyed, Filter: p.Filter}}, Why: "it holds all the rows of some values of " + f.Keyed.Stored.Key}}, nil, nil
	}
	base := Path{Arms: []Arm{{Family: t.base, Filter: p.Filter}}, Why: "it is uniform, and reads extreme values early"}
	unlisted, counted := listing == nil && len(p.Keys) > 0, listing != nil && listing.Whole && f.OnlyCounts()
	if len(t.stratified) == 0 || f.PerUnit() || f.Uniform() || unlisted || counted {
		return []Path{base}, nil, nil
	}
	for _, family := range t.stratified {
		cover, err := f.cover(ctx, family, nil, p.Keys, p.Filter)
		if err != nil {
			return nil, nil, err
		}
		if cover == nil {
			unrelated = append(unrelated, family)
		} else if cost, worthwhile := cover.cost(family, t.SampledRows()); worthwhile {
			why := "its strata, by " + strings.Join(family.Stored.Columns, ", ") + ", cover the query's groups or filter"
			paths = append(paths, Path{Arms: []Arm{{family, p.Filter, cover}}, Why: why, cost: cost})
		}
	}
	slices.SortStableFunc(paths, func(a, b Path) int { return cmp.Compare(a.cost, b.cost) })
	if len(paths) == 0 {
		if paths, err = f.splitOr(ctx); err != nil {
			return nil, nil, err
		}
	}
	if !slices.ContainsFunc(p.Filter, func(condition *syntax.Expr) bool { return census.FewValued(condition, t.samples.Distinct) }) {
		unrelated = nil
	}
	// The base family adds nothing to one that samples every stratum needed at least as densely.
	baseRate := catalog.Class(0).Rate(t.base.Stored.Deepest)
	denser := func(path Path) bool {
		return len(path.Arms) == 1 && path.Arms[0].Cover.leastRate(path.Arms[0].Family) >= baseRate
	}
	if slices.ContainsFunc(paths, denser) {
		return paths, unrelated, nil
	}
	return append(paths, base), unrelated, nil
}

// maxBranches is the most parts into which an OR is split.
const maxBranches = 4

// splitOr makes a path that reads each branch of an OR from the family that
// covers it, if families cover them all. Each branch leaves out the earlier ones' rows.
//
//	WHERE city = 'Oslo' OR customer = 7
//	WHERE city = 'Oslo'   +   WHERE customer = 7 AND (city = 'Oslo') IS NOT TRUE
func (f *Frame) splitOr(ctx context.Context) ([]Path, error) {
	for i, condition := range f.Plan.Filter {
		if condition.Op != syntax.Or || len(condition.Args) > maxBranches {
			continue
		}
		split := Path{Why: "each branch of its OR is covered by strata"}
		others, rows := slices.Delete(slices.Clone(f.Plan.Filter), i, i+1), 0.0
		for _, branch := range condition.Args {
			best, least := Arm{Filter: slices.Concat(others, branch.Conjuncts())}, math.Inf(1)
			for _, family := range f.Table.stratified {
				cover, err := f.cover(ctx, family, nil, nil, branch.Conjuncts())
				if err != nil {
					return nil, err
				}
				if cover != nil && cover.rows() < least {
					best.Family, best.Cover, least = family, cover, cover.rows()
				}
			}
			split.Arms = append(split.Arms, best)
			rows += least
			others = append(slices.Clip(others), branch.NotTrue())
		}
		if 20*rows < f.Table.SampledRows() {
			return []Path{split}, nil
		}
	}
	return nil, nil
}
