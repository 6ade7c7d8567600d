package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/mount"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

const (
	// pieceBytes is the most that one request fetches.
	pieceBytes = 4 << 20
	// The first read of a Parquet file is of its last eight bytes. So many are fetched, which most footers fit in.
	tailBytes = 32 << 10
	// A read that finds a gap looks for the extents of other processes, but at most once in listPause.
	listPause = time.Second
)

// A remote is one version of an object. It is a mount.Reader.
type remote struct {
	table   *Table
	info    object.Info
	dir     string
	mounted *mount.File
	used    atomic.Int64 // when it was last listed or read

	mu sync.Mutex
	// extents are in order, and do not overlap. They include those that are being fetched.
	extents []*extent
	listed  time.Time
}

func (r *remote) ReadAt(ctx context.Context, p []byte, offset int64) error {
	r.used.Store(time.Now().UnixNano())
	for len(p) > 0 {
		e, own := r.claim(offset, offset+int64(len(p)))
		part := p[:min(int64(len(p)), e.to-offset)]
		if own {
			if err := r.fetch(ctx, e, func(data []byte) { copy(part, data[offset-e.from:]) }); err != nil {
				return err
			}
		} else {
			select {
			case <-e.ready:
			case <-ctx.Done():
				return ctx.Err()
			}
			if e.read(r.dir, part, offset) != nil {
				r.drop(e)
				continue
			}
		}
		p, offset = p[len(part):], offset+int64(len(part))
	}
	return nil
}

// search gives the place of the first extent that ends after an offset, and whether it holds that.
func (r *remote) search(offset int64) (at int, holds bool) {
	at, _ = slices.BinarySearchFunc(r.extents, offset+1, func(e *extent, end int64) int { return cmp.Compare(e.to, end) })
	return at, at < len(r.extents) && r.extents[at].from <= offset
}

// claim gives the extent that holds the first byte of a range. If it is a new one, the caller must fetch it.
func (r *remote) claim(from, to int64) (e *extent, own bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, holds := r.search(from)
	if !holds && time.Since(r.listed) > listPause {
		r.list()
		at, holds = r.search(from)
	}
	if holds {
		return r.extents[at], false
	}
	e = &extent{from: from, to: min(to, from+pieceBytes), ready: make(chan struct{})}
	if tail := max(0, r.info.Size-tailBytes); e.to == r.info.Size && from > tail && r.table.cache.asked >= 0 {
		e.from = tail
	}
	if at > 0 {
		e.from = max(e.from, r.extents[at-1].to)
	}
	if at < len(r.extents) {
		e.to = min(e.to, r.extents[at].from)
	}
	r.extents = slices.Insert(r.extents, at, e)
	return e, true
}

// list takes in the extents on disk that fit between those that are known. The caller holds the lock.
func (r *remote) list() {
	entries, _ := os.ReadDir(r.dir)
	ready := make(chan struct{})
	close(ready)
	for _, entry := range entries {
		e := &extent{ready: ready}
		_, err := fmt.Sscanf(entry.Name(), "%d-%d", &e.from, &e.to)
		at, _ := r.search(e.from)
		if err == nil && e.from < e.to && (at == len(r.extents) || r.extents[at].from >= e.to) {
			r.extents = slices.Insert(r.extents, at, e)
		}
	}
	r.listed = time.Now()
}

// fetch gets an extent that the caller has claimed, shows it its bytes, and keeps them if there is room.
func (r *remote) fetch(ctx context.Context, e *extent, use func(data []byte)) error {
	defer close(e.ready)
	buffer := borrow(e.to - e.from)
	defer giveBack(buffer)
	data := bytes.NewBuffer((*buffer)[:0])
	err := r.table.Copy(ctx, data, r.info, e.from, e.to)
	if err == nil {
		use(data.Bytes())
	}
	if err != nil || r.table.cache.reserve(e.fileBytes()) != nil || e.write(r.dir, data.Bytes()) != nil {
		r.drop(e)
	}
	return err
}

// drop forgets an extent, and removes its file.
func (r *remote) drop(e *extent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, holds := r.search(e.from); holds && r.extents[at] == e {
		r.extents = slices.Delete(r.extents, at, at+1)
		_ = os.Remove(e.path(r.dir))
	}
}

// settled lists the extents that are on disk now, and forgets those that have been evicted.
func (r *remote) settled() (on []*extent) {
	r.mu.Lock()
	r.list()
	known := slices.Clone(r.extents)
	r.mu.Unlock()
	for _, e := range known {
		select {
		case <-e.ready:
			if _, err := os.Stat(e.path(r.dir)); err != nil {
				r.drop(e)
			} else {
				on = append(on, e)
			}
		default:
		}
	}
	return on
}
