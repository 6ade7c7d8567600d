// Package fault gives errors the codes that users see. The root package documents each code.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// The codes.
const (
	Syntax       = "syntax"
	Query        = "query"
	UnknownTable = "unknown_table"
	File         = "file"
	Cluster      = "cluster"
	Store        = "store"
	Argument     = "argument"
	Deadline     = "deadline"
	Forbidden    = "forbidden"
	Limit        = "limit"
	Busy         = "busy"
	Cancelled    = "cancelled"
)

// An Error is one whose code and wording are settled.
type Error struct {
	Code, Message string
	Cause         error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

// New formats an Error.
func New(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// A Coder is an error that knows its own code, given the one that its context suggests.
type Coder interface {
	error
	FaultCode(suggested string) string
}

// Of makes any error an *Error, with code unless it implies a better one. It passes nil through.
func Of(err error, code string) error {
	if _, settled := errors.AsType[*Error](err); settled || err == nil {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return &Error{Code: Cancelled, Message: "cancelled", Cause: err}
	}
	if coder, ok := errors.AsType[Coder](err); ok {
		code = coder.FaultCode(code)
	}
	return &Error{Code: code, Message: err.Error(), Cause: err}
}
