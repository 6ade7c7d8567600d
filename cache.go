package ballpark

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// A CachedColumn is what the column cache holds of one column, or of one join.
type CachedColumn struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
}

// FetchedBytes is the Column under which Cached lists what has been fetched of a table in object storage.
const FetchedBytes = "(fetched bytes)"

// Cached lists what the column cache holds, by table and column.
func (db *DB) Cached() ([]CachedColumn, error) {
	entries, err := db.columns.List()
	list := make([]CachedColumn, len(entries))
	for i, entry := range entries {
		list[i] = CachedColumn(entry)
	}
	manifest, unread := db.tables.Manifest()
	if unread != nil {
		return nil, public(unread, CodeStore)
	}
	for _, table := range manifest.Tables {
		if files, bytes := db.tables.Homes.Fetched.Table(table.Name).Size(); files > 0 {
			list = append(list, CachedColumn{table.Name, FetchedBytes, files, bytes})
		}
	}
	slices.SortStableFunc(list, func(a, b CachedColumn) int { return strings.Compare(a.Table, b.Table) })
	return list, public(err, CodeStore)
}

// ClearCache empties the column cache. That changes no answer's promises, only how soon it comes.
func (db *DB) ClearCache() error {
	defer db.executor.Hold()()
	return public(errors.Join(db.columns.Clear(), db.tables.Homes.Fetched.Clear()), CodeStore)
}

// StartCollecting makes a DB that was opened with OneShot collect between queries from now on.
func (db *DB) StartCollecting() { db.executor.Inline.Store(false) }

// Collect returns once the statistics, summaries and columns that this DB's queries lacked are stored.
// The DB collects them between queries in any case; this only waits.
func (db *DB) Collect(ctx context.Context) error {
	return public(db.executor.Collected(ctx), CodeQuery)
}

// fetchedBytes is the cap on the bytes that are kept from object storage, given Options.CacheBytes.
func fetchedBytes(asked int64) int64 { return asked - asked/2 }

// cacheBytes is the cap on the column cache, given Options.CacheBytes.
func (db *DB) cacheBytes(asked int64) (bytes int64) {
	manifest, err := db.tables.Manifest()
	if err == nil && slices.ContainsFunc(manifest.Tables, (*catalog.Table).InObjectStorage) && asked > 0 {
		return asked - fetchedBytes(asked)
	} else if asked != 0 || err != nil {
		return max(asked, 0)
	}
	for _, table := range manifest.Tables {
		if table.Remote == nil {
			bytes += table.Files.Bytes()
		}
	}
	return bytes
}
