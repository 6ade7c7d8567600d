// Package sqlscan scans by running one SQL query a span, wherever the source lies.
// It keeps no rows between queries, so it serves a cluster, and a process that has only just started.
package sqlscan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A Scanner is a scan.Scanner.
type Scanner struct {
	reaches *memo.Cache[string, catalog.Step]
}

// New makes a Scanner.
func New() Scanner {
	reaches := memo.New(1<<20, func(shape string, _ catalog.Step) int { return len(shape) })
	return Scanner{reaches}
}

// Open implements scan.Scanner.
func (s Scanner) Open(request *scan.Request) scan.Cursor {
	c := &cursor{site: request.Source.Site, Request: request}
	if request.Source.OwnFiles() {
		c.site = c.site.ForOwnFiles()
	}
	if request.ReadsWholeTiers() && !request.Source.Stratified() {
		return newAhead(c, s.reaches)
	}
	return c
}

type cursor struct {
	site site.Site
	*scan.Request
	// centred says that sums are of the distances from each cell's least value, since plain ones were blurred.
	centred bool
}

func (c *cursor) Scan(ctx context.Context, look scan.Look) (*scan.Result, error) {
	result := &scan.Result{Rows: c.Source.Rows(look.Span)}
	if result.Rows == 0 || c.Source.Stratified() && !slices.ContainsFunc(look.Strata, func(s scan.Stratum) bool { return c.Source.Rows(s.Span) > 0 }) {
		return &scan.Result{}, nil
	}
	rows, err := c.site.Rows(ctx, c.query(look))
	if err == nil && !c.centred && slices.ContainsFunc(rows, c.blurred) {
		c.centred = true
		rows, err = c.site.Rows(ctx, c.query(look))
	}
	if err != nil {
		return nil, err
	}
	if c.Source.Stratified() {
		result.Rows = 0
	}
	if c.Source.Stratified() && !c.countsFailures() {
		counted, err := c.site.Rows(ctx, "SELECT count(*) FROM "+c.ofStrata(look))
		if err != nil {
			return nil, err
		}
		result.Rows, _ = counted[0][0].(int64)
	}
	index, wanted := map[string]int{}, look.Wanted()
	for _, row := range rows {
		key := row[:len(c.Keys):len(c.Keys)]
		if count, _ := row[len(key)+1].(int64); c.countsFailures() {
			result.Rows += count
		}
		if row[len(key)] == nil {
			continue
		}
		id := duck.Identity(key)
		if !wanted(id) {
			continue
		}
		i, known := index[id]
		if !known {
			i, index[id] = len(result.Groups), len(result.Groups)
			result.Groups = append(result.Groups, scan.Group{Key: key, ID: id})
		}
		result.Groups[i].Classes = append(result.Groups[i].Classes, c.summary(row[len(key):]))
	}
	for m, measure := range c.Measures {
		if measure.Binned && err == nil {
			err = c.addBins(ctx, look, m, result, index)
		}
	}
	return result, err
}

// addBins scans again, with one more key that splits a measure's values at least as finely as its buckets do.
func (c *cursor) addBins(ctx context.Context, look scan.Look, m int, result *scan.Result, index map[string]int) error {
	x := syntax.New(syntax.Cast, string(duck.Double), c.Measures[m].Expr)
	width := fmt.Sprintf("pow(2e0, floor(log2(abs(%s))) - %d)", x, stats.BucketBits+1)
	bucket := syntax.New(syntax.Keyword, fmt.Sprintf("CASE WHEN abs(%s) < %g THEN 0e0 WHEN isfinite(%[1]s) THEN trunc(%[1]s / %[3]s) * %[3]s END", x, stats.Tiny, width))
	look.Groups = nil
	request := &scan.Request{Source: c.Source, Filter: c.Filter, Keys: append(slices.Clip(c.Keys), bucket)}
	request.Measures = []scan.Measure{{Expr: x, Rough: true}}
	split, err := (&cursor{site: c.site, Request: request}).Scan(ctx, look)
	if err != nil {
		return err
	}
	for _, part := range split.Groups {
		i, wanted := index[duck.Identity(part.Key[:len(c.Keys)])]
		if !wanted || part.Key[len(c.Keys)] == nil {
			continue
		}
		for _, values := range part.Classes {
			summaries := result.Groups[i].Classes
			summary, bin := &summaries[slices.IndexFunc(summaries, func(s scan.Summary) bool { return s.Class == values.Class })], values.Measures[0]
			if summary.Bins == nil {
				summary.Bins = make([][]stats.Bin, len(c.Measures))
			}
			summary.Bins[m] = append(summary.Bins[m], stats.Bin{Lo: bin.Min, Hi: bin.Max, N: bin.N, Bucket: stats.Bucket(bin.Min)})
		}
	}
	return nil
}

var unitColumn = duck.Name(catalog.UnitColumn)

// rows is SQL for the rows of a look, with the columns of any joins.
func (c *cursor) rows(look scan.Look) string {
	relation := c.Source.Within(look.Span)
	switch {
	case c.Source.Stratified():
		relation = c.ofStrata(look)
	case c.Source.Subquery != nil:
		relation = "(" + c.Source.Subquery.Rows(relation) + ")"
	case c.Source.Glimpsed():
		relation = c.Source.Within(scan.Span{From: catalog.NoRows, To: look.To})
	case c.Source.Keyed():
	case c.Source.PerUnit():
		relation = fmt.Sprintf("(SELECT *, row_number() OVER () AS %s FROM %s)", unitColumn, relation)
	}
	return c.Source.Joins.Widen(relation, look.To)
}

// countsFailures reports whether the rows that fail the filter are counted too, as
// a group without a class. The catalog does not count the rows of each stratum,
// and this spares a query for that, but a join must filter first.
func (c *cursor) countsFailures() bool { return c.Source.Stratified() && c.Source.Joins == nil }

// query selects the keys, the class, the number of rows, and five sums a measure.
func (c *cursor) query(look scan.Look) string {
	const passing = `"ballpark:passing"`
	class, rows := "0", c.rows(look)
	if c.Source.Family != nil && !c.Source.Glimpsed() {
		class = duck.Name(catalog.ClassColumn)
	}
	guarded := func(value string) string { return value }
	if filter := syntax.Join(c.Filter, " AND "); filter != "" && c.countsFailures() {
		class = "CASE WHEN " + filter + " THEN " + class + " END"
		guarded = func(value string) string { return "CASE WHEN " + passing + " IS NOT NULL THEN " + value + " END" }
	} else if filter != "" {
		rows += " WHERE " + filter
	}

	var inner, outer []string
	for i, key := range c.Keys {
		inner = append(inner, fmt.Sprintf("%s AS k%d", guarded(key.String()), i))
		outer = append(outer, fmt.Sprint("k", i))
	}
	inner = append(inner, passing+" AS class")
	outer = append(outer, "class")
	groups := strings.Join(outer, ", ")
	totals := slices.Clone(outer) // of a unit
	outer = append(outer, "count(*)")
	distances := ""
	for i, measure := range c.Measures {
		x := fmt.Sprint("x", i)
		distance := x
		if c.centred {
			distance = fmt.Sprint("d", i)
			distances += fmt.Sprintf(", CASE WHEN isfinite(%[1]s) THEN %[1]s - min(CASE WHEN isfinite(%[1]s) THEN %[1]s END) OVER (PARTITION BY %[2]s) ELSE %[1]s END AS %[3]s", x, groups, distance)
		}
		inner = append(inner, guarded("CAST("+measure.Expr.String()+" AS DOUBLE)")+" AS "+x)
		total := unitTotal(measure, i)
		if c.Source.Glimpsed() {
			total = fmt.Sprintf("CASE WHEN max(CASE WHEN %s IS NOT NULL THEN step END) < %d THEN %s END", x, look.From, total)
		}
		totals = append(totals, total+" AS "+x)
		outer = append(outer, fmt.Sprintf("count(%[1]s), sum(%[2]s), sum(%[2]s * %[2]s), min(%[1]s), max(%[1]s)", x, distance))
	}
	having := ""
	if c.Source.Glimpsed() {
		inner, having = append(inner, stepColumn+" AS step"), fmt.Sprint(" HAVING min(step) < ", look.From)
	}
	if c.Source.Keyed() && c.Source.Subquery == nil {
		inner = append(inner, duck.Name(c.Source.Family.Key)+" AS unit")
	} else if c.Source.PerUnit() {
		inner = append(inner, unitColumn+" AS unit")
	}
	rows = fmt.Sprintf("(SELECT %s FROM (SELECT *, %s AS %s FROM %s))", strings.Join(inner, ", "), class, passing, rows)
	if c.Source.PerUnit() {
		rows = fmt.Sprintf("(SELECT %s FROM %s GROUP BY %s, unit%s)", strings.Join(totals, ", "), rows, groups, having)
	}
	if c.centred {
		rows = "(SELECT *" + distances + " FROM " + rows + ")"
	}
	return fmt.Sprintf("SELECT %s FROM %s GROUP BY %s", strings.Join(outer, ", "), rows, groups)
}

func unitTotal(measure scan.Measure, i int) string {
	switch {
	case measure.Factors != nil:
		return fmt.Sprintf("sum(x%d) * sum(x%d)", measure.Factors[0], measure.Factors[1])
	case measure.Once:
		return fmt.Sprintf("max(x%d)", i)
	default:
		return fmt.Sprintf("sum(x%d)", i)
	}
}

// sums reads a measure's five sums from the cells of a row that follow its keys.
func sums(cells []any, measure int) (n, sum, squares, least, greatest float64) {
	cells = cells[2+5*measure:]
	return number(cells[0]), number(cells[1]), number(cells[2]), number(cells[3]), number(cells[4])
}

func number(cell any) float64 {
	x, _ := duck.ToFloat(cell)
	return x
}

func (c *cursor) blurred(row []any) bool {
	for i := range c.Measures {
		if c.Measures[i].Blurred(sums(row[len(c.Keys):], i)) {
			return true
		}
	}
	return false
}

func (c *cursor) summary(cells []any) scan.Summary {
	summary := scan.Summary{Class: catalog.Class(number(cells[0])), Rows: number(cells[1]), Measures: make([]stats.Moments, len(c.Measures))}
	for i := range c.Measures {
		n, sum, squares, least, greatest := sums(cells, i)
		origin := 0.0
		if c.centred {
			origin = least
		}
		summary.Measures[i] = stats.FromSums(n, origin, sum, squares, least, greatest)
	}
	return summary
}
