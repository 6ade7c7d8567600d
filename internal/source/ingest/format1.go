package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// This file makes up for what a store of format 1 did not record, or recorded wrongly.

// ofFormat1 reports whether a copy was made before its content and options were recorded.
func ofFormat1(c *catalog.File) bool { return c.Options == "" }

// doubtful reports whether format 1 may have recorded another layout for a Parquet file than it has.
func doubtful(file catalog.File) bool {
	return strings.Contains(filepath.Dir(file.Path), "=") || hasType(*file.Columns, catalog.Nanoseconds)
}

func hasType(columns []duck.Column, t duck.Type) bool {
	return slices.ContainsFunc(columns, func(c duck.Column) bool { return c.Type == t })
}

// recheckParquet gives the recorded files of an unchecked table their own columns and their partitions.
// It returns the paths of those whose rows format 1 read otherwise, and so sampled wrongly.
func (s *survey) recheckParquet(ctx context.Context, recorded map[string]catalog.File) (map[string]bool, error) {
	if !s.table.Unchecked {
		return nil, nil
	}
	var paths []string
	for _, e := range s.listing.Entries {
		if file, found := recorded[e.Path]; found && file.Stamp == e.Stamp && doubtful(file) {
			file.Partition = e.Partition
			recorded[e.Path] = file
			paths = append(paths, e.Path)
		}
	}
	if paths == nil {
		return nil, nil
	}
	// One query tells which files are alike, so that only one of each kind need be inspected.
	rows, err := s.engine.Rows(ctx, `
		SELECT file_name, hash(list((name, type, logical_type, duckdb_type) ORDER BY column_id))::VARCHAR
		FROM parquet_schema(`+duck.Paths(paths...)+`) GROUP BY file_name`)
	if err != nil {
		return nil, err
	}
	misread, alike := map[string]bool{}, map[any]catalog.File{}
	for _, row := range rows {
		path, _ := row[0].(string)
		file := recorded[path]
		if _, seen := alike[row[1]]; !seen || hasType(*file.Columns, catalog.Nanoseconds) {
			if alike[row[1]], err = inspect(ctx, s.engine, file); err != nil {
				return nil, err
			}
		}
		file.Layout, file.Columns = alike[row[1]].Layout, alike[row[1]].Columns
		recorded[path], misread[path] = file, s.misread(file)
	}
	return misread, nil
}

// misread reports whether a folder overwrote a column of the file, or gave the table none.
func (s *survey) misread(file catalog.File) bool {
	for folder := range strings.SplitSeq(catalog.PartitionOf(filepath.Dir(file.Path)), "/") {
		key, _, _ := strings.Cut(folder, "=")
		if _, own := catalog.FindColumn(*file.Columns, key); own {
			return true
		}
	}
	return slices.ContainsFunc(file.FolderValues(), func(v catalog.FolderValue) bool {
		_, found := catalog.FindColumn(s.table.Columns, v.Column)
		return !found
	})
}

// distinctCopies lists the table's copies, without those that format 1 made again when their file was renamed.
func (s *survey) distinctCopies() (copies []*catalog.File) {
	bySum := map[catalog.Checksum][]catalog.File{}
	for _, file := range s.table.Files {
		if file.Origin != "" && s.table.Unchecked {
			bySum[file.Sum] = append(bySum[file.Sum], file)
		}
	}
	exists := func(file catalog.File) bool {
		_, err := os.Stat(file.Origin)
		return err == nil
	}
	for _, file := range s.table.Files {
		repeats := func(later catalog.File) bool {
			return later.ID > file.ID && !exists(file) && (later.Stamp.Modified == file.Stamp.Modified || exists(later))
		}
		if file.Origin != "" && (file.Sum == "" || !slices.ContainsFunc(bySum[file.Sum], repeats)) {
			copies = append(copies, &file)
		}
	}
	return copies
}

// movedCopy finds the copy of format 1 whose origin had a file's size and time, or gives nil.
func movedCopy(f *textFile, gone []*catalog.File) *catalog.File {
	for _, c := range gone {
		if ofFormat1(c) && c.Stamp.Size == f.Stamp.Size && c.Stamp.Modified == f.Stamp.Modified {
			return c
		}
	}
	return nil
}

// withoutSuccessor leaves out the copies of format 1 whose rows are all in the copy of a new file.
func (s *survey) withoutSuccessor(ctx context.Context, gone []*catalog.File) ([]*catalog.File, error) {
	recorded := s.table.Files.ByPath()
	heirs := slices.DeleteFunc(slices.Clone(s.now.Fresh), func(f catalog.File) bool {
		_, old := recorded[f.Origin]
		return f.Origin == "" || old
	})
	for _, succeeds := range []func(heir, old catalog.File) bool{
		func(heir, old catalog.File) bool { return heir.Sum == old.Sum },
		func(heir, old catalog.File) bool { return s.holdsAll(ctx, heir, old) },
	} {
		gone = slices.DeleteFunc(gone, func(c *catalog.File) bool {
			if !ofFormat1(c) || c.Kept {
				return false
			}
			at := slices.IndexFunc(heirs, func(heir catalog.File) bool { return succeeds(heir, *c) })
			if at >= 0 {
				heirs = slices.Delete(heirs, at, at+1)
			}
			return at >= 0
		})
	}
	return gone, ctx.Err()
}

// retyped are the types that the same options may give to a column, if its file has grown or the rules have changed.
var retyped = map[[2]duck.Type]bool{
	{duck.BigInt, duck.Double}:                  true,
	{duck.Double, duck.Varchar}:                 true,
	{duck.TimestampTZ, catalog.FineNanoseconds}: true,
}

// holdsAll reports whether a copy has all the rows of an older one.
func (s *survey) holdsAll(ctx context.Context, file, old catalog.File) bool {
	for _, column := range *old.Columns {
		now, found := catalog.FindColumn(*file.Columns, column.Name)
		if !found || now.Type != column.Type && !retyped[[2]duck.Type{column.Type, now.Type}] {
			return false
		}
	}
	if file.Rows < old.Rows {
		return false
	}
	rows, err := s.engine.Rows(ctx, fmt.Sprintf("SELECT 1 FROM ((%s) EXCEPT ALL (%s)) LIMIT 1",
		catalog.Files{old}.Query(*old.Columns), catalog.Files{file}.Query(*old.Columns)))
	return err == nil && len(rows) == 0 // a value that does not fit the older type is an error
}

// A query converts the text of an unchecked table again only if it has as few files and bytes as these.
const (
	fewFiles = 8
	fewBytes = 4 << 20
)

// recheckCopy converts a file of format 1 again, since that took codes such as 1.10 for numbers and
// recorded no decimal separator. The copy stays if the result is the same, or if there is none.
func (s *survey) recheckCopy(ctx context.Context, f *textFile) error {
	old := *f.same
	if !s.writing {
		files := int64(len(s.table.Files))
		suspect, small := hasType(s.table.Columns, duck.Double), files <= fewFiles && f.Stamp.Size <= fewBytes/files
		if !suspect || !small {
			if suspect && hasType(*old.Columns, duck.Double) {
				s.now.Outdated++
			}
			s.reuse(f, old)
			return nil
		}
	}
	options, err := s.trustedOptions(ctx, f)
	var file catalog.File
	if err == nil {
		file, _, err = s.convert(ctx, f, options)
	}
	// A writer must not record a file as checked when the fault was not the file's, as with a full disk.
	_, ofEngine := errors.AsType[*duck.Error](err)
	_, ofSystem := errors.AsType[syscall.Errno](err)
	switch {
	case ctx.Err() != nil || s.writing && (ofEngine || ofSystem || errors.Is(err, errChanged)):
		return cmp.Or(ctx.Err(), err)
	case err != nil:
		s.addition.notef("%s stays as it was converted: %v", f.Path, err)
		old.Content, old.Options = f.content, digest(s.options(f))
		s.reuse(f, old)
	case file.Sum == old.Sum:
		old.Conversion, old.Draft = file.Conversion, nil
		s.reuse(f, old)
	default:
		s.add(f.place(file))
	}
	return nil
}

// A vouching is the options of a source as its copies bear them out, or why they do not.
type vouching struct {
	options convert.Options
	err     error
}

// trustedOptions gives the text options of a file's source.
// Guessed options must first give the rows of the source's oldest copy.
func (s *survey) trustedOptions(ctx context.Context, f *textFile) (convert.Options, error) {
	if f.stream != "" || !s.table.Sources[f.Source].Guessed {
		return s.options(f), nil
	}
	source := &s.table.Sources[f.Source]
	v, tried := s.vouched[f.Source]
	if !tried {
		v = s.vouch(ctx, *source)
		s.vouched[f.Source] = v
	}
	if v.err == nil && s.writing {
		source.Text, source.Guessed = encode(v.options), false
	}
	return v.options, cmp.Or(ctx.Err(), v.err)
}

func (s *survey) vouch(ctx context.Context, source catalog.Source) vouching {
	copies := slices.DeleteFunc(slices.Clone(s.table.Files), func(f catalog.File) bool { return f.Origin == "" })
	slices.SortFunc(copies, func(a, b catalog.File) int { return cmp.Compare(a.ID, b.ID) })
	// The recorded options are those with which the newest copy was made.
	guesses := []convert.Options{{}, optionsOf(source)}
	if encode(guesses[1]) == nil {
		guesses = guesses[:1]
	} else if len(copies) > 0 && covers(source, copies[len(copies)-1].Origin) {
		slices.Reverse(guesses)
	}
	for _, old := range copies {
		stamp, err := catalog.StampOf(old.Origin)
		if err != nil || !covers(source, old.Origin) {
			continue
		}
		origin := &textFile{Entry: Entry{Path: old.Origin, Format: Text, Stamp: stamp}}
		for _, options := range guesses {
			if file, _, err := s.convert(ctx, origin, options); err == nil && s.holdsAll(ctx, file, old) {
				return vouching{options: options}
			}
		}
		break
	}
	return vouching{err: fmt.Errorf("an earlier Ballpark did not record the flags with which %s was added; "+
		"add it to %s again with them, or with --reset-flags if it needs none", source.Path, s.table.Name)}
}
