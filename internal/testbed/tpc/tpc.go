// Package tpc makes the tables and queries of TPC-H and TPC-DS for the tests and
// the benchmarks, with the generators that DuckDB has built in.
package tpc

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Suite is one of the two benchmarks.
type Suite string

// The suites.
const (
	H  Suite = "tpch"
	DS Suite = "tpcds"
)

// Generate writes each table as Parquet files in a folder of its name in dir,
// unless an earlier call has, and lists the tables.
func (s Suite) Generate(ctx context.Context, dir string, scale float64) ([]string, error) {
	if _, err := os.Stat(dir); err != nil {
		draft, parts := dir+".draft", 1
		if s == H { // it can be made a part at a time, which bounds the memory
			parts = int(math.Ceil(scale))
		}
		for part := range parts {
			call := fmt.Sprintf("CALL dsdgen(sf = %g)", scale)
			if s == H {
				call = fmt.Sprintf("CALL dbgen(sf = %g, children = %d, step = %d)", scale, parts, part)
			}
			if err := export(ctx, call, draft, part); err != nil {
				return nil, err
			}
		}
		if err := os.Rename(draft, dir); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(dir)
	tables := make([]string, len(entries))
	for i, entry := range entries {
		tables[i] = entry.Name()
	}
	return tables, err
}

func export(ctx context.Context, call, dir string, part int) error {
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	tables, err := engine.Rows(ctx, call+"; SELECT table_name FROM duckdb_tables() WHERE estimated_size > 0")
	for _, row := range tables {
		table, _ := row[0].(string)
		if err := os.MkdirAll(filepath.Join(dir, table), 0o777); err != nil {
			return err
		}
		file := duck.Text(filepath.Join(dir, table, fmt.Sprint(part, ".parquet")))
		if err := engine.Exec(ctx, fmt.Sprintf("COPY %s TO %s", duck.Name(table), file)); err != nil {
			return err
		}
	}
	return err
}

// Expose gives an engine a view of each table in dir.
func Expose(ctx context.Context, engine *duck.Engine, dir string, tables []string) error {
	for _, table := range tables {
		files := duck.Text(filepath.Join(dir, table, "*.parquet"))
		if err := engine.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE VIEW %s AS FROM read_parquet(%s)", duck.Name(table), files)); err != nil {
			return err
		}
	}
	return nil
}

// Queries lists the suite's queries in order, as DuckDB ships them.
func (s Suite) Queries(ctx context.Context, engine *duck.Engine) ([]string, error) {
	rows, err := engine.Rows(ctx, "SELECT query FROM "+string(s)+"_queries() ORDER BY query_nr")
	queries := make([]string, len(rows))
	for i, row := range rows {
		queries[i], _ = row[0].(string)
	}
	return queries, err
}
