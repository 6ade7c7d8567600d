package kernel

import "unsafe"

// MaxWhole bounds the integers that the kernels hold exactly as float64.
const MaxWhole = 1 << 51

// These work on the first n values. Those that take two vectors leave their result in the first.
var (
	// Scale gives code*times + add, for codes below 2³¹ and whole numbers within MaxWhole.
	Scale = scalePortably
	// Whole converts whole numbers within MaxWhole.
	Whole    = wholePortably
	Add      = addPortably
	Subtract = subtractPortably
	Multiply = multiplyPortably
	Divide   = dividePortably
	gather   = gatherPortably
)

// LookUp gives the entries of a table for n codes. One beyond the end takes the last, and may be changed.
func LookUp[T int64 | float64](numbers *Numbers[T], codes *Codes, n int, table []T) {
	words := unsafe.Slice((*int64)(unsafe.Pointer(&table[0])), len(table))
	gather((*Numbers[int64])(unsafe.Pointer(numbers)), codes, n, words)
}

// Fill sets the first n numbers, of which there is at least one.
func Fill(numbers *Numbers[float64], n int, x float64) {
	numbers[0] = x
	for done := 1; done < n; done *= 2 {
		copy(numbers[done:n], numbers[:done])
	}
}

func gatherPortably(numbers *Numbers[int64], codes *Codes, n int, table []int64) {
	for i, code := range codes[:n] {
		numbers[i] = table[min(int(code), len(table)-1)]
	}
}

func scalePortably(numbers *Numbers[float64], codes *Codes, n int, times, add float64) {
	for i, code := range codes[:n] {
		numbers[i] = float64(code)*times + add
	}
}

func wholePortably(integers *Numbers[int64], numbers *Numbers[float64], n int) {
	for i, x := range numbers[:n] {
		integers[i] = int64(x)
	}
}

func addPortably(a, b *Numbers[float64], n int) {
	for i, x := range b[:n] {
		a[i] += x
	}
}

func subtractPortably(a, b *Numbers[float64], n int) {
	for i, x := range b[:n] {
		a[i] -= x
	}
}

func multiplyPortably(a, b *Numbers[float64], n int) {
	for i, x := range b[:n] {
		a[i] *= x
	}
}

func dividePortably(a, b *Numbers[float64], n int) {
	for i, x := range b[:n] {
		a[i] /= x
	}
}
