package ballpark

import (
	"context"
)

// A CachedColumn is what the column cache holds of one column, or of one join.
type CachedColumn struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
}

// Cached lists what the column cache holds, by table and column.
func (db *DB) Cached() ([]CachedColumn, error) {
	entries, err := db.columns.List()
	list := make([]CachedColumn, len(entries))
	for i, entry := range entries {
		list[i] = CachedColumn(entry)
	}
	return list, public(err, CodeStore)
}

// ClearCache empties the column cache. That changes no answer's promises, only how soon it comes.
func (db *DB) ClearCache() error {
	defer db.executor.Hold()()
	return public(db.columns.Clear(), CodeStore)
}

// StartCollecting makes a DB that was opened with OneShot collect between queries from now on.
func (db *DB) StartCollecting() { db.executor.Inline.Store(false) }

// Collect returns once the statistics, summaries and columns that this DB's queries lacked are stored.
// The DB collects them between queries in any case; this only waits.
func (db *DB) Collect(ctx context.Context) error {
	return public(db.executor.Collected(ctx), CodeQuery)
}

// cacheBytes is the cap on the column cache, given Options.CacheBytes.
func (db *DB) cacheBytes(asked int64) (bytes int64) {
	manifest, err := db.tables.Manifest()
	if asked != 0 || err != nil {
		return max(asked, 0)
	}
	for _, table := range manifest.Tables {
		if table.Remote == nil {
			bytes += table.Files.Bytes()
		}
	}
	return bytes
}
