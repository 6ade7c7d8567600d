package duck

import (
	"encoding/binary"
	"math"
	"math/big"
	"time"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// A Chunk is some rows of a result, in DuckDB's memory. It is valid only
// during the call that receives it.
type Chunk struct {
	Rows    int
	Columns []Vector
	raw     capi.DataChunk
}

// A Vector is one column of a Chunk.
type Vector struct {
	layout
	rows     int
	data     unsafe.Pointer
	validity []uint64 // nil when no row is NULL
}

// A layout says how values are stored.
type layout struct {
	logical, physical capi.Type
	scale             int // of a DECIMAL
}

func layoutOf(t capi.LogicalType) layout {
	id := capi.GetTypeId(t)
	if id == capi.TypeDecimal {
		return layout{id, capi.DecimalInternalType(t), int(capi.DecimalScale(t))}
	}
	return layout{logical: id, physical: id}
}

func (c *Chunk) point(data capi.DataChunk) {
	c.raw, c.Rows = data, int(capi.DataChunkGetSize(data))
	for i := range c.Columns {
		v, raw := &c.Columns[i], capi.DataChunkGetVector(data, capi.IdxT(i))
		v.rows, v.data, v.validity = c.Rows, capi.VectorGetData(raw), nil
		if mask := capi.VectorGetValidity(raw); mask != nil {
			v.validity = unsafe.Slice((*uint64)(mask), (c.Rows+63)/64)
		}
	}
}

// Slice views a vector's storage. T must be the Go twin of its type, and the
// entries of NULL rows are arbitrary.
func Slice[T any](v *Vector) []T { return unsafe.Slice((*T)(v.data), v.rows) }

// Null reports whether a row is NULL.
func (v *Vector) Null(row int) bool {
	return v.validity != nil && v.validity[row>>6]&(1<<(row&63)) == 0
}

// text is DuckDB's string: short ones follow the length, longer ones are pointed to.
type text struct {
	length uint32
	prefix [4]byte
	rest   uintptr
}

const maxInlineText = 12

// Bytes views a row's stored bytes. Rows with equal bytes have equal values.
func (v *Vector) Bytes(row int) []byte {
	if v.physical != capi.TypeVarchar {
		width := widths[v.physical]
		return unsafe.Slice((*byte)(unsafe.Add(v.data, row*width)), width)
	}
	t := &Slice[text](v)[row]
	if t.length <= maxInlineText {
		return unsafe.Slice(&t.prefix[0], t.length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&t.rest)), t.length)
}

// Words gives a row's value as two words, if it is short enough. Rows with equal words have equal values.
func (v *Vector) Words(row int) (words [2]uint64, short bool) {
	switch {
	case v.Null(row):
		return [2]uint64{math.MaxUint64, math.MaxUint64}, true
	case v.physical == capi.TypeVarchar:
		return Slice[[2]uint64](v)[row], Slice[text](v)[row].length <= maxInlineText
	}
	switch widths[v.physical] {
	case 1:
		words[0] = uint64(Slice[uint8](v)[row])
	case 2:
		words[0] = uint64(Slice[uint16](v)[row])
	case 4:
		words[0] = uint64(Slice[uint32](v)[row])
	case 8:
		words[0] = Slice[uint64](v)[row]
	default:
		return words, false
	}
	return words, true
}

// textBytes is the length of all the vector's text.
func (v *Vector) textBytes() (total int64) {
	if v.physical != capi.TypeVarchar {
		return 0
	}
	for row, t := range Slice[text](v) {
		if !v.Null(row) {
			total += int64(t.length)
		}
	}
	return total
}

var widths = [...]int{
	capi.TypeBoolean: 1, capi.TypeTinyInt: 1, capi.TypeUTinyInt: 1,
	capi.TypeSmallInt: 2, capi.TypeUSmallInt: 2,
	capi.TypeInteger: 4, capi.TypeUInteger: 4, capi.TypeFloat: 4, capi.TypeDate: 4,
	capi.TypeBigInt: 8, capi.TypeUBigInt: 8, capi.TypeDouble: 8,
	capi.TypeTimestamp: 8, capi.TypeTimestampTZ: 8,
	capi.TypeTimestampS: 8, capi.TypeTimestampMS: 8, capi.TypeTimestampNS: 8,
	capi.TypeHugeInt: 16, capi.TypeUHugeInt: 16,
}

// Value copies a row into Go. The vector's type must be native.
func (v *Vector) Value(row int) any {
	if v.Null(row) {
		return nil
	}
	switch v.logical {
	case capi.TypeBoolean:
		return Slice[bool](v)[row]
	case capi.TypeFloat:
		return Slice[float32](v)[row]
	case capi.TypeDouble:
		return Slice[float64](v)[row]
	case capi.TypeVarchar:
		return string(v.Bytes(row))
	case capi.TypeDecimal:
		return scaled(v.bigInteger(row), v.scale)
	case capi.TypeUBigInt, capi.TypeHugeInt, capi.TypeUHugeInt:
		return narrowest(v.bigInteger(row))
	case capi.TypeDate:
		return instant(int64(Slice[int32](v)[row]), math.MaxInt32, func(days int64) time.Time { return time.Unix(days*86400, 0).UTC() })
	case capi.TypeTimestamp, capi.TypeTimestampTZ, capi.TypeTimestampS, capi.TypeTimestampMS, capi.TypeTimestampNS:
		return instant(Slice[int64](v)[row], math.MaxInt64, v.timestamp)
	default:
		return v.integer(row)
	}
}

func (v *Vector) integer(row int) int64 {
	switch v.physical {
	case capi.TypeTinyInt:
		return int64(Slice[int8](v)[row])
	case capi.TypeSmallInt:
		return int64(Slice[int16](v)[row])
	case capi.TypeInteger:
		return int64(Slice[int32](v)[row])
	case capi.TypeBigInt:
		return Slice[int64](v)[row]
	case capi.TypeUTinyInt:
		return int64(Slice[uint8](v)[row])
	case capi.TypeUSmallInt:
		return int64(Slice[uint16](v)[row])
	case capi.TypeUInteger:
		return int64(Slice[uint32](v)[row])
	default:
		panic("duck: read a value whose type is not native")
	}
}

func (v *Vector) bigInteger(row int) *big.Int {
	switch v.physical {
	case capi.TypeUBigInt:
		return new(big.Int).SetUint64(Slice[uint64](v)[row])
	case capi.TypeHugeInt, capi.TypeUHugeInt:
		stored := v.Bytes(row)
		low, high := binary.NativeEndian.Uint64(stored), binary.NativeEndian.Uint64(stored[8:])
		n := big.NewInt(int64(high))
		if v.physical == capi.TypeUHugeInt {
			n.SetUint64(high)
		}
		return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(low))
	default:
		return big.NewInt(v.integer(row))
	}
}

func (v *Vector) timestamp(ticks int64) time.Time {
	switch v.logical {
	case capi.TypeTimestampTZ:
		return time.UnixMicro(ticks)
	case capi.TypeTimestampS:
		return time.Unix(ticks, 0).UTC()
	case capi.TypeTimestampMS:
		return time.UnixMilli(ticks).UTC()
	case capi.TypeTimestampNS:
		return time.Unix(0, ticks).UTC()
	default:
		return time.UnixMicro(ticks).UTC()
	}
}

func instant(ticks, infinity int64, toTime func(int64) time.Time) any {
	switch ticks {
	case infinity:
		return Infinity
	case -infinity:
		return MinusInfinity
	default:
		return toTime(ticks)
	}
}
