package duck

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// A Decimal is an exact number, as its digits.
type Decimal string

// JSON is a list, struct or map, as JSON text.
type JSON string

// An Eternity is a date or timestamp beyond all others.
type Eternity string

// The two infinite dates.
const (
	Infinity      Eternity = "infinity"
	MinusInfinity Eternity = "-infinity"
)

func narrowest(n *big.Int) any {
	if n.IsInt64() {
		return n.Int64()
	}
	return Decimal(n.String())
}

func scaled(n *big.Int, scale int) Decimal {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return Decimal(new(big.Rat).SetFrac(n, unit).FloatString(scale))
}

// ToFloat gives the float64 nearest to a numeric value.
func ToFloat(value any) (x float64, numeric bool) {
	switch v := value.(type) {
	case int64:
		return float64(v), true
	case float32:
		return float64(v), true
	case float64:
		return v, true
	case Decimal:
		x, err := strconv.ParseFloat(string(v), 64)
		return x, err == nil
	default:
		return 0, false
	}
}

// FromFloat gives the value of a numeric type that is nearest to x.
func (t Type) FromFloat(x float64) any {
	_, scale, exact := t.Digits()
	switch {
	case t == Float:
		return float32(x)
	case !exact || math.IsNaN(x) || math.IsInf(x, 0):
		return x
	case t.Integer() && math.Abs(x) < math.MaxInt64:
		return int64(math.Round(x))
	default:
		return Decimal(strconv.FormatFloat(x, 'f', scale, 64))
	}
}

// Compare orders two values of one native type as DuckDB's ascending sort
// does: NaN follows every number, and NULL follows everything.
func Compare(a, b any) int {
	if ra, rb := rank(a), rank(b); ra != 0 || rb != 0 {
		return cmp.Compare(ra, rb)
	}
	switch x := a.(type) {
	case string:
		y, _ := b.(string)
		return strings.Compare(x, y)
	case time.Time:
		y, _ := b.(time.Time)
		return x.Compare(y)
	case bool:
		y, _ := b.(bool)
		return cmp.Compare(strconv.FormatBool(x), strconv.FormatBool(y))
	case int64:
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y)
		}
	}
	x, _ := ToFloat(a)
	y, _ := ToFloat(b)
	if x != y {
		return cmp.Compare(x, y)
	}
	return exactly(a).Cmp(exactly(b))
}

// rank places the values that sort outside the ordinary ones, which have rank 0.
func rank(value any) int {
	switch v := value.(type) {
	case nil:
		return 2
	case Eternity:
		if v == MinusInfinity {
			return -1
		}
		return 1
	case float32, float64:
		if x, _ := ToFloat(v); math.IsNaN(x) {
			return 1
		}
	}
	return 0
}

// exactly keeps the digits of an exact number that a float64 loses.
func exactly(value any) *big.Rat {
	r := new(big.Rat)
	switch v := value.(type) {
	case int64:
		r.SetInt64(v)
	case Decimal:
		r.SetString(string(v))
	}
	return r
}

// Identity encodes a tuple of native values. Tuples of the same types have
// the same identity exactly when GROUP BY would put them together.
func Identity(values []any) string {
	var id []byte
	text := func(tag byte, s string) {
		id = append(binary.AppendUvarint(append(id, tag), uint64(len(s))), s...)
	}
	for _, value := range values {
		switch v := value.(type) {
		case nil:
			id = append(id, 0)
		case bool:
			id = strconv.AppendBool(id, v)
		case int64:
			id = binary.AppendVarint(append(id, 'i'), v)
		case float32, float64:
			x, _ := ToFloat(v)
			text('x', strconv.FormatFloat(x+0, 'x', -1, 64)) // adding 0 turns -0 into 0
		case time.Time:
			id = binary.AppendVarint(binary.AppendVarint(append(id, 'w'), v.Unix()), int64(v.Nanosecond()))
		case string:
			text('s', v)
		case Decimal:
			text('d', string(v))
		case Eternity:
			text('e', string(v))
		case JSON:
			text('j', string(v))
		}
	}
	return string(id)
}
