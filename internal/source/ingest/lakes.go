package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

var (
	icebergMetadata = memo.Regexp(`\.metadata\.json(\.gz)?$`)
	hiveTransaction = memo.Regexp(`^(base_\d{7}|(delete_)?delta_\d{7}_\d{7})(_\w+)?$`)
)

// The formats of table that package lake reads, and the kinds by which lakeIn names them.
const (
	Delta, deltaKind     = "Delta Lake", "a Delta Lake"
	Iceberg, icebergKind = "Iceberg", "an Iceberg"
)

// readLake is the format of a kind of table, or blank if it is not read.
func readLake(kind string) string {
	return map[string]string{deltaKind: Delta, icebergKind: Iceberg}[kind]
}

// IsIcebergMetadata reports whether a path is named as a version of an Iceberg table is.
func IsIcebergMetadata(path string) bool { return icebergMetadata().MatchString(path) }

// lakeIn names the kind of table of a folder whose log, and not its listing, says which rows it has.
// versioned tells whether its folder metadata has a version of an Iceberg table.
func lakeIn(folder string, has func(name string) bool, versioned func() bool) string {
	switch {
	case has("_delta_log"):
		return deltaKind
	case has(".hoodie"):
		return "a Hudi"
	case has("snapshot") && has("manifest") && has("schema"):
		return "a Paimon"
	case hiveTransaction().MatchString(filepath.Base(folder)):
		return "a transactional Hive"
	case has("metadata") && versioned():
		return icebergKind
	default:
		return ""
	}
}

func lakeOnDisk(folder string, has func(name string) bool) string {
	return lakeIn(folder, has, func() bool {
		entries, _ := os.ReadDir(filepath.Join(folder, "metadata"))
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return IsIcebergMetadata(e.Name()) })
	})
}

// lakeAt is the kind of table that a path on this machine names as a whole, if it does.
func lakeAt(path string) string {
	if _, err := os.Stat(path); err == nil && IsIcebergMetadata(path) {
		return icebergKind
	}
	return lakeOnDisk(path, existsIn(path))
}

// refuseLake is an error if a folder belongs to such a table.
func refuseLake(folder string, has func(name string) bool) error {
	return lakeError(folder, lakeOnDisk(folder, has))
}

func lakeError(folder, kind string) error {
	advice := "Ballpark does not read its log, so export the table as plain Parquet, or add it with --trino"
	if kind == "" {
		return nil
	} else if readLake(kind) != "" {
		advice = "add just that folder, as a table of its own, so that its log is read"
	}
	return fmt.Errorf("%s belongs to %s table, whose files also hold rows that were deleted or replaced; %s", folder, kind, advice)
}

var duckLakeFile = memo.Regexp(`^ducklake-[0-9a-f-]{36}(-delete)?\.parquet$`)

// refuseLakes is an error if what the sources name lies inside such a table. The walk has seen to those below.
func (l *Listing) refuseLakes() error {
	seen := map[string]bool{}
	for _, top := range l.tops {
		if formatByName(top) == Text {
			continue
		}
		target, _ := filepath.EvalSymlinks(top)
		for _, path := range []string{top, target} {
			for folder := filepath.Dir(path); path != "" && !seen[folder]; folder = filepath.Dir(folder) {
				seen[folder] = true
				if err := refuseLake(folder, existsIn(folder)); err != nil {
					return err
				}
			}
		}
	}
	for _, e := range l.Entries {
		if strings.Contains(e.Path, "ducklake-") && duckLakeFile().MatchString(filepath.Base(e.Path)) {
			return lakeError(filepath.Dir(e.Path), "a DuckLake")
		}
	}
	return nil
}
