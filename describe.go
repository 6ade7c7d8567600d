package ballpark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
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
	describe := func(ctx context.Context) error {
		q := &query{db: s.db, text: sql}
		d, err = q.describeStatement(ctx, s, types)
		return located(err, sql)
	}
	if s.gate != nil {
		err = s.gate.Do(ctx, describe)
	} else {
		err = describe(ctx)
	}
	return d, err
}

// A draft is a statement with stand-ins for its parameters.
type draft struct {
	syntax.Statement
	*syntax.Bound
}

// draftOf reads a template with the SQL of standIn for each parameter, and an
// amount that suits any clause.
func draftOf(template *syntax.Template, types []string, standIn func(n int, t duck.Type) string) (d draft, err error) {
	literals := make([]syntax.Literal, len(types))
	for i, t := range types {
		literals[i] = syntax.Literal{SQL: standIn(i+1, duck.Type(t)), Bare: "0.5"}
		if t != "" {
			literals[i].SQL = "CAST(" + literals[i].SQL + " AS " + t + ")"
		}
	}
	if d.Bound, err = template.Bind(literals); err == nil {
		d.Statement, err = syntax.Read(d.Text)
		err = d.Restore(err)
	}
	return d, err
}

func (q *query) describeStatement(ctx context.Context, s *Session, declared []string) (*Description, error) {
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
	open, err := draftOf(template, d.Params, func(n int, _ duck.Type) string { return duck.Parameter(n) })
	if err == nil {
		err = open.Restore(s.gate.admit(ctx, open.Statement))
	}
	if err != nil {
		return nil, err
	}
	switch statement := open.Statement.(type) {
	case syntax.ShowTables, syntax.ShowSamples:
		answer, err := q.dispatch(ctx, open.Text, s)
		if err != nil {
			return nil, err
		}
		d.Columns = answer.Columns
	case *syntax.Query:
		q.parsed = statement
		return q.describeQuery(ctx, template, open, d)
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

func (q *query) describeQuery(ctx context.Context, template *syntax.Template, open draft, d *Description) (*Description, error) {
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
		return nil, open.Restore(exposed.Explain(err))
	}
	for i := range d.Params {
		t, inQuery := inferred[i+1]
		if !inQuery {
			t = duck.Double // the amount of a clause
		}
		d.Params[i] = cmp.Or(d.Params[i], string(t))
	}
	if d.Columns, err = q.columnsOf(ctx, template, d.Params); err != nil {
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

// columnsOf binds a query with a value of each parameter's type. Those of no type
// are taken for text if that fits, and otherwise for whatever does.
func (q *query) columnsOf(ctx context.Context, template *syntax.Template, types []string) (_ []Column, err error) {
	for _, untyped := range []string{"CAST(NULL AS VARCHAR)", "NULL"} {
		var filled draft
		filled, err = draftOf(template, types, func(_ int, t duck.Type) string {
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
		if columns, err = q.db.engine.Describe(ctx, statement.SQL); err == nil {
			return publicColumns(columns), nil
		}
		err = filled.Restore(err)
	}
	return nil, err
}
