package commit

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

func encode(t testing.TB, positions ...uint64) []byte {
	bitmap := roaring64.BitmapOf(positions...)
	bitmap.RunOptimize()
	data, err := bitmap.ToBytes()
	if err != nil {
		t.Fatal(err)
	}
	return append(binary.LittleEndian.AppendUint32(nil, vectorMagic), data...)
}

func TestAVectorMustBeAsTheLogSays(t *testing.T) {
	if got, err := DecodeVector(encode(t, 1<<20, 3), 2); err != nil || !slices.Equal(got, []uint32{3, 1 << 20}) {
		t.Errorf("got %v, %v", got, err)
	}
	for name, vector := range map[string][]byte{
		"another count": encode(t, 1), "past 32 bits": encode(t, 1, 1<<32), "cut short": encode(t, 1, 2)[:30], "another magic": encode(t, 1, 2)[1:],
	} {
		if got, err := DecodeVector(vector, 2); err == nil {
			t.Errorf("%s gave %v", name, got)
		}
	}
}

func FuzzVector(f *testing.F) {
	var dense, run []uint64
	for i := range uint64(5000) {
		dense, run = append(dense, 2*i), append(run, i)
	}
	for _, positions := range [][]uint64{nil, {0, 7, 1 << 17}, dense, run} {
		f.Add(encode(f, positions...), int64(len(positions)))
	}
	f.Fuzz(func(t *testing.T, vector []byte, count int64) {
		if inner, err := unframe(vector); err == nil && len(inner) != len(vector)-FrameBytes {
			t.Errorf("a frame of %d bytes holds %d", len(vector), len(inner))
		}
		got, err := DecodeVector(vector, count)
		if err == nil && (!slices.IsSorted(got) || int64(len(slices.Compact(got))) != count) {
			t.Errorf("%d positions are out of order, or are not %d", len(got), count)
		}
	})
}
