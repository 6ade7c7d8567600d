// Package postgres speaks the Postgres protocol, so that its clients and the
// dashboards built on them can query Ballpark.
//
// A connection answers commands such as BEGIN, SET and FETCH itself. Package pgsql restates any other
// statement in DuckDB's SQL, with the relations of package pgcatalog, and it then goes through the gate
// as any client's does. The translation also names and types the columns and the parameters.
package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
)

// Config describes a server.
type Config struct {
	// TLS, if set, is required of every client.
	TLS *tls.Config
	// Defaults are the gate's, for SHOW and RESET.
	Defaults ballpark.Settings
	// IdleTime is how long a portal whose query has more rows to make waits for its client.
	IdleTime time.Duration
}

// maxConnections is the most clients that are logged in at once.
const maxConnections = 256

// A Server answers Postgres clients.
type Server struct {
	*service.Service
	tls       *tls.Config
	variables variables
	idleTime  time.Duration
	started   time.Time

	// draining ends when the server takes no more statements, and alive when it stops those that run.
	draining, alive context.Context
	drain, kill     context.CancelFunc
	active          sync.WaitGroup

	mu      sync.Mutex
	conns   map[uint32]*conn // by the process id that a cancel request names
	lastPID uint32
}

// New makes a Server.
func New(s *service.Service, config Config) (*Server, error) {
	zone, err := s.Gate.Session().TimeZone(context.Background())
	if err != nil {
		return nil, err
	}
	server := &Server{
		Service: s, tls: config.TLS, variables: initialVariables(config.Defaults, zone),
		conns: map[uint32]*conn{}, started: time.Now(),
	}
	server.idleTime = config.IdleTime
	server.alive, server.kill = context.WithCancel(context.Background())
	server.draining, server.drain = context.WithCancel(server.alive)
	return server, nil
}

// Serve accepts connections until Shutdown, and returns when all of them have ended.
func (s *Server) Serve(listener net.Listener) error {
	defer s.active.Wait()
	context.AfterFunc(s.draining, func() { _ = listener.Close() })
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.active.Go(func() { s.serve(socket) })
		case s.draining.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as running out of file descriptors, which passes
			s.Log.Error("cannot accept a connection", "protocol", service.Postgres, "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// Shutdown ends each connection once it is idle, and the others when ctx ends. It does not wait.
func (s *Server) Shutdown(ctx context.Context) {
	s.drain()
	context.AfterFunc(ctx, s.kill)
}

// register gives a connection its process id, unless there are too many.
func (s *Server) register(c *conn) (unregister func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) >= maxConnections {
		return nil, fail(stateTooManyConnections, "the server has %d connections, which is its limit", maxConnections)
	}
	s.lastPID++
	c.pid, s.conns[s.lastPID] = s.lastPID, c
	s.Metrics.Connections.Inc()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c.pid)
		s.Metrics.Connections.Dec()
	}, nil
}
