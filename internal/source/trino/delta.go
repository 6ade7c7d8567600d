package trino

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// locateDelta finds out whether a table that has the hidden columns of Hive is a Delta Lake table.
func (c *Cluster) locateDelta(ctx context.Context, remote *catalog.Remote) error {
	remote.Delta = nil
	err := c.Exec(ctx, "SELECT version FROM "+metadata(Quoted(remote.Table), "history")+" LIMIT 0")
	if Named(err, "TABLE_NOT_FOUND", "PERMISSION_DENIED") {
		connector, failure := c.Connector(ctx, remote.Table)
		if connector != deltaConnector {
			return failure
		}
	}
	if err == nil {
		remote.Delta = &catalog.DeltaVersion{}
	}
	return err
}

// deltaFiles lists the files of the newest version, and pins now to it.
//
// A deletion vector only grows, so the same count means the same rows, unless the table has been restored meanwhile.
// A file's Partition therefore names the last version that was a restore.
func (c *Cluster) deltaFiles(ctx context.Context, now, last *catalog.Snapshot) (catalog.Files, error) {
	remote := now.Remote
	rows, err := c.Rows(ctx, `SELECT max(version), max_by("timestamp", version), max(version) FILTER (WHERE operation = 'RESTORE') FROM `+
		metadata(Quoted(remote.Table), "history"))
	if err != nil {
		return nil, err
	} else if rows[0][0] == nil {
		return nil, fmt.Errorf("%s has no history, so its version cannot be told", remote.Table)
	}
	remote.Delta = &catalog.DeltaVersion{Number: cell[int64](rows[0][0]), Committed: cell[time.Time](rows[0][1]).UnixNano()}
	if *remote.Delta == *last.Remote.Delta && slices.Equal(now.Columns, last.Columns) {
		return slices.Clone(last.Files), nil
	}
	files, err := c.countFiles(ctx, remote, Text(fmt.Sprint("restored=", cell[int64](rows[0][2]))))
	if Named(err, "NOT_SUPPORTED") {
		return nil, fmt.Errorf("%s is a Delta Lake table, and its samples need it read at one version, but %w; "+
			"use a Trino that has FOR VERSION AS OF for Delta Lake, or add the table's folder without --trino", remote.Table, err)
	}
	return files, err
}
