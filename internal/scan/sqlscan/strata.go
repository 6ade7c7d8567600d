package sqlscan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// fewStrata is the most that are worth listing for a segment. More lie in most of its row groups.
const fewStrata = 64

var stepColumn, stratumColumn = duck.Name(catalog.StepColumn), duck.Name(catalog.StratumColumn)

// ofStrata is SQL for the rows of each stratum's own span. Some span must have rows.
func (c *cursor) ofStrata(look scan.Look) string {
	var lists []string
	segments := map[string][]catalog.Segment{}
	for _, segment := range c.Source.Segments {
		if list, wanted := listFor(segment, look.Strata); wanted {
			if segments[list] == nil {
				lists = append(lists, list)
			}
			segments[list] = append(segments[list], segment)
		}
	}
	parts, columns := make([]string, len(lists)), "*"
	if len(lists) > 1 { // their relations may differ in what else they have
		names := syntax.Cols(c.Source.Columns)
		for _, name := range c.Source.Family.OwnColumns() {
			names = append(names, syntax.Col(name))
		}
		columns = syntax.Join(names, ", ")
	}
	for i, list := range lists {
		source := *c.Source
		source.Segments = segments[list]
		parts[i] = "SELECT " + columns + " FROM " + source.Within(look.Span) + list
	}
	rows := "(" + strings.Join(parts, " UNION ALL ") + ")"

	spans, alike := make([]int64, len(look.Strata)), true
	for i, s := range look.Strata {
		spans[i] = int64(s.ID)<<25 | int64(s.From)<<10 | int64(s.To)
		alike = alike && s.Span == look.Span
	}
	if alike && len(spans) <= fewStrata {
		return rows
	}
	// A join takes one lookup a row, where conditions would take one for each different span.
	// IS TRUE keeps the steps out of the join's own condition, which is then the quickest kind.
	return fmt.Sprintf(`(SELECT stored.* FROM %s AS stored
		JOIN (SELECT (n >> 25)::INTEGER AS id, ((n >> 10) & 32767)::SMALLINT AS above, (n & 1023)::SMALLINT AS last FROM %s AS packed(n)) AS spans
		ON stored.%s = spans.id WHERE (stored.%s >= spans.last AND stored.%[4]s < spans.above) IS TRUE)`, rows, c.site.Numbers(spans), stratumColumn, stepColumn)
}

// listFor says whether any stratum wants rows of a segment. If few do, it lists them in a
// WHERE clause, by which a reader passes over row groups.
func listFor(segment catalog.Segment, strata []scan.Stratum) (where string, wanted bool) {
	var ids []string
	for _, s := range strata {
		if segment.RowsAt(s.To) == segment.RowsAt(s.From) {
			continue
		} else if len(ids) == fewStrata {
			return "", true
		}
		ids = append(ids, strconv.Itoa(int(s.ID)))
	}
	return " WHERE " + stratumColumn + " IN (" + strings.Join(ids, ", ") + ")", ids != nil
}
