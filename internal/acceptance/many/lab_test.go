// Package many tests queries over very many keys, and the tuning that serves them, against a plain DuckDB.
package many

import (
	"testing"

	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

var claim = testlab.NewClaim

func must[T any](value T, err error) T { return testbed.Must(value, err) }

// newVisits has the sampled table t of testlab.People, and a DB that collects nothing between queries.
func newVisits(t *testing.T) *testlab.Lab {
	l := testlab.New(t)
	l.Write("a", 400_000, testlab.People)
	l.Add(1)
	return l
}
