package convert

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// MostPadded is the most values of a column that Report.Padded lists.
const MostPadded = 100

// A spelling says how a column writes its fractions. Bit n is set if one has n digits.
type spelling int64

const (
	lastZero  spelling = 1       // a fraction ends in a zero that a number would not need
	firstZero spelling = 1 << 31 // one starts with a zero, and goes on
)

// spelled is SQL for the spelling of some text.
func spelled(text string) string {
	return fmt.Sprintf(`bit_or(CASE WHEN contains(%s, '.') THEN
		(1::BIGINT << least(greatest(strlen(%[1]s) - instr(%[1]s, '.'), 1), 30))
		+ (suffix(%[1]s, '0') AND NOT suffix(%[1]s, '.0'))::INTEGER
		+ %d * (contains(%[1]s, '.0') AND NOT suffix(%[1]s, '.0'))::BIGINT END)`,
		text, firstZero)
}

// mayBeCodes reports whether a fraction's last zeros might tell it from another. A program that writes
// numbers leaves such zeros out, or gives all as many digits, as a value such as 1.05 or 3.00 then shows.
func (s spelling) mayBeCodes() bool {
	uneven := bits.OnesCount64(uint64(s&^(lastZero|firstZero))) > 1
	return s&lastZero != 0 && (uneven || s&firstZero == 0)
}

// holdsCodes reports whether a column that fits a reading of numbers has values such as 1.1 and 1.10, which
// the reading would merge. It then notes two of them. Otherwise it reports those that another file might clash with.
func (j *job) holdsCodes(ctx context.Context, t *sheet, c *column, r reading) (bool, error) {
	if r.typ != duck.Double || r.decimal != "." || c.forced != "" || c.holds != anything || !c.spelling.mayBeCodes() {
		return false, nil
	}
	// A sign, an exponent or a thousands separator anywhere shows that the column is of numbers after all.
	rows, err := j.engine.Rows(ctx, fmt.Sprintf(`
		WITH texts AS (SELECT DISTINCT %s AS v FROM %s)
		SELECT min(v) AS shortest, max(v) AS longest FROM texts
		WHERE regexp_matches(v, '\.\d*[1-9]') AND NOT EXISTS (FROM texts WHERE regexp_matches(v, '[^\d.]'))
		GROUP BY rtrim(v, '0') HAVING suffix(longest, '0') ORDER BY shortest = longest, shortest::DOUBLE LIMIT %d`,
		j.bare(c), t.from, MostPadded))
	if err != nil || len(rows) == 0 {
		return false, err
	}
	if shortest, longest := rows[0][0], rows[0][1]; shortest != longest {
		j.note("column %q stays text to keep codes such as %s and %s apart; --type %q reads them as numbers",
			c.name, shortest, longest, c.name+"=DOUBLE")
		return true, nil
	}
	if j.Padded == nil {
		j.Padded = map[string][]string{}
	}
	for _, row := range rows {
		j.Padded[c.name] = append(j.Padded[c.name], fmt.Sprint(row[0]))
	}
	return false, nil
}
