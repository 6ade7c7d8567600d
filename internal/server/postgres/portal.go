package postgres

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A portal is one run of a statement.
type portal struct {
	statement *statement
	params    []pgsql.Param
	formats   formats
	bytes     int64 // that its name and values take
	// held says that it outlasts its transaction.
	held bool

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

// shown gives the fields of the rows that the portal sends as such. A COPY has none.
func (p *portal) shown() []field {
	if p.command != nil {
		return p.command.fields
	}
	return p.fields
}

// open finds a portal's columns. For a query the cheapest way is to run it as far as
// its first rows, which has no other effect.
func (c *conn) open(p *portal) error {
	if p.opened {
		return nil
	}
	p.command = c.command(p.statement)
	switch {
	case p.command == nil:
		return c.openQuery(p, p.statement)
	case p.command.copying != nil:
		return c.openQuery(p, p.command.query)
	default:
		p.opened, p.fields = true, p.command.fields
		return nil
	}
}

func (c *conn) openQuery(p *portal, s *statement) error {
	err := c.interruptible(func(ctx context.Context) error {
		r, err := c.restate(ctx, pgsql.Translate, s.sql, p.params)
		if err != nil {
			return positioned(err, s, nil)
		}
		p.cursor = newCursor(c.alive, c.idleTime, func(ctx context.Context) iter.Seq2[*ballpark.Answer, error] {
			return c.Stream(ctx, service.Postgres, r.session, r.SQL)
		})
		answer, err := p.fetch(ctx)
		if err != nil {
			return positioned(err, s, r.Translation)
		}
		if r.View != "" {
			c.noteView(ctx, r)
		}
		if p.fields, err = r.fields(answer.Columns); err != nil {
			return err
		}
		for _, change := range r.Changes {
			if err == nil && len(answer.Rows) > 0 {
				err = c.assign(change)
			}
		}
		if err != nil || !s.described {
			return err
		}
		return p.conform(s.fields)
	})
	p.opened = err == nil
	if err != nil {
		p.close()
	}
	return err
}

// conform has the portal send its rows with the types that the client was promised.
func (p *portal) conform(described []field) error {
	if !slices.EqualFunc(described, p.fields, field.admits) {
		return fail(stateUnsupported, "cached plan must not change result type") // the words on which clients prepare again
	}
	for i := range p.fields {
		p.fields[i].sent = described[i].sent
	}
	return nil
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

// addPortal keeps one under a name, within the connection's limits.
func (c *conn) addPortal(name string, p *portal) error {
	switch {
	case c.portals[name] != nil:
		return fail(stateDuplicatePortal, "the portal %q exists already", name)
	case len(c.portals) >= maxPortals:
		return fail(stateLimit, "a connection may keep %d portals open; close some", maxPortals)
	}
	p.bytes = int64(len(name) + 2*len(p.formats))
	for _, param := range p.params {
		p.bytes += 128
		if param.Text != nil {
			p.bytes += service.DecodedBytes * int64(len(*param.Text))
		}
	}
	c.portals[name] = p
	err := c.reckon()
	if err != nil {
		c.closePortal(name)
	}
	return err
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

// closePortals closes those that end with a transaction, or all.
func (c *conn) closePortals(all bool) {
	for name, p := range c.portals {
		if all || !p.held {
			c.closePortal(name)
		}
	}
}
