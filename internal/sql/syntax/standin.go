package syntax

import "strings"

// Over is the SQL with some definitions, as in a WITH, standing in for its tables.
// For that it drops the schema and catalog before their names.
func (q *Query) Over(definitions string) string {
	var sql strings.Builder
	c, done := cursor{tokens: q.tokens}, 0
	if c.accept("with", "recursive") || c.accept("with") {
		done = c.peek(-1).end()
		definitions += ","
	}
	sql.WriteString("WITH " + definitions + " ")
	for ; !c.done(); c.next() {
		if t := c.peek(0); c.peek(1).is(".") &&
			(strings.EqualFold(t.value(), "main") || strings.EqualFold(t.value(), "memory")) &&
			c.peek(-1).is("from", "join", ",", ".") {
			sql.WriteString(q.SQL[done:t.start])
			done = c.peek(1).end()
		}
	}
	return sql.String() + q.SQL[done:]
}
