// Package upkeep changes a store: it adds, refreshes, tunes, checks and drops tables.
//
// Each change is an edit to one table, under the store's lock and on an engine of its own whose memory
// is capped. Nothing of it shows until it is committed, and queries carry on meanwhile.
package upkeep

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/store/tables"
)

// A Keeper edits one store. It is safe for concurrent use.
type Keeper struct {
	Tables *tables.Set
	// Engine serves what outlasts an edit's own.
	Engine  *duck.Engine
	Threads int
	// MemoryBytes caps an edit's engine. Zero leaves that to the table's width.
	MemoryBytes int64
	// Scratch is a private folder outside the store, or blank.
	Scratch string
}

// A Progress hears how far each stage has come, from 0 to 1. It may be nil.
type Progress func(stage string, done float64)

// Tell calls it, unless it is nil.
func (p Progress) Tell(stage string, done float64) {
	if p != nil {
		p(stage, done)
	}
}

// A Result is a table as an edit left it.
type Result struct {
	Table *catalog.Table
	// Notes say how text was read, what was passed over, and what became of samples.
	Notes []string
}

// An Addition is what to add to a table. An option that is zero keeps its value.
type Addition struct {
	// Table is the one to make, if there is none of its name.
	Table     *catalog.Table
	Files     *ingest.Addition
	Budget    float64
	Seed      *uint64
	LocalRows *int64
}

// Add registers files as a table, or adds them to one, and samples them.
func (k *Keeper) Add(ctx context.Context, a Addition, progress Progress) (Result, error) {
	if err := k.Tables.Homes.Locate(ctx, a.Table, a.Files); err != nil {
		return Result{}, fault.Of(err, fault.File)
	}
	a.Table.Seed = rand.Uint64()
	return k.edit(ctx, request{name: a.Table.Name, create: a.Table, progress: progress}, func(e *edit) error {
		t := e.table
		if err := e.writer.Manifest.CheckNoView(t.Name); err != nil {
			return err
		}
		if err := k.Tables.Homes.Merge(t, a.Table); err != nil {
			return err
		}
		t.LocalRows = *cmp.Or(a.LocalRows, &t.LocalRows)
		budget, seed := cmp.Or(a.Budget, t.Budget), *cmp.Or(a.Seed, &t.Seed)
		rebuild := budget != t.Budget || seed != t.Seed
		t.Budget, t.Seed = budget, seed
		return e.update(ctx, a.Files, rebuild)
	})
}

// Refresh samples the files that are new or changed. With a seed it samples them all again.
func (k *Keeper) Refresh(ctx context.Context, name string, gone ingest.Gone, seed *uint64, progress Progress) (Result, error) {
	return k.edit(ctx, request{name: name, progress: progress}, func(e *edit) error {
		e.table.Seed = *cmp.Or(seed, &e.table.Seed)
		return e.update(ctx, &ingest.Addition{Gone: gone}, seed != nil)
	})
}

// Drop forgets a table, with its samples and its copies of text files.
func (k *Keeper) Drop(ctx context.Context, name string) error {
	if err := k.Tables.Require(name); err != nil {
		return err
	}
	w, err := k.lock(ctx, false, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	table := w.Manifest.Table(name)
	if table == nil {
		return k.Tables.Unknown(name)
	}
	if err := w.Manifest.CheckUnused(name, false); err != nil {
		return err
	}
	w.Drop(name)
	if err := w.Commit(); err != nil {
		return fault.Of(err, fault.Store)
	}
	if err := k.sweep(ctx, table); err != nil {
		return fault.New(fault.Cluster, "%s is dropped, but %v", name, err)
	}
	return fault.Of(k.Tables.Homes.Fetched.Table(name).Forget(), fault.Store)
}

const waitingStage = "waiting for another writer"

// lock waits to become the store's writer. One that only looks writes nothing, so it works on a read-only store.
func (k *Keeper) lock(ctx context.Context, looking bool, progress Progress) (*catalog.Writer, error) {
	begin := k.Tables.Store.Begin
	if looking {
		begin = k.Tables.Store.Look
	}
	w, err := begin(ctx, func() { progress.Tell(waitingStage, 0) })
	return w, fault.Of(err, fault.Store)
}

// sweep removes from a table's site whatever was written there for it, and that the
// store has no use for. The caller holds the store's lock.
func (k *Keeper) sweep(ctx context.Context, table *catalog.Table) error {
	h, err := k.Tables.Homes.Of(table)
	if err != nil {
		return err
	}
	return h.Site(table.Recorded(), k.Engine).Sweep(context.WithoutCancel(ctx), func() ([]string, error) {
		manifest, err := k.Tables.Store.Read()
		if err != nil {
			return nil, err
		}
		current := manifest.Table(table.Name)
		if current == nil || current.Samples == "" {
			return nil, nil
		}
		samples, err := k.Tables.Store.Version(current.Samples).Read()
		if err != nil {
			return nil, err
		}
		return samples.SegmentFiles(), nil
	})
}

// Samples reads a table's, and lists the pins that wait for theirs. They are nil if it has
// none, or if they are damaged, of which a query or a check tells.
func (k *Keeper) Samples(table *catalog.Table) (samples *catalog.Samples, unbuilt []catalog.Pin) {
	if table.Samples != "" {
		samples, _ = k.Tables.Store.Version(table.Samples).Read()
	}
	return samples, waiting(samples, table.Pins)
}
