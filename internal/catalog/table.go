// Package catalog is the store on disk: which files make up each table, and
// the samples and censuses derived from them.
//
// Source files are the truth and everything else can be rebuilt, except the
// Parquet copies of text files. Nothing is edited in place. A writer holds a
// lock, writes new files, and swaps in a new manifest by rename, so readers
// never wait and a failed writer changes nothing. Every file has a checksum: a JSON
// file its own, and a Parquet file a Seal. docs/storage.md has the layout.
package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Table is a named set of Parquet files.
type Table struct {
	Name    string        `json:"name"`
	Columns []duck.Column `json:"columns"`
	Sources []Source      `json:"sources"`
	// Remote is set, in place of Sources, for a table on a cluster.
	Remote *Remote `json:"remote,omitempty"`
	// Lake is set for a Delta or an Iceberg table, whose one source is its folder or its metadata file.
	Lake *Lake `json:"lake,omitempty"`
	// Files are the ones present when the table was last written.
	Files  Files  `json:"files"`
	NextID FileID `json:"next_file_id"`
	// Budget caps derived bytes as a share of the files' bytes. Zero asks for the default.
	Budget float64 `json:"budget,omitempty"`
	Seed   uint64  `json:"seed,string"`
	// LocalRows is how many of each sample of a table on a cluster are also kept on this machine.
	LocalRows int64 `json:"local_rows,omitempty"`
	// Unchecked says that Files and Columns are as format 1 recorded them: it took any
	// key=value folder for a column, and gave a column of two types one that might not hold both.
	Unchecked bool `json:"unchecked,omitempty"`
	// Samples names the description of the table's samples, as folder/version, if it has any.
	Samples string `json:"samples,omitempty"`
	// Pins are the samples that a user asked for, whether or not they can be built at present.
	Pins []Pin `json:"pins,omitempty"`
}

// Record takes a snapshot's files and columns for the table's own, and gives ids to the fresh files.
func (t *Table) Record(now *Snapshot) {
	fresh := map[string]bool{}
	for _, file := range now.Fresh {
		fresh[file.Path] = true
	}
	t.Unchecked = false
	t.Remote, t.Columns, t.Files = now.Remote, now.Columns, slices.Clone(now.Files)
	for i, file := range t.Files {
		if fresh[file.Path] {
			t.Files[i].ID = t.NextID
			t.NextID++
		}
	}
}

// A FileID names one version of one file within a table. It is never reused.
type FileID int32

// A File is one version of a Parquet file.
type File struct {
	ID FileID `json:"id"`
	// Path is absolute or a URL, except in the manifest for a copy, which lies in the store.
	Path string `json:"path"`
	// Version is an object's ETag, or what else each read of it is pinned to.
	Version string `json:"version,omitempty"`
	// Origin is the text file that this is a copy of, if it is one.
	Origin string `json:"origin,omitempty"`
	// Partition has the key=value folders between the source and the file, with slashes between them.
	Partition string `json:"partition,omitempty"`
	// Stamp describes the file at Origin for a copy, and the file at Path otherwise.
	Stamp Stamp `json:"stamp"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	// Sum is set for a copy.
	Sum Checksum `json:"sum,omitempty"`
	// Layout is equal for files that have the same columns and types.
	Layout  string         `json:"layout"`
	Columns *[]duck.Column `json:"-"` // the manifest has them once for each layout
	Conversion
	Access `json:"-"`
}

// A Conversion says what a copy was made from, and how. It is zero for a copy of format 1.
type Conversion struct {
	// Content identifies the text under any name and compression.
	Content Content `json:"content,omitzero"`
	// Options is a digest of those that it was read with.
	Options string `json:"options,omitempty"`
	// Decimals, Doubt and Padded are those of a convert.Report.
	Decimals string               `json:"decimals,omitempty"`
	Doubt    string               `json:"doubt,omitempty"`
	Padded   *map[string][]string `json:"padded,omitempty"`
	// Kept says that its rows stay for good, though its origin is gone.
	Kept bool `json:"kept,omitempty"`
	// Draft is set for a copy that a query made outside the store. Its file lasts while this is reachable.
	Draft *string `json:"-"`
}

// PaddedIn gives the values such as 1.10 of a column that may be codes.
func (c Conversion) PaddedIn(column string) []string {
	if c.Padded == nil {
		return nil
	}
	return (*c.Padded)[column]
}

// A Content is the length and the checksum of some text.
type Content struct {
	Bytes int64    `json:"bytes"`
	Sum   Checksum `json:"sum"`
}

// LayoutOf is the Layout of a file with some columns.
func LayoutOf(columns []duck.Column) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", columns)))
}

// A Stamp tells versions of a file apart without reading them.
type Stamp struct {
	Size int64 `json:"size"`
	// Modified is a hash of the Version, for an object and for a file of a Lake.
	Modified int64 `json:"modified_ns"`
	// Changed is the inode's change time, which a tool that preserves Modified cannot set.
	// On a cluster and in a Lake it is a hash of what else decides the file's rows.
	Changed int64 `json:"changed_ns"`
}

// Files is a list of files.
type Files []File

// Rows counts the rows of all the files.
func (files Files) Rows() (total int64) {
	for _, f := range files {
		total += f.Rows
	}
	return total
}

// Bytes is the size of all the files.
func (files Files) Bytes() (total int64) {
	for _, f := range files {
		total += f.Bytes
	}
	return total
}

// IDs lists the files' ids.
func (files Files) IDs() []FileID {
	ids := make([]FileID, len(files))
	for i, f := range files {
		ids[i] = f.ID
	}
	return ids
}

// Name is the path that the user knows the file by.
func (f File) Name() string { return cmp.Or(f.Origin, f.Path) }

// ByPath indexes the files by their Name.
func (files Files) ByPath() map[string]File {
	index := make(map[string]File, len(files))
	for _, file := range files {
		index[file.Name()] = file
	}
	return index
}

// Seal gives the seal of a file that is a converted copy.
func (f File) Seal() Seal { return Seal{f.Path, f.Sum, "the converted copy of " + f.Origin} }

// Seals lists the seals of the files that are converted copies.
func (files Files) Seals() (seals Seals) {
	for _, f := range files {
		if f.Origin != "" {
			seals = append(seals, f.Seal())
		}
	}
	return seals
}

// FindColumn looks a column up by name, in any letter case.
func FindColumn(columns []duck.Column, name string) (duck.Column, bool) {
	for _, column := range columns {
		if SameName(column.Name, name) {
			return column, true
		}
	}
	return duck.Column{}, false
}

// SameName compares identifiers as DuckDB does, folding only ASCII letters.
func SameName(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if lower := a[i] | 0x20; a[i] != b[i] && (lower != b[i]|0x20 || lower < 'a' || lower > 'z') {
			return false
		}
	}
	return true
}
