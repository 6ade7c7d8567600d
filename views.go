package ballpark

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/ingest"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/refine"
	"github.com/ballpark-sql/ballpark/internal/site"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// tables is what a DB remembers of its store between queries.
type tables struct {
	mu       sync.Mutex
	stamp    catalog.Stamp
	manifest *catalog.Manifest
	watched  map[*catalog.Table]*watch

	// engineMu guards what is defined in the engine.
	engineMu sync.Mutex
	exposed  map[string]*tableView // by the name of the SQL view
	macros   bool
}

// A watch follows one version of a table as its files change.
type watch struct {
	mu      sync.Mutex
	view    *tableView
	checked time.Time
	// For a table on this machine, the holder of surveying is the one to use files and checked, and to set view.
	surveying chan struct{}
	files     ingest.Watch
	// For a table on a cluster, next is the survey that is due or under way, and took the time of the last.
	next *survey
	took time.Duration
}

// A tableView is a table as its files were at one moment.
type tableView struct {
	*catalog.Snapshot
	copies catalog.Seals

	mu     sync.Mutex
	loaded *refine.Table
}

// manifest returns the store's current manifest.
func (db *DB) manifest() (*catalog.Manifest, error) {
	stamp, t := db.store.Stamp(), &db.tables
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.manifest == nil || stamp != t.stamp {
		manifest, err := db.store.Read()
		if err != nil {
			return nil, public(err, CodeStore)
		}
		t.stamp, t.manifest, t.watched = stamp, manifest, map[*catalog.Table]*watch{}
	}
	return t.manifest, nil
}

const (
	// A table of up to fewFiles is checked for changes by every query, and a
	// larger one at most once in recheckAfter.
	fewFiles     = 16
	recheckAfter = time.Second
)

// view returns a table as its files are now, or nil if there is no such table.
func (db *DB) view(ctx context.Context, name string, recheck bool) (*tableView, error) {
	for {
		stamp := db.store.Stamp()
		manifest, err := db.manifest()
		if err != nil || manifest.Table(name) == nil {
			return nil, err
		}
		view, err := db.viewOf(ctx, manifest.Table(name), recheck)
		// A writer may just have replaced a copy.
		if _, damaged := errors.AsType[catalog.Damage](err); !damaged || stamp == db.store.Stamp() {
			return view, err
		}
	}
}

func (db *DB) viewOf(ctx context.Context, table *catalog.Table, recheck bool) (*tableView, error) {
	db.tables.mu.Lock()
	w := db.tables.watched[table]
	if w == nil {
		w = &watch{view: &tableView{}, surveying: make(chan struct{}, 1)}
		w.files = ingest.Watch{Table: table, Engine: db.engine, Scratch: db.draftFolder}
		db.tables.watched[table] = w
	}
	db.tables.mu.Unlock()
	if table.Remote != nil {
		return db.remoteView(ctx, table, w, recheck)
	}

	// Converting text may take long, so a query that waits for another's survey can still be cancelled.
	select {
	case w.surveying <- struct{}{}:
		defer func() { <-w.surveying }()
	case <-ctx.Done():
		return nil, public(ctx.Err(), CodeFile)
	}
	if now := time.Now(); recheck || now.Sub(w.checked) >= recheckAfter || len(w.view.Files) <= fewFiles {
		snapshot, err := w.files.Survey(ctx)
		if err != nil {
			w.checked = time.Time{}
			return nil, public(err, CodeFile)
		}
		w.checked = now
		if snapshot != w.view.Snapshot {
			w.mu.Lock()
			w.view = &tableView{Snapshot: snapshot, copies: snapshot.Files.Seals()}
			w.mu.Unlock()
		}
	}
	return w.view, nil
}

// draftFolder is where queries convert the text files that the store has no copy of yet.
func (db *DB) draftFolder() (string, error) {
	if db.spillDir == "" {
		return "", errors.New("the temporary folder is full or read-only")
	}
	return db.spillDir, nil
}

// samples returns the table's samples. Its error is syntax.Unsupported if none help.
func (v *tableView) samples(db *DB) (_ *refine.Table, err error) {
	if v.Table.Samples == "" {
		return nil, plan.Unsampled(v.Snapshot)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.loaded == nil {
		var at site.Site
		if v.remote() {
			if at, err = db.siteOf(v.Snapshot, db.engine); err != nil {
				return nil, err
			}
		}
		v.loaded, err = refine.Load(db.engine, at, v.Snapshot, db.store.Version(v.Table.Samples), db.threads)
	}
	return v.loaded, err
}

func (v *tableView) samplesUnaltered() error {
	v.mu.Lock()
	loaded := v.loaded
	v.mu.Unlock()
	if loaded == nil {
		return nil
	}
	return loaded.Unaltered()
}

func (v *tableView) copiesUnaltered() error { return v.copies.Unaltered() }

// unaltered gives the first damage that some checks find. What a query has read counts only if there is none afterwards.
func unaltered(views []*tableView, checks ...func(*tableView) error) error {
	for _, view := range views {
		for _, check := range checks {
			if err := check(view); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *tableView) noteChanges(a *Answer) {
	name := v.Table.Name
	drafted := slices.ContainsFunc(v.Fresh, func(f catalog.File) bool { return f.Draft != nil })
	if len(v.Fresh) > 0 && (v.Table.Samples != "" || drafted) {
		a.notef(NoteChangedFiles, "%d file(s) of %s are new or changed, and are read in full until they are sampled; run `ballpark refresh`", len(v.Fresh), name)
	}
	if len(v.Gone) > 0 {
		a.notef(NoteChangedFiles, "%d file(s) of %s are gone and not counted, such as %s", len(v.Gone), name, v.Gone[0].Path)
	}
	if len(v.Stranded) > 0 {
		a.notef(NoteChangedFiles, "%d text file(s) of %s are gone, such as %s; "+
			"their rows count until `ballpark refresh` is told to forget them", len(v.Stranded), name, v.Stranded[0].Origin)
	}
	if len(v.Unfinished) > 0 {
		a.notef(NoteChangedFiles, "%d file(s) of %s are still being written, such as %s; "+
			"their new rows do not count yet", len(v.Unfinished), name, v.Unfinished[0])
	}
	if v.Outdated > 0 {
		a.notef(NoteChangedFiles, "%d text file(s) of %s were converted by an earlier Ballpark, "+
			"which could take codes for numbers; run `ballpark refresh`", v.Outdated, name)
	}
}

// expose defines a SQL view for each wanted table, and removes any of a table
// that is gone. Defining one reads file footers, so it waits for an exact query.
// A wanted table may turn out not to be used, so one that cannot be read is
// reported apart.
func (db *DB) expose(ctx context.Context, wanted func(name string) bool, recheck bool) (views []*tableView, unreadable, err error) {
	manifest, err := db.manifest()
	if err != nil {
		return nil, nil, err
	}
	current := map[string]*tableView{}
	for _, table := range manifest.Tables {
		if !wanted(table.Name) {
			continue
		}
		if view, err := db.view(ctx, table.Name, recheck); err != nil {
			unreadable = err
		} else if view != nil {
			views, current[table.Name] = append(views, view), view
		}
	}

	t := &db.tables
	t.engineMu.Lock()
	defer t.engineMu.Unlock()
	// An abandoned definition could land after a later one, so these run to their end.
	define := func(sql ...string) error { return db.engine.Exec(context.WithoutCancel(ctx), strings.Join(sql, " ")) }
	for name := range t.exposed {
		if current[name] == nil && wanted(name) {
			if err := define("DROP VIEW IF EXISTS", duck.Name(name)); err != nil {
				return nil, nil, err
			}
			delete(t.exposed, name)
		}
	}
	for name, view := range current {
		if t.exposed[name] == view {
			continue
		}
		if err := define("CREATE OR REPLACE VIEW", duck.Name(name), "AS", view.definition()); err != nil {
			return nil, nil, err
		}
		if t.exposed == nil {
			t.exposed = map[string]*tableView{}
		}
		t.exposed[name] = view
	}
	return views, unreadable, nil
}

func (db *DB) defineBoundFunctions(ctx context.Context) (err error) {
	t := &db.tables
	t.engineMu.Lock()
	defer t.engineMu.Unlock()
	if !t.macros {
		err = db.engine.Exec(context.WithoutCancel(ctx), syntax.BoundMacros)
		t.macros = err == nil
	}
	return err
}
