package access

import (
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

// The weights by which paths share the risk.
const (
	firstWeight = 8 // the cheapest path
	finerWeight = 3 // the same with a finer census
	otherWeight = 1 // each other path
	probeWeight = 0.25
)

// A Failure is what the search needs to know of a path that could not meet the goal.
type Failure struct {
	// Unseen says that a listed group showed no rows, so it may not exist at all.
	Unseen bool
	// Yield is the share of the rows read that passed the filter.
	Yield float64
}

// A Follow reads a path. It gives a Failure if another path should be tried.
type Follow func(*Path) (*Failure, error)

// An attempt names a path, so that one which has failed is not read again once a need is met.
type attempt struct {
	name, census string
	weight       float64
}

type search struct {
	frame   *Frame
	follow  Follow
	total   float64 // of the weights
	failure Failure // of all the paths so far
}

// Search follows paths until one does not fail: the cheapest first; then all again with a finer
// census, if that might rule out groups that no sample showed; then any other family that a probe
// finds rich in the rows wanted. Once the finer census or the probe's has been taken, it starts there.
func (f *Frame) Search(ctx context.Context, follow Follow) error {
	listing, err := f.findListing(ctx)
	if err != nil {
		return err
	}
	// A census that is a good part of the table takes too long to read.
	if listing != nil && len(f.Plan.Keys) > 0 && !f.Request.Timed && listing.Census.Rows > max(census.MaxValues, f.Table.Snapshot.Files.Rows()/16) {
		return ManyGroups(f.Plan.Keys, "up to", listing.Census.Rows)
	}
	paths, unrelated, err := f.paths(ctx, listing)
	if err != nil {
		return err
	}
	others := otherWeight * float64(len(paths)-1)
	s := &search{frame: f, follow: follow, total: firstWeight + others + probeWeight*float64(len(unrelated))}
	finer := f.finerCensus(listing)
	if finer != nil {
		s.total += finerWeight + others
	}

	if over, err := s.tryProbed(ctx, unrelated, false); over || err != nil {
		return err
	}
	if over, err := s.tryRelated(ctx, paths, listing, finer); over || err != nil {
		return err
	}
	richest, err := s.richest(ctx, unrelated)
	if err == nil {
		_, err = s.tryProbed(ctx, richest, true)
	}
	return err
}

// tryRelated tries some paths with their listing and then with a finer census, or if that has been taken, with it alone.
func (s *search) tryRelated(ctx context.Context, paths []Path, listing *census.Match, finer *catalog.Census) (over bool, err error) {
	f := s.frame
	refined, err := f.prompted(ctx, finer, false)
	if err != nil {
		return false, err
	}
	if refined != nil {
		return s.try(paths, census.Choose(refined, f.listed().Keys, f.listed().Filter), finerWeight)
	}
	if over, err := s.try(paths, listing, firstWeight); over || err != nil {
		return over, err
	}
	_, err = f.prompted(ctx, finer, s.failure.Unseen)
	return false, err
}

// try follows paths in turn, and reports whether the search is over. The first has the given weight.
func (s *search) try(paths []Path, listing *census.Match, weight float64) (over bool, err error) {
	r := s.frame.Request
	for i, path := range paths {
		path.Listing, path.Last = listing, i == len(paths)-1
		path.Risk = s.frame.Risk.Part(weight, s.total)
		id := attempt{name: path.Name(), weight: weight}
		if listing != nil {
			id.census = listing.Census.File
		}
		failure := r.tried[id]
		if failure == nil {
			if failure, err = s.follow(&path); failure == nil || err != nil {
				return true, err
			}
			remember(&r.tried, id, failure)
		}
		s.failure = Failure{s.failure.Unseen || failure.Unseen, max(s.failure.Yield, failure.Yield)}
		weight = otherWeight
	}
	return false, nil
}

// tryProbed tries families whose columns the scan does not use, but whose strata may go with those
// it does. A census of both must say which strata hold the scan's rows; with ask, a missing one is a need.
func (s *search) tryProbed(ctx context.Context, families []*Family, ask bool) (over bool, err error) {
	f, p := s.frame, s.frame.Plan
	for _, family := range families {
		keys := slices.Concat(p.Keys, keysOf(family.Stored.Columns))
		probed, err := f.prompted(ctx, census.Wanted(keys, p.Filter, p.Columns, f.distinct)[0], ask)
		var cover *Cover
		if probed != nil {
			cover, err = f.cover(ctx, family, probed, p.Keys, p.Filter)
		}
		if err != nil {
			return false, err
		}
		if cover == nil {
			continue
		}
		if _, worthwhile := cover.cost(family, f.Table.SampledRows()); worthwhile {
			only := Path{Arms: []Arm{{family, p.Filter, cover}}, Why: "a probe found it rich in the rows that pass the filter"}
			if over, err := s.try([]Path{only}, census.Choose(probed, p.Keys, p.Filter), probeWeight); over {
				return true, err
			}
		}
	}
	return false, nil
}

// richest reads each family's pilot, as BlinkDB does, and gives the one in which most rows pass
// the filter, if that is enough to be worth a census.
func (s *search) richest(ctx context.Context, families []*Family) (best []*Family, err error) {
	const richer = 4 // times the yield of the paths that failed
	f, most := s.frame, richer*s.failure.Yield
	if !f.Request.patient() {
		return nil, nil
	}
	for _, family := range families {
		strata, err := f.Table.strataOf(ctx, family)
		if err != nil {
			return nil, err
		}
		look := scan.Look{Span: scan.Span{From: catalog.NoRows, To: family.Stored.Pilot}}
		for id := range int32(len(strata)) {
			look.Strata = append(look.Strata, scan.Stratum{ID: id, Span: look.Span})
		}
		result, err := f.Request.Scanner.Open(&scan.Request{Source: f.widened(family.Source), Filter: f.Plan.Filter}).Scan(ctx, look)
		if err != nil {
			return nil, err
		}
		f.Request.Work.RowsRead += result.Rows
		if yield := result.Passed() / float64(result.Rows); yield > most {
			best, most = []*Family{family}, yield
		}
	}
	return best, nil
}
