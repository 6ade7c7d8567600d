package ballpark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/expand"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Description is what a statement takes and gives. It must not be changed.
type Description struct {
	// Params has the SQL type of each parameter, or a blank where the statement leaves it open.
	Params []string
	// Columns are the columns of the statement's answer.
	Columns []Column
}

// planColumn is the one column of an EXPLAIN.
var planColumn = Column{"QUERY PLAN", string(duck.Varchar)}

// Describe finds the types of a statement's parameters and columns without running
// it. types fixes those of the first parameters, except where it is blank.
func (s *Session) Describe(ctx context.Context, sql string, types ...string) (d *Description, err error) {
	err = s.gate.Do(ctx, func(ctx context.Context) error {
		scope, err := s.scope()
		if err == nil {
			q := &query{db: s.db, session: s, text: sql}
			d, err = q.describeIn(duck.WithMode(ctx, s.mode()), scope, types)
		}
		return located(err, sql)
	})
	return d, err
}

// Columns gives those of a view or a table as it is now, or none if nothing has the name.
func (s *Session) Columns(ctx context.Context, name string) ([]Column, error) {
	scope, err := s.scope()
	if view, _ := scope.Find(syntax.View, name); view != nil {
		d, err := s.Describe(ctx, "FROM "+duck.Name(name))
		if err != nil {
			return nil, err
		}
		return d.Columns, nil
	}
	var table home.Table
	if err == nil {
		table, err = s.db.tables.Now(ctx, name, false)
	}
	switch {
	case err != nil && s.gate != nil:
		return nil, s.gate.shown(err)
	case err != nil || table.Snapshot == nil:
		return nil, public(err, CodeQuery)
	default:
		return publicColumns(table.Columns), nil
	}
}

// A draft is a statement with stand-ins for its parameters. If it is a query, it is written out.
type draft struct {
	syntax.Statement
	// restore moves the position of an error to its place in the statement as it was given.
	restore func(error) error
}

// A drafter makes drafts of one statement.
type drafter struct {
	*Session
	template *syntax.Template
	scope    expand.Scope
}

// draft reads the template with the SQL of standIn for each parameter, and an amount that suits any clause.
func (d drafter) draft(ctx context.Context, types []string, standIn func(n int, t duck.Type) string) (draft, error) {
	literals := make([]syntax.Literal, len(types))
	for i, t := range types {
		literals[i] = syntax.Literal{SQL: standIn(i+1, duck.Type(t)), Bare: "0.5"}
		if t != "" {
			literals[i].SQL = "CAST(" + literals[i].SQL + " AS " + t + ")"
		}
	}
	bound, err := d.template.Bind(literals)
	if err != nil {
		return draft{}, err
	}
	statement, err := syntax.Read(bound.Text)
	written, isQuery := statement.(*syntax.Query)
	if err != nil || !isQuery {
		return draft{statement, bound.Restore}, bound.Restore(err)
	}
	spelled, err := d.spell(ctx, written, bound.Text, d.scope)
	return draft{spelled.Query, func(err error) error { return bound.Restore(spelled.Restore(err)) }}, bound.Restore(err)
}

func (q *query) describeIn(ctx context.Context, scope expand.Scope, declared []string) (*Description, error) {
	template, err := syntax.NewTemplate(q.text)
	if err != nil {
		return nil, err
	}
	d := &Description{Params: make([]string, template.Parameters)}
	copy(d.Params, declared)
	for _, t := range d.Params {
		if err := checkTypeName(cmp.Or(t, "ANY")); err != nil {
			return nil, errorf(CodeArgument, "%v", err)
		}
	}
	drafts := drafter{q.session, template, scope}
	open, err := drafts.draft(ctx, d.Params, func(n int, _ duck.Type) string { return duck.Parameter(n) })
	if err == nil {
		err = q.allow(open.Statement)
	}
	if err != nil {
		return nil, err
	}
	switch statement := open.Statement.(type) {
	case syntax.ShowTables, syntax.ShowSamples, syntax.ShowDefinitions:
		answer, err := q.command(ctx, statement)
		if err != nil {
			return nil, err
		}
		d.Columns = answer.Columns
	case *syntax.Query:
		q.parsed = statement
		return q.describeQuery(ctx, drafts, open, d)
	}
	return d, nil
}

// A described is a description, and the versions of the tables that it holds for.
type described struct {
	*Description
	tables []home.Table
}

// bytes is about the memory that the description takes.
func (d described) bytes() int {
	const perItem = 64
	bytes := perItem * (len(d.Params) + len(d.Columns))
	for _, column := range d.Columns {
		bytes += len(column.Name) + len(column.Type)
	}
	return bytes
}

func (q *query) describeQuery(ctx context.Context, drafts drafter, open draft, d *Description) (*Description, error) {
	exposed, err := q.db.tables.Expose(ctx, q.parsed, false)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%t %q %s", q.parsed.Explain, d.Params, q.parsed.Shape()))
	if known, seen := q.db.descriptions.Get(key); seen && slices.Equal(known.tables, exposed.Tables) {
		return known.Description, nil
	}

	inferred, names, err := q.db.engine.Parameters(ctx, q.parsed.SQL)
	if err != nil {
		return nil, open.restore(exposed.Explain(err))
	}
	for i := range d.Params {
		t, inQuery := inferred[i+1]
		if !inQuery {
			t = duck.Double // the amount of a clause
		}
		d.Params[i] = cmp.Or(d.Params[i], string(t))
	}
	if d.Columns, err = drafts.columns(ctx, d.Params); err != nil {
		return nil, err
	}
	for i := range min(len(names), len(d.Columns)) {
		d.Columns[i].Name = names[i]
	}
	if q.parsed.Explain {
		d.Columns = []Column{planColumn}
	}
	q.db.descriptions.Add(key, described{d, exposed.Tables})
	return d, nil
}

// columns binds a query with a value of each parameter's type. Those of no type
// are taken for text if that fits, and otherwise for whatever does.
func (d drafter) columns(ctx context.Context, types []string) (_ []Column, err error) {
	for _, untyped := range []string{"CAST(NULL AS VARCHAR)", "NULL"} {
		var filled draft
		filled, err = d.draft(ctx, types, func(_ int, t duck.Type) string {
			if t == "" {
				return untyped
			} else if t.Numeric() {
				return "0" // some functions refuse a NULL
			}
			return "NULL"
		})
		statement, isQuery := filled.Statement.(*syntax.Query)
		if err != nil || !isQuery {
			break
		}
		var columns []duck.Column
		if columns, err = d.db.engine.Describe(ctx, statement.SQL); err == nil {
			return publicColumns(columns), nil
		}
		err = filled.restore(err)
	}
	return nil, err
}
