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

// OverBatches runs a statement that reads some batches. statement is given SQL for a FROM with their rows.
func (e *Engine) OverBatches(ctx context.Context, batches Batches, statement func(relation string) string) error {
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
		_, err := allRows(ctx, conn, statement(Name(view)))
		if reader.err != nil {
			err = reader.err
		}
		return struct{}{}, err
	})
	return err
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
