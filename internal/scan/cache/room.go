package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// ErrFull says that the cap, or the disk, leaves no room.
var ErrFull = errors.New("the column cache is full")

const (
	// The cache leaves a tenth of the disk free, or so many bytes if that is less.
	freeBytes = 4 << 30
	// receiptBytes allows for the receipt beside a file.
	receiptBytes = 16
	// Another process's writes are seen only by a survey. One is trusted for so many times as long as it took.
	surveyPause = 20
)

func (c *Cache) distrustSize() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stale = time.Time{}
}

// Expect returns ErrFull if so many more bytes would not fit, even with all but the kept folders evicted.
func (f *Folder) Expect(bytes int64, kept []*Folder) error {
	for _, own := range append([]*Folder{f}, kept...) {
		bytes += own.Bytes()
	}
	if bytes > f.cache.Cap() {
		return ErrFull
	}
	return nil
}

// reserve makes room for a file, by evicting the columns that were used longest ago.
// It evicts none unless that is enough, or the cache is over its cap already.
func (c *Cache) reserve(bytes int64, kept []*Folder) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	bytes += receiptBytes
	limit, spare := c.Cap(), spareBytes(c.dir)
	if c.used+bytes <= limit && bytes <= spare && time.Now().Before(c.stale) {
		c.used += bytes
		return nil
	}
	victims, evictable := c.survey(kept)
	excess := max(c.used+bytes-limit, bytes-spare)
	fits := excess <= evictable
	if !fits {
		excess = c.used - limit
	}
	for _, v := range victims {
		if excess > 0 && removeAll(v.dir) == nil {
			_ = os.Remove(filepath.Dir(v.dir)) // if that was its table's last column
			excess -= v.bytes
			c.used -= v.bytes
		}
	}
	// A file that some process has mapped keeps its blocks, so the disk is asked again.
	if !fits || excess > 0 || bytes > spareBytes(c.dir) {
		return ErrFull
	}
	c.used += bytes
	return nil
}

type victim struct {
	dir   string
	bytes int64
	used  time.Time
}

// survey measures the cache, and lists the columns that may be evicted, in that order.
func (c *Cache) survey(kept []*Folder) (victims []victim, evictable int64) {
	began := time.Now()
	folders, _ := c.folders()
	c.used = 0
	for _, f := range folders {
		bytes := f.Bytes()
		c.used += bytes
		if !slices.ContainsFunc(kept, func(k *Folder) bool { return k.dir == f.dir }) {
			stamp, _ := catalog.StampOf(filepath.Join(f.dir, labelName))
			victims = append(victims, victim{f.dir, bytes, time.Unix(0, stamp.Modified)})
			evictable += bytes
		}
	}
	slices.SortFunc(victims, func(a, b victim) int { return a.used.Compare(b.used) })
	c.stale = time.Now().Add(surveyPause * time.Since(began))
	return victims, evictable
}
