package kernel

import "unsafe"

// The kernels here add rows to the slots of an accumulator. They trust each slot to be in range, as Combine's limit ensures.

func slotOf[T any](accumulator []T, slot uint32) *T {
	first := unsafe.SliceData(accumulator)
	return (*T)(unsafe.Add(unsafe.Pointer(first), uintptr(slot)*unsafe.Sizeof(*first)))
}

// Count adds one to each slot.
func Count(counts []uint32, slots []uint32) {
	i := 0
	for ; i+4 <= len(slots); i += 4 {
		s := (*[4]uint32)(unsafe.Pointer(slotOf(slots, uint32(i))))
		*slotOf(counts, s[0])++
		*slotOf(counts, s[1])++
		*slotOf(counts, s[2])++
		*slotOf(counts, s[3])++
	}
	for _, slot := range slots[i:] {
		counts[slot]++
	}
}

// Sum adds each value to its slot.
func Sum[S int64 | float64, V uint32 | int64 | float64](sums []S, slots []uint32, values []V) {
	values = values[:len(slots)]
	i := 0
	for ; i+4 <= len(slots); i += 4 {
		s := (*[4]uint32)(unsafe.Pointer(slotOf(slots, uint32(i))))
		v := (*[4]V)(unsafe.Pointer(slotOf(values, uint32(i))))
		*slotOf(sums, s[0]) += S(v[0])
		*slotOf(sums, s[1]) += S(v[1])
		*slotOf(sums, s[2]) += S(v[2])
		*slotOf(sums, s[3]) += S(v[3])
	}
	for ; i < len(slots); i++ {
		sums[slots[i]] += S(values[i])
	}
}

// Total adds values up.
func Total[S int64 | float64, V uint32 | int64 | float64](values []V) S {
	var a, b, c, d S
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+S(values[0]), b+S(values[1]), c+S(values[2]), d+S(values[3])
	}
	for _, value := range values {
		a += S(value)
	}
	return (a + b) + (c + d)
}

// Raise lifts each slot to its value, after flipping some of the value's bits. With all of them flipped it tracks the least.
func Raise[V uint32 | uint64](greatest []V, slots []uint32, values []V, flip V) {
	values = values[:len(slots)]
	for i, slot := range slots {
		if held, value := slotOf(greatest, slot), values[i]^flip; value > *held {
			*held = value
		}
	}
}
