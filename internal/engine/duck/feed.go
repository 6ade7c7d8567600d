package duck

/*
#include <stdlib.h>

void ballparkBindFeed(void *);
void ballparkStartFeed(void *);
void ballparkReadFeed(void *, void *);
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// A Feed is rows that DuckDB reads from Go, through a table function.
type Feed struct {
	Rows    int
	Columns []FeedColumn
}

// A FeedColumn has a native type.
type FeedColumn struct {
	Column
	// Fill writes some rows, from one number on. Several threads may call it at once.
	// If it panics, or faults on mapped memory, the statement fails.
	Fill func(from int, out *Output)
}

const (
	feedFunction = "ballpark_feed"
	// FeedRows is the most rows that an Output has.
	FeedRows = 2048
	// rowsPerThread is the least work that is worth another thread.
	rowsPerThread = 1 << 17
	withdrawn     = "the rows are no longer on offer"
)

// feeds has those on offer. Their ids are random, so that no statement can name another's.
var feeds sync.Map

// Offer gives SQL for a FROM with a feed's rows, which any statement may read until withdraw is called.
func (e *Engine) Offer(ctx context.Context, feed *Feed) (relation string, withdraw func(), err error) {
	e.feeding.Do(func() { _, e.feedFailure = awaitConn(context.WithoutCancel(ctx), e, registerFeeds) })
	if e.feedFailure != nil {
		return "", nil, e.feedFailure
	}
	id := rand.Int64()
	feeds.Store(id, feed)
	return fmt.Sprintf("%s(%d)", feedFunction, id), func() { feeds.Delete(id) }, nil
}

// Each runs a query whose columns are native, and visits its rows as they are made, on the caller's goroutine.
func (e *Engine) Each(ctx context.Context, sql string, visit func(Chunk) error) error {
	_, err := awaitConn(ctx, e, func(conn capi.Connection) (struct{}, error) {
		stmt, err := prepare(conn, sql)
		if err != nil {
			return struct{}{}, err
		}
		defer capi.DestroyPrepare(&stmt)
		return struct{}{}, stream(ctx, stmt, visit)
	})
	return err
}

func registerFeeds(conn capi.Connection) (struct{}, error) {
	function, id := capi.CreateTableFunction(), logicalType(BigInt)
	defer capi.DestroyTableFunction(&function)
	defer capi.DestroyLogicalType(&id)
	capi.TableFunctionSetName(function, feedFunction)
	capi.TableFunctionAddParameter(function, id)
	capi.TableFunctionSetBind(function, C.ballparkBindFeed)
	capi.TableFunctionSetInit(function, C.ballparkStartFeed)
	capi.TableFunctionSetFunction(function, C.ballparkReadFeed)
	if capi.RegisterTableFunction(conn, function) == capi.StateError {
		return struct{}{}, errors.New("cannot register a table function with DuckDB")
	}
	return struct{}{}, nil
}

// logicalType undoes typeOf.
func logicalType(t Type) capi.LogicalType {
	for _, types := range []map[capi.Type]Type{integerTypes, otherTypes} {
		for id, known := range types {
			if known == t {
				return capi.CreateLogicalType(id)
			}
		}
	}
	width, scale, _ := t.Digits()
	return capi.CreateDecimalType(uint8(width), uint8(scale))
}

// newWord puts a number in memory that DuckDB may keep, and free.
func newWord(n int64) unsafe.Pointer {
	word := C.malloc(8)
	*(*int64)(word) = n
	return word
}

// feedAt finds the feed whose id is in a word, or else nil.
func feedAt(word unsafe.Pointer) *Feed {
	found, _ := feeds.Load(*(*int64)(word))
	feed, _ := found.(*Feed)
	return feed
}

//export ballparkBindFeed
func ballparkBindFeed(handle unsafe.Pointer) {
	info := capi.BindInfo{Ptr: handle}
	parameter := capi.BindGetParameter(info, 0)
	defer capi.DestroyValue(&parameter)
	var id int64
	if !capi.IsNullValue(parameter) {
		id = capi.GetInt64(parameter)
	}
	feed := feedAt(unsafe.Pointer(&id))
	if feed == nil {
		capi.BindSetError(info, withdrawn)
		return
	}
	for _, column := range feed.Columns {
		logical := logicalType(column.Type)
		capi.BindAddResultColumn(info, column.Name, logical)
		capi.DestroyLogicalType(&logical)
	}
	capi.BindSetCardinality(info, capi.IdxT(feed.Rows), true)
	capi.BindSetBindData(info, newWord(id), C.free)
}

//export ballparkStartFeed
func ballparkStartFeed(handle unsafe.Pointer) {
	info := capi.InitInfo{Ptr: handle}
	capi.InitSetInitData(info, newWord(0), C.free) // the next row to read
	if feed := feedAt(capi.InitGetBindData(info)); feed != nil {
		capi.InitSetMaxThreads(info, capi.IdxT(1+feed.Rows/rowsPerThread))
	}
}

//export ballparkReadFeed
func ballparkReadFeed(handle, output unsafe.Pointer) {
	info, chunk := capi.FunctionInfo{Ptr: handle}, capi.DataChunk{Ptr: output}
	feed := feedAt(capi.FunctionGetBindData(info))
	if feed == nil {
		capi.FunctionSetError(info, withdrawn)
		return
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if failure := recover(); failure != nil {
			capi.FunctionSetError(info, fmt.Sprint("cannot read the rows on offer: ", failure))
		}
	}()
	from := int(atomic.AddInt64((*int64)(capi.FunctionGetInitData(info)), FeedRows) - FeedRows)
	rows := min(FeedRows, feed.Rows-from)
	if rows <= 0 {
		return
	}
	for i, column := range feed.Columns {
		vector := capi.DataChunkGetVector(chunk, capi.IdxT(i))
		out := &Output{Rows: rows, storage: column.Type.Storage(), vector: vector, data: capi.VectorGetData(vector)}
		column.Fill(from, out)
		out.finish()
	}
	capi.DataChunkSetSize(chunk, capi.IdxT(rows))
}
