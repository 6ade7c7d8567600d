// Package cache keeps the files of the column cache: private, checksummed, capped and evicted by use.
//
// A Folder has the files of one column of one table. A file is written once, under a name that ends in its
// checksum, and appears by a rename. Anything here may vanish at any moment, which costs only time.
// Package column knows what the files hold, and docs/cache.md has the layout.
package cache

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// A Cache is safe for concurrent use, also by several processes.
type Cache struct {
	dir      string
	capBytes func() int64

	mu sync.Mutex
	// used is the size of the cache at the last survey and all that was written since. It is trusted until stale.
	used  int64
	stale time.Time
}

// Open touches no disk. A cap of zero turns the cache off.
func Open(dir string, capBytes func() int64) *Cache { return &Cache{dir: dir, capBytes: capBytes} }

// Cap is the most bytes that the cache may take.
func (c *Cache) Cap() int64 { return c.capBytes() }

// An Entry describes what is cached of one column, or of one expression.
type Entry struct {
	Table, Column string
	Files         int
	Bytes         int64
}

// ownFolder matches the folders of tables and columns. Anything else there is left alone.
var ownFolder = regexp.MustCompile(`^[0-9a-f]{12}$`)

func subfolders(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && ownFolder.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func (c *Cache) tableDir(table string) string {
	return filepath.Join(c.dir, catalog.Digest(strings.ToLower(table)))
}

// folders lists those of every column.
func (c *Cache) folders() (folders []*Folder, err error) {
	tables, err := subfolders(c.dir)
	for _, table := range tables {
		dirs, failure := subfolders(table)
		err = cmp.Or(err, failure)
		for _, dir := range dirs {
			folders = append(folders, &Folder{cache: c, dir: dir})
		}
	}
	return folders, err
}

// readLabel is blank if the label is damaged. The next filler writes it again.
func (f *Folder) readLabel() (l label) {
	text, _ := os.ReadFile(filepath.Join(f.dir, labelName))
	_ = json.Unmarshal(text, &l)
	return l
}

// List describes what is cached, in order of table and column.
func (c *Cache) List() ([]Entry, error) {
	folders, err := c.folders()
	var entries []Entry
	for _, f := range folders {
		l, files := f.readLabel(), len(f.List())
		if files == 0 {
			continue
		}
		at := slices.IndexFunc(entries, func(e Entry) bool { return e.Table == l.Table && e.Column == l.Column })
		if at < 0 {
			at = len(entries)
			entries = append(entries, Entry{Table: l.Table, Column: l.Column})
		}
		entries[at].Files += files
		entries[at].Bytes += f.Bytes()
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Column, b.Column))
	})
	return entries, err
}

// Clear empties the cache.
func (c *Cache) Clear() error {
	tables, err := subfolders(c.dir)
	for _, dir := range tables {
		err = cmp.Or(err, removeAll(dir))
	}
	return err
}

// Forget removes what is cached of a table.
func (c *Cache) Forget(table string) error { return removeAll(c.tableDir(table)) }

// removeAll tries again if a filler has put a file in a folder that was just emptied.
func removeAll(dir string) (err error) {
	for range 5 {
		err = os.RemoveAll(dir)
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// Sweep removes a table's files whose names are gone, and any column of which only shared ones are then left.
func (c *Cache) Sweep(table string, gone, shared func(name string) bool) {
	dirs, _ := subfolders(c.tableDir(table))
	for _, dir := range dirs {
		removed, kept := 0, 0
		for name, seal := range (&Folder{dir: dir}).List() {
			switch {
			case shared(name):
			case gone(name):
				catalog.Remove(seal.Path)
				removed++
			default:
				kept++
			}
		}
		if removed > 0 && kept == 0 {
			_ = removeAll(dir)
		}
	}
}

// Audit reads every file, and says which are damaged. With repair it also removes those.
func (c *Cache) Audit(repair bool) (problems []string, err error) {
	folders, err := c.folders()
	for _, f := range folders {
		l := f.readLabel()
		for _, seal := range f.List() {
			seal.What = "a file of the cached column " + l.Column + " of " + l.Table
			damage, found := errors.AsType[catalog.Damage](seal.Audit())
			if !found || damage.Missing() {
				continue
			}
			problems = append(problems, damage.Problem())
			if repair {
				err = cmp.Or(err, os.Remove(seal.Path))
				catalog.Remove(seal.Path)
			}
		}
	}
	slices.Sort(problems)
	return slices.Compact(problems), err
}
