package ingest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// A textFile is a text file, and what the table has of it.
//
// Its copy outlasts it, so a text file is told by its content and not only by its path:
// otherwise one that is renamed, moved or compressed would be counted twice.
type textFile struct {
	Entry
	// stream names what was read from a pipe, and now lies at Path.
	stream string
	// content is zero if it was not needed, or if the file cannot be read to its end.
	content catalog.Content
	// starts are its first lines, up to each length that a copy without a file has.
	starts []catalog.Content
	// same is the copy of this very text, and former that of an earlier version of it. Either may be nil.
	same, former *catalog.File
	// converted is set if its copy has been made ahead.
	converted *conversion
}

// identify pairs each text file with a recorded copy. It returns the files, without those that
// only repeat another in compressed form, and the copies that none of them accounts for.
func (s *survey) identify(ctx context.Context) (files []*textFile, unpaired []*catalog.File, err error) {
	copies := s.distinctCopies()
	paired, byOrigin := map[*catalog.File]bool{}, map[string]*catalog.File{}
	for _, c := range copies {
		if !c.Kept {
			byOrigin[c.Origin] = c
		}
	}
	for _, e := range s.listing.Entries {
		if e.Format != Text {
			continue
		}
		f := &textFile{Entry: e}
		if c := byOrigin[e.Path]; c != nil && c.Stamp == e.Stamp {
			f.same, f.content = c, c.Content
			paired[c] = true
		}
		files = append(files, f)
	}
	files = append(files, s.addition.streams...)
	isPaired := func(c *catalog.File) bool { return paired[c] }
	copies = slices.DeleteFunc(copies, isPaired)
	if err := s.hashAll(ctx, files, copies); err != nil {
		return nil, nil, err
	}
	files = withoutTwins(files)

	// The surest ties are made first. Each copy is taken once.
	byContent := map[catalog.Content][]*catalog.File{}
	for _, c := range copies {
		if c.Content.Sum != "" {
			byContent[c.Content] = append(byContent[c.Content], c)
		}
	}
	take := func(f *textFile, ownPath bool, contents ...catalog.Content) *catalog.File {
		for _, content := range slices.Backward(contents) {
			for _, c := range byContent[content] {
				if !paired[c] && (!ownPath || c.Origin == f.Path) {
					paired[c] = true
					return c
				}
			}
		}
		return nil
	}
	for _, tie := range []func(*textFile){
		func(f *textFile) { f.same = take(f, true, f.content) },
		func(f *textFile) { f.former = take(f, true, f.starts...) },
		func(f *textFile) { f.same = take(f, false, f.content) },
		func(f *textFile) { f.former = take(f, false, f.starts...) },
		func(f *textFile) {
			if c := byOrigin[f.Path]; c != nil && !paired[c] {
				f.former, paired[c] = c, true
			}
		},
	} {
		for _, f := range files {
			if f.same == nil && f.former == nil {
				tie(f)
			}
		}
	}
	return files, slices.DeleteFunc(copies, isPaired), nil
}

// hashAll finds the content of the files that are new or changed, or that may have a twin.
func (s *survey) hashAll(ctx context.Context, files []*textFile, copies []*catalog.File) error {
	var lengths []int64
	for _, c := range copies {
		if c.Content.Bytes > 0 {
			lengths = append(lengths, c.Content.Bytes)
		}
	}
	slices.Sort(lengths)
	lengths = slices.Compact(lengths)
	stems := map[string]int{}
	for _, f := range files {
		stems[convert.Uncompressed(f.Path)]++
	}
	for _, f := range files {
		switch draft := s.earlier[f.Path]; {
		case f.content.Sum != "", f.same != nil && !s.writing && stems[convert.Uncompressed(f.Path)] == 1:
		case draft.Stamp == f.Stamp && len(lengths) == 0:
			f.content = draft.Content
		default:
			_ = f.hash(ctx, lengths) // converting the file says what is wrong with it
		}
	}
	return ctx.Err()
}

// hash sets the file's content, and its starts for some lengths in rising order.
func (f *textFile) hash(ctx context.Context, lengths []int64) error {
	return convert.Read(ctx, f.Path, func(text *bufio.Reader) error {
		digest, read := xxhash.New(), int64(0)
		sum := func() catalog.Content {
			return catalog.Content{Bytes: read, Sum: catalog.Checksum(fmt.Sprintf("%016x", digest.Sum64()))}
		}
		for _, length := range lengths {
			n, err := io.CopyN(digest, text, length-1-read)
			read += n
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			around, _ := text.Peek(2) // the last byte of the start, and the one after it
			if len(around) < 2 {
				break
			}
			atLineEnd := slices.ContainsFunc(around, func(b byte) bool { return b == '\n' || b == '\r' })
			_, _ = io.CopyN(digest, text, 1)
			read++
			if atLineEnd {
				f.starts = append(f.starts, sum())
			}
		}
		n, err := io.Copy(digest, text)
		read += n
		if err == nil {
			f.content = sum()
		}
		return err
	})
}

// withoutTwins leaves out a file that is another one compressed beside it, as by gzip -k.
func withoutTwins(files []*textFile) (kept []*textFile) {
	type twin struct {
		stem    string
		content catalog.Content
	}
	first := map[twin]int{}
	for _, f := range files {
		key := twin{convert.Uncompressed(f.Path), f.content}
		switch at, repeated := first[key]; {
		case !repeated || f.content.Sum == "":
			first[key] = len(kept)
			kept = append(kept, f)
		case kept[at].same == nil && f.same != nil:
			kept[at] = f
		}
	}
	return kept
}
