package lake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
)

// A node is an element of a Parquet file's schema.
type node struct {
	Name       string
	ID         int64
	HasID      bool
	Repeated   bool
	Annotation string
	// Type is DuckDB's, for a leaf.
	Type     duck.Type
	Children []node
}

// readSchema gives the root of a Parquet file's.
func readSchema(ctx context.Context, engine *duck.Engine, path string) (node, error) {
	rows, err := engine.Rows(ctx, "SELECT name, field_id, repetition_type, converted_type, duckdb_type, num_children "+
		"FROM parquet_schema("+duck.Paths(path)+") ORDER BY column_id")
	if err != nil {
		return node{}, err
	}
	var next func() node
	next = func() (n node) {
		row := rows[0]
		rows = rows[1:]
		n.Name, _ = row[0].(string)
		n.ID, n.HasID = row[1].(int64)
		n.Repeated = row[2] == "REPEATED"
		n.Annotation, _ = row[3].(string)
		children, _ := row[5].(int64)
		if leaf, _ := row[4].(string); children == 0 {
			n.Type = duck.Type(leaf)
		}
		for ; children > 0 && len(rows) > 0; children-- {
			n.Children = append(n.Children, next())
		}
		return n
	}
	if len(rows) == 0 {
		return node{}, errors.New("it has no schema")
	}
	return next(), nil
}

// element is that of a list, in any of the forms that Parquet has had.
func (n node) element() (element node, isList bool) {
	if n.Annotation != "LIST" || len(n.Children) != 1 {
		n.Repeated, isList = false, n.Repeated
		return n, isList
	}
	element = n.Children[0]
	if len(element.Children) == 1 && element.Name != "array" && element.Name != n.Name+"_tuple" {
		return element.Children[0], true
	}
	element.Repeated = false
	return element, true
}

// A mapper writes the SQL that gives a table's fields from those of some files.
type mapper struct{ byID bool }

// mappingOf is that of the files with a schema.
func mappingOf(schema commit.Schema, root node) (catalog.Mapping, error) {
	m := mapper{schema.ByID && slices.ContainsFunc(root.Children, func(n node) bool { return n.HasID })}
	if !m.byID && !slices.ContainsFunc(schema.Fields, func(f commit.Field) bool { return f.Names != nil }) {
		return nil, errors.New("it has no field ids, and the table has no mapping of names")
	}
	mapping := catalog.Mapping{}
	for _, field := range schema.Fields {
		if at := m.find(field, root); at >= 0 && !field.Partition {
			value, err := m.convert(catalog.Alias(at), field, root.Children[at], 0)
			if err != nil {
				return nil, err
			}
			mapping[field.Name] = value
		}
	}
	return mapping, nil
}

// find gives the place of a field among a node's children, or -1.
func (m mapper) find(field commit.Field, parent node) int {
	if m.byID {
		return slices.IndexFunc(parent.Children, func(n node) bool { return n.HasID && n.ID == field.ID })
	}
	if at := slices.IndexFunc(parent.Children, func(n node) bool { return slices.Contains(field.Names, n.Name) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(parent.Children, func(n node) bool {
		return slices.ContainsFunc(field.Names, func(name string) bool { return catalog.SameName(name, n.Name) })
	})
}

// convert is SQL for a node's value as a field's. It is the value itself if nothing differs.
func (m mapper) convert(value string, field commit.Field, n node, depth int) (string, error) {
	item := duck.Name(fmt.Sprint("ballpark:item ", depth))
	element, isList := n.element()
	isMap := strings.HasPrefix(n.Annotation, "MAP") && len(n.Children) == 1 && len(n.Children[0].Children) == 2
	switch {
	case field.Type == commit.List && isList:
		each, err := m.convert(item, field.Fields[0], element, depth+1)
		if each == item {
			return value, err
		}
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, each), err
	case field.Type == commit.Map && isMap:
		entry := n.Children[0].Children
		key, badKey := m.convert(part(item, 0), field.Fields[0], entry[0], depth+1)
		each, badValue := m.convert(part(item, 1), field.Fields[1], entry[1], depth+1)
		if key != part(item, 0) || each != part(item, 1) {
			value = fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))", value, item, key, each)
		}
		return value, errors.Join(badKey, badValue)
	case field.Type == commit.Struct && n.Children != nil && !isList && !isMap:
		return m.convertStruct(value, field, n, depth)
	case field.Fields == nil && n.Children == nil && !isList:
		return convertLeaf(value, n.Type, field.Type), nil
	default:
		return "", fmt.Errorf("its %s cannot be read as the table's %s, which is %s", n.Name, field.Name, field.SQL())
	}
}

func part(value string, at int) string { return fmt.Sprintf("struct_extract_at(%s, %d)", value, at+1) }

func (m mapper) convertStruct(value string, field commit.Field, n node, depth int) (string, error) {
	same, items := len(field.Fields) == len(n.Children), make([]string, len(field.Fields))
	for i, inner := range field.Fields {
		at, each := m.find(inner, n), "NULL::"+inner.SQL()
		if at >= 0 {
			var err error
			if each, err = m.convert(part(value, at), inner, n.Children[at], depth); err != nil {
				return "", err
			}
		} else if inner.Default != nil {
			each = duck.Text(*inner.Default) + "::" + inner.SQL()
		}
		same = same && each == part(value, i) && n.Children[i].Name == inner.Name
		items[i] = duck.Name(inner.Name) + " := " + each
	}
	if same {
		return value, nil
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(items, ", ")), nil
}

// convertLeaf takes a time that is stored with no zone, as Spark's INT96 is, to be in UTC. A cast would use the session's.
func convertLeaf(value string, from, to duck.Type) string {
	switch timed := from != to && strings.HasPrefix(string(from), "TIMESTAMP"); {
	case timed && to == duck.TimestampTZ:
		return "make_timestamptz(epoch_us(" + value + "))"
	case timed && to == duck.Timestamp:
		return "make_timestamp(epoch_us(" + value + "))"
	default:
		return catalog.Cast(value, from, to)
	}
}
