package syntax

import (
	"slices"
	"strings"
	"time"
)

// clockTypes has the type of each clock that is not a TIMESTAMPTZ, as the casts that lead to it.
var clockTypes = map[string]string{
	"current_date": "::DATE", "today": "::DATE", "current_time": "::TIMETZ", "get_current_time": "::TIMETZ",
	"localtime": "::TIMESTAMP::TIME", "current_localtime": "::TIMESTAMP::TIME",
	"localtimestamp": "::TIMESTAMP", "current_localtimestamp": "::TIMESTAMP",
}

// AsOf is the query with its clocks stopped at a moment. Outputs that have no alias may change their names.
func (q *Query) AsOf(moment time.Time) *Query {
	literal := "TIMESTAMPTZ '" + moment.UTC().Format("2006-01-02 15:04:05.999999") + "+00'"
	var edits []Edit
	for c := (cursor{tokens: q.tokens}); !c.done(); c.next() {
		t := c.peek(0)
		name := strings.ToLower(t.text)
		stopped := "(" + literal + clockTypes[name] + ")"
		switch called := c.peek(1).is("("); {
		case t.kind != wordToken || !clocks[name] || c.peek(-1).is(".", "as"):
		case called && name == "ago":
			rest := q.tokens[c.at+2:]
			if i := slices.IndexFunc(rest, func(closing token) bool { return closing.depth == t.depth }); i >= 0 {
				edits = append(edits, Edit{t.start, t.end(), "(" + literal + " - CAST"}, Edit{rest[i].start, rest[i].end(), " AS INTERVAL))"})
			}
		case called:
			edits = append(edits, Edit{t.start, c.peek(2).end(), stopped})
		case t.is("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"):
			edits = append(edits, Edit{t.start, t.end(), stopped})
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return a.Start - b.Start })
	then := *q
	then.SQL = Edited(q.SQL, edits).Text
	then.tokens = tokenize(then.SQL)
	return &then
}
