package convert

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

const (
	firstRows  = 2048 // that suggest the readings
	checkShare = 0.4  // of a conversion's time
)

// A tally is what is known of a column's values.
type tally struct {
	present  int64    // values that are not NULL to the reader
	values   int64    // that are neither blank nor a null marker
	fit      []int64  // how many of those each reading fits
	unlikely []bool   // by reading, if the column has been pruned
	nulls    []string // the usual nulls seen
	padded   bool     // some value is not plain
	untidy   bool     // some value would be tidied
	spelling spelling
}

// fitting gives the readings that fit every value.
func (c *column) fitting() (readings []reading) {
	for i, fit := range c.fit {
		if fit == c.values && (fit > 0 || c.forced != "") {
			readings = append(readings, c.readings[i])
		}
	}
	return readings
}

// rival gives a reading that fits as well as the preferred one, but takes
// another decimal separator or another order of day and month.
func rival(fitting []reading) (reading, bool) {
	for _, r := range fitting {
		if first := fitting[0]; first.decimal != "" && r.decimal != "" && r.decimal != first.decimal ||
			strings.HasPrefix(first.format, "%d") && strings.HasPrefix(r.format, "%m") && !r.doubt {
			return r, true
		}
	}
	return reading{}, false
}

// tallyColumns makes each column's tally good for the whole file. Most columns
// keep the reading that their first rows suggest, which is cheap to check; only
// the others have all their values tried against the readings that remain.
func (j *job) tallyColumns(ctx context.Context, t *sheet) error {
	first := fmt.Sprintf("(FROM %s LIMIT %d)", t.from, firstRows)
	if err := j.prune(ctx, first, t.columns); err != nil {
		return err
	}
	if err := j.survey(ctx, t, first, t.columns); err != nil {
		return err
	}
	open, err := j.check(ctx, t)
	if err != nil {
		return err
	}
	return j.survey(ctx, t, t.from, open)
}

// survey tries the readings on the distinct values of some columns, with one
// query for the columns that have the same readings.
func (j *job) survey(ctx context.Context, t *sheet, from string, columns []*column) error {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return len(c.readings) == 0 })
	for len(columns) > 0 {
		var alike, others []*column
		var counts []string
		for _, c := range columns {
			if c.holds != columns[0].holds || c.forced != columns[0].forced {
				others = append(others, c)
				continue
			}
			alike = append(alike, c)
		}
		for k := range alike[0].readings {
			counts = append(counts, countFits(alike, k))
		}
		rows, err := j.engine.Rows(ctx, fmt.Sprintf(`%s
			SELECT i, bool_or(v IS DISTINCT FROM raw), coalesce(string_agg(DISTINCT v, ' ' ORDER BY v) FILTER (missing), ''),
				sum(CASE WHEN missing THEN 0 ELSE n END), coalesce(bool_or(%s), false), %s
			FROM counted GROUP BY i`,
			j.counted(from, alike), t.untidy("raw"), strings.Join(counts, ", ")))
		if err != nil {
			return err
		}
		for _, row := range rows {
			c := alike[row[0].(int64)]
			c.padded, c.nulls, c.values, c.untidy = row[1].(bool), strings.Fields(row[2].(string)), row[3].(int64), row[4].(bool)
			for i := range c.fit {
				c.fit[i] = row[5+i].(int64)
			}
		}
		columns = others
	}
	return nil
}

// counted is a WITH of that name. For the i-th of some columns it has each raw text, as the plain v too, and its n rows.
func (j *job) counted(from string, columns []*column) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = j.text(c)
	}
	return fmt.Sprintf(`
		WITH cells AS (SELECT unnest(range(%d)) AS i, unnest([%s]) AS raw FROM %s),
			counted AS (SELECT i, raw, %s AS v, v IS NULL OR list_contains(%s, v) AS missing, count(*) AS n
				FROM cells WHERE raw IS NOT NULL GROUP BY i, raw)`,
		len(columns), strings.Join(texts, ", "), from, plain("raw"), list(usualNulls))
}

// countFits is SQL that counts, in a survey, the values that the kth reading
// fits. It passes over the columns in which that reading has already failed.
func countFits(alike []*column, k int) string {
	var hopeful []string
	for i, c := range alike {
		if c.fit[k] == c.values && (c.unlikely == nil || !c.unlikely[k]) {
			hopeful = append(hopeful, strconv.Itoa(i))
		}
	}
	if len(hopeful) == 0 {
		return "0"
	}
	return fmt.Sprintf("sum(CASE WHEN missing OR NOT list_contains([%s], i) THEN 0 WHEN %s THEN n ELSE 0 END)",
		strings.Join(hopeful, ", "), alike[0].readings[k].fits("v"))
}

// check reads the whole file, and returns the columns that their first rows did
// not settle.
func (j *job) check(ctx context.Context, t *sheet) (open []*column, err error) {
	total := "false"
	if t.delimited && j.TotalRow == "" && len(t.columns) > 1 {
		total = isTotal(t.columns[0].sql)
	}
	counts := []string{"count(*)", "count_if(" + t.empty() + ")", "count_if(" + total + ")"}
	for _, c := range t.columns {
		counts = append(counts, "count("+c.sql+")", j.surprises(t, c), j.spelling(c))
	}
	row, err := j.rowWithProgress(ctx, "SELECT ["+strings.Join(counts, ", ")+"]::BIGINT[] AS counts FROM "+t.from)
	if err != nil {
		return nil, err
	}
	rows, empty, totals := row[0], row[1], row[2]
	if totals == 1 {
		return nil, j.askTotalRow(ctx, t)
	}
	if empty > t.emptied {
		j.note("skipped %s", counted(empty-t.emptied, "empty row"))
	}
	for i, c := range t.columns {
		c.present, c.spelling = row[3+3*i], spelling(row[5+3*i])
		surprises := row[4+3*i]
		if c.onlyText() {
			c.untidy = c.untidy || surprises > 0
		} else if _, ambiguous := rival(c.fitting()); rows > firstRows && (surprises > 0 || ambiguous) {
			open = append(open, c)
		}
	}
	return open, nil
}

func isTotal(text string) string { return "list_contains(" + list(totalWords) + ", " + text + ")" }

// onlyText reports whether no later value can give the column a reading.
func (c *column) onlyText() bool {
	return !c.typed && (len(c.readings) == 0 || c.values > 0 && len(c.fitting()) == 0)
}

// surprises is SQL that counts the values which the first rows did not foretell.
// In a column that can only be text, those are the untidy ones.
func (j *job) surprises(t *sheet, c *column) string {
	switch text := j.bare(c); {
	case c.typed:
		return "0"
	case c.onlyText():
		return "count_if(" + t.untidy(j.text(c)) + ")"
	case c.values == 0:
		return "count(" + text + ")"
	default:
		return fmt.Sprintf("count(%s) - count_if(%s)", text, c.fitting()[0].fits(text))
	}
}

// spelling is SQL for how the values are spelled in a column that may hold numbers.
func (j *job) spelling(c *column) string {
	fitting := c.fitting()
	if c.typed || c.onlyText() || c.holds != anything || c.values > 0 && !fitting[0].typ.Numeric() {
		return "0"
	}
	return spelled(j.bare(c))
}

// rowWithProgress runs a query for one list of counts. Only a statement without
// a result reports progress, so the list goes through a scratch file.
func (j *job) rowWithProgress(ctx context.Context, query string) (counts []int64, err error) {
	path := filepath.Join(j.scratch, "counts.parquet")
	err = j.engine.ExecWithProgress(ctx, "COPY ("+query+") TO "+duck.Text(path), func(done float64) { j.report(done * checkShare) })
	if err != nil {
		return nil, err
	}
	rows, err := j.engine.Rows(ctx, "SELECT coalesce(n, 0) FROM (SELECT unnest(counts) AS n FROM read_parquet("+
		duck.Paths(path)+", hive_partitioning = false))")
	for _, row := range rows {
		counts = append(counts, row[0].(int64))
	}
	return counts, err
}
