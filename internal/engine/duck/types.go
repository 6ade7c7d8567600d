package duck

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// A Type is a SQL type, spelled as DuckDB spells it.
type Type string

// The types that Ballpark refers to by name.
const (
	Boolean     Type = "BOOLEAN"
	BigInt      Type = "BIGINT"
	Float       Type = "FLOAT"
	Double      Type = "DOUBLE"
	Varchar     Type = "VARCHAR"
	UUID        Type = "UUID"
	Date        Type = "DATE"
	Timestamp   Type = "TIMESTAMP"
	TimestampTZ Type = "TIMESTAMP WITH TIME ZONE"
	TimestampNS Type = "TIMESTAMP_NS"
)

var (
	integerTypes = map[capi.Type]Type{
		capi.TypeTinyInt: "TINYINT", capi.TypeSmallInt: "SMALLINT", capi.TypeInteger: "INTEGER",
		capi.TypeBigInt: BigInt, capi.TypeHugeInt: "HUGEINT",
		capi.TypeUTinyInt: "UTINYINT", capi.TypeUSmallInt: "USMALLINT", capi.TypeUInteger: "UINTEGER",
		capi.TypeUBigInt: "UBIGINT", capi.TypeUHugeInt: "UHUGEINT",
	}
	otherTypes = map[capi.Type]Type{
		capi.TypeBoolean: Boolean, capi.TypeFloat: Float, capi.TypeDouble: Double, capi.TypeVarchar: Varchar,
		capi.TypeDate: Date, capi.TypeTimestamp: Timestamp, capi.TypeTimestampTZ: TimestampTZ,
		capi.TypeTimestampS: "TIMESTAMP_S", capi.TypeTimestampMS: "TIMESTAMP_MS", capi.TypeTimestampNS: TimestampNS,
	}
)

// typeOf spells a native type, and returns "" for any other.
func typeOf(t capi.LogicalType) Type {
	id := capi.GetTypeId(t)
	switch {
	case id == capi.TypeDecimal:
		return Type(fmt.Sprintf("DECIMAL(%d,%d)", capi.DecimalWidth(t), capi.DecimalScale(t)))
	case id == capi.TypeVarchar && capi.LogicalTypeGetAlias(t) != "":
		return ""
	case integerTypes[id] != "":
		return integerTypes[id]
	default:
		return otherTypes[id]
	}
}

// Native reports whether values of the type have a Go form: bool; int64 for an
// integer that fits and Decimal for other exact numbers; float32 or float64;
// string; time.Time, Infinity or MinusInfinity for dates and timestamps.
func (t Type) Native() bool { return t.Numeric() || t.Temporal() || t == Boolean || t == Varchar }

// AsNative wraps an expression of this type so that its result is native.
func (t Type) AsNative(sql string) string {
	if t.Native() {
		return sql
	}
	return "CAST(" + sql + " AS VARCHAR)"
}

// Spelled reports whether a type that is not native can be grouped by its text: equal values have equal
// text, and a cast gives them back.
func (t Type) Spelled() bool {
	return t == UUID || t == "TIME" || t == "BLOB" || t.is("ENUM(") && !t.Nested()
}

// Nested reports whether values of the type hold other values.
func (t Type) Nested() bool {
	return strings.HasSuffix(string(t), "]") || t == "JSON" || t == "VARIANT" ||
		strings.HasSuffix(string(t), ")") && (t.is("STRUCT(") || t.is("MAP(") || t.is("TUPLE("))
}

// Numeric reports whether the type is an integer, a decimal or a floating-point number.
func (t Type) Numeric() bool {
	_, _, exact := t.Digits()
	return exact || t.Floating()
}

// Floating reports whether the type is FLOAT or DOUBLE.
func (t Type) Floating() bool { return t == Float || t == Double }

// Integer reports whether the type is one of the integer types.
func (t Type) Integer() bool { return integerDigits[t] > 0 }

// Categorical reports whether columns of the type can have censuses and strata.
func (t Type) Categorical() bool { return t.Integer() || t == Varchar || t == Boolean || t == Date }

// Keyable reports whether a column of the type can key a sample. Equal values have equal text.
func (t Type) Keyable() bool { return t.Categorical() || t == UUID }

// Temporal reports whether the type is a date or a timestamp.
func (t Type) Temporal() bool {
	switch t {
	case Date, Timestamp, TimestampTZ, TimestampNS, "TIMESTAMP_S", "TIMESTAMP_MS":
		return true
	default:
		return false
	}
}

var integerDigits = map[Type]int{
	"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, BigInt: 19, "HUGEINT": 39,
	"UTINYINT": 3, "USMALLINT": 5, "UINTEGER": 10, "UBIGINT": 20, "UHUGEINT": 39,
}

// Digits gives the most digits that an integer or decimal type holds, and how
// many of them follow the point.
func (t Type) Digits() (width, scale int, exact bool) {
	if !t.is("DECIMAL(") || !strings.HasSuffix(string(t), ")") {
		return integerDigits[t], 0, t.Integer()
	}
	w, s, _ := strings.Cut(string(t[len("DECIMAL("):len(t)-1]), ",")
	width, _ = strconv.Atoi(w)
	scale, _ = strconv.Atoi(s)
	return width, scale, true
}

// Range gives about the least and the greatest value of an integer or decimal type.
func (t Type) Range() (least, greatest float64) {
	width, scale, _ := t.Digits()
	bits := map[int]int{3: 8, 5: 16, 10: 32, 19: 64, 20: 64, 39: 128}[width]
	switch {
	case !t.Integer():
		greatest = math.Pow10(width-scale) - math.Pow10(-scale)
		return -greatest, greatest
	case t.is("U"):
		return 0, math.Ldexp(1, bits) - 1
	default:
		return -math.Ldexp(1, bits-1), math.Ldexp(1, bits-1) - 1
	}
}

func (t Type) is(prefix string) bool { return strings.HasPrefix(string(t), prefix) }
