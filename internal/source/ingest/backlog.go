package ingest

import (
	"context"
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// A Backlog is how a table's files differ from those that it recorded, as far as their stamps tell.
type Backlog struct {
	// Fresh counts the files that are new or changed, and Bytes is their size.
	Fresh int
	Bytes int64
	// Gone counts the Parquet files that are no longer there.
	Gone int
	// Version differs if any of those files does.
	Version string
}

// BacklogOf finds that of a table on this machine. It reads none of the files.
func BacklogOf(ctx context.Context, table *catalog.Table) (b Backlog, err error) {
	listing, err := List(ctx, table)
	if err != nil {
		return b, err
	}
	var changes strings.Builder
	recorded := table.Files.ByPath()
	for _, e := range listing.Entries {
		file, found := recorded[e.Path]
		delete(recorded, e.Path)
		if !found || file.Stamp != e.Stamp || table.Unchecked && (file.Origin != "" || doubtful(file)) {
			b.Fresh++
			b.Bytes += e.Stamp.Size
			fmt.Fprintln(&changes, e.Path, e.Stamp)
		}
	}
	for _, file := range table.Files {
		if _, unlisted := recorded[file.Path]; unlisted && file.Origin == "" {
			b.Gone++
			fmt.Fprintln(&changes, file.Path)
		}
	}
	b.Version = catalog.Digest(changes.String())
	return b, nil
}
