package trino

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// By default Trino refuses a statement of a million characters.
const (
	// mostNamed is the most bytes of paths that a query lists. Trino skips the files that are not among them.
	mostNamed = 100_000
	// MostInline is the most files whose ids a query spells out. Those of more are in a Lookup.
	MostInline = 8_000
	// lookupBatch is how many files one statement adds to a Lookup, at 16 characters each.
	lookupBatch = 50_000
)

// Whole is a query in Trino's SQL for all the rows of a table: those of the version
// surveyed if it has versions, and otherwise those that it has when the query runs.
func Whole(now *catalog.Snapshot) string {
	return "SELECT " + selectList(now) + " FROM " + pinned(now.Remote)
}

// Source is a query in Trino's SQL for the rows of some of a table's files. It has the table's columns, and then
// catalog.FileColumn. lookup is blank, or else the SQL for a table with the rows of Lookup for those files.
func Source(now *catalog.Snapshot, files catalog.Files, lookup string) string {
	file, from := duck.Name(catalog.FileColumn), " FROM "+pinned(now.Remote)
	if _, pinned := now.Remote.Version(); !pinned || len(files) != len(now.Files) || len(files) == 0 {
		from += " WHERE " + among(files)
	}
	if lookup != "" {
		return fmt.Sprintf(`SELECT %s, %s FROM (SELECT %s, %s AS "ballpark:path"%s) JOIN %s AS lookup("ballpark:hash", %[2]s) ON "ballpark:path" = "ballpark:hash"`,
			syntax.Join(syntax.Cols(now.Columns), ", "), file, selectList(now), pathHash, from, lookup)
	}
	return "SELECT * FROM (SELECT " + selectList(now) + ", " + fileID(files) + " AS " + file + from + ") WHERE " + file + " IS NOT NULL"
}

// among is a condition that holds for some files, and by which Trino can skip others.
func among(files catalog.Files) string {
	if len(files) == 0 {
		return "false"
	}
	var paths []string
	first, last, length := files[0].Path, files[0].Path, 0
	for _, f := range files {
		first, last, length = min(first, f.Path), max(last, f.Path), length+len(f.Path)+len("'', ")
		if length <= mostNamed {
			paths = append(paths, Text(f.Path))
		}
	}
	if length > mostNamed {
		return `"$path" BETWEEN ` + Text(first) + " AND " + Text(last)
	}
	return `"$path" IN (` + strings.Join(paths, ", ") + ")"
}

// pathHash is SQL for the hash by which a row's file is looked up.
const pathHash = `from_big_endian_64(xxhash64(to_utf8("$path")))`

// fileID is SQL for the id of a row's file. The map is written as JSON, since a constructor takes only 254 values.
func fileID(files catalog.Files) string {
	entries := make([]string, len(files))
	for i, f := range files {
		entries[i] = fmt.Sprintf(`"%d":%d`, int64(xxhash.Sum64String(f.Path)), f.ID)
	}
	return "element_at(CAST(JSON '{" + strings.Join(entries, ",") + "}' AS MAP(BIGINT, INTEGER)), " + pathHash + ")"
}

// Lookup gives queries that between them have a row for each file: the hash of its path, and its id.
func Lookup(files catalog.Files) (queries []string) {
	const entryBytes, perText = 12, 500 // Trino copies a text for each row that it unnests to
	for batch := range slices.Chunk(files, lookupBatch) {
		var texts []string
		for some := range slices.Chunk(batch, perText) {
			var entries []byte
			for _, f := range some {
				entries = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(entries, xxhash.Sum64String(f.Path)), uint32(f.ID))
			}
			texts = append(texts, base64.StdEncoding.EncodeToString(entries))
		}
		queries = append(queries, fmt.Sprintf("SELECT from_big_endian_64(substr(entries, place, 8)) AS hash, from_big_endian_32(substr(entries, place + 8, 4)) AS id "+
			"FROM (SELECT from_base64(text) AS entries FROM UNNEST(split('%s', ',')) AS texts(text)) "+
			"CROSS JOIN UNNEST(sequence(1, length(entries), %d)) AS places(place)", strings.Join(texts, ","), entryBytes))
	}
	return queries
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
	if version, pinned := remote.Version(); pinned {
		return fmt.Sprint(Quoted(remote.Table), " FOR VERSION AS OF ", version)
	}
	return Quoted(remote.Table)
}
