package pgsql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A query is a translated one.
type query struct {
	sql     string
	columns []column
	// open says that only DuckDB knows all of its columns.
	open bool
	// scope is that of a plain SELECT, whose ORDER BY can see its FROM.
	scope *scope
	// order is a relation's, as in a Relation.
	order []string
}

// only gives the type of a query's one column.
func (q *query) only() Type {
	if q.open || len(q.columns) != 1 {
		return Type{}
	}
	return q.columns[0].settled()
}

// ownQueries start those that only DuckDB has. They keep its meaning throughout.
var ownQueries = set("pivot unpivot pivot_wider pivot_longer describe summarize show")

// startsQuery reports whether one starts at a token. A bracket does if all that it holds is a query.
func (t *translator) startsQuery(i int) bool {
	switch t.token(i).word {
	case "select", "from", "with", "table":
		return true
	case "values":
		return t.token(i+1).word == "("
	case "(":
		inner := t.token(i + 1)
		if inner.word != "(" {
			return t.startsQuery(i+1) || ownQueries[inner.word] && t.token(i+2).word != ")" && levels[t.token(i+2).word] == lowest
		}
		after := t.token(inner.closer + 1).word
		return (after == ")" || clauseWords[after]) && t.startsQuery(i+1)
	default:
		return false
	}
}

// subquery reads a query in brackets.
func (t *translator) subquery() *query {
	if ownQueries[t.peek(1).word] {
		sql := t.bracketed()
		return &query{sql: strings.TrimSuffix(strings.Replace(sql, "(", "", 1), ")"), open: true}
	}
	t.expect("(")
	q := t.query()
	t.expect(")")
	return q
}

func (t *translator) query() *query { return t.recursiveQuery(nil) }

// recursiveQuery reads a query. If self is set, it is given the columns as soon as they are known.
func (t *translator) recursiveQuery(self func(*query) *query) *query {
	defer t.descend()()
	defer t.enter(&scope{outer: t.scope})()
	with := t.with()
	var q *query
	if ownQueries[t.peek(0).word] {
		first := t.at
		for t.peek(0).kind != endToken && !t.sees(")") {
			t.at = max(t.at, t.peek(0).closer) + 1
		}
		q = &query{sql: t.verbatim(first, t.at), open: true}
	} else {
		q = t.setOperations(self)
	}
	sql := with + q.sql + t.orderBy(q) + t.limits()
	t.spend(len(sql))
	return &query{sql: sql, columns: q.columns, open: q.open}
}

func (t *translator) with() string {
	if !t.accept("with") {
		return ""
	}
	s, recursive := t.scope, t.accept("recursive")
	s.with = map[string]*query{}
	var definitions []string
	t.each(func() {
		name := t.identifier()
		head, names := duck.Name(name), t.identifiers()
		if names != nil {
			head += nameList(names)
		}
		if t.accept("using", "key") {
			head += " USING KEY " + t.bracketed()
		}
		t.expect("as")
		head += " AS "
		if t.accept("not", "materialized") || t.accept("materialized") {
			head += strings.ToUpper(strings.TrimPrefix(t.peek(-2).word+" materialized ", "as "))
		}
		define := func(q *query) *query {
			s.with[strings.ToLower(name)] = &query{columns: renamed(q.columns, names), open: q.open}
			return q
		}
		if t.seesOne("(") && !t.startsQuery(t.at) { // such as a COPY, which the sandbox refuses
			definitions = append(definitions, head+t.bracketed())
			return
		}
		var self func(*query) *query
		if recursive && t.mentions(name) {
			self = func(start *query) *query { return define(t.roomy(start)) }
		}
		t.expect("(")
		q := define(t.recursiveQuery(self))
		t.expect(")")
		definitions = append(definitions, head+"("+q.sql+")")
	})
	if recursive {
		return "WITH RECURSIVE " + strings.Join(definitions, ", ") + " "
	}
	return "WITH " + strings.Join(definitions, ", ") + " "
}

// mentions reports whether a name is within the bracket that is next.
func (t *translator) mentions(name string) bool {
	inside := t.tokens[t.at:max(t.at, t.peek(0).closer)]
	t.spend(len(inside))
	return slices.ContainsFunc(inside, func(k token) bool { return k.name() == name })
}

// roomy gives the start of a recursive query types that can hold its later rows, which DuckDB would round to fit.
func (t *translator) roomy(q *query) *query {
	return t.converted(q, func(v value, _ int) value {
		switch {
		case v.is("numeric"):
			return t.plainCast(v, rough)
		case v.isInteger():
			return t.plainCast(v, Named(v.Name))
		default:
			return v
		}
	})
}

// converted is a query with a function applied to each column.
func (t *translator) converted(q *query, convert func(v value, i int) value) *query {
	columns, items, changed := slices.Clone(q.columns), make([]string, len(q.columns)), false
	for i, c := range q.columns {
		place := "#" + ordinal(i)
		v := convert(value{sql: place, Type: c.Type}, i)
		columns[i].Type, items[i] = v.Type, v.sql+" AS "+duck.Name(c.name)
		changed = changed || v.sql != place
	}
	if q.open || !changed {
		return q
	}
	return &query{sql: "SELECT " + strings.Join(items, ", ") + " FROM (" + q.sql + ")", columns: columns}
}

func renamed(columns []column, names []string) []column {
	columns = slices.Clone(columns)
	for i := range min(len(names), len(columns)) {
		columns[i].name = names[i]
	}
	return columns
}

// setOperations reads queries joined by UNION and its like, which bind as they do in DuckDB.
func (t *translator) setOperations(self func(*query) *query) *query {
	branches := []*query{t.branch()}
	if self != nil {
		branches[0] = self(branches[0])
	}
	operators, result := []string{""}, &query{columns: slices.Clone(branches[0].columns), open: branches[0].open}
	for t.seesOne("union", "intersect", "except") {
		first := t.at
		t.at++
		t.acceptOne("all", "distinct")
		byName := t.accept("by", "name")
		operators = append(operators, " "+t.verbatim(first, t.at)+" ")
		q := t.branch()
		branches = append(branches, q)
		result.open = result.open || q.open || byName || len(q.columns) != len(result.columns)
		for i := range min(len(q.columns), len(result.columns)) {
			result.columns[i].Type, result.columns[i].counted = common(result.columns[i].Type, q.columns[i].Type), false
		}
	}
	if len(branches) == 1 {
		return branches[0]
	}
	var sql strings.Builder
	for i, q := range branches {
		if !result.open {
			q = t.converted(q, func(v value, c int) value { return t.asBranch(v, q.columns[c], result.columns[c].Type) })
		}
		sql.WriteString(operators[i] + q.sql)
	}
	if result.open {
		result.columns = nil
	}
	result.sql = sql.String()
	return result
}

// asBranch converts a column of a branch, where DuckDB would not give it the type of the whole.
func (t *translator) asBranch(v value, c column, to Type) value {
	if to.Spelling() != "" && (v.open() && !c.null && !to.isText() || to.is("float4") && !v.is("float4")) {
		if to.is("numeric") {
			t.refuse("a string beside a numeric in a set operation; cast it")
		}
		return t.cast(v, to)
	}
	return t.rescaled(v, to)
}

func (t *translator) branch() *query {
	switch {
	case t.sees("("):
		q := t.subquery()
		q.sql = "(" + q.sql + ")"
		return q
	case t.accept("values"):
		return t.values()
	default:
		return t.selection()
	}
}

func (t *translator) values() *query {
	var rows [][]value
	t.each(func() {
		t.expect("(")
		rows = append(rows, t.expressions())
		t.check(len(rows[len(rows)-1]) == len(rows[0]))
		t.expect(")")
	})
	q, names := &query{}, make([]string, len(rows[0]))
	for c := range names {
		cells := make([]value, len(rows))
		for r, row := range rows {
			cells[r] = row[c]
		}
		cells, of := t.unify(cells)
		for r, row := range rows {
			row[c] = cells[r]
		}
		names[c] = "column" + ordinal(c)
		q.columns = append(q.columns, column{name: names[c], Type: of})
	}
	tuples := make([]string, len(rows))
	for r, row := range rows {
		tuples[r] = "(" + join(row, ", ") + ")"
	}
	q.sql = fmt.Sprintf("SELECT * FROM (VALUES %s) AS pg$values%s", strings.Join(tuples, ", "), nameList(names))
	return q
}

func (t *translator) orderBy(q *query) string {
	if sorts := t.accept("order", "by"); !sorts && q.scope != nil && q.scope.order != nil && !q.scope.grouped {
		return " ORDER BY " + strings.Join(q.scope.order, ", ")
	} else if !sorts {
		return ""
	}
	s := cmp.Or(q.scope, &scope{outer: t.scope, outputs: q.columns, open: q.open, starred: q.open})
	defer t.enter(s)()
	defer t.within(inResults)()
	return " ORDER BY " + t.sortList(t.term)
}

// term reads one of ORDER BY or DISTINCT ON, where a bare name or a number is an output.
func (t *translator) term() value {
	if t.accept("all") {
		return raw("ALL")
	}
	first, s := t.at, t.scope
	v := t.key()
	for t.token(first).word == "(" && t.token(first).closer < t.at {
		first++
	}
	k, alone := t.token(first), t.token(first+1).word == ")" || first+1 == t.at
	i := slices.IndexFunc(s.outputs, func(c column) bool { return c.name == k.name() })
	if i < 0 {
		i = slices.IndexFunc(s.outputs, func(c column) bool { return strings.EqualFold(c.name, k.name()) && v.Name == "" })
	}
	if n, isNumber := v.integer(); isNumber && k.kind == numberToken && n <= len(s.outputs) {
		i = n - 1
	}
	switch {
	case !alone || i < 0:
		return v
	case s.starred && k.kind != numberToken:
		return raw(k.mark() + duck.Name(k.name()))
	default:
		return value{sql: k.mark() + ordinal(i), counted: s.outputs[i].counted && !s.starred}
	}
}

// key reads an expression where a number would be an output's. It keeps a constant that was not written as one from becoming one.
func (t *translator) key() value {
	first := t.at
	v := t.expression()
	written := func(k token) bool { return k.kind != numberToken && k.word != "(" && k.word != ")" }
	if v.constant && slices.ContainsFunc(t.tokens[first:t.at], written) {
		return t.plainCast(v, v.settled())
	}
	return v
}

// sortList reads the terms of any ORDER BY. Postgres sorts NULL above every value, and DuckDB puts it last.
func (t *translator) sortList(term func() value) string {
	var terms []string
	t.each(func() {
		v := term()
		descending := t.acceptOne("asc", "desc") == "desc" || !t.accept("using", "<") && t.accept("using", ">")
		if descending {
			v.sql += " DESC"
		}
		switch {
		case t.accept("nulls", "last"):
			v.sql += " NULLS LAST"
		case t.accept("nulls", "first"), descending && !v.counted && !t.ranked:
			v.sql += " NULLS FIRST"
		}
		terms = append(terms, v.sql)
	})
	return strings.Join(terms, ", ")
}

func (t *translator) limits() string {
	var limit, offset string
	amount := func() string { return t.settle(t.expression(), bigint).sql }
	for {
		switch {
		case t.accept("limit", "all"):
		case t.accept("limit"):
			limit = " LIMIT " + amount()
			if t.acceptOne("%", "percent") != "" {
				limit += " PERCENT"
			}
		case t.accept("offset"):
			offset = " OFFSET " + amount()
			t.acceptOne("row", "rows")
		case t.accept("fetch"):
			t.check(t.acceptOne("first", "next") != "")
			limit = " LIMIT 1"
			if !t.seesOne("row", "rows") {
				limit = " LIMIT " + amount()
			}
			t.check(t.acceptOne("row", "rows") != "")
			if t.accept("with", "ties") {
				t.refuse("WITH TIES")
			}
			t.expect("only")
		case t.accept("for", "read", "only"):
		case t.accept("for"):
			t.refuse("locking rows")
		default:
			return limit + offset
		}
	}
}
