package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/mount"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// A Table reads the objects of one table. Files on this machine are read where they lie. It is safe for concurrent use.
type Table struct {
	*object.Client
	cache   *Cache
	dir     string
	fetched atomic.Int64

	mu      sync.Mutex
	objects map[string]*remote // by folderOf
}

// StampOf is the catalog's stamp of an object. Its time is left out, since a listing and a HEAD give it differently.
func StampOf(info object.Info) catalog.Stamp {
	return catalog.Stamp{Size: info.Size, Modified: int64(xxhash.Sum64String(info.Version))}
}

// InfoOf undoes the recording of an object.
func InfoOf(file catalog.File) object.Info {
	return object.Info{URL: file.Path, Size: file.Stamp.Size, Version: file.Version}
}

func folderOf(info object.Info) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q", info.URL, info.Size, info.Version))
	return hex.EncodeToString(sum[:16])
}

func (t *Table) remote(info object.Info) *remote {
	name := folderOf(info)
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.objects[name]
	if r == nil {
		r = &remote{table: t, info: info, dir: filepath.Join(t.dir, name)}
		r.mounted = mount.Add(info.URL, info.Size, r)
		t.objects[name] = r
	}
	r.used.Store(time.Now().UnixNano())
	return r
}

// Path is where DuckDB can read an object. If it can be, the path has some key=value folders in it.
func (t *Table) Path(info object.Info, partition string) string {
	if !catalog.IsURL(info.URL) {
		return info.URL
	}
	return t.remote(info).mounted.Path(partition)
}

// Copy is that of object.Client, which keeps nothing, and counts the bytes as they come.
func (t *Table) Copy(ctx context.Context, w io.Writer, info object.Info, from, to int64) error {
	if catalog.IsURL(info.URL) {
		w = io.MultiWriter(w, meter{&t.fetched})
	}
	return t.Client.Copy(ctx, w, info, from, to)
}

type meter struct{ *atomic.Int64 }

func (m meter) Write(p []byte) (int, error) {
	m.Add(int64(len(p)))
	return len(p), nil
}

// mostHeld is the most bytes that Read gives.
const mostHeld = 1 << 30

// Read gives the bytes of an object from one offset up to another.
func (t *Table) Read(ctx context.Context, info object.Info, from, to int64) ([]byte, error) {
	switch {
	case from < 0 || to < from || to > info.Size:
		return nil, fmt.Errorf("cannot read %s: it is cut short, or the log is wrong about it", info.URL)
	case to-from > mostHeld:
		return nil, fmt.Errorf("cannot read %s: it is larger than the limit of 1 GiB for a file of a log", info.URL)
	case catalog.IsURL(info.URL):
		data := make([]byte, to-from)
		return data, t.remote(info).ReadAt(ctx, data, from)
	}
	data := bytes.NewBuffer(make([]byte, 0, to-from))
	err := t.Copy(ctx, data, info, from, to)
	return data.Bytes(), err
}

// Size measures what is kept of the table.
func (t *Table) Size() (files int, bytes int64) {
	all, bytes := measure(t.dir)
	return len(all), bytes
}

// Forget removes it.
func (t *Table) Forget() error { return os.RemoveAll(t.dir) }

// Sweep removes what is kept of the objects that have not been listed or read since a time.
func (t *Table) Sweep(since time.Time) {
	entries, _ := os.ReadDir(t.dir)
	for _, entry := range entries {
		t.mu.Lock()
		r := t.objects[entry.Name()]
		t.mu.Unlock()
		if r == nil || r.used.Load() < since.UnixNano() {
			_ = os.RemoveAll(filepath.Join(t.dir, entry.Name()))
		}
	}
}

// Listed says that Path has just been asked for each of the table's objects. The others are unmounted,
// once no query can still have a use for them.
func (t *Table) Listed() { t.unmountUnused(time.Hour) }

func (t *Table) unmountUnused(idle time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, r := range t.objects {
		if time.Since(time.Unix(0, r.used.Load())) >= idle {
			r.mounted.Remove()
			delete(t.objects, name)
		}
	}
}
