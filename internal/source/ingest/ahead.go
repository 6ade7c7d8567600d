package ingest

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// A conversion is a new copy of a file, and its notes.
type conversion struct {
	file  catalog.File
	notes []string
}

// convertAhead converts the small, new files on all cores, since DuckDB gives such a file only one.
// It stops at a failure, which takeCopy then meets in its turn.
func (s *survey) convertAhead(ctx context.Context, files []*textFile) {
	const smallBytes, mostAtOnce = 1 << 20, 8
	files = slices.DeleteFunc(slices.Clone(files), func(f *textFile) bool {
		return f.same != nil || f.stream != "" || f.Stamp.Size > smallBytes || s.table.Sources[f.Source].Guessed
	})
	if !s.writing || len(files) < 2 {
		return
	}
	if _, err := s.scratch(); err != nil { // the first call makes it
		return
	}
	silent := *s
	silent.progress = func(string, float64) {}
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(min(mostAtOnce, runtime.GOMAXPROCS(0)))
	for i := 0; i < len(files) && failed.Err() == nil; i++ {
		s.progress("converting "+filepath.Base(files[i].Path), float64(i)/float64(len(files)))
		group.Go(func() error {
			file, notes, err := silent.convert(ctx, files[i], s.options(files[i]))
			if err == nil {
				files[i].converted = &conversion{file, notes}
			}
			return err
		})
	}
	_ = group.Wait()
}
