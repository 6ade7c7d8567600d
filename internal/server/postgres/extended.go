package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/server/postgres/pgcatalog"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// What one connection may keep on the server.
const (
	maxStatements   = 4096
	maxPreparedSize = 16 << 20 // bytes of all their text
	maxPortals      = 16
)

// A statement is SQL that a client has prepared.
type statement struct {
	sql string
	// before is the part of a script ahead of it, which an error's position counts.
	before string
	// params has the type of each parameter, or 0 while it is not known.
	params []uint32
	// fields are set once it is described, and its rows must then have these types.
	fields    []field
	described bool
}

// part is the statement that some of this one's words make.
func (s *statement) part(w words) *statement {
	start, _ := w[0].Span()
	_, end := w[len(w)-1].Span()
	return &statement{sql: s.sql[start:end], before: s.before + s.sql[:start]}
}

// extended answers a message of the extended query protocol.
func (c *conn) extended(message pgproto3.FrontendMessage) error {
	switch m := message.(type) {
	case *pgproto3.Parse:
		return c.parse(m)
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		if m.ObjectType == 'S' {
			return c.describeStatement(m.Name)
		}
		p, err := c.openPortal(m.Name)
		if err == nil {
			c.describeRows(p.shown(), p.formats)
		}
		return err
	case *pgproto3.Execute:
		p, err := c.openPortal(m.Portal)
		if err != nil {
			return err
		}
		return c.execute(p, int(m.MaxRows))
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			delete(c.statements, m.Name)
		} else {
			c.closePortal(m.Name)
		}
		c.wire.Send(&pgproto3.CloseComplete{})
		return nil
	default:
		return fail(stateUnsupported, "this server answers only queries, and not a message of the type %T", m)
	}
}

func (c *conn) parse(m *pgproto3.Parse) error {
	delete(c.statements, "")
	if c.statements[m.Name] != nil {
		return fail(stateDuplicateStatement, "the prepared statement %q exists already", m.Name)
	}
	size := len(m.Name) + len(m.Query)
	for name, s := range c.statements {
		size += len(name) + len(s.sql) + 4*len(s.params)
	}
	if len(c.statements) >= maxStatements || size > maxPreparedSize {
		return fail(stateLimit, "a connection may keep %d prepared statements, of %d bytes in all; close some",
			maxStatements, maxPreparedSize)
	}
	template, err := syntax.NewTemplate(m.Query)
	if errors.Is(err, syntax.ErrTooLong) {
		return fail(stateLimit, "%v", err)
	} else if err != nil {
		return fail(stateSyntax, "%v", err)
	}
	s := &statement{sql: m.Query, params: make([]uint32, template.Parameters)}
	copy(s.params, m.ParameterOIDs)
	c.statements[m.Name] = s
	if err := c.reckon(); err != nil {
		delete(c.statements, m.Name)
		return err
	}
	c.wire.Send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) statement(name string) (*statement, error) {
	if s := c.statements[name]; s != nil {
		return s, nil
	}
	return nil, fail(stateNoStatement, "there is no prepared statement %q", name)
}

func (c *conn) describeStatement(name string) error {
	s, err := c.statement(name)
	if err == nil && !s.described {
		s.fields, err = c.infer(s)
		err = cmp.Or(err, c.reckon())
		s.described = err == nil
		if err != nil {
			s.fields = nil
		}
	}
	if err != nil {
		return err
	}
	c.wire.Send(&pgproto3.ParameterDescription{ParameterOIDs: s.params})
	c.describeRows(s.fields, nil)
	return nil
}

// infer fills in the types of a statement's parameters, and gives those of its rows.
func (c *conn) infer(s *statement) (fields []field, err error) {
	query, command := s, c.command(s)
	if command != nil {
		query = command.query
	}
	if query != nil {
		err = c.interruptible(func(ctx context.Context) error {
			fields, err = c.inferQuery(ctx, query, s.params)
			return err
		})
	}
	if command != nil {
		return command.fields, err
	}
	return fields, err
}

// inferQuery gives each parameter that has no type the one that its use implies, or else DuckDB's choice, or else text.
func (c *conn) inferQuery(ctx context.Context, s *statement, oids []uint32) ([]field, error) {
	draft := func() (restatement, error) {
		params := make([]pgsql.Param, len(oids))
		for i, oid := range oids {
			params[i].Type = pgcatalog.Numbered(oid)
		}
		r, err := c.restate(ctx, pgsql.Draft, s.sql, params)
		return r, positioned(err, s, nil)
	}
	r, err := draft()
	if err != nil {
		return nil, err
	}
	d, err := r.session.Describe(ctx, r.SQL)
	if err != nil {
		return nil, positioned(err, s, r.Translation)
	}
	if !slices.Contains(oids, 0) {
		return r.fields(d.Columns)
	}
	for i, implied := range r.Params {
		if implied.Name == "" && i < len(d.Params) {
			implied = pgsql.TypeOf(d.Params[i])
		}
		oids[i] = cmp.Or(oids[i], pgcatalog.Sent(implied).OID)
	}
	if r, err = draft(); err != nil {
		return nil, err
	}
	return r.fields(d.Columns)
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.statement(m.PreparedStatement)
	c.closePortal("")
	switch {
	case err != nil:
		return err
	case len(m.Parameters) != len(s.params):
		return fail(stateProtocol, "the statement has %d parameter(s), and %d value(s) were given", len(s.params), len(m.Parameters))
	}
	p := &portal{statement: s, params: make([]pgsql.Param, len(s.params)), formats: slices.Clone(m.ResultFormatCodes)}
	for i, raw := range m.Parameters {
		format := formats(m.ParameterFormatCodes).of(i)
		if s.params[i] == 0 && format != pgproto3.TextFormat && raw != nil { // text needs no type, as a literal needs none
			if _, err := c.infer(s); err != nil {
				return err
			}
		}
		if p.params[i], err = decode(c.types, s.params[i], format, raw); err != nil {
			return fail(stateBadValue, "parameter %d: %v", i+1, err)
		}
	}
	if err := c.addPortal(m.DestinationPortal, p); err != nil {
		return err
	}
	c.wire.Send(&pgproto3.BindComplete{})
	return nil
}
