package kernel

import "golang.org/x/sys/cpu"

// useAVX512 replaces the kernels that most of a pass is spent in. It must follow useAVX2.
func useAVX512() {
	if !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512VBMI2 || !cpu.X86.HasAVX512VBMI {
		return
	}
	for width := range longLayouts {
		l := &longLayouts[width]
		l.width, l.mask, l.load = width, 1<<width-1, 1<<(2*width)-1
		for i := range l.shifts {
			l.shifts[i] = uint32(i * width % 8)
			for j := range 4 {
				l.bytes[4*i+j] = uint8(i*width/8 + j)
			}
		}
	}
	Within, Compact, Combine = within512, compact512, combine512
	Unpack = func(codes *Codes, packed []byte, width int, add uint32) {
		_ = packed[Rows/8*width+Slack-1]
		unpack512(codes, &packed[0], &longLayouts[width], add)
	}
	Among = func(m *Mask, codes *Codes, set Set) {
		if len(set) == fewWords {
			amongFew512(m, codes, set)
		} else {
			amongAVX(m, codes, set)
		}
	}
	Translate = func(codes *Codes, n int, table []uint32) {
		if len(table) <= 32 {
			translateFew512(codes, n, table)
		} else {
			translateAVX(codes, n, table)
		}
	}
}

// A longLayout locates sixteen packed values.
type longLayout struct {
	bytes  [64]uint8
	shifts [16]uint32
	// load has a bit for each of their bytes.
	load  uint64
	width int
	mask  uint32
}

var longLayouts [33]longLayout

//go:noescape
func unpack512(codes *Codes, packed *byte, l *longLayout, add uint32)

//go:noescape
func within512(m *Mask, codes *Codes, lo, hi uint32, outside bool)

//go:noescape
func amongFew512(m *Mask, codes *Codes, set Set)

//go:noescape
func compact512(codes *Codes, m *Mask)

//go:noescape
func combine512(results, codes, base *Codes, n int, times, add, limit uint32)

//go:noescape
func translateFew512(codes *Codes, n int, table []uint32)
