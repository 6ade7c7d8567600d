package ingest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/fault"
)

// CheckOutput refuses a path that leads, through any links, into the store, to a file of one of its
// tables, or to where one finds new files. Otherwise it gives the file that would be written.
// existing describes the regular file at the path, and is nil if there is none.
func CheckOutput(store catalog.Store, tables []*catalog.Table, path string, existing os.FileInfo) (target string, err error) {
	target = destination(path)
	if store.Holds(target, existing) {
		return "", fault.New(fault.Argument, "cannot write %s: it is in the store %s; choose another file", path, store.Dir)
	}
	isExisting := func(file catalog.File) bool {
		other, err := os.Stat(cmp.Or(file.Origin, file.Path))
		return err == nil && os.SameFile(existing, other)
	}
	spelled, _ := filepath.Abs(path)
	for _, table := range tables {
		if existing != nil && slices.ContainsFunc(table.Files, isExisting) {
			return "", fault.New(fault.Argument, "cannot write %s: it is a file of the table %s; choose another", path, table.Name)
		}
		for _, source := range table.Sources {
			if wouldFind(source.Path, spelled) || wouldFind(source.Path, target) {
				return "", fault.New(fault.Argument, "cannot write %s: it would become part of the table %s, "+
					"which has all of %s; choose another folder", path, table.Name, source.Path)
			}
		}
	}
	return target, nil
}

// destination is the absolute path, with no links, at which a file would be written. It need not exist.
func destination(path string) string {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		path = here + string(filepath.Separator) + path // Join would resolve link/.. by its spelling
	}
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil {
			break
		}
		path = filepath.Join(folder, name)
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = next
		if !filepath.IsAbs(next) {
			path = folder + string(filepath.Separator) + next
		}
	}
	return filepath.Clean(path)
}

// neverData lists the extensions of what Ballpark writes and no table reads.
var neverData = []string{".md", ".svg", ".png", ".pdf"}

// wouldFind reports whether a table would take a new file for data, by one of its sources: a file, a folder or a glob.
func wouldFind(source, path string) bool {
	root, pattern := source, "**"
	if _, err := os.Lstat(source); err != nil && strings.ContainsAny(source, "*?[{") {
		root, pattern = doublestar.SplitPattern(filepath.ToSlash(source))
	}
	for _, root := range []string{root, destination(root)} {
		rest, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(rest) {
			continue
		}
		if rest == "." {
			return true
		}
		rest = filepath.ToSlash(rest)
		if slices.Contains(neverData, strings.ToLower(filepath.Ext(rest))) {
			continue
		}
		// Only a glob that spells a hidden name finds it.
		passedOver := anyHidden(rest) && !anyHidden(pattern)
		if matches, _ := doublestar.Match(pattern+"/**", rest); matches && !passedOver {
			return true
		}
	}
	return false
}

// anyHidden reports whether some part of a path, written with slashes, is a hidden name.
func anyHidden(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), hidden)
}
