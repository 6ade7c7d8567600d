package explore

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/complete"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

const (
	// mostValues is how many have a bar of their own.
	mostValues = 10
	// A survey only places the bars, so it need not be precise. Telling which values are the most common takes longer.
	rangeTime, rankTime = " WITHIN 50 MILLISECONDS", " WITHIN 1 SECOND"
	// smallTable is a number of rows at which any query is quick.
	smallTable = 1_000_000
	null       = "NULL"
)

// Open starts a board, with the facet that has no column.
func Open(ctx context.Context, ask Ask, table string) (Board, error) {
	answer, err := inTime(ctx, ask, "SELECT count(*) FROM "+complete.Name(table)+" ERROR WITHIN 50%", "")
	if err != nil {
		return Board{}, err
	}
	return Board{Table: table, Sampled: answer.Stats.Sample != "", Facets: []Facet{{Bars: []Bar{{Label: "rows"}}}}}, nil
}

// A survey chooses the bars of one column.
type survey struct {
	ask    Ask
	column ballpark.Column
	// name and table are as SQL writes them.
	name, table string
}

// Survey makes the facet of a column. One that has nothing to draw has no bars, and its About says why.
func Survey(ctx context.Context, ask Ask, table string, column ballpark.Column) (f Facet, err error) {
	s := survey{ask, column, complete.Name(column.Name), complete.Name(table)}
	switch t := duck.Type(column.Type); {
	case t.Nested() || slices.Contains([]string{"BLOB", "BIT", "GEOMETRY"}, column.Type):
		f.About = "its type has no chart"
	case t.Temporal():
		f, err = s.times(ctx)
	case t.Numeric():
		f, err = s.numbers(ctx)
	default:
		f, _, err = s.values(ctx)
	}
	if len(f.Bars) == 0 && f.About == "" {
		f.About = "it has no values"
	}
	f.Column, f.Bars = column.Name, append([]Bar{}, f.Bars...)
	return f, err
}

// values gives a bar to each of the most common values, and reports whether those are all.
func (s survey) values(ctx context.Context) (f Facet, all bool, err error) {
	top, err := inTime(ctx, s.ask, fmt.Sprintf("SELECT %s, count(*) FROM %s GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %d", s.name, s.table, mostValues+3), rankTime)
	if err != nil {
		return f, false, err
	}
	// A value or two more are not worth leaving out.
	f.Key, all = s.name, top.Complete && len(top.Rows) <= mostValues+2
	if all && s.column.Numeric() {
		slices.SortFunc(top.Rows, func(a, b []any) int { return duck.Compare(a[0], b[0]) })
	}
	var literals []string
	var nulls string
	for r, row := range top.Rows {
		label, _, _ := render.Cell(top.Columns[0], row[0], nil)
		switch {
		case row[0] == nil && !all:
			nulls = fmt.Sprintf("; about %s of the table is NULL", render.Percent(countOf(top, r).Size/float64(max(1, top.Stats.RowsTotal))))
		case all || len(f.Bars) < mostValues:
			if label == "" {
				label = `""`
			}
			literals = append(literals, literal(top.Columns[0], row[0]))
			f.Bars = append(f.Bars, Bar{Label: render.Printable(label), Literal: literals[len(literals)-1]})
		}
	}
	if all || f.Bars == nil {
		return f, all, nil
	}
	f.About = "the most common values" + nulls
	if !top.Exact {
		f.About = "the most common values of a sample" + nulls
	}
	if top.Stats.RowsTotal < smallTable {
		f.Where = among(s.name, literals)
	} else { // only a key of few values is kept in memory
		f.Key = "CASE WHEN " + among(s.name, literals) + " THEN " + s.name + " END"
		f.Where = f.Key + " IS NOT NULL"
	}
	return f, false, nil
}

// literal writes a value as SQL that compares with its column.
func literal(column ballpark.Column, value any) string {
	_, finite := placeOf(value)
	switch _, truth := value.(bool); {
	case value == nil:
		return null
	case truth || finite && column.Numeric():
		return column.Text(value)
	default:
		return duck.Text(column.Text(value))
	}
}

// An extent is the range that a column's bins cover. A side is open if there may be values beyond it.
type extent struct {
	lo, hi         float64
	openLo, openHi bool
}

// extent finds the range of nearly all of a column's values, given SQL for their places. It takes in
// the least and the greatest unless they are so far out that the rest would be squeezed.
func (s survey) extent(ctx context.Context, place string) (e extent, found bool, err error) {
	const reach = 0.3
	bulk, err := inTime(ctx, s.ask, fmt.Sprintf("SELECT quantile_disc(%s, 0.005), quantile_disc(%[1]s, 0.995) FROM %s", place, s.table), rangeTime)
	if err != nil {
		return e, false, err
	}
	ends, err := s.ask(ctx, fmt.Sprintf("SELECT min(%s), max(%[1]s) FROM %s ERROR WITHIN 1%% WITHIN 2 SECONDS", s.name, s.table))
	if late(err) {
		ends = &ballpark.Answer{Rows: [][]any{{nil, nil}}}
	} else if err != nil {
		return e, false, err
	}
	lo, hasLo := placeOf(bulk.Rows[0][0])
	hi, hasHi := placeOf(bulk.Rows[0][1])
	least, hasLeast := placeOf(ends.Rows[0][0])
	greatest, hasGreatest := placeOf(ends.Rows[0][1])
	switch {
	case !hasLo && !hasLeast:
		lo = hi
	case !hasLo:
		lo = least
	}
	switch {
	case !hasHi && !hasGreatest:
		hi = lo
	case !hasHi:
		hi = greatest
	}
	near := func(gap float64) bool { return lo == hi || gap <= reach*(hi-lo) }
	e = extent{lo, hi, !hasLeast || !near(lo-least), !hasGreatest || !near(greatest-hi)}
	if !e.openLo {
		e.lo = least
	}
	if !e.openHi {
		e.hi = greatest
	}
	_, found = placeOf(e.hi - e.lo)
	return e, found && (hasLo || hasHi || hasLeast) && e.lo <= e.hi, nil
}
