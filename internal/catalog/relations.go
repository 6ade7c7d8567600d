package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// The columns that derived files have beside the table's own.
const (
	FileColumn    = "ballpark:file"    // the FileID of the row's source; in a census, of its bundle
	RowColumn     = "ballpark:row"     // the row's number in the file being read; never stored
	ClassColumn   = "ballpark:class"   // the row's Class
	StepColumn    = "ballpark:step"    // the first Step whose sample holds the row
	StratumColumn = "ballpark:stratum" // the number of the row's stratum
	UnitColumn    = "ballpark:unit"    // in a keyed family, the same for just the rows of a segment that have one key
	CountColumn   = "ballpark:count"   // in a census, how many rows of the table a row stands for
)

// OwnTypes has the type of each column that a segment has beside the table's.
var OwnTypes = map[string]duck.Type{
	FileColumn: "INTEGER", ClassColumn: "UTINYINT", StepColumn: "SMALLINT",
	StratumColumn: "INTEGER", UnitColumn: duck.BigInt, RowColumn: duck.BigInt,
}

// idByIndex is SQL for the id of the file that a reader is on. Indexing a list
// costs more than reading a row does, so runs of consecutive ids use addition.
func idByIndex(ids []FileID) string {
	const mostRuns = 16
	var runs []string
	for i, id := range ids {
		if i == len(ids)-1 || ids[i+1] != id+1 {
			runs = append(runs, fmt.Sprintf("WHEN file_index <= %d THEN file_index::INTEGER + (%d)", i, int(id)-i))
		}
	}
	if len(runs) > mostRuns {
		return "[" + JoinIDs(ids) + "][file_index::BIGINT + 1]"
	}
	return "CASE " + strings.Join(runs, " ") + " END"
}

// JoinIDs lists ids for SQL, with commas between them.
func JoinIDs(ids []FileID) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",")
}

// groupBy splits a list by a key, in order of first appearance.
func groupBy[T any, K comparable](list []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range list {
		i, known := index[key(item)]
		if !known {
			i = len(groups)
			index[key(item)] = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// OwnReader is the SQL table function that reads derived files.
func OwnReader(paths ...string) string {
	return "read_parquet(" + duck.Paths(paths...) + ", hive_partitioning = false)"
}

// SegmentsRelation is SQL for the rows of segments in dir. A segment has a
// prefix of the columns, and the rest are NULL in it. own names the derived
// columns to keep; they include RowColumn only if it is named.
func SegmentsRelation(dir string, segments []Segment, columns []duck.Column, own ...string) string {
	var parts, extra []string
	for _, name := range own {
		if name != RowColumn {
			extra = append(extra, duck.Name(name))
		}
	}
	for _, alike := range groupBy(segments, func(s Segment) int { return s.Width }) {
		paths := make([]string, len(alike))
		for i, segment := range alike {
			paths[i] = filepath.Join(dir, segment.File)
		}
		if len(alike) == len(segments) && alike[0].Width == len(columns) && len(extra) == len(own) {
			return OwnReader(paths...)
		}
		parts = append(parts, numbered(OwnReader(paths...), columns[:alike[0].Width], columns, extra...))
	}
	return "(" + strings.Join(parts, " UNION ALL ") + ")"
}

// numbered is a SQL relation over a reader whose first columns are has. It has
// the columns of want, RowColumn, and any extra select items.
func numbered(reader string, has, want []duck.Column, extra ...string) string {
	items := make([]string, len(want))
	for i, column := range want {
		value := "NULL"
		if at := slices.IndexFunc(has, func(c duck.Column) bool { return SameName(c.Name, column.Name) }); at >= 0 {
			value = Alias(at)
		}
		items[i] = value + "::" + string(column.Type) + " AS " + duck.Name(column.Name)
	}
	items = append(append(items, "file_row_number AS "+duck.Name(RowColumn)), extra...)
	return "(SELECT " + strings.Join(items, ", ") + " FROM " + aliased(reader, len(has)) + ")"
}

// Nothing is a SQL query with the columns and no rows, to bind against.
func Nothing(columns []duck.Column) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = "NULL::" + string(column.Type) + " AS " + duck.Name(column.Name)
	}
	return "SELECT " + strings.Join(items, ", ") + " WHERE false"
}
