package convert

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A sheet is a file seen as columns of text.
type sheet struct {
	from       string // a call of a DuckDB reader
	columns    []*column
	delimited  bool  // CSV or TSV, whose empty rows and nameless empty columns are padding
	semicolons bool  // so decimal commas are likely
	emptied    int64 // rows that are empty only in this copy of the file
	// line finds a row, counted from 1, in the source.
	line func(ctx context.Context, row int64) (int, error)
}

type column struct {
	name      string
	sql       string // its name in the table's reader
	holds     contents
	typed     bool   // the reader gives its final type, not text
	trimmed   bool   // the spaces around its text are padding
	hasValues bool   // the reader has seen some
	forced    string // the type named by --type

	readings []reading // that it may get
	tally
}

// usualNulls stand for a missing value, except in a column of text.
var usualNulls = []string{"NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NULL", "null", "Null", "None", "NaN", "nan", `\N`, "-"}

// totalWords begin a row that may add up the others.
var totalWords = []string{"Total", "TOTAL", "total", "Total:", "TOTAL:", "Totals", "TOTALS", "Grand Total", "Grand total", "GRAND TOTAL"}

// text is SQL for a column's text, before it is tidied or read.
func (j *job) text(c *column) string {
	text := c.sql
	if c.trimmed {
		text = trim(text)
	}
	return j.withNulls(text)
}

func (j *job) withNulls(text string) string {
	for _, null := range j.Nulls {
		text = "nullif(" + text + ", " + duck.Text(null) + ")"
	}
	return text
}

// bare is SQL for the text that a reading gets: plain, and NULL for a missing
// value. It does only what the tally calls for, because trim is slow, and so is
// planning long expressions for a thousand columns.
func (j *job) bare(c *column) string {
	text := j.text(c)
	if c.padded {
		text = plain(text)
	}
	if len(c.nulls) > 0 {
		text = fmt.Sprintf("CASE WHEN NOT list_contains(%s, %s) THEN %[2]s END", list(c.nulls), text)
	}
	return text
}

func trim(text string) string { return "nullif(trim(" + text + "), '')" }

// plain also replaces the typographic minus sign.
func plain(text string) string { return trim("replace(" + text + ", '−', '-')") }

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = duck.Text(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// empty is SQL that is true for a row of nothing but delimiters and spaces.
func (t *sheet) empty() string {
	if !t.delimited {
		return "false"
	}
	blank := make([]string, len(t.columns))
	for i, c := range t.columns {
		blank[i] = fmt.Sprintf("WHEN %s IS NOT NULL AND (NOT prefix(%[1]s, ' ') OR trim(%[1]s) <> '') THEN false", c.sql)
	}
	return "CASE " + strings.Join(blank, " ") + " ELSE true END"
}

// convert gives each column its name and type, and writes the output.
func (j *job) convert(ctx context.Context, t *sheet) error {
	nameless := j.nameColumns(t)
	if err := j.listReadings(ctx, t); err != nil {
		return err
	}
	if err := j.tallyColumns(ctx, t); err != nil {
		return err
	}
	var selected []string
	for i, c := range t.columns {
		switch {
		case c.hasValues && c.present == 0:
			return fmt.Errorf("the key behind column %q differs from another only in letter case; rename it", c.name)
		case nameless[c] && c.present == 0:
			j.note("left out column %d, which has no name and no values", i+1)
			continue
		case nameless[c] && !j.NoHeader:
			j.note("column %d has no name, so it is called %q", i+1, c.name)
		}
		value, err := j.settle(ctx, t, c)
		if err != nil {
			return err
		}
		selected = append(selected, value+" AS "+duck.Name(c.name))
	}
	if selected == nil {
		return ErrEmpty
	}
	statement := fmt.Sprintf("COPY (SELECT %s FROM %s WHERE NOT %s) TO %s (FORMAT parquet)",
		strings.Join(selected, ", "), t.from, t.empty(), duck.Text(j.output()))
	return j.engine.ExecWithProgress(ctx, statement, func(done float64) { j.report(checkShare + done*(1-checkShare)) })
}

// nameColumns makes the names distinct, as SQL compares them, and returns the
// columns that had none.
func (j *job) nameColumns(t *sheet) (nameless map[*column]bool) {
	nameless = map[*column]bool{}
	owner := map[string]*column{}
	for _, c := range slices.Backward(t.columns) {
		c.name = strings.ReplaceAll(c.name, "\x00", "")
		owner[strings.ToLower(c.name)] = c
	}
	for i, c := range t.columns {
		wanted := c.name
		nameless[c] = wanted == ""
		if nameless[c] {
			wanted = fmt.Sprintf("column%d", i+1)
		}
		c.name = wanted
		for n := 2; owner[strings.ToLower(c.name)] != nil && owner[strings.ToLower(c.name)] != c; n++ {
			c.name = fmt.Sprintf("%s_%d", wanted, n)
		}
		owner[strings.ToLower(c.name)] = c
		if c.name != wanted && !nameless[c] {
			j.note("column %d repeats the name %q, so it is called %q", i+1, wanted, c.name)
		}
	}
	return nameless
}

func (j *job) listReadings(ctx context.Context, t *sheet) (err error) {
	var names []string
	shared := map[contents][]reading{anything: j.readings(anything), numbers: j.readings(numbers), texts: j.readings(texts)}
	for _, c := range t.columns {
		names = append(names, c.name)
		if typ, forced := j.forcedType(c.name); forced {
			c.forced = typ
			if c.readings, err = j.forcedReadings(ctx, typ, c.holds); err != nil {
				return fmt.Errorf("--type for column %q: %w", c.name, err)
			}
		} else if !c.typed {
			c.readings = shared[c.holds]
		}
		c.fit = make([]int64, len(c.readings))
	}
	for _, name := range slices.Sorted(maps.Keys(j.Types)) {
		if !slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
			return UnknownColumn{name, names}
		}
	}
	return nil
}
