// Package rides makes the tables of a taxi service, and has questions about them.
package rides

import (
	"context"
	_ "embed" // for the SQL
	"path/filepath"

	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/testbed/shop"
)

var (
	//go:embed rides.sql
	macros string
	//go:embed questions.sql
	questions string
)

// Tables names the tables that Generate makes.
var Tables = []string{"rides", "zones", "drivers"}

// Generate writes each table in a folder of its name in dir, keeping any files that an earlier call finished.
func Generate(ctx context.Context, dir string, rows int64) error {
	files := events.Parts(filepath.Join(dir, "rides"), "rides", "make_rides", rows)
	for _, name := range Tables[1:] {
		files = append(files, events.File{Path: filepath.Join(dir, name, name+".parquet"), Rows: "make_" + name + "()"})
	}
	return events.Write(ctx, macros, files, func(float64) {})
}

// Questions lists the queries.
func Questions() []shop.Template { return shop.ReadSuite(questions) }
