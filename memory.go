package ballpark

import (
	"cmp"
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
