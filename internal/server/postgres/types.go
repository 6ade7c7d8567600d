package postgres

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A pgType is a type of Postgres.
type pgType struct {
	oid, arrayOID uint32
	// name is the type's name in pg_type, and title is the name that people see.
	name, title string
	size        int16 // -1 if it varies
	category    string
	// holds lists the SQL types that are sent as this one. A parameter of it becomes the first.
	holds []string
}

var pgTypes = []pgType{
	{pgtype.BoolOID, pgtype.BoolArrayOID, "bool", "boolean", 1, "B", []string{"BOOLEAN"}},
	{pgtype.Int2OID, pgtype.Int2ArrayOID, "int2", "smallint", 2, "N", []string{"SMALLINT", "TINYINT", "UTINYINT"}},
	{pgtype.Int4OID, pgtype.Int4ArrayOID, "int4", "integer", 4, "N", []string{"INTEGER", "USMALLINT"}},
	{pgtype.Int8OID, pgtype.Int8ArrayOID, "int8", "bigint", 8, "N", []string{"BIGINT", "UINTEGER"}},
	{pgtype.NumericOID, pgtype.NumericArrayOID, "numeric", "numeric", -1, "N",
		[]string{"DECIMAL", "HUGEINT", "UBIGINT", "UHUGEINT", "BIGNUM"}},
	{pgtype.Float4OID, pgtype.Float4ArrayOID, "float4", "real", 4, "N", []string{"FLOAT"}},
	{pgtype.Float8OID, pgtype.Float8ArrayOID, "float8", "double precision", 8, "N", []string{"DOUBLE"}},
	{pgtype.TextOID, pgtype.TextArrayOID, "text", "text", -1, "S", []string{"VARCHAR"}},
	{pgtype.DateOID, pgtype.DateArrayOID, "date", "date", 4, "D", []string{"DATE"}},
	{pgtype.TimeOID, pgtype.TimeArrayOID, "time", "time without time zone", 8, "D",
		[]string{"TIME"}},
	{pgtype.TimestampOID, pgtype.TimestampArrayOID, "timestamp", "timestamp without time zone",
		8, "D", []string{"TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"}},
	{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, "timestamptz", "timestamp with time zone", 8, "D",
		[]string{"TIMESTAMP WITH TIME ZONE"}},
	{pgtype.IntervalOID, pgtype.IntervalArrayOID, "interval", "interval", 16, "T", []string{"INTERVAL"}},
	{pgtype.UUIDOID, pgtype.UUIDArrayOID, "uuid", "uuid", 16, "U", []string{"UUID"}},
	{pgtype.ByteaOID, pgtype.ByteaArrayOID, "bytea", "bytea", -1, "U", []string{"BLOB"}},
	{pgtype.JSONOID, pgtype.JSONArrayOID, "json", "json", -1, "U", []string{"JSON", "VARIANT", "STRUCT", "MAP", "TUPLE"}},
	{pgtype.VarcharOID, pgtype.VarcharArrayOID, "varchar", "character varying", -1, "S", []string{"VARCHAR"}},
	{pgtype.NameOID, pgtype.NameArrayOID, "name", "name", 256, "S", []string{"VARCHAR"}},
	{pgtype.OIDOID, pgtype.OIDArrayOID, "oid", "oid", 4, "N", []string{"BIGINT"}},
}

func (t pgType) array() pgType {
	return pgType{t.arrayOID, 0, "_" + t.name, t.title + "[]", -1, "A", []string{t.holds[0] + "[]"}}
}

// typeOf gives the type in which a SQL type is sent. A list of booleans, numbers or
// text is an array, any other nested value is JSON, and what is left is text.
func typeOf(sql string) pgType {
	if at := strings.LastIndexByte(sql, '['); strings.HasSuffix(sql, "]") {
		if element := typeOf(sql[:at]); strings.ContainsAny(element.category, "BNS") {
			return element.array()
		}
		return typeOf("JSON")
	}
	name, _, _ := strings.Cut(sql, "(")
	for _, t := range pgTypes {
		if slices.Contains(t.holds, name) {
			return t
		}
	}
	return typeOf("VARCHAR")
}

// sqlType is the type of a parameter, or blank if the query should decide.
func sqlType(oid uint32) string {
	for _, t := range pgTypes {
		if t.oid == oid && t.category != "S" { // text converts as a quoted literal does
			return t.holds[0]
		} else if t.arrayOID == oid {
			return t.array().holds[0]
		}
	}
	return ""
}

// A field is a column with its Postgres type.
type field struct {
	ballpark.Column
	pgType
	// modifier packs the precision and scale of a numeric, and is otherwise -1.
	modifier int32
}

func fieldOf(column ballpark.Column) field {
	f := field{column, typeOf(column.Type), -1}
	if precision, scale, decimal := duck.Type(column.Type).Digits(); decimal && !duck.Type(column.Type).Integer() {
		f.modifier = int32(precision<<16|scale) + 4
	}
	f.Name = strings.ReplaceAll(f.Name, "\x00", "")
	return f
}

func fieldsOf(columns []ballpark.Column) (fields []field) {
	for _, column := range columns {
		fields = append(fields, fieldOf(column))
	}
	return fields
}

// admits reports whether the values of another field can be sent as this one was
// described. They differ when a parameter's value is narrower than its type.
func (f field) admits(other field) bool {
	integer := func(f field) bool { return f.category == "N" && strings.HasPrefix(f.name, "int") }
	return f.oid == other.oid || f.category == "S" || f.category == other.category && f.category != "U" && (integer(other) || !integer(f))
}
