package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
)

// A Watch follows one version of a table as its files change, for queries. It writes nothing
// to the store. It is not safe for concurrent use.
type Watch struct {
	Table  *catalog.Table
	Engine *duck.Engine
	// Scratch gives a private folder, for copies of the text files that the table has not recorded.
	Scratch func() (string, error)
	// Objects is set for a table in object storage.
	Objects *fetch.Table

	entries []Entry
	last    *catalog.Snapshot
}

// Survey gives the table as its files are now. That is the last snapshot again if it is still true.
func (w *Watch) Survey(ctx context.Context) (now *catalog.Snapshot, err error) {
	for range 3 {
		// A file may go between being listed and being read, as when it is renamed.
		now, err = w.survey(ctx)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return now, err
}

func (w *Watch) survey(ctx context.Context) (*catalog.Snapshot, error) {
	listing, err := list(ctx, w.Table, w.Objects)
	if err != nil {
		return nil, err
	}
	if w.last != nil && slices.Equal(listing.Entries, w.entries) && !w.overdue() {
		return w.last, w.last.Files.Seals().Verify()
	}
	s := newSurvey(w.Engine, w.Table, listing, &Addition{Gone: DeferGone, Objects: w.Objects})
	s.copier, s.scratch = drafts{w.Scratch}, w.Scratch
	if w.last != nil {
		s.earlier = w.last.Fresh.ByPath()
	}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	w.entries = listing.Entries
	if w.last == nil || !slices.Equal(w.last.Files, s.now.Files) || !slices.Equal(w.last.Stranded, s.now.Stranded) ||
		!slices.Equal(w.last.Unfinished, s.now.Unfinished) {
		w.last = s.now
	}
	return w.last, nil
}

// overdue reports whether a file that was left out as unfinished has stayed so for too long.
func (w *Watch) overdue() bool {
	return len(w.last.Unfinished) > 0 && slices.ContainsFunc(w.entries, func(e Entry) bool {
		return !recent(e) && slices.Contains(w.last.Unfinished, e.Path)
	})
}

// A survey is one comparison of a listing with the files that a table recorded.
type survey struct {
	engine   *duck.Engine
	table    *catalog.Table
	listing  *Listing
	addition *Addition // empty unless paths are being added
	copier   copier
	scratch  func() (string, error)
	// writing says that the result will be recorded.
	writing  bool
	progress func(stage string, done float64)
	earlier  map[string]catalog.File // the fresh files of the last survey, by name
	vouched  map[int]vouching

	now *catalog.Snapshot
}

func newSurvey(engine *duck.Engine, table *catalog.Table, listing *Listing, addition *Addition) *survey {
	return &survey{
		engine: engine, table: table, listing: listing, addition: addition,
		progress: func(string, float64) {}, vouched: map[int]vouching{}, now: &catalog.Snapshot{Table: table},
	}
}

func (s *survey) run(ctx context.Context) error {
	if err := s.listing.refuseLakes(); err != nil {
		return err
	}
	take := s.takeFiles
	if s.addition.Objects != nil {
		take = s.takeObjects
	}
	if err := take(ctx); err != nil {
		return err
	}
	if len(s.now.Files) == 0 {
		return s.noFiles()
	}
	if err := s.now.Files.Seals().Verify(); err != nil {
		return err
	}
	if err := checkDecimals(s.now.Files); err != nil {
		return err
	}
	return s.typeColumns(ctx)
}

func (s *survey) takeFiles(ctx context.Context) error {
	if err := s.takeParquet(ctx); err != nil {
		return err
	}
	if err := s.checkOutages(); err != nil {
		return err
	}
	return s.takeText(ctx)
}

func (s *survey) noFiles() error {
	if len(s.now.Unfinished) > 0 {
		return fmt.Errorf("table %s has no whole file: %s is still being written", s.table.Name, s.now.Unfinished[0])
	}
	var paths []string
	for _, source := range s.table.Sources {
		paths = append(paths, source.Path)
	}
	return fmt.Errorf("table %s has no files left: nothing is at %s", s.table.Name, strings.Join(paths, ", "))
}

// keep takes a file whose rows are as the table recorded them.
func (s *survey) keep(file catalog.File) {
	s.now.Known = append(s.now.Known, file)
	s.now.Files = append(s.now.Files, file)
}

// add takes a file that the samples know nothing of.
func (s *survey) add(file catalog.File) {
	file.ID = 0
	s.now.Fresh = append(s.now.Fresh, file)
	s.now.Files = append(s.now.Files, file)
}

// postpone leaves out a file that is still being written.
func (s *survey) postpone(e Entry) {
	s.now.Unfinished = append(s.now.Unfinished, e.Path)
	s.listing.found[e.Source]--
}

// writingTime is how long a file that lacks its end may lie untouched and still be taken to be on its way.
const writingTime = time.Minute

// recent reports whether a file's writer may still be at work.
func recent(e Entry) bool { return time.Since(time.Unix(0, e.Stamp.Modified)).Abs() < writingTime }
