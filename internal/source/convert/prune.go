package convert

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
)

// prune marks the readings whose patterns match under half of a column's values, which neither a type nor a note
// can come of. A survey then leaves them out: to plan them all takes DuckDB far longer than to read a small file.
func (j *job) prune(ctx context.Context, from string, columns []*column) error {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return len(c.readings) == 0 || c.forced != "" })
	if len(columns) == 0 {
		return nil
	}
	rows, err := j.engine.Rows(ctx, fmt.Sprintf("%s SELECT i, v, n FROM counted WHERE NOT missing", j.counted(from, columns)))
	values := make([][]value, len(columns))
	for _, row := range rows {
		i := row[0].(int64)
		values[i] = append(values[i], value{row[1].(string), row[2].(int64)})
	}
	for i := 0; i < len(columns) && ctx.Err() == nil; i++ {
		c, verdicts := columns[i], map[string]bool{"": true}
		c.unlikely = make([]bool, len(c.readings))
		for k, r := range c.readings {
			if _, judged := verdicts[r.pattern]; !judged {
				verdicts[r.pattern] = halfMatch(r.pattern, values[i])
			}
			c.unlikely[k] = !verdicts[r.pattern]
		}
	}
	return err
}

// A value is some text, and the rows that have it.
type value struct {
	text string
	rows int64
}

// compiled has the readings' patterns, which are a fixed set. Go's syntax for them is that of DuckDB's RE2.
var compiled sync.Map

func halfMatch(pattern string, values []value) bool {
	known, found := compiled.Load(pattern)
	if !found {
		known, _ = compiled.LoadOrStore(pattern, regexp.MustCompile("^(?:"+pattern+")$"))
	}
	var all, matched, failed int64
	for _, v := range values {
		all += v.rows
	}
	for i := 0; 2*matched < all && 2*failed <= all; i++ {
		if known.(*regexp.Regexp).MatchString(values[i].text) {
			matched += values[i].rows
		} else {
			failed += values[i].rows
		}
	}
	return 2*matched >= all
}
