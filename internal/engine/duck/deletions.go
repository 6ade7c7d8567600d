package duck

/*
void ballparkLiveRows(void *, void *, void *);
*/
import "C"

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// Deletions are the rows of a file that are no part of its table. Statements may use them while they are reachable.
type Deletions struct {
	// ID is for LiveRow.
	ID int64
}

const liveRowFunction = "ballpark_live_row"

// deleted has the positions of each Deletions. Their ids are random, so that no statement can name another's.
var deleted sync.Map

// Delete makes the Deletions of some positions, which must rise.
func Delete(positions []uint32) *Deletions {
	d := &Deletions{ID: rand.Int64()}
	deleted.Store(d.ID, positions)
	runtime.AddCleanup(d, func(id int64) { deleted.Delete(id) }, d.ID)
	return d
}

// LiveRow is SQL for the number that the row at a position has among those that are not deleted, or -1 if it is.
// id is SQL for the ID of some Deletions.
func LiveRow(id, position string) string { return liveRowFunction + "(" + id + ", " + position + ")" }

// registerLiveRow gives a database the function of LiveRow.
func registerLiveRow(db capi.Database) error {
	var conn capi.Connection
	if capi.Connect(db, &conn) == capi.StateError {
		return errors.New("cannot connect to DuckDB")
	}
	defer capi.Disconnect(&conn)
	function, number := capi.CreateScalarFunction(), logicalType(BigInt)
	defer capi.DestroyScalarFunction(&function)
	defer capi.DestroyLogicalType(&number)
	capi.ScalarFunctionSetName(function, liveRowFunction)
	capi.ScalarFunctionAddParameter(function, number)
	capi.ScalarFunctionAddParameter(function, number)
	capi.ScalarFunctionSetReturnType(function, number)
	capi.ScalarFunctionSetFunction(function, C.ballparkLiveRows)
	if capi.RegisterScalarFunction(conn, function) == capi.StateError {
		return errors.New("cannot register a function with DuckDB")
	}
	return nil
}

//export ballparkLiveRows
func ballparkLiveRows(info, input, output unsafe.Pointer) {
	chunk := capi.DataChunk{Ptr: input}
	rows := capi.DataChunkGetSize(chunk)
	numbers := func(v capi.Vector) []int64 { return unsafe.Slice((*int64)(capi.VectorGetData(v)), rows) }
	ids, positions := numbers(capi.DataChunkGetVector(chunk, 0)), numbers(capi.DataChunkGetVector(chunk, 1))
	live := numbers(capi.Vector{Ptr: output})
	var gone []uint32
	var before int // how many of those are below the position
	for i, position := range positions {
		another := i == 0 || ids[i] != ids[i-1]
		if another {
			found, known := deleted.Load(ids[i])
			if !known {
				capi.ScalarFunctionSetError(capi.FunctionInfo{Ptr: info}, "the table has changed; try again")
				return
			}
			gone, _ = found.([]uint32)
		}
		if another || position < positions[i-1] {
			before, _ = slices.BinarySearch(gone, uint32(position))
		}
		for before < len(gone) && int64(gone[before]) < position {
			before++
		}
		live[i] = position - int64(before)
		if before < len(gone) && int64(gone[before]) == position {
			live[i] = -1
		}
	}
}
