package tables

import (
	"context"
	"errors"
	"regexp"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// An Exposure is the tables that a query mentions, once DuckDB knows them.
type Exposure struct {
	Tables []home.Table
	// Home is where the query should be sent.
	Home home.Home

	set *Set
	// unreadable is why a table could not be read. It may turn out not to be used.
	unreadable error
}

// Expose defines in the engine what a query may use: a view for each table that it mentions, and the
// bound functions. Defining a view reads file footers, so an estimate does without.
func (s *Set) Expose(ctx context.Context, q *syntax.Query, recheck bool) (*Exposure, error) {
	manifest, err := s.Manifest()
	if err != nil {
		return nil, err
	}
	e := &Exposure{set: s, Home: s.Homes.Default()}
	for _, table := range manifest.Tables {
		if !q.Mentions(table.Name) {
			continue
		}
		now, err := s.Now(ctx, table.Name, recheck)
		if ctx.Err() != nil { // the table is not at fault, and other queries need its view
			return nil, ctx.Err()
		}
		if err != nil {
			e.unreadable = err
		} else if now.Snapshot != nil {
			e.Tables = append(e.Tables, now)
		}
		if now.Snapshot != nil && !now.Home.Embedded() {
			e.Home = now.Home
		}
	}
	if err := s.DefineMacros(ctx, q); err != nil {
		return nil, err
	}
	return e, s.defineViews(ctx, q, e.Tables)
}

// defineViews also removes the view of any mentioned table that is gone.
func (s *Set) defineViews(ctx context.Context, q *syntax.Query, tables []home.Table) error {
	s.engineMu.Lock()
	defer s.engineMu.Unlock()
	// An abandoned definition could land after a later one, so these run to their end.
	ctx = context.WithoutCancel(ctx)
	current := map[string]bool{}
	for _, t := range tables {
		current[t.Table.Name] = true
	}
	for name := range s.exposed {
		if !current[name] && q.Mentions(name) {
			if err := s.engine.Exec(ctx, "DROP VIEW IF EXISTS "+duck.Name(name)); err != nil {
				return err
			}
			delete(s.exposed, name)
		}
	}
	for _, t := range tables {
		if name := t.Table.Name; s.exposed[name] != t.Snapshot {
			if err := s.engine.Exec(ctx, "CREATE OR REPLACE VIEW "+duck.Name(name)+" AS "+t.Home.Definition(t.Snapshot)); err != nil {
				return err
			}
			s.exposed[name] = t.Snapshot
		}
	}
	return nil
}

// DefineMacros defines the bound functions, if a query uses them.
func (s *Set) DefineMacros(ctx context.Context, q *syntax.Query) error {
	if !q.UsesBounds() {
		return nil
	}
	s.engineMu.Lock()
	defer s.engineMu.Unlock()
	if s.macros {
		return nil
	}
	err := s.engine.Exec(context.WithoutCancel(ctx), syntax.BoundMacros)
	s.macros = err == nil
	return err
}

var missingTable = regexp.MustCompile(`^Table with name (.*) does not exist!`)

// Explain replaces DuckDB's report of a missing table. A table that could
// not be read is missing too, and its own error is the one to give.
func (e *Exposure) Explain(err error) error {
	failure, ok := errors.AsType[*duck.Error](err)
	if !ok {
		return err
	}
	switch name := missingTable.FindStringSubmatch(failure.Message); {
	case name == nil:
		return err
	case e.unreadable != nil:
		return e.unreadable
	default:
		unknown := e.set.Unknown(name[1])
		unknown.Cause = failure
		return unknown
	}
}
