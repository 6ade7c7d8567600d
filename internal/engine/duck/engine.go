// Package duck runs SQL on the embedded DuckDB.
//
// It calls the C API directly, because database/sql costs about 100 ns a value
// and the resident scanner moves whole columns. An Engine is safe for
// concurrent use: each call borrows a connection of its own.
package duck

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/ballpark-sql/ballpark/internal/engine/boot"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/engine/mount"
)

// ErrClosed is returned by every call made after Close.
var ErrClosed = errors.New("the database is closed")

// Config sizes an Engine. Zero values keep DuckDB's defaults.
type Config struct {
	Threads     int
	MemoryBytes int64
	// SpillDir receives what does not fit in memory. Its files are not private, so the folder must be.
	// If it is blank, nothing spills.
	SpillDir   string
	SpillBytes int64
}

// An Engine is one in-memory DuckDB instance.
type Engine struct {
	*instance
	keepsFooters bool
}

type instance struct {
	// started is closed once db, or else failure, is set.
	started chan struct{}
	db      capi.Database
	failure error
	busy    sync.WaitGroup

	// feeding registers the table function that reads a Feed, when the first is offered.
	feeding     sync.Once
	feedFailure error

	// zones has DuckDB's spelling of each time zone that was asked for, and under a blank its own.
	zones *memo.Cache[string, string]

	mu     sync.Mutex
	idle   map[kind][]capi.Connection
	closed bool
}

// Open starts an Engine. That takes as long as a cold query does, so it goes on in the background, and
// the first call waits for it. It has the extensions that are built in, and fetches or loads no other unasked.
func Open(cfg Config) *Engine {
	options := boot.Settings{"temp_directory": cfg.SpillDir}
	if cfg.Threads > 0 {
		options["threads"] = strconv.Itoa(cfg.Threads)
	}
	if cfg.MemoryBytes > 0 {
		options["memory_limit"] = fmt.Sprintf("%dB", cfg.MemoryBytes)
	}
	if cfg.SpillBytes > 0 {
		options["max_temp_directory_size"] = fmt.Sprintf("%dB", cfg.SpillBytes)
	}

	e := &Engine{instance: &instance{started: make(chan struct{}), idle: map[kind][]capi.Connection{}}}
	e.zones = memo.New(1<<20, func(name, zone string) int { return len(name) + len(zone) })
	go func() {
		defer close(e.started)
		e.db, e.failure = boot.Open(options)
		if e.failure == nil {
			e.failure = registerLiveRow(e.db)
		}
	}()
	return e
}

// Starting reports whether a call would still have to wait for the instance.
func (e *Engine) Starting() bool {
	select {
	case <-e.started:
		return false
	default:
		return true
	}
}

// ForOwnFiles is the same instance, for statements that read only files which are never written twice. It
// parses each footer once. For any other file that is unsafe: DuckDB can miss that it has been overwritten.
func (e *Engine) ForOwnFiles() *Engine { return &Engine{e.instance, true} }

// Version names the embedded DuckDB release.
func Version() string { return capi.LibraryVersion() }

// Close waits for running statements and frees the instance.
func (e *Engine) Close() {
	<-e.started
	e.mu.Lock()
	closed := e.closed
	e.closed = true
	e.mu.Unlock()
	if closed {
		return
	}
	e.busy.Wait()
	for _, idle := range e.idle {
		for i := range idle {
			capi.Disconnect(&idle[i])
		}
	}
	capi.Close(&e.db)
}

func (e *Engine) borrow(k kind) (conn capi.Connection, err error) {
	<-e.started
	if e.failure != nil {
		return conn, e.failure
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch idle := e.idle[k]; {
	case e.closed:
		return conn, ErrClosed
	case len(idle) > 0:
		conn, e.idle[k] = idle[len(idle)-1], idle[:len(idle)-1]
	default:
		if conn, err = e.connect(k); err != nil {
			return conn, err
		}
	}
	e.busy.Add(1)
	return conn, nil
}

func (e *Engine) connect(k kind) (conn capi.Connection, err error) {
	if capi.Connect(e.db, &conn) == capi.StateError {
		return conn, errors.New("cannot connect to DuckDB")
	}
	if err = k.configure(conn); err != nil {
		capi.Disconnect(&conn)
	}
	return conn, err
}

func (e *Engine) giveBack(k kind, conn capi.Connection) {
	e.mu.Lock()
	e.idle[k] = append(e.idle[k], conn)
	e.mu.Unlock()
	e.busy.Done()
}

// withConn runs work on a borrowed connection and interrupts it when ctx ends.
//
// DuckDB can take tens of milliseconds to notice an interrupt, so under a
// deadline withConn returns at once and leaves work to wind down alone. work
// must therefore share nothing with its caller but its result.
func withConn[T any](ctx context.Context, e *Engine, work func(capi.Connection) (T, error)) (T, error) {
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		return awaitConn(ctx, e, work)
	}

	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = awaitConn(ctx, e, work)
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// awaitConn borrows a connection and runs work on the caller's goroutine, so it returns only when work has.
func awaitConn[T any](ctx context.Context, e *Engine, work func(capi.Connection) (T, error)) (T, error) {
	var none T
	k := kind{ModeOf(ctx), e.keepsFooters}
	conn, err := e.borrow(k)
	if err != nil {
		return none, err
	}
	defer e.giveBack(k, conn)
	defer interruptWhenDone(ctx, conn)()
	defer mount.Statement(ctx)()
	result, err := work(conn)
	if err != nil && ctx.Err() != nil {
		return none, ctx.Err()
	}
	return result, err
}

// interruptWhenDone interrupts conn from the end of ctx until release is
// called. It repeats because each new statement clears DuckDB's flag.
func interruptWhenDone(ctx context.Context, conn capi.Connection) (release func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	released, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		for {
			capi.Interrupt(conn)
			select {
			case <-released:
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	return func() {
		if !stop() {
			close(released)
			<-quiet
		}
	}
}
