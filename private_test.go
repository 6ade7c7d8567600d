//go:build unix

package ballpark_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// openToOthers lists what another user has any right to in a folder.
func openToOthers(dir string) (open []string, all int) {
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		all++
		if must(entry.Info()).Mode()&0o077 != 0 {
			open = append(open, path)
		}
		return nil
	}))
	return open, all
}

func TestAStoreIsPrivate(t *testing.T) {
	slow.Test(t)
	defer syscall.Umask(syscall.Umask(0))
	l := newBacklog(t)
	l.refresh(ballpark.RefreshOptions{})
	const learns = "SELECT buyer % 3 AS h, count(*) FROM t GROUP BY h ERROR WITHIN 50%"
	l.Query(learns)
	statistics := must(filepath.Glob(filepath.Join(l.store(), "samples", "*", "*-lessons", "*.parquet")))
	if open, all := openToOthers(l.store()); open != nil || all < 12 || statistics == nil {
		t.Errorf("of %d files and %d statistics, others can use %q", all, len(statistics), open)
	}

	// This is how the first version left a store.
	reopen := func() {
		must(0, filepath.WalkDir(l.store(), func(path string, entry fs.DirEntry, _ error) error {
			return os.Chmod(path, must(entry.Info()).Mode()|0o044)
		}))
		l.DB = l.Open(ballpark.Options{})
	}
	reopen()
	if open, _ := openToOthers(l.store()); open != nil || l.problems(false) != nil || l.Query(learns).Stats.Sample == "" {
		t.Errorf("in an older store, others can use %q, or it is damaged", open)
	}

	notes := filepath.Join(l.store(), "notes.txt")
	must(0, os.WriteFile(notes, nil, 0o644))
	reopen()
	if open, _ := openToOthers(l.store()); len(open) != 2 || open[0] != l.store() || open[1] != notes {
		t.Errorf("in a folder with other uses, others can use %q", open)
	}
}
