package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// A walk adds the files of one source to a listing.
type walk struct {
	*Listing
	source  catalog.Source
	index   int
	formats *formats

	root    string          // the folder below which the source chooses
	links   []string        // followed last, so that a file is known by its own path if that is listed too
	folders []os.FileInfo   // that have been searched
	stores  map[string]bool // whether each folder above a match of a glob is a store
	guesses []Entry         // text that only its looks speak for
}

func (w *walk) run(ctx context.Context) error {
	matches, err := w.matches()
	if err != nil {
		return err
	}
	w.tops = append(w.tops, matches...)
	first := len(w.Entries)
	for _, match := range matches {
		if err := w.follow(ctx, match); err != nil {
			return err
		}
	}
	for len(w.links) > 0 { // following one may find more
		link := w.links[0]
		w.links = w.links[1:]
		if err := w.follow(ctx, link); err != nil {
			return err
		}
	}
	// Beside Parquet, such text is far likelier to describe the table than to be part of it.
	besideParquet := slices.ContainsFunc(w.Entries[first:], func(e Entry) bool { return e.Format == Parquet })
	for _, guess := range w.guesses {
		if besideParquet {
			w.Other = append(w.Other, guess.Path)
		} else {
			w.Entries = append(w.Entries, guess)
		}
	}
	return nil
}

// matches gives what the source names directly, and sets the root.
func (w *walk) matches() ([]string, error) {
	path := w.source.Path
	w.root = filepath.Dir(path)
	if info, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		if err == nil && info.IsDir() {
			w.root = path
		}
		return []string{path}, nil
	}
	plain := convert.Uncompressed(path)
	for _, twin := range []string{plain, plain + ".gz", plain + ".zst"} {
		if info, err := os.Stat(twin); err == nil && info.Mode().IsRegular() {
			return []string{twin}, nil
		}
	}
	w.root = w.source.Fixed()
	if w.root == path {
		return nil, nil
	}
	matches, err := doublestar.FilepathGlob(path, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if err != nil && !errors.Is(err, doublestar.ErrBadPattern) {
		return nil, fmt.Errorf("cannot search %s: %w", path, err)
	}
	slices.Sort(matches)
	return slices.DeleteFunc(matches, w.strays), nil
}

// hidden reports whether a name is one that writers give to what is unfinished, or is no data.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// unspelled reports whether a name is hidden, and no part of a glob that starts as it does matches it.
func unspelled(name string, patterns []string) bool {
	return hidden(name) && !slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := doublestar.Match(pattern, name)
		return matches && pattern[0] == name[0]
	})
}

// strays reports whether a glob has matched something that a search of its folder would pass over.
func (w *walk) strays(match string) bool {
	patterns := strings.Split(strings.TrimPrefix(w.source.Path, w.root), string(filepath.Separator))
	for path := match; catalog.Within(path, w.root) && path != w.root; path = filepath.Dir(path) {
		name, folder := filepath.Base(path), filepath.Dir(path)
		if unspelled(name, patterns) {
			return true
		}
		if w.isStore(folder) && (folder != w.root || catalog.InStore(name)) {
			return true
		}
	}
	return false
}

func (w *walk) isStore(folder string) bool {
	store, known := w.stores[folder]
	if !known {
		if w.stores == nil {
			w.stores = map[string]bool{}
		}
		store = catalog.IsStore(folder, existsIn(folder))
		w.stores[folder] = store
	}
	return store
}

// existsIn tells whether a folder has a name.
func existsIn(folder string) func(name string) bool {
	return func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	}
}

// follow lists a path whose type is not known yet.
func (w *walk) follow(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		w.dangling = append(w.dangling, path)
		return nil
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", path, catalog.Cause(err))
	case !info.IsDir():
		return w.visitFile(ctx, path, info.Mode())
	case slices.ContainsFunc(w.folders, func(other os.FileInfo) bool { return os.SameFile(info, other) }):
		return nil // a loop of links ends here
	}
	w.folders = append(w.folders, info)
	return w.visitFolder(ctx, path)
}

func (w *walk) visitFolder(ctx context.Context, folder string) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) { // it has gone since it was listed
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the folder %s: %w", folder, catalog.Cause(err))
	}
	has := func(name string) bool {
		_, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int {
			return strings.Compare(e.Name(), name)
		})
		return found
	}
	store := catalog.IsStore(folder, has)
	if store && folder != w.root {
		return nil
	}
	if err := refuseLake(folder, has); err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch kind := entry.Type(); {
		case hidden(entry.Name()), store && catalog.InStore(entry.Name()):
		case kind&(fs.ModeSymlink|fs.ModeIrregular) != 0:
			w.links = append(w.links, path)
		case kind.IsDir():
			err = w.visitFolder(ctx, path)
		default:
			err = w.visitFile(ctx, path, kind)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visitFile(ctx context.Context, path string, mode fs.FileMode) error {
	if catalog.Derived(strings.TrimPrefix(path, w.root)) {
		return nil
	}
	if !mode.IsRegular() || formatByName(path) == None {
		w.Other = append(w.Other, path)
		return nil
	}
	stamp, err := catalog.StampOf(path)
	if errors.Is(err, fs.ErrNotExist) { // it has gone since it was listed
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, catalog.Cause(err))
	}
	folders := strings.TrimPrefix(filepath.Dir(path), cmp.Or(w.source.Root, w.root))
	e := Entry{Path: path, Stamp: stamp, Partition: catalog.PartitionOf(folders), Source: w.index}
	e.Format = w.formats.of(ctx, path, stamp)
	switch {
	case e.Format == Parquet, e.Format == Text:
		w.Entries = append(w.Entries, e)
	case e.Format != None && spells(w.source, path, w.root):
		e.Format = Text
		w.Entries = append(w.Entries, e)
	case e.Format == tabular:
		e.Format = Text
		w.guesses = append(w.guesses, e)
	default:
		w.Other = append(w.Other, path)
	}
	return nil
}

// spells reports whether a source with some root is the file itself, or a glob that asks for its extension.
func spells(source catalog.Source, path, root string) bool {
	pattern, path := convert.Uncompressed(source.Path), convert.Uncompressed(path)
	extension := filepath.Ext(path)
	return pattern == path || root != source.Path && extension != "" && extension == filepath.Ext(pattern)
}
