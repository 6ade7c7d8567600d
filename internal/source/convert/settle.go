package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// settle chooses a column's reading from its tally, and returns SQL for its values.
func (j *job) settle(ctx context.Context, t *sheet, c *column) (string, error) {
	if c.typed {
		return c.sql, nil
	}
	fitting := c.fitting()
	if len(fitting) == 0 {
		return j.asText(t, c), j.explainText(ctx, t, c)
	}
	r := fitting[0]
	if other, ambiguous := rival(fitting); ambiguous && r.decimal != "" && c.values > 0 {
		switch t.decimalSeparator(r) {
		case other.decimal:
			r = other
		case "":
			return "", j.askSeparator(ctx, t, c)
		}
		j.Doubt = cmp.Or(j.Doubt, c.name)
	} else if (ambiguous || r.doubt) && c.values > 0 {
		return "", j.askDateFormat(ctx, t, c, fitting)
	}
	if codes, err := j.holdsCodes(ctx, t, c, r); codes || err != nil {
		return j.asText(t, c), err
	}
	if c.values > 0 && t.delimited && !strings.Contains(j.Decimals, r.decimal) {
		j.Decimals += r.decimal
	}
	if r.note != "" {
		j.note("column %q %s", c.name, r.note)
	}
	if r.typ == duck.Varchar {
		return j.asText(t, c), nil
	}
	if len(c.nulls) > 0 {
		j.note("read %s as NULL in column %q", strings.Join(c.nulls, " and "), c.name)
	}
	return r.value(j.bare(c)), j.noteSerials(ctx, t, c, r)
}

var dateName = memo.Regexp(`(?i)date|datum|(^|[^a-z])(day|time|timestamp)$|_at$`)

// noteSerials tells of a column of numbers whose name and first rows suggest
// that a spreadsheet saved dates as it stores them.
func (j *job) noteSerials(ctx context.Context, t *sheet, c *column, r reading) error {
	if !r.typ.Numeric() || c.forced != "" || !dateName().MatchString(c.name) {
		return nil
	}
	const years = "BETWEEN 29221 AND 54789" // 1980 to 2050
	rows, err := j.engine.Rows(ctx,
		fmt.Sprintf("SELECT bool_and(%s %s) FROM (FROM %s LIMIT %d)", r.value(j.bare(c)), years, t.from, firstRows))
	if err == nil && rows[0][0] == true {
		typ := duck.Date
		if r.typ.Floating() {
			typ = duck.Timestamp
		}
		j.note("column %q has numbers that may be a spreadsheet's serial dates; --type %q reads them as such",
			c.name, c.name+"="+string(typ))
	}
	return err
}

// decimalSeparator settles a column such as 1.234 or 1,234 by the separator
// that the other columns use. Without one, only 1.234 in a file that has no
// semicolons is plain enough. It returns "" if the question stays open.
func (t *sheet) decimalSeparator(preferred reading) string {
	used := map[string]bool{}
	for _, c := range t.columns {
		fitting := c.fitting()
		if _, ambiguous := rival(fitting); !ambiguous && len(fitting) > 0 && c.values > 0 {
			used[fitting[0].decimal] = true
		}
	}
	switch {
	case used[","] && !used["."]:
		return ","
	case !used[","] && (used["."] || preferred.note == "" && !t.semicolons):
		return "."
	default:
		return ""
	}
}

func (j *job) askTotalRow(ctx context.Context, t *sheet) error {
	example, err := j.find(ctx, t, &column{name: t.columns[0].name, sql: t.columns[0].sql}, isTotal("v"))
	if err != nil {
		return err
	}
	return fmt.Errorf("%s begins a row that may add up the others, and would be counted with them; "+
		"pass --total-row skip or --total-row keep", example)
}

func (j *job) askSeparator(ctx context.Context, t *sheet, c *column) error {
	example, err := j.find(ctx, t, c, "regexp_matches(v, '[.,]')")
	if err != nil {
		return err
	}
	return fmt.Errorf("%s may have a decimal or a thousands separator; pass --decimal-separator . or --decimal-separator ,", example)
}

func (j *job) askDateFormat(ctx context.Context, t *sheet, c *column, fitting []reading) error {
	example, err := j.find(ctx, t, c, "true")
	if err != nil {
		return err
	}
	var flags []string
	for _, r := range fitting {
		flags = append(flags, "--date-format '"+r.format+"'")
	}
	problem := "is a date that can be read in more than one way"
	if j.DateFormat != "" {
		problem = "is in a column that does not match --date-format '" + j.DateFormat + "'"
	}
	return fmt.Errorf("%s %s; pass %s, or keep the text with --type %q",
		example, problem, strings.Join(slices.Compact(flags), " or "), c.name+"=VARCHAR")
}

// explainText names the value that keeps a column from the type that half of
// its values or more have. With --type, that is an error.
func (j *job) explainText(ctx context.Context, t *sheet, c *column) error {
	if len(c.fit) == 0 {
		return nil
	}
	most := slices.Max(c.fit)
	best := c.readings[slices.Index(c.fit, most)]
	if c.forced == "" && (most == 0 || 2*most < c.values || best.typ == duck.Varchar) {
		return nil
	}
	example, err := j.find(ctx, t, c, "NOT "+best.fits("v"))
	if err != nil {
		return err
	}
	const advice = "if it stands for a missing value, pass it to --null"
	if c.forced != "" {
		return fmt.Errorf("%s does not fit --type %s; %s", example, best.typ, advice)
	}
	j.note("%s is not a %s like the other values, so the column stays text; %s", example, best.typ, advice)
	return nil
}

// find describes the first value v of a column that meets a condition.
func (j *job) find(ctx context.Context, t *sheet, c *column, condition string) (string, error) {
	rows, err := j.engine.Rows(ctx, fmt.Sprintf("FROM (SELECT row_number() OVER (), %s AS v FROM %s) WHERE v IS NOT NULL AND %s LIMIT 1",
		j.bare(c), t.from, condition))
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", errors.New("the file changed while it was read")
	}
	line, err := t.line(ctx, rows[0][0].(int64))
	return fmt.Sprintf("line %d: %s in column %q", line, excerpt(rows[0][1].(string)), c.name), err
}
