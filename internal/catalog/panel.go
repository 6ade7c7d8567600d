package catalog

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Panel is a keyed family that was collected for queries, with only the columns that they read. Its
// Census describes the one file. NULL is a key like any other.
type Panel struct {
	Census
	PanelSpec
	Family *Family `json:"family,omitempty"`
	// Classes has, in a weighted panel, the ranges of KeyRows, and of the KeySum and KeyValue of each measure.
	Classes []ClassStats `json:"classes,omitempty"`
}

// A PanelSpec is what queries need of a panel.
type PanelSpec struct {
	Key string `json:"key"`
	// Columns includes the key.
	Columns []string `json:"columns"`
	// Weighted puts a key in a higher class the more rows it has, and the larger its total of any of the Measures, which are SQL.
	Weighted bool     `json:"weighted,omitempty"`
	Measures []string `json:"measures,omitempty"`
}

// Alike reports whether two panels draw their keys by the same kind of rule.
func (s PanelSpec) Alike(other PanelSpec) bool {
	return s.Key == other.Key && s.Weighted == other.Weighted
}

// Covers reports whether a panel has all that is wanted.
func (s PanelSpec) Covers(wanted PanelSpec) bool {
	both := s.With(wanted)
	return s.Alike(wanted) && len(both.Columns) == len(s.Columns) && len(both.Measures) == len(s.Measures)
}

// With adds the columns and the measures of another.
func (s PanelSpec) With(other PanelSpec) PanelSpec {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	s.Columns, s.Measures = union(s.Columns, other.Columns), union(s.Measures, other.Measures)
	return s
}

// Subject names the statistic. DuckDB's hash decides which keys are drawn, and may change with its version.
func (s PanelSpec) Subject() string {
	return fmt.Sprint("keyed sample ", duck.Version(), " ", Digest(fmt.Sprintf("%#v", s)))
}

// Held lists the panel's columns, from among the table's.
func (s PanelSpec) Held(table []duck.Column) []duck.Column {
	return slices.DeleteFunc(slices.Clone(table), func(c duck.Column) bool { return !slices.Contains(s.Columns, c.Name) })
}

// KeyRows names the number of some of a key's rows.
const KeyRows = "ballpark:rows"

// KeySum names the sum of a measure over some of a key's rows.
func KeySum(measure string) string { return "ballpark:sum " + measure }

// KeyValue names a measure's value in one of them.
func KeyValue(measure string) string { return "ballpark:value " + measure }

// OnlyRead is a select list of the table's columns, with NULL for all but some.
func (s *Snapshot) OnlyRead(read []string) (items []string) {
	for _, column := range s.Columns {
		item := duck.Name(column.Name)
		if !slices.Contains(read, column.Name) {
			item = "NULL::" + string(column.Type) + " AS " + item
		}
		items = append(items, item)
	}
	return items
}
