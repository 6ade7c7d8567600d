package postgres

import (
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// declare is DECLARE name … CURSOR … FOR query, which opens a portal of that name.
func (c *conn) declare(s *statement, w words) *command {
	at := slices.IndexFunc(w, func(t syntax.Token) bool { return t.Is("for") })
	if at < 2 || at+1 == len(w) {
		return refusal(fail(stateSyntax, "expected DECLARE name CURSOR FOR query"))
	}
	name, options, query := identifier(w[0]), w[1:at], s.part(w[at+1:])
	return &command{tag: "DECLARE CURSOR", query: query, run: func(params []pgsql.Param) ([][]any, error) {
		p := &portal{statement: query, params: params}
		for ; len(options) > 0; options = options[1:] {
			if options[0].Is("binary") {
				p.formats = formats{pgproto3.BinaryFormat}
			}
			p.held = p.held || options[0].Is("with")
		}
		if err := c.addPortal(name, p); err != nil {
			return nil, err
		}
		err := c.openQuery(p, query)
		if err != nil {
			c.closePortal(name)
		}
		return nil, err
	}}
}

// fetch is FETCH or MOVE, which take a portal's next rows.
func (c *conn) fetch(tag string, w words) *command {
	if len(w) == 0 {
		return refusal(fail(stateSyntax, "expected the name of a cursor"))
	}
	name, count := identifier(w[len(w)-1]), 1
	w = w[:len(w)-1]
	_ = w.accept("forward") || w.accept("next")
	if w.accept("all") {
		count = math.MaxInt
	} else if len(w) > 0 && w[0].IsDigits() {
		count, _ = strconv.Atoi(w[0].Value())
		w = w[1:]
	}
	_ = w.accept("from") || w.accept("in")
	source := c.portals[name]
	switch {
	case len(w) > 0 || count == 0:
		return refusal(fail(stateUnsupported, "a cursor only moves forward, as in FETCH 100 FROM name"))
	case source == nil || !source.opened || source.command != nil:
		return refusal(fail(stateNoPortal, "there is no cursor %q", name))
	case tag == "MOVE":
		return &command{tag: tag, source: source, count: count}
	default:
		return &command{tag: tag, source: source, count: count, fields: source.fields}
	}
}

func (c *conn) closeCursor(w words) *command {
	if w.accept("all") {
		return effect("CLOSE CURSOR ALL", func() { c.closePortals(true) })
	}
	return action("CLOSE CURSOR", func() error {
		if len(w) != 1 || c.portals[identifier(w[0])] == nil {
			return fail(stateNoPortal, "there is no such cursor")
		}
		c.closePortal(identifier(w[0]))
		return nil
	})
}

// identifier gives a name in lower case, unless it is quoted.
func identifier(t syntax.Token) string {
	if t.Is(t.Value()) {
		return t.Name()
	}
	return t.Value()
}
