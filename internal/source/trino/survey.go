package trino

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// Locate checks that the cluster can list the files of a table, and finds out how.
func (c *Cluster) Locate(ctx context.Context, remote *catalog.Remote) error {
	err := c.Exec(ctx, `SELECT "$path", "$file_size" FROM `+Quoted(remote.Table)+" LIMIT 0")
	remote.Iceberg = Named(err, "COLUMN_NOT_FOUND")
	if remote.Iceberg {
		_, err = c.currentSnapshot(ctx, remote)
		if Named(err, "TABLE_NOT_FOUND", "NOT_SUPPORTED") {
			return unlisted(remote)
		}
	} else if err == nil {
		return c.locateDelta(ctx, remote)
	}
	return err
}

func unlisted(remote *catalog.Remote) error {
	return fmt.Errorf("the files of %s cannot be listed, so changes to it could not be seen; "+
		"name a Hive, Iceberg or Delta Lake table, and not a view", remote.Table)
}

// Survey compares a table with its files as they are now. It returns previous,
// which may be nil, if that is still true.
func (c *Cluster) Survey(ctx context.Context, table *catalog.Table, previous *catalog.Snapshot) (*catalog.Snapshot, error) {
	s, err := c.schema(ctx, Quoted(table.Remote.Table))
	if err != nil {
		return nil, err
	}
	now := &catalog.Snapshot{Table: table, Remote: new(*table.Remote), Columns: s.columns}
	now.Remote.Padded, now.Remote.Unread = s.padded, s.unread
	last := cmp.Or(previous, &catalog.Snapshot{Remote: table.Remote, Columns: table.Columns, Files: table.Files})

	var listed catalog.Files
	switch {
	case table.Remote.Iceberg:
		listed, err = c.icebergFiles(ctx, now, last)
	case table.Remote.Delta != nil:
		listed, err = c.deltaFiles(ctx, now, last)
	case s.partitioned:
		listed, err = c.countFiles(ctx, table.Remote, `"$partition"`)
	default:
		listed, err = c.countFiles(ctx, table.Remote, "''")
	}
	if err != nil {
		return nil, err
	}
	compare(now, listed)
	if previous != nil && previous.Table == table && reflect.DeepEqual(previous.Remote, now.Remote) &&
		slices.Equal(previous.Columns, now.Columns) && previous.Version() == now.Version() {
		return previous, nil
	}
	return now, nil
}

// compare sorts the files listed into known and fresh, and finds those that are gone.
func compare(now *catalog.Snapshot, listed catalog.Files) {
	recorded := now.Table.Files.ByPath()
	slices.SortFunc(listed, func(a, b catalog.File) int { return strings.Compare(a.Path, b.Path) })
	// A change of columns changes what every file shows: one that is added may have been in them all along.
	layout := catalog.LayoutOf(now.Columns)
	for _, file := range listed {
		old, found := recorded[file.Path]
		delete(recorded, file.Path)
		file.ID, file.Bytes, file.Layout, file.Columns = 0, file.Stamp.Size, layout, &now.Columns
		file.Stamp.Changed = int64(xxhash.Sum64String(fmt.Sprint(layout, file.Rows, file.Partition)))
		if found && old.Stamp == file.Stamp {
			now.Known = append(now.Known, old)
			now.Files = append(now.Files, old)
		} else {
			now.Fresh = append(now.Fresh, file)
			now.Files = append(now.Files, file)
		}
	}
	for _, file := range now.Table.Files {
		if _, gone := recorded[file.Path]; gone {
			now.Gone = append(now.Gone, file)
		}
	}
}

// countFiles lists the files that have rows, given SQL for their partitions. It reads no column, so of a columnar file only the footer.
func (c *Cluster) countFiles(ctx context.Context, remote *catalog.Remote, partition string) (files catalog.Files, err error) {
	rows, err := c.Rows(ctx, `SELECT "$path", "$file_size", "$file_modified_time", `+
		partition+", count(*) FROM "+pinned(remote)+" GROUP BY 1, 2, 3, 4")
	if Named(err, "COLUMN_NOT_FOUND") {
		return nil, unlisted(remote)
	}
	for _, row := range rows {
		stamp := catalog.Stamp{Size: cell[int64](row[1]), Modified: cell[time.Time](row[2]).UnixNano()}
		files = append(files,
			catalog.File{Path: cell[string](row[0]), Stamp: stamp, Partition: cell[string](row[3]), Rows: cell[int64](row[4])})
	}
	if len(files.ByPath()) < len(files) {
		return nil, fmt.Errorf("partitions of %s share a file, so Ballpark cannot tell their rows apart", remote.Table)
	}
	return files, err
}

// cell is a value of a known type, or its zero for NULL.
func cell[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// Register records a table's files as they are now, giving ids to the new ones.
// In the snapshot that it returns, all are known.
func (c *Cluster) Register(ctx context.Context, table *catalog.Table) (*catalog.Snapshot, error) {
	if err := c.Locate(ctx, table.Remote); err != nil {
		return nil, err
	}
	now, err := c.Survey(ctx, table, nil)
	if err != nil {
		return nil, err
	}
	table.Record(now)
	return table.Recorded(), nil
}

// Unchanged reports an error if a file that Register recorded may have shown other rows since.
func (c *Cluster) Unchanged(ctx context.Context, table *catalog.Table) error {
	if _, pinned := table.Remote.Version(); pinned {
		return nil
	}
	now, err := c.Survey(ctx, table, nil)
	if err == nil && len(now.Known) < len(table.Files) {
		return fmt.Errorf("files of %s were replaced or removed while it was being read; try again when that is finished",
			table.Remote.Table)
	}
	return err
}
