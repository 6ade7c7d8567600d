// Package cached answers exact grouped passes from the column cache.
package cached

import (
	"context"
	"errors"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
)

var (
	// ErrUnsupported says that DuckDB must answer a pass, however much is cached.
	ErrUnsupported = errors.New("the column cache cannot answer this")
	// ErrMissing says that something a pass needs is not cached, or no longer is.
	ErrMissing = errors.New("a column is not cached")
)

// Config sizes a Scanner.
type Config struct {
	Threads     int
	MemoryBytes int64
}

// A Scanner is safe for concurrent use.
type Scanner struct{}

// New makes a Scanner.
func New(*duck.Engine, *binding.Binder, *cache.Cache, Config) *Scanner { return &Scanner{} }

// Prepare compiles a pass. It supports none yet.
func (s *Scanner) Prepare(context.Context, *cells.Pass) (*Program, error) { return nil, ErrUnsupported }

// A Program is a pass that the cache may answer.
type Program struct{}

// Missing reports whether something that Run needs is not cached yet.
func (p *Program) Missing() bool { return true }

// Fill caches what is missing.
func (p *Program) Fill(context.Context) error { return ErrUnsupported }

// Rows is about how many rows Run would examine.
func (p *Program) Rows() int64 { return 0 }

// A Result is the cells of a pass.
type Result struct {
	// Relation is SQL for a FROM. It is valid until Release is called.
	Relation        string
	Cells, Examined int64
	Release         func()
}

// Run answers the pass. After any error but the context's, the caller should ask DuckDB instead.
func (p *Program) Run(context.Context) (*Result, error) { return nil, ErrUnsupported }
