package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A portal is one run of a statement.
type portal struct {
	statement *statement
	values    []any
	formats   formats
	bytes     int64 // that its name and values take

	// These are set when it is opened.
	opened  bool
	command *command
	fields  []field
	rows    [][]any // that are ready to send
	notices []string
	// cursor has a query's other rows, if more says that there are any.
	cursor *cursor
	more   bool
	// failure answers every later Execute, so that no client takes some of the rows for all.
	failure error
}

// close stops the portal's query, and frees its rows.
func (p *portal) close() {
	if p.cursor != nil {
		p.cursor.close()
	}
	p.cursor, p.rows, p.more = nil, nil, false
}

// formats has the format of each value, or one for all, or none if all are text.
type formats []int16

func (f formats) of(i int) int16 {
	if len(f) == 0 {
		return pgproto3.TextFormat
	}
	return f[min(i, len(f)-1)]
}

// query has work run a statement's translation, and places an error in the client's text.
func (c *conn) query(s *statement, work func(context.Context, restatement) error) error {
	t, err := c.translate(s.sql)
	if err != nil {
		return err
	}
	err = c.interruptible(func(ctx context.Context) error { return work(ctx, t) })
	if t.moved {
		return err
	}
	return positioned(err, s)
}

// open finds a portal's columns. For a query the cheapest way is to run it as far as
// its first rows, which has no other effect.
func (c *conn) open(p *portal) error {
	if p.opened {
		return nil
	}
	p.command = c.command(p.statement.sql)
	if p.command != nil {
		p.opened, p.fields = true, p.command.fields
		return nil
	}
	err := c.query(p.statement, func(ctx context.Context, t restatement) error {
		p.cursor = newCursor(c.alive, c.idleTime, func(ctx context.Context) iter.Seq2[*ballpark.Answer, error] {
			return c.Stream(ctx, service.Postgres, t.session, t.sql, ballpark.Params(p.values...))
		})
		answer, err := p.fetch(ctx)
		if err != nil {
			return err
		}
		p.fields = fieldsOf(answer.Columns)
		if p.statement.described {
			if !slices.EqualFunc(p.statement.fields, p.fields, field.admits) {
				return fail(stateUnsupported, "cached plan must not change result type") // the words on which clients prepare again
			}
			for i := range p.fields {
				p.fields[i].pgType = p.statement.fields[i].pgType
			}
		}
		return nil
	})
	p.opened = err == nil
	if err != nil {
		p.close()
	}
	return err
}

// fetch makes the next part of a query's answer ready to send.
func (p *portal) fetch(ctx context.Context) (*ballpark.Answer, error) {
	answer, err := p.cursor.next(ctx)
	if err != nil {
		return nil, err
	}
	p.rows, p.more = answer.Rows, answer.More
	if !answer.Exact {
		p.notices = []string{strings.TrimSuffix(render.Summary(answer)+"; "+render.Printable(answer.Promise), "; ")}
	}
	for _, note := range answer.Notes {
		if answer.Stats.RowsTotal > 0 { // a query on no table needs no excuse for being exact
			p.notices = append(p.notices, render.Printable(note.Text))
		}
	}
	return answer, nil
}

func (c *conn) describeRows(fields []field, formats formats) {
	if fields == nil {
		c.wire.Send(&pgproto3.NoData{})
		return
	}
	description := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, f := range fields {
		description.Fields[i] = pgproto3.FieldDescription{
			Name: []byte(f.Name), DataTypeOID: f.oid, DataTypeSize: f.size, TypeModifier: f.modifier, Format: formats.of(i),
		}
	}
	c.wire.Send(description)
}

// execute sends an open portal's next rows, or all of them if limit is 0.
func (c *conn) execute(p *portal, limit int) (err error) {
	if command := p.command; command != nil && command.run != nil {
		run := command.run
		command.run = nil
		if p.rows, err = run(); err != nil {
			return err
		}
	}
	var sent int
	send := func(ctx context.Context) (err error) {
		sent, err = c.sendRows(ctx, p, cmp.Or(limit, math.MaxInt))
		return err
	}
	if p.more {
		p.failure = c.interruptible(send)
	} else if p.failure == nil {
		p.failure = send(c.alive)
	}
	if p.failure == nil && (p.more || len(p.rows) > 0) {
		c.wire.Send(&pgproto3.PortalSuspended{})
		return nil
	}
	p.close()
	switch {
	case p.failure != nil:
		return p.failure
	case p.command == nil && len(p.fields) == 0:
		c.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte(tagOf(p.statement.sql))})
	case p.command == nil:
		c.wire.Send(&pgproto3.CommandComplete{CommandTag: fmt.Appendf(nil, "SELECT %d", sent)})
	case p.command.tag == "":
		c.wire.Send(&pgproto3.EmptyQueryResponse{})
	default:
		c.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte(p.command.tag)})
	}
	return nil
}

// sendRows sends up to so many rows, and fetches parts as it needs them.
func (c *conn) sendRows(ctx context.Context, p *portal, most int) (sent int, err error) {
	for {
		for _, text := range p.notices {
			c.notice(text)
		}
		rows := p.rows[:min(most-sent, len(p.rows))]
		p.notices = nil
		p.rows = p.rows[len(rows):]
		sent += len(rows)
		if err := c.sendEach(p, rows); err != nil || sent == most || !p.more {
			return sent, err
		}
		p.rows = nil
		if _, err := p.fetch(ctx); err != nil {
			return sent, err
		}
	}
}

func (c *conn) sendEach(p *portal, rows [][]any) (err error) {
	message := &pgproto3.DataRow{Values: make([][]byte, len(p.fields))}
	for _, row := range rows {
		for i, f := range p.fields {
			if message.Values[i], err = f.encode(c.types, p.formats.of(i), row[i]); err != nil {
				return fail(stateBadValue, "cannot send the column %s as %s: %v", f.Name, f.name, err)
			}
		}
		c.wire.Send(message)
		if err := c.wire.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) notice(text string) {
	if level := c.values["client_min_messages"]; level != "warning" && level != "error" {
		c.wire.Send((*pgproto3.NoticeResponse)(response("NOTICE", fail(stateSuccess, "%s", text))))
	}
}
