package duck

/*
#include <stdlib.h>

int duckdb_arrow_scan(void *connection, const char *view, void *stream);
*/
import "C"

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	capi "github.com/duckdb/duckdb-go-bindings"
)

// Batches is Arrow data that can be read once.
type Batches struct {
	Schema *arrow.Schema
	// Next gives io.EOF after the last batch. Each must stay as it is from then on.
	Next func() (arrow.RecordBatch, error)
}

// CopyBatches writes some batches to a path as Parquet, with some more options of COPY.
// It names the columns that became text. See ForParquet.
func (e *Engine) CopyBatches(ctx context.Context, batches Batches, path, options string) (texts []string, _ error) {
	_, err := awaitConn(ctx, e, func(conn capi.Connection) (struct{}, error) {
		reader := &batchReader{Batches: batches}
		stream := (*cdata.CArrowArrayStream)(C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowArrayStream{}))))
		defer C.free(unsafe.Pointer(stream))
		cdata.ExportRecordReader(reader, stream)
		defer func() {
			if !reader.released.Load() { // DuckDB releases a copy of the stream, once it has begun to read
				cdata.ReleaseCArrowArrayStream(stream)
			}
		}()

		view := "ballpark:batches " + rand.Text()
		name := C.CString(view)
		defer C.free(unsafe.Pointer(name))
		if C.duckdb_arrow_scan(conn.Ptr, name, unsafe.Pointer(stream)) != 0 {
			return struct{}{}, fmt.Errorf("DuckDB cannot read one of these types: %s", typesOf(batches.Schema))
		}
		defer allRows(context.WithoutCancel(ctx), conn, "DROP VIEW "+Name(view)) //nolint:errcheck // no statement can name it
		described, err := allRows(ctx, conn, "DESCRIBE "+Name(view))
		if err != nil {
			return struct{}{}, err
		}
		columns := make([]Column, len(described))
		for i, row := range described {
			columns[i] = Column{fmt.Sprint(row[0]), Type(fmt.Sprint(row[1]))}
		}
		var items string
		items, texts = ForParquet(columns)
		_, err = allRows(ctx, conn, fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (FORMAT parquet, %s)",
			items, Name(view), Text(path), options))
		if reader.err != nil {
			err = reader.err
		}
		return struct{}{}, err
	})
	return texts, err
}

var (
	// Parquet would get these as floating-point numbers, which lose digits.
	hugeInteger = regexp.MustCompile(`\bU?HUGEINT\b`)
	// Parquet's intervals are never negative and count whole milliseconds, and few readers know them.
	interval = regexp.MustCompile(`\bINTERVAL\b`)
)

// ForParquet gives a select list under which some columns lose nothing in Parquet. It names those whose intervals become text.
func ForParquet(columns []Column) (selectList string, texts []string) {
	items := make([]string, len(columns))
	for i, column := range columns {
		kept := hugeInteger.ReplaceAllString(string(column.Type), "DECIMAL(38,0)")
		if interval.MatchString(kept) {
			kept, texts = interval.ReplaceAllString(kept, string(Varchar)), append(texts, column.Name)
		}
		items[i] = Name(column.Name)
		if kept != string(column.Type) {
			items[i] = "CAST(" + items[i] + " AS " + kept + ") AS " + items[i]
		}
	}
	return strings.Join(items, ", "), texts
}

func typesOf(schema *arrow.Schema) string {
	var types []string
	for _, field := range schema.Fields() {
		types = append(types, fmt.Sprint(field.Name, " ", field.Type))
	}
	return strings.Join(types, ", ")
}

// A batchReader is an array.RecordReader.
type batchReader struct {
	Batches
	current  arrow.RecordBatch
	err      error
	released atomic.Bool
}

func (r *batchReader) Retain()                        {}
func (r *batchReader) Release()                       { r.released.Store(true) }
func (r *batchReader) Schema() *arrow.Schema          { return r.Batches.Schema }
func (r *batchReader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *batchReader) Record() arrow.RecordBatch      { return r.current }
func (r *batchReader) Err() error                     { return r.err }

func (r *batchReader) Next() bool {
	batch, err := r.Batches.Next()
	if !errors.Is(err, io.EOF) {
		r.current, r.err = batch, err
	}
	return err == nil
}
