package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/census"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// ManyGroups is the refusal for keys that have some number of values. how qualifies the number, as "over" does.
func ManyGroups(keys []plan.Key, how string, groups int64) Refusal {
	return Refusal("before any filter or LIMIT, " + plan.Brief(keys) + " has " + how + " " +
		humanize.Comma(groups) + " values, which is more groups than a sample of this table can bound")
}

// checkGroups spares a census over a join, which is slow to take, where one key alone has too many values.
func (f *Frame) checkGroups(ctx context.Context) error {
	if f.Request.Timed || f.Request.Clauses.IgnoreBelow > 0 || f.Joins == nil {
		return nil
	}
	for i, key := range f.Plan.Keys {
		column, _ := catalog.FindColumn(f.Plan.Columns, key.Expr.Name)
		if key.Expr.Op != syntax.Column || f.distinct[column.Name] > 0 {
			continue
		}
		owner := relation{tag: "own", sql: "(" + f.Table.Snapshot.Whole() + ")", rows: f.Table.Snapshot.Files.Rows()}
		if joins := f.Joins.Needed(column.Name); joins != nil {
			owner = relationOf(joins[len(joins)-1])
		}
		if owner.rows <= 2*census.MaxValues {
			continue
		}
		profile, err := f.profileColumn(ctx, owner, column)
		if err != nil {
			return err
		}
		if profile.Distinct > 2*census.MaxValues {
			return ManyGroups(f.Plan.Keys[i:i+1], "about", profile.Distinct)
		}
	}
	return nil
}

// censuses lists those whose existence owes nothing to chance: the ones taken
// with the samples, and the ones collected because a query had none.
func (f *Frame) censuses(ctx context.Context) ([]*catalog.Census, error) {
	collected, err := f.Table.library.All(ctx)
	all := slices.Clip(f.Table.samples.Censuses)
	for _, s := range collected {
		if s.Census != nil && s.Census.File != "" && !s.Prompted && (!s.Census.Repeats || f.PerUnit()) {
			all = append(all, s.Census)
		}
	}
	return all, err
}

// listed is the scan whose keys and filter a census is to apply, or nil if none can.
func (f *Frame) listed() *plan.Scan {
	switch k := f.Plan.PerKey; {
	case k == nil:
		return f.Plan
	case len(f.Table.Snapshot.Fresh) > 0:
		return nil
	default:
		return k.Listing
	}
}

// findListing finds the census that lists the scan's groups. It is nil if the scan can do without.
func (f *Frame) findListing(ctx context.Context) (*census.Match, error) {
	censuses, err := f.censuses(ctx)
	if err != nil {
		return nil, err
	}
	p := f.listed()
	if p == nil {
		return nil, nil
	}
	keys, filter := p.Keys, p.Filter
	if match := census.Choose(censuses, keys, filter); match != nil || len(keys) == 0 || f.IgnoreBelow > 0 && f.Plan.Rankings == nil {
		return match, nil
	}
	wanted := census.Wanted(keys, filter, p.Columns, f.distinct)
	// To join every row to a large table takes far longer than a query that filters first.
	outline := f.builder().Outline(wanted[0])
	if outline != nil && 100*f.Joins.Needed(census.Subject(wanted[0])).Rows() > f.Table.Snapshot.Files.Rows() {
		wanted = slices.Insert(wanted, 0, outline)
	}
	unlisted := !f.Joins.FansOut() && (f.Keyed == nil || f.Request.Timed) // it can do without
	for _, c := range wanted {
		need := f.censusNeed(c, false)
		found, err := f.Request.statistic(ctx, need)
		switch {
		case err != nil:
			return nil, err
		case found == nil && (f.Request.patient() || !unlisted):
			return nil, f.Request.lacking(need.Subject)
		case found == nil:
			return nil, nil
		case found.Census.File != "":
			return census.Choose([]*catalog.Census{found.Census}, keys, filter), nil
		}
	}
	if f.Request.Timed && unlisted {
		return nil, nil
	}
	return nil, ManyGroups(keys, "over", min(census.MaxValues, f.Table.Snapshot.Files.Rows()/16))
}

// censusNeed is the need for a census. prompted says that sampled rows led to it.
func (f *Frame) censusNeed(wanted *catalog.Census, prompted bool) collect.Need {
	subject := census.Subject(wanted)
	need := collect.Need{Library: f.Table.library, Subject: subject, Label: syntax.Plain(subject), Rows: f.Table.Snapshot.Known.Rows()}
	for _, column := range f.Table.Snapshot.Columns {
		if strings.Contains(subject+fmt.Sprint(f.Joins.Needed(subject).On()), duck.Name(column.Name)) {
			need.Width++
		}
	}
	if prompted {
		need.Subject += ", prompted"
	}
	need.Take = func(ctx context.Context, s *catalog.Statistic, file string) error {
		s.Census, s.Prompted = wanted, prompted
		if futile, err := f.builder().MostlyDistinct(ctx, wanted); futile || err != nil {
			return err
		}
		return f.builder().TakeCensus(ctx, wanted, file)
	}
	return need
}

// finerCensus is one that would apply more of the filter than the listing does, or nil.
func (f *Frame) finerCensus(listing *census.Match) *catalog.Census {
	if listing == nil || listing.Whole || len(f.Plan.Keys) == 0 {
		return nil
	}
	p := f.listed()
	wanted := census.Wanted(p.Keys, p.Filter, p.Columns, f.distinct)[:1]
	if census.Choose(wanted, p.Keys, p.Filter).Applied <= listing.Applied && !listing.Census.Outline {
		return nil
	}
	return wanted[0]
}

// prompted finds the very census wanted, which serves only the path that was set aside for it.
// The list is nil if there is none. With ask, the error is then the need for it.
func (f *Frame) prompted(ctx context.Context, wanted *catalog.Census, ask bool) ([]*catalog.Census, error) {
	if wanted == nil {
		return nil, nil
	}
	found, err := f.Request.statistic(ctx, f.censusNeed(wanted, true))
	if _, needed := errors.AsType[*collect.Need](err); needed && !ask {
		return nil, nil
	}
	if found == nil || found.Census.File == "" {
		return nil, err
	}
	return []*catalog.Census{found.Census}, nil
}

// Candidates reads a census, once for each request.
func (f *Frame) Candidates(ctx context.Context, match *census.Match) ([]census.Candidate, error) {
	r, t, id := f.Request, f.Table, match.String()
	if known, found := r.candidates[id]; found {
		return known, nil
	}
	t.library.Use(r.Began, func(s *catalog.Statistic) bool { return s.Census == match.Census })
	candidates, err := match.Candidates(ctx, r.Scanner, site.Local{Engine: t.engine}, t.dir, t.Snapshot)
	if damage := match.Census.Seal(t.dir).Verify(); damage != nil {
		t.library.Reread() // which leaves this one out, to be collected again
		return nil, damage
	}
	if errors.Is(err, census.ErrQuarters) {
		return nil, Refusal(err.Error())
	} else if err != nil {
		return nil, err
	}
	remember(&r.candidates, id, candidates)
	return candidates, nil
}
