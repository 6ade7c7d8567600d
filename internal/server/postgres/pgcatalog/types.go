package pgcatalog

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
)

// A Type is a row of pg_type.
type Type struct {
	OID, arrayOID uint32
	// Name is the type's name in pg_type, and title is the name that people see.
	Name, title string
	Size        int16 // -1 if it varies
	Category    string
	// io starts the names of the functions that read and write it.
	io string
}

var scalarTypes = []Type{
	{pgtype.BoolOID, pgtype.BoolArrayOID, "bool", "boolean", 1, "B", "bool"},
	{pgtype.Int2OID, pgtype.Int2ArrayOID, "int2", "smallint", 2, "N", "int2"},
	{pgtype.Int4OID, pgtype.Int4ArrayOID, "int4", "integer", 4, "N", "int4"},
	{pgtype.Int8OID, pgtype.Int8ArrayOID, "int8", "bigint", 8, "N", "int8"},
	{pgtype.NumericOID, pgtype.NumericArrayOID, "numeric", "numeric", -1, "N", "numeric_"},
	{pgtype.Float4OID, pgtype.Float4ArrayOID, "float4", "real", 4, "N", "float4"},
	{pgtype.Float8OID, pgtype.Float8ArrayOID, "float8", "double precision", 8, "N", "float8"},
	{pgtype.TextOID, pgtype.TextArrayOID, "text", "text", -1, "S", "text"},
	{pgtype.DateOID, pgtype.DateArrayOID, "date", "date", 4, "D", "date_"},
	{pgtype.TimeOID, pgtype.TimeArrayOID, "time", "time without time zone", 8, "D", "time_"},
	{pgtype.TimestampOID, pgtype.TimestampArrayOID, "timestamp", "timestamp without time zone", 8, "D", "timestamp_"},
	{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, "timestamptz", "timestamp with time zone", 8, "D", "timestamptz_"},
	{pgtype.IntervalOID, pgtype.IntervalArrayOID, "interval", "interval", 16, "T", "interval_"},
	{pgtype.UUIDOID, pgtype.UUIDArrayOID, "uuid", "uuid", 16, "U", "uuid_"},
	{pgtype.ByteaOID, pgtype.ByteaArrayOID, "bytea", "bytea", -1, "U", "bytea"},
	{pgtype.JSONOID, pgtype.JSONArrayOID, "json", "json", -1, "U", "json_"},
	{pgtype.JSONBOID, pgtype.JSONBArrayOID, "jsonb", "jsonb", -1, "U", "jsonb_"},
	{pgtype.VarcharOID, pgtype.VarcharArrayOID, "varchar", "character varying", -1, "S", "varchar"},
	{pgtype.BPCharOID, pgtype.BPCharArrayOID, "bpchar", "character", -1, "S", "bpchar"},
	{pgtype.NameOID, pgtype.NameArrayOID, "name", "name", 256, "S", "name"},
	{pgtype.QCharOID, pgtype.QCharArrayOID, "char", `"char"`, 1, "S", "char"},
	{pgtype.OIDOID, pgtype.OIDArrayOID, "oid", "oid", 4, "N", "oid"},
}

func (t Type) array() Type {
	return Type{t.arrayOID, 0, "_" + t.Name, t.title + "[]", -1, "A", "array_"}
}

// Sent gives the type in which the values of one are sent. A nested value that is no array is JSON, and what is left is text.
func Sent(t pgsql.Type) Type {
	name := t.Name
	if name == "" && duck.Type(t.Spelling()).Nested() {
		name = "json"
	}
	i := slices.IndexFunc(scalarTypes, func(other Type) bool { return other.Name == name })
	switch {
	case i < 0:
		return Sent(pgsql.Type{Name: "text", Dims: t.Dims})
	case t.Dims > 0:
		return scalarTypes[i].array()
	default:
		return scalarTypes[i]
	}
}

// Numbered gives a type by its number. It is the zero Type if there is no such.
func Numbered(oid uint32) pgsql.Type {
	for _, t := range scalarTypes {
		if t.OID == oid {
			return pgsql.Named(t.Name)
		} else if t.arrayOID == oid {
			return pgsql.Named(t.Name + "[]")
		}
	}
	return pgsql.Type{}
}

// Modifier packs the precision and scale of a numeric. It is -1 for any other type.
func Modifier(t pgsql.Type) int32 {
	if t.Name != "numeric" || t.Size == 0 {
		return -1
	}
	return int32(t.Size<<16|t.Scale()) + 4
}
