package ballpark

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// CheckOutput returns an error if writing a file would change the store or one of its tables: if the
// path leads, through any links, to a table's file, into the store, or to where a table finds new files.
// Otherwise it gives the file that would be written.
func (db *DB) CheckOutput(path string) (target string, err error) {
	existing, _ := os.Stat(path)
	if existing != nil && !existing.Mode().IsRegular() { // such as a pipe
		return path, nil
	}
	manifest, err := db.manifest()
	if err != nil {
		return "", err
	}
	target = destination(path)
	if db.store.Holds(target, existing) {
		return "", errorf(CodeArgument, "cannot write %s: it is in the store %s; choose another file",
			path, db.store.Dir)
	}
	for _, table := range manifest.Tables {
		if existing != nil && slices.ContainsFunc(table.Files, func(file catalog.File) bool {
			other, err := os.Stat(cmp.Or(file.Origin, file.Path))
			return err == nil && os.SameFile(existing, other)
		}) {
			return "", errorf(CodeArgument, "cannot write %s: it is a file of the table %s; choose another",
				path, table.Name)
		}
		spelled, _ := filepath.Abs(path)
		for _, source := range table.Sources {
			if wouldFind(source.Path, spelled) || wouldFind(source.Path, target) {
				return "", errorf(CodeArgument, "cannot write %s: it would become part of the table %s, "+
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

// wouldFind reports whether a table would take a new file for data, since it has a file, folder or glob.
func wouldFind(source, path string) bool {
	root, pattern := source, "**"
	if _, err := os.Lstat(source); err != nil && strings.ContainsAny(source, "*?[{") {
		root, pattern = doublestar.SplitPattern(filepath.ToSlash(source))
	}
	for _, root := range []string{root, destination(root)} {
		rest, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(rest) {
			continue
		} else if rest == "." {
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

// anyHidden reports whether a part of a path is a name that the search of a folder passes over.
func anyHidden(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
	})
}
