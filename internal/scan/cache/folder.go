package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

const (
	// The label's modification time is that of the column's last use.
	labelName   = "label"
	lockName    = "lock"
	draftSuffix = "-draft"
	folderMode  = 0o700
	fileMode    = 0o600
	// writeBytes is how much is written, and flushed, between looks at the context.
	writeBytes = 2 << 20
)

// A label names a folder for people.
type label struct {
	Table  string `json:"table"`
	Column string `json:"column"`
}

// A Folder has the files of one column. It need not exist.
type Folder struct {
	cache *Cache
	dir   string
	label label
}

// Folder gives that of a column. The identity has all that decides its contents, other than the source files.
func (c *Cache) Folder(table, column, identity string) *Folder {
	return &Folder{c, filepath.Join(c.tableDir(table), catalog.Digest(identity)), label{table, column}}
}

// String is the same only for the same folder.
func (f *Folder) String() string { return f.dir }

// List gives the files by the names that they were written under.
func (f *Folder) List() map[string]catalog.Seal {
	entries, _ := os.ReadDir(f.dir)
	seals := make(map[string]catalog.Seal, len(entries))
	for _, entry := range entries {
		if name, sum, _ := strings.Cut(entry.Name(), "."); len(sum) == 16 {
			seals[name] = f.seal(name, catalog.Checksum(sum))
		}
	}
	return seals
}

func (f *Folder) seal(name string, sum catalog.Checksum) catalog.Seal {
	return catalog.Seal{Path: filepath.Join(f.dir, name+"."+string(sum)), Sum: sum, What: "a cached column"}
}

// Bytes is the size of all that the folder has.
func (f *Folder) Bytes() (total int64) {
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}

// Touch records a use, which puts off the column's eviction.
func (f *Folder) Touch() { _ = os.Chtimes(filepath.Join(f.dir, labelName), time.Time{}, time.Now()) }

// Lock makes the folder, and waits until no one else is filling it. It removes what a killed filler left.
func (f *Folder) Lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(f.dir, folderMode); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(f.dir, lockName), flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	unlock = func() {
		if len(f.List()) == 0 { // a fill that wrote nothing takes no room
			_ = os.Remove(filepath.Join(f.dir, labelName))
		}
		_ = lock.Close()
	}
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), draftSuffix) {
			_ = os.Remove(filepath.Join(f.dir, entry.Name()))
		}
	}
	text, _ := json.Marshal(f.label)
	if err := os.WriteFile(filepath.Join(f.dir, labelName), text, fileMode); err != nil {
		unlock()
		return nil, err
	}
	f.cache.distrustSize()
	return unlock, nil
}

// Write adds a file to a locked folder, under a name without dots.
// To make room it may evict any column but this and the kept ones.
func (f *Folder) Write(ctx context.Context, name string, data []byte, kept []*Folder) (catalog.Checksum, error) {
	if err := f.cache.reserve(int64(len(data)), append([]*Folder{f}, kept...)); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(f.dir, "*"+draftSuffix)
	if err != nil {
		return "", err
	}
	for rest := data; len(rest) > 0 && err == nil; rest = rest[min(len(rest), writeBytes):] {
		_, err = draft.Write(rest[:min(len(rest), writeBytes)])
		err = errors.Join(err, draft.Sync(), ctx.Err())
	}
	sum := catalog.Checksum(fmt.Sprintf("%016x", xxhash.Sum64(data)))
	seal := f.seal(name, sum)
	err = errors.Join(err, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), seal.Path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return "", err
	}
	return sum, seal.Verify() // which leaves a receipt
}
