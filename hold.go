package ballpark

import (
	"errors"

	"github.com/dustin/go-humanize"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Hold is memory that a server keeps for a client, such as a request or a prepared statement.
// It counts with the results of its Gate towards Options.MemoryBytes. It is safe for concurrent use.
type Hold struct {
	gate    *Gate
	account *budget.Account
}

// Hold starts a Hold of no bytes.
func (g *Gate) Hold() *Hold { return &Hold{g, g.held.Open()} }

// Set makes the Hold so many bytes in all. If they do not fit, it stays as it
// was, and the error has CodeBusy or CodeLimit.
func (h *Hold) Set(bytes int64) error { return h.gate.overBudget(h.account.Set(bytes)) }

// Release gives all the bytes back, for good.
func (h *Hold) Release() { h.account.Close() }

// Held gives the bytes that the gate's results and Holds take now, and the most that any one of them can.
func (g *Gate) Held() (bytes, largest int64) { return g.held.Used(), g.held.Largest() }

// overBudget words a refused charge for a client. It gives nil for any other error.
func (g *Gate) overBudget(err error) error {
	switch {
	case errors.Is(err, budget.ErrBusy):
		return errorf(CodeBusy, "the server's memory for requests and results is in use; try again shortly")
	case errors.Is(err, budget.ErrTooLarge):
		return errorf(CodeLimit, "the request or its result needs more memory than the %s that the server has "+
			"for them; make it smaller, or raise the server's --memory", humanize.IBytes(uint64(g.held.Largest())))
	}
	return nil
}

// footprint is about the memory that an answer holds.
func footprint(a *Answer) int64 {
	const perBound, perTie = 32, 16
	bytes := duck.Footprint(a.Rows) + duck.BatchBytes(a.Batch) + perTie*int64(len(a.Ties))
	if !a.Exact {
		bytes += perBound * int64(len(a.Rows)*len(a.Columns))
	}
	return bytes
}
