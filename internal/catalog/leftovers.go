package catalog

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// The names that Ballpark gives to things. The store's folder may hold others, which it leaves alone.
var (
	ownFolder = memo.Regexp(`^[0-9a-f]{16}$`)
	ownCopy   = memo.Regexp(`^[0-9a-f]{16}\.parquet(\.ok|\.new)?$`)
	ownDraft  = memo.Regexp(`^manifest(\.spare)?\.json\.[0-9a-f]{16}\.tmp$`)
	anything  = memo.Regexp(``)
)

// savingTime is longer than a query takes to save a statistic, which it does without the lock.
const savingTime = time.Hour

// list gives the paths in a folder whose names match.
func list(dir string, names *regexp.Regexp) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if names.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// used has the paths of a manifest's files and folders of samples.
func (s Store) used(m *Manifest) map[string]bool {
	used := map[string]bool{}
	for _, table := range m.Tables {
		if table.Samples != "" {
			used[s.Version(table.Samples).Dir] = true
		}
		for _, file := range table.Files {
			used[file.Path] = true
		}
	}
	return used
}

// Leftovers lists what the manifest on disk has no use for. Orphans are copies that some
// other manifest may have named. They may be the last of their data, and are never removed.
func (w *Writer) Leftovers() (leftovers, orphans []string) {
	m, err := w.Store.Read()
	if err != nil {
		return nil, nil
	}
	dir, used := w.Store.Dir, w.Store.used(m)
	for _, folder := range w.folders {
		used[folder] = true
	}
	leftovers = slices.DeleteFunc(list(filepath.Join(dir, samplesDir), ownFolder()), func(path string) bool { return used[path] })
	leftovers = append(leftovers, list(dir, ownDraft())...)
	for _, table := range m.Tables {
		if table.Samples != "" {
			leftovers = append(leftovers, w.Store.Version(table.Samples).leftovers()...)
		}
	}

	copies := list(filepath.Join(dir, copiesDir), ownCopy())
	for _, path := range copies { // in order, so a copy is removed before its mark
		parquet := strings.TrimSuffix(path, receiptSuffix)
		_, present := slices.BinarySearch(copies, parquet)
		_, marked := slices.BinarySearch(copies, parquet+markSuffix)
		switch {
		case used[parquet]:
		case marked || !present || strings.HasSuffix(path, markSuffix):
			leftovers = append(leftovers, path)
		case path == parquet:
			orphans = append(orphans, path)
		}
	}
	return leftovers, orphans
}

// leftovers lists what the version has no use for in its folder.
func (v Version) leftovers() []string {
	samples, err := v.Read()
	if err != nil {
		return nil
	}
	statistics := v.Statistics()
	used := map[string]bool{filepath.Join(v.Dir, v.description()): true, statistics.dir(): true}
	for _, seal := range samples.Seals(v.Dir) {
		used[seal.Path] = true
	}
	for _, statistic := range statistics.Read() {
		used[statistics.path(statistic)] = true
		if c := statistic.cells(); c != nil {
			used[c.Seal(v.Dir).Path] = true
		}
	}
	return slices.DeleteFunc(append(list(v.Dir, anything()), list(statistics.dir(), anything())...), func(path string) bool {
		if used[strings.TrimSuffix(path, receiptSuffix)] {
			return true
		}
		stamp, _ := StampOf(path)
		return filepath.Dir(path) == statistics.dir() && time.Since(time.Unix(0, stamp.Modified)) < savingTime
	})
}

// Tidy removes the leftovers. The writer must have written nothing that it still needs, except in its own folders.
func (w *Writer) Tidy() error {
	leftovers, _ := w.Leftovers()
	return removeAll(leftovers)
}

func removeAll(paths []string) (err error) {
	for _, path := range paths {
		err = cmp.Or(err, os.RemoveAll(path))
	}
	return err
}
