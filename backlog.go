package ballpark

import (
	"context"
)

// A Backlog is what Refresh would take in for one table. While its files are still
// being written, it differs from one call to the next.
type Backlog struct {
	Table string
	// Fresh counts the files that are new or changed, and Bytes is their size.
	Fresh int
	Bytes int64
	Gone  int

	version string
}

// Backlogs lists the tables whose files have changed since they were last added to
// or refreshed. It passes over one that cannot be listed, whose queries say why.
func (db *DB) Backlogs(ctx context.Context) ([]Backlog, error) {
	manifest, err := db.manifest()
	if err != nil {
		return nil, err
	}
	var backlogs []Backlog
	for _, table := range manifest.Tables {
		if b, _ := db.tables.Backlog(ctx, table); b.Fresh+b.Gone > 0 {
			backlogs = append(backlogs, Backlog{table.Name, b.Fresh, b.Bytes, b.Gone, b.Version})
		}
	}
	return backlogs, nil
}
