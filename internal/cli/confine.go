package cli

import (
	"runtime/debug"

	"github.com/ballpark-sql/ballpark/internal/engine/ceiling"
)

// programBytes is what each of DuckDB and Go may take for itself, besides its share of --memory.
const programBytes = 48 << 20

// confine holds the whole process to --memory, if that is set. A store divides its cap among the
// parts that it can count, and this covers the rest.
func confine(memory int64) {
	if memory == 0 {
		return
	}
	// DuckDB has the thirds of queries and of builds. Go has the third of cached columns and results.
	ceiling.Set(2*memory/3 + programBytes)
	debug.SetMemoryLimit(heapBytes(memory))
}

// heapBytes is Go's share of --memory.
func heapBytes(memory int64) int64 { return memory/3 + programBytes }
