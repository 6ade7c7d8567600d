package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
	"github.com/ballpark-sql/ballpark/internal/store/tune"
)

// An edit is a change to one table.
type edit struct {
	keeper *Keeper
	writer *catalog.Writer
	table  *catalog.Table
	home   home.Home
	// builder has no Samples while the table has none.
	builder *sample.Builder
	// from is the version that the samples started from. It is blank after a rebuild.
	from catalog.Version
	// seals are that version's files, and damage is set if its description cannot be read.
	seals  catalog.Seals
	damage error
	// dirty says that the samples differ from that version.
	dirty bool
	notes []string
}

// A request says which table to edit, and how.
type request struct {
	name string
	// create is the table to make if there is none.
	create *catalog.Table
	// checking leaves the store as it is until the change begins, and looking never changes it.
	checking, looking bool
	progress          Progress
}

// errRollback ends an edit with nothing changed and no error.
var errRollback = errors.New("rolled back")

func (e *edit) notef(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// edit applies a change to a table, and commits it.
func (k *Keeper) edit(ctx context.Context, r request, change func(*edit) error) (Result, error) {
	if _, err := k.Tables.Manifest(); err != nil {
		return Result{}, err
	}
	if err := k.Tables.Require(r.name); err != nil && r.create == nil {
		return Result{}, err
	}
	w, err := k.lock(ctx, r.looking, r.progress)
	if err != nil {
		return Result{}, err
	}
	defer w.Close()
	e, err := k.begin(w, r)
	if err != nil {
		return Result{}, err
	}
	defer e.builder.Engine.Close()
	if !r.looking {
		defer func() { _ = k.sweep(ctx, e.table) }() // a leftover costs only space, and the next edit tries again
	}
	if !r.checking {
		_ = w.Tidy() // the change may need the room
	}

	err = change(e)
	if err == nil {
		err = e.commit(ctx)
	}
	if err != nil && !errors.Is(err, errRollback) {
		return Result{}, e.explain(ctx, err)
	}
	return Result{e.table, e.notes}, nil
}

// begin starts an edit's engine, and reads the table's samples.
func (k *Keeper) begin(w *catalog.Writer, r request) (e *edit, err error) {
	e = &edit{keeper: k, writer: w, table: cmp.Or(w.Manifest.Table(r.name), r.create), builder: &sample.Builder{Progress: r.progress.Tell}}
	if e.table == nil {
		return nil, k.Tables.Unknown(r.name)
	}
	if e.home, err = k.Tables.Homes.Of(e.table); err != nil {
		return nil, fault.Of(err, fault.Argument)
	}
	b := e.builder
	if b.Engine, err = e.openEngine(); err != nil {
		return nil, fault.Of(err, fault.Store)
	}
	b.Site = e.home.Site(e.table.Recorded(), b.Engine)
	if e.table.Samples == "" {
		return e, nil
	}
	e.from = w.Store.Version(e.table.Samples)
	b.Samples, e.damage = e.from.Read()
	if e.damage == nil {
		b.Dir = e.from.Dir
		e.seals = b.Samples.Seals(e.from.Dir)
		e.table.Pins = withPinsOf(b.Samples, e.table.Pins)
	}
	return e, nil
}

func (e *edit) openEngine() (_ *duck.Engine, err error) {
	config := duck.Config{}
	config.Threads, config.MemoryBytes = e.size()
	if !e.writer.Looking {
		config.SpillDir, err = e.writer.Scratch()
	} else if e.keeper.Scratch != "" {
		config.SpillDir = filepath.Join(e.keeper.Scratch, catalog.NewName())
	}
	if err != nil {
		return nil, err
	}
	return duck.Open(config), nil
}

// size gives the threads and the bytes with which to build on the table.
// Rows stream or spill, but each thread holds pages of every column that it reads and writes.
func (e *edit) size() (threads int, bytes int64) {
	const perColumn, enough, ample = 3 << 20, 1 << 30, 4 << 30
	perThread := perColumn * int64(max(1, len(e.table.Columns)))
	most := cmp.Or(e.keeper.MemoryBytes, max(ample, perThread))
	threads = max(1, min(e.keeper.Threads, 8, int(most/perThread)))
	return threads, min(most, max(enough, int64(threads)*perThread))
}

// fit sizes the edit's engine for the table's columns. It also has it keep the footers of files,
// which is safe from here on: none of the store's is written twice, and a source that changes fails the edit.
func (e *edit) fit(ctx context.Context) error {
	threads, bytes := e.size()
	return e.builder.Engine.Exec(ctx, fmt.Sprintf("SET threads = %d; SET memory_limit = '%dB'; SET GLOBAL parquet_metadata_cache = true", threads, bytes))
}

func (e *edit) commit(ctx context.Context) error {
	b := e.builder
	e.table.Pins = withPinsOf(b.Samples, e.table.Pins)
	if b.Samples == nil {
		e.table.Samples = ""
	} else if err := e.saveSamples(ctx); err != nil {
		return err
	}
	b.Progress("saving", 0)
	if err := cmp.Or(ctx.Err(), e.home.Unchanged(ctx, e.table, b.Samples != nil && e.dirty)); err != nil {
		return err
	}
	e.writer.Put(e.table)
	return fault.Of(e.writer.Commit(), fault.Store)
}

// saveSamples writes a new version of the samples, if they have changed.
func (e *edit) saveSamples(ctx context.Context) error {
	b := e.builder
	copied, err := b.KeepLocally(ctx, e.table.LocalRows)
	e.dirty = e.dirty || copied
	if err != nil || !e.dirty {
		return err
	}
	version := catalog.Version{Dir: b.Dir, Name: catalog.NewName()}
	if e.from.Dir == b.Dir {
		// What was made from a damaged file would have a good checksum of its own.
		if err := cmp.Or(b.CarryOver(ctx, e.from.Statistics(), version.Statistics()), e.seals.Verify()); err != nil {
			return err
		}
	}
	if err := version.Write(b.Samples); err != nil {
		return fault.Of(err, fault.Store)
	}
	e.table.Samples = version.Reference()
	return nil
}

// explain words the failure of an edit.
func (e *edit) explain(ctx context.Context, err error) error {
	if over, ok := errors.AsType[sample.OverBudget](err); ok {
		return fault.New(fault.Argument, "%v, which is %.0f%% of what the censuses leave of the budget of %d bytes; "+
			"lower the CAP, drop a sample, or raise the budget with `ballpark tune --budget`", over, 100*sample.StratifiedShare, e.builder.Budget)
	}
	if _, crowded := errors.AsType[sample.TooManyStrata](err); crowded || errors.Is(err, tune.ErrChurn) || errors.Is(err, sample.ErrBudget) {
		return fault.Of(err, fault.Argument)
	}
	if over := duck.OverMemory(err, "the build"); over != nil {
		return over
	}
	// DuckDB gives only the text of the system's error.
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(strings.ToLower(err.Error()), full.Error()) {
			return &fault.Error{Code: fault.Store, Message: fmt.Sprintf("cannot write in %s: %v; nothing has changed", e.writer.Store.Dir, full), Cause: err}
		}
	}
	if _, worded := errors.AsType[*fault.Error](err); !worded && e.builder.Files != nil {
		err = e.home.Diagnose(ctx, e.builder.Engine, e.builder.Files, err)
	}
	return fault.Of(err, fault.File)
}
