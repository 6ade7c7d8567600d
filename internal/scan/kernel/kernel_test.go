package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnpackingUndoesPackingAtEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for size := range 33 {
		var values [Rows]uint64
		for i := range values {
			values[i] = r.Uint64N(1 << size)
		}
		width := Width(slices.Max(values[:]))
		packed := append(Pack(nil, &values, width), make([]byte, Slack)...)
		var fast, portable, picked Codes
		Unpack(&fast, packed, width, 7)
		unpackPortably(&portable, packed, width, 7)
		Pick(&picked, packed, width, 7, []uint16{3, Rows - 1})
		for i, value := range values {
			if want := uint32(value) + 7; fast[i] != want || portable[i] != want {
				t.Fatalf("width %d, row %d: got %d and %d, want %d", width, i, fast[i], portable[i], want)
			}
		}
		if picked[0] != fast[3] || picked[1] != fast[Rows-1] {
			t.Errorf("width %d: picked %v", width, picked[:2])
		}
	}
}

// agree runs two forms of a kernel on copies of a value.
func agree[T comparable, F any](t *testing.T, name string, start T, fast, portable F, run func(F, *T)) {
	t.Helper()
	a, b := start, start
	run(fast, &a)
	run(portable, &b)
	if a != b {
		t.Errorf("the forms of %s differ", name)
	}
}

func TestVectorKernelsAgreeWithPortableOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		size, n, density := 2+r.IntN(1<<r.IntN(14)), 1+r.IntN(Rows), r.Float64()*1.2
		var m Mask
		var codes, base Codes
		var xs, ys Numbers[float64]
		for row := range Rows {
			m[row/64] |= bit(r.Float64() < density) << (row % 64)
			codes[row], base[row] = uint32(r.IntN(size)), r.Uint32N(9)
			xs[row], ys[row] = float64(r.Int64N(2*MaxWhole)-MaxWhole), r.NormFloat64()
		}
		set, table, words := NewSet(size), make([]uint32, size-1), make([]int64, size-1)
		for code := range table { // the last code is beyond the tables
			table[code], words[code] = r.Uint32(), r.Int64()
			set.Add(uint32(r.IntN(size)))
		}
		lo, outside := uint32(r.IntN(size)), r.IntN(2) == 0
		hi := []uint32{lo, lo + 9, math.MaxUint32}[r.IntN(3)]

		agree(t, "Within", m, Within, withinPortably, func(f func(*Mask, *Codes, uint32, uint32, bool), m *Mask) {
			f(m, &codes, lo, hi, outside)
		})
		agree(t, "extractWord", m[0]&m[1], extractWord, extractWordPortably, func(f func(_, _ uint64) uint64, word *uint64) {
			*word = f(*word, m[0])
		})
		agree(t, "count", 0, count, countPortably, func(f func(*Mask) int, n *int) { *n = f(&m) })
		agree(t, "list", List{}, list, listPortably, func(f func(*List, *Mask) int, rows *List) { clear(rows[f(rows, &m):]) })
		agree(t, "Among", m, Among, amongPortably, func(f func(*Mask, *Codes, Set), m *Mask) { f(m, &codes, set) })
		agree(t, "Blank", codes, Blank, blankPortably, func(f func(*Codes, *Mask), c *Codes) { f(c, &m) })
		agree(t, "Compact", codes, Compact, compactPortably, func(f func(*Codes, *Mask), c *Codes) {
			f(c, &m)
			clear(c[m.Count():])
		})
		agree(t, "Combine", codes, Combine, combinePortably, func(f func(_, _, _ *Codes, _ int, _, _, _ uint32), c *Codes) {
			f(c, c, &base, n, 3, 5, uint32(2*size))
			clear(c[n:])
		})
		agree(t, "Translate", codes, Translate, translatePortably, func(f func(*Codes, int, []uint32), c *Codes) {
			f(c, n, table)
			clear(c[n:])
		})
		type integers = Numbers[int64]
		type floats = Numbers[float64]
		agree(t, "gather", integers{}, gather, gatherPortably, func(f func(*integers, *Codes, int, []int64), to *integers) {
			f(to, new(codes), n, words)
			clear(to[n:])
		})
		agree(t, "Whole", integers{}, Whole, wholePortably, func(f func(*integers, *floats, int), to *integers) {
			f(to, &xs, n)
			clear(to[n:])
		})
		agree(t, "Scale", xs, Scale, scalePortably, func(f func(*floats, *Codes, int, float64, float64), to *floats) {
			f(to, &codes, n, 25, -1000)
			clear(to[n:])
		})
		type pairs = func([]Moments, []uint32, *floats, *floats)
		agree(t, "AddPairs", [9]Moments{}, AddPairs, addPairsPortably, func(f pairs, to *[9]Moments) {
			f(to[:], base[:n-1], &xs, &ys)
		})
		var steps [Rows]uint64
		var ordinals integers
		for row := range steps {
			steps[row], ordinals[row] = r.Uint64(), r.Int64()/2*int64(1-row%2*2)
		}
		wide := (*Wide)(Pack(nil, &steps, 64))
		from, to := min(steps[0], steps[n-1]), max(steps[0], steps[n-1])
		agree(t, "WithinWide", m, WithinWide, withinWidePortably, func(f func(*Mask, *Wide, uint64, uint64), m *Mask) {
			f(m, wide, from, to)
		})
		agree(t, "unpackWide", ordinals, unpackWide, unpackWidePortably, func(f func(*integers, *Wide, int64), to *integers) {
			f(to, wide, -5)
		})
		agree(t, "Floats", xs, Floats, floatsPortably, func(f func(*floats, *integers, int), to *floats) {
			f(to, &ordinals, n)
			clear(to[n:])
		})
		agree(t, "Widen", ordinals, Widen, widenPortably, func(f func(*integers, *Codes, int, uint32, int64), to *integers) {
			f(to, &codes, n, math.MaxUint32, -5)
			clear(to[n:])
		})
		agree(t, "CompactWide", ordinals, CompactWide, compactWidePortably, func(f func(*integers, *Mask), to *integers) {
			f(to, &m)
			clear(to[m.Count():])
		})
		first, length := -r.Int64N(1<<60), 1<<20+r.Int64N(1<<42)
		for row := range ordinals { // on each side of the start of a period
			ordinals[row] = first + max(0, r.Int64N(MaxTicks/length)*length-int64(row%2))
		}
		agree(t, "Periods", codes, Periods, periodsPortably, func(f func(*Codes, *integers, int, int64, uint64), c *Codes) {
			f(c, &ordinals, n, first, uint64(length))
			clear(c[n:])
		})
		type arithmetic = func(a, b *floats, n int)
		for name, forms := range map[string][2]arithmetic{
			"Add": {Add, addPortably}, "Subtract": {Subtract, subtractPortably},
			"Multiply": {Multiply, multiplyPortably}, "Divide": {Divide, dividePortably},
		} {
			agree(t, name, xs, forms[0], forms[1], func(f arithmetic, to *floats) {
				f(to, &ys, n)
				clear(to[n:])
			})
		}
	}
}
