package iceberg

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
)

var errSchema = errors.New("its schema is malformed")

var primitives = map[string]duck.Type{
	"boolean": duck.Boolean, "int": "INTEGER", "long": duck.BigInt, "float": duck.Float, "double": duck.Double,
	"date": duck.Date, "time": "TIME", "timestamp": duck.Timestamp, "timestamptz": duck.TimestampTZ,
	"timestamp_ns": "TIMESTAMP_NS", "string": duck.Varchar, "uuid": "UUID", "binary": "BLOB", "unknown": "INTEGER",
}

// A nested is a type that is written as an object. A schema is one too.
type nested struct {
	Type                string
	SchemaID            int64 `json:"schema-id"`
	Element, Key, Value json.RawMessage
	Fields              []struct {
		ID      int64
		Name    string
		Type    json.RawMessage
		Default json.RawMessage `json:"initial-default"`
	}
}

// A mappedName says what a field is called in the files that have no ids.
type mappedName struct {
	ID     *int64 `json:"field-id"`
	Names  []string
	Fields []mappedName
}

func collectNames(into map[int64][]string, mapped []mappedName) {
	for _, m := range mapped {
		if m.ID != nil {
			into[*m.ID] = m.Names
		}
		collectNames(into, m.Fields)
	}
}

func (m *metadata) schema() (schema commit.Schema, err error) {
	text := m.Schema
	if at := slices.IndexFunc(m.Schemas, func(text json.RawMessage) bool {
		var n nested
		return json.Unmarshal(text, &n) == nil && n.SchemaID == m.SchemaID
	}); at >= 0 {
		text = m.Schemas[at]
	}
	var mapped []mappedName
	if mapping, found := m.Properties["schema.name-mapping.default"]; found && json.Unmarshal([]byte(mapping), &mapped) != nil {
		return schema, errors.New("its mapping of names is malformed")
	}
	names := map[int64][]string{}
	collectNames(names, mapped)
	root, err := parseType(text, names, 0)
	if err == nil && root.Type != commit.Struct {
		err = errSchema
	}
	return commit.Schema{Fields: root.Fields, ByID: true}, err
}

// parseType gives a field with no name.
func parseType(text json.RawMessage, names map[int64][]string, depth int) (field commit.Field, err error) {
	var name string
	var n nested
	switch {
	case depth > commit.MostDepth:
		return field, commit.ErrTooDeep
	case json.Unmarshal(text, &name) == nil && strings.HasPrefix(name, "fixed["):
		return commit.Primitive("binary", primitives)
	case name != "":
		return commit.Primitive(name, primitives)
	case json.Unmarshal(text, &n) != nil:
		return field, errSchema
	}
	parse := func(part json.RawMessage) (commit.Field, error) { return parseType(part, names, depth+1) }
	switch n.Type {
	case "list":
		return commit.Nest(commit.List, parse, n.Element)
	case "map":
		return commit.Nest(commit.Map, parse, n.Key, n.Value)
	}
	var parts []json.RawMessage
	for _, f := range n.Fields {
		parts = append(parts, f.Type)
	}
	if field, err = commit.Nest(commit.Struct, parse, parts...); err != nil {
		return field, err
	}
	for i, f := range n.Fields {
		inner := &field.Fields[i]
		inner.Name, inner.ID, inner.Names = f.Name, f.ID, names[f.ID]
		if inner.Default, err = defaultOf(*inner, f.Default); err != nil {
			return field, err
		}
	}
	return field, nil
}

// defaultOf gives an initial default as text that DuckDB casts to the field's type. It is nil for none.
func defaultOf(field commit.Field, value json.RawMessage) (*string, error) {
	text := string(value)
	if text == "" || text == "null" {
		return nil, nil
	}
	_ = json.Unmarshal(value, &text) // a number or a boolean is its own text
	if field.Type != "BLOB" && field.Fields == nil {
		return &text, nil
	}
	if bytes, err := hex.DecodeString(text); err == nil && len(bytes) > 0 {
		return new(blobText(bytes)), nil
	}
	return nil, commit.Unsupported(fmt.Sprintf("a default value for %s, which is %s", field.Name, field.SQL()))
}

func blobText(bytes []byte) string {
	var text strings.Builder
	for _, b := range bytes {
		fmt.Fprintf(&text, `\x%02X`, b)
	}
	return text.String()
}

// partitionText gives a value of a manifest as text that DuckDB casts to a column's type.
func partitionText(column commit.Field, value any) (string, error) {
	switch v := value.(type) {
	case string, bool:
		return fmt.Sprint(v), nil
	case int32, int64, float32, float64:
		if column.Type.Numeric() {
			return fmt.Sprint(v), nil
		}
	case *big.Rat:
		_, scale, _ := column.Type.Digits()
		return v.FloatString(scale), nil
	case time.Duration:
		return time.Time{}.Add(v).Format("15:04:05.999999"), nil
	case time.Time:
		if column.Type == duck.Date {
			return v.Format(time.DateOnly), nil
		}
		return v.UTC().Format(time.RFC3339Nano), nil
	case [16]byte:
		if column.Type == duck.UUID {
			return hex.EncodeToString(v[:]), nil
		}
	case []byte:
		if column.Type == "BLOB" && len(v) > 0 {
			return blobText(v), nil
		}
	}
	return "", commit.Unsupported(fmt.Sprintf("a partition value for %s that is stored as %T, and that a file lacks", column.Name, value))
}
