package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// niladic are the functions that need no brackets.
var niladic = set(`current_date current_time current_timestamp localtime localtimestamp current_user session_user user
	current_role current_catalog current_schema`)

// primary reads an expression that starts with no operator.
func (t *translator) primary() value {
	switch k := t.peek(0); {
	case k.kind == numberToken:
		t.check(numberPattern.MatchString(k.text))
		return t.number(t.next().text)
	case k.kind == stringToken:
		t.at++
		if t.sees("uescape") {
			t.refuse("UESCAPE")
		}
		return literal(k.text)
	case k.kind == parameterToken:
		return t.parameter(t.next())
	case k.word == "(":
		return t.parenthesized()
	case k.word == "[":
		return t.list()
	case k.word == "{":
		return t.braces()
	case k.word == "#":
		t.at += 2
		return raw(t.verbatim(t.at-2, min(t.at, len(t.tokens))))
	case t.sees("*", "columns"):
		t.at += 2
		return raw("*COLUMNS" + t.bracketed())
	case k.kind == wordToken:
		if v, found := t.keyword(); found {
			return v
		}
		t.check(!reserved[k.word])
	}
	return t.named()
}

// keyword reads an expression that starts with a word of the grammar, if one is next.
func (t *translator) keyword() (v value, found bool) {
	k, following := t.peek(0), t.peek(1)
	switch {
	case t.accept("null"):
		return null, true
	case t.seesOne("true", "false"):
		return truth(t.next().word == "true"), true
	case t.accept("case"):
		return t.choice(), true
	case t.accept("cast", "("):
		v = t.expression()
		t.expect("as")
		v = t.castTo(v)
		t.expect(")")
		return v, true
	case t.accept("try_cast", "("):
		return t.tryCast(), true
	case t.sees("exists", "("):
		t.at++
		v = t.fill(boolean, "(EXISTS ($1))", raw(t.subquery().sql))
	case t.sees("array", "("):
		t.at++
		q := t.subquery()
		v = t.fill(q.only().array(), "ARRAY($1)", raw(q.sql))
	case t.sees("array", "["):
		t.at++
		v = t.list()
		if v.Name == "" && len(v.items) > 0 && v.items[0].Dims > 0 {
			v.Type = v.items[0].array()
		}
	case t.sees("map", "{"):
		t.at++
		v = raw("MAP " + t.braces().sql)
	case t.sees("columns", "("):
		t.at++
		t.scope.starred = true
		return raw("COLUMNS" + t.bracketed()), true
	case k.word == "lambda" && following.name() != "" && (t.peek(2).word == ":" || t.peek(2).word == ","):
		return t.lambda(), true
	case k.word == "interval" && t.startsInterval():
		v = t.intervalLiteral()
		v.weak = true
	case niladic[k.word] && following.word != "(" && following.word != ".":
		return t.call(&call{name: t.next().word, mark: k.mark()}), true
	case (k.word == "b" || k.word == "x") && following.kind == stringToken && following.start == k.end:
		t.at++
		t.refuse("bit strings")
	case startsType(k.word) && t.startsTypedLiteral():
		return t.typedLiteral(), true
	default:
		return v, false
	}
	v.name = k.word
	return v, true
}

var typeWords = set("precision varying with without time zone")

// startsTypedLiteral reports whether a type is next, and then a string.
func (t *translator) startsTypedLiteral() bool {
	i := t.at + 1
	for typeWords[t.token(i).word] || t.token(i).word == "(" {
		i = max(i, t.token(i).closer) + 1
	}
	return t.token(i).kind == stringToken
}

func (t *translator) typedLiteral() value {
	if t.sees("char") && t.peek(1).kind == stringToken { // here it has no length
		t.tokens[t.at].word = "bpchar"
	}
	to, _ := t.typeName()
	t.check(t.peek(0).kind == stringToken)
	v := t.parse(t.next().text, to)
	v.name, v.weak = to.Name, true
	return v
}

func (t *translator) tryCast() value {
	v := t.expression()
	t.expect("as")
	to, own := t.typeName()
	t.expect(")")
	if own == "" {
		own = to.Spelling()
	}
	cast := t.native("TRY_CAST($1 AS $2)", v, raw(own).fixed())
	cast.name = v.name
	return cast
}

// named reads a column, or a call.
func (t *translator) named() value {
	first := t.peek(0)
	path := []string{t.identifier()}
	for t.sees(".") && t.peek(1).name() != "" {
		t.at++
		path = append(path, t.identifier())
	}
	last := len(path) - 1
	switch {
	case last == 0 && t.peek(0).kind == stringToken && first.kind == wordToken: // a type that only DuckDB has
		return t.native("CAST($1 AS $2)", literal(t.next().text), raw(duck.Name(first.word)).fixed())
	case !t.sees("("):
		return t.column(first, path)
	case last == 0 || last == 1 && schemas[path[0]]:
		return t.function(t.peek(-1), strings.Join(path[:last], ""))
	default: // x.f() is f(x)
		return t.function(t.peek(-1), "", t.column(first, path[:last]))
	}
}

var schemas = set("pg_catalog information_schema public main")

// parenthesized reads a subquery, a row, or an expression in brackets.
func (t *translator) parenthesized() value {
	if t.startsQuery(t.at) {
		q := t.subquery()
		v := t.fill(q.only(), "($1)", raw(q.sql))
		if len(q.columns) == 1 {
			v.name = q.columns[0].name
		}
		return v
	}
	t.at++
	items := t.expressions()
	t.expect(")")
	if len(items) == 1 && t.peek(-2).word != "," {
		return items[0]
	}
	return t.row(items)
}

func (t *translator) row(items []value) value {
	v := t.fill(record, "row($*)", items...)
	if len(items) > 1 { // which IN takes for the columns of its subquery
		v.sql = strings.TrimPrefix(v.sql, "row")
	}
	v.items, v.name = slices.Clone(items), "row"
	for i := range items {
		v.items[i].name = "f" + ordinal(i)
	}
	return v
}

// list reads one in square brackets.
func (t *translator) list() value {
	for i := t.at + 1; i < t.peek(0).closer; i = max(i, t.token(i).closer) + 1 {
		if t.token(i).word == "for" { // a comprehension
			return raw(t.bracketed())
		}
	}
	t.expect("[")
	var items []value
	if !t.sees("]") {
		items = t.expressions()
	}
	t.expect("]")
	of := textType
	if t.sees("::") && !foreign(items...) && !hasDims(items) { // the cast gives each its type
		v := t.fill(of.array(), "[$*]", items...)
		v.items = append([]value{}, items...)
		return v
	}
	items, of = t.unify(items)
	if of.Name == "" || of.Dims > 0 || of == record {
		v := t.native("[$*]", items...)
		v.items = items
		return v
	}
	return t.array(items, of)
}

func hasDims(values []value) bool { return len(values) > 0 && values[0].Dims > 0 }

// braces reads a struct, or the entries of a map.
func (t *translator) braces() value {
	t.expect("{")
	var entries []string
	if !t.sees("}") {
		t.each(func() {
			key := t.verbatim(t.at, t.at+1)
			if t.peek(1).word == ":" {
				t.at++
			} else {
				key = t.expression().sql
			}
			t.expect(":")
			entries = append(entries, key+": "+t.expression().sql)
		})
	}
	t.expect("}")
	return raw("{" + strings.Join(entries, ", ") + "}")
}

func (t *translator) lambda() value {
	t.expect("lambda")
	inner := &scope{outer: t.scope}
	var names []string
	t.each(func() {
		name := t.identifier()
		names = append(names, duck.Name(name))
		inner.columns = append(inner.columns, column{name: name})
	})
	t.expect(":")
	defer t.enter(inner)()
	return raw("lambda " + strings.Join(names, ", ") + ": " + t.expression().sql)
}

// choice reads what follows CASE.
func (t *translator) choice() value {
	var subject *value
	if !t.sees("when") {
		subject = new(t.expression())
	}
	var conditions, results []value
	for t.accept("when") {
		if subject == nil {
			conditions = append(conditions, t.condition())
		} else {
			conditions = append(conditions, t.comparison(*subject, "=", t.expression()))
		}
		t.expect("then")
		results = append(results, t.expression())
	}
	t.check(len(results) > 0)
	otherwise := null
	if t.accept("else") {
		otherwise = t.expression()
	}
	t.expect("end")

	results, of := t.unify(append(results, otherwise))
	sql := []string{"CASE"}
	for i, condition := range conditions {
		sql = append(sql, "WHEN", condition.sql, "THEN", results[i].sql)
	}
	v := t.fill(of, "$1 ELSE $2 END", raw(strings.Join(sql, " ")), results[len(conditions)])
	v.name, v.weak = otherwise.name, false
	if otherwise.name == "" || otherwise.weak {
		v.name, v.weak = "case", true
	}
	return v
}

// ordinal writes the number of an output column.
func ordinal(i int) string { return strconv.Itoa(i + 1) }
