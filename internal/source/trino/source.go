package trino

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// mostNamed is the most bytes of paths that a query lists. Trino skips the files
// that are not among them, but by default it refuses a query of a million characters.
const mostNamed = 100_000

// Whole is a query in Trino's SQL for all the rows of a table: those of the snapshot
// surveyed if it is Iceberg, and otherwise those that it has when the query runs.
func Whole(now *catalog.Snapshot) string {
	return "SELECT " + selectList(now) + " FROM " + pinned(now.Remote)
}

// Source is a query in Trino's SQL for the rows of some of a table's files. It has
// the table's columns, and then catalog.FileColumn.
func Source(now *catalog.Snapshot, files catalog.Files) string {
	file := duck.Name(catalog.FileColumn)
	query := "SELECT " + selectList(now) + ", " + fileID(files) + " AS " + file + " FROM " + pinned(now.Remote)
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = Text(f.Path)
	}
	switch named := strings.Join(paths, ", "); {
	case len(files) == 0:
		return query + " WHERE false"
	case now.Remote.Snapshot != 0 && len(files) == len(now.Files):
		return query
	case len(named) <= mostNamed:
		return query + ` WHERE "$path" IN (` + named + ")"
	default:
		return "SELECT * FROM (" + query + ") WHERE " + file + " IS NOT NULL"
	}
}

// fileID is SQL for the id of a row's file, which it looks up by a hash of the path.
// The map is written as JSON, since a constructor takes only 254 values.
func fileID(files catalog.Files) string {
	entries := make([]string, len(files))
	for i, f := range files {
		entries[i] = fmt.Sprintf(`"%d":%d`, int64(xxhash.Sum64String(f.Path)), f.ID)
	}
	return "element_at(CAST(JSON '{" + strings.Join(entries, ",") +
		`}' AS MAP(BIGINT, INTEGER)), from_big_endian_64(xxhash64(to_utf8("$path"))))`
}

func selectList(now *catalog.Snapshot) string {
	items := make([]string, len(now.Columns))
	for i, column := range now.Columns {
		items[i] = duck.Name(column.Name)
		if slices.Contains(now.Remote.Padded, column.Name) {
			items[i] = "rtrim(CAST(" + items[i] + " AS VARCHAR), ' ') AS " + items[i] // as it is in the files
		}
	}
	return strings.Join(items, ", ")
}

func pinned(remote *catalog.Remote) string {
	if remote.Snapshot == 0 {
		return Quoted(remote.Table)
	}
	return fmt.Sprint(Quoted(remote.Table), " FOR VERSION AS OF ", remote.Snapshot)
}
