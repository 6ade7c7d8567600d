package kernel

import "unsafe"

// hugePage is the size of the pages that Large asks for.
const hugePage = 2 << 20

// Large makes a slice that is read and written at random. On huge pages that takes far fewer faults and walks of the page table.
func Large[T any](n int) []T {
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(values[0])); bytes >= hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), bytes))
	}
	return values
}
