package postgres

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const (
	// maxMessageBytes leaves room for a statement past the limit to get the usual refusal.
	maxMessageBytes = 4 * syntax.MaxStatementBytes
	// writeTime is how long a client may leave what it is sent unread.
	writeTime = time.Minute
)

// A conn is one client. Only pid, secret and cancel are read by other goroutines.
type conn struct {
	*Server
	pid    uint32
	secret [4]byte
	cancel atomic.Pointer[context.CancelCauseFunc] // of the running statement

	socket net.Conn
	input  *bufio.Reader
	output *bufio.Writer
	wire   *pgproto3.Backend
	types  *pgtype.Map

	session  *ballpark.Session
	views    map[string]view // by name in lower case
	database string
	// values are the variables now, initial those that RESET returns to, and outer
	// those that a SET LOCAL hides until the transaction ends.
	values, initial, outer variables
	inTransaction          bool

	statements map[string]*statement
	portals    map[string]*portal
	// kept counts those two, and incoming a long message.
	kept     *ballpark.Hold
	incoming meter
	// skipping is set from an error in the extended protocol to the next Sync.
	skipping bool
}

func (c *conn) use(socket net.Conn) {
	c.socket, c.input, c.output = socket, bufio.NewReader(socket), bufio.NewWriterSize(patient{socket}, 32<<10)
	c.incoming.Reader = c.input
	c.wire = pgproto3.NewBackend(&c.incoming, c.output)
	c.wire.SetMaxBodyLen(loginBytes)
}

func (s *Server) serve(socket net.Conn) {
	c := &conn{
		Server: s, session: s.Gate.Session(), database: "ballpark", values: maps.Clone(s.variables), outer: variables{},
		statements: map[string]*statement{}, portals: map[string]*portal{}, views: map[string]view{},
		kept: s.Gate.Hold(), incoming: meter{hold: s.Gate.Hold()},
	}
	defer c.kept.Release()
	defer c.incoming.hold.Release()
	c.use(socket)
	defer func() {
		if problem := recover(); problem != nil {
			s.Log.Error("panic", "protocol", service.Postgres, "error", problem, "stack", string(debug.Stack()))
		}
		_ = c.socket.Close()
	}()
	_ = socket.SetDeadline(time.Now().Add(loginTime))
	defer context.AfterFunc(s.draining, func() { _ = socket.SetReadDeadline(time.Now()) })()
	defer context.AfterFunc(s.alive, func() { _ = socket.Close() })()

	err := c.converse()
	if large, is := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); is {
		err = fail(stateLimit, "the message is larger than the limit of %d bytes", large.MaxExpectedBodyLen)
	} else if s.draining.Err() != nil {
		err = fail(stateShutdown, "the server is shutting down")
	}
	_, broken := errors.AsType[net.Error](err)
	if err != nil && !broken && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		s.Log.Info("connection ended", "protocol", service.Postgres, "client", socket.RemoteAddr(), "error", err)
		c.wire.Send(response("FATAL", err))
		_ = c.flush()
	}
}

func (c *conn) converse() error {
	startup, err := c.greet()
	if err != nil {
		return err
	}
	if err := c.login(startup); err != nil {
		return err
	}
	unregister, err := c.register(c)
	if err != nil {
		return err
	}
	defer unregister()
	defer c.closePortals(true)
	c.types = pgtype.NewMap()
	c.wire.SetMaxBodyLen(maxMessageBytes)
	c.resumeReading()
	for name := range c.values {
		c.report(name)
	}
	c.wire.Send(&pgproto3.BackendKeyData{ProcessID: c.pid, SecretKey: c.secret[:]})

	for err = c.ready(); err == nil; {
		var message pgproto3.FrontendMessage
		if message, err = c.wire.Receive(); err == nil {
			err = c.handle(message)
			c.incoming.reset()
		}
	}
	return err
}

// handle answers one message. Its error ends the connection.
func (c *conn) handle(message pgproto3.FrontendMessage) error {
	switch message.(type) {
	case *pgproto3.Terminate:
		return io.EOF
	case *pgproto3.Sync:
		c.skipping = false
		return c.ready()
	case *pgproto3.Flush:
		return c.flush()
	}
	if c.skipping {
		return nil
	}
	query, simple := message.(*pgproto3.Query)
	var err error
	if simple {
		err = c.script(query.String)
	} else {
		err = c.extended(message)
	}
	if _, broken := errors.AsType[*net.OpError](err); broken {
		return err
	} else if err != nil {
		c.wire.Send(response("ERROR", err))
		c.skipping = !simple
	}
	if simple {
		return c.ready()
	}
	return c.wire.Flush()
}

// script runs the statements of a simple query, up to the first that fails.
func (c *conn) script(text string) error {
	empty := true
	for rest := text; rest != ""; {
		before := text[:len(text)-len(rest)]
		var sql string
		sql, rest, _ = syntax.Cut(rest)
		if syntax.Blank(sql) {
			continue
		}
		empty = false
		if err := c.runWhole(&statement{sql: sql, before: before}); err != nil {
			return err
		}
	}
	if empty {
		c.wire.Send(&pgproto3.EmptyQueryResponse{})
	}
	return nil
}

// runWhole sends a statement's columns and all its rows.
func (c *conn) runWhole(s *statement) error {
	p := &portal{statement: s}
	defer p.close()
	if err := c.open(p); err != nil {
		return err
	}
	if p.command != nil && p.command.source != nil {
		p.formats = p.command.source.formats // those of its DECLARE
	}
	if p.shown() != nil {
		c.describeRows(p.shown(), p.formats)
	}
	return c.execute(p, 0)
}

func (c *conn) ready() error {
	status := byte('T')
	if !c.inTransaction {
		status = 'I'
		c.endTransaction()
	}
	_ = c.reckon() // nothing has grown unreckoned
	c.wire.Send(&pgproto3.ReadyForQuery{TxStatus: status})
	return c.flush()
}

// flush sends all that is pending. wire.Flush alone only sends what fills the buffer.
func (c *conn) flush() error {
	if err := c.wire.Flush(); err != nil {
		return err
	}
	return c.output.Flush()
}

// patient waits writeTime for each write.
type patient struct{ net.Conn }

func (p patient) Write(data []byte) (int, error) {
	_ = p.SetWriteDeadline(time.Now().Add(writeTime))
	return p.Conn.Write(data)
}

// resumeReading lifts the deadline on reading, unless it is the one that ends a drained connection.
func (c *conn) resumeReading() {
	_ = c.socket.SetReadDeadline(time.Time{})
	if c.draining.Err() != nil {
		_ = c.socket.SetReadDeadline(time.Now())
	}
}
