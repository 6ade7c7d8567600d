package ballpark

import (
	"cmp"
	"context"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Session runs statements in order, and remembers their settings, variables and temporary
// views and macros. It is not safe for concurrent use, and needs no closing.
type Session struct {
	db                 *DB
	gate               *Gate // nil for a trusted caller
	settings, defaults settings
	// These are replaced and never changed, so copies of a session may share them.
	temporary []*syntax.Definition
	variables map[string]string
}

// Session starts a session with no settings.
func (db *DB) Session() *Session { return &Session{db: db} }

// Copy starts a session that is as this one is now.
func (s *Session) Copy() *Session { return new(*s) }

// A QueryOption changes how one statement runs.
type QueryOption func(*queryOptions)

type queryOptions struct {
	interim func(*Answer)
	part    func(*Answer) (wanted bool)
	// partBytes is the size of a part, as ResultBytes counts.
	partBytes int64
	verify    bool
	fleeting  bool
	earlier   *Answer // to verify
	arrow     bool
	borders   [][2][]string
	params    []any
	// start is when the statement began, if that was before it was run.
	start time.Time
}

// OnInterim has f called with the answer so far after each look but the last,
// on the query's goroutine. Interim bounds carry the same guarantee as final ones.
func OnInterim(f func(*Answer)) QueryOption { return func(o *queryOptions) { o.interim = f } }

// Fleeting marks a query as one of a great many shapes, such as those of a brush. No statistic or summary is
// collected for it, and Tune does not count it. The columns that it lacked are still cached, between queries.
func Fleeting() QueryOption { return func(o *queryOptions) { o.fleeting = true } }

// Query runs one statement with no settings. See Session.Query.
func (db *DB) Query(ctx context.Context, sql string, options ...QueryOption) (*Answer, error) {
	return db.execute(ctx, sql, nil, options)
}

// Query runs one statement. Its error is an *Error.
//
// If ctx ends after the first look at the samples, Query returns the answer so
// far together with the error. That answer's bounds hold, and its Met and
// Complete say what it lacks.
func (s *Session) Query(ctx context.Context, sql string, options ...QueryOption) (*Answer, error) {
	if s.gate != nil {
		account := s.gate.held.Open()
		defer account.Close()
		return s.gate.query(ctx, account, s, sql, options, nil)
	}
	return s.db.execute(ctx, sql, s, options)
}

// execute runs a statement, in a session unless s is nil.
func (db *DB) execute(ctx context.Context, text string, s *Session, options []QueryOption) (*Answer, error) {
	q := &query{db: db, session: cmp.Or(s, db.Session()), forgetful: s == nil, text: text}
	for _, option := range options {
		option(&q.options)
	}
	q.start = cmp.Or(q.options.start, time.Now())
	bound, err := bind(text, q.options.params)
	if err != nil {
		return nil, located(err, text)
	}
	answer, err := q.dispatch(ctx, bound.Text)
	return answer, located(bound.Restore(err), q.text)
}

// inner runs a query that a statement needs, in its session and in its place at any gate. Its error has no position.
func (q *query) inner(ctx context.Context, sql string) (*Answer, error) {
	answer, err := (&query{db: q.db, session: q.session, start: q.start}).dispatch(ctx, sql)
	return answer, located(err, "")
}

func (q *query) dispatch(ctx context.Context, text string) (*Answer, error) {
	statement, err := syntax.Read(text)
	if err != nil {
		return nil, err
	}
	if written, isQuery := statement.(*syntax.Query); isQuery {
		return q.answer(ctx, written, text)
	}
	answer, err := q.command(ctx, statement)
	if err != nil {
		return nil, err
	}
	answer.Stats.Elapsed = time.Since(q.start)
	return answer, nil
}

// answer runs a query, which was read from text.
func (q *query) answer(ctx context.Context, written *syntax.Query, text string) (*Answer, error) {
	s := q.session
	ctx = duck.WithMode(ctx, s.mode())
	scope, err := s.scope()
	if err != nil {
		return nil, err
	}
	if s.gate == nil && written.Clauses.Over(s.settings.clauses).Approximate() {
		scope.File = func(path string) (string, error) { return q.tableFor(ctx, path) }
	}
	spelled, err := s.spell(ctx, written, text, scope)
	if err != nil {
		return nil, err
	}
	q.parsed = spelled.Query
	q.parsed.Clauses = q.parsed.Clauses.Over(s.settings.clauses)
	answer, err := s.gate.run(ctx, q)
	return answer, spelled.Restore(err)
}

// command runs any statement but a query.
func (q *query) command(ctx context.Context, statement syntax.Statement) (_ *Answer, err error) {
	s := q.session
	if err := q.allow(statement); err != nil {
		return nil, err
	}
	switch statement := statement.(type) {
	case syntax.ShowTables:
		return s.showTables(ctx)
	case syntax.ShowSamples:
		return q.db.showSamples()
	case syntax.ShowDefinitions:
		return s.showDefinitions(ctx, statement.Kind)
	case *syntax.CreateSample:
		return upkeepAnswer(q.db.keeper.CreateSample(ctx, statement))
	case *syntax.DropSample:
		return upkeepAnswer(q.db.keeper.DropSample(ctx, statement))
	case *syntax.Setting:
		err = s.apply(ctx, statement)
	case *syntax.SetVariable:
		err = q.setVariable(ctx, statement)
	case *syntax.Create:
		err = s.create(ctx, statement)
	case *syntax.Drop:
		err = s.drop(ctx, statement)
	}
	return exactAnswer(nil, nil), err
}

// allow refuses a change to the samples from a gate's client, and one to a session where there is none.
func (q *query) allow(statement syntax.Statement) error {
	switch statement := statement.(type) {
	case *syntax.CreateSample, *syntax.DropSample:
		if q.session.gate != nil {
			return errorf(CodeForbidden, "samples cannot be changed from here; use `ballpark query` on the server's machine")
		}
	case *syntax.Setting, *syntax.SetVariable:
		if q.forgetful {
			return errorf(CodeQuery, "SET and RESET need a Session to remember them")
		}
	case *syntax.Create:
		if q.forgetful && statement.Temporary {
			return errorf(CodeQuery, "a temporary %s needs a Session to remember it", statement.Kind)
		}
	}
	return nil
}
