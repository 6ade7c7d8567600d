// Package scan defines how rows are read.
//
// A Scanner filters and groups the rows that a span of steps adds to a sample,
// and returns mergeable summaries. It knows no statistics. Every implementation
// passes the suite in scantest, and any two give the same result up to the
// order of floating-point summation.
package scan

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A Scanner reads sources. It is safe for concurrent use.
type Scanner interface {
	// Open prepares one query's scans. It reads nothing.
	Open(*Request) Cursor
}

// A Cursor reads one request, span by span, for one goroutine.
type Cursor interface {
	Scan(context.Context, Look) (*Result, error)
}

// A Source is some immutable rows: a table's samples, a census, or files that
// are not sampled.
type Source struct {
	// Dir and Segments locate derived files. Files is set instead for a table's own,
	// or as well for those that a keyed family has yet to sample.
	Dir      string
	Segments []catalog.Segment
	Files    catalog.Files
	// Site has them.
	Site site.Site

	// Name is the same for sources whose segments differ only by upkeep.
	Name string
	// Columns are the ones that requests may use. A segment has a prefix of them.
	Columns []duck.Column
	// Distinct has an entry for each column of low cardinality.
	Distinct map[string]int64
	// Family is set for samples. The rows of any other source are in class 0 and step 0.
	Family *catalog.Family
	// Joins widen each row.
	Joins join.List
	// Subquery, if set, makes the rows to read from those of a keyed family.
	Subquery *Subquery
}

// A Subquery makes rows from those of each key apart.
type Subquery struct {
	// Rows is its SQL over a relation. The result has a catalog.ClassColumn, and the key as its catalog.UnitColumn.
	Rows func(relation string) string
	// Single says that no key has two.
	Single bool
}

// PerUnit reports whether several rows may be drawn together, as a keyed family's
// are, and the ones that a join makes of one. A scan then summarises units in
// place of rows: a measure's value is its total over the unit's rows in the group.
func (s *Source) PerUnit() bool {
	return s.Keyed() && (s.Subquery == nil || !s.Subquery.Single) || s.Joins.FansOut()
}

// Glimpsed reports whether a unit is drawn with the first of its rows. A look then counts those that no earlier one had.
func (s *Source) Glimpsed() bool { return s.Family != nil && s.Family.Glimpse }

// OwnFiles reports whether reading the source reads only files which are never written twice.
func (s *Source) OwnFiles() bool {
	// A copy from a cluster may be made again under the same name.
	copied := func(segment catalog.Segment) bool { return segment.Copied }
	return s.Family != nil && len(s.Files) == 0 && s.Joins == nil && s.Subquery == nil && !slices.ContainsFunc(s.Segments, copied)
}

// Keyed reports whether the source is a keyed family.
func (s *Source) Keyed() bool { return s.Family != nil && s.Family.Keyed() }

// A Request is what to compute from a source.
type Request struct {
	Source *Source
	// Filter is the conditions that a row must all pass.
	Filter []*syntax.Expr
	// Keys have native types.
	Keys     []*syntax.Expr
	Measures []Measure
}

// ReadsWholeTiers reports whether a look costs as much as one to the end of its tier. That is so at a site
// that does not keep rows in order, unless the result has bins, which grow with the rows.
func (r *Request) ReadsWholeTiers() bool {
	return r.Source.Family != nil && r.Source.Subquery == nil && !r.Source.Glimpsed() && !r.Source.Site.Traits().Sorted && !slices.ContainsFunc(r.Measures, func(m Measure) bool { return m.Binned })
}

// A Measure is a numeric expression to summarise.
type Measure struct {
	Expr *syntax.Expr
	// Spread says that the answer shows its spread, which must then be precise however few the values.
	// Rough says that only its total is used.
	Spread, Rough bool
	// Binned asks for its bins as well.
	Binned bool
	// Once gives a unit the value that each of its rows has, rather than their total.
	Once bool
	// Factors, if set, makes a unit's value the product of those of two other measures.
	Factors *[2]int
}

// Blurred reports whether n values are so far from their origin, beside their spread, that the sum of
// their distances and that of the squares have lost digits which matter. A scanner must then sum
// them again from an origin among the values.
func (m *Measure) Blurred(n, sum, squares, least, greatest float64) bool {
	// Fewer values than this add up with an error that bounds allow for.
	const few = 32
	spread := squares - sum*sum/n
	switch {
	case m.Rough || !(least < greatest):
		return false
	case m.Spread:
		return squares*math.Sqrt(n) > 1e5*spread
	default:
		return n > few && squares > 1e6*spread
	}
}

// A Span is the rows in the sample of step To that are not in that of From.
type Span struct{ From, To catalog.Step }

// A Look is the rows to read. In a stratified source those are the listed strata
// alone, each over its own span, and Span covers them all.
type Look struct {
	Span
	Strata []Stratum
	// Groups, unless nil, has the identities of the only groups wanted.
	Groups []string
}

// Wanted returns a test for whether the look wants a group.
func (l Look) Wanted() func(id string) bool {
	listed := make(map[string]bool, len(l.Groups))
	for _, id := range l.Groups {
		listed[id] = true
	}
	return func(id string) bool { return l.Groups == nil || listed[id] }
}

// A Stratum is a span of one stratum.
type Stratum struct {
	ID int32
	Span
}

// Everything is all the rows of a source that is not stratified.
var Everything = Look{Span: Span{catalog.NoRows, 0}}

// Rows counts the source's rows in a span, over all strata.
func (s *Source) Rows(span Span) int64 {
	rows := s.Files.Rows()
	for _, segment := range s.Segments {
		rows += segment.RowsAt(span.To) - segment.RowsAt(span.From)
	}
	return rows
}

// Relation is SQL for the rows of some of the source's segments, or of its files.
func (s *Source) Relation(segments []catalog.Segment, more ...string) string {
	at := s.Site
	if s.Family == nil && len(s.Files) > 0 {
		return at.Source(s.Files, s.Columns)
	} else if s.Family != nil {
		more = append(more, s.Family.OwnColumns()...)
	}
	if len(s.Files) == 0 {
		return at.Segments(s.Dir, segments, s.Columns, more...)
	}
	// A keyed family draws from the files that it has yet to sample by the same rule.
	columns, own := syntax.Join(syntax.Cols(s.Columns), ", "), []any{duck.Name(catalog.FileColumn), duck.Name(catalog.ClassColumn), duck.Name(catalog.StepColumn)}
	rows := fmt.Sprintf("SELECT %s, -1 AS %s, 0::UTINYINT AS %s, %s AS %s FROM %s", columns, own[0], own[1], s.Family.KeyStep(), own[2], at.Source(s.Files, s.Columns))
	if len(segments) > 0 {
		rows += fmt.Sprintf(" UNION ALL SELECT %s, %s, %s, %s FROM %s", columns, own[0], own[1], own[2], at.Segments(s.Dir, segments, s.Columns, more...))
	}
	return "(" + rows + ")"
}

// Within is SQL for the rows of a span, over all strata.
func (s *Source) Within(span Span) string {
	segments := slices.DeleteFunc(slices.Clone(s.Segments), func(segment catalog.Segment) bool { return segment.RowsAt(span.To) == segment.RowsAt(span.From) })
	if s.Rows(span) == 0 { // any will do for the columns
		segments = s.Segments
	}
	relation := s.Relation(segments)
	if s.Family == nil {
		return relation
	}
	return fmt.Sprintf("(FROM %s WHERE %s >= %d AND %[2]s < %[4]d)", relation, duck.Name(catalog.StepColumn), span.To, span.From)
}

// Classes is the number of classes that the source's rows may be in.
func (s *Source) Classes() int {
	if s.Family == nil || s.Keyed() && !s.Family.Weighted {
		return 1
	}
	return int(s.Family.Top()) + 1
}

// Stratified reports whether looks at the source name strata.
func (s *Source) Stratified() bool { return s.Family != nil && s.Family.Stratified() }

// A Result holds the groups that have rows in a span, in any order.
type Result struct {
	Groups []Group
	// Rows is how many rows were examined. An index may make that fewer than the look has.
	Rows int64
}

// Passed counts the rows, or units, that passed the filter.
func (r *Result) Passed() (rows float64) {
	for _, group := range r.Groups {
		for _, summary := range group.Classes {
			rows += summary.Rows
		}
	}
	return rows
}

// Merge joins the groups that have one key, and their summaries of one class. It changes no summary in place.
func (r *Result) Merge() {
	var merged []Group
	index := map[string]int{}
	for _, group := range r.Groups {
		i, known := index[group.ID]
		if !known {
			i = len(merged)
			index[group.ID] = len(merged)
			merged = append(merged, Group{Key: group.Key, ID: group.ID})
		}
		for _, summary := range group.Classes {
			merged[i].add(summary)
		}
	}
	r.Groups = merged
}

func (g *Group) add(summary Summary) {
	i := slices.IndexFunc(g.Classes, func(s Summary) bool { return s.Class == summary.Class })
	if i < 0 || summary.Bins != nil {
		summary.Measures = slices.Clone(summary.Measures)
		g.Classes = append(g.Classes, summary)
		return
	}
	g.Classes[i].Rows += summary.Rows
	for m, moments := range summary.Measures {
		g.Classes[i].Measures[m].Add(moments)
	}
}

// A Group is the rows with one value of the keys.
type Group struct {
	Key     []any
	ID      string    // duck.Identity of Key
	Classes []Summary // in which a class may come more than once
}

// A Summary describes a group's rows in one class.
type Summary struct {
	Class    catalog.Class
	Rows     float64         // or units
	Measures []stats.Moments // of the values that are not NULL
	// Bins has the finite values of each measure that asks, in any order. It is nil if none asks, and a bucket may come more than once.
	Bins [][]stats.Bin
}
