package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// list finds the files of a table's sources. objects is nil if they are on this machine.
func list(ctx context.Context, table *catalog.Table, objects *fetch.Table) (*Listing, error) {
	if objects == nil {
		return List(ctx, table)
	}
	l, places, recorded := &Listing{}, map[string]int{}, table.Files.ByPath()
	for i, source := range table.Sources {
		search := search{Listing: l, objects: objects, source: source, recorded: recorded}
		entries, err := search.run(ctx)
		if err != nil {
			return nil, err
		}
		l.found = append(l.found, len(entries))
		for _, e := range entries {
			e.Source = i
			if at, seen := places[e.Path]; seen {
				l.Entries[at].merge(e, table.Sources)
			} else {
				places[e.Path], l.Entries = len(l.Entries), append(l.Entries, e)
			}
		}
	}
	for i, e := range l.Entries {
		plain := convert.Uncompressed(e.Path)
		if _, twin := places[plain]; twin && plain != e.Path {
			return nil, fmt.Errorf("%s and %s may hold the same rows; delete one, or add a glob that names only one", plain, e.Path)
		} else if e.Format == Parquet {
			l.Entries[i].Via = objects.Path(e.object(), e.Partition)
		}
	}
	objects.Listed()
	return l, nil
}

func (e Entry) object() object.Info {
	return object.Info{URL: e.Path, Size: e.Stamp.Size, Version: e.Version}
}

// A search finds the objects of one source. That of a folder ends in a slash.
type search struct {
	*Listing
	objects  *fetch.Table
	source   catalog.Source
	recorded map[string]catalog.File
}

func (s search) run(ctx context.Context) (entries []Entry, err error) {
	listed, err := s.candidates(ctx)
	if err != nil {
		return nil, err
	}
	root, lakes := strings.TrimSuffix(s.source.Fixed(), "/"), lakesAmong(listed)
	for _, info := range listed {
		below := strings.TrimPrefix(info.URL, root)
		if !s.source.Covers(info.URL) || s.hides(below) || catalog.Derived(below) || strings.HasSuffix(below, "_$folder$") {
			continue
		}
		if err := lakes(info.URL); err != nil {
			return nil, err
		}
		entries = append(entries, Entry{
			Path: info.URL, Version: info.Version, Stamp: fetch.StampOf(info), Partition: catalog.PartitionOf(path.Dir(below)),
		})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(object.MostRequests)
	for i, e := range entries {
		if entries[i].Format = formatByName(e.Path); entries[i].Format == open {
			group.Go(func() (err error) {
				entries[i].Format, err = s.sniff(ctx, e)
				return err
			})
		}
	}
	err = group.Wait()
	return slices.DeleteFunc(entries, func(e Entry) bool {
		if e.Format == None {
			s.Other = append(s.Other, e.Path)
		}
		return e.Format == None
	}), err
}

// candidates lists the objects that the source may name.
func (s search) candidates(ctx context.Context) ([]object.Info, error) {
	url := s.source.Path
	if wildcard := strings.IndexAny(url, catalog.Wildcards); wildcard >= 0 && object.Listable(url) {
		return s.objects.List(ctx, url[:wildcard])
	} else if strings.HasSuffix(url, "/") {
		return s.objects.List(ctx, url)
	}
	info, err := s.objects.Stat(ctx, url)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []object.Info{info}, err
}

// hides reports whether a path below the source's fixed part has a hidden name that the source does not spell.
func (s search) hides(below string) bool {
	patterns := strings.Split(strings.TrimPrefix(s.source.Path, s.source.Fixed()), "/")
	return slices.ContainsFunc(strings.Split(below, "/"), func(name string) bool { return unspelled(name, patterns) })
}

// sniff tells the format of an object whose name leaves it open.
func (s search) sniff(ctx context.Context, e Entry) (Format, error) {
	if file, found := s.recorded[e.Path]; found && file.Origin == "" {
		return Parquet, nil
	} else if found {
		return Text, nil
	}
	magic, err := s.objects.Read(ctx, e.object(), 0, min(4, e.Stamp.Size))
	switch {
	case string(magic) == "PAR1":
		return Parquet, err
	case strings.HasPrefix(string(magic), "ORC") || string(magic) == "Obj\x01" || strings.HasPrefix(string(magic), "SEQ"):
		return None, err
	case convert.Part(e.Path) || spells(s.source, e.Path, s.source.Fixed()):
		return Text, err
	default:
		return None, err
	}
}

// inspectAhead reads the footers of the objects that are new, many at once.
func (s *survey) inspectAhead(ctx context.Context) error {
	recorded := s.table.Files.ByPath()
	var files catalog.Files
	for _, e := range s.listing.Entries {
		if e.Format == Parquet && recorded[e.Path].Stamp != e.Stamp && s.earlier[e.Path].Stamp != e.Stamp {
			files = append(files, e.file())
		}
	}
	err := InParallel(ctx, len(files), func(done float64) { s.progress("reading footers", done) },
		func(ctx context.Context, i int) (err error) {
			files[i], err = inspect(ctx, s.engine, files[i])
			return err
		})
	if s.earlier == nil {
		s.earlier = map[string]catalog.File{}
	}
	for _, file := range files {
		s.earlier[file.Path] = file
	}
	return err
}

// InParallel does some tasks that mostly wait for a store. progress is called on the caller's goroutine.
func InParallel(ctx context.Context, tasks int, progress func(done float64), do func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(object.MostRequests / 2)
	for i := 0; i < tasks && inner.Err() == nil; i++ {
		progress(float64(i) / float64(tasks))
		group.Go(func() error { return do(inner, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// takeObjects is takeParquet and takeText for objects. A copy of text follows its object, as Parquet does.
func (s *survey) takeObjects(ctx context.Context) error {
	if err := s.inspectAhead(ctx); err != nil {
		return err
	}
	if err := s.takeParquet(ctx); err != nil {
		return err
	}
	copies := s.table.Files.ByPath()
	for _, e := range s.listing.Entries {
		if e.Format != Text {
			continue
		}
		if err := s.takeTextObject(ctx, &textFile{Entry: e}, copies[e.Path]); err != nil {
			return err
		}
		delete(copies, e.Path)
	}
	for _, file := range s.table.Files {
		if _, unlisted := copies[file.Origin]; unlisted {
			file.Path = file.Origin
			s.now.Gone = append(s.now.Gone, file)
		}
	}
	return s.checkOutages()
}

func (s *survey) takeTextObject(ctx context.Context, f *textFile, recorded catalog.File) error {
	options := s.options(f)
	if recorded.Stamp == f.Stamp && recorded.Options == digest(options) && (!s.writing || recorded.Seal().Verify() == nil) {
		s.reuse(f, recorded)
		return nil
	}
	if draft := s.earlier[f.Path]; draft.Draft != nil && draft.Stamp == f.Stamp {
		s.add(f.place(draft))
		return nil
	}
	folder, err := s.scratch()
	if err == nil {
		folder, err = os.MkdirTemp(folder, "object-")
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is scratch
	s.progress("fetching "+path.Base(f.Path), 0)
	fetched := &textFile{Entry: Entry{Path: filepath.Join(folder, path.Base(f.Path)), Format: Text}, stream: f.Path}
	fetched.content = catalog.Content{Bytes: f.Stamp.Size, Sum: catalog.Checksum(catalog.Digest(f.Version))}
	if fetched.Stamp, err = s.download(ctx, f.object(), fetched.Path); err != nil {
		return err
	}
	file, notes, err := s.convert(ctx, fetched, options)
	if err != nil {
		return err
	}
	s.addition.Notes = append(s.addition.Notes, notes...)
	s.add(f.place(file))
	return nil
}

func (s *survey) download(ctx context.Context, info object.Info, target string) (catalog.Stamp, error) {
	out, err := os.Create(target)
	if err != nil {
		return catalog.Stamp{}, err
	}
	if err := errors.Join(s.addition.Objects.Copy(ctx, out, info, 0, info.Size), out.Close()); err != nil {
		return catalog.Stamp{}, err
	}
	return catalog.StampOf(target)
}
