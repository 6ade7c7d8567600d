package catalog

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// A store has rows of its tables, whose own files may be private. So only its owner may read any of it.
const (
	folderMode = 0o700
	fileMode   = 0o600
	othersBits = 0o077
)

// cacheDir has the column cache, which tidies itself.
const cacheDir = "cache"

// FetchedDir has the bytes that have been fetched from object storage.
func (s Store) FetchedDir() string { return filepath.Join(s.Dir, cacheDir, "fetched") }

// ownName matches what Ballpark puts directly in a store's folder.
var ownName = memo.Regexp(
	`^(manifest(\.spare)?\.json(\..*\.tmp)?|lock|queries\.log(\.old)?|copies|samples|cache|demo)$`)

// dedicated reports whether the folder has nothing but the store. Its user may have chosen one with other uses.
func (s Store) dedicated() bool {
	entries, err := os.ReadDir(s.Dir)
	foreign := func(e fs.DirEntry) bool { return !ownName().MatchString(e.Name()) }
	return err == nil && !slices.ContainsFunc(entries, foreign)
}

// Holds reports whether a path, which is absolute and has no links, is a part of the store or would be.
// If there is a file at the path, existing describes it, so that a hard link is known too.
func (s Store) Holds(path string, existing fs.FileInfo) bool {
	for _, folder := range []string{copiesDir, samplesDir, cacheDir} { // each may be a link to another disk
		if _, inside := below(filepath.Join(s.Dir, folder), path); inside {
			return true
		}
	}
	if existing != nil && slices.ContainsFunc(s.contents(), func(own string) bool {
		info, err := os.Stat(own)
		return err == nil && os.SameFile(info, existing)
	}) {
		return true
	}
	first, inside := below(s.Dir, path)
	return inside && (ownName().MatchString(first) || s.dedicated())
}

// below gives the first name on the way from a folder to a path within it.
func below(folder, path string) (first string, inside bool) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", false
	}
	rest, err := filepath.Rel(folder, path)
	first, _, _ = strings.Cut(rest, string(filepath.Separator))
	return first, err == nil && filepath.IsLocal(rest)
}

// Protect closes a store to other users, if an earlier version or a copy has left it open. For one that
// is closed, it costs a few system calls. It changes what it can: the store may be read-only, or another's.
func (s Store) Protect() {
	if _, err := os.Stat(filepath.Join(s.Dir, spareName)); err != nil && s.Stamp() == (Stamp{}) {
		return // no store, so any of its names there are something else's
	}
	if isOpen(s.Dir) && s.dedicated() {
		makePrivate(s.Dir)
	}
	openPart := func(name string) bool { return isOpen(filepath.Join(s.Dir, name)) }
	if !slices.ContainsFunc([]string{manifestName, copiesDir, samplesDir, cacheDir}, openPart) {
		return
	}
	for _, path := range s.contents() {
		makePrivate(path)
	}
}

// contents lists the store's files and folders, each folder before what is in it.
func (s Store) contents() (paths []string) {
	for _, top := range list(s.Dir, ownName()) {
		if filepath.Base(top) == "demo" { // its files are sources, which a change of mode would make new
			continue
		}
		paths = append(paths, top)
		_ = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, _ error) error {
			if name != "." && entry.Type()&fs.ModeSymlink == 0 {
				paths = append(paths, filepath.Join(top, name))
			}
			return nil
		})
	}
	return paths
}

func isOpen(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&othersBits != 0
}

// makePrivate takes away the rights of others, and leaves those of the owner.
func makePrivate(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode()&othersBits != 0 {
		_ = os.Chmod(path, info.Mode()&^othersBits)
	}
}
