package convert

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A spelling says how a column writes its fractions. Bit n is set if one has n digits,
// and bit 0 if one ends in a zero that a number would not need.
type spelling int64

// spelled is SQL for the spelling of some text.
func spelled(text string) string {
	return fmt.Sprintf(`bit_or(CASE WHEN contains(%s, '.') THEN
		(1 << least(greatest(strlen(%[1]s) - instr(%[1]s, '.'), 1), 30))
		+ (suffix(%[1]s, '0') AND NOT suffix(%[1]s, '.0'))::INTEGER END)`,
		text)
}

// uneven reports whether two fractions might differ only in their last zeros. No program
// writes numbers so: it gives them all as many digits, or leaves such zeros out.
func (s spelling) uneven() bool { return s&1 != 0 && bits.OnesCount64(uint64(s>>1)) > 1 }

// holdsCodes reports whether a column that fits a reading of numbers has values such as
// 1.1 and 1.10, which the reading would merge. It then notes two of them.
func (j *job) holdsCodes(ctx context.Context, t *sheet, c *column, r reading) (bool, error) {
	if r.typ != duck.Double || r.decimal != "." || c.forced != "" || c.holds != anything || !c.spelling.uneven() {
		return false, nil
	}
	// A sign, an exponent or a thousands separator anywhere shows that the column is of numbers after all.
	rows, err := j.engine.Rows(ctx, fmt.Sprintf(`
		WITH texts AS (SELECT DISTINCT %s AS v FROM %s)
		SELECT min(v), max(v) FROM texts
		WHERE regexp_matches(v, '\.\d*[1-9]') AND NOT EXISTS (FROM texts WHERE regexp_matches(v, '[^\d.]'))
		GROUP BY rtrim(v, '0') HAVING count(*) > 1 ORDER BY 1 LIMIT 1`, j.bare(c), t.from))
	if err != nil || len(rows) == 0 {
		return false, err
	}
	j.note("column %q stays text to keep codes such as %s and %s apart; --type %q reads them as numbers",
		c.name, rows[0][0], rows[0][1], c.name+"=DOUBLE")
	return true, nil
}
