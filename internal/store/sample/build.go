// Package sample builds what is derived from a table: its samples, the ranges
// of its values, and its censuses.
//
// Every row has a permanent random key u in (0, 1) and a class c. The sample of
// step s is the rows with u <= 2^(c - s/8), so samples nest, and a query that
// reads on rereads nothing. The class grows with a row's distance from the
// centre of any numeric column: ordinary rows are a uniform sample, and extreme
// ones are read early and in full. In a stratified family it also grows as the
// row's stratum gets smaller. All those families share u. A keyed family instead
// takes u from the value of a column.
//
// All the work is SQL that streams or spills, so memory does not grow with the table.
package sample

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
)

// The reasons why a readable table may get no samples.
var (
	ErrBudget = errors.New("the budget is too small to hold a sample")
	ErrTypes  = errors.New("a column has a type that a sample file cannot keep")
)

// A Builder derives things from some files of a table.
type Builder struct {
	// Engine works on this machine. Site has the table and its samples.
	Engine *duck.Engine
	Site   site.Site
	// Samples is what the builder changes. It must have its Columns.
	Samples *catalog.Samples
	Seed    uint64
	Files   catalog.Files
	// Expected, if it is more than the files have, is the rows that Begin shapes the samples for. Refresh adds the rest.
	Expected int64
	// Joins lets ranges and censuses use joined columns.
	Joins join.List
	// Budget caps the bytes of everything derived.
	Budget int64
	// Dir receives the derived files.
	Dir string
	// Progress, if set, hears how far each stage has come, from 0 to 1.
	Progress func(stage string, done float64)
}

// pilotRows is about how many ordinary rows the base family's first sample holds.
const pilotRows = 8192

// Begin chooses the tails, and finds the ranges and censuses of all the files.
// Arrange then writes the samples.
func (b *Builder) Begin(ctx context.Context) error {
	expected := max(b.Expected, b.Files.Rows())
	rows := float64(expected)
	affordable := rows * min(1, float64(b.Budget)/float64(b.Files.Bytes()))
	if affordable < 64 {
		return ErrBudget
	}
	pilot := catalog.Step(math.Ceil(math.Log2(rows/min(pilotRows, affordable/32)))) * catalog.StepsPerLevel
	s := b.Samples
	s.Built, s.Changed = expected, b.Files.Rows()-expected
	s.Distinct, s.Families = map[string]int64{}, []*catalog.Family{{Name: catalog.BaseName, Pilot: pilot, Deepest: pilot + 1}}

	b.findOverlaps(ctx)
	if err := b.profile(ctx, s.Columns); err != nil {
		return err
	}
	var err error
	if s.Classes, err = b.Measure(ctx, b.tailColumns()...); err != nil {
		return err
	}
	return b.takeCensuses(ctx)
}

// on is the builder for other files.
func (b *Builder) on(files catalog.Files) *Builder {
	other := *b
	other.Files = files
	return &other
}

func (b *Builder) tailColumns() []string {
	names := make([]string, len(b.Samples.Tails))
	for i, tail := range b.Samples.Tails {
		names[i] = duck.Name(tail.Column)
	}
	return names
}

func quoted(columns []duck.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = duck.Name(column.Name)
	}
	return names
}

var (
	fileColumn    = duck.Name(catalog.FileColumn)
	rowColumn     = duck.Name(catalog.RowColumn)
	classColumn   = duck.Name(catalog.ClassColumn)
	stepColumn    = duck.Name(catalog.StepColumn)
	stratumColumn = duck.Name(catalog.StratumColumn)
	countColumn   = duck.Name(catalog.CountColumn)
)

func names(columns []string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = duck.Name(name)
	}
	return strings.Join(quoted, ", ")
}

// source is the files' rows, each with the id of its file and its number there.
func (b *Builder) source() string { return b.Site.Source(b.Files, b.Samples.Columns) }

// Independent streams of random keys.
const (
	sampleKeys = iota
	probeKeys
	valueKeys
)

// key is SQL for a row's random number in a stream.
func (b *Builder) key(stream uint64) string {
	return b.Site.Random(rand.NewPCG(b.Seed, stream).Uint64())
}

// report says that a stage of the build has begun.
func (b *Builder) report(stage string) {
	if b.Progress != nil {
		b.Progress(stage, 0)
	}
}

var newFile = site.Local{}.NewFile

func (b *Builder) path(file string) string { return filepath.Join(b.Dir, file) }

// write stores an output at a site, as a stage of the build.
func (b *Builder) write(ctx context.Context, at site.Site, stage string, output site.Output) (*site.Written, error) {
	// A row group is built in memory, so a wide table gets short ones.
	output.GroupRows = min(cmp.Or(output.GroupRows, 1<<17), max(2048, 4<<20/int64(len(b.Samples.Columns))))
	b.report(stage)
	if b.Progress != nil {
		output.Progress = func(done float64) { b.Progress(stage, done) }
	}
	return at.Write(ctx, b.Dir, output)
}

// keep stores a query of this machine's in a file here, and gives its size and checksum.
func (b *Builder) keep(ctx context.Context, stage, query, file string) (int64, catalog.Checksum, error) {
	written, err := b.write(ctx, site.Local{Engine: b.Engine}, stage, site.Output{File: file, Query: query})
	if err != nil {
		return 0, "", err
	}
	return written.Bytes, written.Sum, nil
}

func integer(value any) int64 {
	n, _ := value.(int64)
	return n
}
