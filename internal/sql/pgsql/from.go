package pgsql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// from reads what follows FROM, and brings its columns into the current scope.
func (t *translator) from() string {
	var parts []string
	t.each(func() { parts = append(parts, t.joined()) })
	return strings.Join(parts, ", ")
}

// joined reads a relation, and those that are joined to it.
func (t *translator) joined() string {
	defer t.descend()()
	s := t.scope
	left := len(s.columns)
	sql := t.relation()
	for {
		first := t.at
		for t.seesOne("natural", "inner", "left", "right", "full", "outer", "cross", "semi", "anti", "asof", "positional") {
			t.at++
		}
		if t.at == first && !t.sees("join") {
			return sql
		}
		t.expect("join")
		kind := t.tokens[first:t.at]
		is := func(words ...string) bool {
			return slices.ContainsFunc(kind, func(k token) bool { return slices.Contains(words, k.word) })
		}
		sql += " " + t.verbatim(first, t.at) + " "
		right := len(s.columns)
		if is("natural", "cross", "positional") {
			sql += t.relation()
		} else {
			sql += t.joined() // as in a JOIN b JOIN c ON … ON …
		}
		end := len(s.columns)
		var shared []string
		switch {
		case is("natural"):
			for _, c := range s.columns[left:right] {
				if !c.hidden && t.find(s.columns[right:], "", c.name) != nil {
					shared = append(shared, c.name)
				}
			}
		case is("cross", "positional"):
		case t.accept("using"):
			shared = t.identifiers()
			sql += " USING " + nameList(shared)
		default:
			t.expect("on")
			sql += " ON " + t.condition().sql
		}
		if is("semi", "anti") {
			s.columns, s.order = slices.Delete(s.columns, right, end), nil
		} else {
			t.merge(left, right, shared)
		}
		t.spend(len(sql))
	}
}

// merge makes one column of each two that a join shares. Postgres puts these first, and DuckDB leaves them in place.
func (t *translator) merge(left, right int, names []string) {
	s := t.scope
	var merged []column
	for i, name := range names {
		a, b := t.find(s.columns[left:right], "", name), t.find(s.columns[right:], "", name)
		if a == nil || b == nil {
			continue
		}
		s.merged = s.merged || a != &s.columns[left+i]
		merged = append(merged, column{name: a.name, Type: common(a.Type, b.Type)})
		a.hidden, b.hidden = true, true
	}
	s.columns = slices.Insert(s.columns, left, merged...)
}

// relation reads one item of FROM.
func (t *translator) relation() string {
	alias := ""
	if t.peek(0).name() != "" && t.peek(1).word == ":" {
		alias = t.identifier()
		t.at++
	}
	lateral := ""
	if t.acceptOne("lateral", "only") == "lateral" {
		lateral = "LATERAL "
	}
	var q *query
	var name string
	switch k := t.peek(0); {
	case t.startsQuery(t.at) && k.word == "(":
		q = t.subquery()
		q.sql, name = lateral+"("+q.sql+")", "unnamed_subquery"
		if slices.ContainsFunc(t.scope.columns, func(c column) bool { return c.relation == name }) {
			name += ordinal(len(t.scope.columns))
		}
	case t.accept("values"):
		q = t.values()
		q.sql, name = "("+q.sql+")", "valueslist"
	case t.accept("("):
		return t.nestedJoin()
	case k.kind == stringToken:
		q, name = t.table(k, []string{t.next().text}), k.text
	default:
		t.check(!reserved[k.word])
		path := []string{t.identifier()}
		for t.accept(".") {
			path = append(path, t.identifier())
		}
		name = path[len(path)-1]
		if t.sees("(") {
			return t.tableFunction(t.peek(-1), alias)
		}
		q = t.table(k, path)
	}
	given, names := t.alias()
	return t.bring(q, cmp.Or(given, alias, name), names)
}

// bring adds a relation's columns to the scope, and reads what may follow its alias.
func (t *translator) bring(q *query, alias string, names []string) string {
	s, sql := t.scope, q.sql
	if names != nil || !strings.HasSuffix(sql, "\x00"+duck.Name(alias)) {
		sql += " AS " + duck.Name(alias)
	}
	if names != nil {
		sql += nameList(names)
	}
	t.spend(64 * len(q.columns))
	s.open = s.open || q.open
	for _, name := range q.order {
		if names == nil {
			s.order = append(s.order, qualified(alias, name))
		}
	}
	if !q.open {
		for _, c := range renamed(q.columns, names) {
			s.columns = append(s.columns, column{relation: alias, name: c.name, Type: c.settled()})
		}
	}
	if t.accept("tablesample") {
		sql += " TABLESAMPLE " + t.tableSample()
	}
	for first := t.at; t.acceptOne("pivot", "unpivot") != ""; first = t.at {
		t.acceptOne("include", "exclude")
		t.accept("nulls")
		t.bracketed()
		t.alias()
		sql += " " + t.verbatim(first, t.at)
		s.columns, s.open = nil, true
	}
	return sql
}

// tableSample reads a method and its amount, which in Postgres is a percentage.
func (t *translator) tableSample() string {
	first := t.at
	var sql string
	if method := t.acceptOne("bernoulli", "system"); method != "" && t.sees("(") && t.peek(0).closer == t.at+2 {
		t.at++
		sql = method + "(" + t.constantText(t.settle(t.expression(), rough), "a sample's size", "1") + " PERCENT)"
		t.expect(")")
		first = t.at
	} else {
		for t.at = first; t.peek(0).kind == numberToken || t.seesOne("(", "%", "percent", "rows", "bernoulli", "system", "reservoir"); {
			t.at = max(t.at, t.peek(0).closer) + 1
		}
	}
	if t.accept("repeatable") {
		t.bracketed()
	}
	return sql + " " + t.verbatim(first, t.at)
}

func (t *translator) alias() (name string, columns []string) {
	k := t.peek(0)
	bare := k.kind == nameToken || k.kind == wordToken && !reserved[k.word] && !joinWords[k.word]
	if !t.accept("as") && !bare {
		return "", nil
	}
	return t.identifier(), t.identifiers()
}

// nestedJoin reads the rest of a join in brackets.
func (t *translator) nestedJoin() string {
	s := t.scope
	first := len(s.columns)
	sql := "(" + t.joined() + ")"
	t.expect(")")
	alias, names := t.alias()
	if alias == "" {
		return sql
	}
	q := &query{sql: sql, columns: slices.DeleteFunc(slices.Clone(s.columns[first:]), func(c column) bool { return c.hidden })}
	if s.merged && names != nil {
		t.refuse("names for the columns of a join with USING")
	}
	s.columns, s.order = s.columns[:first], nil
	return t.bring(q, alias, names)
}

// table finds a relation by its name. One that it cannot find is left for the sandbox to refuse.
func (t *translator) table(first token, path []string) *query {
	if len(path) == 3 && schemas[path[1]] { // any name is the database's
		path = path[1:]
	}
	last := len(path) - 1
	if q := t.scope.defined(path[0]); q != nil && last == 0 {
		return &query{sql: first.mark() + duck.Name(path[0]), columns: q.columns, open: q.open}
	}
	found, err := t.Relation(strings.Join(path[:last], "."), path[last])
	t.must(err)
	if found == nil {
		if path[0] == "public" {
			path = path[min(last, 1):]
		}
		return &query{sql: first.mark() + qualified(path...), open: true}
	}
	t.scope.system = t.scope.system || found.System
	q := described(found.Columns)
	q.sql, q.order = first.mark()+found.SQL, found.Order
	if last > 0 && t.scope.defined(path[last]) != nil && found.SQL == duck.Name(path[last]) {
		q.sql = "main." + found.SQL
	}
	return q
}

func described(columns []Column) *query {
	q := &query{open: columns == nil, columns: make([]column, len(columns))}
	for i, c := range columns {
		q.columns[i] = column{name: c.Name, Type: c.Type}
	}
	return q
}

// tableFunction reads a call in FROM. Any function of Postgres may stand there, and its one column takes its alias.
func (t *translator) tableFunction(name token, alias string) string {
	c := &call{name: name.name(), mark: name.mark()}
	t.arguments(c)
	ordinality := t.accept("with", "ordinality")
	given, names := t.alias()
	alias = cmp.Or(given, alias, c.name)

	var q *query
	if relation, err := t.Relation("", c.name+"()"); relation != nil || err != nil {
		t.must(err)
		q = described(relation.Columns)
		q.sql = relation.SQL
	} else if v, found := t.inPostgres(c); found {
		q = &query{sql: v.sql, columns: []column{{name: alias, Type: v.Type}}}
		if !c.gaveRows {
			q.sql = "unnest([" + v.sql + "])"
		} else if series, is := strings.CutPrefix(v.sql, "unnest(generate_series("); is { // so that it streams
			q.sql = "generate_series(" + strings.TrimSuffix(series, ")")
		}
		if names == nil {
			names = []string{alias}
		}
	} else {
		q = t.ownTableFunction(c)
	}
	if ordinality {
		q.sql += " WITH ORDINALITY"
		q.columns = append(q.columns, column{name: "ordinality", Type: bigint})
	}
	return t.bring(q, alias, names)
}

var jsonEach = regexp.MustCompile(`^jsonb?_each(_text)?$`)

// ownTableFunction is a call of one with columns of its own: json_each, one of DuckDB's, or a macro.
func (t *translator) ownTableFunction(c *call) *query {
	sql := c.mark + duck.Name(c.name) + "(" + join(c.args, ", ") + ")"
	q := &query{open: true}
	switch {
	case jsonEach.MatchString(c.name) && len(c.args) == 1:
		kind, _, _ := strings.Cut(c.name, "_")
		item := t.jsonAt(raw("value").as(rewritten(Named(kind))), literal("$"), strings.HasSuffix(c.name, "_text"))
		q = described([]Column{{"key", textType}, {"value", item.Type}})
		sql = t.fill(Type{}, "(SELECT key, $1 AS value FROM json_each($2))", item, t.settle(c.args[0], Named(kind))).sql
	case c.name == "unnest" && len(c.args) > 1 && !c.named:
		t.refuse("unnest of several arrays")
	case c.name == "range" && !slices.ContainsFunc(c.args, func(arg value) bool { return !arg.isInteger() }):
		q = described([]Column{{"range", bigint}})
	case !slices.ContainsFunc(c.args, func(arg value) bool { return !arg.constant }):
		q = described(t.probe("FROM " + sql))
	}
	q.sql = sql
	return q
}
