package trino

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

const (
	secret = "s3cr3t/+word"
	oneRow = `"columns": [{"name": "n", "type": "bigint", "typeSignature": {"rawType": "bigint", "arguments": []}}], "data": [[1]]`
)

// coordinator serves a query's first page, which has one row, and leaves the second to last.
func coordinator(t *testing.T, secure bool, last http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/statement":
			fmt.Fprintf(w, `{"id": "q", "nextUri": "%s/v1/statement/1"}`, server.URL)
		case "/v1/statement/1":
			fmt.Fprintf(w, `{"id": "q", "nextUri": "%s/v1/statement/2", %s}`, server.URL, oneRow)
		default:
			last(w, r)
		}
	})
	t.Cleanup(server.Close)
	for _, variable := range []string{PasswordVariable, TokenVariable, HostVariable, CAVariable} {
		t.Setenv(variable, "")
	}
	if !secure {
		server.Start()
		return server
	}
	server.StartTLS()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(CAVariable, authority)
	return server
}

func ask(ctx context.Context, t *testing.T, server *httptest.Server, known ...string) ([][]any, error) {
	t.Helper()
	c, err := Open(strings.Replace(server.URL, "://", "://ann@", 1), known...)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Rows(ctx, "SELECT 1")
}

func expectFailure(t *testing.T, server *httptest.Server, kind Kind, want string) {
	t.Helper()
	rows, err := ask(t.Context(), t, server)
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Kind != kind || !strings.Contains(failure.Message, want) || rows != nil {
		t.Errorf("got %v, %#v; want kind %d and %q", rows, err, kind, want)
	}
	if strings.Contains(fmt.Sprintf("%#v", err), "s3cr3t") {
		t.Errorf("the error has the secret: %v", err)
	}
}

func guarded(w http.ResponseWriter, r *http.Request) {
	if user, password, _ := r.BasicAuth(); user == "ann" && password == secret || r.Header.Get("Authorization") == "Bearer "+secret {
		fmt.Fprint(w, `{"id": "q"}`)
	} else {
		http.Error(w, "no", http.StatusUnauthorized)
	}
}

func TestASecretGoesOnlyToItsOwnHost(t *testing.T) {
	for _, variable := range []string{PasswordVariable, TokenVariable} {
		own, other := coordinator(t, true, guarded), coordinator(t, true, guarded)
		t.Setenv(variable, secret)
		known := []string{strings.Replace(own.URL, "://", "://bob@", 1), "http://ann@127.0.0.1:1"}
		if _, err := ask(t.Context(), t, own, known...); err != nil {
			t.Errorf("the only https cluster: %v", err)
		}
		if _, err := ask(t.Context(), t, other, known...); err == nil || !strings.Contains(err.Error(), "could be for") {
			t.Errorf("a second cluster: %v", err)
		}
		t.Setenv(HostVariable, "localhost, "+own.Listener.Addr().String())
		if _, err := ask(t.Context(), t, own, strings.Replace(other.URL, "://", "://ann@", 1)); err != nil {
			t.Errorf("the named cluster: %v", err)
		}
		expectFailure(t, other, Unauthenticated, HostVariable)
	}
}

func TestSecretsComeFromTheEnvironment(t *testing.T) {
	for _, variable := range []string{PasswordVariable, TokenVariable} {
		t.Run(variable, func(t *testing.T) {
			server := coordinator(t, true, guarded)
			expectFailure(t, server, Unauthenticated, variable)
			t.Setenv(variable, secret+"x")
			expectFailure(t, server, Unauthenticated, variable)
			t.Setenv(variable, secret)
			if rows, err := ask(t.Context(), t, server); err != nil || len(rows) != 1 {
				t.Error(rows, err)
			}
			t.Setenv(CAVariable, "")
			expectFailure(t, server, Unreachable, CAVariable)

			plain := coordinator(t, false, guarded)
			t.Setenv(variable, secret)
			expectFailure(t, plain, Unauthenticated, "only over https")

			echo := coordinator(t, true, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "not with "+secret, http.StatusForbidden) })
			t.Setenv(variable, secret)
			expectFailure(t, echo, Denied, "not with …")
		})
	}
}

func TestBadURLsAreRefusedUnquoted(t *testing.T) {
	for address, want := range map[string]string{
		"https://ann:s3cr3t@localhost":             PasswordVariable,
		"https://ann:s3cr3t/x@localhost":           "is not like",
		"https://ann@localhost?accessToken=s3cr3t": TokenVariable,
		"ann:s3cr3t@localhost:8080":                "is not like",
		"http://localhost:8080":                    "needs a user",
	} {
		if _, err := Open(address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAFailureAfterSomeRowsGivesNone(t *testing.T) {
	reports := func(name, kind string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"id": "q", "error": {"message": "the reason", "errorName": %q, "errorType": %q}}`, name, kind)
		}
	}
	expectFailure(t, coordinator(t, false, reports("PERMISSION_DENIED", "USER_ERROR")), Denied, "refused: the reason")
	expectFailure(t, coordinator(t, false, reports("REMOTE_HOST_GONE", "INTERNAL_ERROR")), LostWorker, "lost a worker")
	expectFailure(t, coordinator(t, false, reports("DIVISION_BY_ZERO", "USER_ERROR")), Mistaken, "the reason")
	expectFailure(t, coordinator(t, false, http.NotFound), Unreachable, "404")
	expectFailure(t, coordinator(t, false, func(http.ResponseWriter, *http.Request) {}), Unreachable, "broke off")
	expectFailure(t, coordinator(t, false, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }), Unreachable, "broke off")

	stopped := coordinator(t, false, nil)
	stopped.Close()
	expectFailure(t, stopped, Unreachable, "connection refused")
}

func TestADeadlineReachesTheCluster(t *testing.T) {
	told := make(chan string, 1)
	server := coordinator(t, false, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			told <- r.URL.Path
			w.WriteHeader(http.StatusNoContent)
		} else {
			<-r.Context().Done()
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if rows, err := ask(ctx, t, server); rows != nil || !errors.Is(err, context.DeadlineExceeded) || len(told) == 0 {
		t.Errorf("got %v, %v, and %d cancels", rows, err, len(told))
	}
}

func TestTypesAreMapped(t *testing.T) {
	for spelling, want := range map[string]duck.Type{
		"real": duck.Float, "decimal(12,2)": "DECIMAL(12,2)", "char(3)": duck.Varchar, "timestamp(3)": duck.Timestamp, "timestamp(9)": duck.TimestampNS,
		"timestamp(6) with time zone": duck.TimestampTZ, "array(array(varchar(5)))": "VARCHAR[][]", "ipaddress": "", "timestamp(12)": "",
		`row(a map(varchar, decimal(5,1)), "b, c" timestamp(6) with time zone)`: `STRUCT("a" MAP(VARCHAR, DECIMAL(5,1)), "b, c" TIMESTAMP WITH TIME ZONE)`,
	} {
		if got, known := duckType(spelling); known != (want != "") || known && got != want {
			t.Errorf("%s: got %s, %t", spelling, got, known)
		}
	}
}

func TestNamesStayNames(t *testing.T) {
	for text, want := range map[string]string{
		"Hive.web.events": `"hive"."web"."events"`, `a."b.""c".d-e`: `"a"."b.""c"."d-e"`, "a.b": "", "a.b.c.": "", "a..c": "", "a.b.c; DROP TABLE d": "", `a.b."c`: "",
	} {
		if name, err := ParseName(text, 3); (err == nil) != (want != "") || name.SQL() != want || err == nil && Quoted(name.String()) != want {
			t.Errorf("%s: got %v, %v", text, name, err)
		}
	}
}

func TestAnAuthorityIsAddedToTheSystems(t *testing.T) {
	server := coordinator(t, true, nil)
	want, err := x509.SystemCertPool()
	if err != nil {
		t.Fatal(err)
	}
	want.AddCert(server.Certificate())
	address := strings.Replace(server.URL, "://", "://ann@", 1)
	c, err := Open(address)
	if err != nil || !c.transport.TLSClientConfig.RootCAs.Equal(want) {
		t.Fatalf("the roots are not the system's and that one: %v", err)
	}
	c.Close()
	t.Setenv(CAVariable, os.DevNull)
	if _, err := Open(address); err == nil || !strings.Contains(err.Error(), "has none in PEM") {
		t.Errorf("with an empty file: %v", err)
	}
}

func TestABusyGatewayIsOutlasted(t *testing.T) {
	var refused atomic.Int64
	server := coordinator(t, false, func(w http.ResponseWriter, _ *http.Request) {
		if refused.Add(1) > 15 {
			fmt.Fprint(w, `{"id": "q"}`)
			return
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if rows, err := ask(t.Context(), t, server); err != nil || len(rows) != 1 {
		t.Error(rows, err)
	}
}

func TestAColumnOfAnUnknownTypeIsLeftOut(t *testing.T) {
	const text = `{"name": "c", "type": "varchar", "typeSignature": {"rawType": "varchar", "arguments": []}}`
	rows := `["peer", "ipaddress", "partition key"], ["n", "bigint", ""]`
	var server *httptest.Server
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			fmt.Fprintf(w, `{"id": "q", "nextUri": "%s/v1/statement/1"}`, server.URL)
		} else {
			fmt.Fprintf(w, `{"id": "q", "columns": [%s, %[1]s, %[1]s], "data": [%s]}`, text, rows)
		}
	}))
	defer server.Close()
	c, err := Open(strings.Replace(server.URL, "://", "://ann@", 1))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if s, err := c.schema(t.Context(), "t"); err != nil || fmt.Sprint(s.columns, s.unread, s.partitioned) != "[{n BIGINT}] [peer ipaddress] true" {
		t.Errorf("got %+v, %v", s, err)
	}
	rows = `["peer", "ipaddress", ""]`
	if _, err := c.schema(t.Context(), "t"); err == nil || !strings.Contains(err.Error(), "no column of a type") {
		t.Errorf("with no other column: %v", err)
	}
}
