package commit

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Schema is a table's columns, and how to find them in its files.
type Schema struct {
	Fields []Field
	// ByID says that fields are found by their ids. In a file without any, or if it is not set, they go by their Names.
	ByID bool
}

// A Field is a column, or a part of one.
type Field struct {
	Name  string
	ID    int64
	Names []string
	// Type is DuckDB's, or else Struct, List or Map. A list has one field, and a map a key and a value.
	Type   duck.Type
	Fields []Field
	// Default, if set, is its text in the files that lack it.
	Default *string
	// Partition says that only the log has its values.
	Partition bool
}

// The kinds of nested types.
const (
	Struct duck.Type = "STRUCT"
	List   duck.Type = "LIST"
	Map    duck.Type = "MAP"
)

// MostDepth is how deep types may nest.
const MostDepth = 64

// ErrTooDeep is the error past that.
const ErrTooDeep = Unsupported("a type that nests more than 64 deep")

// Primitive gives a field of the type that a format has a name for: one of some, or one such as decimal(10, 2).
func Primitive(name string, types map[string]duck.Type) (Field, error) {
	if t, found := types[name]; found {
		return Field{Type: t}, nil
	}
	var digits, scale uint8
	_, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &digits, &scale)
	if err != nil || digits < 1 || digits > 38 || scale > digits {
		return Field{}, Unsupported(fmt.Sprintf("the type %q", name))
	}
	return Field{Type: duck.Type(fmt.Sprintf("DECIMAL(%d,%d)", digits, scale))}, nil
}

// Nest gives a field of a nested type, given the types of its parts.
func Nest(kind duck.Type, parse func(json.RawMessage) (Field, error), parts ...json.RawMessage) (field Field, err error) {
	if len(parts) == 0 {
		return field, Unsupported("a struct with no fields")
	}
	field = Field{Type: kind, Fields: make([]Field, len(parts))}
	for i := 0; i < len(parts) && err == nil; i++ {
		field.Fields[i], err = parse(parts[i])
	}
	return field, err
}

// SQL spells the field's type.
func (f Field) SQL() string {
	parts := make([]string, len(f.Fields))
	for i, part := range f.Fields {
		parts[i] = part.SQL()
		if f.Type == Struct {
			parts[i] = duck.Name(part.Name) + " " + parts[i]
		}
	}
	switch f.Type {
	case List:
		return parts[0] + "[]"
	case Struct, Map:
		return string(f.Type) + "(" + strings.Join(parts, ", ") + ")"
	default:
		return string(f.Type)
	}
}
