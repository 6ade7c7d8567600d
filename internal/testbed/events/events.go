// Package events makes the synthetic table of the demo, the tests and the
// benchmarks, and the dashboard queries over it.
package events

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

var (
	// Macros defines the table function events(first, count, total).
	//go:embed events.sql
	Macros string
	//go:embed dashboard.sql
	dashboard string
)

const fileRows = 25_000_000

// Generate writes a table of so many rows as Parquet files in dir, keeping any
// that an earlier call finished. progress hears the share done.
func Generate(ctx context.Context, dir string, rows int64, progress func(done float64)) error {
	return Write(ctx, Macros, Parts(dir, "events", "events", rows), progress)
}

// A File is a Parquet file to make from a table function's call.
type File struct{ Path, Rows string }

// Parts divides a table of so many rows into files in dir. Its function takes the first row, the count and the total.
func Parts(dir, name, function string, rows int64) (files []File) {
	for first := int64(0); first < rows; first += fileRows {
		path := filepath.Join(dir, fmt.Sprintf("%s-%03d.parquet", name, first/fileRows))
		files = append(files, File{path, fmt.Sprintf("%s(%d, %d, %d)", function, first, min(fileRows, rows-first), rows)})
	}
	return files
}

// Write makes the files that do not exist, given some macros.
func Write(ctx context.Context, macros string, files []File, progress func(done float64)) error {
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	if err := engine.Exec(ctx, macros); err != nil {
		return err
	}
	for i, file := range files {
		if _, err := os.Stat(file.Path); err == nil {
			continue
		}
		draft := filepath.Join(filepath.Dir(file.Path), ".draft")
		if err := os.MkdirAll(filepath.Dir(draft), 0o777); err != nil {
			return err
		}
		sql := fmt.Sprintf("COPY (FROM %s) TO %s (FORMAT parquet)", file.Rows, duck.Text(draft))
		report := func(done float64) { progress((float64(i) + done) / float64(len(files))) }
		if err := engine.ExecWithProgress(ctx, sql, report); err != nil {
			return err
		}
		if err := os.Rename(draft, file.Path); err != nil {
			return err
		}
	}
	return nil
}

// A Template is a dashboard query with holes for literals.
type Template string

// Dashboard lists the suite's queries, over a table named events.
func Dashboard() []Template {
	var templates []Template
	for line := range strings.Lines(dashboard) {
		if strings.HasPrefix(line, "SELECT") {
			templates = append(templates, Template(strings.TrimRight(line, ";\n")))
		}
	}
	return templates
}

// Fill draws fresh literals. Values of columns follow the table's own
// distribution, as if taken from a random row.
func (t Template) Fill(rng *rand.Rand) string {
	city := int(math.Pow(2000, rng.Float64()))
	systems := []string{"android", "ios", "windows", "mac", "linux", "tv", "console"}
	return strings.NewReplacer(
		"{day}", time.Date(2026, 1, 1+rng.IntN(181), 0, 0, 0, 0, time.UTC).Format("DATE '2006-01-02'"),
		"{os}", duck.Text(systems[int(7*math.Pow(rng.Float64(), 2))]),
		"{cdn}", fmt.Sprintf("'cdn_%d'", rng.IntN(8)),
		"{country}", fmt.Sprintf("'country_%d'", city%40),
		"{city}", fmt.Sprintf("'city_%d'", city),
		"{ms}", fmt.Sprint(80+rng.IntN(81)),
	).Replace(string(t))
}
