// Package memo remembers work on queries, within a number of bytes.
//
// A cache that counts only its entries has no bound when its keys come from
// clients, since one statement may be a megabyte long.
package memo

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryBytes is about what an entry takes, besides what its key and value point to.
const entryBytes = 256

// A Cache forgets the entries that were used longest ago. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	weigh func(K, V) int

	mu      sync.Mutex
	entries *simplelru.LRU[K, entry[V]]
	room    int
	largest int // the most that one entry may take
}

type entry[V any] struct {
	value V
	bytes int
}

// New makes a Cache of so many bytes. weigh gives those that a key and its value point to.
func New[K comparable, V any](bytes int, weigh func(K, V) int) *Cache[K, V] {
	c := &Cache[K, V]{weigh: weigh, room: bytes, largest: bytes / 4}
	c.entries, _ = simplelru.NewLRU(math.MaxInt32, func(_ K, gone entry[V]) { c.room += gone.bytes })
	return c
}

// Get looks a key up.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.entries.Get(key)
	return e.value, found
}

// Add replaces a key's value. One that would push out much of the rest is not kept.
func (c *Cache[K, V]) Add(key K, value V) {
	bytes := entryBytes + c.weigh(key, value)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	if bytes > c.largest {
		return
	}
	for c.room < bytes {
		c.entries.RemoveOldest()
	}
	c.room -= bytes
	c.entries.Add(key, entry[V]{value, bytes})
}
