package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// Gone says what becomes of rows whose files are no longer there.
type Gone string

// The choices of Gone. Only ForgetGone gets past a source that has lost all its Parquet files.
const (
	// AskGone refuses with an Undecided if a text file has gone.
	AskGone Gone = ""
	// KeepGone keeps the copies of such files for good.
	KeepGone Gone = "keep"
	// ForgetGone deletes them, and forgets the sources that are missing.
	ForgetGone Gone = "forget"
	// DeferGone keeps them, and leaves the question for later.
	DeferGone Gone = "defer"
)

// An Undecided is the error for text files that are gone, while their copies may be the last of their rows.
type Undecided struct {
	Table string
	Paths []string
	Rows  int64
}

// Problem says what has gone.
func (u Undecided) Problem() string {
	if len(u.Paths) == 1 {
		return fmt.Sprintf("%s is gone, and table %s still has its %d row(s)", u.Paths[0], u.Table, u.Rows)
	}
	return fmt.Sprintf("%d text files are gone, such as %s, and table %s still has their %d row(s)",
		len(u.Paths), u.Paths[0], u.Table, u.Rows)
}

func (u Undecided) Error() string {
	return u.Problem() + "; pass --gone keep to keep them for good, or --gone forget to remove them"
}

// withoutOrigin picks the copies that may be the last of their rows. Any other has an origin that is
// still there, and that the table has by another name or should never have had.
func withoutOrigin(unpaired []*catalog.File) []*catalog.File {
	return slices.DeleteFunc(unpaired, func(c *catalog.File) bool {
		info, err := os.Stat(c.Origin)
		return !c.Kept && err == nil && info.Mode().IsRegular()
	})
}

// open reports whether the user has yet to say if a copy without an origin stays.
// Format 1 promised to keep a copy whose whole source was removed.
func (s *survey) open(c *catalog.File) bool {
	if ofFormat1(c) && !c.Kept {
		source := owner(s.table.Sources, c.Origin)
		return source >= 0 && s.listing.found[source] > 0
	}
	return !c.Kept
}

// ask is an Undecided if the user must say what becomes of some copies.
func (s *survey) ask(gone []*catalog.File) error {
	question := Undecided{Table: s.table.Name}
	for _, c := range gone {
		if s.open(c) && c.Rows > 0 {
			question.Paths = append(question.Paths, c.Origin)
			question.Rows += c.Rows
		}
	}
	if s.addition.Gone != AskGone || question.Paths == nil {
		return nil
	}
	return question
}

// settle keeps or forgets the copies whose origin is gone.
func (s *survey) settle(gone []*catalog.File) error {
	if err := s.ask(gone); err != nil {
		return err
	}
	for _, c := range gone {
		switch file := *c; {
		case file.Kept:
			s.keep(file)
		case s.addition.Gone == ForgetGone || file.Rows == 0:
		case s.addition.Gone == KeepGone:
			file.Kept = true
			s.keep(file)
		default:
			s.keep(file)
			if s.open(c) {
				s.now.Stranded = append(s.now.Stranded, file)
			}
		}
	}
	return nil
}

// checkOutages refuses a table that has lost a whole source of Parquet files, or a linked folder
// of them. A disk that is not mounted looks just so, and to go on would give a part for the whole.
func (s *survey) checkOutages() error {
	if len(s.now.Gone) == 0 || s.addition.Gone == ForgetGone {
		return nil
	}
	var away, present []catalog.Source
	for i, source := range s.table.Sources {
		if s.listing.found[i] <= 0 {
			away = append(away, source)
		} else {
			present = append(present, source)
		}
	}
	moved := map[[2]int64]bool{}
	for _, file := range s.now.Fresh {
		moved[[2]int64{file.Stamp.Size, file.Stamp.Modified}] = true
	}
	for _, file := range s.now.Gone {
		if _, err := os.Stat(file.Path); err == nil || moved[[2]int64{file.Stamp.Size, file.Stamp.Modified}] {
			continue
		}
		for _, link := range s.listing.dangling {
			if catalog.Within(file.Path, link) {
				return s.outage(link)
			}
		}
		if source := owner(away, file.Path); source >= 0 {
			// One file among those of a folder may simply be deleted, even if it was also named.
			if away[source].Path != file.Path || owner(present, file.Path) < 0 {
				return s.outage(away[source].Path)
			}
		}
	}
	return nil
}

// outage also gives the source's last name, since a server hides folders from its clients.
func (s *survey) outage(path string) error {
	return fmt.Errorf("table %s lacks all the rows of its source %q: %s is missing or has no files; bring it back, "+
		"add it where it has moved to, or if it is gone for good run `ballpark refresh %[1]s --gone forget`",
		s.table.Name, filepath.Base(path), path)
}

// withoutDeadSources leaves out the sources that are missing, and that the table has no rows of.
func (s *survey) withoutDeadSources() (alive []catalog.Source) {
	for i, source := range s.table.Sources {
		_, err := os.Lstat(source.Fixed())
		if catalog.IsURL(source.Path) && s.addition.Gone != ForgetGone { // a store has no empty folders
			err = nil
		}
		hasRows := func(file catalog.File) bool { return covers(source, file.Name()) }
		if s.listing.found[i] > 0 || err == nil || slices.ContainsFunc(s.now.Files, hasRows) {
			alive = append(alive, source)
		}
	}
	return alive
}
