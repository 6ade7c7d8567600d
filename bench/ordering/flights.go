package main

import (
	"context"
	"fmt"
	"math"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// carriers reads a column of the flights file, with a group for each carrier.
func carriers(file, column string) (table, error) {
	engine := duck.Open(duck.Config{Threads: 1})
	defer engine.Close()
	rows, err := engine.Rows(context.Background(), fmt.Sprintf(
		`SELECT dense_rank() OVER (ORDER BY carrier)::DOUBLE, x, count(*)::DOUBLE
		FROM (SELECT carrier, %s::DOUBLE AS x FROM read_parquet(%s)) WHERE x IS NOT NULL GROUP BY carrier, x ORDER BY 1, 2`,
		duck.Name(column), duck.Paths(file)))
	if err != nil {
		return table{}, fmt.Errorf("reading %s of %s: %w", column, file, err)
	}
	t := table{lo: math.Inf(1), hi: math.Inf(-1)}
	for _, row := range rows {
		if int(row[0].(float64)) > len(t.groups) {
			t.groups = append(t.groups, population{})
		}
		p, value, n := &t.groups[len(t.groups)-1], row[1].(float64), row[2].(float64)
		p.values = append(p.values, value)
		p.counts = append(p.counts, int64(n))
		p.size += n
		t.lo, t.hi = min(t.lo, value), max(t.hi, value)
	}
	return t, nil
}

// scaled is a table of the same shape with about so many rows.
func (t table) scaled(rows float64) table {
	larger := table{lo: t.lo, hi: t.hi}
	for _, p := range t.groups {
		weights := make([]float64, len(p.counts))
		for i, n := range p.counts {
			weights[i] = float64(n)
		}
		larger.groups = append(larger.groups, newPopulation(p.values, weights, p.size*rows/t.rows()))
	}
	return larger
}
