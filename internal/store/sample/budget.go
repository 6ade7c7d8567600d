package sample

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// This file keeps the samples within their budget. Whatever does not fit is evicted here.

// StratifiedShare is the most that stratified and keyed families may take of what the
// censuses leave of the budget. The base family serves every other query, and has the rest.
const StratifiedShare = 0.7

// OverBudget is the error for stratified families that take more than their share.
type OverBudget struct{ Need, Allowed int64 }

func (e OverBudget) Error() string {
	return fmt.Sprintf("the stratified and keyed samples need %d bytes, and may take %d", e.Need, e.Allowed)
}

// Allowed is the bytes that stratified and keyed families may take.
func (b *Builder) Allowed() int64 {
	left := b.Budget
	for _, c := range b.Samples.Censuses {
		left -= c.Bytes
	}
	return int64(StratifiedShare * float64(max(0, left)))
}

// room is the bytes of the budget that are left, allowing for the description.
func (b *Builder) room() int64 {
	description, _ := json.Marshal(b.Samples)
	return b.Budget - b.Samples.Bytes() - int64(len(description)) - 2048
}

// Predict gives a family's size in bytes, and how many times fewer rows it reads
// than a uniform sample would, to show as much of its smallest stratum.
func Predict(samples *catalog.Samples, f *catalog.Family, sizes []int64) (bytes int64, saving float64) {
	shaped := *f
	if f.Stratified() {
		Shape(&shaped, sizes[0])
	}
	var table, read float64
	smallest := sizes[len(sizes)-1]
	for _, size := range sizes {
		table += float64(size)
		read += float64(min(size, f.Cap))
	}
	bytes = f.Bytes()
	if len(f.Segments) == 0 {
		bytes = int64(Scattering * samples.RowBytes * ExpectedRows(&shaped, shaped.Deepest, sizes, samples.TailShares()))
	}
	if f.Keyed() {
		return bytes, 0
	}
	return bytes, table * min(1, float64(f.Cap)/float64(smallest)) / read
}

// An Eviction is a family that cannot be kept.
type Eviction struct {
	Family *catalog.Family
	Why    error
}

// evict parts some families into those that fit in so many bytes, and the rest. Pinned ones are
// kept first, in their order, and then the others from the smallest up.
func evict(families []*catalog.Family, size func(*catalog.Family) int64, allowed int64) (kept []*catalog.Family, evicted []Eviction) {
	claim := func(f *catalog.Family) int64 {
		if f.Pinned {
			return -1
		}
		return size(f)
	}
	kept, used := slices.Clone(families), int64(0)
	for _, f := range slices.SortedStableFunc(slices.Values(families), func(a, b *catalog.Family) int { return cmp.Compare(claim(a), claim(b)) }) {
		if need := used + size(f); need <= allowed {
			used = need
		} else {
			evicted = append(evicted, Eviction{f, OverBudget{need, allowed}})
			kept = slices.DeleteFunc(kept, func(other *catalog.Family) bool { return other == f })
		}
	}
	return kept, evicted
}

// Fit is which of some families, built or not, should fit in what is Allowed. It keeps no census that it takes.
func (b *Builder) Fit(ctx context.Context, families []*catalog.Family) (kept []*catalog.Family, evicted []Eviction, err error) {
	allowed, predicted := b.Allowed(), map[*catalog.Family]int64{}
	defer func(censuses []*catalog.Census) { b.Samples.Censuses = censuses }(slices.Clip(b.Samples.Censuses))
	for _, f := range families {
		sizes, err := b.Sizes(ctx, f.Columns)
		if _, crowded := errors.AsType[TooManyStrata](err); crowded {
			evicted = append(evicted, Eviction{f, err})
			continue
		} else if err != nil {
			return nil, nil, err
		}
		predicted[f], _ = Predict(b.Samples, f, sizes)
		kept = append(kept, f)
	}
	kept, over := evict(kept, func(f *catalog.Family) int64 { return predicted[f] }, allowed)
	return kept, append(evicted, over...), nil
}

// ShapeToFit makes a new family small enough for what the pinned ones leave, unless its cap is fixed.
func (b *Builder) ShapeToFit(ctx context.Context, f *catalog.Family) error {
	sizes, err := b.Sizes(ctx, f.Columns)
	if err != nil {
		return err
	}
	room := b.Allowed()
	for _, other := range b.Samples.Families {
		if other.Pinned {
			room -= other.Bytes()
		}
	}
	if f.Keyed() {
		b.ShapeKeyed(f, min(room, b.Allowed()/2))
	}
	for !f.FixedCap && f.Cap >= 2*MinCap {
		if bytes, _ := Predict(b.Samples, f, sizes); bytes <= room {
			break
		}
		f.Cap /= 2
	}
	return nil
}

// keepWithinShare deals with a family that has just been written, if the families have outgrown
// their share. Its cap is halved until they fit. If it cannot be, some are evicted, which for a pinned one is an error.
func (b *Builder) keepWithinShare(ctx context.Context, f *catalog.Family) error {
	allowed := b.Allowed()
	if !f.Pinned {
		allowed += allowed / 10 // it was chosen by a prediction of its size
	}
	for !f.Base() {
		kept, evicted := evict(b.Samples.Families[1:], (*catalog.Family).Bytes, allowed)
		switch {
		case evicted == nil:
			return nil
		case !f.FixedCap && f.Pilot-f.Deepest > catalog.StepsPerLevel:
			f.Cap /= 2 // with one level fewer, every stratum keeps its class
			if err := b.cutAt(ctx, f, f.Deepest+catalog.StepsPerLevel); err != nil {
				return err
			}
		case evicted[0].Family.Pinned:
			return evicted[0].Why
		default:
			b.Samples.Families = append(b.Samples.Families[:1:1], kept...)
			return nil
		}
	}
	return nil
}

// cutAt drops a family's steps past a new deepest one.
func (b *Builder) cutAt(ctx context.Context, f *catalog.Family, deepest catalog.Step) error {
	f.Deepest = deepest
	for _, tier := range tiers(f) {
		if tier[0].Last() < deepest {
			if err := b.rewrite(ctx, f, tier, deepest); err != nil {
				return err
			}
		}
	}
	return nil
}

// trim drops the base family's deepest steps until everything fits the budget.
func (b *Builder) trim(ctx context.Context) error {
	base := b.Samples.Base()
	for b.room() < 0 {
		keep := float64(base.RowsAt(base.Deepest)) * (1 + float64(b.room())/float64(base.Bytes()))
		for base.Deepest++; base.Deepest <= base.Pilot && float64(base.RowsAt(base.Deepest)) > keep; {
			base.Deepest++
		}
		if base.Deepest > base.Pilot-catalog.StepsPerLevel {
			return ErrBudget
		}
		if err := b.cutAt(ctx, base, base.Deepest); err != nil {
			return err
		}
	}
	return nil
}
