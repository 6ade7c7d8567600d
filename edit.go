package ballpark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/ingest"
	"github.com/ballpark-sql/ballpark/internal/sample"
	"github.com/ballpark-sql/ballpark/internal/trino"
	"github.com/ballpark-sql/ballpark/internal/tune"
)

const (
	defaultBudget = 0.2
	// Below smallTable rows an exact scan takes milliseconds.
	smallTable = 1_000_000
)

// A Progress hears how far each stage of some upkeep has come, from 0 to 1.
type Progress func(stage string, done float64)

// An edit is a change to one table, under the store's lock and on an engine of
// its own whose memory is capped. Nothing of it shows until it is committed.
type edit struct {
	// Builder has no Samples while the table has none.
	sample.Builder
	writer *catalog.Writer
	table  *catalog.Table
	db     *DB
	// cluster is set for a table on one.
	cluster *trino.Cluster
	// from is the version that the samples started from. It is blank after a rebuild.
	from catalog.Version
	// seals are that version's files, and damage is set if its description cannot be read.
	seals  catalog.Seals
	damage error
	// dirty says that the samples differ from that version.
	dirty bool
	notes []string
}

// errRollback ends an edit with nothing changed and no error.
var errRollback = errors.New("rolled back")

// begin waits to become the store's writer. progress may be nil.
func (db *DB) begin(ctx context.Context, progress Progress) (*catalog.Writer, error) {
	w, err := db.store.Begin(ctx, progress.waiting)
	return w, public(err, CodeStore)
}

// edit applies a change to a table, or with create to a new one, and commits it.
func (db *DB) edit(ctx context.Context, name string, create *catalog.Table, progress Progress, change func(*edit) error) (*Table, error) {
	return db.hold(ctx, db.begin, name, create, progress, func(e *edit) error {
		_ = e.writer.Tidy() // the change may need the room
		return change(e)
	})
}

// hold is edit, and leaves the store as it is until the change begins.
func (db *DB) hold(
	ctx context.Context, begin beginning, name string, create *catalog.Table, progress Progress, change func(*edit) error,
) (*Table, error) {
	if manifest, err := db.manifest(); err != nil {
		return nil, err
	} else if manifest.Table(name) == nil && create == nil {
		return nil, db.unknownTable(name)
	}
	if progress == nil {
		progress = func(string, float64) {}
	}
	w, err := begin(ctx, progress)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	e := &edit{db: db, writer: w, table: cmp.Or(w.Manifest.Table(name), create), Builder: sample.Builder{Progress: progress}}
	if e.table == nil {
		return nil, db.unknownTable(name)
	}
	if e.table.Remote != nil {
		if e.cluster, err = db.remotes.cluster(e.table.Remote.URL); err != nil {
			return nil, public(err, CodeArgument)
		}
	}
	scratch, err := db.spillDirOf(w)
	if err == nil {
		threads, bytes := db.memory.forBuild(db.threads, len(e.table.Columns))
		e.Engine, err = duck.Open(duck.Config{Threads: threads, MemoryBytes: bytes, SpillDir: scratch})
	}
	if err != nil {
		return nil, public(err, CodeStore)
	}
	defer e.Engine.Close()
	if e.cluster != nil {
		if e.Site, err = db.siteOf(recorded(e.table), e.Engine); err != nil {
			return nil, public(err, CodeCluster)
		}
		defer func() {
			if !w.Looking {
				_ = db.sweep(ctx, e.table) // a leftover costs only space, and the next edit tries again
			}
		}()
	}
	if e.table.Samples != "" {
		e.from = db.store.Version(e.table.Samples)
		if e.Samples, e.damage = e.from.Read(); e.damage == nil {
			e.Dir, e.seals = e.from.Dir, e.Samples.Seals(e.from.Dir)
			e.table.Pins = withPinsOf(e.Samples, e.table.Pins)
		}
	}

	if err = change(e); err == nil {
		err = e.commit(ctx)
	}
	if errors.Is(err, errRollback) {
		return nil, nil
	} else if err != nil {
		return nil, e.explain(ctx, err)
	}
	table := db.describe(e.table)
	table.Notes = e.notes
	return &table, nil
}

func (e *edit) explain(ctx context.Context, err error) error {
	if over, ok := errors.AsType[sample.OverBudget](err); ok {
		return errorf(CodeArgument, "%v, which is %.0f%% of what the censuses leave of the budget of %d bytes; lower the CAP, drop a sample, or raise the budget with `ballpark tune --budget`",
			over, 100*sample.StratifiedShare, e.Budget)
	}
	if _, crowded := errors.AsType[sample.TooManyStrata](err); crowded || errors.Is(err, tune.ErrChurn) || errors.Is(err, sample.ErrBudget) {
		return public(err, CodeArgument)
	}
	if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Kind == "Out of Memory" {
		return overMemory(failure, "the build")
	}
	// DuckDB gives only the text of the system's error.
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(strings.ToLower(err.Error()), full.Error()) {
			return &Error{Code: CodeStore, Message: fmt.Sprintf("cannot write in %s: %v; nothing has changed", e.db.store.Dir, full), cause: err}
		}
	}
	if _, ours := errors.AsType[*Error](err); !ours && e.Files != nil && e.cluster == nil {
		err = cmp.Or(ingest.Unchanged(e.Files), ingest.Unreadable(ctx, e.Engine, e.Files, err))
	}
	return public(err, CodeFile)
}

func (e *edit) commit(ctx context.Context) error {
	if e.Samples != nil {
		changed, err := e.KeepLocally(ctx, e.table.LocalRows)
		if e.dirty = e.dirty || changed; err != nil {
			return err
		}
	}
	e.table.Pins = withPinsOf(e.Samples, e.table.Pins)
	if e.Samples == nil {
		e.table.Samples = ""
	} else if e.dirty {
		version := catalog.Version{Dir: e.Dir, Name: catalog.NewName()}
		if e.from.Dir == e.Dir {
			// What was made from a damaged file would have a good checksum of its own.
			if err := cmp.Or(e.Relearn(ctx, e.from.Lessons(), version.Lessons()), e.seals.Verify()); err != nil {
				return err
			}
		}
		if err := version.Write(e.Samples); err != nil {
			return public(err, CodeStore)
		}
		e.table.Samples = version.Reference()
	}
	e.Progress("saving", 0)
	if err := cmp.Or(ctx.Err(), e.unchanged(ctx)); err != nil {
		return err
	}
	e.writer.Put(e.table)
	return public(e.writer.Commit(), CodeStore)
}

// unchanged reports an error if the table's files have changed under the samples.
func (e *edit) unchanged(ctx context.Context) error {
	switch {
	case e.cluster == nil:
		return ingest.Unchanged(e.table.Files)
	case e.Samples != nil && e.dirty:
		return e.cluster.Unchanged(ctx, e.table)
	default:
		return nil
	}
}

// register brings the table's files up to date, with an addition, which may be nil.
func (e *edit) register(ctx context.Context, addition *ingest.Addition) (err error) {
	if e.cluster != nil {
		e.Progress("listing files", 0)
		now, err := e.cluster.Register(ctx, e.table)
		if err == nil {
			e.Site, err = e.db.siteOf(now, e.Engine)
		}
		return err
	}
	if addition == nil {
		addition = &ingest.Addition{Gone: ingest.DeferGone}
	}
	err = addition.Register(ctx, e.Engine, e.writer, e.table, e.Progress)
	e.notes = addition.Notes
	return err
}

// update registers the table's files, and brings its samples up to date. They are extended if they can be.
func (e *edit) update(ctx context.Context, addition *ingest.Addition, rebuild bool) (err error) {
	before := e.table.Files.Bytes()
	if err := e.register(ctx, addition); err != nil {
		return err
	}
	if err := e.fit(ctx); err != nil {
		return err
	}
	e.Files, e.Seed = e.table.Files, e.table.Seed
	e.setBudget(e.table.Budget)

	if damage, found := errors.AsType[catalog.Damage](cmp.Or(e.damage, e.seals.Verify())); found {
		e.notes = append(e.notes, damage.Problem()+", so the samples were built afresh")
	} else if e.Samples != nil && !rebuild && !e.pinCanReturn(before) {
		// A column may get another type though no file has changed, as when the store was of an older format.
		if _, fits := catalog.Widen(e.Samples.Columns, e.table.Columns); fits {
			if e.dirty, err = e.Refresh(ctx, e.table.Columns); !errors.Is(err, sample.ErrOutgrown) {
				return err
			}
		}
		e.notes = append(e.notes, "the table has changed so much that its samples were built afresh")
	}
	return e.rebuild(ctx)
}

func (e *edit) setBudget(share float64) {
	e.table.Budget, e.Budget = share, int64(cmp.Or(share, defaultBudget)*float64(e.Files.Bytes()))
}

// rebuild samples the table from nothing. Pinned families are built again, and
// the others are chosen anew.
func (e *edit) rebuild(ctx context.Context) (err error) {
	var families []*catalog.Family
	for _, pin := range e.table.Pins {
		if f := familyOf(pin); suits(e.table.Columns, f) {
			families = append(families, f)
		} else {
			e.notes = append(e.notes, "the sample "+f.Name+" waits, since a column of it is gone or has another type")
		}
	}
	e.Samples = nil
	if e.table.Budget == 0 && e.Files.Rows() < smallTable {
		return nil
	}
	if e.Dir, err = e.writer.NewFolder(); err != nil {
		return err
	}
	e.Samples, e.dirty = &catalog.Samples{Columns: e.table.Columns}, true
	if err = e.Begin(ctx); err == nil {
		err = e.choose(ctx, families)
	}
	if errors.Is(err, sample.ErrBudget) || errors.Is(err, sample.ErrTypes) {
		e.Samples, e.notes = nil, append(e.notes, fmt.Sprintf("no samples were built, so queries run exactly: %v", err))
		return nil
	}
	return err
}

// choose builds the pinned families that still fit, and the ones that the history suggests.
func (e *edit) choose(ctx context.Context, pinned []*catalog.Family) error {
	for _, f := range pinned {
		if f.Keyed() {
			e.ShapeKeyed(f, e.Allowed()/int64(max(2, len(pinned))))
		}
	}
	for {
		e.Samples.Families = append(e.Samples.Families[:1:1], pinned...)
		proposal, err := tune.Choose(ctx, &e.Builder, e.templates(), math.Inf(1))
		if err == nil {
			return e.arrange(ctx, proposal.Families)
		}
		_, over := errors.AsType[sample.OverBudget](err)
		if _, crowded := errors.AsType[sample.TooManyStrata](err); !over && !crowded || len(pinned) == 0 {
			return err
		}
		last := len(pinned) - 1
		e.notes = append(e.notes, fmt.Sprintf("the sample %s waits until it fits: %v", pinned[last].Name, err))
		pinned = pinned[:last]
	}
}

// templates is the table's logged queries. The guesses count as one query between
// them, so that they settle what the log leaves open.
func (e *edit) templates() []tune.Template {
	templates := tune.Guess(e.Samples)
	for i := range templates {
		templates[i].Weight /= float64(len(templates))
	}
	return append(templates, e.own(e.writer.Store.Logged())...)
}

// salt is the one for the table's keyed families. All in a store share one, so that their tables can be joined.
func (e *edit) salt() uint64 {
	for _, table := range e.writer.Manifest.Tables {
		if table == e.table || table.Samples == "" {
			continue
		}
		if samples, err := e.writer.Store.Version(table.Samples).Read(); err == nil {
			if i := slices.IndexFunc(samples.Families, (*catalog.Family).Keyed); i >= 0 {
				return samples.Families[i].Salt
			}
		}
	}
	return e.OwnSalt()
}

// arrange is Arrange, once the keyed families that are to be built have their salt.
func (e *edit) arrange(ctx context.Context, families []*catalog.Family) error {
	for _, f := range families {
		if f.Keyed() && len(f.Segments) == 0 {
			f.Salt = e.salt()
		}
	}
	e.dirty = true
	return e.Arrange(ctx, families)
}
