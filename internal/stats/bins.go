package stats

import (
	"math"
	"math/bits"
)

// BucketBits is how many bits after the first the values of a bucket share, so a
// bucket spans at most 0.025% of its values. All below Tiny in size are in one.
const (
	BucketBits = 12
	Tiny       = 1e-300
)

// Bucket numbers the bucket of a value, in the order of the values.
func Bucket(x float64) int32 {
	bucket := int32(math.Float64bits(math.Abs(x)) >> (52 - BucketBits))
	switch {
	case math.Abs(x) < Tiny:
		return 0
	case x < 0:
		return -bucket
	default:
		return bucket
	}
}

// A Bin counts the values in one bucket that came from one source, and has the least and the greatest.
type Bin struct {
	Lo, Hi, N      float64
	Bucket, Source int32
}

// Add takes in more values of the bucket.
func (b *Bin) Add(other Bin) {
	b.Lo = min(b.Lo, other.Lo)
	b.Hi = max(b.Hi, other.Hi)
	b.N += other.N
}

// SortBins orders bins by bucket, and joins those with the same bucket and source.
// It is a radix sort of their places, since comparing bins took most of a query.
func SortBins(bins []Bin) []Bin {
	lowest, highest, sources := int32(math.MaxInt32), int32(math.MinInt32), int32(0)
	for i := range bins {
		lowest, highest, sources = min(lowest, bins[i].Bucket), max(highest, bins[i].Bucket), max(sources, bins[i].Source)
	}
	type entry struct {
		key   uint64
		place int
	}
	order, spare, shift := make([]entry, len(bins)), make([]entry, len(bins)), bits.Len32(uint32(sources))
	for i := range bins {
		order[i] = entry{uint64(bins[i].Bucket-lowest)<<shift | uint64(bins[i].Source), i}
	}
	width := shift + bits.Len32(uint32(highest-lowest))
	digit := min(max(bits.Len(uint(len(bins)))-1, 4), 11)
	starts := make([]int, 1<<digit+1)
	for done := 0; done < width && len(bins) > 1; done += digit {
		clear(starts)
		for _, e := range order {
			starts[1+e.key>>done&(1<<digit-1)]++
		}
		for d := 1; d < len(starts); d++ {
			starts[d] += starts[d-1]
		}
		for _, e := range order {
			next := &starts[e.key>>done&(1<<digit-1)]
			spare[*next] = e
			*next++
		}
		order, spare = spare, order
	}

	joined := make([]Bin, 0, len(bins))
	for i, e := range order {
		if i > 0 && order[i-1].key == e.key {
			joined[len(joined)-1].Add(bins[e.place])
		} else {
			joined = append(joined, bins[e.place])
		}
	}
	return joined
}
