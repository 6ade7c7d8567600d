package pgcatalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
)

// Facts are what the catalog says to one client.
type Facts struct {
	Database, User string
	// Settings has each by the name that clients know.
	Settings      map[string]string
	Tables        []ballpark.Table
	Views, Macros []ballpark.Definition
}

const (
	// firstIOOID is where the functions that read and write the types are numbered from, four for each.
	firstIOOID = 6000
	// firstTableOID is where Postgres starts to number what users make.
	firstTableOID = 16384
)

// factWriters write the relations on which rows.sql and functions.txt build.
var factWriters = map[string]func(*Facts) string{
	"pg$session": func(f *Facts) string { return values("database, owner", []any{"", ""}, []any{f.Database, f.User}) },
	"pg$settings": func(f *Facts) string {
		var rows [][]any
		for _, name := range slices.Sorted(maps.Keys(f.Settings)) {
			rows = append(rows, []any{name, f.Settings[name]})
		}
		return values("name, setting", []any{"", ""}, rows...)
	},
	"pg$keywords": func(*Facts) string {
		var branches []string
		for _, code := range slices.Sorted(maps.Keys(keywords())) {
			branches = append(branches, fmt.Sprintf("SELECT unnest(string_split('%s', ' ')) AS word, '%s' AS code",
				strings.Join(keywords()[code], " "), code))
		}
		return strings.Join(branches, " UNION ALL ")
	},
	"pg$types": func(*Facts) string {
		var rows [][]any
		for i, t := range scalarTypes {
			a := t.array()
			rows = append(rows, []any{t.OID, t.Name, t.title, t.Size, t.Category, 0, a.OID, firstIOOID + 4*(i+1)},
				[]any{a.OID, a.Name, a.title, a.Size, a.Category, t.OID, 0, firstIOOID})
		}
		return values("oid, name, title, size, category, element, plural, io", []any{0, "", "", 0, "", 0, 0, 0}, rows...)
	},
	"pg$tables": func(f *Facts) string {
		var rows [][]any
		for _, r := range f.relations() {
			rows = append(rows, []any{r.oid, r.Name, len(r.Columns), r.Rows, r.kind, r.definition})
		}
		return values("oid, name, width, rows, kind, definition", []any{0, "", 0, 0, "", ""}, rows...)
	},
	"pg$columns": func(f *Facts) string {
		var rows [][]any
		for _, r := range f.relations() {
			for i, column := range r.Columns {
				t := pgsql.TypeOf(column.Type)
				rows = append(rows, []any{r.oid, i + 1, column.Name, Sent(t).OID, Modifier(t)})
			}
		}
		return values("relation, place, name, type, modifier", []any{0, 0, "", 0, 0}, rows...)
	},
	"pg$objects": func(f *Facts) string {
		var rows [][]any
		for _, o := range f.objects() {
			rows = append(rows, []any{o.kind, o.oid, o.name, o.alias, o.size, o.definition})
		}
		return values("pg$kind, pg$oid, pg$name, pg$alias, pg$size, pg$definition", []any{"", 0, "", "", 0, ""}, rows...)
	},
}

// A listed is a table or a view.
type listed struct {
	ballpark.Table
	oid              int64
	kind, definition string
}

func (f *Facts) relations() (all []listed) {
	for _, table := range f.Tables {
		all = append(all, listed{table, int64(firstTableOID + len(all)), "r", ""})
	}
	for _, view := range f.Views {
		all = append(all, listed{ballpark.Table{Name: view.Name, Columns: view.Columns}, int64(firstTableOID + len(all)), "v", view.Query})
	}
	return all
}

// An object is anything that a type such as regclass can refer to. No two have the same number.
type object struct {
	kind string // that type
	oid  int64
	// name is how it is shown, and alias is another by which it is found.
	name, alias string
	// size is a table's bytes, or 1 for a macro that gives rows.
	size       int64
	definition string
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func (f *Facts) objects() []object {
	quoted := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return duck.Name(name)
	}
	all := []object{
		{kind: "regrole", oid: 10, name: quoted(f.User), alias: f.User},
		{kind: "regnamespace", oid: 11, name: "pg_catalog"},
		{kind: "regnamespace", oid: 2200, name: "public"},
		{kind: "regnamespace", oid: 13000, name: "information_schema"},
		{kind: "regtype", oid: pgtype.UnknownOID, name: "unknown"},
	}
	for i, t := range append([]Type{scalarTypes[0].array()}, scalarTypes...) {
		for n, ending := range []string{"in", "out", "recv", "send"} {
			all = append(all, object{kind: "regproc", oid: int64(firstIOOID + 4*i + n), name: t.io + ending})
		}
	}
	for _, t := range scalarTypes {
		for _, t := range []Type{t, t.array()} {
			all = append(all, object{kind: "regtype", oid: int64(t.OID), name: t.title, alias: t.Name})
		}
	}
	for _, r := range f.relations() {
		all = append(all, object{"regclass", r.oid, quoted(r.Name), r.Name, r.Bytes, r.definition})
	}
	for i, macro := range f.Macros {
		o := object{kind: "regproc", oid: int64(firstTableOID + len(f.Tables) + len(f.Views) + i), name: macro.Name, definition: macro.SQL}
		if macro.Table {
			o.size = 1
		}
		all = append(all, o)
	}
	return all
}

// Namer gives a function that shows a value of a type such as regclass.
func (f *Facts) Namer() func(oid int64) string {
	names := map[int64]string{0: "-"}
	for _, o := range f.objects() {
		names[o.oid] = o.name
	}
	return func(oid int64) string {
		if name, known := names[oid]; known {
			return name
		}
		return strconv.FormatInt(oid, 10)
	}
}

// values writes rows of text and integers as a query. The first only sets their types, so there need be no other.
func values(columns string, first []any, rows ...[]any) string {
	var tuples []string
	for _, row := range append([][]any{first}, rows...) {
		items := make([]string, len(row))
		for i, value := range row {
			items[i] = fmt.Sprint(value)
			if items[i] == value {
				items[i] = duck.Text(items[i])
			}
		}
		tuples = append(tuples, "("+strings.Join(items, ",")+")")
	}
	return "FROM (VALUES " + strings.Join(tuples, ",") + ") AS facts(" + columns + ") OFFSET 1"
}
