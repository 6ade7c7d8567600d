// Package site is where a table's rows lie, and with them its samples: on this
// machine, or on a cluster.
//
// All SQL given to a site is DuckDB's, over relations that the site itself has
// spelled. One builder and one SQL scanner therefore serve every site. Censuses and
// strata hold no rows of the table, and are always kept on this machine.
package site

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Site is safe for concurrent use. Where it takes a dir, that is the local folder of a table's samples.
type Site interface {
	Traits() Traits
	// Rows runs a query whose columns have native types.
	Rows(ctx context.Context, sql string) ([][]any, error)
	// Exec runs any query, and drops its rows.
	Exec(ctx context.Context, sql string) error
	// ForOwnFiles is the site for queries that read only files which are never written twice.
	ForOwnFiles() Site
	// Steady reports an error if what has just been read of some files may not have been those very files.
	Steady(catalog.Files) error

	// Source is a relation of some of the table's files, with RowColumn and FileColumn.
	Source(files catalog.Files, columns []duck.Column) string
	// Random is SQL for a number in (0, 1] for each row of a Source, independent of all else.
	Random(salt uint64) string
	// Segments is catalog.SegmentsRelation.
	Segments(dir string, segments []catalog.Segment, columns []duck.Column, own ...string) string
	// Numbers is a relation of one BIGINT column, which is spelled in the query that reads it.
	Numbers(numbers []int64) string

	// NewFile names something to write. Write stores it, and Remove deletes it if it can.
	NewFile(kind string) string
	Write(ctx context.Context, dir string, output Output) (*Written, error)
	Remove(ctx context.Context, dir, file string)
	// Leftovers lists what has been written for the table outside any dir, and is not among some files.
	Leftovers(ctx context.Context, kept []string) ([]string, error)
	// Sweep removes those. It asks which files are kept only if there may be any.
	Sweep(ctx context.Context, kept func() ([]string, error)) error

	// Bring makes the rows of a query of the site's into a relation on this machine,
	// and Send does the reverse. Each lasts until it is released.
	Bring(ctx context.Context, query string) (relation string, release func(), err error)
	Send(ctx context.Context, query string) (relation string, release func(), err error)
}

// Traits are what a builder must allow for.
type Traits struct {
	// FixedKeys says that Random gives a row the same number each time, for one salt.
	FixedKeys bool
	// Sorted says that what is written keeps its order, so that a scan can skip most of it.
	Sorted bool
	// Sealed says that what is written is a file on this machine, with a checksum.
	Sealed bool
}

// An Unreadable is the error for a query that a site cannot run on its samples, although the table may be sound.
type Unreadable string

func (u Unreadable) Error() string { return string(u) }

// An Output is a query to store.
type Output struct {
	File, Query string
	// Scratch says that it will be read a few times and removed, so it need not be small or durable.
	Scratch   bool
	GroupRows int64
	// Progress, if set, hears the share that is done.
	Progress func(done float64)
}

// Written describes an Output that has been stored.
type Written struct {
	Relation string
	Columns  []duck.Column
	Bytes    int64
	// Sum is set for a file on this machine that is not scratch.
	Sum catalog.Checksum
}
