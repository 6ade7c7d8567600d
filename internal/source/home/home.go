// Package home is the one interface to where a table's files are.
//
// A Home finds the files, says when they change, and runs exact queries over them. Its Site holds the
// table's samples. Nothing outside package source asks which kind of Home a table has.
package home

import (
	"context"
	"iter"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Home is safe for concurrent use.
type Home interface {
	// String says where it is, as in "in local files". Tables can be read together only if theirs is the same.
	String() string
	// Embedded reports whether the embedded DuckDB reads its tables itself.
	Embedded() bool
	// Secrets lists the paths and addresses of a table that a server's clients must not learn.
	Secrets(*catalog.Table) []string

	// Watch follows one version of a table as its files change.
	Watch(*catalog.Table) Watch
	// Site is where a snapshot's rows and samples lie. What it brings to this machine goes into the engine.
	Site(*catalog.Snapshot, *duck.Engine) site.Site
	// Definition is the query by which DuckDB knows a snapshot.
	Definition(*catalog.Snapshot) string

	// Run answers a query exactly, and lists the tables that it read. Check only says why it could not.
	Run(context.Context, Exact) (*duck.Result, catalog.Snapshots, error)
	Check(context.Context, Exact) error
	// Outdated reports whether a failure of Run may come of files that have changed since they were listed.
	Outdated(error) bool

	// Register records a table's files as they are now, for a writer.
	Register(context.Context, Registration) error
	// Portions hands out some of those files, in sets that are cheap to read many times while each is in hand.
	Portions(context.Context, *catalog.Table, catalog.Files) iter.Seq[catalog.Files]
	// Unchanged reports an error if those files have changed since. sampled says that they have been read.
	Unchanged(ctx context.Context, table *catalog.Table, sampled bool) error
	// Diagnose gives the file at fault for a failure to read some, or else the failure.
	Diagnose(ctx context.Context, engine *duck.Engine, files catalog.Files, failure error) error
}

// Whole is the Portions of a Home whose files all cost the same to read again.
type Whole struct{}

// Portions implements Home.
func (Whole) Portions(_ context.Context, _ *catalog.Table, files catalog.Files) iter.Seq[catalog.Files] {
	return func(yield func(catalog.Files) bool) { yield(files) }
}

// A Watch is safe for concurrent use.
type Watch interface {
	// Now gives the table as its files are, give or take the home's lag, which recheck does away with.
	// The snapshot is the same for as long as they are.
	Now(ctx context.Context, recheck bool) (*catalog.Snapshot, error)
	// Backlog is what a refresh would take in.
	Backlog(context.Context) (ingest.Backlog, error)
}

// An Exact is a query to run on every row.
type Exact struct {
	// SQL is what to run for Query.
	SQL   string
	Query *syntax.Query
	// Mentioned has the tables that it may read, which DuckDB knows by their definitions.
	Mentioned []Table
	// Part, if set, may be given the rows as they come, whenever there are PartBytes of them.
	Part      func(*duck.Result) error
	PartBytes int64
}

// A Table is a snapshot and its home.
type Table struct {
	*catalog.Snapshot
	Home Home
}

// Snapshots lists the snapshots of some tables.
func Snapshots(tables []Table) (snapshots catalog.Snapshots) {
	for _, t := range tables {
		snapshots = append(snapshots, t.Snapshot)
	}
	return snapshots
}

// A Registration is a table whose files are to be recorded.
type Registration struct {
	Table    *catalog.Table
	Addition *ingest.Addition
	Writer   *catalog.Writer
	Engine   *duck.Engine
	Progress func(stage string, done float64)
}
