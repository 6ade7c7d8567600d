// Package sessions_test checks what a session adds to a query against a plain DuckDB: views, macros, variables and
// time zones, files in FROM, SUMMARIZE, and results as Arrow and Parquet.
package sessions_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// A lab has a session.
type lab struct {
	*testlab.Lab
	session *ballpark.Session
}

func must[T any](value T, err error) T { return testbed.Must(value, err) }

// newLab has the table t with so many trips. It is sampled if it has over a thousand.
func newLab(t *testing.T, rows int) *lab {
	l := &lab{Lab: testlab.New(t)}
	l.session = l.DB.Session()
	path := l.Write("a", rows, testlab.Trips+", ts AT TIME ZONE 'UTC' AS instant")
	if rows > 1000 {
		l.Add(1)
	} else {
		must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{}))
	}
	return l
}

// in is the lab with another session.
func (l *lab) in(session *ballpark.Session) *lab { return &lab{l.Lab, session} }

// run gives the answer to the last of some statements, which must all work.
func (l *lab) run(script string) (answer *ballpark.Answer) {
	l.Helper()
	for sql, err := range ballpark.Statements(strings.NewReader(script)) {
		if err == nil {
			answer, err = l.session.Query(l.Context(), sql)
		}
		if err != nil {
			l.Fatalf("%s: %v", sql, err)
		}
	}
	return answer
}

// both runs statements in the session and in the plain DuckDB.
func (l *lab) both(script string) {
	l.Helper()
	l.run(script)
	l.Exec(script)
	clear(l.Truth)
}

// agrees demands DuckDB's names, types and rows.
func (l *lab) agrees(sql string) {
	l.Helper()
	answer, err := l.session.Query(l.Context(), sql)
	truth, refusal := l.Plain.Query(l.Context(), sql)
	if err != nil || refusal != nil {
		l.Errorf("%s: Ballpark says %v, and DuckDB %v", sql, err, refusal)
		return
	}
	if got, want := fmt.Sprint(answer.Columns, identities(answer.Rows)), fmt.Sprint(truth.Columns, identities(truth.Rows)); got != want {
		l.Errorf("%s\n got %v %v\nwant %v %v", sql, answer.Columns, answer.Rows, truth.Columns, truth.Rows)
	}
}

func identities(rows [][]any) (list []string) {
	for _, row := range rows {
		list = append(list, duck.Identity(row))
	}
	return list
}

func (l *lab) gives(sql, rows string) {
	l.Helper()
	if got := fmt.Sprint(l.run(sql).Rows); got != rows {
		l.Errorf("%s: got %s, want %s", sql, got, rows)
	}
}

func (l *lab) fails(sql, code, message string) ballpark.Error {
	l.Helper()
	_, err := l.session.Query(l.Context(), sql)
	failure, _ := errors.AsType[*ballpark.Error](err)
	if failure == nil || failure.Code != code || !strings.Contains(failure.Message, message) {
		l.Errorf("%s: got %#v, want %s and %q", sql, failure, code, message)
		return ballpark.Error{}
	}
	return *failure
}

// right demands that an answer within 5% keeps its promise. Its first column is its key.
func (l *lab) right(sql string) *ballpark.Answer {
	l.Helper()
	claim := testlab.NewClaim(sql, 1, 0.05)
	answer := l.run(claim.String() + " AT CONFIDENCE 99.9%")
	if fault := l.Fault(claim, answer); fault != "" {
		l.Errorf("%s: %s", sql, fault)
	}
	return answer
}
