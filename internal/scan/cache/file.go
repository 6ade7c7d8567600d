package cache

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// ErrDamaged says that a file is not as it was written.
var ErrDamaged = errors.New("a cached column is damaged")

const (
	// A file of at most smallBytes is read, since a mapping costs more.
	smallBytes = 4 << 10
	// maxMappings is about half of what Linux allows a process. Without any left, the runtime would crash.
	maxMappings = 30000
)

var mappings atomic.Int64

// A File is a mapped file that had its checksum when it was opened.
type File struct {
	// Data may be read only under Guard, and while the File is reachable.
	// What was read from it can be trusted if the file is Intact afterwards.
	Data  []byte
	Seal  catalog.Seal
	stamp catalog.Stamp
}

// Map opens one of the files that a Folder lists. It removes one that is damaged.
func Map(seal catalog.Seal) (*File, error) {
	stamp, err := catalog.StampOf(seal.Path)
	if err != nil {
		return nil, err
	}
	if err := seal.Verify(); err != nil {
		if damage, _ := errors.AsType[catalog.Damage](err); damage.Cause == nil {
			catalog.Remove(seal.Path)
		}
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	source, err := os.Open(seal.Path)
	if err != nil {
		return nil, err
	}
	defer source.Close() //nolint:errcheck // only read
	f := &File{Seal: seal, stamp: stamp}
	if stamp.Size <= smallBytes {
		f.Data = make([]byte, stamp.Size)
		_, err = io.ReadFull(source, f.Data)
		return f, err
	}
	if mappings.Load() >= maxMappings {
		return nil, fmt.Errorf("%w: too many files are mapped", ErrFull)
	}
	f.Data, err = mapFile(source, int(stamp.Size))
	if err != nil {
		return nil, err
	}
	mappings.Add(1)
	runtime.AddCleanup(f, func(data []byte) {
		unmap(data)
		mappings.Add(-1)
	}, f.Data)
	return f, nil
}

// Intact reports whether the file is still there, and unchanged since before it was checked.
func (f *File) Intact() bool {
	stamp, err := catalog.StampOf(f.Seal.Path)
	return err == nil && stamp == f.stamp
}

// Guard runs work that reads mapped files, on this goroutine. A file that is cut short or overwritten
// meanwhile causes a fault or an index out of range, which Guard returns as ErrDamaged.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("%w: %w", ErrDamaged, failure)
		default:
			panic(failure)
		}
	}()
	return work()
}
