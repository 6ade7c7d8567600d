// Package translate writes a query of DuckDB's in Trino's SQL, with its meaning kept.
//
// DuckDB stays the judge: it parses the query, names and types its columns, says what
// each operator returns, and works out every constant. What is left for Trino is
// spelled with its conversions explicit. Anything that cannot be given DuckDB's
// meaning is an Untranslatable that names it. docs/trino.md lists what can.
//
// A value is an expression once translated. A layer is one SELECT of the several
// that a block becomes: its groups, its windows and its DISTINCT each get their own,
// so that what follows refers to them by name.
package translate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Table is one that a query may read.
type Table struct {
	Columns []duck.Column
	// Rows is a query or a table's name, in Trino's SQL. It has at least those
	// columns, by their names, each of the type that trino.TypeFor gives.
	Rows string
}

// Untranslatable is the error for valid SQL that Trino cannot be made to run as DuckDB would.
type Untranslatable string

func (u Untranslatable) Error() string { return "the query cannot run on Trino: " + string(u) }

func lacking(what string) error { return Untranslatable("Ballpark does not translate " + what) }

// Query translates a SELECT, and gives the columns that DuckDB would. find gives a
// table, or nil if there is no such. A mistake in the query may be a *duck.Error.
func Query(
	ctx context.Context, engine *duck.Engine, binder *binding.Binder, sql string, find func(name string) (*Table, error),
) (string, []duck.Column, error) {
	t := &translation{ctx: ctx, binder: binder, tables: map[*catalog.Snapshot]*Table{}, known: map[string]value{}}
	columns, err := t.bind(engine, sql, find)
	if err == nil {
		sql, err = t.root(columns), t.err
	}
	if unsupported, ok := errors.AsType[syntax.Unsupported](err); ok {
		if what, named := unsupported.Construct(); named {
			return "", nil, lacking(what)
		}
		return "", nil, Untranslatable(unsupported)
	} else if err != nil {
		return "", nil, err
	}
	return sql, columns, nil
}

// A translation is that of one query. It remembers the first thing that went wrong, and carries on.
type translation struct {
	ctx    context.Context
	binder *binding.Binder
	query  *block.Query
	tables map[*catalog.Snapshot]*Table

	// known has the columns in sight, and what lower layers have worked out, by their SQL in DuckDB.
	known  map[string]value
	used   map[string]bool // the columns that any expression reads
	prefix string          // starts each new name, and no output's
	names  int
	err    error
}

func (t *translation) bind(engine *duck.Engine, sql string, find func(string) (*Table, error)) ([]duck.Column, error) {
	statement, err := syntax.Read(sql)
	if err != nil {
		return nil, err
	}
	q, isQuery := statement.(*syntax.Query)
	if !isQuery {
		return nil, lacking("this kind of statement")
	}
	parsed, err := q.ParseExact(t.ctx, engine)
	if err != nil {
		return nil, err
	}
	t.query, err = block.Resolve(t.ctx, t.binder, parsed, func(name string) (*catalog.Snapshot, error) {
		table, err := find(name)
		if table == nil {
			return nil, err
		}
		snapshot := &catalog.Snapshot{Table: &catalog.Table{Name: name}, Columns: table.Columns}
		t.tables[snapshot] = table
		return snapshot, err
	})
	if err != nil {
		return nil, err
	}

	empty := t.query.Tables.Definitions((*catalog.Snapshot).Empty)
	return t.binder.Describe(t.ctx, "translated\x00"+empty+q.Shape(), func() string {
		shadows := func(definition syntax.Named) bool {
			return slices.ContainsFunc(t.query.Tables, func(s *catalog.Snapshot) bool {
				return catalog.SameName(s.Table.Name, definition.Alias)
			})
		}
		if empty == "" || slices.ContainsFunc(parsed.With, shadows) {
			return t.query.Tables.Under((*catalog.Snapshot).Empty, "FROM (\n"+q.SQL+"\n)")
		}
		return q.Over(empty)
	})
}

// root writes the outermost block, with the names and types of some columns.
func (t *translation) root(columns []duck.Column) string {
	if len(columns) != len(t.query.Root.Items) {
		t.refuse("this select list")
		return ""
	}
	t.prefix = "_"
	for slices.ContainsFunc(columns, func(c duck.Column) bool { return strings.HasPrefix(c.Name, t.prefix) }) {
		t.prefix += "_"
	}
	t.keepOrder(t.query.Root)
	t.used = t.columnsUsed()

	s := t.block(t.query.Root)
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = t.stored(t.cast(s.items[i], column.Type)).sql + " AS " + duck.Name(column.Name)
	}
	return "SELECT " + strings.Join(items, ", ") + s.rest
}

func (t *translation) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// refuse names what cannot be translated, and gives a value to carry on with.
func (t *translation) refuse(format string, args ...any) value {
	t.fail(lacking(fmt.Sprintf(format, args...)))
	return null
}

func (t *translation) newName() string {
	t.names++
	return fmt.Sprint(t.prefix, t.names)
}
