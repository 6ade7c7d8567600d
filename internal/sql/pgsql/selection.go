package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// selection reads a SELECT up to its ORDER BY. It reads the FROM first, wherever that stands.
func (t *translator) selection() *query {
	s := &scope{outer: t.scope}
	defer t.enter(s)()
	var from, items string
	if t.acceptOne("from", "table") != "" {
		from = " FROM " + t.from()
	} else {
		t.check(t.sees("select"))
	}
	if t.accept("select") {
		start, resume := t.at, 0
		if at := t.ownFrom(); from == "" && at > 0 {
			t.at = at + 1
			from = " FROM " + t.from()
			resume, t.at = t.at, start
		}
		items = t.selectList()
		if resume > 0 {
			t.expect("from")
			t.at = resume
		}
	} else {
		items = t.allColumns("")
	}

	sql := "SELECT " + items + from + t.sample()
	if t.accept("where") {
		sql += " WHERE " + t.condition().sql
	}
	if t.accept("group", "by") {
		s.grouped, s.naming = true, inOutputs
		sql += " GROUP BY " + t.groups()
	}
	s.naming = inResults
	if t.accept("having") {
		sql += " HAVING " + t.condition().sql
	}
	if t.accept("window") {
		var windows []string
		t.each(func() {
			name := t.identifier()
			t.expect("as")
			windows = append(windows, duck.Name(name)+" AS "+t.window())
		})
		sql += " WINDOW " + strings.Join(windows, ", ")
	}
	if t.accept("qualify") {
		sql += " QUALIFY " + t.condition().sql
	}
	return &query{sql: sql + t.sample(), columns: s.outputs, open: s.starred, scope: s}
}

// ownFrom finds the FROM that ends the select list which is next, or gives 0.
func (t *translator) ownFrom() int {
	for i := t.at; i < len(t.tokens); i = max(i, t.tokens[i].closer) + 1 {
		word, before := t.tokens[i].word, t.tokens[i-1].word
		switch {
		case before == "." || before == "as" || before == "distinct" && i > t.at+1:
		case word == "from":
			return i
		case word == ")" || word == "union" || word == "intersect" || word == "except":
			return 0
		}
	}
	return 0
}

// sample copies DuckDB's USING SAMPLE, if that is next.
func (t *translator) sample() string {
	first := t.at
	if !t.accept("using", "sample") {
		return ""
	}
	for t.peek(0).kind != endToken && !t.sees(")") && !clauseWords[t.peek(0).word] {
		t.at = max(t.at, t.peek(0).closer) + 1
	}
	return " " + t.verbatim(first, t.at)
}

func (t *translator) selectList() string {
	var distinct string
	on := 0
	if t.sees("distinct") {
		t.scope.order = nil
	}
	if t.accept("distinct", "on") {
		on = t.at
		t.bracketed()
	} else if t.acceptOne("all", "distinct") == "distinct" {
		distinct = "DISTINCT "
	}
	var items []string
	defer t.within(inOutputs)()
	t.each(func() { items = append(items, t.item()) })
	if on > 0 { // its terms may name the outputs
		resume := t.at
		t.at, t.scope.naming = on+1, inResults
		var terms []value
		t.each(func() { terms = append(terms, t.term()) })
		t.expect(")")
		distinct, t.at = "DISTINCT ON ("+join(terms, ", ")+") ", resume
	}
	return distinct + strings.Join(items, ", ")
}

// item reads one of the select list, and gives it the name that Postgres would.
func (t *translator) item() string {
	s, first := t.scope, t.at
	if sql, isStar := t.star(); isStar {
		return sql
	}
	alias := ""
	if t.peek(0).name() != "" && t.peek(1).word == ":" {
		alias = t.identifier()
		t.at++
	}
	starred := s.starred
	s.starred = false
	var v value
	if t.sees("relative", "error", "at") {
		for !t.accept("confidence") {
			t.next()
		}
		v = value{sql: t.verbatim(first, t.at), Type: float8, name: "relative_error"}
	} else {
		v = t.expression()
	}
	several := s.starred || strings.HasSuffix(v.sql, ".*") || v.name == "unnest" && v.Name == ""
	s.starred = starred || several

	switch k := t.peek(0); {
	case t.accept("as"):
		t.check(t.peek(0).kind == stringToken || t.peek(0).name() != "")
		k = t.next()
		alias = cmp.Or(k.name(), k.text)
	case k.kind == nameToken || k.kind == wordToken && !reserved[k.word] && !clauseWords[k.word]:
		alias = t.identifier()
	}
	if v.open() && v.param > 0 {
		v = t.cast(v, textType)
	}
	name := cmp.Or(alias, v.name, "?column?")
	s.outputs = append(s.outputs, column{name: name, Type: v.Type, counted: v.counted, null: v.null})
	if alias == "" && (several || strings.HasSuffix(v.sql, "\x00"+duck.Name(name)) && v.sql[0] == 0) {
		return v.sql
	}
	return v.sql + " AS " + duck.Name(name)
}

// star reads * or relation.*, if that is next.
func (t *translator) star() (sql string, found bool) {
	n := 0
	for t.peek(n).name() != "" && t.peek(n+1).word == "." {
		n += 2
	}
	if t.peek(n).word != "*" || t.peek(n+1).word == "columns" {
		return "", false
	}
	relation := ""
	if n > 0 {
		relation = t.peek(n - 2).name()
	}
	t.at += n + 1
	first := t.at
	if !t.seesOne("exclude", "replace", "rename", "like", "ilike", "glob", "similar", "not") {
		return t.allColumns(relation), true
	}

	// These are DuckDB's own, and so is the order of their columns.
	t.scope.starred = true
	for t.peek(0).kind != endToken && !t.seesOne(",", ")") && !clauseWords[t.peek(0).word] {
		t.at = max(t.at, t.peek(0).closer) + 1
	}
	if relation != "" {
		return duck.Name(relation) + ".* " + t.verbatim(first, t.at), true
	}
	return "* " + t.verbatim(first, t.at), true
}

// allColumns adds to the outputs those of a relation, or of all if it is blank.
func (t *translator) allColumns(relation string) string {
	s := t.scope
	t.spend(64 * len(s.columns))
	shown := slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool {
		return relation == "" && c.hidden || relation != "" && !strings.EqualFold(c.relation, relation)
	})
	s.starred = s.starred || s.open || len(shown) == 0
	var names []string
	for _, c := range shown {
		s.outputs = append(s.outputs, column{name: c.name, Type: c.Type, counted: c.counted})
		names = append(names, c.value("", true).sql)
	}
	switch {
	case relation != "":
		return duck.Name(relation) + ".*"
	case s.merged && !s.open:
		return strings.Join(names, ", ")
	default:
		return "*"
	}
}

// groups reads the list of a GROUP BY, or of a grouping set.
func (t *translator) groups() string {
	defer t.descend()()
	if t.accept("all") && (t.peek(0).kind == endToken || t.sees(")") || t.sees("using") || clauseWords[t.peek(0).word]) {
		return "ALL"
	}
	var groups []string
	t.each(func() {
		first := t.at
		switch {
		case t.accept("(", ")"), t.accept("*"):
			groups = append(groups, t.verbatim(first, t.at))
		case t.accept("rollup", "("), t.accept("cube", "("), t.accept("grouping", "sets", "("):
			groups = append(groups, t.verbatim(first, t.at)+t.groups()+")")
			t.expect(")")
		default:
			groups = append(groups, t.key().sql)
		}
	})
	return strings.Join(groups, ", ")
}
