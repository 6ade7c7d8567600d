package duck

import (
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// An Output is one column of some rows of a Feed, for Go to fill. Each row must be given a value or made NULL.
type Output struct {
	Rows    int
	storage Storage
	vector  capi.Vector
	data    unsafe.Pointer
	valid   []uint64 // nil until a row is NULL
	// long gathers the text that is too long to lie in the rows, which have offsets into it until finish.
	long []byte
}

// Cells views an output's storage. T must be the Go twin of its type.
func Cells[T any](o *Output) []T { return unsafe.Slice((*T)(o.data), o.Rows) }

// SetNull makes a row NULL.
func (o *Output) SetNull(row int) {
	if o.valid == nil {
		capi.VectorEnsureValidityWritable(o.vector)
		o.valid = unsafe.Slice((*uint64)(capi.VectorGetValidity(o.vector)), (o.Rows+63)/64)
	}
	o.valid[row>>6] &^= 1 << (row & 63)
	if o.storage.Width == 0 {
		Cells[text](o)[row] = text{}
	}
}

// SetBytes gives a row a copy of a value, as Vector.Bytes has it.
func (o *Output) SetBytes(row int, stored []byte) {
	if width := o.storage.Width; width > 0 {
		copy(unsafe.Slice((*byte)(o.data), o.Rows*width)[row*width:][:width], stored)
		return
	}
	t := &Cells[text](o)[row]
	*t = text{length: uint32(len(stored))}
	if len(stored) <= maxInlineText {
		copy(unsafe.Slice(&t.prefix[0], maxInlineText), stored)
		return
	}
	t.prefix, t.rest = [4]byte(stored), uintptr(len(o.long))
	o.long = append(o.long, stored...)
}

// SetOrdinals gives the rows the values with some ordinals. A FLOAT takes the nearest.
func (o *Output) SetOrdinals(ordinals []int64) {
	switch s := o.storage; {
	case s.Floating && s.Width == 4:
		for i, ordinal := range ordinals {
			Cells[float32](o)[i] = float32(OrdinalFloat(ordinal))
		}
	case s.Floating:
		for i, ordinal := range ordinals {
			Cells[float64](o)[i] = OrdinalFloat(ordinal)
		}
	case s.Width == 1:
		convert(Cells[int8](o), ordinals)
	case s.Width == 2:
		convert(Cells[int16](o), ordinals)
	case s.Width == 4:
		convert(Cells[int32](o), ordinals)
	case s.Width == 8:
		copy(Cells[int64](o), ordinals)
	default:
		for i, ordinal := range ordinals {
			Cells[[2]int64](o)[i] = [2]int64{ordinal, ordinal >> 63}
		}
	}
}

// finish moves the long text to DuckDB's memory. A call into C costs more than copying a string
// does, so all of it is assigned as one string, and the rows then point into that.
func (o *Output) finish() {
	if len(o.long) == 0 {
		return
	}
	texts := Cells[text](o)
	first := texts[0]
	capi.UnsafeVectorAssignStringElementLen(o.vector, 0, o.long)
	start := texts[0].rest
	texts[0] = first
	for i := range texts {
		if texts[i].length > maxInlineText {
			texts[i].rest += start
		}
	}
}
