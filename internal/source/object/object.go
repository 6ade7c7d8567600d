// Package object lists and reads objects: those of S3 and the stores like it, files on the web, and, for
// the tables whose log may name either, files on this machine.
//
// Every read is pinned to the version that was listed. A request that may succeed later is tried again,
// and a read goes on from the byte where it broke off. No error repeats what a server said beyond its
// status and code, or any address but the object's own, since those may hold secrets.
package object

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// An Info is one version of an object.
type Info struct {
	URL  string
	Size int64
	// Version is its ETag, or failing that its time.
	Version  string
	Modified time.Time
}

// A store speaks one protocol. Each of its methods makes one attempt.
type store interface {
	stat(ctx context.Context, url string) (Info, error)
	// list gives a page of the objects whose URLs start with a prefix, and the token of the next, if there is one.
	list(ctx context.Context, prefix, token string) (page []Info, next string, err error)
	// open gives the bytes from one offset up to another, or more.
	open(ctx context.Context, info Info, from, to int64) (io.ReadCloser, error)
}

// A Client is safe for concurrent use. Its zero value is ready, and loads no credentials until it needs them.
type Client struct {
	// Pause is the first wait between attempts, and Stall how long one may go without a byte. Zero asks for the usual.
	Pause, Stall time.Duration

	start    sync.Once
	s3       *s3Store
	web      *webStore
	requests chan struct{}
}

// MostRequests is how many a Client has under way at once.
const MostRequests = 32

func (c *Client) storeOf(url string) store {
	c.start.Do(func() {
		c.s3, c.web, c.requests = &s3Store{}, newWebStore(), make(chan struct{}, MostRequests)
	})
	switch {
	case strings.HasPrefix(url, s3Scheme):
		return c.s3
	case catalog.IsURL(url):
		return c.web
	default:
		return diskStore{}
	}
}

// Canonical checks a URL that a user or a log has given, and spells it as this package does.
func Canonical(text string) (string, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	host, _, _ := strings.Cut(rest, "/")
	switch scheme = strings.ToLower(scheme); scheme {
	case "s3", "s3a", "s3n":
		if host == "" || strings.ContainsAny(host, "@:*?[{") {
			return "", errors.New("an s3:// URL starts with the bare name of a bucket; credentials come from the AWS_* variables")
		}
		if strings.Contains(strings.ToLower(rest), "x-amz-") && strings.Contains(rest, "?") {
			return "", errors.New("an s3:// URL takes no signature; credentials come from the AWS_* variables")
		}
		return s3Scheme + rest, nil
	case "http", "https":
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" {
			return "", fmt.Errorf("the %s:// URL is malformed", scheme)
		}
		if parsed.User != nil || strings.ContainsAny(rest, "?#") {
			return "", errors.New("the store would keep this URL, so it may have no user, password or query; " +
				"pipe the file in, as with `curl URL | ballpark add TABLE -`")
		}
		return scheme + "://" + rest, nil
	default:
		return "", fmt.Errorf("%s:// is not read; Ballpark reads s3://, https:// and http://", scheme)
	}
}

// Listable reports whether a URL can name a folder.
func Listable(url string) bool { return !catalog.IsURL(url) || strings.HasPrefix(url, s3Scheme) }

// Stat describes an object as it is now. The error for none is fs.ErrNotExist.
func (c *Client) Stat(ctx context.Context, url string) (info Info, err error) {
	s := c.storeOf(url)
	err = c.retry(ctx, url, func(ctx context.Context, _ func()) (err error) {
		info, err = s.stat(ctx, url)
		return err
	})
	return info, err
}

// List gives the objects whose URLs start with a prefix, to any depth. On this machine it must end in a slash.
func (c *Client) List(ctx context.Context, prefix string) (all []Info, err error) {
	for token, more := "", true; more; more = token != "" {
		var page []Info
		if page, token, err = c.page(ctx, prefix, token); err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}

// Any reports whether List would give anything.
func (c *Client) Any(ctx context.Context, prefix string) (bool, error) {
	page, next, err := c.page(ctx, prefix, "")
	return len(page) > 0 || next != "", err
}

func (c *Client) page(ctx context.Context, prefix, token string) (page []Info, next string, err error) {
	s := c.storeOf(prefix)
	err = c.retry(ctx, prefix, func(ctx context.Context, _ func()) (err error) {
		page, next, err = s.list(ctx, prefix, token)
		return err
	})
	return page, next, err
}

// Copy writes the bytes of an object from one offset up to another, each once.
func (c *Client) Copy(ctx context.Context, w io.Writer, info Info, from, to int64) error {
	if from >= to {
		return nil
	}
	s, buffer := c.storeOf(info.URL), make([]byte, min(to-from, 128<<10))
	return c.retry(ctx, info.URL, func(ctx context.Context, alive func()) error {
		body, err := s.open(ctx, info, from, to)
		if err != nil {
			return err
		}
		defer body.Close() //nolint:errcheck // only read
		for from < to && err == nil {
			var n int
			n, err = body.Read(buffer[:min(int64(len(buffer)), to-from)])
			if _, err := w.Write(buffer[:n]); err != nil {
				return final{err}
			}
			if n > 0 {
				from += int64(n)
				alive()
			}
		}
		if from < to {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		return nil
	})
}

// byteRange is the value of a Range header.
func byteRange(from, to int64) string { return fmt.Sprintf("bytes=%d-%d", from, to-1) }

// checkRange fails unless a response has the bytes that were asked for, of the version that was listed.
// A server may ignore the condition, or the range.
func checkRange(info Info, from, to int64, version, contentRange string) error {
	switch {
	case version != info.Version:
		return ErrChanged
	case contentRange == "" && from == 0: // the whole object starts with them
		return nil
	case contentRange == "":
		return final{errors.New("its server does not serve ranges of bytes; download it, and add the file")}
	case contentRange != fmt.Sprintf("bytes %d-%d/%d", from, to-1, info.Size):
		return ErrChanged
	default:
		return nil
	}
}
