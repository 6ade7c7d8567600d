package trino

import (
	"context"
	"strings"
)

// The names of connectors.
const (
	HiveConnector    = "hive"
	IcebergConnector = "iceberg"
	deltaConnector   = "delta_lake"
)

// Connector names that of the catalog which has a table or a schema. It is blank if there is no such catalog.
func (c *Cluster) Connector(ctx context.Context, name string) (string, error) {
	rows, err := c.Rows(ctx, "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = "+Text(CatalogOf(name)))
	if len(rows) == 0 {
		return "", err
	}
	return strings.ReplaceAll(cell[string](rows[0][0]), "-", "_"), nil
}

// Bytes is the size of the data files of a table, which is named in SQL. Iceberg has no hidden column for that.
func (c *Cluster) Bytes(ctx context.Context, table string) (int64, error) {
	rows, err := c.Rows(ctx, `SELECT sum(size) FROM (SELECT DISTINCT "$path", "$file_size" AS size FROM `+table+")")
	if Named(err, "COLUMN_NOT_FOUND") {
		rows, err = c.Rows(ctx, "SELECT sum(file_size_in_bytes) FROM "+metadata(table, "files"))
	}
	if err != nil {
		return 0, err
	}
	return cell[int64](rows[0][0]), nil
}
