package ballpark

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/sql/sandbox"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// The codes of errors.
const (
	CodeSyntax       = "syntax"        // the statement or a clause is malformed
	CodeQuery        = "query"         // the query is well formed, and wrong or failing
	CodeUnknownTable = "unknown_table" // the store has no such table
	CodeFile         = "file"          // a data file is missing or cannot be read
	CodeCluster      = "cluster"       // a table's cluster cannot be reached, refuses, or fails
	CodeStore        = "store"         // the store cannot be read or written
	CodeArgument     = "argument"      // an option or a name is not valid
	CodeDeadline     = "deadline"      // only an exact run could answer, and time ran out
	CodeForbidden    = "forbidden"     // a Gate does not allow the statement
	CodeLimit        = "limit"         // the statement, its result or its memory is too large
	CodeBusy         = "busy"          // a Gate has as many queries running, or as much memory in use, as it allows
	CodeCancelled    = "cancelled"     // the context ended
)

// An Error says what went wrong and, for a statement, where.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Line and Column count from 1 within the statement. They are 0 without a position.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`

	source string // the line at fault
	cause  error
}

// Error gives the message, and under it the line at fault with a mark at the column.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	const reach = 70 // characters shown on each side of the mark
	line, at := []rune(strings.ReplaceAll(e.source, "\t", " ")), e.Column-1
	from, to := max(0, at-reach), min(len(line), at+reach)
	return fmt.Sprintf("line %d:%d: %s\n  %s\n  %*s", e.Line, e.Column, e.Message, string(line[from:to]), at-from+1, "^")
}

// Unwrap gives the cause, such as context.Canceled.
func (e *Error) Unwrap() error { return e.cause }

func errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// public turns any error into an *Error, with code unless it implies a better one.
func public(err error, code string) error {
	if _, done := errors.AsType[*Error](err); done || err == nil {
		return err
	}
	failure, _ := errors.AsType[*fault.Error](fault.Of(err, code))
	return &Error{Code: failure.Code, Message: failure.Message, cause: failure.Cause}
}

// located turns an error in a statement into an *Error, with its position in that statement.
func located(err error, text string) error {
	code, offset := CodeQuery, -1
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		code, offset = CodeSyntax, mistake.Offset
	} else if failure, ok := errors.AsType[*duck.Error](err); ok {
		if strings.HasPrefix(failure.Message, "Max expression depth") {
			return &Error{
				Code:    CodeLimit,
				Message: "the statement chains more operators, joins or WITH queries than the limit of about 1000",
				cause:   err,
			}
		}
		if strings.Contains(failure.Message, "nests deeper than the limit") { // from package ceiling
			return &Error{Code: CodeLimit, Message: failure.Message, cause: err}
		}
		offset = failure.Offset
		switch failure.Kind {
		case "Parser":
			code = CodeSyntax
		case "IO":
			code, offset = CodeFile, -1
		case "Out of Memory":
			return public(duck.OverMemory(failure, "the query"), CodeLimit)
		}
	} else if _, refused := errors.AsType[sandbox.Refusal](err); refused {
		code = CodeForbidden
	} else if _, limited := errors.AsType[syntax.Limit](err); limited || errors.Is(err, duck.ErrTooWide) {
		code = CodeLimit
	}
	err = public(err, code)
	e, ok := errors.AsType[*Error](err)
	if !ok || offset < 0 || offset > len(text) || text == "" {
		return err
	}
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	source, _, _ := strings.Cut(text[start:], "\n")
	e.Line, e.Column = strings.Count(text[:offset], "\n")+1, utf8.RuneCountInString(text[start:offset])+1
	e.source = source
	return e
}
