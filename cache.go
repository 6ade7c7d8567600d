package ballpark

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// A CachedColumn is what the column cache holds of one column or expression. With a Column in brackets, it is
// a table's summaries, or the samples that were collected for one key.
type CachedColumn struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
}

// FetchedBytes is the Column under which Cached lists what has been fetched of a table in object storage.
const FetchedBytes = "(fetched bytes)"

// Cached lists what has been kept to save time, by table and column.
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
	unlisted := db.eachShortcut(func(table, label string, _ catalog.Statistics, s *catalog.Statistic) {
		i := slices.IndexFunc(list, func(c CachedColumn) bool { return c.Table == table && c.Column == label })
		if i < 0 && s.Bytes() > 0 {
			list = append(list, CachedColumn{table, label, 1, s.Bytes()})
		} else if s.Bytes() > 0 {
			list[i].Files, list[i].Bytes = list[i].Files+1, list[i].Bytes+s.Bytes()
		}
	})
	slices.SortStableFunc(list, func(a, b CachedColumn) int { return strings.Compare(a.Table, b.Table) })
	return list, public(cmp.Or(err, unlisted), CodeStore)
}

// ClearCache removes all that Cached lists. That changes no answer's promises, only how soon it comes.
func (db *DB) ClearCache() error {
	defer db.executor.Hold()()
	err := db.eachShortcut(func(_, _ string, folder catalog.Statistics, s *catalog.Statistic) { folder.Remove(s) })
	return public(cmp.Or(db.columns.Clear(), db.tables.Homes.Fetched.Clear(), err), CodeStore)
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
		return asked - fetchedBytes(asked) - asked/statisticsShare
	} else if asked != 0 || err != nil {
		return max(asked-asked/statisticsShare, 0)
	}
	for _, table := range manifest.Tables {
		if table.Remote == nil {
			bytes += table.Files.Bytes()
		}
	}
	return bytes
}

// The statistics take one part in statisticsShare of a cap, and by default of a table's size, if that is more than fewStatisticBytes.
const statisticsShare, fewStatisticBytes = 4, 256 << 20

// statisticBytes is the cap on a table's statistics, given Options.CacheBytes. The tables share theirs by size.
func (db *DB) statisticBytes(asked int64, table *catalog.Snapshot) int64 {
	own := table.Files.Bytes()
	if asked <= 0 {
		return max(own/statisticsShare, fewStatisticBytes)
	}
	return int64(float64(asked/statisticsShare) * float64(own) / float64(max(1, own, db.cacheBytes(0))))
}

// eachShortcut visits the summaries, heads and keyed samples that have been collected, with what to call them.
func (db *DB) eachShortcut(visit func(table, label string, folder catalog.Statistics, s *catalog.Statistic)) error {
	manifest, err := db.tables.Manifest()
	if err != nil {
		return err
	}
	for _, table := range manifest.Tables {
		if table.Samples == "" {
			continue
		}
		folder := db.store.Version(table.Samples).Statistics()
		for _, s := range folder.Read() {
			if s.Panel != nil {
				visit(table.Name, "(samples keyed by "+s.Panel.Key+")", folder, s)
			} else if s.Summary != nil || s.Head != nil {
				visit(table.Name, "(summaries)", folder, s)
			}
		}
	}
	return nil
}
