package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// takeText gives the table a copy of each text file as it is now, and settles those whose file has gone.
func (s *survey) takeText(ctx context.Context) error {
	files, unpaired, err := s.identify(ctx)
	if err != nil {
		return err
	}
	gone := withoutOrigin(unpaired)
	s.inheritOptions(files, gone)
	// Most questions can be asked before the time is spent on converting.
	if err := s.ask(slices.DeleteFunc(slices.Clone(gone), ofFormat1)); err != nil {
		return err
	}
	s.convertAhead(ctx, files)
	for _, f := range files {
		if err := s.takeCopy(ctx, f); err != nil {
			return err
		}
	}
	if gone, err = s.withoutSuccessor(ctx, gone); err != nil {
		return err
	}
	return s.settle(gone)
}

// takeCopy reuses the copy of a file, or makes one.
func (s *survey) takeCopy(ctx context.Context, f *textFile) error {
	switch {
	case f.same == nil, s.adding(f) && (f.same.Seal().Verify() != nil || ofFormat1(f.same) && s.addition.hasOptions()):
	case ofFormat1(f.same):
		return s.recheckCopy(ctx, f)
	case f.same.Options == digest(s.options(f)):
		if f.stream != "" {
			s.addition.notef("the table already has the rows of %s, so they were not added again", f.stream)
		}
		s.reuse(f, *f.same)
		return nil
	}
	options, err := s.trustedOptions(ctx, f)
	if err != nil {
		return err
	}
	if draft := s.earlier[f.Path]; draft.Draft != nil && draft.Stamp == f.Stamp {
		s.add(f.place(draft))
		return nil
	}
	file, notes, err := s.convert(ctx, f, options)
	emptied := err == nil && len(*file.Columns) == 0 && f.former != nil && f.former.Rows > 0
	switch {
	case (emptied || err != nil && !errors.Is(err, errChanged)) && s.unfinished(ctx, f):
		s.postpone(f.Entry)
		if f.former != nil {
			s.keep(*f.former)
		}
		return nil
	case err != nil && !s.adding(f) && strings.Contains(err.Error(), " --"):
		source := s.table.Sources[f.Source]
		return fmt.Errorf("%w (such flags are for `ballpark add %s %s`)", err, s.table.Name, source.Path)
	case err != nil:
		return err
	}
	s.addition.Notes = append(s.addition.Notes, notes...)
	s.add(f.place(file))
	return nil
}

// unfinished reports whether a file that cannot be read may only lack the rest of its text.
func (s *survey) unfinished(ctx context.Context, f *textFile) bool {
	return f.same == nil && !s.adding(f) && recent(f.Entry) && convert.CutShort(ctx, f.Path) && ctx.Err() == nil
}

// reuse takes a recorded copy for a file, wherever that now lies.
func (s *survey) reuse(f *textFile, file catalog.File) {
	if file.Partition == f.Partition {
		s.keep(f.place(file))
	} else {
		s.add(f.place(file))
	}
}

// place makes a copy that of the file.
func (f *textFile) place(file catalog.File) catalog.File {
	file.Origin, file.Stamp, file.Partition = cmp.Or(f.stream, f.Path), f.Stamp, f.Partition
	file.Kept = f.stream != ""
	return file
}

// adding reports whether a file is among those that are being added.
func (s *survey) adding(f *textFile) bool {
	return f.stream != "" || s.addition.names(s.table.Sources[f.Source].Path)
}

// options gives the text options of a file's source.
func (s *survey) options(f *textFile) convert.Options {
	if f.stream != "" {
		return s.addition.Text
	}
	return optionsOf(s.table.Sources[f.Source])
}

func optionsOf(source catalog.Source) (options convert.Options) {
	_ = json.Unmarshal(source.Text, &options) // there may be none
	return options
}

// encode gives options as a source keeps them, which is nil if there are none.
func encode(options convert.Options) json.RawMessage {
	text, _ := json.Marshal(options)
	if string(text) == "{}" {
		return nil
	}
	return text
}

func digest(options convert.Options) string { return catalog.Digest(string(encode(options))) }

// inheritOptions gives a new source the options of the one that its files were moved from.
func (s *survey) inheritOptions(files []*textFile, gone []*catalog.File) {
	heirs := map[int]bool{}
	for _, f := range files {
		if f.stream != "" || heirs[f.Source] || !s.addition.inherits[s.table.Sources[f.Source].Path] {
			continue
		}
		before := cmp.Or(f.same, f.former, movedCopy(f, gone))
		if before == nil {
			continue
		}
		if from := owner(s.table.Sources, before.Origin); from >= 0 && from != f.Source {
			heirs[f.Source] = true
			s.table.Sources[f.Source].Text = encode(s.addition.Text.Over(optionsOf(s.table.Sources[from])))
		}
	}
}

// checkDecimals refuses a column such as 2.500 that was read with one decimal separator, though it would
// fit the other, if another file of the table has that other.
func checkDecimals(files catalog.Files) error {
	users := map[rune]catalog.File{}
	for _, file := range slices.Backward(files) {
		for _, separator := range file.Decimals {
			users[separator] = file
		}
	}
	for _, file := range files {
		for separator, other := range users {
			if file.Doubt != "" && file.Decimals != string(separator) {
				return fmt.Errorf("column %s of %s may have a decimal or a thousands separator: "+
					"it was read with the decimal separator %q, and %s with %q; "+
					"add the first again with --decimal-separator . or --decimal-separator ,",
					file.Doubt, file.Origin, file.Decimals, other.Origin, string(separator))
			}
		}
	}
	return nil
}
