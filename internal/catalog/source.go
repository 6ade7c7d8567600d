package catalog

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Source is a file, a folder or a glob that was added to a table.
type Source struct {
	// Path is absolute, or a URL.
	Path string `json:"path"`
	// Relative is the path from the store when it was added, by which it is known in a copy of both.
	Relative string `json:"relative,omitempty"`
	// Text is the options with which its text files are read.
	Text json.RawMessage `json:"text,omitempty"`

	// Root is a folder above Path, below which key=value folders are also columns. Only format 1 had such.
	Root string `json:"root,omitempty"`
	// Guessed says that Text may be another source's, since format 1 kept only the last that were given.
	Guessed bool `json:"guessed,omitempty"`
}

// Wildcards are the characters that make a path a glob.
const Wildcards = "*?[{"

// IsURL reports whether a path names something in object storage or on the web.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && !strings.ContainsRune(scheme, '/')
}

// Fixed is the source's path, or of a glob the folder above its first wildcard.
func (s Source) Fixed() string {
	wildcard := strings.IndexAny(s.Path, Wildcards)
	if wildcard < 0 {
		return s.Path
	} else if IsURL(s.Path) {
		return s.Path[:strings.LastIndexByte(s.Path[:wildcard], '/')]
	}
	return filepath.Dir(s.Path[:wildcard+1])
}

// Covers reports whether the source names a path, or a folder above it.
func (s Source) Covers(path string) bool {
	if path == s.Path || Within(path, s.Path) {
		return true
	}
	if !strings.ContainsAny(s.Path, Wildcards) {
		return false
	}
	const separator = string(filepath.Separator)
	pattern := strings.TrimSuffix(s.Path, separator) + separator + "**"
	matches, _ := doublestar.PathMatch(pattern, path) // a malformed glob names nothing
	return matches
}

// Within reports whether a path lies below a folder.
func Within(path, folder string) bool {
	const separator = string(filepath.Separator)
	rest, below := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return below && strings.HasPrefix(rest, separator)
}
