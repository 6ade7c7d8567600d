package convert

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// Typed reports whether a file is named as one of Arrow or of DuckDB, whose columns come with their types.
func Typed(path string) bool {
	return slices.Contains([]string{".arrow", ".arrows", ".feather", ".ipc", ".duckdb", ".ddb"}, newFile(path).extension)
}

const (
	arrowFileMagic   = "ARROW1"
	arrowStreamMagic = "\xff\xff\xff\xff"
	duckDBMagic      = "DUCK" // after a checksum
	duckDBMagicAt    = 8
)

// typedFormat gives the conversion of a file that is Arrow or DuckDB's, by its first bytes or else its name. Otherwise it is nil.
func (j *job) typedFormat(ctx context.Context) func(*job, context.Context) error {
	var start []byte
	_ = j.source.read(ctx, func(r *bufio.Reader, _ bool) error { // reading it again reports any error
		start, _ = r.Peek(32)
		return nil
	})
	switch {
	case bytes.HasPrefix(start, []byte(arrowFileMagic+"\x00\x00")):
		return (*job).fromArrowFile
	case bytes.HasPrefix(start, []byte(arrowStreamMagic)):
		return (*job).fromArrowStream
	case len(start) > duckDBMagicAt && bytes.HasPrefix(start[duckDBMagicAt:], []byte(duckDBMagic)) && bytes.Contains(start, []byte{0}):
		return (*job).fromDuckDB
	case Typed(j.source.path):
		return func(*job, context.Context) error {
			return errors.New("the file is neither Arrow (Feather version 2) nor a DuckDB database, though it is named as one")
		}
	default:
		return nil
	}
}

// checkTyped refuses what only applies to text.
func (j *job) checkTyped(compressible bool) error {
	options := j.Options
	options.Table = ""
	if len(options.Types) == 0 {
		options.Types = nil
	}
	if fmt.Sprint(options) != fmt.Sprint(Options{}) {
		return errors.New("the file has its own types, so the flags for text do not apply; change them in a view")
	}
	if !compressible && j.source.compression != uncompressed {
		return errors.New("the file cannot be read while it is compressed; decompress it first")
	}
	return nil
}

func (j *job) fromArrowFile(ctx context.Context) error {
	if err := j.checkTyped(false); err != nil {
		return err
	}
	file, err := os.Open(j.source.path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	reader, err := guarded(func() (*ipc.FileReader, error) { return ipc.NewFileReader(file) })
	if err != nil {
		return err
	}
	return j.fromBatches(ctx, reader.Schema(), reader.Read)
}

func (j *job) fromArrowStream(ctx context.Context) error {
	if err := j.checkTyped(true); err != nil {
		return err
	}
	return j.source.read(ctx, func(r *bufio.Reader, _ bool) error {
		stream := &tail{Reader: r}
		reader, err := guarded(func() (*ipc.Reader, error) { return ipc.NewReader(stream) })
		if err != nil {
			return err
		}
		err = j.fromBatches(ctx, reader.Schema(), reader.Read)
		if _, more := r.Peek(1); err == nil && more == nil {
			return errors.New("more follows the end of the Arrow stream; save each stream as a file of its own")
		} else if err == nil && string(stream.last) != arrowStreamMagic+"\x00\x00\x00\x00" {
			return errors.New("the Arrow stream has no end, so it may be cut short; close its writer")
		}
		return err
	})
}

// A tail keeps the last eight bytes that were read.
type tail struct {
	io.Reader
	last []byte
}

func (t *tail) Read(p []byte) (int, error) {
	const kept = 8
	n, err := t.Reader.Read(p)
	t.last = append(t.last, p[max(0, n-kept):n]...)
	t.last = t.last[max(0, len(t.last)-kept):]
	return n, err
}

// guarded reads from Arrow data that may be malformed, at which its library can panic.
func guarded[T any](read func() (T, error)) (value T, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the Arrow data is damaged or cut short: %v", failure)
		}
	}()
	if value, err = read(); err != nil && err != io.EOF { //nolint:errorlint // an end within a message is wrapped
		err = fmt.Errorf("the Arrow data is damaged or cut short: %s", err.Error())
	}
	return value, err
}

func (j *job) fromBatches(ctx context.Context, schema *arrow.Schema, read func() (arrow.RecordBatch, error)) error {
	if schema.NumFields() == 0 {
		return errors.New("the file has no columns")
	}
	for _, field := range schema.Fields() {
		if name, extended := field.Metadata.GetValue(ipc.ExtensionTypeKeyName); extended && !strings.HasPrefix(name, "arrow.") {
			j.note("column %q has the type %s, of which only the stored %s is kept", field.Name, name, field.Type)
		}
	}
	next := func() (arrow.RecordBatch, error) {
		batch, err := read()
		if err != nil {
			return nil, err
		}
		batch.Retain() // or the next read would take its columns away
		// DuckDB trusts every offset.
		for c, column := range batch.Columns() {
			if err := array.ValidateFull(array.MakeFromData(withNullBuffers(column.Data()))); err != nil {
				return nil, fmt.Errorf("column %q: %w", batch.ColumnName(c), err)
			}
		}
		return batch, nil
	}
	batches := duck.Batches{Schema: schema, Next: func() (arrow.RecordBatch, error) { return guarded(next) }}
	texts, err := j.engine.CopyBatches(ctx, batches, j.output(), "USE_TMP_FILE false")
	j.noteIntervals(texts)
	return err
}

// withNullBuffers gives each array of the null type the one buffer that validation expects of it, and the reader leaves out.
func withNullBuffers(data arrow.ArrayData) arrow.ArrayData {
	if data.DataType().ID() == arrow.NULL {
		return array.NewNull(data.Len()).Data()
	}
	if len(data.Children()) == 0 {
		return data
	}
	var children []arrow.ArrayData
	for _, child := range data.Children() {
		children = append(children, withNullBuffers(child))
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

func (j *job) noteIntervals(columns []string) {
	for _, name := range columns {
		j.note("column %q has intervals, which are kept as text, to the microsecond; cast it to INTERVAL in a view", name)
	}
}

func (j *job) fromDuckDB(ctx context.Context) error {
	if err := j.checkTyped(false); err != nil {
		return err
	}
	database := "ballpark:database " + rand.Text()
	if err := j.engine.Exec(ctx, "ATTACH "+duck.Text(j.source.path)+" AS "+duck.Name(database)+" (TYPE duckdb, READ_ONLY)"); err != nil {
		return fmt.Errorf("cannot open the database: %w", err)
	}
	defer j.engine.Exec(context.WithoutCancel(ctx), "DETACH "+duck.Name(database)) //nolint:errcheck // only read
	table, err := j.chooseTable(ctx, database)
	if err != nil {
		return err
	}
	columns, err := j.engine.Describe(ctx, "FROM "+table)
	if err != nil {
		return err
	}
	items, texts := duck.ForParquet(columns)
	j.noteIntervals(texts)
	return j.engine.Exec(ctx, "COPY (SELECT "+items+" FROM "+table+") TO "+duck.Text(j.output())+" (FORMAT parquet)")
}

// chooseTable gives SQL for the table that the options name, or for the only one.
func (j *job) chooseTable(ctx context.Context, database string) (string, error) {
	rows, err := j.engine.Rows(ctx, "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = "+duck.Text(database)+" ORDER BY ALL")
	if err != nil {
		return "", err
	}
	var names []string
	for _, row := range rows {
		schema, table := fmt.Sprint(row[0]), fmt.Sprint(row[1])
		name := strings.TrimPrefix(schema+"."+table, "main.")
		if j.Table == "" && len(rows) == 1 || strings.EqualFold(strings.TrimPrefix(j.Table, "main."), name) {
			return duck.Name(database) + "." + duck.Name(schema) + "." + duck.Name(table), nil
		}
		names = append(names, name)
	}
	switch {
	case len(names) == 0:
		return "", errors.New("the database has no tables")
	case j.Table == "":
		return "", fmt.Errorf("the database has the tables %s; choose one with --duckdb-table", strings.Join(names, ", "))
	default:
		return "", fmt.Errorf("the database has no table %s, only %s; choose one with --duckdb-table", j.Table, strings.Join(names, ", "))
	}
}
