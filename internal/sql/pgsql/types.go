package pgsql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Type is one of Postgres's, with how DuckDB holds its values.
type Type struct {
	// Name is that of the type, or of an array's elements, in pg_type. It is blank for a type that only DuckDB has.
	Name string
	// Dims counts an array's dimensions.
	Dims int
	// Size is the declared length of a text, the digits of a numeric, or one more than those of a time's fraction. It may be 0.
	Size int

	// held and scale describe a numeric. varied says that in Postgres some of its values have a smaller scale,
	// or of JSON, that Postgres would space it otherwise.
	held   holding
	scale  int
	varied bool
	// bits is at most the width of the integer that DuckDB holds a whole number in. It is 0 for a literal.
	bits int
	// own spells a type that only DuckDB has, if it is known.
	own duck.Type
}

// A holding says how near a numeric is to Postgres's.
type holding uint8

const (
	// exactly is in an integer or a DECIMAL.
	exactly holding = iota
	// asQuotient is in a DOUBLE that is exact wherever the number is whole, or a half.
	asQuotient
	// roughly is in a DOUBLE that has 15 digits right.
	roughly
)

// mixed is the Size of a choice between texts of several.
const mixed = -1

var (
	unknown     = Type{Name: "unknown"} // of a string or a NULL that nothing has given a type
	record      = Type{Name: "record"}
	boolean     = Type{Name: "bool"}
	int4        = Type{Name: "int4", bits: 32}
	bigint      = Type{Name: "int8", bits: 64}
	float8      = Type{Name: "float8"}
	textType    = Type{Name: "text"}
	bytea       = Type{Name: "bytea"}
	date        = Type{Name: "date"}
	timestamp   = Type{Name: "timestamp"}
	timestampTZ = Type{Name: "timestamptz"}
	interval    = Type{Name: "interval"}

	whole    = Type{Name: "numeric", bits: 128}
	quotient = Type{Name: "numeric", held: asQuotient}
	rough    = Type{Name: "numeric", held: roughly}
)

// twins lists for each type of Postgres those of DuckDB's that stand for it. A value of it is held in the first.
var twins = [][]string{
	{"bool", "BOOLEAN"},
	{"int2", "SMALLINT", "TINYINT", "UTINYINT"},
	{"int4", "INTEGER", "USMALLINT"},
	{"int8", "BIGINT", "UINTEGER"},
	{"numeric", "DECIMAL", "HUGEINT", "UBIGINT", "UHUGEINT", "BIGNUM"},
	{"float4", "FLOAT"},
	{"float8", "DOUBLE"},
	{"text", "VARCHAR"},
	{"date", "DATE"},
	{"time", "TIME"},
	{"timestamp", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"},
	{"timestamptz", "TIMESTAMP WITH TIME ZONE"},
	{"interval", "INTERVAL"},
	{"uuid", "UUID"},
	{"bytea", "BLOB"},
	{"json", "JSON"},
	{"jsonb", "JSON"},
	{"varchar", "VARCHAR"}, {"bpchar", "VARCHAR"}, {"name", "VARCHAR"}, {"char", "VARCHAR"},
	{"oid", "BIGINT"}, {"regclass", "BIGINT"}, {"regtype", "BIGINT"}, {"regproc", "BIGINT"}, {"regnamespace", "BIGINT"},
	{"regrole", "BIGINT"},
}

// heldIn has the first twin of each type.
var heldIn = func() map[string]string {
	first := map[string]string{}
	for _, names := range twins {
		first[names[0]] = names[1]
	}
	return first
}()

// TypeOf gives the type that stands for one of DuckDB's.
func TypeOf(sql string) Type {
	if at := strings.LastIndexByte(sql, '['); at > 0 && strings.HasSuffix(sql, "]") {
		if element := TypeOf(sql[:at]); element.Name != "" && element.Dims == 0 && element.Name != "json" && element.Name != "bytea" {
			return element.array()
		}
		return Type{own: duck.Type(sql)}
	}
	name, _, _ := strings.Cut(sql, "(")
	i := slices.IndexFunc(twins, func(names []string) bool { return slices.Contains(names[1:], name) })
	if i < 0 {
		return Type{own: duck.Type(sql)}
	}
	t, own := Type{Name: twins[i][0]}, duck.Type(sql)
	if digits, scale, exact := own.Digits(); exact && !own.Integer() {
		t.Size, t.scale, t.bits = digits, scale, 128
	} else if exact && sql[0] != 'U' {
		t.bits = 8 * own.Storage().Width
	} else if exact {
		t.bits = 1 // so that it is widened before any arithmetic
	}
	return t
}

// Named gives a type by its name in pg_type, with [] for an array. It is the zero Type if there is none.
func Named(name string) Type {
	if element, isArray := strings.CutSuffix(name, "[]"); isArray {
		return Named(element).array()
	} else if heldIn[name] == "" {
		return Type{}
	} else if name == "numeric" {
		return rough
	}
	t := Type{Name: name}
	t.bits = t.nominalBits()
	return t
}

// Scale gives the digits after the point of a numeric that has a Size.
func (t Type) Scale() int { return t.scale }

// Spelling names a type of DuckDB's that holds any value of this one. It is blank if that is not known.
func (t Type) Spelling() string {
	switch {
	case t.Name == "":
		return string(t.own)
	case t.Dims > 0:
		return t.element().Spelling() + "[]"
	case t.Name != "numeric":
		return heldIn[t.Name]
	case t.held != exactly:
		return "DOUBLE"
	default:
		return fmt.Sprintf("DECIMAL(%d,%d)", min(cmp.Or(t.Size, maxDigits), maxDigits), t.scale)
	}
}

func (t Type) array() Type {
	if t.Name == "" || t.Name == "record" {
		return Type{}
	}
	t = t.settled()
	t.Dims++
	return t
}

func (t Type) element() Type {
	t.Dims--
	return t
}

// settled is the type, or text if nothing has decided it.
func (t Type) settled() Type {
	if t == unknown {
		return textType
	}
	return t
}

// is reports whether the type has one of the names, and is no array.
func (t Type) is(names ...string) bool { return t.Dims == 0 && slices.Contains(names, t.Name) }

func (t Type) isReference() bool { return t.Dims == 0 && strings.HasPrefix(t.Name, "reg") }
func (t Type) isInteger() bool   { return t.is("int2", "int4", "int8", "oid") || t.isReference() }
func (t Type) isFloat() bool     { return t.is("float4", "float8") }
func (t Type) isNumber() bool    { return t.isInteger() || t.isFloat() || t.is("numeric") }
func (t Type) isText() bool      { return t.is("text", "varchar", "bpchar", "name", "char") }
func (t Type) isInstant() bool   { return t.is("date", "timestamp", "timestamptz") }

// isExact reports whether the type is a number that DuckDB holds with every digit, and isWhole whether it also has no fraction.
func (t Type) isExact() bool { return t.isInteger() || t.is("numeric") && t.held == exactly }
func (t Type) isWhole() bool { return t.isExact() && t.scale == 0 }

func (t Type) nominalBits() int {
	switch {
	case t.is("int2"):
		return 16
	case t.is("int4"):
		return 32
	case t.isInteger():
		return 64
	case t.is("numeric"):
		return 128
	default:
		return 0
	}
}

// ladders list the types that convert to each other unasked, each to those after it.
var ladders = [][]string{
	{"int2", "int4", "int8", "oid", "regclass", "regtype", "regproc", "regnamespace", "regrole", "numeric", "float4", "float8"},
	{"char", "name", "bpchar", "varchar", "text"},
	{"date", "timestamp", "timestamptz"},
}

// common gives the type that values of two types take when they meet, as in a CASE. It is the zero Type if there is none.
func common(a, b Type) Type {
	switch {
	case a == unknown || a == b:
		return b
	case b == unknown:
		return a
	case a.Dims != b.Dims:
		return Type{}
	case a.Dims > 0:
		return common(a.element(), b.element()).array()
	}
	t := Type{Name: a.Name}
	if a.Name != b.Name {
		i := slices.IndexFunc(ladders, func(names []string) bool { return a.is(names...) && b.is(names...) })
		if i < 0 {
			return Type{}
		}
		t.Name = ladders[i][max(slices.Index(ladders[i], a.Name), slices.Index(ladders[i], b.Name))]
	}
	if t.isInteger() || t.is("numeric") {
		t.held, t.scale, t.bits = max(a.held, b.held), max(a.scale, b.scale), max(a.bits, b.bits)
	}
	t.varied = a.varied || b.varied || a.scale != b.scale
	if t.is("bpchar") {
		t.Size = mixed
	}
	return t
}

// aliases has the other names of types.
var aliases = map[string]string{
	"boolean": "bool", "smallint": "int2", "int": "int4", "integer": "int4", "bigint": "int8", "decimal": "numeric",
	"dec": "numeric", "real": "float4", "float": "float8", "double": "float8", "character": "bpchar", "char": "bpchar",
	"nchar": "bpchar", "int2vector": "int2[]", "oidvector": "oid[]", "xid": "oid", "regprocedure": "regproc",
	"sql_identifier": "name", "character_data": "varchar", "cardinal_number": "int4",
}

// maxPadding is the longest char(n). A server pads its values as it sends them, past its limit on a result.
const maxPadding = 4096

// refusedTypes are those whose twins in DuckDB behave otherwise.
var refusedTypes = set("bit varbit timetz")

// startsType reports whether a word may name a type of Postgres.
func startsType(word string) bool {
	return heldIn[word] != "" || aliases[word] != "" || refusedTypes[word]
}

// typeName reads one. It gives DuckDB's spelling too, for a type that Postgres lacks.
func (t *translator) typeName() (_ Type, own string) {
	if t.peek(1).word == "." && (t.peek(0).name() == "pg_catalog" || t.peek(0).name() == "information_schema") {
		t.at += 2
	}
	first, k := t.at, t.peek(0)
	name := t.identifier()
	if k.kind == wordToken || name != "char" {
		name = cmp.Or(aliases[name], name)
	}
	if name == "float8" {
		t.accept("precision")
	} else if name == "bpchar" && t.accept("varying") {
		name = "varchar"
	}
	to := Named(name)
	if to.Name == "" && t.sees("(") {
		t.bracketed()
	} else if to.Name != "" {
		to = t.modified(to, k.word)
	}
	if refusedTypes[name] || name == "time" && t.sees("with", "time", "zone") {
		t.refuse("the type %s", cmp.Or(map[string]string{"time": "time with time zone"}[name], name))
	}
	if to.is("interval") && intervalFields[t.peek(0).word] || to.is("bpchar") && to.Size > maxPadding {
		t.refuse("an interval type with a field, or a char longer than %d", maxPadding)
	}
	if to.is("time", "timestamp") && !t.accept("without", "time", "zone") && t.accept("with", "time", "zone") {
		to.Name = "timestamptz"
	}
	for t.sees("[") || t.accept("array") {
		if t.sees("[") {
			t.bracketed()
		}
		to = to.array()
	}
	if to.Name == "" {
		return to, t.verbatim(first, t.at)
	}
	return to, ""
}

// modified reads the numbers in brackets after a type that was written as a word.
func (t *translator) modified(to Type, word string) Type {
	if to.is("bpchar") && word != "bpchar" {
		to.Size = 1
	}
	if !t.accept("(") {
		return to
	}
	var numbers []int
	t.each(func() {
		n, err := strconv.Atoi(t.peek(0).text)
		t.check(err == nil && t.peek(0).kind == numberToken)
		numbers = append(numbers, n)
		t.at++
	})
	t.expect(")")
	switch {
	case word == "float" && numbers[0] <= 24:
		to.Name = "float4"
	case to.is("numeric"):
		to = Type{Name: "numeric", Size: numbers[0], scale: append(numbers, 0)[1], bits: 128}
	case to.isText():
		to.Size = numbers[0]
	case to.is("time", "timestamp", "timestamptz", "interval") && numbers[0] < 6:
		to.Size = numbers[0] + 1
	}
	return to
}
