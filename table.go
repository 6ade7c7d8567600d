package ballpark

import (
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"strings"
	"unicode"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
)

// A Table describes a table as it was last added to or refreshed.
type Table struct {
	Name    string
	Columns []Column
	Files   int
	Rows    int64
	// Bytes is the size of its Parquet files.
	Bytes int64
	// SampleRows and SampleBytes measure what was derived from them.
	SampleRows, SampleBytes int64
	Samples                 []Sample
	// Notes, from Add and Refresh, say how text was read and what was passed over.
	Notes []string
}

// A Progress hears how far each stage of some upkeep has come, from 0 to 1.
type Progress func(stage string, done float64)

// TextOptions settle what a CSV, TSV or JSON Lines file leaves open.
type TextOptions = convert.Options

// The choices of TextOptions.TotalRow.
const (
	KeepTotal = convert.KeepTotal
	SkipTotal = convert.SkipTotal
)

// Gone says what Add and Refresh do about files that are no longer there. A text file's copy may be the
// last of its rows, so by default they fail with an Undecided. A source that has lost all its
// Parquet files fails with anything but ForgetGone.
type Gone = ingest.Gone

// The choices of Gone.
const (
	KeepGone   = ingest.KeepGone   // the rows of such text files stay for good
	ForgetGone = ingest.ForgetGone // they are removed, and so are the sources that are missing
	DeferGone  = ingest.DeferGone  // they stay until a later Add or Refresh decides
)

// An Undecided is the cause of an Error that asks for a choice of Gone.
type Undecided = ingest.Undecided

func checkGone(gone Gone) error {
	if gone == ingest.AskGone || gone == KeepGone || gone == ForgetGone || gone == DeferGone {
		return nil
	}
	return errorf(CodeArgument, "%q is not KeepGone, ForgetGone or DeferGone", gone)
}

// AddOptions tune Add. For a table that exists, an option left out keeps its value.
type AddOptions struct {
	// Budget caps the samples' bytes as a share of the table's Parquet bytes. The
	// default is 0.2, and no samples for a table of under a million rows.
	Budget float64
	// Seed fixes the random keys. The default is a random one.
	Seed *uint64
	// Text is for the paths of this call. Each path keeps its own, until ResetText clears them.
	Text      TextOptions
	ResetText bool
	Gone      Gone
	// Input is read to its end for the path "-". Its rows stay for good.
	Input io.Reader
	// Trino names a table on a cluster, to be added in place of paths.
	Trino    Trino
	Progress Progress
}

func checkBudget(share float64) error {
	if share >= 0 && share <= 10 {
		return nil
	}
	return errorf(CodeArgument, "the budget must be between 0%% and 1000%% of the table's size")
}

func checkName(kind, name string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if name == "" || len(name) > 255 || strings.ContainsFunc(name, unprintable) {
		return errorf(CodeArgument, "%q is not a %s name: it needs 1 to 255 bytes of printable text", name, kind)
	}
	return nil
}

// Add registers files, folders and globs as a table, or adds them to one, and
// samples them. Parquet files stay where they are and are never written to; text
// files are converted. A path may be an s3:// or https:// URL, or the folder of a Delta or
// an Iceberg table. If Add fails, the store is as it was, except that a table in object
// storage which is larger than the cache keeps the portions that were finished.
func (db *DB) Add(ctx context.Context, name string, paths []string, options AddOptions) (*Table, error) {
	if err := checkName("table", name); err != nil {
		return nil, err
	}
	if len(paths) == 0 && options.Trino == (Trino{}) {
		return nil, errorf(CodeArgument, "name at least one file, folder or glob to add to %s", name)
	}
	if err := cmp.Or(checkBudget(options.Budget), checkGone(options.Gone)); err != nil {
		return nil, err
	}
	remote, err := options.Trino.remote(paths)
	if err != nil {
		return nil, public(err, CodeArgument)
	}
	addition := &ingest.Addition{Text: options.Text, Reset: options.ResetText, Gone: options.Gone, Input: options.Input}
	if err := addition.Prepare(ctx, paths); err != nil {
		return nil, public(err, CodeFile)
	}
	return db.edited(db.keeper.Add(ctx, upkeep.Addition{
		Table: &catalog.Table{Name: name, Remote: remote}, Files: addition,
		Budget: options.Budget, Seed: options.Seed, LocalRows: options.Trino.LocalRows,
	}, upkeep.Progress(options.Progress)))
}

// edited describes the table that some upkeep has left.
func (db *DB) edited(result upkeep.Result, err error) (*Table, error) {
	if err != nil {
		return nil, public(err, CodeFile)
	}
	table := db.describe(result.Table)
	table.Notes = result.Notes
	return &table, nil
}

// RefreshOptions steer Refresh.
type RefreshOptions struct {
	// Rebuild samples every file again with new random keys, or those of Seed.
	Rebuild  bool
	Seed     *uint64
	Gone     Gone
	Progress Progress
}

// Refresh samples the files of a table that are new or changed, and forgets the Parquet
// files that are gone. Queries carry on meanwhile, from this process and from others.
func (db *DB) Refresh(ctx context.Context, name string, options RefreshOptions) (*Table, error) {
	if err := checkGone(options.Gone); err != nil {
		return nil, err
	}
	var seed *uint64
	if options.Rebuild {
		seed = cmp.Or(options.Seed, new(rand.Uint64()))
	}
	return db.edited(db.keeper.Refresh(ctx, name, options.Gone, seed, upkeep.Progress(options.Progress)))
}

// Drop forgets a table, with its samples, its cached columns and its copies of text files. It never
// touches the files that were added, and it fails if a stored view or macro needs the table.
func (db *DB) Drop(ctx context.Context, name string) error {
	defer db.executor.Hold()()
	manifest, err := db.manifest()
	if err != nil {
		return err
	}
	if err := db.keeper.Drop(ctx, name); err != nil || manifest.Table(name) == nil {
		return public(err, CodeStore)
	}
	return public(db.columns.Forget(manifest.Table(name).Name), CodeStore)
}

// Tables lists the tables by name.
func (db *DB) Tables() ([]Table, error) {
	manifest, err := db.manifest()
	if err != nil {
		return nil, err
	}
	tables := make([]Table, len(manifest.Tables))
	for i, table := range manifest.Tables {
		tables[i] = db.describe(table)
	}
	return tables, nil
}

func (db *DB) describe(table *catalog.Table) Table {
	t := Table{
		Name: table.Name, Columns: publicColumns(table.Columns), Files: len(table.Files),
		Rows: table.Files.Rows(), Bytes: table.Files.Bytes(),
	}
	samples, unbuilt := db.keeper.Samples(table)
	if samples != nil {
		t.SampleBytes = samples.Bytes()
		for _, f := range samples.Families {
			t.Samples, t.SampleRows = append(t.Samples, publicSample(f)), t.SampleRows+f.RowsAt(0)
		}
	}
	for _, pin := range unbuilt {
		t.Samples = append(t.Samples, Sample{Name: pin.Name, Columns: pin.Columns, Cap: pin.Cap, Key: pin.Key, Pinned: true})
	}
	return t
}
