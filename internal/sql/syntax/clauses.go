package syntax

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Percent writes a share as a percentage.
func Percent(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'g', 10, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// Duration writes a time limit, such as "2 s" or "200 ms".
func Duration(limit time.Duration) string {
	if limit%time.Second == 0 {
		return strconv.Itoa(int(limit/time.Second)) + " s"
	}
	return strconv.FormatFloat(float64(limit)/float64(time.Millisecond), 'f', -1, 64) + " ms"
}

// An ErrorClause is one ERROR WITHIN.
type ErrorClause struct {
	Tolerance
	Column ColumnName // blank for every column
}

// A ColumnName is how a clause refers to an output column: by name or number.
type ColumnName struct {
	Text   string
	Offset int
}

// Clauses is what a query asks for. The zero value asks for the exact answer.
type Clauses struct {
	Errors      []ErrorClause
	Confidence  float64 // 0 when not given
	TimeLimit   time.Duration
	IgnoreBelow float64     // a share of the table's rows
	Preserves   []*Preserve // they differ only in column, resolution and mistakes
	Exact       bool
}

// Approximate reports whether the clauses allow an estimate.
func (c Clauses) Approximate() bool { return !c.Exact && (c.Targeted() || c.TimeLimit > 0) }

// Targeted reports whether the clauses set a goal other than a deadline.
func (c Clauses) Targeted() bool { return len(c.Errors) > 0 || len(c.Preserves) > 0 }

// Promise says what an answer that meets the clauses guarantees.
func (c Clauses) Promise() string {
	var parts []string
	for _, p := range c.Preserves {
		parts = append(parts, p.promise())
	}
	for _, e := range c.Errors {
		parts = append(parts, cmp.Or(e.Column.Text, "every value")+" is within "+e.spelled("the largest magnitude in its column"))
	}
	return strings.Join(parts, "; ")
}

// Over fills the gaps in a query's clauses from a session's settings.
func (c Clauses) Over(settings Clauses) Clauses {
	if c.Exact {
		return c
	}
	if len(c.Errors) == 0 {
		c.Errors = settings.Errors
	}
	if c.Confidence == 0 {
		c.Confidence = settings.Confidence
	}
	if c.TimeLimit == 0 {
		c.TimeLimit = settings.TimeLimit
	}
	return c
}

// startsClause reports whether the next token opens a clause. No clause word is
// reserved, so each counts only where a query could have ended.
func (c *cursor) startsClause() bool {
	switch {
	case c.peek(0).kind != wordToken || c.peek(0).depth > 0:
		return false
	case c.sees("error", "within"):
		return timeUnit(c.peek(3)) == 0 || c.peek(2).kind != numberToken // else a column named error precedes a deadline
	case !c.couldHaveEnded():
		return false
	case c.sees("within"):
		return c.peek(1).kind == numberToken || c.peek(1).is("-") || c.peek(1).isParameter()
	case c.sees("exact"):
		after := cursor{c.tokens, c.at + 1}
		return after.done() || !after.sees("exact") && after.startsClause()
	default:
		return c.sees("at", "confidence") || c.sees("ignore", "groups") || c.startsPreserve()
	}
}

// couldHaveEnded reports whether the previous token can be a query's last.
func (c *cursor) couldHaveEnded() bool {
	switch last := c.peek(-1); {
	case last.is("*"):
		return c.peek(-2).is("select", "distinct", ",", ".")
	case last.is("%"):
		return c.peek(-2).kind == numberToken && c.peek(-3).is("limit", "sample", "tablesample", "within", "confidence", "below", "or")
	case last.kind == symbolToken:
		return last.is(")", "]", "}", "?") || last.text[0] == '$'
	default:
		return last.kind != endToken && !last.is("select", "distinct", "as", "from", "join", "on", "where", "by", "having",
			"qualify", "and", "or", "not", "in", "like", "ilike", "glob", "to", "escape", "collate", "case", "when", "then", "else",
			"between", "limit", "offset", "using", "table", "describe", "summarize", "show")
	}
}

// clauses reads clauses to the end of the statement.
func (c *cursor) clauses(text string) (Clauses, error) {
	var all Clauses
	for n := 0; !c.done(); n++ {
		if n == MaxClauses {
			return all, ErrManyClauses
		}
		first := c.peek(0)
		var err error
		repeated := false
		switch {
		case c.accept("error", "within"):
			var clause ErrorClause
			clause, err = c.errorClause(text)
			for _, earlier := range all.Errors {
				repeated = repeated || strings.EqualFold(earlier.Column.Text, clause.Column.Text)
			}
			all.Errors = append(all.Errors, clause)
		case c.accept("at", "confidence"):
			repeated = all.Confidence != 0
			all.Confidence, err = c.confidence()
		case c.accept("within"):
			repeated = all.TimeLimit != 0
			all.TimeLimit, err = c.duration()
		case c.accept("ignore", "groups"):
			repeated = all.IgnoreBelow != 0
			all.IgnoreBelow, err = c.ignoreBelow()
		case c.accept("preserve"):
			all.Preserves, err = c.anotherPreserve(all.Preserves, text)
		case c.accept("exact"):
			repeated, all.Exact = all.Exact, true
		default:
			err = c.fail("unexpected %s: only clauses such as ERROR WITHIN may follow a clause, so move them to the end of the query",
				first.text)
		}
		if err == nil && repeated {
			err = errorAt(first.start, "this clause repeats an earlier one")
		}
		if err == nil && all.Exact && len(all.Errors) > 0 {
			err = errorAt(first.start, "EXACT and ERROR WITHIN contradict each other; keep one")
		}
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (c *cursor) errorClause(text string) (clause ErrorClause, err error) {
	clause.Tolerance, err = c.tolerance("ERROR WITHIN", true)
	if err == nil && c.accept("on") {
		clause.Column, err = c.columnName(text, "ON")
	}
	return clause, err
}

// columnName reads a name, a number, or a call such as avg(x).
func (c *cursor) columnName(text, after string) (ColumnName, error) {
	first := c.peek(0)
	if first.kind != wordToken && first.kind != nameToken && first.kind != numberToken {
		return ColumnName{}, c.fail("%s needs the name or number of an output column", after)
	}
	c.next()
	if !c.accept("(") {
		return ColumnName{first.value(), first.start}, nil
	}
	for c.peek(0).depth > 0 {
		c.next()
	}
	return ColumnName{text[first.start:c.next().end()], first.start}, nil
}

func (c *cursor) confidence() (float64, error) {
	start := c.peek(0).start
	if value, _, ok := c.amount(); ok && value > 0 && value <= 1 {
		return value, nil
	}
	return 0, errorAt(start, "a confidence must be above 0%% and at most 100%%, such as 95%%")
}

func (c *cursor) ignoreBelow() (float64, error) {
	below := c.accept("below")
	start := c.peek(0).start
	if value, percent, ok := c.amount(); below && ok && percent && value > 0 && value < 1 {
		return value, nil
	}
	return 0, errorAt(start, "IGNORE GROUPS needs a share of the rows, as in IGNORE GROUPS BELOW 0.01%%")
}

const longestTimeLimit = 24 * time.Hour

func (c *cursor) duration() (time.Duration, error) {
	start := c.peek(0).start
	value, percent, ok := c.amount()
	if percent {
		return 0, errorAt(start, "WITHIN needs a time; for an error bound, write ERROR WITHIN")
	}
	limit := value * float64(timeUnit(c.next()))
	if !ok || limit < 1 || limit > float64(longestTimeLimit) {
		return 0, errorAt(start, "a time limit must be positive and at most 24 hours, such as 2 SECONDS or 200 MILLISECONDS")
	}
	return time.Duration(limit), nil
}

func timeUnit(t token) time.Duration {
	switch {
	case t.is("milliseconds", "millisecond", "ms"):
		return time.Millisecond
	case t.is("seconds", "second", "sec", "s"):
		return time.Second
	case t.is("minutes", "minute", "min"):
		return time.Minute
	case t.is("hours", "hour", "h"):
		return time.Hour
	default:
		return 0
	}
}

// amount reads a number that is not negative. A percentage comes back as a share.
func (c *cursor) amount() (value float64, percent, ok bool) {
	t := c.next()
	value, err := strconv.ParseFloat(strings.ReplaceAll(t.text, "_", ""), 64)
	if t.kind != numberToken || err != nil {
		return 0, false, false
	}
	if c.accept("%") || c.accept("percent") {
		share, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', -1, 64)+"e-2", 64) // 99.9 / 100 is not 0.999
		return share, true, true
	}
	return value, false, true
}
