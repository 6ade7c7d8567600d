package access

import (
	"context"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

// A Cover says in which strata of a family each of a scan's groups can have
// rows. That is what lets a rare group be certified: a class that it cannot be
// in hides nothing from it.
type Cover struct {
	// Disjoint says that no stratum is in two parts.
	Disjoint bool
	// bound lists the scan's keys that are related to the strata.
	bound []int
	// parts has the strata for each value of those keys, by its identity.
	parts map[string]*Part
}

// A Part is some strata.
type Part struct {
	Strata []Stratum
	Sizes  []float64 // of the strata, as far as a census can apply the filter
	Rows   float64
	// Least and Most are the extreme classes of the strata.
	Least, Most catalog.Class
}

// PartOf gives the strata in which a group can have rows. It is nil if there are none.
func (c *Cover) PartOf(group census.Candidate) *Part { return c.parts[pick(group, c.bound)] }

// cover relates a family to some keys and a filter. They are related as far as
// they use the family's columns, or with probed, that census's. It is nil if
// nothing narrows the strata down.
func (f *Frame) cover(ctx context.Context, family *Family, probed []*catalog.Census, keys []plan.Key, filter []*syntax.Expr) (*Cover, error) {
	samples, columns := f.Table.samples, family.Stored.Columns
	censuses, relating := probed, probed
	if probed == nil {
		censuses, relating = samples.Censuses, []*catalog.Census{census.Of(samples.Columns, columns)}
	}
	c := &Cover{parts: map[string]*Part{}, Disjoint: probed == nil}
	asked := keysOf(columns) // and then the other bound keys
	var at []int             // where each bound key is among those
	for i, key := range keys {
		if census.Choose(relating, []plan.Key{key}, nil) == nil {
			continue
		}
		n := slices.IndexFunc(asked, func(k plan.Key) bool { return k.Expr.Equal(key.Expr) })
		if n < 0 {
			n = len(asked)
			asked = append(asked, key)
		}
		c.bound = append(c.bound, i)
		at = append(at, n)
	}
	match := census.Choose(censuses, asked, filter)
	if match == nil || len(c.bound)+census.Choose(relating, nil, filter).Applied == 0 {
		return nil, nil
	}

	strata, err := f.Table.strataOf(ctx, family)
	if err != nil {
		return nil, err
	}
	candidates, err := f.Candidates(ctx, match)
	if err != nil {
		return nil, err
	}
	for _, candidate := range candidates {
		stratum, known := strata[pick(candidate, firstFew[:len(columns)])]
		if !known {
			return nil, ErrStale
		}
		c.add(pick(candidate, at), stratum, candidate.Most)
	}
	return c, nil
}

func keysOf(columns []string) (keys []plan.Key) {
	for _, name := range columns {
		keys = append(keys, plan.Key{Expr: syntax.Col(name)})
	}
	return keys
}

func (c *Cover) add(id string, stratum Stratum, rows float64) {
	p := c.parts[id]
	if p == nil {
		p = &Part{Least: stratum.Class}
		c.parts[id] = p
	}
	p.Strata = append(p.Strata, stratum)
	p.Sizes = append(p.Sizes, rows)
	p.Rows += rows
	p.Least, p.Most = min(p.Least, stratum.Class), max(p.Most, stratum.Class)
}

var firstFew = []int{0, 1, 2, 3, 4, 5, 6, 7}

// pick is the identity of some values of a group's key.
func pick(group census.Candidate, at []int) string {
	if len(group.Key) <= len(firstFew) && slices.Equal(at, firstFew[:len(group.Key)]) {
		return group.ID
	}
	values := make([]any, len(at))
	for n, i := range at {
		values[n] = group.Key[i]
	}
	return duck.Identity(values)
}

// wantedRows is the sample of a part by which paths are compared.
const wantedRows = 2000

// cost gives the rows read to show wantedRows of every part, or half the family's cap if that is
// less. That is worthwhile if a uniform sample of a table of so many rows would read over twice as many.
func (c *Cover) cost(f *Family, tableRows float64) (rows float64, worthwhile bool) {
	smallest, wanted := tableRows, float64(min(wantedRows, f.Stored.Cap/2))
	for _, p := range c.parts {
		cost := 0.0
		for i, s := range p.Strata {
			cost += p.Sizes[i] * min(1, math.Ldexp(wanted/p.Rows, int(s.Class-p.Least)))
		}
		rows += math.Round(cost) // whole rows add in any order to the same sum
		smallest = min(smallest, p.Rows)
	}
	return rows, 2*rows < tableRows*min(1, wanted/smallest)
}

func (c *Cover) rows() (rows float64) {
	for _, p := range c.parts {
		rows += p.Rows
	}
	return rows
}

// leastRate is the lowest rate at which the family's largest sample holds the cover's rows.
func (c *Cover) leastRate(f *Family) float64 {
	rate := 1.0
	for _, p := range c.parts {
		rate = min(rate, p.Least.Rate(f.Stored.Deepest))
	}
	return rate
}
