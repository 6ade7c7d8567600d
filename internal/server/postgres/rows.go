package postgres

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/server/postgres/pgcatalog"
)

// formats has the format of each value, or one for all, or none if all are text.
type formats []int16

func (f formats) of(i int) int16 {
	if len(f) == 0 {
		return pgproto3.TextFormat
	}
	return f[min(i, len(f)-1)]
}

func (c *conn) describeRows(fields []field, formats formats) {
	if fields == nil {
		c.wire.Send(&pgproto3.NoData{})
		return
	}
	description := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, f := range fields {
		description.Fields[i] = pgproto3.FieldDescription{
			Name: []byte(f.Name), DataTypeOID: f.sent.OID, DataTypeSize: f.sent.Size, TypeModifier: pgcatalog.Modifier(f.Type),
			Format: formats.of(i),
		}
	}
	c.wire.Send(description)
}

// An outlet is how rows reach the client.
type outlet struct {
	formats formats
	// message makes that for a row. If it is nil the rows are passed over.
	message func(values [][]byte) pgproto3.BackendMessage
}

func dataRows(formats formats) outlet {
	row := &pgproto3.DataRow{}
	return outlet{formats, func(values [][]byte) pgproto3.BackendMessage {
		row.Values = values
		return row
	}}
}

// execute sends an open portal's next rows, or all of them if limit is 0.
func (c *conn) execute(p *portal, limit int) (err error) {
	limit = cmp.Or(limit, math.MaxInt)
	command := cmp.Or(p.command, &command{tag: "SELECT"})
	switch {
	case command.source != nil:
		return c.executeFetch(p, limit)
	case command.copying != nil:
		return c.executeCopy(p)
	case command.run != nil:
		run := command.run
		command.run = nil
		if p.rows, err = run(p.params); err != nil {
			return err
		}
	}
	sent, err := c.send(p, limit, dataRows(p.formats))
	switch {
	case err != nil:
		return err
	case p.more || len(p.rows) > 0:
		c.wire.Send(&pgproto3.PortalSuspended{})
	case p.command == nil && len(p.fields) == 0:
		c.complete(tagOf(p.statement.sql))
	case p.command == nil:
		c.complete(fmt.Sprint("SELECT ", sent))
	case command.tag == "":
		c.wire.Send(&pgproto3.EmptyQueryResponse{})
	default:
		c.complete(command.tag)
	}
	return nil
}

func (c *conn) complete(tag string) { c.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte(tag)}) }

func (c *conn) executeFetch(p *portal, limit int) error {
	fetch, out := p.command, dataRows(p.formats)
	if fetch.fields == nil {
		out, limit = outlet{}, math.MaxInt
	}
	sent, err := c.send(fetch.source, min(limit, fetch.count), out)
	fetch.count -= sent
	if err == nil && sent == limit && fetch.count > 0 {
		c.wire.Send(&pgproto3.PortalSuspended{})
	} else if err == nil {
		c.complete(fmt.Sprint(fetch.tag, " ", sent))
	}
	return err
}

func (c *conn) executeCopy(p *portal) error {
	how := p.command.copying
	how.begin(c.wire, p.fields)
	sent, err := c.send(p, math.MaxInt, outlet{how.formats(), how.row})
	if err == nil {
		how.end(c.wire)
		c.complete(fmt.Sprint("COPY ", sent))
	}
	return err
}

// send sends up to so many of a portal's rows. It stops the portal's query once that has no more, or has failed.
func (c *conn) send(p *portal, most int, out outlet) (sent int, _ error) {
	work := func(ctx context.Context) (err error) {
		sent, err = c.sendParts(ctx, p, most, out)
		return err
	}
	if p.more {
		p.failure = c.interruptible(work)
	} else if p.failure == nil {
		p.failure = work(c.alive)
	}
	if p.failure != nil || !p.more && len(p.rows) == 0 {
		p.close()
	}
	return sent, p.failure
}

// sendParts fetches parts as it needs them.
func (c *conn) sendParts(ctx context.Context, p *portal, most int, out outlet) (sent int, err error) {
	for {
		for _, text := range p.notices {
			c.notice(text)
		}
		rows := p.rows[:min(most-sent, len(p.rows))]
		p.notices = nil
		p.rows = p.rows[len(rows):]
		sent += len(rows)
		if err := c.sendEach(p.fields, rows, out); err != nil || sent == most || !p.more {
			return sent, err
		}
		p.rows = nil
		if _, err := p.fetch(ctx); err != nil {
			return sent, err
		}
	}
}

func (c *conn) sendEach(fields []field, rows [][]any, out outlet) (err error) {
	if out.message == nil {
		return nil
	}
	values := make([][]byte, len(fields))
	for _, row := range rows {
		for i := range fields {
			f, room := &fields[i], values[i][:0]
			if row[i] == nil {
				values[i] = nil
				continue
			}
			if room == nil { // which would be sent as NULL if the value is empty
				room = []byte{}
			}
			if values[i], err = f.encode(room, c.types, out.formats.of(i), row[i]); err != nil {
				return fail(stateBadValue, "cannot send the column %s as %s: %v", f.Name, f.sent.Name, err)
			}
		}
		c.wire.Send(out.message(values))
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
