package postgres

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/server/postgres/pgcatalog"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A restatement is a client's statement as the gate gets it.
type restatement struct {
	*pgsql.Translation
	session *ballpark.Session
	facts   func() (*pgcatalog.Facts, error)
}

// A translator is pgsql.Translate or pgsql.Draft.
type translator func(pgsql.Session, string, []pgsql.Param) (*pgsql.Translation, error)

// restate translates a statement for the connection's session.
func (c *conn) restate(ctx context.Context, translate translator, sql string, params []pgsql.Param) (restatement, error) {
	// A long statement's tokens and parts take many times its size.
	const ordinary, perByte = 16 << 10, 64
	if _, largest := c.Gate.Held(); len(sql) > ordinary {
		hold := c.Gate.Hold()
		defer hold.Release()
		if err := hold.Set(min(perByte*int64(len(sql)), largest/3)); err != nil {
			return restatement{}, err
		}
	}
	n := &names{conn: c, ctx: ctx}
	n.facts = sync.OnceValues(n.findFacts)
	translation, err := translate(n, sql, params)
	if err != nil {
		c.Failed(ctx, service.Postgres, sql, logged(err))
		return restatement{}, err
	}
	r := restatement{translation, c.session, n.facts}
	if n.onCatalog && translation.View == "" { // what it says must not depend on the client's settings
		r.session = c.session.Copy()
		err = r.session.Set(ballpark.Settings{Error: "off", TimeLimit: "off"})
	}
	return r, err
}

// logged gives an error of translation the code by which it is counted.
func logged(err error) *ballpark.Error {
	if known, ok := errors.AsType[*ballpark.Error](err); ok {
		return known
	}
	f := failureOf(err)
	code, found := map[state]string{stateSyntax: ballpark.CodeSyntax, stateLimit: ballpark.CodeLimit}[f.state]
	if !found {
		code = ballpark.CodeQuery
	}
	return &ballpark.Error{Code: code, Message: f.message}
}

// names says what those of one statement stand for.
type names struct {
	*conn
	ctx       context.Context
	facts     func() (*pgcatalog.Facts, error)
	onCatalog bool
}

// A view is a temporary one that a client has made. It keeps what DuckDB's types do not tell, such as a numeric from a float8.
type view struct {
	held    []ballpark.Column
	columns []pgsql.Column
}

func (n *names) Relation(schema, name string) (*pgsql.Relation, error) {
	if r := pgcatalog.Relation(schema, name); r != nil {
		return r, nil
	}
	if !slices.Contains([]string{"", "public", "main", "temp", "pg_temp"}, schema) {
		return nil, nil
	}
	columns, err := n.session.Columns(n.ctx, name)
	if columns == nil {
		return nil, err
	}
	r := &pgsql.Relation{SQL: duck.Name(name), Columns: typed(columns)}
	if v := n.views[strings.ToLower(name)]; slices.Equal(v.held, columns) {
		for i, column := range v.columns {
			r.Columns[i].Type = column.Type
		}
	}
	return r, nil
}

// noteView remembers the types of a view that a statement has made, and forgets those of views that are gone.
func (c *conn) noteView(ctx context.Context, r restatement) {
	for name, v := range c.views {
		if now, _ := c.session.Columns(ctx, name); !slices.Equal(now, v.held) {
			delete(c.views, name)
		}
	}
	if held, _ := c.session.Columns(ctx, r.View); held != nil && len(held) == len(r.Columns) {
		c.views[strings.ToLower(r.View)] = view{held, r.Columns}
	}
}

func typed(columns []ballpark.Column) []pgsql.Column {
	all := make([]pgsql.Column, len(columns))
	for i, column := range columns {
		all[i] = pgsql.Column{Name: column.Name, Type: pgsql.TypeOf(column.Type)}
	}
	return all
}

func (n *names) Describe(sql string) ([]pgsql.Column, error) {
	d, err := n.session.Describe(n.ctx, sql)
	if err == nil {
		return typed(d.Columns), nil
	}
	mistakes := []string{ballpark.CodeSyntax, ballpark.CodeQuery, ballpark.CodeUnknownTable, ballpark.CodeForbidden}
	if failure, ok := errors.AsType[*ballpark.Error](err); ok && slices.Contains(mistakes, failure.Code) {
		return nil, nil // running the statement reports it
	}
	return nil, err
}

func (n *names) Setting(name string) (string, bool) {
	switch name {
	case "database":
		return n.database, true
	case "pid":
		return strconv.Itoa(int(n.pid)), true
	case "started":
		return n.started.Format(time.RFC3339Nano), true
	default:
		value, known := n.values[strings.TrimPrefix(name, ownPrefix)]
		return value, known
	}
}

func (n *names) Functions() pgsql.Signatures { return pgcatalog.Functions() }

func (n *names) Definitions(query string) (string, error) {
	definitions, err := pgcatalog.Definitions(query, n.facts)
	n.onCatalog = definitions != ""
	if len(definitions) > syntax.MaxStatementBytes {
		return "", syntax.Limit("the catalog is larger than a statement may be")
	}
	return definitions, err
}

func (n *names) findFacts() (_ *pgcatalog.Facts, err error) {
	f := &pgcatalog.Facts{Database: n.database, User: n.values["session_authorization"], Settings: map[string]string{}}
	for name, value := range n.values {
		f.Settings[spelling(name)] = value
	}
	if f.Tables, err = n.Tables(n.ctx); err != nil {
		return nil, err
	}
	f.Views, f.Macros, err = n.session.Definitions(n.ctx)
	return f, err
}
