package duck

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/mount"
	"github.com/ballpark-sql/ballpark/internal/fault"
)

// ErrNotQuery is returned by Query for a statement that does more than read.
var ErrNotQuery = errors.New("not a query")

// An Error is a statement's failure, in DuckDB's words.
type Error struct {
	Kind    string // "Parser", "Binder", "Catalog", "IO", "Conversion" and so on
	Message string
	Offset  int // the byte of the statement at fault, or -1
	// Cause is why a mounted file could not be read, if that is the failure.
	Cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

func newError(report string) *Error {
	var fields struct {
		Kind     string `json:"exception_type"`
		Message  string `json:"exception_message"`
		Position string `json:"position"`
	}
	if _, object, _ := strings.Cut(report, "{"); json.Unmarshal([]byte("{"+object), &fields) != nil {
		return &Error{Message: report, Offset: -1}
	}
	offset, err := strconv.Atoi(fields.Position)
	if err != nil {
		offset = -1
	}
	message, cause := mount.Explain(strings.TrimSpace(fields.Message))
	return &Error{fields.Kind, message, offset, cause}
}

// OverMemory is the error to show if DuckDB has run out of memory in some work, and nil for any other.
func OverMemory(err error, work string) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != "Out of Memory" {
		return nil
	}
	reason, _, _ := strings.Cut(failure.Message, "\n") // the rest advises on DuckDB's settings
	return &fault.Error{Code: fault.Limit, Message: work + " needs more memory than the limit allows: " + reason, Cause: failure}
}
