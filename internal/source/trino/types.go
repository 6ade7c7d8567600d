package trino

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// holders has the Trino type for each DuckDB type of another name.
var holders = map[duck.Type]string{
	"UTINYINT": "SMALLINT", "USMALLINT": "INTEGER", "UINTEGER": "BIGINT", "UBIGINT": "DECIMAL(20,0)",
	"HUGEINT": "DECIMAL(38,0)", "UHUGEINT": "DECIMAL(38,0)", duck.Float: "REAL",
	"TIMESTAMP_S": "TIMESTAMP(0)", "TIMESTAMP_MS": "TIMESTAMP(3)", duck.Timestamp: "TIMESTAMP(6)", duck.TimestampNS: "TIMESTAMP(9)",
	duck.TimestampTZ: "TIMESTAMP(6) WITH TIME ZONE", "UUID": "UUID", "BLOB": "VARBINARY", "TIME": "TIME(6)",
}

// TypeFor gives the Trino type that holds a DuckDB type's values, if there is one.
// That of a HUGEINT holds 38 of its 39 digits.
func TypeFor(t duck.Type) (string, bool) {
	if holder, found := holders[t]; found {
		return holder, true
	}
	return string(t), t.Native()
}

// duckType gives the DuckDB type for one as SHOW COLUMNS spells it.
func duckType(spelling string) (t duck.Type, known bool) {
	name, rest, _ := strings.Cut(spelling, "(")
	var parts []string
	if end := strings.LastIndexByte(rest, ')'); end >= 0 {
		parts = splitList(rest[:end])
		rest = rest[end+1:]
	}
	switch name {
	case "boolean", "tinyint", "smallint", "integer", "bigint", "double", "date", "uuid", "json":
		return duck.Type(strings.ToUpper(name)), true
	case "real":
		return duck.Float, true
	case "decimal":
		return duck.Type("DECIMAL(" + strings.Join(parts, ",") + ")"), true
	case "varchar", "char":
		return duck.Varchar, true
	case "varbinary":
		return "BLOB", true
	case "time":
		return "TIME", rest == ""
	case "timestamp":
		digits, _ := strconv.Atoi(strings.Join(parts, ""))
		switch {
		case rest != "":
			return duck.TimestampTZ, digits <= 6
		case digits <= 6:
			return duck.Timestamp, true
		default:
			return duck.TimestampNS, digits <= 9
		}
	case "array", "map", "row":
		return nestedType(name, parts)
	default:
		return "", false
	}
}

// fieldOf spells a field of a row. Its name may have spaces, and only some versions of Trino quote it.
func fieldOf(spelling string) (duck.Type, bool) {
	for at, r := range spelling {
		if r != ' ' {
			continue
		}
		if t, known := duckType(spelling[at+1:]); known {
			return duck.Type(duck.Name(strings.Trim(spelling[:at], `"`))+" ") + t, true
		}
	}
	return "", false
}

func nestedType(name string, parts []string) (duck.Type, bool) {
	read := duckType
	if name == "row" {
		read = fieldOf
	}
	for i, part := range parts {
		inner, known := read(part)
		if !known {
			return "", false
		}
		parts[i] = string(inner)
	}
	format := map[string]string{"array": "%s[]", "map": "MAP(%s)", "row": "STRUCT(%s)"}[name]
	return duck.Type(fmt.Sprintf(format, strings.Join(parts, ", "))), true
}

// splitList cuts text at the commas that are outside brackets and quotes.
func splitList(text string) (parts []string) {
	depth, quoted, start := 0, false, 0
	for i, r := range text + "," {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth == 0:
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return parts
}

// A schema is what a cluster says of a table's columns.
type schema struct {
	columns     []duck.Column
	padded      []string // the columns of type char(n)
	unread      []string // those that are left out, with their types
	partitioned bool
}

// schema describes a table, named as catalog.schema.table in Trino's SQL.
func (c *Cluster) schema(ctx context.Context, table string) (s schema, err error) {
	rows, err := c.Rows(ctx, "SHOW COLUMNS FROM "+table)
	for _, row := range rows {
		name, spelling := fmt.Sprint(row[0]), fmt.Sprint(row[1])
		t, known := duckType(spelling)
		s.partitioned = s.partitioned || row[2] == "partition key"
		if !known {
			s.unread = append(s.unread, name+" "+spelling)
			continue
		}
		if strings.HasPrefix(spelling, "char") {
			s.padded = append(s.padded, name)
		}
		s.columns = append(s.columns, duck.Column{Name: name, Type: t})
	}
	if s.columns == nil && s.unread != nil {
		return s, fmt.Errorf("%s has no column of a type that Ballpark can read: %s", table, strings.Join(s.unread, ", "))
	}
	return s, err
}

// converter gives the function that makes the client library's values of a type native.
// integer says that a decimal stands for one of DuckDB's wide integers.
func converter(typeName string, integer bool) func(any) any {
	return func(value any) any {
		switch v := value.(type) {
		case float64:
			if typeName == "REAL" {
				return float32(v)
			}
		case time.Time:
			if strings.HasSuffix(typeName, "ZONE") {
				return v.Local()
			}
		case string:
			if typeName != "DECIMAL" {
				break
			}
			if n, err := strconv.ParseInt(v, 10, 64); integer && err == nil {
				return n
			}
			return duck.Decimal(v)
		}
		return value
	}
}
