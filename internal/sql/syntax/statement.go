package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Statement is a *Query, a *Setting, a ShowTables, or a command on samples, views, macros or variables.
type Statement interface{ statement() }

// ShowTables is SHOW TABLES.
type ShowTables struct{}

// A Query is SQL for DuckDB and the clauses that followed it.
type Query struct {
	SQL     string
	Clauses Clauses
	Explain bool
	tokens  []token // of SQL
}

func (*Query) statement()     {}
func (*Setting) statement()   {}
func (ShowTables) statement() {}

// ReadOnly is the message for a statement that is not a query.
const ReadOnly = "Ballpark runs queries, and never changes data; register files with `ballpark add`, and save an answer with --output"

// Read interprets one statement, which may end in a semicolon.
func Read(text string) (Statement, error) {
	if len(text) > MaxStatementBytes {
		return nil, ErrTooLong
	}
	if at := strings.IndexAny(text, "\x00\uFFFD"); at >= 0 && (strings.Contains(text, "\x00") || !utf8.ValidString(text)) {
		return nil, errorAt(at, "the statement is not UTF-8 text")
	}
	tokens := tokenize(text)
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 {
		return nil, errorAt(0, "the statement is empty")
	}
	for _, t := range tokens {
		if t.is(";") {
			return nil, errorAt(t.start, "expected one statement, and found another after this semicolon")
		}
		if t.kind == openToken {
			return nil, errorAt(t.start, "this quote or comment is never closed")
		}
	}
	if err := checkShape(tokens); err != nil {
		return nil, err
	}

	c := &cursor{tokens: tokens}
	switch {
	case c.sees("set", "variable"), c.sees("reset", "variable"):
		return c.setVariable(text)
	case c.sees("set"), c.sees("reset"):
		return c.setting()
	case c.sees("show", "tables") && len(tokens) == 2:
		return ShowTables{}, nil
	case c.sees("show", "samples") && len(tokens) == 2:
		return ShowSamples{}, nil
	case c.sees("show", "views") && len(tokens) == 2:
		return ShowDefinitions{View}, nil
	case c.sees("show", "macros") && len(tokens) == 2:
		return ShowDefinitions{Macro}, nil
	case c.accept("create", "sample"):
		return c.createSample()
	case c.accept("drop", "sample"):
		return c.dropSample()
	case c.sees("create"):
		return c.create(text)
	case c.sees("drop"):
		return c.drop()
	case tokens[0].is("insert", "update", "delete", "merge", "truncate", "alter", "copy"):
		return nil, errorAt(tokens[0].start, "%s", ReadOnly)
	default:
		return c.query(text)
	}
}

func (c *cursor) query(text string) (*Query, error) {
	q := &Query{}
	// EXPLAIN ANALYZE and EXPLAIN (FORMAT …) are DuckDB's.
	q.Explain = c.sees("explain") && !c.peek(1).is("analyze", "analyse") && !c.sees("explain", "(", "format") && c.accept("explain")
	if c.done() {
		return nil, c.fail("EXPLAIN needs a query")
	}
	first := c.at
	c.skipQuery()
	q.tokens = c.tokens[first:c.at]
	start, end := q.tokens[0].start, c.peek(-1).end()
	q.SQL = strings.Repeat(" ", start) + text[start:end]

	var err error
	if q.Clauses, err = c.clauses(text); err != nil {
		return nil, err
	}
	return q, q.replaceRowError()
}

// skipQuery moves on to the first clause, or else to the end.
func (c *cursor) skipQuery() {
	for c.next(); !c.done() && !c.startsClause(); {
		c.next()
	}
}

// replaceRowError turns BlinkDB's select item RELATIVE ERROR AT 95% CONFIDENCE
// into a call of relative_error without arguments.
func (q *Query) replaceRowError() error {
	var sql []byte
	done := 0
	for c := (cursor{tokens: q.tokens}); !c.done(); c.next() {
		start := c.peek(0).start
		if !c.accept("relative", "error", "at") {
			continue
		}
		confidence, err := c.confidence()
		if err != nil {
			return err
		}
		if !c.sees("confidence") {
			return c.fail("expected CONFIDENCE, as in RELATIVE ERROR AT 95%% CONFIDENCE")
		}
		if q.Clauses.Confidence != 0 && q.Clauses.Confidence != confidence {
			return errorAt(start, "the query names two different confidences")
		}
		q.Clauses.Confidence = confidence
		call, end := RelativeError+"()", c.peek(0).end()
		if c.peek(1).is(",", "from") {
			call += RelativeError // the column's name
		}
		sql = append(append(sql, q.SQL[done:start]...), call+strings.Repeat(" ", max(0, end-start-len(call)))...)
		done = end
	}
	if sql != nil {
		q.SQL = string(sql) + q.SQL[done:]
		q.tokens = tokenize(q.SQL)
	}
	return nil
}

// Mentions reports whether a word, name or string of the query equals name, in
// any letter case. A query cannot refer to a table that it does not mention.
func (q *Query) Mentions(name string) bool {
	for _, t := range q.tokens {
		if strings.EqualFold(t.value(), name) {
			return true
		}
	}
	return false
}

// WithLimit is the SQL with the amount of its last LIMIT replaced.
func (q *Query) WithLimit(rows int) string {
	end := len(q.SQL)
	for _, t := range slices.Backward(q.tokens) {
		if t.depth == 0 && t.is("offset") {
			end = t.start
		} else if t.depth == 0 && t.is("limit") {
			return fmt.Sprintf("%s %d %s", q.SQL[:t.end()], rows, q.SQL[end:])
		}
	}
	return q.SQL
}
