package object

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// ErrChanged is the cause of an error for an object that is no longer the version that was listed.
var ErrChanged = errors.New("it was replaced while it was being read; try again")

const (
	// With pauses that double, so many attempts take about half a minute. A store that is not there at all gets fewer.
	attempts, attemptsToConnect = 10, 4
	usualPause, longestPause    = 100 * time.Millisecond, 8 * time.Second
	usualStall, connectTime     = 20 * time.Second, 5 * time.Second
)

// A final is an error that no other attempt would mend. Its text holds no secret.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// A refusal is a response that is no success.
type refusal struct {
	status int
	// code is S3's name for it, if it has one.
	code string
	// advice is added to the text.
	advice string
}

var plainCode = memo.Regexp(`^[A-Z][a-z][A-Za-z.]{1,40}$`)

func (r refusal) Error() string {
	text := fmt.Sprintf("the store answered %d %s", r.status, http.StatusText(r.status))
	if plainCode().MatchString(r.code) {
		text += " (" + r.code + ")"
	}
	if r.advice != "" {
		text += "; " + r.advice
	}
	return text
}

func (r refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.status == http.StatusNotFound && r.code != "NoSuchBucket" ||
		target == fs.ErrPermission && r.denied()
}

func (r refusal) denied() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.expired()
}

func (r refusal) expired() bool { return r.code == "ExpiredToken" || r.code == "TokenRefreshRequired" }

func (r refusal) passing() bool {
	return r.status >= 500 && r.status != http.StatusNotImplemented || r.status == http.StatusTooManyRequests ||
		r.status == http.StatusRequestTimeout || r.code == "RequestTimeout"
}

var errStalled = errors.New("the store does not answer")

// retry makes attempts at a request. An attempt calls alive as it gets on, and is ended if it stalls.
func (c *Client) retry(ctx context.Context, url string, attempt func(ctx context.Context, alive func()) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = cmp.Or(c.Pause, usualPause), 2, longestPause
	for failures := 1; ; failures++ {
		progressed, err := c.once(ctx, attempt)
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		if progressed {
			failures = 1
			pauses.Reset()
		}
		worded, allowed := judge(err)
		if failures >= allowed && allowed > 1 {
			return fmt.Errorf("cannot read %s, after %d attempts: %w", url, failures, worded)
		} else if failures >= allowed {
			return fmt.Errorf("cannot read %s: %w", url, worded)
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
		}
	}
}

func (c *Client) once(ctx context.Context, attempt func(context.Context, func()) error) (progressed bool, err error) {
	select {
	case c.requests <- struct{}{}:
		defer func() { <-c.requests }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := cmp.Or(c.Stall, usualStall)
	timer := time.AfterFunc(stall, func() { cancel(errStalled) })
	defer timer.Stop()
	err = attempt(ctx, func() {
		progressed = true
		timer.Reset(stall)
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return progressed, err
}

// judge words an attempt's failure, and says how many attempts it is worth.
func judge(err error) (worded error, allowed int) { //nolint:revive,staticcheck // the error is the result
	r, refused := errors.AsType[refusal](err)
	_, settled := errors.AsType[final](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unknown := errors.AsType[*net.DNSError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case refused && r.status == http.StatusPreconditionFailed:
		return ErrChanged, 1
	case refused && r.passing():
		return r, attempts
	case refused, settled, errors.Is(err, ErrChanged):
		return err, 1
	case errors.Is(err, errStalled):
		return err, 2
	case untrusted:
		return errors.New("the store's certificate is not trusted"), 1
	case unknown:
		return errors.New("the store cannot be reached: its name is not found"), attemptsToConnect
	case operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		why := "no connection could be made in time"
		if errno, found := errors.AsType[syscall.Errno](err); found {
			why = errno.Error()
		}
		return errors.New("the store cannot be reached: " + why), attemptsToConnect
	default:
		return errors.New("the connection to the store broke off, or its answer was malformed"), attempts
	}
}

// tune readies a transport for many small requests at once, to a store that may not be there.
func tune(transport *http.Transport) {
	transport.DialContext = (&net.Dialer{Timeout: connectTime}).DialContext
	transport.MaxIdleConnsPerHost, transport.DisableCompression = MostRequests, true
}
