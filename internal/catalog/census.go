package catalog

import (
	"path/filepath"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Census is a Parquet file with the exact number of rows for each value of
// some keys in each bundle of source files. See package census.
type Census struct {
	File  string   `json:"file,omitempty"` // blank if there were too many values to keep
	Bytes int64    `json:"bytes"`
	Rows  int64    `json:"rows"`
	Sum   Checksum `json:"sum,omitempty"`
	// Keys are SQL expressions. Spans are columns whose least and greatest value
	// is kept for each value of the keys.
	Keys  []duck.Column `json:"keys"`
	Spans []duck.Column `json:"spans,omitempty"`
	// Quarters says that the rows are also split by quarter hour of the one span.
	Quarters bool `json:"quarters,omitempty"`
	// Repeats says that it counts the rows of a join that fans out, so more than the table's.
	Repeats bool `json:"repeats,omitempty"`
	// Outline says that it lists combinations that may have no rows, with counts that are only upper bounds.
	Outline bool     `json:"outline,omitempty"`
	Bundles []Bundle `json:"bundles,omitempty"`
}

// Seal gives the seal of the census's file, among the samples in dir.
func (c *Census) Seal(dir string) Seal { return Seal{filepath.Join(dir, c.File), c.Sum, "a census"} }

// A Summary is a census whose rows also hold Partials, which are named by their SQL. It has no bundles.
type Summary struct {
	Census
	// Joins has the tags of those that widened the table's rows.
	Joins    []string      `json:"joins,omitempty"`
	Partials []duck.Column `json:"partials"`
}

// A Head is the heaviest groups of a long tail, and a bound on the weight of the others.
type Head struct {
	// Of is the subject of the cells.Top that it serves, and Size the groups that it has of each partition.
	Of   string `json:"of"`
	Size int    `json:"size"`
	// Keys has the values of those groups. It is nil if a head is of no use.
	Keys []HeadKey `json:"keys,omitempty"`
	// Heaviest is the weight of its first group.
	Heaviest float64 `json:"heaviest,omitempty"`
	// Rests has one for each partition with groups outside the head.
	Rests []HeadRest `json:"rests,omitempty"`
}

// A HeadKey is the values that the key at some place has in a head, as text.
type HeadKey struct {
	Place  int      `json:"place"`
	Values []string `json:"values"`
	Null   bool     `json:"null,omitempty"`
}

// A HeadRest is the values of a partition's keys, as text or NULL, and the most that a group of it outside the head weighs.
type HeadRest struct {
	Partition []*string `json:"partition,omitempty"`
	Weight    float64   `json:"weight"`
}

// A Bundle is the source files, with ids from First to Last, that a census counts
// together. Its rows in the census carry First.
type Bundle struct {
	First FileID `json:"first"`
	Last  FileID `json:"last"`
}

// Has reports whether a file is in the bundle.
func (b Bundle) Has(id FileID) bool { return b.First <= id && id <= b.Last }

// Count counts the bundle's files in a list.
func (b Bundle) Count(files Files) (count int) {
	for _, f := range files {
		if b.Has(f.ID) {
			count++
		}
	}
	return count
}
