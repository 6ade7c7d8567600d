// Package commit is what Delta and Iceberg have in common: a table as one commit left it, and the
// means to read the files of its log.
package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// A Log is a table's, as it was listed.
type Log interface {
	// Head is the same for two logs only if Read gives the same.
	Head() string
	Read(context.Context) (*Table, error)
}

// A Table is as one commit left it.
type Table struct {
	Schema Schema
	Files  []File
}

// A File is a data file in Parquet.
type File struct {
	URL string
	// Deleted has the positions of the rows that are, in order.
	Deleted []uint32
	// Value gives a column's for all the rows, if the file lacks the column and the log has one.
	Value func(column Field) (value catalog.FolderValue, found bool, err error)
}

// Unsupported is the error for a feature of a table that is not read.
type Unsupported string

func (u Unsupported) Error() string { return "it uses " + string(u) + ", which Ballpark does not read" }

// A Folder reads the files of one table. Once Know is no longer called, it is safe for concurrent use.
type Folder struct {
	// Root has no last slash.
	Root    string
	Objects *fetch.Table
	Engine  *duck.Engine

	known map[string]object.Info
}

// Know spares Stat a request for each of some files.
func (f *Folder) Know(files ...object.Info) {
	if f.known == nil {
		f.known = map[string]object.Info{}
	}
	for _, info := range files {
		f.known[info.URL] = info
	}
}

// List gives the files below a folder of the table's, and knows them.
func (f *Folder) List(ctx context.Context, folder string) ([]object.Info, error) {
	listed, err := f.Objects.List(ctx, f.Root+"/"+folder)
	f.Know(listed...)
	return listed, err
}

// Stat describes a file that the log names.
func (f *Folder) Stat(ctx context.Context, url string) (object.Info, error) {
	if info, known := f.known[url]; known {
		return info, nil
	}
	info, err := f.Objects.Stat(ctx, url)
	if errors.Is(err, fs.ErrNotExist) {
		return info, fmt.Errorf("its log names %s, which is missing", url)
	}
	return info, err
}

// ReadAll gives all the bytes of such a file.
func (f *Folder) ReadAll(ctx context.Context, url string) ([]byte, error) {
	info, err := f.Stat(ctx, url)
	if err != nil {
		return nil, err
	}
	return f.Objects.Read(ctx, info, 0, info.Size)
}

// Parquet is the SQL table function that reads such a file.
func (f *Folder) Parquet(ctx context.Context, url string) (string, error) {
	info, err := f.Stat(ctx, url)
	if err != nil {
		return "", err
	}
	return catalog.OwnReader(f.Objects.Path(info, "")), nil
}

// Resolve gives the URL of a file that the log names by a path from the root, or in full. A log
// cannot lead from object storage to this machine's files, or the other way, or to the web.
func (f *Folder) Resolve(name string) (string, error) {
	remote := catalog.IsURL(f.Root)
	local, isFile := strings.CutPrefix(name, "file:")
	scheme, _, _ := strings.Cut(name, ":")
	switch {
	case (isFile || path.IsAbs(name)) && !remote && path.IsAbs(local):
		return path.Clean(local), nil
	case isFile || path.IsAbs(name):
	case !catalog.IsURL(name):
		return f.Root + "/" + name, nil
	case remote && strings.HasPrefix(scheme, "s3"):
		return object.Canonical(name)
	}
	name, _, _ = strings.Cut(name, "?") // which may be a signature
	return "", fmt.Errorf("its log names %s, which is not in the same kind of storage as the table", name[strings.LastIndexByte(name, '@')+1:])
}
