// Package fetch gives DuckDB the objects of a table, and keeps on disk the bytes that it has fetched.
//
// An extent is a run of one version of an object's bytes, in a file with a checksum for each page. A read
// fetches just the gaps between the extents that it finds. Any extent may vanish at any moment, which
// costs only time. docs/cache.md has the layout.
package fetch

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// A Cache is the fetched bytes of one store's tables. It is safe for concurrent use, also by several processes.
type Cache struct {
	dir    string
	asked  int64
	client *object.Client

	mu     sync.Mutex
	tables map[string]*Table

	roomMu sync.Mutex
	// room is how much may be written before the cache is measured again.
	room int64
}

// Open touches no disk. A cap of zero asks for a quarter of the disk's free space, and a negative one keeps nothing.
func Open(dir string, capBytes int64, client *object.Client) *Cache {
	return &Cache{dir: dir, asked: capBytes, client: client, tables: map[string]*Table{}}
}

// Table gives what reads a table's objects.
func (c *Cache) Table(name string) *Table {
	name = strings.ToLower(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables[name] == nil {
		dir := filepath.Join(c.dir, catalog.Digest(name))
		c.tables[name] = &Table{Client: c.client, cache: c, dir: dir, objects: map[string]*remote{}}
	}
	return c.tables[name]
}

// Fetched counts the bytes that this Cache has fetched, for the tables that are chosen.
func (c *Cache) Fetched(chosen func(table string) bool) (bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, t := range c.tables {
		if chosen(name) {
			bytes += t.fetched.Load()
		}
	}
	return bytes
}

// Close unmounts all objects.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tables {
		t.unmountUnused(0)
	}
}

// Clear empties the cache.
func (c *Cache) Clear() error { return os.RemoveAll(c.dir) }

// A stored is a file of the cache.
type stored struct {
	path  string
	bytes int64
	used  time.Time
}

// measure lists the files below a folder.
func measure(dir string) (files []stored, bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // it has just been removed
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, stored{path, info.Size(), info.ModTime()})
			bytes += info.Size()
		}
		return nil
	})
	return files, bytes
}

// limit is the most that the cache may take, given what it does.
func (c *Cache) limit(used int64) int64 {
	if c.asked < 0 || os.MkdirAll(c.dir, folderMode) != nil {
		return 0
	}
	available := used + freeBytes(c.dir)
	return min(cmp.Or(c.asked, available/4), available*9/10)
}

var errFull = errors.New("the cache has no room")

// reserve makes room for a file, by evicting those that were used longest ago.
func (c *Cache) reserve(bytes int64) error {
	c.roomMu.Lock()
	defer c.roomMu.Unlock()
	if c.asked < 0 {
		return errFull
	}
	if bytes > c.room {
		files, used := measure(c.dir)
		limit := c.limit(used)
		if bytes > limit {
			return errFull
		}
		// Other processes write too, so no more than a tenth is granted between measurements.
		grant := max(bytes, limit/10)
		slices.SortFunc(files, func(a, b stored) int { return a.used.Compare(b.used) })
		for _, file := range files {
			if used+grant > limit && os.Remove(file.path) == nil {
				used -= file.bytes
				_ = os.Remove(filepath.Dir(file.path)) // if it is empty
			}
		}
		c.room = min(grant, limit-used)
	}
	if bytes > c.room {
		return errFull
	}
	c.room -= bytes
	return nil
}
