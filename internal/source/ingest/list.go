// Package ingest decides which rows a table has: it finds the files of its sources, tells
// which are new, the same or gone, converts text, and gives the columns their types.
//
// A Listing is the files that the sources name now, each once. A survey compares it with the files
// that the table recorded, and gives a catalog.Snapshot. A query surveys without writing to the
// store, and a writer records the same survey, so both see the same rows.
package ingest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// An Entry is one version of a data file that a source names.
type Entry struct {
	Path   string
	Format Format
	Stamp  catalog.Stamp
	// Version and Via are as in catalog.File.
	Version, Via string
	// Partition is as in catalog.File.
	Partition string
	// Source is the index of the source whose options apply.
	Source int
}

// A Listing is what a table's sources name.
type Listing struct {
	Entries []Entry
	// Other are files that hold no table.
	Other []string

	found    []int    // for each source, how many data files it names, even if another does too
	dangling []string // links that lead nowhere
	tops     []string // what the sources name directly
}

// List finds the files of a table's sources. A source that names nothing is no error here.
// Every query does this, so a file costs one system call unless it is new and of unknown format.
func List(ctx context.Context, table *catalog.Table) (*Listing, error) {
	l, formats := &Listing{}, &formats{table: table}
	for i, source := range table.Sources {
		w := walk{Listing: l, source: source, index: i, formats: formats}
		before := len(l.Entries)
		if err := w.run(ctx); err != nil {
			return nil, err
		}
		l.found = append(l.found, len(l.Entries)-before)
	}
	l.Entries = distinct(l.Entries, table.Sources)
	return l, nil
}

// distinct keeps one entry for each file, however many paths and links lead to it.
func distinct(entries []Entry, sources []catalog.Source) []Entry {
	type seen struct {
		at   int
		info os.FileInfo
	}
	kept, byStamp := entries[:0], make(map[catalog.Stamp][]seen, len(entries))
	for _, e := range entries {
		// All the names of a file have one stamp, so only files that share theirs need a closer look.
		var info os.FileInfo
		alike := byStamp[e.Stamp]
		if len(alike) > 0 {
			info, _ = os.Stat(e.Path)
			if alike[0].info == nil {
				alike[0].info, _ = os.Stat(kept[alike[0].at].Path)
			}
		}
		same := slices.IndexFunc(alike, func(other seen) bool { return os.SameFile(info, other.info) })
		if same < 0 {
			byStamp[e.Stamp] = append(alike, seen{len(kept), info})
			kept = append(kept, e)
			continue
		}
		kept[alike[same].at].merge(e, sources)
	}
	return kept
}

// merge takes what a later entry for the same file says better.
func (e *Entry) merge(later Entry, sources []catalog.Source) {
	if strings.Count(later.Partition, "=") > strings.Count(e.Partition, "=") {
		e.Path, e.Partition = later.Path, later.Partition
	}
	if closer(sources[later.Source], sources[e.Source]) {
		e.Source = later.Source
	}
}

// file is a Parquet file as far as its entry tells.
func (e Entry) file() catalog.File {
	return catalog.File{Path: e.Path, Version: e.Version, Stamp: e.Stamp, Access: catalog.Access{Via: e.Via}}
}

// closer reports whether a source names a file at least as closely as an earlier one that also names it:
// a file before its folder, and a glob before the folder that it searches.
func closer(source, earlier catalog.Source) bool {
	deeper := func(a, b string) int {
		return strings.Count(a, string(filepath.Separator)) - strings.Count(b, string(filepath.Separator))
	}
	return cmp.Or(deeper(source.Fixed(), earlier.Fixed()), deeper(source.Path, earlier.Path)) >= 0
}

// covers reports whether a source would name a path, also if that has been compressed or decompressed.
func covers(source catalog.Source, path string) bool {
	related := strings.HasPrefix(source.Path, strings.TrimSuffix(path, filepath.Ext(path))) // which is quick to tell
	return source.Covers(path) || related && convert.Uncompressed(source.Path) == convert.Uncompressed(path)
}

// owner is the index of the source whose options apply to a path, or -1.
func owner(sources []catalog.Source, path string) int {
	best := -1
	for i, source := range sources {
		if covers(source, path) && (best < 0 || closer(source, sources[best])) {
			best = i
		}
	}
	return best
}
