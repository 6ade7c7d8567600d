package trino

import "context"

// Bytes is the size of the data files of a table, which is named in SQL.
func (c *Cluster) Bytes(ctx context.Context, table string, iceberg bool) (int64, error) {
	sizes := `(SELECT DISTINCT "$path", "$file_size" AS size FROM ` + table + ")"
	if iceberg {
		sizes = "(SELECT file_size_in_bytes AS size FROM " + metadata(table, "files") + ")"
	}
	rows, err := c.Rows(ctx, "SELECT sum(size) FROM "+sizes)
	if err != nil {
		return 0, err
	}
	return cell[int64](rows[0][0]), nil
}
