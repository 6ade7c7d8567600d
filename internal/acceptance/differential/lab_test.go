// Package differential compares the public API with a plain DuckDB, on every rung and for queries of many shapes.
package differential

import (
	"testing"

	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// A lab takes this package's own methods.
type lab struct{ *testlab.Lab }

var claim = testlab.NewClaim

func newLab(t *testing.T) *lab { return &lab{testlab.New(t)} }

func must[T any](value T, err error) T { return testbed.Must(value, err) }

// table makes and samples the table t.
func (l *lab) table(rows int, items string) *lab {
	l.Write("a", rows, items)
	l.Add(1)
	return l
}

func newCollectingLab(t *testing.T) *lab { return &lab{testlab.NewCollecting(t)} }
