package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Snapshot is a table as its files are now, which may differ from when it was
// last written. It is immutable.
type Snapshot struct {
	Table *Table
	// Remote is the table's, as the cluster describes it now.
	Remote *Remote
	// Relation is the name by which the table's site knows its rows. It is blank if they are read from Files.
	Relation string
	Columns  []duck.Column
	Files    Files
	// Known are the files that are as the table recorded them, and Fresh the
	// ones that are new or replaced. Gone were recorded and are no longer there.
	Known, Fresh, Gone Files
	// Stranded are copies among the Known whose origin is gone, and of which the user has yet to say whether they stay.
	Stranded Files
	// Unfinished are files that are still being written, and so are not part of the table yet.
	Unfinished []string
	// Outdated counts the copies of format 1 that today's rules might convert otherwise.
	Outdated int

	hashing sync.Once
	version string
	listing sync.Once
	copies  Seals
}

// Recorded is the table as it was last written.
func (t *Table) Recorded() *Snapshot {
	return &Snapshot{Table: t, Remote: t.Remote, Columns: t.Columns, Files: t.Files, Known: t.Files}
}

// Copies lists the seals of the converted text files.
func (s *Snapshot) Copies() Seals {
	s.listing.Do(func() { s.copies = s.Files.Seals() })
	return s.copies
}

// Digest names some text by twelve letters and digits.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// Version is the same for two snapshots only if they have the same files, unchanged.
func (s *Snapshot) Version() string {
	s.hashing.Do(func() {
		var files strings.Builder
		for _, f := range s.Files {
			fmt.Fprintln(&files, f.Name(), f.Stamp, f.Partition, f.Sum)
		}
		fmt.Fprintln(&files, s.Columns)
		s.version = Digest(s.Table.Name + "\n" + files.String())
	})
	return s.version
}

// Name gives a name that stands for just this version of the table.
func (s *Snapshot) Name() string { return "ballpark:table " + s.Version() }

// Whole is a query for all the table's rows, at its site.
func (s *Snapshot) Whole() string {
	if s.Relation != "" {
		return "FROM " + s.Relation
	}
	return s.Files.Query(s.Columns)
}

// Empty is a query with the table's columns and no rows.
func (s *Snapshot) Empty() string { return Nothing(s.Columns) }

// Snapshots is a list of tables, in which one may be repeated.
type Snapshots []*Snapshot

// Version joins those of the tables.
func (tables Snapshots) Version() (version string) {
	for _, t := range tables {
		version += t.Version()
	}
	return version
}

// Rows counts the rows of all the tables.
func (tables Snapshots) Rows() (total int64) {
	for _, t := range tables {
		total += t.Files.Rows()
	}
	return total
}

// Definitions is the list of a WITH that defines each table by a query, such as Whole.
func (tables Snapshots) Definitions(rows func(*Snapshot) string) string {
	var definitions []string
	for i, t := range tables {
		if !slices.Contains(tables[:i], t) {
			definitions = append(definitions, duck.Name(t.Table.Name)+" AS NOT MATERIALIZED ("+rows(t)+")")
		}
	}
	return strings.Join(definitions, ", ")
}

// Under puts those definitions before a query that has no WITH.
func (tables Snapshots) Under(rows func(*Snapshot) string, sql string) string {
	if len(tables) == 0 {
		return sql
	}
	return "WITH " + tables.Definitions(rows) + " " + sql
}

// Widen appends to old the columns of now that it lacks. It fails if a column of
// old is gone or has another type, since rows stored earlier would not fit.
func Widen(old, now []duck.Column) (widened []duck.Column, ok bool) {
	widened = slices.Clip(old)
	for _, column := range now {
		if !slices.Contains(old, column) {
			widened = append(widened, column)
		}
	}
	return widened, len(widened) == len(now)
}
