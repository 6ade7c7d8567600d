package trino

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// Describe lists the columns of a table.
func (c *Cluster) Describe(ctx context.Context, table string) ([]duck.Column, error) {
	s, err := c.schema(ctx, table)
	return s.columns, err
}
