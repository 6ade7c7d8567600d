package ingest

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// A Format says how a file is read.
type Format int

// The formats. An Entry is Parquet or Text.
const (
	None Format = iota
	Parquet
	Text

	open    // the name does not say
	tabular // text with such a name, which looks like a table
	prose   // other text with such a name, or an Arrow or DuckDB file: it counts only if a source asks for it
)

func formatByName(path string) Format {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".parquet" || extension == ".parq" || extension == ".pq":
		return Parquet
	case convert.Handles(path):
		return Text
	case convert.Plain(path), convert.Typed(path):
		return open
	default:
		return None
	}
}

// formats tells those of a table's files.
type formats struct {
	table    *catalog.Table
	recorded map[string]catalog.File // made when first needed
}

type version struct {
	path  string
	stamp catalog.Stamp
}

// sniffed spares each query a look into every file that is no part of its table.
var sniffed, _ = lru.New[version, Format](1 << 14)

// of gives a file's format. A file that the table has keeps its format, whatever it looks like later.
func (f *formats) of(ctx context.Context, path string, stamp catalog.Stamp) Format {
	if format := formatByName(path); format != open {
		return format
	}
	if f.recorded == nil {
		f.recorded = f.table.Files.ByPath()
	}
	if file, found := f.recorded[path]; found && file.Origin == "" {
		return Parquet
	} else if found {
		return Text
	}
	format, known := sniffed.Get(version{path, stamp})
	if !known {
		// A look that was cut short would pass the file over for good.
		format = sniff(context.WithoutCancel(ctx), path)
		sniffed.Add(version{path, stamp}, format)
	}
	return format
}

func sniff(ctx context.Context, path string) Format {
	switch magic, err := readMagic(path); {
	case magic == "PAR1":
		return Parquet
	case convert.Typed(path):
		return prose
	case err != nil && convert.Part(path):
		return Text // so that converting it reports the error
	case convert.Binary(ctx, path):
		return None
	case convert.Part(path):
		return Text
	case convert.Tabular(ctx, path):
		return tabular
	default:
		return prose
	}
}

// readMagic gives the first four bytes of a file, or as many as it has.
func readMagic(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	magic, err := io.ReadAll(io.LimitReader(file, 4))
	return string(magic), err
}
