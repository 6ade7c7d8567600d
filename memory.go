package ballpark

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/duck"
)

// A memory is the bytes that each part of a DB may take. Zero is no cap of Ballpark's.
type memory struct {
	queries, cache, build int64
	// clients is for the results and requests of a Gate's clients.
	clients int64
	// spill is what queries may put on disk.
	spill int64
}

// share divides Options.MemoryBytes.
func share(total int64) memory {
	if total <= 0 {
		return memory{cache: 2 << 30}
	}
	// The cache and the clients share the third that is Go's heap, with the garbage that they leave.
	const fewestForClients = 16 << 20
	third := max(1, total/3)
	return memory{
		queries: third, cache: third / 2, build: third,
		clients: max(total/8, fewestForClients), spill: max(16<<30, 2*total),
	}
}

// forClients gives the bytes for the clients of a Gate whose results may each have so many.
func (m memory) forClients(resultBytes int64) int64 {
	return cmp.Or(m.clients, max(1<<30, 4*min(resultBytes, 1<<60)))
}

// forBuild gives the threads and the bytes with which to build on a table of so many columns.
// Rows stream or spill, but each thread holds pages of every column that it reads and writes.
func (m memory) forBuild(threads, columns int) (int, int64) {
	const perColumn, enough, ample = 3 << 20, 1 << 30, 4 << 30
	perThread := perColumn * int64(max(1, columns))
	most := cmp.Or(m.build, max(ample, perThread))
	threads = max(1, min(threads, 8, int(most/perThread)))
	return threads, min(most, max(enough, int64(threads)*perThread))
}

// fit sizes the edit's engine for the table's columns. It also has it keep the footers of files,
// which is safe from here on: none of the store's is written twice, and a source that changes fails the edit.
func (e *edit) fit(ctx context.Context) error {
	threads, bytes := e.db.memory.forBuild(e.db.threads, len(e.table.Columns))
	return e.Engine.Exec(ctx, fmt.Sprintf("SET threads = %d; SET memory_limit = '%dB'; SET GLOBAL parquet_metadata_cache = true", threads, bytes))
}

// overMemory is the error for DuckDB's running out of it in some work.
func overMemory(failure *duck.Error, work string) error {
	reason, _, _ := strings.Cut(failure.Message, "\n") // the rest advises on DuckDB's settings
	return &Error{Code: CodeLimit, Message: work + " needs more memory than the limit allows: " + reason, cause: failure}
}
