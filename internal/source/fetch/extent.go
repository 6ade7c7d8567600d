package fetch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	folderMode = 0o700
	// An extent's file has its bytes, and then a sum for each page of them.
	pageBytes, sumBytes = 4096, 4
	// The time of a file is that of its last use, to within touchPause.
	touchPause = time.Minute
)

var errDamaged = errors.New("fetched bytes are damaged")

// An extent is the bytes of an object from one offset up to another.
type extent struct {
	from, to int64
	// ready is closed once it is on disk, or has been given up.
	ready   chan struct{}
	touched atomic.Int64
}

func (e *extent) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%d-%d", e.from, e.to))
}

func pages(bytes int64) int64 { return (bytes + pageBytes - 1) / pageBytes }

func (e *extent) fileBytes() int64 { return e.to - e.from + sumBytes*pages(e.to-e.from) }

// appendSums adds those of some pages, of which the first lies at an offset in the object.
// Each starts from its offset, so that a page of zeros, or one from elsewhere, does not pass.
func appendSums(sums, data []byte, offset int64) []byte {
	table := crc32.MakeTable(crc32.Castagnoli)
	for at := 0; at < len(data); at += pageBytes {
		page := data[at:min(len(data), at+pageBytes)]
		sums = binary.LittleEndian.AppendUint32(sums, crc32.Update(uint32(offset)+uint32(at)+1, table, page))
	}
	return sums
}

// write does not wait for the disk, since what a crash spoils fails its sums.
func (e *extent) write(dir string, data []byte) error {
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err == nil {
		_, err = draft.Write(appendSums(nil, data, e.from))
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), e.path(dir))
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// read fills p from an offset in the object.
func (e *extent) read(dir string, p []byte, offset int64) error {
	file, err := os.Open(e.path(dir))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	length, start := e.to-e.from, offset-e.from
	first, end := start/pageBytes*pageBytes, min(length, pages(start+int64(len(p)))*pageBytes)
	buffer := borrow(end - first)
	defer giveBack(buffer)
	data, sums := *buffer, make([]byte, sumBytes*pages(end-first))
	if _, err := file.ReadAt(data, first); err != nil {
		return err
	}
	if _, err := file.ReadAt(sums, length+sumBytes*pages(first)); err != nil {
		return err
	}
	if string(sums) != string(appendSums(nil, data, e.from+first)) {
		return errDamaged
	}
	copy(p, data[start-first:])
	if now := time.Now(); now.Sub(time.Unix(0, e.touched.Load())) > touchPause {
		e.touched.Store(now.UnixNano())
		_ = os.Chtimes(e.path(dir), time.Time{}, now)
	}
	return nil
}

// buffers spares the collector a copy of every byte that is read.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrow(bytes int64) *[]byte {
	buffer, _ := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], int(bytes))[:bytes]
	return buffer
}

func giveBack(buffer *[]byte) { buffers.Put(buffer) }
