package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// Input is the path that stands for an Addition's Input.
const Input = "-"

// An Addition is some paths on their way into a table. One without any only brings the table up to date.
type Addition struct {
	// Text are options for the paths. They come on top of those that a path had, unless Reset is set.
	Text  convert.Options
	Reset bool
	Gone  Gone
	Input io.Reader
	// Objects is set for a table in object storage.
	Objects *fetch.Table
	// Notes tell the user what was passed over, and how text was read.
	Notes []string

	paths    []string
	named    map[string]bool // the same
	inherits map[string]bool // those that have no options of their own yet
	pipes    []string
	streams  []*textFile // what the pipes held
}

func (a *Addition) names(path string) bool { return a.named[path] }

func (a *Addition) hasOptions() bool { return a.Reset || encode(a.Text) != nil }

func (a *Addition) notef(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

// Prepare checks that each plain path on this machine names data, before anything is written.
func (a *Addition) Prepare(ctx context.Context, paths []string) error {
	a.named, a.inherits = map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		if path == Input && a.Input != nil || isPipe(path) {
			a.pipes = append(a.pipes, path)
			continue
		}
		absolute := filepath.Abs
		if catalog.IsURL(path) {
			absolute = object.Canonical
		}
		source, err := absolute(path)
		if err != nil {
			return err
		}
		if !catalog.IsURL(source) && (path == "" || readLake(lakeAt(source)) == "") {
			listing, err := List(ctx, &catalog.Table{Sources: []catalog.Source{{Path: source}}})
			if err != nil {
				return err
			} else if err := a.checkFound(path, len(listing.Entries), listing.Other); err != nil {
				return err
			}
		}
		a.paths = append(a.paths, source)
		a.named[source] = true
	}
	return nil
}

// checkFound refuses a path that has no data files, and tells of its others.
func (a *Addition) checkFound(path string, files int, other []string) error {
	switch {
	case path == "" || files+len(other) == 0:
		return fmt.Errorf("found no file at %q", path)
	case files == 0:
		return fmt.Errorf("cannot tell the format of %s: Ballpark reads Parquet, CSV, TSV and JSON Lines, "+
			"and Arrow and DuckDB files that are named or match a glob such as *.arrow", other[0])
	case len(other) > 0:
		a.notef("passed over %d file(s) of unknown format, such as %s", len(other), other[0])
	}
	return nil
}

// Register brings a table up to date with the addition and with its other sources.
func (a *Addition) Register(
	ctx context.Context, engine *duck.Engine, w *catalog.Writer, table *catalog.Table, progress func(string, float64),
) error {
	a.addSources(table, w.Store)
	for _, pipe := range a.pipes {
		progress("reading "+streamName(pipe), 0)
		if err := a.spool(ctx, w, pipe); err != nil {
			return fmt.Errorf("cannot read %s: %w", streamName(pipe), err)
		}
	}
	progress("listing files", 0)
	listing, err := list(ctx, table, a.Objects)
	if err != nil {
		return err
	}
	for i, source := range table.Sources {
		if a.Objects != nil && a.names(source.Path) {
			other := slices.DeleteFunc(slices.Clone(listing.Other), func(url string) bool { return !source.Covers(url) })
			if err := a.checkFound(source.Path, listing.found[i], other); err != nil {
				return err
			}
		}
	}
	s := newSurvey(engine, table, listing, a)
	s.copier, s.scratch, s.writing, s.progress = stored{w}, w.Scratch, true, progress
	if err := s.run(ctx); err != nil {
		return err
	}
	if err := a.checkTypes(s.now.Columns); err != nil {
		return err
	}
	a.noteSurvey(s.now)
	table.Sources = s.withoutDeadSources()
	table.Record(s.now)
	return nil
}

// addSources gives a table the paths with their options. A new path starts with those of a folder that it is in.
func (a *Addition) addSources(table *catalog.Table, store catalog.Store) {
	earlier := slices.Clone(table.Sources)
	index, byRelative := map[string]int{}, map[string]int{}
	for i, source := range table.Sources {
		index[source.Path], byRelative[source.Relative] = i, i
	}
	for _, path := range a.paths {
		relative, _ := filepath.Rel(store.Dir, path)
		at, known := index[path]
		twin, found := byRelative[relative]
		if !known && found && relative != "" && copiedTo(table, earlier[twin], path) {
			a.notef("%s takes the place of %s, since the store was moved or copied with it", path, earlier[twin].Path)
			at, known, index[path] = twin, true, twin
			table.Sources[at].Path, table.Sources[at].Root = path, ""
		}
		if !known {
			source := catalog.Source{Path: path}
			if around := owner(earlier, path); around >= 0 {
				source.Text = earlier[around].Text
			}
			at, index[path] = len(table.Sources), len(table.Sources)
			table.Sources = append(table.Sources, source)
			a.inherits[path] = !a.Reset && source.Text == nil
		}
		source := &table.Sources[at]
		source.Relative = relative
		if a.Reset || source.Guessed && a.hasOptions() {
			source.Text, source.Guessed = nil, false
		}
		source.Text = encode(a.Text.Over(optionsOf(*source)))
	}
}

// copiedTo reports whether a path has one of the files that a source gave the table, by its name and size.
func copiedTo(table *catalog.Table, source catalog.Source, path string) bool {
	return slices.ContainsFunc(table.Files, func(file catalog.File) bool {
		rest, below := strings.CutPrefix(file.Name(), source.Fixed())
		if !below {
			return false
		}
		stamp, err := catalog.StampOf(catalog.Source{Path: path}.Fixed() + rest)
		return err == nil && stamp.Size == file.Stamp.Size
	})
}

// checkTypes refuses a --type for a column that no file has.
func (a *Addition) checkTypes(columns []duck.Column) error {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	for _, name := range slices.Sorted(maps.Keys(a.Text.Types)) {
		if !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) }) {
			return convert.UnknownColumn{Name: name, Columns: names}
		}
	}
	return nil
}

func (a *Addition) noteSurvey(now *catalog.Snapshot) {
	if n := len(now.Unfinished); n > 0 {
		a.notef("left out %d file(s) that are still being written, such as %s", n, now.Unfinished[0])
	}
	for _, column := range now.Columns {
		fine, isFine := catalog.FindColumn(now.Columns, catalog.NanosecondsOf(column.Name))
		if _, old := catalog.FindColumn(now.Table.Columns, fine.Name); isFine && !old {
			a.notef("column %s is cut to microseconds, and %s has every digit, as nanoseconds since 1970",
				column.Name, duck.Name(fine.Name))
		}
	}
	if folder := a.ignoredFolder(now.Columns); folder != "" {
		a.notef("%s is no column, since only folders below the added path are; add the folder above it for that", folder)
	}
}

// ignoredFolder finds a key=value folder in an added path itself, whose key is not a column.
func (a *Addition) ignoredFolder(columns []duck.Column) string {
	for _, path := range a.paths {
		folders := catalog.Source{Path: path}.Fixed()
		if info, err := os.Stat(folders); err == nil && !info.IsDir() {
			folders = filepath.Dir(folders)
		}
		for folder := range strings.SplitSeq(catalog.PartitionOf(folders), "/") {
			key, _, _ := strings.Cut(folder, "=")
			if _, found := catalog.FindColumn(columns, key); key != "" && !found {
				return folder
			}
		}
	}
	return ""
}

var descriptor = memo.Regexp(`^/dev/stdin$|^/(dev|proc/self)/fd/\d+$`)

// isPipe reports whether a path can be read only now, and so cannot be a source.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode()&fs.ModeNamedPipe != 0 || descriptor().MatchString(path))
}

func streamName(pipe string) string {
	if pipe == Input {
		return "standard input"
	}
	return "the pipe " + pipe
}

// spool saves what a pipe holds, since converting reads it more than once.
func (a *Addition) spool(ctx context.Context, w *catalog.Writer, pipe string) error {
	in := a.Input
	if pipe != Input {
		file, err := os.Open(pipe)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
		in = file
	}
	scratch, err := w.Scratch()
	if err != nil {
		return err
	}
	out, err := os.CreateTemp(scratch, "pipe-")
	if err != nil {
		return err
	}
	// A read of a silent pipe cannot be interrupted, so it is left behind if the context ends.
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(out, in)
		copied <- errors.Join(err, out.Close())
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-copied:
	}
	f := &textFile{Entry: Entry{Path: out.Name(), Format: Text}, stream: streamName(pipe)}
	if magic, _ := readMagic(f.Path); magic == "PAR1" {
		f.Format = Parquet
	}
	if err == nil {
		f.Stamp, err = catalog.StampOf(f.Path)
	}
	if err == nil && f.Stamp.Size == 0 {
		err = errors.New("it is empty")
	}
	a.streams = append(a.streams, f)
	return err
}
