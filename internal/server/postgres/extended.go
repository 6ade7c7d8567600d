package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/server/service"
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
			c.describeRows(p.fields, p.formats)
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
	if command := c.command(s.sql); command != nil {
		return command.fields, nil
	}
	sql, lists := withoutAny(s)
	declared := make([]string, len(s.params))
	for i, oid := range s.params {
		declared[i] = sqlType(oid)
		if lists[i] {
			declared[i] = strings.TrimSuffix(declared[i], "[]")
		}
	}
	err = c.query(&statement{sql: sql}, func(ctx context.Context, t restatement) error {
		d, err := t.session.Describe(ctx, t.sql, declared...)
		if err != nil {
			return err
		}
		for i, name := range d.Params {
			switch {
			case s.params[i] != 0 || name == "":
			case lists[i]:
				s.params[i] = typeOf(name).arrayOID
			default:
				s.params[i] = typeOf(name).oid
			}
		}
		fields = fieldsOf(d.Columns)
		return nil
	})
	return fields, err
}

// withoutAny turns x = ANY($1), where DuckDB finds no type for the parameter, into
// x = ($1), where it finds that of the elements. It says which parameters these are.
func withoutAny(s *statement) (sql string, lists map[int]bool) {
	text, tokens, lists := []byte(s.sql), syntax.Tokens(s.sql), map[int]bool{}
	for i := 0; i+3 < len(tokens); i++ {
		number, isParameter := strings.CutPrefix(tokens[i+2].Value(), "$")
		n, err := strconv.Atoi(number)
		if err == nil && isParameter && tokens[i].Is("any", "all") && tokens[i+1].Is("(") && tokens[i+3].Is(")") {
			start, _ := tokens[i].Span()
			copy(text[start:], "   ")
			lists[n-1] = true
		}
	}
	return string(text), lists
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.statement(m.PreparedStatement)
	c.closePortal("")
	switch {
	case err != nil:
		return err
	case len(m.Parameters) != len(s.params):
		return fail(stateProtocol, "the statement has %d parameter(s), and %d value(s) were given", len(s.params), len(m.Parameters))
	case c.portals[m.DestinationPortal] != nil:
		return fail(stateDuplicatePortal, "the portal %q exists already", m.DestinationPortal)
	case len(c.portals) >= maxPortals:
		return fail(stateLimit, "a connection may keep %d portals open; close some", maxPortals)
	case !s.described && slices.Contains(s.params, 0):
		if _, err := c.infer(s); err != nil {
			return err
		}
	}
	p := &portal{statement: s, values: make([]any, len(s.params)), formats: slices.Clone(m.ResultFormatCodes)}
	p.bytes = int64(len(m.DestinationPortal) + 2*len(p.formats))
	for i, raw := range m.Parameters {
		p.bytes += service.DecodedBytes * int64(4+len(raw))
		if p.values[i], err = decode(c.types, s.params[i], formats(m.ParameterFormatCodes).of(i), raw); err != nil {
			return fail(stateBadValue, "parameter %d: %v", i+1, err)
		}
	}
	c.portals[m.DestinationPortal] = p
	if err := c.reckon(); err != nil {
		c.closePortal(m.DestinationPortal)
		return err
	}
	c.wire.Send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) openPortal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, c.open(p)
	}
	return nil, fail(stateNoPortal, "there is no portal %q", name)
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.close()
		delete(c.portals, name)
	}
}

func (c *conn) closePortals() {
	for name := range c.portals {
		c.closePortal(name)
	}
}
