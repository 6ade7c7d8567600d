package trino

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// metadata is the SQL for one of the tables in which Iceberg describes a table, which is named in SQL.
func metadata(table, kind string) string { return table[:len(table)-1] + "$" + kind + `"` }

// currentSnapshot is 0 for a table that has never been written to.
func (c *Cluster) currentSnapshot(ctx context.Context, remote *catalog.Remote) (int64, error) {
	rows, err := c.Rows(ctx, "SELECT snapshot_id FROM "+metadata(Quoted(remote.Table), "refs")+" WHERE name = 'main'")
	if len(rows) == 0 {
		return 0, err
	}
	return cell[int64](rows[0][0]), nil
}

// icebergFiles lists the data files of the current snapshot, and pins now to it.
//
// A data file never changes, but delete files can hide its rows. Along one line of
// snapshots they only hide more, so the same count means the same rows. Such a
// file's Stamp.Modified is therefore the snapshot in which its count was first seen.
func (c *Cluster) icebergFiles(ctx context.Context, now, last *catalog.Snapshot) (catalog.Files, error) {
	remote := now.Remote
	current, err := c.currentSnapshot(ctx, remote)
	remote.Snapshot = current
	if err != nil || current == 0 {
		return nil, err
	}
	if current == last.Remote.Snapshot && slices.Equal(now.Columns, last.Columns) {
		return slices.Clone(last.Files), nil
	}
	rows, err := c.Rows(ctx,
		"SELECT file_path, file_size_in_bytes, record_count FROM "+metadata(Quoted(remote.Table), "files")+" WHERE content = 0")
	if err != nil {
		return nil, err
	}
	files := make(catalog.Files, len(rows))
	for i, row := range rows {
		files[i] = catalog.File{Path: cell[string](row[0]), Stamp: catalog.Stamp{Size: cell[int64](row[1])}, Rows: cell[int64](row[2])}
	}
	line, complete, err := c.lineage(ctx, remote)
	if err == nil && !complete {
		files, err = c.recount(ctx, remote, files, line, slices.Concat(last.Files, now.Table.Files))
	}
	if err != nil {
		return nil, err
	}

	// A snapshot keeps the columns of its time. Until the first write after they change, there is none to pin.
	err = c.Exec(ctx, Whole(now)+" LIMIT 0")
	if Named(err, "COLUMN_NOT_FOUND") {
		remote.Snapshot, err = 0, nil
	}
	return files, err
}

// lineage gives the pinned snapshot and those that it descends from. complete says
// that it is still the current one and has no delete files, so that the list of
// files read since it was pinned says all there is to know.
func (c *Cluster) lineage(ctx context.Context, remote *catalog.Remote) (line map[int64]bool, complete bool, err error) {
	rows, err := c.Rows(ctx, "SELECT snapshot_id, parent_id, element_at(summary, 'total-delete-files') = '0' "+
		"AND snapshot_id IN (SELECT snapshot_id FROM "+
		metadata(Quoted(remote.Table), "refs")+" WHERE name = 'main') FROM "+metadata(Quoted(remote.Table), "snapshots"))
	parents := map[int64]int64{}
	for _, row := range rows {
		id := cell[int64](row[0])
		parents[id] = cell[int64](row[1])
		complete = complete || id == remote.Snapshot && row[2] == true
	}
	line = map[int64]bool{}
	for id := remote.Snapshot; id != 0 && !line[id]; id = parents[id] {
		line[id] = true
	}
	return line, complete, err
}

// recount gives the files with the rows that the pinned snapshot shows of them.
func (c *Cluster) recount(
	ctx context.Context, remote *catalog.Remote, listed catalog.Files, line map[int64]bool, earlier catalog.Files,
) (files catalog.Files, err error) {
	rows, err := c.Rows(ctx, `SELECT "$path", count(*) FROM `+pinned(remote)+" GROUP BY 1")
	written := listed.ByPath()
	seen := slices.DeleteFunc(earlier, func(f catalog.File) bool { return !line[f.Stamp.Modified] })
	since := map[catalog.File]int64{}
	for _, f := range seen {
		since[catalog.File{Path: f.Path, Rows: f.Rows}] = f.Stamp.Modified
	}
	for _, row := range rows {
		file, found := written[cell[string](row[0])]
		if !found {
			return nil, fmt.Errorf("%s was rewritten while its files were being listed; try again", remote.Table)
		}
		if shown := cell[int64](row[1]); shown != file.Rows {
			file.Rows, file.Stamp.Modified = shown, remote.Snapshot
			if first, known := since[catalog.File{Path: file.Path, Rows: shown}]; known {
				file.Stamp.Modified = first
			}
		}
		files = append(files, file)
	}
	return files, err
}
