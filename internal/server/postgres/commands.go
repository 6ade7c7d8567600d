package postgres

import (
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A command is a statement that concerns only its connection.
type command struct {
	tag    string // blank for an empty statement
	fields []field
	run    func([]pgsql.Param) (rows [][]any, err error)
	// query is the one within a COPY or a DECLARE.
	query   *statement
	copying *copying
	// source is the portal from which a FETCH or a MOVE is still to take so many rows.
	source *portal
	count  int
}

func refusal(err error) *command { return action("", func() error { return err }) }

func action(tag string, do func() error) *command {
	return &command{tag: tag, run: func([]pgsql.Param) ([][]any, error) { return nil, do() }}
}

func effect(tag string, do func()) *command {
	return action(tag, func() error { do(); return nil })
}

// words is what is left of a command.
type words []syntax.Token

// accept steps over the keywords if they are next.
func (w *words) accept(keywords ...string) bool {
	if len(*w) < len(keywords) ||
		!slices.EqualFunc((*w)[:len(keywords)], keywords, func(t syntax.Token, keyword string) bool { return t.Is(keyword) }) {
		return false
	}
	*w = (*w)[len(keywords):]
	return true
}

// variable reads the name of one.
func (w *words) variable() string {
	switch {
	case w.accept("session", "authorization"), w.accept("authorization"):
		return "session_authorization"
	case w.accept("time", "zone"):
		return "timezone"
	case w.accept("transaction", "isolation", "level"):
		return "transaction_isolation"
	case w.accept("schema"):
		return "search_path"
	case w.accept("names"):
		return "client_encoding"
	case len(*w) == 0:
		return ""
	}
	name := (*w)[0].Name()
	*w = (*w)[1:]
	for len(*w) > 1 && w.accept(".") {
		name += "." + (*w)[0].Name()
		*w = (*w)[1:]
	}
	return strings.TrimPrefix(name, ownPrefix)
}

// tagOf names a statement of the session's that gives no rows, as in CREATE VIEW.
func tagOf(sql string) string {
	tokens := syntax.Tokens(sql)
	tag := tokens[0].Name()
	i := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Is("view", "macro", "function", "sample") })
	if i > 0 && tokens[0].Is("create", "drop") {
		tag += " " + tokens[i].Name()
	}
	return strings.ToUpper(tag)
}

// command recognises a command, and returns nil for any other statement.
// Transactions are accepted and isolate nothing, since no client can write.
func (c *conn) command(s *statement) *command {
	w := words(syntax.Tokens(s.sql))
	for len(w) > 0 && w[len(w)-1].Is(";") {
		w = w[:len(w)-1]
	}
	if len(w) == 0 {
		return &command{}
	}
	if slices.ContainsFunc(w, func(t syntax.Token) bool { return t.Is(";") }) {
		return nil
	}
	if query, how, err := readCopy(s, w); err != nil {
		return refusal(err)
	} else if query != nil {
		return &command{tag: "COPY", query: query, copying: how}
	}
	first := w[0].Name()
	w = w[1:]
	tag := strings.ToUpper(first)
	if len(w) > 0 && w[0].Is("variable") {
		return nil
	}
	switch first {
	case "begin", "start":
		return effect("BEGIN", func() { c.inTransaction = true })
	case "commit", "end":
		return effect("COMMIT", c.endTransaction)
	case "rollback", "abort":
		if slices.ContainsFunc(w, func(t syntax.Token) bool { return t.Is("to") }) {
			return &command{tag: "ROLLBACK"}
		}
		return effect("ROLLBACK", c.endTransaction)
	case "savepoint", "release", "unlisten":
		return &command{tag: tag}
	case "declare":
		return c.declare(s, w)
	case "fetch", "move":
		return c.fetch(tag, w)
	case "close":
		return c.closeCursor(w)
	case "deallocate":
		w.accept("prepare")
		if w.accept("all") {
			return effect("DEALLOCATE ALL", func() { clear(c.statements) })
		}
		return effect(tag, func() {
			for _, name := range w {
				delete(c.statements, identifier(name))
			}
		})
	case "discard":
		if w.accept("all") {
			return action("DISCARD ALL", func() error {
				clear(c.statements)
				clear(c.views)
				c.closePortals(true)
				c.session = c.Gate.Session()
				return c.reset("all")
			})
		}
		return &command{tag: tag}
	case "reset":
		return action(tag, func() error { return c.reset(w.variable()) })
	case "set":
		return action(tag, func() error { return c.setCommand(w, s) })
	case "show":
		return c.show(w.variable(), w)
	default:
		return nil
	}
}

func (c *conn) endTransaction() {
	c.inTransaction = false
	c.closePortals(false)
	for name, value := range c.outer {
		_ = c.change(name, value) // it was valid before
	}
	clear(c.outer)
}

func (c *conn) setCommand(w words, s *statement) error {
	local := w.accept("local")
	w.accept("session")
	if w.accept("transaction") || w.accept("characteristics") {
		return nil
	}
	name := w.variable()
	if !w.accept("=") {
		w.accept("to")
	}
	if len(w) == 0 {
		return fail(stateSyntax, "expected a name and a value, as in SET error = '2%%'")
	}
	value := w[0].Value()
	if len(w) > 1 {
		value = s.part(w).sql
	} else if w[0].Is("default", "local") {
		value = c.initial[name]
	}
	return c.assign(pgsql.Change{Name: name, Value: value, Local: local})
}

// assign is SET, or set_config.
func (c *conn) assign(change pgsql.Change) error {
	name := strings.TrimPrefix(change.Name, ownPrefix)
	old := c.values[name]
	if err := c.change(name, change.Value); err != nil {
		return err
	}
	if _, hidden := c.outer[name]; !change.Local {
		delete(c.outer, name)
	} else if !hidden {
		c.outer[name] = old
	}
	return nil
}

func (c *conn) reset(name string) error {
	if name != "all" {
		return c.change(name, c.initial[name])
	}
	for name := range c.values {
		if err := c.change(name, c.initial[name]); err != nil {
			return err
		}
	}
	return nil
}

// show answers SHOW for variables, and leaves SHOW TABLES and its like to the session.
func (c *conn) show(name string, rest words) *command {
	texts := func(names ...string) (fields []field) {
		for _, name := range names {
			fields = append(fields, fieldOf(pgsql.Column{Name: name, Type: pgsql.Named("text")}))
		}
		return fields
	}
	switch _, known := c.values[name]; {
	case len(rest) > 0:
		return nil
	case known:
		return &command{tag: "SHOW", fields: texts(spelling(name)), run: func([]pgsql.Param) ([][]any, error) {
			return [][]any{{c.values[name]}}, nil
		}}
	case name == "all":
		return &command{tag: "SHOW", fields: texts("name", "setting"), run: func([]pgsql.Param) (rows [][]any, _ error) {
			for _, name := range slices.Sorted(maps.Keys(c.values)) {
				rows = append(rows, []any{spelling(name), c.values[name]})
			}
			return rows, nil
		}}
	case slices.Contains([]string{"tables", "samples", "views", "macros"}, name):
		return nil
	default:
		return action("SHOW", func() error { return unknownVariable(name) })
	}
}
