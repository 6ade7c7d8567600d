package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	icebergMetadata = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)
	hiveTransaction = regexp.MustCompile(`^(base_\d{7}|(delete_)?delta_\d{7}_\d{7})(_\w+)?$`)
)

// lakeIn names the table format of a folder whose log, and not its listing, says which rows it has.
func lakeIn(folder string, has func(name string) bool) string {
	switch {
	case has("_delta_log"):
		return "a Delta Lake"
	case has(".hoodie"):
		return "a Hudi"
	case has("snapshot") && has("manifest") && has("schema"):
		return "a Paimon"
	case hiveTransaction.MatchString(filepath.Base(folder)):
		return "a transactional Hive"
	case has("metadata"):
		entries, _ := os.ReadDir(filepath.Join(folder, "metadata"))
		if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return icebergMetadata.MatchString(e.Name()) }) {
			return "an Iceberg"
		}
	}
	return ""
}

// refuseLake is an error if a folder belongs to such a table.
func refuseLake(folder string, has func(name string) bool) error {
	return lakeError(folder, lakeIn(folder, has))
}

func lakeError(folder, format string) error {
	if format == "" {
		return nil
	}
	return fmt.Errorf("%s belongs to %s table, whose files also hold rows that were deleted or replaced; "+
		"Ballpark does not read its log, so export the table as plain Parquet, or add it with --trino", folder, format)
}

var duckLakeFile = regexp.MustCompile(`^ducklake-[0-9a-f-]{36}(-delete)?\.parquet$`)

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
		if strings.Contains(e.Path, "ducklake-") && duckLakeFile.MatchString(filepath.Base(e.Path)) {
			return lakeError(filepath.Dir(e.Path), "a DuckLake")
		}
	}
	return nil
}
