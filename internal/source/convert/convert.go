// Package convert turns a CSV, TSV, JSON Lines, Arrow or DuckDB file into a Parquet file.
//
// A text file is first seen as a sheet: columns of text. A reading is one way to take text
// for a value, such as "a number with a decimal comma", and a column gets a
// reading only if every value in the file fits it. The first rows suggest the
// readings, one pass checks them, and a second writes the result.
//
// No row is dropped and no value changed without a note. Where a file can be
// read in two ways, the error names the option that settles it.
package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// ErrEmpty is wrapped by the error for a file that has neither rows nor a header.
var ErrEmpty = errors.New("the file has no rows")

// An UnknownColumn is the error for a --type that names no column of the file.
type UnknownColumn struct {
	Name    string
	Columns []string
}

func (u UnknownColumn) Error() string {
	return fmt.Sprintf("--type names the column %q, but the columns are %q", u.Name, u.Columns)
}

// Options settle what a file leaves open. The zero value suits most files.
type Options struct {
	Delimiter        string            `json:",omitempty"` // --delimiter
	Encoding         string            `json:",omitempty"` // --encoding
	DateFormat       string            `json:",omitempty"` // --date-format
	Types            map[string]string `json:",omitempty"` // --type col=TYPE
	DecimalSeparator string            `json:",omitempty"` // --decimal-separator
	Nulls            []string          `json:",omitempty"` // --null
	HeaderLine       int               `json:",omitempty"` // --header-line, counted from 1; 0 finds it
	DataLine         int               `json:",omitempty"` // --data-line; 0 is the one below the header
	NoHeader         bool              `json:",omitempty"` // --no-header
	NoQuotes         bool              `json:",omitempty"` // --no-quotes
	TotalRow         TotalRow          `json:",omitempty"` // --total-row
	Verbatim         bool              `json:",omitempty"` // --verbatim
	Table            string            `json:",omitempty"` // --duckdb-table
}

// Over gives the options, with those that are left out taken from earlier ones.
func (o Options) Over(earlier Options) Options {
	types := map[string]string{}
	maps.Copy(types, earlier.Types)
	for name, typ := range o.Types {
		maps.DeleteFunc(types, func(other, _ string) bool { return strings.EqualFold(other, name) })
		types[name] = typ
	}
	o.Types = types
	if len(o.Nulls) == 0 {
		o.Nulls = earlier.Nulls
	}
	if o.HeaderLine == 0 && !o.NoHeader {
		o.HeaderLine, o.NoHeader = earlier.HeaderLine, earlier.NoHeader
	}
	o.Delimiter = cmp.Or(o.Delimiter, earlier.Delimiter)
	o.Encoding = cmp.Or(o.Encoding, earlier.Encoding)
	o.DateFormat = cmp.Or(o.DateFormat, earlier.DateFormat)
	o.DecimalSeparator = cmp.Or(o.DecimalSeparator, earlier.DecimalSeparator)
	o.DataLine = cmp.Or(o.DataLine, earlier.DataLine)
	o.Table = cmp.Or(o.Table, earlier.Table)
	o.TotalRow = cmp.Or(o.TotalRow, earlier.TotalRow)
	o.NoQuotes = o.NoQuotes || earlier.NoQuotes
	o.Verbatim = o.Verbatim || earlier.Verbatim
	return o
}

// A TotalRow says what becomes of the rows that begin with the word Total. By
// default a file with just one is refused, since it may add up the others.
type TotalRow string

// The choices of TotalRow.
const (
	KeepTotal TotalRow = "keep"
	SkipTotal TotalRow = "skip"
)

var formats = map[string]func(*job, context.Context) error{
	".csv": (*job).fromCSV, ".tsv": (*job).fromCSV,
	".jsonl": (*job).fromJSON, ".ndjson": (*job).fromJSON, ".json": (*job).fromJSON,
}

// A Report says how a file was read.
type Report struct {
	// Notes are for the user, and do not name the file.
	Notes []string
	// Decimals holds each decimal separator that its numbers were read with.
	Decimals string
	// Doubt names a column such as 2.500 whose own values would also fit the other separator.
	Doubt string
	// Padded has, for each column of numbers that may be codes, its least values such as 1.10, in order.
	Padded map[string][]string
}

// ToParquet writes the table in source to target. Errors begin with source. Scratch files go
// beside target and are removed, and target is untouched on failure. progress may be nil.
func ToParquet(
	ctx context.Context, engine *duck.Engine, source, target string, opts Options, progress func(done float64),
) (Report, error) {
	j := &job{Options: opts, engine: engine, source: newFile(source), progress: progress}
	if err := j.run(ctx, target); err != nil {
		return Report{}, fmt.Errorf("%s: %w", source, err)
	}
	return j.Report, nil
}

// A job is one conversion.
type job struct {
	Options
	engine   *duck.Engine
	source   file
	scratch  string // a directory
	progress func(done float64)
	Report
}

func (j *job) run(ctx context.Context, target string) (err error) {
	if err := j.checkOptions(ctx); err != nil {
		return err
	}
	if err := j.source.checkDistinct(target); err != nil {
		return err
	}
	j.source.sniffCompression()
	if err := j.source.checkWhole(ctx); err != nil {
		return fmt.Errorf("cannot read the file to its end: %w", err)
	}
	// DuckDB would expand a leading ~ in a relative path.
	if j.source.path, err = filepath.Abs(j.source.path); err != nil {
		return err
	}
	if target, err = filepath.Abs(target); err != nil {
		return err
	}
	if j.scratch, err = os.MkdirTemp(filepath.Dir(target), ".convert-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(j.scratch)) }()
	if err := j.format(ctx)(j, ctx); err != nil {
		return err
	}
	j.report(1)
	return os.Rename(j.output(), target)
}

// format gives the format that the file's name states, or else the one that its first bytes suggest.
func (j *job) format(ctx context.Context) func(*job, context.Context) error {
	switch typed, named := j.typedFormat(ctx), formats[j.source.extension]; {
	case typed != nil:
		return typed
	case named != nil:
		return named
	case jsonStart().Match(j.source.start(ctx)):
		return (*job).fromJSON
	default:
		return (*job).fromCSV
	}
}

func (j *job) checkOptions(ctx context.Context) error {
	if j.Delimiter == `\t` || strings.EqualFold(j.Delimiter, "tab") {
		j.Delimiter = "\t"
	}
	switch {
	case len(j.Delimiter) > 4 || strings.ContainsAny(j.Delimiter, "\"\r\n\x00"):
		return fmt.Errorf("--delimiter %q: give a character such as ';', or tab", j.Delimiter)
	case j.DecimalSeparator != "" && j.DecimalSeparator != "." && j.DecimalSeparator != ",":
		return fmt.Errorf("--decimal-separator %q: give '.' or ','", j.DecimalSeparator)
	case j.HeaderLine < 0 || j.DataLine < 0:
		return errors.New("--header-line and --data-line count lines from 1")
	case j.TotalRow != "" && j.TotalRow != KeepTotal && j.TotalRow != SkipTotal:
		return fmt.Errorf("--total-row %q: give keep or skip", j.TotalRow)
	case j.HeaderLine > 0 && j.NoHeader:
		return errors.New("--header-line and --no-header contradict each other")
	}
	if j.DateFormat != "" {
		if !strings.Contains(j.DateFormat, "%") {
			return fmt.Errorf("--date-format %q: give a pattern such as '%%d/%%m/%%Y'", j.DateFormat)
		}
		if err := j.engine.Exec(ctx, "SELECT try_strptime('', "+duck.Text(j.DateFormat)+")"); err != nil {
			return fmt.Errorf("--date-format: %w", err)
		}
	}
	return j.source.setEncoding(j.Encoding)
}

func (j *job) output() string { return filepath.Join(j.scratch, "table.parquet") }

func (j *job) note(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

func (j *job) report(done float64) {
	if j.progress != nil {
		j.progress(done)
	}
}

// counted writes "1 row" or "2 rows".
func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// excerpt quotes the start of a value for a message.
func excerpt(value string) string {
	const most = 60
	if runes := []rune(value); len(runes) > most {
		value = string(runes[:most]) + "…"
	}
	return fmt.Sprintf("%q", value)
}
