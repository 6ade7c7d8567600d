package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A state is a SQLSTATE code.
type state string

const (
	stateSuccess            state = "00000"
	stateProtocol           state = "08P01"
	stateUnsupported        state = "0A000"
	stateBadValue           state = "22023"
	stateNoStatement        state = "26000"
	stateNotAuthorized      state = "28000"
	stateWrongPassword      state = "28P01"
	stateNoPortal           state = "34000"
	stateSyntax             state = "42601"
	stateNoVariable         state = "42704"
	stateDuplicatePortal    state = "42P03"
	stateDuplicateStatement state = "42P05"
	stateTooManyConnections state = "53300"
	stateLimit              state = "54000"
	stateCancelled          state = "57014"
	stateShutdown           state = "57P01"
)

var states = map[string]state{
	ballpark.CodeSyntax: stateSyntax, ballpark.CodeQuery: "42000", ballpark.CodeUnknownTable: "42P01", ballpark.CodeArgument: stateBadValue,
	ballpark.CodeFile: "58030", ballpark.CodeStore: "58030", ballpark.CodeDeadline: stateCancelled, ballpark.CodeCancelled: stateCancelled,
	ballpark.CodeForbidden: "42501", ballpark.CodeLimit: stateLimit, ballpark.CodeBusy: "53000", ballpark.CodeCluster: "58000",
}

// A failure is an error as a client sees it.
type failure struct {
	state   state
	message string
	// position counts characters from 1 in the text that the client sent.
	position int
}

func (f *failure) Error() string { return f.message }

func fail(state state, format string, args ...any) error {
	return &failure{state: state, message: fmt.Sprintf(format, args...)}
}

// zeroDivisor matches DuckDB's report of one. A dividend that is not finite is package pgsql's check of a function's domain.
var zeroDivisor = regexp.MustCompile(`^Division by zero in expression (\((-?1e1000|'-?nan'))?`)

// refusedRow matches DuckDB's report of a row that package pgsql refuses.
var refusedRow = regexp.MustCompile(`^Could not convert string '(the Postgres port does not support [^']*)'`)

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	} else if e, ok := errors.AsType[*pgsql.Error](err); ok {
		return &failure{state: state(e.State), message: e.Message}
	} else if limit, ok := errors.AsType[syntax.Limit](err); ok {
		return &failure{state: stateLimit, message: limit.Error()}
	}
	e, ok := errors.AsType[*ballpark.Error](err)
	if !ok {
		return &failure{state: stateProtocol, message: err.Error()}
	}
	if found := refusedRow.FindStringSubmatch(e.Message); found != nil {
		return &failure{state: stateUnsupported, message: found[1]}
	}
	switch found := zeroDivisor.FindStringSubmatch(e.Message); {
	case found == nil:
		return &failure{state: cmp.Or(states[e.Code], "XX000"), message: e.Message}
	case found[1] == "":
		return &failure{state: "22012", message: "division by zero"}
	default:
		return &failure{state: stateBadValue, message: "an argument is outside the domain of its function, as in ln(0) or sqrt(-1)"}
	}
}

// positioned gives an error in a statement, or in its translation, a position in the client's text.
func positioned(err error, s *statement, t *pgsql.Translation) error {
	offset := -1
	if mistake, ok := errors.AsType[*pgsql.Error](err); ok {
		offset = mistake.Offset
	} else if e, ok := errors.AsType[*ballpark.Error](err); ok && e.Line > 0 && t != nil {
		lines := strings.SplitAfter(t.SQL, "\n")
		line := []rune(lines[min(e.Line, len(lines))-1])
		offset = t.Origin(len(strings.Join(lines[:min(e.Line, len(lines))-1], "") + string(line[:min(e.Column-1, len(line))])))
	}
	if offset < 0 {
		return err
	}
	f := failureOf(err)
	f.position = utf8.RuneCountInString(s.before+s.sql[:offset]) + 1
	return f
}

func response(severity string, err error) *pgproto3.ErrorResponse {
	f := failureOf(err)
	return &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(f.state), Position: int32(f.position),
		Message: strings.ReplaceAll(f.message, "\x00", `\0`), // which would end the field
	}
}
