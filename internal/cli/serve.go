package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
)

// serving is the flags of a server.
type serving struct {
	server.Config
	certificate, key string
	level            slog.Level
	jsonLog          bool
}

const (
	defaultHTTP     = "127.0.0.1:8470"
	defaultPostgres = "127.0.0.1:5470"
	defaultMemory   = 8 << 30
)

func newServing() *serving {
	policy := ballpark.Policy{Queries: ballpark.DefaultQueries}
	return &serving{Config: server.Config{Policy: policy, Refresh: 5 * time.Second}}
}

// limit gives the server a cap on memory, unless --memory has.
func (s *serving) limit(options *ballpark.Options) {
	options.MemoryBytes = cmp.Or(options.MemoryBytes, defaultMemory)
	s.HeapBytes = heapBytes(options.MemoryBytes)
}

// addFlags adds those that `demo --serve` has too.
func (s *serving) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.HTTP, "http", defaultHTTP, "serve the workbench and the HTTP API at this `address`, or off")
	flags.StringVar(&s.Postgres, "postgres", defaultPostgres, "serve the Postgres protocol at this `address`, or off")
	flags.StringVar(&s.Policy.Defaults.Error, "error", "",
		"estimate to within this `amount`, such as 2%, where a query asks for nothing else")
}

func (a *app) serve() *cobra.Command {
	s := newServing()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the workbench, the HTTP API and the Postgres protocol",
		Long: `Serve the workbench, the HTTP API and the Postgres protocol.

Clients need the token, as the bearer token over HTTP and as the password over
the Postgres protocol. It comes from BALLPARK_TOKEN, or else is made and printed.
They can query the store's tables, and do nothing else.`,
		Example: `  ballpark serve
  ballpark serve --error 2%
  ballpark serve --http :8470 --host data.example.com --postgres off --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if s.Policy.Queries < 1 || s.Policy.Wait <= 0 || s.Policy.Timeout <= 0 || s.Refresh < 0 {
				return errors.New("--max-queries, --max-wait and --timeout must be positive, and --refresh must not be negative")
			}
			s.limit(&a.options)
			return nil
		},
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, _ []string) error { return s.run(cmd, db) }),
	}
	s.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.Policy.Defaults.TimeLimit, "time-limit", "",
		"answer within this `time`, such as 500ms, where a query asks for no other")
	flags.StringVar(&s.Policy.Defaults.Confidence, "confidence", "", "the `share` of estimates that must hold (default 95%)")
	flags.StringSliceVar(&s.Web.Hosts, "host", nil, "a `name` by which browsers may reach the server, besides localhost")
	flags.StringVar(&s.certificate, "tls-cert", "", "require TLS on both ports, with the certificate in this PEM `file`")
	flags.StringVar(&s.key, "tls-key", "", "the PEM `file` with the certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.IntVar(&s.Policy.Queries, "max-queries", s.Policy.Queries, "have a query wait its turn while this many are running")
	flags.DurationVar(&s.Policy.Wait, "max-wait", ballpark.DefaultWait, "refuse a query that has waited this long for its turn")
	flags.Func("max-result", "refuse a result larger than this `size` (default none if it streams, or else "+
		humanize.IBytes(ballpark.DefaultResultBytes)+")", size(&s.Policy.ResultBytes))
	flags.DurationVar(&s.Policy.Timeout, "timeout", ballpark.DefaultTimeout, "stop a query that has run for this long")
	flags.DurationVar(&s.Refresh, "refresh", s.Refresh, "look this often for files to sample, or 0 for never")
	flags.TextVar(&s.level, "log-level", slog.LevelInfo, "log from this `level`: debug, which has every query, info, warn or error")
	flags.BoolVar(&s.jsonLog, "log-json", false, "write the log as JSON lines")
	return cmd
}

func size(into *int64) func(string) error {
	return func(value string) error {
		bytes, err := humanize.ParseBytes(value)
		if err != nil || bytes == 0 || bytes > math.MaxInt64>>4 {
			return errors.New("expected a size, such as 500MB or 4GiB")
		}
		*into = int64(bytes)
		return nil
	}
}

func (s *serving) run(cmd *cobra.Command, db *ballpark.DB) error {
	db.StartCollecting()
	for _, address := range []*string{&s.HTTP, &s.Postgres} {
		if *address == "off" {
			*address = ""
		}
	}
	if s.certificate != "" {
		pair, err := tls.LoadX509KeyPair(s.certificate, s.key)
		if err != nil {
			return fmt.Errorf("cannot load the TLS certificate: %w", err)
		}
		s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	options := &slog.HandlerOptions{Level: s.level}
	s.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
	if s.jsonLog {
		s.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	given := os.Getenv("BALLPARK_TOKEN")
	s.Token = cmp.Or(given, rand.Text())

	running, err := server.Listen(db, s.Config)
	if err != nil {
		return err
	}
	if given != "" { // a token that outlives the process stays out of its logs
		s.announce(cmd.OutOrStdout(), running, "$BALLPARK_TOKEN")
	} else {
		s.announce(cmd.OutOrStdout(), running, s.Token)
	}
	return running.Serve(cmd.Context())
}

func (s *serving) announce(w io.Writer, running *server.Server, token string) {
	scheme, query := "http", ""
	if s.TLS != nil {
		scheme, query = "https", "?sslmode=require"
	}
	if running.HTTP != nil {
		fmt.Fprintf(w, "Workbench  %s://%s/#token=%s\n", scheme, s.reachable(running.HTTP), token)
	}
	if running.Postgres != nil {
		fmt.Fprintf(w, "Postgres   postgresql://ballpark:%s@%s/ballpark%s\n", token, s.reachable(running.Postgres), query)
	}
	fmt.Fprintf(w, "Token      %s\n", token)
}

// reachable is a listener's address as a client would write it.
func (s *serving) reachable(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = cmp.Or(append(s.Web.Hosts, "localhost")...)
	}
	return net.JoinHostPort(host, port)
}
