// Package tables is what a process remembers of a store's tables between queries: the manifest, each
// table as its files are now, and which of them DuckDB knows.
package tables

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
)

// A Set is the tables of one store. It is safe for concurrent use.
type Set struct {
	Store catalog.Store
	Homes *source.Homes

	mu       sync.Mutex
	stamp    catalog.Stamp
	manifest *catalog.Manifest
	watched  map[*catalog.Table]watched

	engine *duck.Engine
	// engineMu guards what is defined in the engine.
	engineMu sync.Mutex
	exposed  map[string]*catalog.Snapshot // by the name of the SQL view
	macros   bool
}

type watched struct {
	home  home.Home
	watch home.Watch
}

// New makes the Set of a store, whose tables the engine will know by name.
func New(store catalog.Store, homes *source.Homes, engine *duck.Engine) *Set {
	return &Set{Store: store, Homes: homes, engine: engine, exposed: map[string]*catalog.Snapshot{}}
}

// Manifest returns the store's current manifest.
func (s *Set) Manifest() (*catalog.Manifest, error) {
	stamp := s.Store.Stamp()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.manifest == nil || stamp != s.stamp {
		manifest, err := s.Store.Read()
		if err != nil {
			return nil, fault.Of(err, fault.Store)
		}
		s.stamp, s.manifest, s.watched = stamp, manifest, s.unchanged(manifest)
	}
	return s.manifest, nil
}

// unchanged gives a new manifest the tables that are as they were, and keeps their watches. What is warm of them stays so.
func (s *Set) unchanged(manifest *catalog.Manifest) map[*catalog.Table]watched {
	kept := map[*catalog.Table]watched{}
	for old, w := range s.watched {
		if i := slices.IndexFunc(manifest.Tables, func(table *catalog.Table) bool { return reflect.DeepEqual(table, old) }); i >= 0 {
			manifest.Tables[i], kept[old] = old, w
		}
	}
	return kept
}

func (s *Set) watch(table *catalog.Table) (watched, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w, known := s.watched[table]; known {
		return w, nil
	}
	h, err := s.Homes.Of(table)
	if err != nil {
		return watched{}, fault.Of(err, fault.Cluster)
	}
	s.watched[table] = watched{h, h.Watch(table)}
	return s.watched[table], nil
}

// Now returns a table as its files are now. Its Snapshot is nil if there is no such table.
func (s *Set) Now(ctx context.Context, name string, recheck bool) (home.Table, error) {
	for {
		stamp := s.Store.Stamp()
		manifest, err := s.Manifest()
		if err != nil || manifest.Table(name) == nil {
			return home.Table{}, err
		}
		w, err := s.watch(manifest.Table(name))
		if err != nil {
			return home.Table{}, err
		}
		now, err := w.watch.Now(ctx, recheck)
		if err == nil {
			return home.Table{Snapshot: now, Home: w.home}, nil
		}
		// A writer may just have replaced a copy.
		if _, damaged := errors.AsType[catalog.Damage](err); !damaged || stamp == s.Store.Stamp() {
			return home.Table{}, err
		}
	}
}

// Backlog is what a refresh of one of the manifest's tables would take in.
func (s *Set) Backlog(ctx context.Context, table *catalog.Table) (ingest.Backlog, error) {
	w, err := s.watch(table)
	if err != nil {
		return ingest.Backlog{}, err
	}
	return w.watch.Backlog(ctx)
}

// Embedded reports whether the embedded DuckDB reads all of some tables itself.
func (s *Set) Embedded(tables catalog.Snapshots) bool {
	return !slices.ContainsFunc(tables, func(t *catalog.Snapshot) bool {
		h, err := s.Homes.Of(t.Table)
		return err != nil || !h.Embedded()
	})
}

// Require fails unless the store has a table.
func (s *Set) Require(name string) error {
	manifest, err := s.Manifest()
	if err == nil && manifest.Table(name) == nil {
		return s.Unknown(name)
	}
	return err
}

// Unknown is the error for a table that the store lacks.
func (s *Set) Unknown(name string) *fault.Error {
	var names []string
	if manifest, err := s.Manifest(); err == nil {
		for _, table := range manifest.Tables {
			names = append(names, table.Name)
		}
		for _, d := range manifest.Definitions {
			if !d.Macro {
				names = append(names, d.Name)
			}
		}
	}
	if len(names) == 0 {
		return fault.New(fault.UnknownTable, "unknown table %s; the store %s has none yet, so register files with `ballpark add`", name, s.Store.Dir)
	}
	return fault.New(fault.UnknownTable, "unknown table %s; the tables are %s", name, strings.Join(names, ", "))
}

// WithoutPaths hides in a message the folders of the store, of the tables' files, and any others given.
func (s *Set) WithoutPaths(text string, others ...string) string {
	if !strings.ContainsRune(text, filepath.Separator) {
		return text
	}
	folders := append([]string{s.Store.Dir}, others...)
	if manifest, err := s.Manifest(); err == nil {
		for _, table := range manifest.Tables {
			if h, err := s.Homes.Of(table); err == nil {
				folders = append(folders, h.Secrets(table)...)
			}
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Backward(slices.Compact(folders)) { // a folder after those within it
		if folder != "" && folder != filepath.Dir(folder) {
			text = strings.ReplaceAll(text, folder, "…")
		}
	}
	return text
}
