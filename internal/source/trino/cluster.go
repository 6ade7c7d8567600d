// Package trino runs SQL on a Trino cluster, and follows the files of its tables.
//
// Values and types are DuckDB's, so that nothing beyond this package and translate
// knows where a row came from. Every session is in UTC: SQL that means another
// zone names it.
package trino

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	client "github.com/trinodb/trino-go-client/trino"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// The environment variables that Open reads. Secrets are sent only over https.
const (
	PasswordVariable = "BALLPARK_TRINO_PASSWORD"
	TokenVariable    = "BALLPARK_TRINO_TOKEN" // a JWT
	HostVariable     = "BALLPARK_TRINO_HOST"  // the hosts that the password or the token is for
	CAVariable       = "BALLPARK_TRINO_CA"    // a file of PEM certificates to trust
)

const connectTimeout = 5 * time.Second

// A Cluster is safe for concurrent use.
type Cluster struct {
	address   string // the URL without its user
	secrets   []string
	transport *http.Transport
	pool      *sql.DB
	busy      sync.RWMutex // each fetch holds it for reading
}

// Open prepares to reach the cluster at a URL such as https://user@host:8443. It sends nothing yet.
// known has the addresses of the other clusters in use, among which a secret must find its own.
func Open(address string, known ...string) (*Cluster, error) {
	server, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	entrusted, err := entrusted(server, known)
	if err != nil {
		return nil, err
	}
	c := &Cluster{address: Address(address)}
	// Left to itself, the client tries a request for two minutes, as Trino's own does.
	config := &client.Config{ServerURI: server.String(), Source: "ballpark", TimeZone: "UTC"}
	c.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: 2 * connectTimeout, ResponseHeaderTimeout: 2 * time.Minute,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 20 * time.Second,
	}
	if server.Scheme == "https" {
		if err := c.secure(config, server, entrusted); err != nil {
			return nil, err
		}
	}
	config.HTTPClient = &http.Client{Transport: pageChecker{&firstContact{RoundTripper: c.transport}}}
	connector, err := client.NewConnector(config)
	if err != nil {
		return nil, errors.New(c.withoutSecrets(err.Error()))
	}
	c.pool = sql.OpenDB(connector)
	return c, nil
}

// CheckURL reports what is wrong with a cluster's URL, if anything.
func CheckURL(address string) error {
	_, err := parseURL(address)
	return err
}

// Address is a cluster's URL as errors give it, without the user.
func Address(address string) string {
	server, err := parseURL(address)
	if err != nil {
		return ""
	}
	return server.Scheme + "://" + server.Host
}

// parseURL never quotes the URL in an error, since it may hold a password.
func parseURL(address string) (*url.URL, error) {
	server, err := url.Parse(address)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Hostname() == "" {
		return nil, errors.New("the cluster's URL is not like http://user@host:8080 or https://user@host:8443")
	}
	switch _, hasPassword := server.User.Password(); {
	case hasPassword:
		return nil, fmt.Errorf("the cluster's URL is stored, so it must not hold a password; set %s instead", PasswordVariable)
	case server.Path != "" && server.Path != "/" || server.RawQuery != "" || server.Fragment != "":
		return nil, fmt.Errorf("the cluster's URL must end after its port; a token goes in %s", TokenVariable)
	case server.User.Username() == "":
		return nil, fmt.Errorf("the cluster's URL needs a user, as in %s://user@%s", server.Scheme, server.Host)
	}
	return server, nil
}

// secure applies the environment's secrets and certificates.
func (c *Cluster) secure(config *client.Config, server *url.URL, entrusted bool) (err error) {
	password, token := os.Getenv(PasswordVariable), os.Getenv(TokenVariable)
	switch {
	case !entrusted:
	case password != "" && token != "":
		return fmt.Errorf("%s and %s are both set; choose one", PasswordVariable, TokenVariable)
	case password != "":
		server.User = url.UserPassword(server.User.Username(), password)
		config.ServerURI, c.secrets = server.String(), []string{server.User.String(), password}
	case token != "":
		config.AccessToken, c.secrets = token, []string{token}
	}
	if path := os.Getenv(CAVariable); path != "" {
		if c.transport.TLSClientConfig, err = trusting(path); err != nil {
			return fmt.Errorf("cannot use the certificates that %s names: %w", CAVariable, err)
		}
	}
	return nil
}

// trusting adds the authorities in a file to the system's. A spooled result comes from object storage, which has those.
func trusting(path string) (*tls.Config, error) {
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, errors.New("the file has none in PEM")
	}
	return &tls.Config{RootCAs: roots}, nil
}

// Close waits until the cluster has been told of every cancelled query.
func (c *Cluster) Close() {
	_ = c.pool.Close()
	c.busy.Lock()
	defer c.busy.Unlock()
	c.transport.CloseIdleConnections()
}

// Exec runs one statement and drops its result. If ctx ends first, it returns once the cluster knows.
func (c *Cluster) Exec(ctx context.Context, sql string) error {
	_, err := c.pool.ExecContext(ctx, sql)
	return c.explain(ctx, err)
}

// Rows runs one statement, and gives all its rows or none. See duck.Type.Native for the values.
func (c *Cluster) Rows(ctx context.Context, sql string) ([][]any, error) {
	return c.RowsAs(ctx, sql, nil)
}

// RowsAs is Rows for a translated query. Its values are those that DuckDB gives for
// the columns, even where Trino has no such type.
func (c *Cluster) RowsAs(ctx context.Context, sql string, columns []duck.Column) ([][]any, error) {
	return c.fetch(ctx, sql, columns, func([]any) error { return nil })
}

// Query is RowsAs for a user's query: it stops at the limit of duck.WithResultLimit.
func (c *Cluster) Query(ctx context.Context, sql string, columns []duck.Column) (*duck.Result, error) {
	for _, column := range columns {
		if !column.Type.Native() && column.Type != duck.UUID && column.Type != `"NULL"` {
			return nil, fmt.Errorf("the column %s has the type %s, which cannot be fetched from Trino; leave it out, or select its parts",
				column.Name, column.Type)
		}
	}
	room, limited := duck.ResultLimit(ctx)
	rows, err := c.fetch(ctx, sql, columns, func(row []any) error {
		room -= duck.Size([][]any{row})
		if limited && room < 0 {
			return duck.ErrTooLarge
		}
		return budget.Charge(ctx, duck.Footprint([][]any{row}))
	})
	if err != nil {
		return nil, err
	}
	return &duck.Result{Columns: columns, Rows: rows}, nil
}

// fetch keeps the rows that are admitted.
func (c *Cluster) fetch(ctx context.Context, sql string, columns []duck.Column, admit func(row []any) error) ([][]any, error) {
	var rows [][]any
	if err := c.Each(ctx, sql, columns, func(row []any) error { rows = append(rows, row); return admit(row) }); err != nil {
		return nil, err
	}
	return rows, nil
}

// Each visits the rows of RowsAs as they arrive. It returns as soon as ctx ends. Telling the
// cluster takes a round trip, which goes on behind it, and visit may be called meanwhile.
func (c *Cluster) Each(ctx context.Context, sql string, columns []duck.Column, visit func(row []any) error) error {
	done := make(chan error, 1)
	c.busy.RLock()
	go func() {
		defer c.busy.RUnlock()
		result, err := c.pool.QueryContext(ctx, sql)
		if err != nil {
			done <- c.explain(ctx, err)
			return
		}
		defer func() { _ = result.Close() }()
		var refusal error
		err = visitRows(result, columns, func(row []any) error { refusal = visit(row); return refusal })
		done <- cmp.Or(refusal, c.explain(ctx, err))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}

func visitRows(result *sql.Rows, columns []duck.Column, visit func(row []any) error) error {
	types, err := result.ColumnTypes()
	if err != nil {
		return err
	}
	converters, places := make([]func(any) any, len(types)), make([]any, len(types))
	for i, t := range types {
		converters[i] = converter(t.DatabaseTypeName(), i < len(columns) && columns[i].Type.Integer())
	}
	for result.Next() {
		row := make([]any, len(types))
		for i := range row {
			places[i] = &row[i]
		}
		if err := result.Scan(places...); err != nil {
			return err
		}
		for i, value := range row {
			row[i] = converters[i](value)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return result.Err()
}
