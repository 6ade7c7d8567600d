package resident

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 {
		accumulate, count, within, choose = accumulateAVX, countAVX, withinAVX, chooseAVX
	}
}

//go:noescape
func accumulateAVX(slots []slot, m *mask, codes *[tileRows]uint16, numbers *[tileRows]float64)

//go:noescape
func countAVX(counts []uint32, m *mask, codes *[tileRows]uint16)

//go:noescape
func withinAVX(m *mask, numbers *[tileRows]float64, lo, hi float64)

// chooseFew is choose for codes below 128. One passes if bit code/16 of table[code%16] is set.
//
//go:noescape
func chooseFew(m *mask, codes *[tileRows]uint16, table *[16]uint8)

func chooseAVX(m *mask, codes *[tileRows]uint16, passes []uint8) {
	if len(passes) == 0 || len(passes) > 128 {
		choosePortably(m, codes, passes)
		return
	}
	var table [16]uint8
	for code, pass := range passes {
		table[code%16] |= pass << (code / 16)
	}
	chooseFew(m, codes, &table)
}
