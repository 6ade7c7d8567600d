package pgsql

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A column is one that a FROM brings into sight, or that a query gives.
type column struct {
	Type
	relation, name string
	// hidden says that USING has merged it with another, so that it is seen only when it is qualified.
	hidden bool
	// counted and null are as in a value.
	counted, null bool
}

// A scope is the names that one part of a query adds to those outside it.
type scope struct {
	outer *scope
	// with has the relations that a WITH defines.
	with    map[string]*query
	columns []column
	// open says that there are columns which only DuckDB knows, and merged that USING has changed their order.
	open, merged bool
	// system says that one of its relations is the catalog's.
	system bool
	// order sorts its rows, if nothing else does.
	order []string

	// outputs are the items of the select list so far. starred says that one is several, as COLUMNS(*) is.
	outputs []column
	starred bool
	// grouped says that the block has an aggregate or a GROUP BY. keys has the columns that it reads outside aggregates.
	grouped bool
	keys    []string
	// naming says what a name means that is both a column and an output.
	naming naming
}

// A naming is a part of a query, as far as that decides what its names mean.
type naming uint8

const (
	// inRows is FROM, WHERE, or an aggregate's argument: a name is a column.
	inRows naming = iota
	// inOutputs is the select list or GROUP BY: it is a column, and so a key.
	inOutputs
	// inResults is HAVING or ORDER BY. Postgres takes the column, and DuckDB the output.
	inResults
	// inBounds is the argument of a bound function: it is the output.
	inBounds
)

// enter makes a scope the current one, until leave is called.
func (t *translator) enter(s *scope) (leave func()) {
	before := t.scope
	t.scope = s
	return func() { t.scope = before }
}

// within changes the current scope's naming, until leave is called.
func (t *translator) within(n naming) (leave func()) {
	s, before := t.scope, t.scope.naming
	s.naming = n
	return func() { s.naming = before }
}

// find gives a column by its name, and by its relation's unless that is blank. Either may be in any letter case, as in DuckDB.
func (t *translator) find(columns []column, relation, name string) (found *column) {
	t.spend(len(columns))
	for i, c := range columns {
		switch {
		case !strings.EqualFold(c.name, name) || relation == "" && c.hidden || relation != "" && !strings.EqualFold(c.relation, relation):
		case found == nil:
			found = &columns[i]
		case found.relation == c.relation && found.name != c.name:
			t.refuse("columns whose names differ only in letter case, as %q and %q do", found.name, c.name)
		}
	}
	return found
}

func (c column) value(mark string, qualified bool) value {
	v := value{sql: mark + duck.Name(c.name), Type: c.settled(), name: c.name}
	if qualified && c.relation != "" {
		v.sql = mark + duck.Name(c.relation) + "." + duck.Name(c.name)
	}
	return v
}

// column translates a name, with any qualifiers before it and fields after it.
func (t *translator) column(first token, path []string) value {
	if i := slices.Index(path, "public"); i >= 0 && i < 2 && len(path) > i+2 {
		path = path[i+1:]
	} else if len(path) > 2 && schemas[path[0]] {
		path = path[1:]
	}
	v, used := t.lookUp(first.mark(), path)
	for _, name := range path[used:] {
		v = t.field(v, name)
	}
	return v
}

// lookUp finds what the first one or two names of a path stand for.
func (t *translator) lookUp(mark string, path []string) (_ value, used int) {
	for s := t.scope; s != nil; s = s.outer {
		if len(path) > 1 {
			if c := t.find(s.columns, path[0], path[1]); c != nil {
				s.noteKey(c)
				return c.value(mark, true), 2
			}
		}
		if c := t.find(s.columns, "", path[0]); c != nil && (len(path) == 1 || c.Name == "" || c.Name == "json") {
			return t.columnOrOutput(mark, s, c), 1
		} else if row, found := t.wholeRow(mark, s, path); found {
			return row, 1
		} else if s.system && path[len(path)-1] == "xmin" {
			return value{sql: "CAST(1 AS BIGINT)", Type: Named("oid"), name: "xmin"}, len(path)
		} else if s.open {
			break
		}
	}
	if output := t.find(t.scope.outputs, "", path[0]); output != nil && !t.scope.open {
		return output.value(mark, false), 1
	}
	return value{sql: mark + qualified(path...), name: path[len(path)-1]}, len(path)
}

// wholeRow translates the bare name of a relation of a scope.
func (t *translator) wholeRow(mark string, s *scope, path []string) (row value, found bool) {
	if len(path) > 1 || t.find(t.scope.outputs, "", path[0]) != nil {
		return row, false
	}
	row = value{sql: mark + duck.Name(path[0]), Type: record, name: path[0]}
	for _, c := range s.columns {
		if strings.EqualFold(c.relation, path[0]) {
			t.spend(64)
			row.items = append(row.items, c.value(mark, true))
		}
	}
	return row, row.items != nil
}

// columnOrOutput translates the bare name of a column of a scope, which an output may have too.
func (t *translator) columnOrOutput(mark string, s *scope, c *column) value {
	s.noteKey(c)
	output := t.find(t.scope.outputs, "", c.name)
	switch {
	case s != t.scope:
		return c.value(mark, true)
	case output == nil || s.naming < inResults:
		return c.value(mark, false)
	case s.naming == inBounds || s.grouped && !slices.Contains(s.keys, c.name): // Postgres would refuse the column
		return output.value(mark, false)
	default:
		return c.value(mark, true)
	}
}

func (s *scope) noteKey(c *column) {
	if s.naming == inOutputs && !slices.Contains(s.keys, c.name) {
		s.keys = append(s.keys, c.name)
	}
}

func qualified(path ...string) string {
	names := make([]string, len(path))
	for i, name := range path {
		names[i] = duck.Name(name)
	}
	return strings.Join(names, ".")
}

func nameList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = duck.Name(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// defined finds a relation that a WITH defines.
func (s *scope) defined(name string) *query {
	for ; s != nil; s = s.outer {
		if q := s.with[strings.ToLower(name)]; q != nil {
			return q
		}
	}
	return nil
}
