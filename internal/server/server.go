// Package server runs a store's network services: HTTP in package web, the
// Postgres protocol in package postgres, and the upkeep of samples.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/postgres"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/server/workbench"
)

// Config describes a server.
type Config struct {
	// HTTP and Postgres are the addresses to listen on. A blank one turns its protocol off.
	HTTP, Postgres string
	Token          string
	// ForOwner lets the clients over HTTP do all that the process can. See service.Service.
	ForOwner bool
	// TLS, if set, is required on both ports.
	TLS    *tls.Config
	Web    web.Config
	Policy ballpark.Policy
	// HeapBytes, unless zero, is the size of Go's heap past which statements are stopped.
	HeapBytes int64
	// Refresh is how often to look for files to sample. Zero means never.
	Refresh time.Duration
	// Grace is how long a shutdown lets running queries go on. The default is 10 seconds.
	Grace time.Duration
	Log   *slog.Logger
}

// maxSockets is the most connections that a port has accepted. Each takes some buffers, even before it logs in.
const maxSockets = 2048

// A Server has its ports open.
type Server struct {
	// HTTP and Postgres are nil for a protocol that is off.
	HTTP, Postgres net.Listener

	config   Config
	service  *service.Service
	postgres *postgres.Server
}

// Listen opens the ports.
func Listen(db *ballpark.DB, config Config) (_ *Server, err error) {
	if config.HTTP == "" && config.Postgres == "" {
		return nil, errors.New("both protocols are off, so there is nothing to serve")
	}
	s := &Server{config: config}
	if s.service, err = service.New(db, config.Policy, config.Token, config.Log); err != nil {
		return nil, err
	}
	s.service.ForOwner = config.ForOwner
	s.config.Web.Mount = workbench.Routes(s.service)
	s.postgres, err = postgres.New(s.service, postgres.Config{
		TLS: config.TLS, Defaults: config.Policy.Defaults,
		IdleTime: cmp.Or(config.Policy.Timeout, ballpark.DefaultTimeout),
	})
	if err != nil {
		return nil, err
	}
	if s.HTTP, err = s.listen(service.HTTP, config.HTTP); err != nil {
		return nil, err
	}
	if s.Postgres, err = s.listen(service.Postgres, config.Postgres); err != nil {
		if s.HTTP != nil {
			_ = s.HTTP.Close()
		}
		return nil, err
	}
	return s, nil
}

func (s *Server) listen(protocol service.Protocol, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --%s", err, protocol)
	}
	if tcp, _ := listener.Addr().(*net.TCPAddr); !tcp.IP.IsLoopback() && s.config.TLS == nil {
		s.config.Log.Warn("other machines can connect, and without TLS the token and the answers travel in the clear",
			"protocol", protocol, "address", tcp)
	}
	return netutil.LimitListener(listener, maxSockets), nil
}

// Serve answers clients until ctx ends, and then until their queries have, within the grace period.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	web := &http.Server{
		Handler: web.Handler(s.service, s.config.Web), ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	if listener := s.HTTP; listener != nil {
		if s.config.TLS != nil {
			listener = tls.NewListener(listener, s.config.TLS)
		}
		group.Go(func() error {
			if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	if s.Postgres != nil {
		group.Go(func() error { return s.postgres.Serve(s.Postgres) })
	}
	if s.config.HeapBytes > 0 {
		group.Go(func() error { s.service.WatchHeap(ctx, s.config.HeapBytes); return nil })
	}
	if s.config.Refresh > 0 {
		group.Go(func() error { s.keepFresh(ctx); return nil })
	}

	<-ctx.Done()
	s.config.Log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(s.config.Grace, 10*time.Second))
	defer cancel()
	s.postgres.Shutdown(grace)
	if web.Shutdown(grace) != nil {
		_ = web.Close() // which stops the queries of its connections
	}
	return group.Wait()
}
