// Package pgcatalog imitates as much of Postgres's catalog as clients read.
//
// Its relations are a WITH of constants, put before the query that names them. So they are never
// stale, and pass through the same sandbox and limits as any other query.
package pgcatalog

import (
	"cmp"
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var (
	//go:embed columns.txt
	columnsText string
	//go:embed rows.sql
	rowsText string
	//go:embed functions.txt
	functionsText string
	//go:embed keywords.txt
	keywordsText string
)

// prefix starts the name of each relation that the catalog defines. The sandbox bars a WITH from hiding DuckDB's own pg_class.
const prefix = "pg$"

// lists reads lines of the form "names: words", and gives the words by each name.
func lists(text string) map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\n  ", " ")) {
		if names, words, found := strings.Cut(line, ": "); found && !strings.HasPrefix(line, "--") {
			for name := range strings.FieldsSeq(names) {
				all[name] = strings.Fields(words)
			}
		}
	}
	return all
}

// keywords has those that a name must be quoted to be, by their code.
var keywords = sync.OnceValue(func() map[string][]string { return lists(keywordsText) })

// Functions gives the catalog's. Besides the session's settings they read database, pid and started.
var Functions = sync.OnceValue(func() pgsql.Signatures {
	words := slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(keywords()))...)))
	filled := strings.NewReplacer("{engine}", ballpark.EngineVersion(), "{keywords}", strings.Join(words, " "))
	return pgsql.ParseSignatures(filled.Replace(functionsText))
})

// A relation is one of the catalog's.
type relation struct {
	pgsql.Relation
	query string
}

// standIn gives the name by which a query knows one.
var standIn = strings.NewReplacer(".", "_", "()", "_call")

// relations has each by its stand-in.
var relations = sync.OnceValue(func() map[string]*relation {
	rows := map[string]string{}
	for _, section := range strings.Split(rowsText, "\n--- ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		for name := range strings.FieldsSeq(heading) {
			rows[name] = strings.TrimSpace(body)
		}
	}
	all := map[string]*relation{}
	for name, columns := range lists(columnsText) {
		r := newRelation(columns, rows[name], strings.HasPrefix(name, "information_schema."))
		r.SQL, r.System = prefix+standIn.Replace(name), true
		r.Order = orders[name]
		all[r.SQL] = r
	}
	return all
})

// orders keep a table's columns in theirs.
var orders = map[string][]string{"pg_attribute": {"attrelid", "attnum"}, "information_schema.columns": {"table_name", "ordinal_position"}}

var alias = regexp.MustCompile(`\bAS (\w+)`)

// newRelation fills in the columns that a query of rows lacks. In information_schema those are all NULL.
func newRelation(columns []string, rows string, nulls bool) *relation {
	given := map[string]bool{}
	for _, found := range alias.FindAllStringSubmatch(rows, -1) {
		given[found[1]] = true
	}
	r, items := &relation{}, make([]string, len(columns))
	for i, column := range columns {
		name, typeName, _ := strings.Cut(column, ":")
		t, value := pgsql.Named(cmp.Or(typeName, "text")), "NULL"
		if held := duck.Type(t.Spelling()); given[name] {
			value = duck.Name(name)
		} else if !nulls && (held == duck.Boolean || held.Numeric()) {
			value = "0"
		}
		r.Columns = append(r.Columns, pgsql.Column{Name: name, Type: t})
		items[i] = value + "::" + t.Spelling() + " AS " + duck.Name(name)
	}
	r.query = "SELECT " + strings.Join(items, ", ") + " WHERE false"
	if rows != "" {
		r.query = strings.TrimSuffix(r.query, "WHERE false") + "FROM (\n" + rows + ")"
	}
	return r
}

// Relation finds one by its name, which has () after it for a function's. It is nil if there is none.
func Relation(schema, name string) *pgsql.Relation {
	own := strings.HasPrefix(name, "pg_")
	if own && schema != "" && schema != "pg_catalog" || !own && schema != "information_schema" {
		return nil
	} else if !own {
		name = schema + "." + name
	}
	if r := relations()[prefix+standIn.Replace(name)]; r != nil {
		return &r.Relation
	}
	return nil
}

// Definitions lists, as in a WITH, the relations that a query needs. It asks for the facts only if there are any.
func Definitions(query string, find func() (*Facts, error)) (string, error) {
	var defined, clauses []string
	var define func(sql string) error
	define = func(sql string) error {
		for _, token := range syntax.Tokens(sql) {
			name := token.Name()
			if relations()[name] == nil && factWriters[name] == nil || slices.Contains(defined, name) {
				continue
			}
			defined = append(defined, name)
			facts, err := find()
			if err != nil {
				return err
			}
			if write := factWriters[name]; write != nil {
				clauses = append(clauses, name+" AS ("+write(facts)+")")
			} else if err := define(relations()[name].query); err != nil {
				return err
			} else {
				clauses = append(clauses, name+" AS ("+relations()[name].query+")")
			}
		}
		return nil
	}
	if !strings.Contains(query, prefix) {
		return "", nil
	}
	err := define(query)
	return strings.Join(clauses, ",\n"), err
}
