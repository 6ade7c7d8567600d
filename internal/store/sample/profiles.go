package sample

import (
	"context"
	"fmt"
	"math"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// ProfileKeys finds the most rows of a relation that agree in some keys. A row
// with a NULL among them equals no other, and is not counted.
func (b *Builder) ProfileKeys(ctx context.Context, relation string, keys []*syntax.Expr) (*catalog.Profile, error) {
	complete := []*syntax.Expr{syntax.True}
	for _, key := range keys {
		complete = append(complete, key.Present())
	}
	rows, err := b.Site.Rows(ctx, fmt.Sprintf("SELECT max(n) FILTER (complete), bool_or(NOT complete), avg(n) FILTER (complete) FROM (SELECT %s AS complete, count(*) AS n FROM %s %s)",
		syntax.All(complete...), relation, syntax.New(syntax.List, "GROUP BY ", keys...)))
	if err != nil {
		return nil, err
	}
	usual, _ := rows[0][2].(float64)
	return &catalog.Profile{Repeats: integer(rows[0][0]), Nulls: rows[0][1] == true, Usual: usual}, nil
}

// ProfileColumn counts the values of a relation's column roughly, and spans them if they are numbers.
func (b *Builder) ProfileColumn(ctx context.Context, relation string, column duck.Column) (*catalog.Profile, error) {
	name, number := duck.Name(column.Name), "NULL"
	if column.Type.Numeric() {
		number = name
	}
	rows, err := b.Site.Rows(ctx, fmt.Sprintf("SELECT approx_count_distinct(%s), min(%s)::DOUBLE, max(%[2]s)::DOUBLE FROM %s", name, number, relation))
	if err != nil {
		return nil, err
	}
	profile := &catalog.Profile{Distinct: integer(rows[0][0])}
	lo, present := rows[0][1].(float64)
	hi, _ := rows[0][2].(float64)
	profile.Unbounded = !finite(lo, hi)
	if present && !profile.Unbounded {
		profile.Range = &[2]float64{lo, hi}
	}
	return profile, nil
}

// finite reports whether the least and the greatest of some numbers are. DuckDB ranks NaN above all.
func finite(lo, hi float64) bool { return !math.IsNaN(hi) && !math.IsInf(lo, 0) && !math.IsInf(hi, 0) }
