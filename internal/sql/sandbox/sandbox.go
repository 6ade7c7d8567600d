// Package sandbox decides whether a query does nothing but read named tables.
//
// DuckDB's own switches cannot: Ballpark's scans must read files through the same
// engine, and a SELECT can write one with a COPY in its WITH. So the query's parsed
// tree is held against a list of what is known to be harmless, before any part of it
// is bound or run. Which tables may be read is left to the caller.
package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Refusal names what a query may not do.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Table is a name that a query reads from, other than one that its WITH defines.
type Table struct {
	// Schema is all that qualifies the name, such as main or memory.main.
	Schema, Name string
}

// A Checker is safe for concurrent use.
type Checker struct {
	engine *duck.Engine
	rules  *rules
	// marker stands for each string of a shape. It names no table, its dot bars
	// it as the name of a WITH query, and it is not SQL outside quotes.
	marker string
	passed *memo.Cache[[sha256.Size]byte, []Table]
}

// New makes a Checker for the queries of an engine, with the functions that it has now.
func New(ctx context.Context, engine *duck.Engine) (*Checker, error) {
	rules, err := loadRules(ctx, engine)
	passed := memo.New(2<<20, func(_ [sha256.Size]byte, tables []Table) (bytes int) {
		for _, table := range tables {
			bytes += 32 + len(table.Schema) + len(table.Name)
		}
		return bytes
	})
	return &Checker{engine, rules, "']. " + rand.Text() + "'", passed}, err
}

// Check lists the tables that a query reads. Its error is a Refusal if the query
// does more than that, and DuckDB's if it cannot be parsed.
//
// A query that differs from one that has passed only in its plain literals is not
// parsed again.
func (c *Checker) Check(ctx context.Context, sql string) ([]Table, error) {
	shape, marked := c.abstract(sql)
	key := sha256.Sum256([]byte(shape))
	if tables, seen := c.passed.Get(key); seen {
		return tables, nil
	}
	// A string can also be a table's name, and then the shape does not settle the verdict.
	tables, err := c.inspect(ctx, marked)
	for _, t := range tables {
		if strings.Contains(t.Schema+t.Name, strings.Trim(c.marker, "'")) {
			return c.inspect(ctx, sql)
		}
	}
	if err != nil {
		return c.inspect(ctx, sql)
	}
	c.passed.Add(key, tables)
	return tables, nil
}

// abstract gives a query's shape, and the query with markers for its strings. A
// string that could close a comment or another kind of quote stays as it is, so
// nothing rests on Ballpark's tokeniser agreeing with DuckDB's.
func (c *Checker) abstract(sql string) (shape, marked string) {
	var s, m strings.Builder
	done := 0
	for _, t := range syntax.Tokens(sql) {
		start, end := t.Span()
		switch {
		case t.IsDigits():
			s.WriteString(sql[done:start] + "\x00n")
			m.WriteString(sql[done:end])
		case t.IsString() && !strings.ContainsAny(t.Value(), "'\"`$\\*\r\n"):
			s.WriteString(sql[done:start] + "\x00s")
			m.WriteString(sql[done:start] + c.marker)
		default:
			continue
		}
		done = end
	}
	return s.String() + sql[done:], m.String() + sql[done:]
}
