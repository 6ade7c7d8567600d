package catalog

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Writer is the one holder of a store's lock. Until Commit, nothing that it
// does is visible.
type Writer struct {
	Store    Store
	Manifest *Manifest
	// Looking says that it came from Look. Close then leaves the store as it was found, leftovers and all.
	Looking bool

	lock      *flock.Flock
	found     []*Table // the tables at the start
	copies    Seals    // those of the manifest on disk
	folders   []string // that this writer made
	scratch   string
	lockStamp Stamp // as it was when it tried the lock
}

// Begin waits for the store's lock, calling waiting once if another writer has it.
func (s Store) Begin(ctx context.Context, waiting func()) (*Writer, error) {
	err := os.MkdirAll(filepath.Dir(s.Dir), 0o777)
	if err == nil {
		err = os.MkdirAll(s.Dir, folderMode)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create the store: %w", err)
	}
	return s.lock(ctx, waiting, false)
}

// Look is Begin for one that only reads, and needs no right to write.
func (s Store) Look(ctx context.Context, waiting func()) (*Writer, error) {
	return s.lock(ctx, waiting, true)
}

func (s Store) lock(ctx context.Context, waiting func(), looking bool) (*Writer, error) {
	path := filepath.Join(s.Dir, lockName)
	w := &Writer{Store: s, Looking: looking, lock: flock.New(path, flock.SetPermissions(fileMode))}
	w.lockStamp, _ = StampOf(path)
	locked, err := w.lock.TryLock()
	if err == nil && !locked {
		waiting()
		if ctx.Err() == nil {
			_ = os.Chtimes(path, time.Time{}, time.Now()) // which a writer that yields watches for
		}
		_, err = w.lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	// A read-only copy of a store may have no lock, and then it has no writer either.
	if _, absent := os.Lstat(path); err != nil && (!looking || absent == nil) {
		return nil, fmt.Errorf("cannot lock the store: %w", err)
	}
	if w.Manifest, err = s.Read(); err != nil {
		return nil, errors.Join(err, w.lock.Unlock())
	}
	w.found, w.copies = slices.Clone(w.Manifest.Tables), w.Manifest.copies()
	return w, nil
}

// Yield calls a function as soon as another writer waits for the lock, unless the context ends first.
func (w *Writer) Yield(ctx context.Context, giveWay func()) {
	for ctx.Err() == nil {
		if stamp, _ := StampOf(filepath.Join(w.Store.Dir, lockName)); stamp != w.lockStamp {
			giveWay()
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (m *Manifest) copies() (all Seals) {
	for _, table := range m.Tables {
		all = append(all, table.Files.Seals()...)
	}
	return all
}

// NewName makes a file name that no other writer will choose.
func NewName() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return hex.EncodeToString(random[:])
}

// NewFolder makes an empty folder for samples.
func (w *Writer) NewFolder() (string, error) {
	path := filepath.Join(w.Store.Dir, samplesDir, NewName())
	w.folders = append(w.folders, path)
	return path, os.MkdirAll(path, folderMode)
}

// Scratch gives a folder that lasts until Close.
func (w *Writer) Scratch() (_ string, err error) {
	if w.scratch == "" {
		w.scratch, err = w.NewFolder()
	}
	return w.scratch, err
}

// markSuffix ends the name of an empty file beside a copy that no manifest has
// ever named. Only that proves that the copy is not the last of its data.
const markSuffix = ".new"

// NewCopy has write make the Parquet copy of a text file, and takes it into the store.
func (w *Writer) NewCopy(write func(path string) error) (path string, sum Checksum, err error) {
	scratch, err := w.Scratch()
	if err != nil {
		return "", "", err
	}
	name := NewName() + ".parquet"
	draft, path := filepath.Join(scratch, name), filepath.Join(w.Store.Dir, copiesDir, name)
	if err = write(draft); err == nil {
		err = os.MkdirAll(filepath.Dir(path), folderMode)
	}
	if err == nil {
		err = os.WriteFile(path+markSuffix, nil, fileMode)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err == nil {
		sum, err = Finish(path)
	}
	return path, sum, err
}

// Put adds a table, or replaces the one of its name.
func (w *Writer) Put(table *Table) {
	w.Drop(table.Name)
	w.Manifest.Tables = append(w.Manifest.Tables, table)
	slices.SortFunc(w.Manifest.Tables, func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
}

// Drop forgets a table.
func (w *Writer) Drop(name string) {
	if i := w.Manifest.index(name); i >= 0 {
		w.Manifest.Tables = slices.Delete(w.Manifest.Tables, i, i+1)
	}
}

// Commit makes the manifest current, and removes the copies that it has replaced or dropped.
func (w *Writer) Commit() error {
	stored := Manifest{Format: Format, Version: w.Manifest.Version + 1, Layouts: map[string]*[]duck.Column{}}
	stored.Definitions = w.Manifest.Definitions
	for _, table := range w.Manifest.Tables {
		portable := *table
		portable.Files = slices.Clone(table.Files)
		for i, file := range portable.Files {
			stored.Layouts[file.Layout] = file.Columns
			if file.Origin != "" {
				portable.Files[i].Path = filepath.Base(file.Path)
			}
		}
		stored.Tables = append(stored.Tables, &portable)
	}
	err := w.replace(stored)
	if isFull(err) && len(stored.Tables) < len(w.found) {
		err = w.commitDrop(stored)
	}
	if err != nil {
		return fmt.Errorf("cannot write the store: %w", err)
	}
	used := w.Store.used(w.Manifest)
	for _, old := range w.copies {
		if !used[old.Path] {
			Remove(old.Path)
		}
	}
	w.copies = w.Manifest.copies()
	return nil
}

// replace renames a new manifest over the old. The spare goes first, so that it never
// holds less than a writer has reported.
func (w *Writer) replace(stored Manifest) error {
	return writeJSON(stored, w.adopt, filepath.Join(w.Store.Dir, spareName), filepath.Join(w.Store.Dir, manifestName))
}

// adopt makes what the new manifest names outlast any crash.
func (w *Writer) adopt() error {
	for _, seal := range w.Manifest.copies() {
		if err := os.Remove(seal.Path + markSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	flushFolder(filepath.Join(w.Store.Dir, copiesDir))
	flushFolder(filepath.Join(w.Store.Dir, samplesDir))
	return nil
}

// Close removes what the manifest on disk has no use for, and releases the lock.
func (w *Writer) Close() {
	if w.Looking {
		_ = removeAll(w.folders)
	} else {
		w.folders = nil
		_ = w.Tidy() // a leftover costs only space
	}
	for _, folder := range []string{copiesDir, samplesDir} {
		_ = syscall.Rmdir(filepath.Join(w.Store.Dir, folder)) // if it is empty
	}
	_ = w.lock.Unlock()
}
