package trino

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	client "github.com/trinodb/trino-go-client/trino"

	"github.com/ballpark-sql/ballpark/internal/fault"
)

// A Kind says what went wrong with a statement.
type Kind uint8

// The kinds of failure.
const (
	Failed          Kind = iota // the cluster ran into something else
	Mistaken                    // the statement is wrong, or wrong for the data
	Unreachable                 // there was no answer, or it broke off
	Unauthenticated             // the cluster does not accept the user's secret
	Denied                      // the user may not do that
	LostWorker                  // a worker went away in the middle of the statement
)

// An Error is a statement's failure on a cluster. It holds no secret.
type Error struct {
	Kind Kind
	// Name is Trino's for the error, such as TABLE_NOT_FOUND, if it gave one.
	Name    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// FaultCode implements fault.Coder. Only a mistake in a query is not the cluster's.
func (e *Error) FaultCode(suggested string) string {
	if e.Kind == Mistaken && suggested == fault.Query {
		return suggested
	}
	return fault.Cluster
}

// Named reports whether an error is or wraps one of Trino's with any of some names.
func Named(err error, names ...string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(names, failure.Name)
}

var lostWorker = []string{
	"NO_NODES_AVAILABLE", "PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "REMOTE_HOST_GONE",
	"REMOTE_TASK_ERROR", "REMOTE_TASK_FAILED", "REMOTE_TASK_MISMATCH", "TOO_MANY_REQUESTS_FAILED",
}

// explain replaces the client library's error. It wraps nothing, so that no secret can be dug out.
func (c *Cluster) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	e := &Error{}
	say := func(kind Kind, format string, args ...any) {
		e.Kind, e.Message = kind, c.withoutSecrets("the cluster at "+c.address+" "+fmt.Sprintf(format, args...))
	}
	if reported, ok := errors.AsType[*client.ErrTrino](err); ok {
		e.Name = reported.ErrorName
		switch {
		case e.Name == "PERMISSION_DENIED":
			say(Denied, "refused: %s", reported.Message)
		case slices.Contains(lostWorker, e.Name):
			say(LostWorker, "lost a worker, so there is no answer; try again: %s", reported.Message)
		case reported.ErrorType == "USER_ERROR":
			say(Mistaken, "says: %s", strings.TrimPrefix(reported.Message,
				fmt.Sprintf("line %d:%d: ", reported.ErrorLocation.LineNumber, reported.ErrorLocation.ColumnNumber)))
		default:
			say(Failed, "failed: %s", reported.Message)
		}
		return e
	}
	request, sent := errors.AsType[*client.ErrQueryFailed](err)
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, client.ErrQueryCancelled):
		say(Failed, "cancelled the query")
	case isUntrusted:
		say(Unreachable, "is not trusted (%v); name its authority's certificate in %s", untrusted.Err, CAVariable)
	case !sent:
		say(Failed, "gave an answer that cannot be read: %v", err)
	case request.StatusCode == http.StatusUnauthorized:
		say(Unauthenticated, "does not accept the user; set %s or %s, which are sent only over https, and only to %s if that is set",
			PasswordVariable, TokenVariable, HostVariable)
	case request.StatusCode == http.StatusForbidden:
		say(Denied, "refused: %.200s", c.withoutSecrets(request.Reason.Error()))
	case request.StatusCode != 0:
		say(Unreachable, "cannot be reached: it answers %d %s", request.StatusCode, http.StatusText(request.StatusCode))
	default:
		say(Unreachable, "cannot be reached: %v", innermost(err))
	}
	return e
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func (c *Cluster) withoutSecrets(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "…")
	}
	return text
}
