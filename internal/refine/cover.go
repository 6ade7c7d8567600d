package refine

import (
	"context"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/census"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// A cover says in which strata of a family each of a query's groups can have
// rows. That is what lets a rare group be certified: a class that it cannot be
// in hides nothing from it.
type cover struct {
	// bound lists the query's keys that are related to the strata.
	bound []int
	// parts has the strata for each value of those keys, by its identity.
	parts map[string]*part
	// disjoint says that no stratum is in two parts.
	disjoint bool
}

// A part is some strata.
type part struct {
	strata []stratum
	sizes  []float64 // of the strata, as far as a census can apply the filter
	rows   float64
	// least and most are the extreme classes of the strata.
	least, most catalog.Class
	owner       *block // the last one that included it
}

// cover relates a family to some keys and a filter. They are related as far as
// they use the family's columns, or with probed, that census's. It is nil if
// nothing narrows the strata down.
func (j *job) cover(ctx context.Context, f *family, probed []*catalog.Census, keys []plan.Key, filter []*syntax.Expr) (*cover, error) {
	censuses, relating := probed, probed
	if probed == nil {
		censuses, relating = j.samples.Censuses, []*catalog.Census{census.Of(j.samples.Columns, f.Columns)}
	}
	c := &cover{parts: map[string]*part{}, disjoint: probed == nil}
	var asked []plan.Key // the family's columns, then the other bound keys
	for _, name := range f.Columns {
		asked = append(asked, plan.Key{Expr: syntax.Col(name)})
	}
	var at []int // where each bound key is among those
	for i, key := range keys {
		if census.Choose(relating, []plan.Key{key}, nil) == nil {
			continue
		}
		n := slices.IndexFunc(asked, func(k plan.Key) bool { return k.Expr.Equal(key.Expr) })
		if n < 0 {
			n, asked = len(asked), append(asked, key)
		}
		c.bound, at = append(c.bound, i), append(at, n)
	}
	match := census.Choose(censuses, asked, filter)
	if match == nil || len(c.bound)+census.Choose(relating, nil, filter).Applied == 0 {
		return nil, nil
	}

	strata, err := j.strataOf(ctx, f)
	if err != nil {
		return nil, err
	}
	candidates, err := j.candidates(ctx, match)
	if err != nil {
		return nil, err
	}
	for _, candidate := range candidates {
		s, known := strata[pick(candidate.Key, candidate.ID, firstFew[:len(f.Columns)])]
		if !known {
			return nil, errStale
		}
		id := pick(candidate.Key, candidate.ID, at)
		p := c.parts[id]
		if p == nil {
			p = &part{least: s.class}
			c.parts[id] = p
		}
		p.strata, p.sizes, p.rows = append(p.strata, s), append(p.sizes, candidate.Most), p.rows+candidate.Most
		p.least, p.most = min(p.least, s.class), max(p.most, s.class)
	}
	return c, nil
}

var firstFew = []int{0, 1, 2, 3, 4, 5, 6, 7}

// pick is the identity of some values of a key whose own identity is id.
func pick(key []any, id string, at []int) string {
	if len(key) <= len(firstFew) && slices.Equal(at, firstFew[:len(key)]) {
		return id
	}
	values := make([]any, len(at))
	for n, i := range at {
		values[n] = key[i]
	}
	return duck.Identity(values)
}

// candidates reads a census, once for each job.
func (j *job) candidates(ctx context.Context, match *census.Match) ([]census.Candidate, error) {
	id := match.String()
	if known, found := j.counted[id]; found {
		return known, nil
	}
	j.lessons.use(j.Began, func(lesson *catalog.Lesson) bool { return lesson.Census == match.Census })
	candidates, err := match.Candidates(ctx, j.Scanner, j.dir, j.snapshot)
	if damage := match.Census.Seal(j.dir).Verify(); damage != nil {
		j.lessons.reread() // which leaves this one out, to be learned again
		return nil, damage
	}
	if err == nil {
		j.counted[id] = candidates
	}
	return candidates, err
}

// wantedRows is the sample of a part by which routes are compared.
const wantedRows = 2000

// costs gives the rows read to show wantedRows of every part, or half the
// family's cap if that is less: from the family, and from a uniform sample of a table of so many rows.
func (c *cover) costs(f *family, tableRows float64) (stratified, uniform float64) {
	smallest, wanted := tableRows, float64(min(wantedRows, f.Cap/2))
	for _, p := range c.parts {
		cost := 0.0
		for i, s := range p.strata {
			cost += p.sizes[i] * min(1, math.Ldexp(wanted/p.rows, int(s.class-p.least)))
		}
		// Whole rows add in any order to the same sum.
		stratified, smallest = stratified+math.Round(cost), min(smallest, p.rows)
	}
	return stratified, tableRows * min(1, wanted/smallest)
}

// maxBranches is the most parts into which an OR is split.
const maxBranches = 4

// splitOr makes a route that reads each branch of an OR from the family that
// covers it, if families cover them all. Each branch leaves out the earlier ones' rows.
//
//	WHERE city = 'Oslo' OR customer = 7
//	WHERE city = 'Oslo'   +   WHERE customer = 7 AND (city = 'Oslo') IS NOT TRUE
func (j *job) splitOr(ctx context.Context) ([]route, error) {
	for i, condition := range j.Plan.Filter {
		if condition.Op != syntax.Or || len(condition.Args) > maxBranches {
			continue
		}
		split := route{why: "each branch of its OR is covered by strata"}
		others, rows := slices.Delete(slices.Clone(j.Plan.Filter), i, i+1), 0.0
		for _, branch := range condition.Args {
			best, least := arm{filter: slices.Concat(others, branch.Conjuncts())}, math.Inf(1)
			for _, f := range j.families[1:] {
				cover, err := j.cover(ctx, f, nil, nil, branch.Conjuncts())
				if err != nil {
					return nil, err
				}
				if cover != nil && cover.rows() < least {
					best.family, best.cover, least = f, cover, cover.rows()
				}
			}
			split.arms, rows = append(split.arms, best), rows+least
			others = append(slices.Clip(others), branch.NotTrue())
		}
		if 20*rows < float64(j.snapshot.Known.Rows()) {
			return []route{split}, nil
		}
	}
	return nil, nil
}

func (c *cover) rows() (rows float64) {
	for _, p := range c.parts {
		rows += p.rows
	}
	return rows
}

// leastRate is the lowest rate at which the family's largest sample holds the cover's rows.
func (c *cover) leastRate(f *family) float64 {
	rate := 1.0
	for _, p := range c.parts {
		rate = min(rate, p.least.Rate(f.Deepest))
	}
	return rate
}
