package summarize

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// stored reports whether every file of the table has a column just as the table shows it.
func (j *job) stored(c *column) bool {
	return c.Type.Native() && !slices.ContainsFunc(j.table.Files, func(file catalog.File) bool {
		own, _ := catalog.FindColumn(*file.Columns, c.Name)
		return own != c.Column || catalog.IsURL(file.Path)
	})
}

// footerSQL gives what the footers say of the columns of one type: their NULLs and their extremes, each only if every
// row group states it. A writer may cut a long value short, so one of bytes counts only if it is said to be whole.
const footerSQL = `
	SELECT name, if(count(nulls) = count(*), sum(nulls)::BIGINT, NULL),
		bool_and(coalesce(nulls = size OR whole AND least IS NOT NULL AND greatest IS NOT NULL, false)),
		min(least)::VARCHAR, max(greatest)::VARCHAR
	FROM (SELECT * REPLACE (TRY_CAST(least AS %[1]s) AS least, TRY_CAST(greatest AS %[1]s) AS greatest) FROM footers WHERE name IN (%[2]s))
	GROUP BY name HAVING sum(size) = %[3]d`

// readFooters takes what it can from those of a table's files. Whatever it leaves is read from the rows.
func (j *job) readFooters(ctx context.Context) error {
	if j.table.Snapshot == nil || j.table.Table.Lake != nil { // whose log may rename columns and delete rows
		return nil
	}
	j.rows = j.table.Files.Rows()
	byName, names := map[any]*column{}, map[duck.Type][]string{}
	for _, c := range j.columns {
		if j.stored(c) {
			byName[c.Name], names[c.Type] = c, append(names[c.Type], duck.Text(c.Name))
		}
	}
	var paths, queries []string
	for _, file := range j.table.Files {
		paths = append(paths, file.Path)
	}
	for _, t := range slices.Sorted(maps.Keys(names)) {
		queries = append(queries, fmt.Sprintf(footerSQL, t, strings.Join(names[t], ", "), j.rows))
	}
	if queries == nil {
		return nil
	}
	rows, _ := j.executor.Engine.Rows(ctx, `WITH footers AS MATERIALIZED (
		SELECT path_in_schema AS name, row_group_num_rows AS size, stats_null_count AS nulls, stats_min_value AS least,
			stats_max_value AS greatest, coalesce(min_is_exact AND max_is_exact, type IN ('BOOLEAN', 'INT32', 'INT64')) AS whole
		FROM parquet_metadata(`+duck.Paths(paths...)+`))`+strings.Join(queries, " UNION ALL "))
	for _, row := range rows {
		c := byName[row[0]]
		if nulls, stated := row[1].(int64); stated {
			c.present, c.counted = j.rows-nulls, true
		}
		if row[2] == true && !c.Type.Floating() { // whose footers may leave out NaN
			c.setExtremes(row[3], row[4])
		}
	}
	return ctx.Err()
}
