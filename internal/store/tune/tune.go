// Package tune chooses which stratified and keyed families to keep.
//
// It is BlinkDB's optimiser. A template is the set of columns that some queries
// filter and group by. What a template stands to gain is its weight times its
// skew, the number of its values that are rare. A candidate is a set of columns
// and a cap, and covers a template whose columns lie within its own or around
// them. The choice maximises the gain covered, within a budget and a limit on churn.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
)

const (
	// MaxColumns is the most columns that a family may be stratified by.
	MaxColumns = 4
	// Caps double from smallestCap.
	smallestCap = 1000
	// Each template and set of columns may cost a pass over the table, so only the heaviest count.
	maxTemplates, maxSets = 12, 16
)

// A Template is some columns, and the time that queries which use just those take.
type Template struct {
	Columns []string
	// Keys are the columns by which a keyed family would serve it.
	Keys   []string
	Weight float64
	// Asked says that it is a real query's, rather than a guess.
	Asked bool
	// Families is as in catalog.Template. No choice takes from the query what it read of those.
	Families map[string]catalog.Step
}

// A Proposal is a choice of families.
type Proposal struct {
	// Families are the ones to have. Those without segments are to be built.
	Families []*catalog.Family
	// Bytes is the size of each family, to have or to drop. It is a prediction for one not built.
	Bytes map[*catalog.Family]int64
	// Saving is how many times fewer rows a family reads than a uniform sample would, to show every stratum.
	Saving map[*catalog.Family]float64
	// Before and After are the share of the possible gain that is covered.
	Before, After float64
}

var identifier = regexp.MustCompile(`(?i:(^|[^a-z])(id|key|code))$|[a-z](Id|ID)$`)

// Guess makes templates for a table with no history: one for each column of low
// cardinality that has a census and looks like a label rather than a quantity.
func Guess(s *catalog.Samples) (templates []Template) {
	for _, column := range s.Columns {
		counted := slices.ContainsFunc(s.Censuses, func(c *catalog.Census) bool {
			return slices.Contains(c.Keys, duck.Column{Name: duck.Name(column.Name), Type: column.Type})
		})
		if counted && (!column.Type.Integer() || identifier.MatchString(column.Name) || numbersThings(s, column.Name)) {
			templates = append(templates, Template{Columns: []string{column.Name}, Weight: 1})
		}
	}
	return templates
}

// numbersThings reports whether an integer column counts up from about zero with few gaps.
func numbersThings(s *catalog.Samples, column string) bool {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, classes := range s.Classes {
		for _, stats := range classes {
			if ends, present := stats.Ranges[duck.Name(column)]; present {
				lo, hi = min(lo, ends[0]), max(hi, ends[1])
			}
		}
	}
	return lo >= 0 && float64(s.Distinct[column]) >= 0.8*hi
}

// normalise keeps the columns that can define strata, merges equal templates, and
// keeps the heaviest.
func normalise(s *catalog.Samples, templates []Template) []Template {
	var merged []Template
	for _, t := range templates {
		columns := slices.DeleteFunc(slices.Sorted(slices.Values(t.Columns)), func(name string) bool { return s.Distinct[name] == 0 })
		slices.SortStableFunc(columns, func(a, b string) int { return cmp.Compare(s.Distinct[b], s.Distinct[a]) })
		columns = slices.Compact(columns)
		merged = add(merged, columns[:min(len(columns), MaxColumns)], t.Weight)
	}
	return heaviest(merged, maxTemplates)
}

func add(templates []Template, columns []string, weight float64) []Template {
	if i := slices.IndexFunc(templates, func(t Template) bool { return same(t.Columns, columns) }); i >= 0 {
		templates[i].Weight += weight
	} else if len(columns) > 0 {
		templates = append(templates, Template{Columns: columns, Weight: weight})
	}
	return templates
}

func heaviest(templates []Template, n int) []Template {
	slices.SortStableFunc(templates, func(a, b Template) int { return cmp.Compare(b.Weight, a.Weight) })
	return templates[:min(n, len(templates))]
}

func same(a, b []string) bool { return block.Within(a, b) && block.Within(b, a) }

// A study measures sets of columns.
type study struct {
	*sample.Builder
	ctx     context.Context
	allowed int64
	rare    int64 // a value with fewer rows is rare
	sizes   map[string][]int64
	err     error
}

// of lists the rows of each value of the columns. It is nil if they have too many.
func (s *study) of(columns []string) []int64 {
	id := fmt.Sprintf("%q", slices.Sorted(slices.Values(columns)))
	if _, known := s.sizes[id]; !known && s.err == nil {
		sizes, err := s.Sizes(s.ctx, columns)
		if _, crowded := errors.AsType[sample.TooManyStrata](err); !crowded {
			s.err = err
		}
		s.sizes[id] = sizes
	}
	return s.sizes[id]
}

// skew counts the rare values of the columns.
func (s *study) skew(columns []string) (rare float64) {
	if s.of(columns) == nil {
		return sample.MaxStrata
	}
	for _, size := range s.of(columns) {
		rare += indicator(size < s.rare)
	}
	return rare
}

// coverage is how well a family serves a template, from 0 to 1: the share of its
// values that the family tells apart, times how much of their rows the cap keeps.
// Precision grows ever more slowly with rows, hence the logarithm.
func (s *study) coverage(f *catalog.Family, template []string) float64 {
	if f.Keyed() || !block.Within(f.Columns, template) && !block.Within(template, f.Columns) {
		return 0
	}
	var kept, all float64
	for _, size := range s.of(f.Columns) {
		kept += math.Log1p(float64(min(size, f.Cap, s.rare)) / 250)
		all += math.Log1p(float64(min(size, s.rare)) / 250)
	}
	values := cmp.Or(len(s.of(template)), 2*sample.MaxStrata)
	return min(1, float64(len(s.of(f.Columns)))/float64(values)) * kept / max(all, 1e-9)
}

// candidates lists the families that exist, and those worth considering.
func (s *study) candidates(templates []Template) []*catalog.Family {
	var sets []Template
	for _, t := range templates {
		for subset := 1; subset < 1<<len(t.Columns); subset++ {
			var columns []string
			for i, name := range t.Columns {
				if subset&(1<<i) != 0 {
					columns = append(columns, name)
				}
			}
			sets = add(sets, columns, t.Weight*s.skew(t.Columns)/float64(1+len(t.Columns)-len(columns)))
		}
	}
	families := slices.Clone(s.Samples.Families[1:])
	for _, set := range heaviest(sets, maxSets) {
		sizes := s.of(set.Columns)
		for limit := int64(smallestCap); len(sizes) > 0 && limit < 2*s.rare; limit *= 2 {
			f := &catalog.Family{Name: "by_" + strings.Join(set.Columns, "_"), Columns: set.Columns, Cap: limit}
			bytes, saving := sample.Predict(s.Samples, f, sizes)
			if bytes > s.allowed || saving < 2 {
				break
			}
			if !slices.ContainsFunc(families, func(built *catalog.Family) bool { return same(built.Columns, f.Columns) && built.Cap == f.Cap }) {
				families = append(families, f)
			}
		}
	}
	return families
}

// ErrChurn means that the families cannot be brought within the budget by so little change.
var ErrChurn = errors.New("the samples cannot be brought within the budget with so little churn")

// Choose proposes the families for some templates. churn limits the bytes built
// and dropped, as a share of those that the stratified families take now; it may
// be infinite. Pinned families stay, and so does what the templates' own answers came from.
func Choose(ctx context.Context, b *sample.Builder, templates []Template, churn float64) (*Proposal, error) {
	// Censuses taken only to measure a candidate are not kept.
	most := b.Allowed()
	allowed := most
	// Guesses take half as much of a budget that is small, where the base family needs it most.
	const ample = 4 << 20 // rows
	if float64(b.Budget) < ample*b.Samples.RowBytes && !slices.ContainsFunc(templates, func(t Template) bool { return t.Asked }) {
		allowed /= 2
	}
	// A family may come out a tenth larger than was predicted.
	allowed = max(0, min(allowed, int64(0.9*(float64(most)/sample.StratifiedShare-float64(baseBytes(b.Samples, templates))))))
	history := templates
	defer func(kept []*catalog.Census) { b.Samples.Censuses = kept }(slices.Clip(b.Samples.Censuses))
	s := &study{Builder: b, allowed: allowed, ctx: ctx, rare: max(100_000, b.Files.Rows()/1000), sizes: map[string][]int64{}}
	keys := keyShares(b.Samples, templates)
	templates = normalise(b.Samples, templates)
	families := s.withKeyed(s.candidates(templates), keys)

	proposal := &Proposal{Bytes: map[*catalog.Family]int64{}, Saving: map[*catalog.Family]float64{}}
	p := &program{budget: float64(max(1, allowed)), churn: math.Inf(1)}
	var built, pinned, forced, possible float64
	for j, f := range families {
		if s.of(f.Columns) == nil {
			return nil, cmp.Or(s.err, error(sample.TooManyStrata(f.Columns)))
		}
		proposal.Bytes[f], proposal.Saving[f] = sample.Predict(b.Samples, f, s.of(f.Columns))
		o := option{size: float64(proposal.Bytes[f]), set: j, built: len(f.Segments) > 0, forced: f.Pinned || needed(f, history)}
		if !f.Pinned {
			o.set = slices.IndexFunc(families, func(other *catalog.Family) bool { return same(other.Columns, f.Columns) && other.Key == f.Key })
		}
		p.options, built, pinned = append(p.options, o), built+o.size*indicator(o.built), pinned+o.size*indicator(f.Pinned)
		forced += o.size * indicator(o.forced)
	}
	if forced > float64(most) { // the budget has been cut
		forced = pinned
		for j, f := range families {
			p.options[j].forced = f.Pinned
		}
	}
	p.budget = max(p.budget, forced)
	if pinned > float64(most) {
		return nil, sample.OverBudget{Need: int64(pinned), Allowed: most}
	}
	if built > 0 {
		p.churn = churn * built
	}
	for _, t := range templates {
		possible += t.Weight * s.skew(t.Columns)
	}
	for _, t := range templates {
		gains := make([]float64, len(families))
		for j, f := range families {
			gains[j] = t.Weight * s.skew(t.Columns) / max(possible, 1) * s.coverage(f, t.Columns)
		}
		p.gains = append(p.gains, gains)
	}
	p.gains = append(p.gains, keyedGains(families, keys)...)
	if s.err != nil || len(families) == 0 {
		return proposal, s.err
	}

	chosen := p.solve()
	if chosen == nil {
		return nil, ErrChurn
	}
	for _, gains := range p.gains[:len(templates)] {
		var before, after float64
		for j, gain := range gains {
			before, after = max(before, gain*indicator(p.options[j].built)), max(after, gain*indicator(chosen[j]))
		}
		proposal.Before += before
		proposal.After += after
	}
	for j, f := range families {
		if !chosen[j] {
			continue
		}
		for slices.ContainsFunc(proposal.Families, func(other *catalog.Family) bool { return catalog.SameName(other.Name, f.Name) }) {
			f.Name += "_"
		}
		proposal.Families = append(proposal.Families, f)
	}
	return proposal, nil
}
