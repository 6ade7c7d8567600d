package lakes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/bucket"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

const total = "SELECT count(*), sum(fare), max(ts), sum(id) FROM t"

// cold adds a table of which only the footers are fetched, and lists it.
func (l *lab) cold() {
	l.put("a", 130_000, testlab.Trips)
	l.add(l.url("t/"), ballpark.AddOptions{})
	l.Query("FROM t LIMIT 0")
}

// refuse answers as S3 does, which repeats the credentials.
func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s %s</Message></Error>", code, r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"))
}

func TestPassingFaultsAreOutlasted(t *testing.T) {
	for name, fault := range map[string]bucket.Fault{
		"throttled": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			refuse(w, r, http.StatusServiceUnavailable, "SlowDown")
		},
		"dropped": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"cut short": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			whole := httptest.NewRecorder()
			server.ServeHTTP(whole, r)
			for name := range whole.Header() {
				w.Header().Set(name, whole.Header().Get(name))
			}
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.cold()
			l.reopen()
			var seen sync.Map
			var spoiled atomic.Int64
			l.link.Spoil(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				_, end, _ := strings.Cut(r.Header.Get("Range"), "-")
				if _, again := seen.LoadOrStore(end, true); again {
					server.ServeHTTP(w, r)
					return
				}
				spoiled.Add(1)
				fault(w, r, server)
			})
			got, needed := l.same(total).Stats.BytesFetched, l.chunkBytes("path_in_schema IN ('fare', 'ts', 'id')")
			if spoiled.Load() < 2 || got > needed {
				t.Errorf("%d requests failed, and %d bytes were fetched for %d", spoiled.Load(), got, needed)
			}
		})
	}
}

func TestAnObjectThatIsReplacedInMidRead(t *testing.T) {
	onEachServer(t, func(l *lab) {
		l.cold()
		l.Write("a", 140_000, testlab.Trips)
		var reads atomic.Int64
		l.link.Spoil(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if bucket.IsRead(r) && reads.Add(1) == 2 {
				l.upload("t/a.parquet")
			}
			server.ServeHTTP(w, r)
		})
		l.same(total)

		l.drop()
		l.Write("a", 150_000, testlab.Trips)
		options := sampled()
		options.Progress = func(stage string, _ float64) {
			if stage == "reading footers" {
				l.upload("t/a.parquet")
			}
		}
		_, err := l.DB.Add(l.Context(), "t", []string{l.url("t/")}, options)
		l.says(err, l.url("t/a.parquet"), "replaced while it was being read")
	})
}

func TestAStoreThatCannotBeReached(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	l.cold()
	l.link.Close()
	err := l.tryQuery(total)
	l.says(err, "the store cannot be reached: connection refused", l.url("t/"))
	if failure, _ := errors.AsType[*ballpark.Error](err); failure == nil || failure.Code != ballpark.CodeFile {
		t.Errorf("the error is %#v", err)
	}
	l.says(l.tryAdd(l.url("t/")), "the store cannot be reached")
}

func TestACancelEndsAReadThatHangs(t *testing.T) {
	l := newLab(t)
	l.cold()
	ctx, cancel := context.WithCancel(l.Context())
	l.link.Spoil(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		cancel()
		<-r.Context().Done()
	})
	before := l.link.Requests.Load()
	if _, err := l.DB.Query(ctx, total); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	l.link.Spoil(nil)
	cancelled := l.link.Requests.Load() - before
	if l.same(total); cancelled > l.link.Requests.Load()-before-cancelled {
		t.Errorf("the cancelled query made %d requests, so it tried again", cancelled)
	}
}

func TestExpiredCredentialsAreNeverShown(t *testing.T) {
	slow.Test(t)
	const token = "hush-session-token"
	l := newLab(t)
	t.Setenv("AWS_SESSION_TOKEN", token)
	l.cold()
	l.link.Spoil(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch r.Header.Get("X-Amz-Security-Token") {
		case token:
			refuse(w, r, http.StatusBadRequest, "ExpiredToken")
		case "":
			refuse(w, r, http.StatusForbidden, "AccessDenied")
		default:
			server.ServeHTTP(w, r)
		}
	})
	l.fails(total, "credentials have expired", l.url("t/"))
	shown := []error{l.tryQuery(total), l.tryAdd(l.url("t/"))}
	for _, url := range []string{"s3://key:" + token + "@lake/t/", "https://user:" + token + "@127.0.0.1/a.csv",
		"https://127.0.0.1/a.csv?signature=" + token, "s3://lake/a.csv?X-Amz-Security-Token=" + token, "https://127.0.0.1:" + token} {
		shown = append(shown, l.tryAdd(url))
	}
	var texts []string
	for _, err := range shown {
		if err == nil {
			t.Error("a URL with a secret was taken")
		}
		for ; err != nil; err = errors.Unwrap(err) {
			texts = append(texts, err.Error())
		}
	}
	testbed.Must(0, filepath.WalkDir(l.Dir+"/store", func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		texts = append(texts, string(text))
		return err
	}))
	for _, secret := range []string{token, bucket.AccessKey, bucket.SecretKey} {
		if all := strings.Join(texts, "\n"); strings.Contains(all, secret) {
			t.Errorf("%s is in an error, or in the store", secret)
		}
	}

	t.Setenv("AWS_SESSION_TOKEN", "renewed")
	time.Sleep(time.Second) // the settings are loaded again at most so often
	l.same(total)
}

func TestAServersClientsDoNotLearnTheBucket(t *testing.T) {
	l := newLab(t)
	l.cold()
	l.link.Spoil(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		refuse(w, r, http.StatusForbidden, "AccessDenied")
	})
	_, err := testbed.Must(l.DB.Gate(ballpark.Policy{})).Session().Query(l.Context(), total)
	if l.says(err, "AccessDenied"); err != nil && strings.Contains(err.Error(), "s3://") {
		t.Errorf("the client was told: %v", err)
	}
}

func TestAPublicBucketNeedsNoValidKeys(t *testing.T) {
	l := realLab(t, "public")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	l.cold()
	l.same(total)

	l = realLab(t, "lake")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	l.put("a", 1, "1 AS n")
	l.says(l.tryAdd(l.url("t/")), "403 Forbidden (SignatureDoesNotMatch)", "check that the AWS credentials are right")
}

func TestABucketInAnotherRegion(t *testing.T) {
	l := newLab(t)
	l.link.Spoil(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect")
	})
	l.cold()
	l.same(total)
}
