package catalog

import (
	"cmp"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Lake is what the log of a Delta or an Iceberg table said when its files were recorded.
type Lake struct {
	// Format is "Delta Lake" or "Iceberg".
	Format string `json:"format"`
	// Head names the end of the log, and Schema is a digest of the table's fields.
	Head   string `json:"head,omitempty"`
	Schema string `json:"schema,omitempty"`
	// Files counts those that the head has. The table has fewer while it is being sampled in portions.
	Files int `json:"files,omitempty"`
	// Deletions says that some of them have deleted rows.
	Deletions bool `json:"deletions,omitempty"`
	// Mappings has that of each File.Layout.
	Mappings map[string]*Mapping `json:"mappings,omitempty"`
}

// A Mapping has SQL over Alias for each column of a table that some files hold themselves, by the column's name.
type Mapping map[string]string

// Access is how this process reads an object, or a file of a Lake. A survey fills it in.
type Access struct {
	// Via is the path that DuckDB is given.
	Via     string
	Mapping *Mapping
	// Deleted is nil if no row is. A file's Rows leave those out.
	Deleted *duck.Deletions
}

// unsurveyed is the Via of a Lake's file as the manifest has it. Read as it lies, it would give wrong rows.
const unsurveyed = "/ballpark:unsurveyed"

// Pinned reports whether the file cannot change unnoticed, so that its Stamp need not be taken again.
// Each read of an object names its version, and the files of a Lake are never rewritten.
func (f File) Pinned() bool { return f.Via != "" }

func (f File) readPath() string { return cmp.Or(f.Via, f.Path) }

// InObjectStorage reports whether the table's sources are URLs. Either all are, or none is.
func (t *Table) InObjectStorage() bool { return len(t.Sources) > 0 && IsURL(t.Sources[0].Path) }
