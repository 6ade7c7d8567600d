package ballpark

import (
	"context"
	"time"

	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Session runs statements in order and remembers their settings. It is not
// safe for concurrent use, and needs no closing.
type Session struct {
	db                 *DB
	gate               *Gate // nil for a trusted caller
	settings, defaults syntax.Clauses
}

// Settings are values as SET takes them, such as 2%, 500ms and 99%, or off.
type Settings struct{ Error, TimeLimit, Confidence string }

// Set changes the settings that are not blank.
func (s *Session) Set(settings Settings) error {
	for _, named := range [][2]string{{"error", settings.Error}, {"time_limit", settings.TimeLimit}, {"confidence", settings.Confidence}} {
		if named[1] == "" {
			continue
		}
		setting, err := syntax.NewSetting(named[0], named[1])
		if err != nil {
			return errorf(CodeArgument, "%s = %q: %v", named[0], named[1], err)
		}
		setting.Apply(&s.settings, s.defaults)
	}
	return nil
}

// Session starts a session with no settings.
func (db *DB) Session() *Session { return &Session{db: db} }

// A QueryOption changes how one statement runs.
type QueryOption func(*queryOptions)

type queryOptions struct {
	interim func(*Answer)
	part    func(*Answer) (wanted bool)
	// partBytes is the size of a part, as ResultBytes counts.
	partBytes int64
	verify    bool
	borders   [][2][]string
	params    []any
}

// OnInterim has f called with the answer so far after each look but the last,
// on the query's goroutine. Interim bounds carry the same guarantee as final ones.
func OnInterim(f func(*Answer)) QueryOption { return func(o *queryOptions) { o.interim = f } }

// Verify also runs the exact query, and sets the answer's Verification.
func Verify() QueryOption { return func(o *queryOptions) { o.verify = true } }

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
	q := &query{db: db, text: text, start: time.Now()}
	for _, option := range options {
		option(&q.options)
	}
	bound, err := bind(text, q.options.params)
	if err != nil {
		return nil, located(err, text)
	}
	answer, err := q.dispatch(ctx, bound.Text, s)
	return answer, located(bound.Restore(err), q.text)
}

func (q *query) dispatch(ctx context.Context, text string, s *Session) (answer *Answer, err error) {
	statement, err := syntax.Read(text)
	if err == nil && s != nil {
		err = s.gate.admit(ctx, statement)
	}
	if err != nil {
		return nil, err
	}
	switch statement := statement.(type) {
	case *syntax.Setting:
		if s == nil {
			return nil, errorf(CodeQuery, "SET and RESET need a Session to remember them")
		}
		statement.Apply(&s.settings, s.defaults)
		answer = exactAnswer(nil, nil)
	case syntax.ShowTables:
		answer, err = q.db.showTables()
	case syntax.ShowSamples:
		answer, err = q.db.showSamples()
	case *syntax.CreateSample:
		answer, err = upkeepAnswer(q.db.keeper.CreateSample(ctx, statement))
	case *syntax.DropSample:
		answer, err = upkeepAnswer(q.db.keeper.DropSample(ctx, statement))
	case *syntax.Query:
		q.parsed = statement
		if s == nil {
			return q.run(ctx)
		}
		statement.Clauses = statement.Clauses.Over(s.settings)
		return s.gate.run(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	answer.Stats.Elapsed = time.Since(q.start)
	return answer, nil
}
