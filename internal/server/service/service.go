// Package service is what the server's protocols share: the token, the way in to
// the store, and the log and metrics of each statement.
package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"iter"
	"log/slog"
	"time"

	"github.com/ballpark-sql/ballpark"
)

// A Protocol labels logs and metrics.
type Protocol string

// The protocols.
const (
	HTTP     Protocol = "http"
	Postgres Protocol = "postgres"
)

// DecodedBytes is about the memory that each byte of a request takes, with the values made from it.
const DecodedBytes = 8

// A Service is safe for concurrent use.
type Service struct {
	// DB is for the server's own use. A client's SQL goes through a session of the Gate.
	DB      *ballpark.DB
	Gate    *ballpark.Gate
	Log     *slog.Logger
	Metrics *Metrics
	// ForOwner says that the one client over HTTP is the user who started the process, and so needs no gate.
	ForOwner bool

	token   [sha256.Size]byte
	working working
}

// New makes a Service for the clients that know the token.
func New(db *ballpark.DB, policy ballpark.Policy, token string, log *slog.Logger) (*Service, error) {
	if token == "" {
		return nil, errors.New("a server needs a token")
	}
	gate, err := db.Gate(policy)
	if err != nil {
		return nil, err
	}
	return &Service{DB: db, Gate: gate, Log: log, Metrics: newMetrics(gate), token: sha256.Sum256([]byte(token))}, nil
}

// Admits reports whether a client's token is the right one, in constant time.
func (s *Service) Admits(protocol Protocol, client, token string) bool {
	given := sha256.Sum256([]byte(token))
	if subtle.ConstantTimeCompare(given[:], s.token[:]) == 1 {
		return true
	}
	s.Metrics.denied.WithLabelValues(string(protocol)).Inc()
	s.Log.Warn("wrong token", "protocol", protocol, "client", client)
	return false
}

// Session gives the session of a client over HTTP, who carries its state from one request to the next.
func (s *Service) Session(state string) (*ballpark.Session, error) {
	session := s.Gate.Session()
	if s.ForOwner {
		session = s.DB.Session()
	}
	if state == "" {
		return session, nil
	}
	return session, session.Restore(state)
}

// Tables lists the tables, with an error that is fit for a client.
func (s *Service) Tables(ctx context.Context) (tables []ballpark.Table, err error) {
	err = s.Gate.Do(ctx, func(context.Context) (err error) {
		tables, err = s.DB.Tables()
		return err
	})
	return tables, err
}

// slowQuery is the time from which a statement that succeeds is logged above the debug level.
const slowQuery = time.Second

// Query is session.Query, logged and measured.
func (s *Service) Query(
	ctx context.Context, protocol Protocol, session *ballpark.Session, sql string, options ...ballpark.QueryOption,
) (*ballpark.Answer, error) {
	start := time.Now()
	s.Metrics.running.Inc()
	defer s.Metrics.running.Dec()
	ctx, _, cancel := s.working.join(ctx)
	defer cancel()
	answer, err := session.Query(ctx, sql, options...)
	s.record(ctx, protocol, sql, start, answer, err)
	return answer, err
}

// Failed logs and counts a statement that failed before it reached a session.
func (s *Service) Failed(ctx context.Context, protocol Protocol, sql string, err *ballpark.Error) {
	s.record(ctx, protocol, sql, time.Now(), nil, err)
}

// errAbandoned is the outcome of a statement whose client wanted no more of its rows.
var errAbandoned = &ballpark.Error{Code: ballpark.CodeCancelled, Message: "the client did not read all the rows"}

// Stream is session.Stream, logged and measured.
func (s *Service) Stream(
	ctx context.Context, protocol Protocol, session *ballpark.Session, sql string, options ...ballpark.QueryOption,
) iter.Seq2[*ballpark.Answer, error] {
	return func(yield func(*ballpark.Answer, error) bool) {
		start, running := time.Now(), true
		s.Metrics.running.Inc()
		ctx, leave, cancel := s.working.join(ctx)
		defer cancel()
		end := func(answer *ballpark.Answer, err error) {
			if running {
				running = false
				s.Metrics.running.Dec()
				s.record(ctx, protocol, sql, start, answer, err)
			}
		}
		defer end(nil, errAbandoned)
		for part, err := range session.Stream(ctx, sql, options...) {
			leave() // from here on it holds only rows, which the gate counts
			if err != nil || !part.More {
				end(part, err)
			}
			if !yield(part, err) {
				return
			}
		}
	}
}

func (s *Service) record(
	ctx context.Context, protocol Protocol, sql string, start time.Time, answer *ballpark.Answer, err error,
) {
	elapsed, outcome, level := time.Since(start), "estimated", slog.LevelDebug
	if failure, failed := errors.AsType[*ballpark.Error](err); failed {
		outcome = failure.Code
	} else if answer.Exact {
		outcome = "exact"
	}
	s.Metrics.observe(protocol, outcome, elapsed, answer)
	if err != nil || elapsed >= slowQuery {
		level = slog.LevelInfo
	}
	if s.Log.Enabled(ctx, level) {
		const logged = 500 // bytes of SQL
		attrs := []any{"protocol", protocol, "outcome", outcome, "elapsed", elapsed, "sql", sql[:min(len(sql), logged)]}
		if whole, ok := errors.AsType[*ballpark.Error](errors.Unwrap(err)); ok {
			attrs = append(attrs, "error", whole.Message) // with the paths that the client is not shown
		} else if err != nil {
			attrs = append(attrs, "error", err)
		}
		s.Log.Log(ctx, level, "query", attrs...)
	}
}
