package kernel

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func init() {
	if hasAVX2 {
		useAVX2()
		useAVX512()
	}
}

func useAVX2() {
	fronts, wideFronts = [256]uint64{}, [16]uint64{}
	for width := range layouts {
		layouts[width] = layoutOf(width)
	}
	for set := range fronts {
		for row := 7; row >= 0; row-- {
			if set>>row&1 != 0 {
				fronts[set] = fronts[set]<<8 | uint64(row)
			}
		}
	}
	for set := range wideFronts {
		for row := 3; row >= 0; row-- {
			if set>>row&1 != 0 {
				wideFronts[set] = wideFronts[set]<<16 | uint64(2*row+1)<<8 | uint64(2*row)
			}
		}
	}
	Unpack, Within, Among, Blank, Compact = unpackVectors, withinAVX, amongVectors, blankAVX, compactAVX
	Combine, Translate, gather, Scale, Whole = combineAVX, translateAVX, gatherAVX, scaleAVX, wholeAVX
	Add, Subtract, Multiply, Divide = addAVX, subtractAVX, multiplyAVX, divideAVX
	WithinWide, unpackWide, Floats = withinWideAVX, unpackWideAVX, floatsAVX
	Widen, CompactWide, Periods = widenAVX, compactWideAVX, periodsVectors
	count, list, extractWord, AddPairs, Fetch = countPOPCNT, listBMI, extractWordBMI, addPairsAVX, prefetch
}

// A layout locates eight packed values, four in each half of a vector.
type layout struct {
	bytes  [32]uint8
	shifts [8]uint32
	// half is the byte from which the second half is loaded.
	half, width int
	mask        uint32
}

var (
	layouts [33]layout
	// fronts lists the bits that are set in each byte, one to a byte.
	fronts [256]uint64
	// wideFronts is fronts for four bits, each of which stands for two lanes.
	wideFronts [16]uint64
)

func layoutOf(width int) layout {
	l := layout{half: width / 2, width: width, mask: 1<<width - 1}
	for i := range l.shifts {
		start := i*width - i/4*8*l.half
		l.shifts[i] = uint32(start % 8)
		for j := range 4 {
			l.bytes[4*i+j] = uint8(start/8 + j)
		}
	}
	return l
}

func unpackVectors(codes *Codes, packed []byte, width int, add uint32) {
	_ = packed[Rows/8*width+Slack-1]
	unpackAVX(codes, &packed[0], &layouts[width], add)
}

func amongVectors(m *Mask, codes *Codes, set Set) {
	if len(set) == fewWords {
		amongFewAVX(m, codes, set)
	} else {
		amongAVX(m, codes, set)
	}
}

func periodsVectors(codes *Codes, times *Numbers[int64], n int, first int64, length uint64) {
	// Half a tick keeps each quotient clear of the whole numbers, by more than the rounding.
	periodsAVX(codes, times, n, first, float64(length)+0.5, 1/float64(length))
}

//go:noescape
func periodsAVX(codes *Codes, times *Numbers[int64], n int, first int64, add, inverse float64)

//go:noescape
func widenAVX(numbers *Numbers[int64], codes *Codes, n int, times uint32, add int64)

//go:noescape
func compactWideAVX(numbers *Numbers[int64], m *Mask)

//go:noescape
func unpackAVX(codes *Codes, packed *byte, l *layout, add uint32)

//go:noescape
func withinAVX(m *Mask, codes *Codes, lo, hi uint32, outside bool)

//go:noescape
func amongFewAVX(m *Mask, codes *Codes, set Set)

//go:noescape
func amongAVX(m *Mask, codes *Codes, set Set)

//go:noescape
func blankAVX(codes *Codes, m *Mask)

//go:noescape
func compactAVX(codes *Codes, m *Mask)

//go:noescape
func combineAVX(results, codes, base *Codes, n int, times, add, limit uint32)

//go:noescape
func translateAVX(codes *Codes, n int, table []uint32)

//go:noescape
func gatherAVX(numbers *Numbers[int64], codes *Codes, n int, table []int64)

//go:noescape
func scaleAVX(numbers *Numbers[float64], codes *Codes, n int, times, add float64)

//go:noescape
func wholeAVX(integers *Numbers[int64], numbers *Numbers[float64], n int)

//go:noescape
func addAVX(a, b *Numbers[float64], n int)

//go:noescape
func subtractAVX(a, b *Numbers[float64], n int)

//go:noescape
func multiplyAVX(a, b *Numbers[float64], n int)

//go:noescape
func divideAVX(a, b *Numbers[float64], n int)

//go:noescape
func addPairsAVX(moments []Moments, slots []uint32, xs, ys *Numbers[float64])

//go:noescape
func withinWideAVX(m *Mask, w *Wide, lo, hi uint64)

//go:noescape
func unpackWideAVX(numbers *Numbers[int64], w *Wide, add int64)

//go:noescape
func floatsAVX(numbers *Numbers[float64], ordinals *Numbers[int64], n int)

//go:noescape
func listBMI(rows *List, m *Mask) (n int)

func extractWordBMI(word, rows uint64) uint64

//go:noescape
func prefetch(packed []byte, width int, rows []uint16)

//go:noescape
func countPOPCNT(m *Mask) (n int)
