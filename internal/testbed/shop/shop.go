// Package shop makes the tables of a shop, and has the queries that analysts ask of them.
package shop

import (
	"context"
	_ "embed" // for the SQL
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/testbed/events"
)

var (
	//go:embed shop.sql
	macros string
	//go:embed analyst.sql
	analyst string
	//go:embed others.sql
	others string
)

// Tables names the tables that Generate makes.
var Tables = []string{"sales", "customers", "products", "stores"}

// Generate writes each table in a folder of its name in dir, keeping any files that an earlier call finished.
func Generate(ctx context.Context, dir string, rows int64) error {
	files := events.Parts(filepath.Join(dir, "sales"), "sales", "make_sales", rows)
	dimensions := map[string]string{
		"customers": fmt.Sprintf("make_customers(%d)", rows), "products": "make_products()", "stores": "make_stores()",
	}
	for name, query := range dimensions {
		files = append(files, events.File{Path: filepath.Join(dir, name, name+".parquet"), Rows: query})
	}
	return events.Write(ctx, macros, files, func(float64) {})
}

// A Template is a query with holes for literals, and the number of its section, from 1.
type Template struct {
	SQL     string
	Section int
}

// Analyst lists the queries of the analyst suite.
func Analyst() []Template { return ReadSuite(analyst) }

// Others lists more queries, on the columns that the suite's first four sections use.
func Others() []Template { return ReadSuite(others) }

// ReadSuite reads one query from each line. Blank lines part the sections, of which the first is a heading.
func ReadSuite(text string) (templates []Template) {
	for section, paragraph := range strings.Split(text, "\n\n") {
		for line := range strings.Lines(paragraph) {
			if !strings.HasPrefix(line, "--") {
				templates = append(templates, Template{strings.TrimRight(line, ";\n"), section})
			}
		}
	}
	return templates
}

// Fills gives the query with each of its five literals, in a random order.
func (t Template) Fills(rng *rand.Rand) (queries []string) {
	for _, n := range rng.Perm(5) {
		queries = append(queries, strings.ReplaceAll(t.SQL, "{n}", strconv.Itoa(n+1)))
	}
	return queries
}
