package catalog

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// What a store holds is rows of its tables over again. These tell a store, or a backup of one, from data.

// IsStore reports whether a folder is a store, given which names it has. Other programs write a manifest.json too.
func IsStore(folder string, has func(name string) bool) bool {
	if has(spareName) {
		return true
	} else if !has(manifestName) {
		return false
	}
	file, err := os.Open(filepath.Join(folder, manifestName))
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	return manifestStart().Match(start)
}

var manifestStart = memo.Regexp(`^\{"checksum":"[0-9a-f]{16}","format":`)

// InStore reports whether a store uses a name in its own folder.
func InStore(name string) bool { return ownName().MatchString(name) }

var derivedPath = memo.Regexp(strings.ReplaceAll(
	`/(copies/#\.parquet(\.ok|\.new)?|samples/#/([a-z]+-#\.parquet(\.ok)?|#\.json|#-lessons/.*))$`,
	"#", "[0-9a-f]{16}"))

// Derived reports whether a path ends as those of a store's copies and samples do.
func Derived(path string) bool {
	return (strings.Contains(path, copiesDir) || strings.Contains(path, samplesDir)) &&
		derivedPath().MatchString(filepath.ToSlash(path))
}
