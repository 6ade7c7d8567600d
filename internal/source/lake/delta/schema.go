package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
)

type protocol struct {
	MinReaderVersion int64
	ReaderFeatures   []string
}

type metadata struct {
	Format           struct{ Provider string }
	SchemaString     string
	PartitionColumns []string
	Configuration    map[string]string
}

// readerFeatures are those that a table may have. Some writers list the variants' in every table, and a column of that type is refused.
var readerFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck",
	"typeWidening", "typeWidening-preview", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

func (p *protocol) check() error {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > 3 {
		return commit.Unsupported(fmt.Sprint("reader version ", p.MinReaderVersion))
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(readerFeatures, feature) {
			return commit.Unsupported(fmt.Sprintf("the feature %q", feature))
		}
	}
	return nil
}

var errSchema = errors.New("its schema is malformed")

func (s state) schema() (schema commit.Schema, err error) {
	if s.protocol == nil || s.metadata == nil {
		return schema, errors.New("its log has no protocol, or no metadata")
	} else if err := s.protocol.check(); err != nil {
		return schema, err
	} else if format := s.metadata.Format.Provider; !strings.EqualFold(format, "parquet") {
		return schema, commit.Unsupported(fmt.Sprintf("files of the format %q", format))
	}
	mode := strings.ToLower(s.metadata.Configuration["delta.columnMapping.mode"])
	if mode == "none" || s.protocol.MinReaderVersion != 2 && !slices.Contains(s.protocol.ReaderFeatures, "columnMapping") {
		mode = ""
	} else if mode != "" && mode != "name" && mode != "id" {
		return schema, commit.Unsupported(fmt.Sprintf("the column mapping mode %q", mode))
	}
	root, err := parseType(json.RawMessage(s.metadata.SchemaString), mode != "", 0)
	if err != nil {
		return schema, err
	} else if root.Type != commit.Struct {
		return schema, errSchema
	}
	for _, name := range s.metadata.PartitionColumns {
		at := slices.IndexFunc(root.Fields, func(f commit.Field) bool { return strings.EqualFold(f.Name, name) })
		if at < 0 {
			return schema, errSchema
		} else if field := root.Fields[at]; field.Type == "BLOB" || field.Fields != nil { // writers disagree on their text
			return schema, commit.Unsupported("a partition column of the type " + field.SQL())
		}
		root.Fields[at].Partition = true
	}
	return commit.Schema{Fields: root.Fields, ByID: mode == "id"}, nil
}

var primitives = map[string]duck.Type{
	"string": duck.Varchar, "long": duck.BigInt, "integer": "INTEGER", "short": "SMALLINT", "byte": "TINYINT",
	"float": duck.Float, "double": duck.Double, "boolean": duck.Boolean, "binary": "BLOB", "date": duck.Date,
	"timestamp": duck.TimestampTZ, "timestamp_ntz": duck.Timestamp, "void": "INTEGER",
}

// A nested is a type that is written as an object.
type nested struct {
	Type                            string
	ElementType, KeyType, ValueType json.RawMessage
	Fields                          []struct {
		Name     string
		Type     json.RawMessage
		Metadata struct {
			ID           int64  `json:"delta.columnMapping.id"`
			PhysicalName string `json:"delta.columnMapping.physicalName"`
		}
	}
}

// parseType gives a field with no name. mapped says that files have the physical names.
func parseType(text json.RawMessage, mapped bool, depth int) (field commit.Field, err error) {
	var name string
	var n nested
	switch {
	case depth > commit.MostDepth:
		return field, commit.ErrTooDeep
	case json.Unmarshal(text, &name) == nil:
		return commit.Primitive(name, primitives)
	case json.Unmarshal(text, &n) != nil:
		return field, errSchema
	}
	parse := func(part json.RawMessage) (commit.Field, error) { return parseType(part, mapped, depth+1) }
	switch n.Type {
	case "array":
		return commit.Nest(commit.List, parse, n.ElementType)
	case "map":
		return commit.Nest(commit.Map, parse, n.KeyType, n.ValueType)
	case "struct":
		return n.parseStruct(parse, mapped)
	default:
		return commit.Primitive(n.Type, nil)
	}
}

func (n nested) parseStruct(parse func(json.RawMessage) (commit.Field, error), mapped bool) (commit.Field, error) {
	parts := make([]json.RawMessage, len(n.Fields))
	for i, f := range n.Fields {
		parts[i] = f.Type
	}
	field, err := commit.Nest(commit.Struct, parse, parts...)
	for i, f := range n.Fields {
		inner := &field.Fields[i]
		inner.Name, inner.Names = f.Name, []string{f.Name}
		if mapped {
			inner.ID, inner.Names = f.Metadata.ID, []string{f.Metadata.PhysicalName}
		}
		if inner.Names[0] == "" {
			return field, errSchema
		}
	}
	return field, err
}
