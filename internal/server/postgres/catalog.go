package postgres

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

//go:embed catalog.sql
var catalogSQL string

// definitions has the SQL of each relation and function in catalog.sql, by its heading.
var definitions = func() map[string]string {
	all := map[string]string{}
	for _, section := range strings.Split(catalogSQL, "\n--- ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		for name := range strings.FieldsSeq(heading) {
			if strings.HasPrefix(name, "pg_") && !strings.HasSuffix(name, ")") {
				name = ownPrefix + name
			}
			all[name] = strings.TrimSpace(body)
		}
	}
	return all
}()

const (
	// ownPrefix starts the names of the relations that a translation defines.
	ownPrefix = "bp_"
	// firstTableOID is where Postgres starts to number what users make.
	firstTableOID = 16384
)

// withRelations puts a WITH before a query, to define the relations that it needs.
func (t *translator) withRelations(sql string) string {
	var defined, clauses []string
	var define func(name string)
	define = func(name string) {
		if slices.Contains(defined, name) {
			return
		}
		body := definitions[name]
		for _, token := range syntax.Tokens(body) {
			if strings.HasPrefix(token.Name(), ownPrefix) {
				define(token.Name())
			}
		}
		if body == "" {
			body = t.facts(name)
		}
		defined = append(defined, name)
		clauses = append(clauses, duck.Name(name)+" AS ("+body+")")
	}
	for _, name := range []string{"types", "tables", "settings"} { // for functions
		define(ownPrefix + name)
	}
	for i := range t.tokens {
		if name := t.relation(i); name != "" {
			define(name)
		}
	}

	with := strings.Join(clauses, ",\n")
	if tokens := syntax.Tokens(sql); len(tokens) > 1 && tokens[0].Is("with") {
		_, end := tokens[0].Span()
		if tokens[1].Is("recursive") {
			_, end = tokens[1].Span()
		}
		return sql[:end] + " " + with + ",\n" + sql[end:]
	}
	return "WITH " + with + "\n" + sql
}

// facts writes one of the relations on which catalog.sql builds.
func (t *translator) facts(name string) string {
	switch strings.TrimPrefix(name, ownPrefix) {
	case "session":
		return values("database, owner", []any{"", ""}, []any{t.database, t.values["session_authorization"]})
	case "settings":
		var rows [][]any
		for _, name := range slices.Sorted(maps.Keys(t.values)) {
			rows = append(rows, []any{spelling(name), t.values[name]})
		}
		return values("name, setting", []any{"", ""}, rows...)
	case "types":
		var rows [][]any
		for _, p := range pgTypes {
			a := p.array()
			rows = append(rows, []any{p.oid, p.name, p.title, p.size, p.category, 0, a.oid},
				[]any{a.oid, a.name, a.title, a.size, a.category, p.oid, 0})
		}
		return values("oid, name, title, size, category, element, plural", []any{0, "", "", 0, "", 0, 0}, rows...)
	case "tables":
		var rows [][]any
		for n, table := range t.tables {
			kind, definition := "r", ""
			if v := n - (len(t.tables) - len(t.views)); v >= 0 {
				kind, definition = "v", t.views[v].Query
			}
			rows = append(rows, []any{firstTableOID + n, table.Name, len(table.Columns), table.Rows, table.Bytes, kind, definition})
		}
		return values("oid, name, width, rows, bytes, kind, definition", []any{0, "", 0, 0, 0, "", ""}, rows...)
	case "macros":
		var rows [][]any
		for n, macro := range t.macros {
			rows = append(rows, []any{firstTableOID + len(t.tables) + n, macro.Name, macro.Table, macro.SQL})
		}
		return values("oid, name, relation, definition", []any{0, "", false, ""}, rows...)
	default:
		var rows [][]any
		for n, table := range t.tables {
			for i, f := range fieldsOf(table.Columns) {
				rows = append(rows, []any{firstTableOID + n, i + 1, f.Name, f.oid, f.modifier})
			}
		}
		return values("relation, place, name, type, modifier", []any{0, 0, "", 0, 0}, rows...)
	}
}

// values writes rows of text, integers and booleans as a query. The first only sets their types, so there need be no other.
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
