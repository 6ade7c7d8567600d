package sample

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// overlapSQL gives the Overlaps of the columns of one type.
const overlapSQL = `(
	WITH zones AS (SELECT name, n, TRY_CAST(lo AS %[1]s) AS lo, TRY_CAST(hi AS %[1]s) AS hi FROM footers WHERE name IN (%[2]s))
	SELECT name, avg(coalesce(a.lo BETWEEN b.lo AND b.hi, true)::INTEGER) AS overlap
	FROM zones a JOIN zones b USING (name) WHERE a.n <> b.n GROUP BY name HAVING overlap < 0.5)`

// findOverlaps reads some row groups' ranges from the footers of a few files. They only guide a choice, so a failure leaves none.
func (b *Builder) findOverlaps(ctx context.Context) {
	const mostFiles, enoughRows, mostGroups = 8, 4 << 20, 64
	b.Samples.Overlaps = map[string]float64{}
	var paths, queries []string
	for i, rows := 0, int64(0); i < len(b.Files) && rows < enoughRows; i += (len(b.Files) + mostFiles - 1) / mostFiles {
		paths, rows = append(paths, b.Files[i].Path), rows+b.Files[i].Rows
	}
	names := map[duck.Type][]string{}
	for _, column := range b.Samples.Columns {
		if column.Type.Native() {
			names[column.Type] = append(names[column.Type], duck.Text(column.Name))
		}
	}
	for _, t := range slices.Sorted(maps.Keys(names)) {
		queries = append(queries, fmt.Sprintf(overlapSQL, t, strings.Join(names[t], ", ")))
	}
	if !b.Site.Traits().Sealed || slices.ContainsFunc(paths, catalog.IsURL) {
		return
	}
	found, _ := b.Engine.Rows(ctx, fmt.Sprintf(`WITH footers AS MATERIALIZED (
		SELECT path_in_schema AS name, stats_min_value AS lo, stats_max_value AS hi,
			row_number() OVER (PARTITION BY name ORDER BY hash(row_group_id), file_name) AS n
		FROM parquet_metadata(%s) QUALIFY n <= %d) %s`, duck.Paths(paths...), mostGroups, strings.Join(queries, " UNION ALL ")))
	for _, row := range found {
		name, _ := row[0].(string)
		b.Samples.Overlaps[name], _ = row[1].(float64)
	}
}
