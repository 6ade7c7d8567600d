package pgsql

import (
	"slices"
	"strings"
)

func (t *translator) unary(op string, v value) value {
	if v.open() {
		v = t.cast(v, float8)
	}
	switch {
	case op == "-" && v.isNumber():
		return t.negated(v)
	case op == "+" && v.isNumber():
		v.name = ""
		return v
	}
	if result, found := t.bySignature(&call{name: op, args: []value{v}}); found {
		return result
	}
	return t.native("("+op+" $1)", v)
}

// binary translates an operator between two values.
func (t *translator) binary(a value, op string, b value) value {
	switch {
	case levels[op] == compareLevel:
		return t.comparison(a, op, b)
	case patternOperators[strings.TrimPrefix(op, "!")]:
		return t.pattern(a, op, b, literal(`\`))
	case op == "||":
		return t.concatenation(a, b)
	case strings.HasPrefix(op, "->") || strings.HasPrefix(op, "#>"):
		return t.jsonPart(a, op, b)
	case len(op) == 1 && strings.ContainsAny(op, "+-*/%") && (a.isNumber() || a.open()) && (b.isNumber() || b.open()):
		if a.open() && b.open() {
			a = t.cast(a, rough)
		}
		return t.arithmetic(t.settle(a, b.Type), op, t.settle(b, a.Type))
	}
	if a.Dims > 0 || b.Dims > 0 {
		a, b = t.settle(a, b.Type), t.settle(b, a.Type)
	}
	if result, found := t.bySignature(&call{name: op, args: []value{a, b}}); found {
		return result
	}
	return t.native("($1 "+op+" $2)", a, b)
}

func (t *translator) concatenation(a, b value) value {
	switch {
	case foreign(a, b) || a.is("bytea") || b.is("bytea"):
		return t.native("($1 || $2)", t.settle(a, b.Type), t.settle(b, a.Type))
	case a.Dims > 0 || b.Dims > 0:
		a, b = t.settle(a, b.Type), t.settle(b, a.Type)
		name := map[int]string{1: "array_append", 0: "array_cat", -1: "array_prepend"}[a.Dims-b.Dims]
		result := t.call(&call{name: name, args: []value{a, b}})
		result.name = ""
		return result
	default:
		return t.infix(textType, t.spelled(a), "||", t.spelled(b))
	}
}

func (t *translator) comparison(a value, op string, b value) value {
	if a.isRow() && b.isRow() && len(a.items) == len(b.items) {
		return t.rowComparison(a.items, op, b.items)
	}
	a, b = t.comparable(a, b)
	return t.fill(boolean, "($1 "+op+" $2)", a, b)
}

// comparable converts two values as comparing them does.
func (t *translator) comparable(a, b value) (value, value) {
	if a.open() && b.open() {
		a = t.cast(a, textType)
	}
	a, b = t.settle(a, b.Type), t.settle(b, a.Type)
	if a.is("jsonb") {
		t.refuse("comparing jsonb; compare what ->> gives")
	}
	if a.isNumber() && b.isNumber() && a.Name != b.Name {
		return t.unrounded(a), t.unrounded(b)
	}
	return a, b
}

// rowComparison compares part by part, so that a NULL makes it unknown. DuckDB would take that for a value.
func (t *translator) rowComparison(a []value, op string, b []value) value {
	if op == "<>" || op == "!=" {
		return t.not(t.rowComparison(a, "=", b))
	}
	last := len(a) - 1
	result := t.comparison(a[last], op, b[last])
	for i := last - 1; i >= 0; i-- {
		result = t.connected("and", []value{t.comparison(a[i], "=", b[i]), result})
		if op[0] != '=' {
			result = t.connected("or", []value{t.comparison(a[i], op[:1], b[i]), result})
		}
	}
	return result
}

// test reads IS and what follows.
func (t *translator) test(v value) value {
	switch {
	case t.accept("isnull"), t.accept("is", "null"):
		return t.nullTest(v, "IS NULL")
	case t.accept("notnull"), t.accept("not", "null"), t.accept("is", "not", "null"):
		return t.nullTest(v, "IS NOT NULL")
	}
	t.expect("is")
	is := " IS "
	if t.accept("not") {
		is = " IS NOT "
	}
	if t.accept("distinct", "from") {
		a, b := t.comparable(v, t.above(isLevel))
		return t.fill(boolean, "($1"+is+"DISTINCT FROM $2)", a, b)
	}
	word := t.acceptOne("true", "false", "unknown")
	t.check(word != "")
	return t.fill(boolean, "($1"+is+strings.Replace(word, "unknown", "NULL", 1)+")", t.settle(v, boolean))
}

func (t *translator) nullTest(v value, test string) value {
	if !v.isRow() {
		return t.fill(boolean, "($1 "+test+")", v)
	}
	var parts []value
	for _, item := range v.items {
		parts = append(parts, t.fill(boolean, "($1 "+test+")", item))
	}
	return t.connected("and", parts)
}

// match reads BETWEEN, IN or a pattern, with any NOT before it.
func (t *translator) match(v value) value {
	negated := t.accept("not")
	var result value
	switch word := t.next().word; word {
	case "between":
		result = t.between(v)
	case "in":
		result = t.in(v)
	case "glob":
		result = t.fill(boolean, "($1 GLOB $2)", v, t.above(matchLevel))
	case "similar":
		t.expect("to")
		result = t.similar(v, t.above(matchLevel), t.escape())
	default:
		op := map[string]string{"like": "~~", "ilike": "~~*"}[word]
		if negated {
			op = "!" + op
		}
		if t.seesOne("any", "some", "all") {
			return t.quantified(v, op)
		}
		return t.pattern(v, op, t.above(matchLevel), t.escape())
	}
	if negated {
		return t.not(result)
	}
	return result
}

func (t *translator) escape() value {
	if t.accept("escape") {
		return t.above(matchLevel)
	}
	return literal(`\`)
}

func (t *translator) between(v value) value {
	symmetric := t.acceptOne("symmetric", "asymmetric") == "symmetric"
	low := t.above(matchLevel)
	t.expect("and")
	high := t.above(matchLevel)
	within := func(low, high value) value {
		return t.connected("and", []value{t.comparison(v, ">=", low), t.comparison(v, "<=", high)})
	}
	if symmetric {
		return t.connected("or", []value{within(low, high), within(high, low)})
	}
	return within(low, high)
}

func (t *translator) in(v value) value {
	switch {
	case !t.sees("("):
		return t.fill(boolean, "($1 IN $2)", v, t.above(matchLevel))
	case t.startsQuery(t.at):
		return t.inQuery(v, "IN")
	}
	t.at++
	choices := t.expressions()
	t.expect(")")
	return t.among(v, choices)
}

// inQuery compares a value with the rows of the subquery that is next.
func (t *translator) inQuery(v value, op string) value {
	q := t.subquery()
	if len(q.columns) == 1 {
		v, _ = t.comparable(v, value{sql: "NULL", Type: q.only()})
		to := common(v.Type, q.only())
		v, q = t.rescaled(v, to), t.converted(q, func(item value, _ int) value { return t.rescaled(item, to) })
	}
	return t.fill(boolean, "($1 "+op+" ($2))", v, raw(q.sql))
}

// among is v IN (choices).
func (t *translator) among(v value, choices []value) value {
	if len(choices) < 2 || v.isRow() {
		return t.eachOf(v, "=", choices, "or")
	}
	all, _ := t.unify(append([]value{v}, choices...))
	return t.fill(boolean, "($1 IN ($2))", all[0], raw(join(all[1:], ", ")))
}

// eachOf applies an operator to a value and each of some others, and connects the results.
func (t *translator) eachOf(v value, op string, others []value, word string) value {
	parts := make([]value, len(others))
	for i, other := range others {
		parts[i] = t.binary(v, op, other)
	}
	return t.connected(word, parts)
}

// quantified reads ANY or ALL after an operator. Over a constant array it gives plain conditions, which can be estimated.
func (t *translator) quantified(v value, op string) value {
	all := t.next().word == "all"
	quantifier, word := " ANY", "or"
	if all {
		quantifier, word = " ALL", "and"
	}
	if t.startsQuery(t.at) {
		t.check(levels[op] == compareLevel)
		return t.inQuery(v, op+quantifier)
	}
	t.expect("(")
	list := t.expression()
	t.expect(")")
	list = t.settle(list, v.settled().array())
	differs := all && (op == "<>" || op == "!=")
	exact := !v.is("float4") && !slices.ContainsFunc(list.items, func(item value) bool { return item.is("float4") })
	switch {
	case list.Dims > 1:
		t.refuse("ANY or ALL over an array of arrays")
	case list.items != nil && exact && op == "=" && !all:
		return t.among(v, list.items)
	case list.items != nil && exact && differs:
		return t.not(t.among(v, list.items))
	case list.items != nil:
		return t.eachOf(v, op, list.items, word)
	}
	element := value{sql: "pg$e"}
	if list.Dims == 1 {
		element.Type = list.element()
	}
	results := t.fill(Type{}, "list_transform($1, lambda pg$e: $2)", list, t.binary(v, op, element))
	if op == "=" && !all || differs { // v may hold a subquery, which a lambda cannot
		v, _ = t.comparable(v, element)
		if to := common(v.Type, element.Type); to.isExact() && v.scale != element.scale {
			v, list = t.rescaled(v, to), t.plainCast(list, to.array())
		}
		found := t.fill(boolean, `CASE WHEN list_contains($2, $1) THEN true `+
			`WHEN len($2) = 0 OR $1 IS NOT NULL AND list_count($2) = len($2) THEN false END`, v, list)
		if differs {
			return t.not(found)
		}
		return found
	}
	return t.fill(boolean, "CASE WHEN list_contains($1, $2) THEN $2 WHEN list_count($1) = len($1) THEN NOT $2 END", results, truth(!all))
}
