package duck

/*
#include <stdint.h>
#include <stdlib.h>

// The bindings have these only under a build tag, which a program that imports Ballpark would have to know of.
void *duckdb_to_arrow_schema(void *options, void *types, const char **names, uint64_t count, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/memory"
	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
)

type arrowKey struct{}

// WithArrow has each Stream under the context give a Batch in place of Rows, unless there are none.
func WithArrow(ctx context.Context) context.Context { return context.WithValue(ctx, arrowKey{}, true) }

// unlikeArrow matches the types that DuckDB would hand over as opaque bytes, cut short, or in a form that few readers take.
var unlikeArrow = regexp.MustCompile(`\b(BIT|BIGNUM|VARIANT|UNION|ENUM|GEOMETRY|UHUGEINT|TIME WITH TIME ZONE)\b`)

// textInArrow reports whether values of the type are text in Arrow.
func (t Type) textInArrow() bool { return t == Varchar || unlikeArrow.MatchString(string(t)) }

// asArrow returns a select list that gives every column a type that Arrow has.
func asArrow(columns []Column) (projection string, needed bool) {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = fmt.Sprintf("#%d", i+1)
		if column.Type == Varchar || !column.Type.textInArrow() {
			continue
		}
		if column.Type.Nested() {
			items[i] = "to_json(" + items[i] + ")"
		}
		items[i], needed = "CAST("+items[i]+" AS VARCHAR)", true
	}
	return strings.Join(items, ", "), needed
}

// streamArrow is Stream for batches.
func streamArrow(ctx context.Context, conn capi.Connection, sql string, partBytes int64, take func(*Result) error) (*Result, error) {
	return query(ctx, conn, sql, asArrow, func(stmt capi.PreparedStatement, result *Result) error {
		b := &batcher{columns: result.Columns}
		capi.ConnectionGetArrowOptions(conn, &b.options)
		defer capi.DestroyArrowOptions(&b.options)
		defer b.release()
		err := stream(ctx, stmt, func(chunk Chunk) error {
			if err := b.add(ctx, chunk); err != nil || b.bytes <= partBytes {
				return err
			}
			defer budget.Refund(ctx, b.bytes)
			batch, err := b.flush()
			if err != nil {
				return err
			}
			return handOver(ctx, &Result{Columns: result.Columns, Batch: batch}, take)
		})
		if err == nil && b.chunks != nil {
			result.Batch, err = b.flush()
		}
		return err
	})
}

// A batcher gathers chunks, which lie in DuckDB's memory, into batches that lie in Go's.
type batcher struct {
	columns []Column
	options capi.ArrowOptions
	schema  *arrow.Schema
	chunks  []arrow.RecordBatch
	bytes   int64 // of chunks, which are charged to the budget
}

// arrowError frees what a conversion returned, and gives its error if it had one.
func arrowError(handle unsafe.Pointer) error {
	report := capi.ErrorData{Ptr: handle}
	defer capi.DestroyErrorData(&report)
	if handle == nil || !capi.ErrorDataHasError(report) {
		return nil
	}
	return newError(capi.ErrorDataMessage(report))
}

func (b *batcher) setSchema(chunk Chunk) error {
	types, names := make([]unsafe.Pointer, len(b.columns)), make([]*C.char, len(b.columns))
	for i, column := range b.columns {
		logical := capi.VectorGetColumnType(capi.DataChunkGetVector(chunk.raw, capi.IdxT(i)))
		defer capi.DestroyLogicalType(&logical)
		types[i], names[i] = logical.Ptr, C.CString(column.Name)
		defer C.free(unsafe.Pointer(names[i]))
	}
	exported := C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowSchema{})))
	defer C.free(exported)
	err := arrowError(C.duckdb_to_arrow_schema(b.options.Ptr, unsafe.Pointer(&types[0]), &names[0], C.uint64_t(len(names)), exported))
	if err == nil {
		b.schema, err = cdata.ImportCArrowSchema((*cdata.CArrowSchema)(exported))
	}
	return err
}

func (b *batcher) add(ctx context.Context, chunk Chunk) error {
	if b.schema == nil {
		if err := b.setSchema(chunk); err != nil {
			return err
		}
	}
	exported := C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowArray{})))
	defer C.free(exported)
	if err := arrowError(C.duckdb_data_chunk_to_arrow(b.options.Ptr, chunk.raw.Ptr, exported)); err != nil {
		return err
	}
	batch, err := cdata.ImportCRecordBatchWithSchema((*cdata.CArrowArray)(exported), b.schema)
	if err != nil {
		return err
	}
	b.chunks = append(b.chunks, batch)
	bytes := BatchBytes(batch)
	if err := budget.Charge(ctx, bytes); err != nil {
		return err
	}
	b.bytes += bytes
	return nil
}

// flush copies the chunks so far into one batch, which needs no release.
func (b *batcher) flush() (arrow.RecordBatch, error) {
	defer b.release()
	columns := make([]arrow.Array, len(b.columns))
	for c := range columns {
		pieces := make([]arrow.Array, len(b.chunks))
		for i, chunk := range b.chunks {
			pieces[i] = chunk.Column(c)
		}
		var err error
		if columns[c], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return nil, fmt.Errorf("cannot write the column %s as Arrow: %w", b.columns[c].Name, err)
		}
	}
	return array.NewRecordBatch(b.schema, columns, -1), nil
}

func (b *batcher) release() {
	for _, chunk := range b.chunks {
		chunk.Release()
	}
	b.chunks, b.bytes = nil, 0
}

// BatchBytes is the memory that a batch takes. It may be nil.
func BatchBytes(batch arrow.RecordBatch) (bytes int64) {
	if batch == nil {
		return 0
	}
	for _, column := range batch.Columns() {
		bytes += int64(column.Data().SizeInBytes())
	}
	return bytes
}
