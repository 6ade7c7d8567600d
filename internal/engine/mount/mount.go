// Package mount lets DuckDB read files whose bytes come from Go.
//
// DuckDB's C API cannot register a file system. So the linker sends its calls to open, stat, pread and close
// through this package, which answers those for the paths that it has given out, and passes on the rest.
// Nothing is on disk at such a path, so a read by any other way fails, and never finds wrong bytes.
// DuckDB thus decides for itself which columns and row groups it needs, and asks for just those.
package mount

import (
	"context"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// A Reader is the bytes of one version of a file. Several threads may use it at once.
type Reader interface {
	// ReadAt fills p, or fails. It must not keep p.
	ReadAt(ctx context.Context, p []byte, offset int64) error
}

// A File is a Reader that DuckDB can open.
type File struct {
	id      int64
	name    string
	size    int64
	reader  Reader
	failure atomic.Pointer[error]
}

const (
	// root is also in mount_linux.c.
	root     = "/ballpark:mounted/"
	baseName = "/object.parquet"
)

// files has those that are mounted. Their ids are random, so that no statement can name another's.
var files sync.Map

// Add mounts a file until Remove is called. Errors call it by its name.
func Add(name string, size int64, reader Reader) *File {
	f := &File{id: 1 + rand.Int64N(1<<62), name: name, size: size, reader: reader}
	files.Store(f.id, f)
	return f
}

// Remove makes later reads fail.
func (f *File) Remove() { files.Delete(f.id) }

// Path is where DuckDB finds the file. It has the folders in it, unless DuckDB would take them for a pattern.
func (f *File) Path(folders string) string {
	path := root + strconv.FormatInt(f.id, 10)
	if folders != "" && !strings.ContainsAny(folders, "*?[\\") && !strings.Contains("/"+folders, baseName) {
		path += "/" + folders
	}
	return path + baseName
}

func withID(id int64) *File {
	found, _ := files.Load(id)
	f, _ := found.(*File)
	return f
}

// at finds the file whose path, without the root, begins some text. It may be nil.
func at(text string) *File {
	digits, _, _ := strings.Cut(text, "/")
	id, _ := strconv.ParseInt(digits, 10, 64)
	return withID(id)
}

// read fills p for DuckDB, and reports whether it could.
func (f *File) read(p []byte, offset int64) bool {
	ctx, cancel := whileWanted()
	defer cancel()
	err := f.reader.ReadAt(ctx, p, offset)
	if err != nil && ctx.Err() == nil {
		f.failure.Store(&err)
	}
	return err == nil
}

// Explain puts files' names in place of their paths in a message of DuckDB's.
// If it tells of a read that failed, the cause is the Reader's error.
func Explain(message string) (explained string, cause error) {
	unread := strings.HasPrefix(message, "Could not read from file")
	for {
		before, path, found := strings.Cut(message, root)
		_, after, whole := strings.Cut(path, baseName)
		f := at(path)
		if !found || !whole || f == nil {
			return explained + message, nil
		}
		if failure := f.failure.Load(); unread && failure != nil {
			return (*failure).Error(), *failure
		}
		explained, message = explained+before+f.name, after
	}
}

// running has the statements that are in DuckDB: the end of each, and of its context.
var running = struct {
	sync.Mutex
	statements map[chan struct{}]<-chan struct{}
}{statements: map[chan struct{}]<-chan struct{}{}}

// Statement says that one runs under a context, until end is called.
func Statement(ctx context.Context) (end func()) {
	ended := make(chan struct{})
	running.Lock()
	defer running.Unlock()
	running.statements[ended] = ctx.Done()
	return func() {
		close(ended)
		running.Lock()
		defer running.Unlock()
		delete(running.statements, ended)
	}
}

// whileWanted is the context of a read that begins now. DuckDB does not say which statement it is for,
// so it lasts until each of those that are running has ended or been cancelled.
func whileWanted() (context.Context, func()) {
	running.Lock()
	statements := maps.Clone(running.statements)
	running.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for ended, cancelled := range statements {
			select {
			case <-ended:
			case <-cancelled:
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}
