// Package scratch gives a process private folders in the system's temporary one, for the rows
// that it puts aside while it runs.
//
// A process holds a lock on each of its folders. The system releases that however the process
// ends, so a folder with no lock is a leftover, and the next process removes it.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const prefix = "ballpark-scratch-"

// A Folder is one that only its owner can enter.
type Folder struct {
	Path  string
	lock  *flock.Flock
	swept chan struct{}
}

// live has the folders of this process, as keys.
var live sync.Map

// New makes a Folder, and starts to remove the leftovers of other processes.
func New() (*Folder, error) {
	parent := os.TempDir()
	for range 10 {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		f := &Folder{Path: path, lock: lockOf(path), swept: make(chan struct{})}
		// Before it is locked, another process may take it for a leftover.
		taken, err := f.lock.TryLock()
		if _, missing := os.Lstat(path); missing != nil || err == nil && !taken {
			_ = f.lock.Close()
			continue
		}
		// Where folders cannot be locked, no process takes one for a leftover either.
		live.Store(f, nil)
		go func() {
			defer close(f.swept)
			sweep(parent)
		}()
		return f, nil
	}
	return nil, fmt.Errorf("the folders made in %s keep disappearing", parent)
}

func lockOf(folder string) *flock.Flock { return flock.New(folder, flock.SetFlag(os.O_RDONLY)) }

// Remove deletes the folder and all that is in it. On a nil Folder it does nothing.
func (f *Folder) Remove() error {
	if f == nil {
		return nil
	}
	<-f.swept
	live.Delete(f)
	return errors.Join(os.RemoveAll(f.Path), f.lock.Close())
}

// RemoveAll removes every folder of this process, which must be about to end.
func RemoveAll() {
	for folder := range live.Range {
		_ = folder.(*Folder).Remove() // the next process tries again
	}
}

// unlocked names the folders into which the first version spilled. They have no lock and are open to all.
var unlocked = regexp.MustCompile(`^ballpark-[0-9a-f]{16}$`)

// abandonedAfter is how long such a folder must have been unchanged to be taken for a leftover.
const abandonedAfter = 24 * time.Hour

// sweep removes this user's leftovers. A failure costs only space.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		locks := strings.HasPrefix(entry.Name(), prefix)
		if !entry.IsDir() || !locks && !unlocked.MatchString(entry.Name()) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil || !info.IsDir() || !owned(info):
		case locks:
			lock := lockOf(path)
			if free, _ := lock.TryLock(); free {
				_ = os.RemoveAll(path)
			}
			_ = lock.Close()
		case time.Since(info.ModTime()) > abandonedAfter:
			_ = os.RemoveAll(path)
		default:
			_ = os.Chmod(path, 0o700)
		}
	}
}
