package pgsql

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A call is a function, or an operator, with its translated arguments.
type call struct {
	name, mark string
	args       []value
	// named says that an argument has a name, which no function here takes.
	named bool
	// opening and closing go inside an aggregate's brackets, as DISTINCT and ORDER BY do. suffix has any FILTER and OVER.
	opening, closing, suffix string

	// gaveRows says that it has turned out to be a function which gives several.
	gaveRows bool
}

// A rule translates a call that a signature cannot. It does not apply if Postgres has no such form of the function.
type rule func(t *translator, c *call) (_ value, applies bool)

// rules give NULL for any NULL argument, and lenientRules need not.
var rules, lenientRules map[string]rule

func init() {
	rules = map[string]rule{
		"round": rounding, "trunc": rounding, "floor": wholeNumber, "ceil": wholeNumber, "ceiling": wholeNumber,
		"mod": modulo, "div": modulo, "width_bucket": widthBucket,
		"extract": datePart, "date_part": datePart, "date_trunc": dateTrunc, "date_bin": dateBin, "timezone": atTimeZone,
		"to_char": toChar, "to_date": fromChar, "to_timestamp": fromChar,
		"substring": substring, "substr": substring, "regexp_replace": regexpReplace, "regexp_match": regexpMatch,
		"regexp_matches": regexpMatch, "regexp_like": regexpLike, "regexp_split_to_array": regexpSplit,
		"regexp_split_to_table": regexpSplit,
		"json_extract_path":     jsonPath, "json_extract_path_text": jsonPath,
		"jsonb_extract_path": jsonPath, "jsonb_extract_path_text": jsonPath,
		"current_setting": currentSetting,
	}
	lenientRules = map[string]rule{
		"coalesce": firstOf, "greatest": firstOf, "least": firstOf, "nullif": nullIf, "row": rowOf, "lag": shifted, "lead": shifted,
		"concat": concat, "concat_ws": concat, "format": format, "set_config": setConfig, "pg_typeof": pgTypeOf,
		"array_cat": arrayCat, "array_append": arrayCat, "array_prepend": arrayCat, "array_to_string": arrayToString,
	}
}

// Translates reports whether a function has Postgres's meaning, or is refused, in every session.
func Translates(name string) bool {
	return rules[name] != nil || lenientRules[name] != nil || functions[name] != nil
}

// function reads a call, from its bracket on. Any arguments that are given come before those that it reads.
func (t *translator) function(name token, schema string, chained ...value) value {
	c := &call{name: name.name(), mark: name.mark(), args: chained}
	e := syntax.New(syntax.Call, c.name)
	aggregate := e.Aggregate() || ownAggregates[c.name]
	if after := t.token(t.peek(0).closer + 1); after.word == "filter" && t.token(t.peek(0).closer+2).word == "(" {
		aggregate = aggregate && t.token(t.token(t.peek(0).closer+2).closer+1).word != "over"
	} else {
		aggregate = aggregate && after.word != "over"
	}
	if aggregate {
		t.scope.grouped = true
		defer t.within(inRows)()
	} else if e.ReportsBound() {
		defer t.within(inBounds)()
	}

	if !t.specialArguments(c) {
		t.arguments(c)
	}
	shown := c.name
	t.suffixes(c)
	if c.name == "string_agg" && len(c.args) == 2 && c.args[1].null {
		c.args[1] = literal("")
	}
	if c.opening != "" && c.closing == "" && strings.HasSuffix(c.name, "_agg") && len(c.args) > 0 && !strings.Contains(c.suffix, " OVER ") {
		c.closing = " ORDER BY " + c.args[0].sql // Postgres sorts to find the distinct values
	}
	var v value
	switch {
	case e.ReportsBound():
		v = t.fill(float8, "$1($2)", raw(c.mark+c.name), raw(join(c.args, ", ")))
	case schema == "main" || chained != nil:
		v = t.inDuckDB(c)
	default:
		v = t.call(c)
	}
	v.name, v.weak = shown, false
	return v
}

// ownAggregates are those that DuckDB knows by no such name.
var ownAggregates = set("every json_agg jsonb_agg percentile_cont percentile_disc")

func (t *translator) arguments(c *call) {
	t.expect("(")
	if t.acceptOne("distinct", "all") == "distinct" {
		c.opening = "DISTINCT "
	}
	if !t.accept("*", ")") && !t.accept(")") {
		t.each(func() { c.args = append(c.args, t.argument(c)) })
		if t.accept("order", "by") {
			c.closing = " ORDER BY " + t.sortList(t.key)
		}
		if t.accept("ignore", "nulls") || t.accept("respect", "nulls") {
			c.closing += " " + t.verbatim(t.at-2, t.at)
		}
		t.expect(")")
	}
}

func (t *translator) argument(c *call) value {
	if t.peek(0).name() == "" || t.peek(1).word != ":=" && t.peek(1).word != "=>" {
		return t.expression()
	}
	name := t.identifier()
	t.at++
	v := t.expression()
	c.named = true
	if c.name == "make_interval" {
		v.name = name
		return v
	}
	return value{sql: duck.Name(name) + " := " + v.sql, constant: v.constant}
}

// specialArguments reads those that the standard parts with words, as in position('a' IN x).
func (t *translator) specialArguments(c *call) (found bool) {
	var words []string
	for i := t.at + 1; i < t.peek(0).closer; i = max(i, t.token(i).closer) + 1 {
		words = append(words, t.token(i).word)
	}
	has := func(word string) bool { return slices.Contains(words, word) }
	part := func(word string) {
		if t.accept(word) {
			c.args = append(c.args, t.expression())
		}
	}
	switch {
	case len(c.args) > 0:
		return false
	case c.name == "extract" && has("from"):
		t.at++
		unit := t.next()
		c.args = []value{literal(unit.word + unit.text)}
		part("from")
	case c.name == "position" && has("in"):
		t.at++
		c.args = []value{t.above(matchLevel)}
		part("in")
		slices.Reverse(c.args)
	case c.name == "substring" && (has("from") || has("for")), c.name == "overlay" && has("placing"):
		part("(")
		part("placing")
		if t.sees("for") {
			t.at++
			length, start := t.expression(), integer(1, int4)
			if t.accept("from") {
				start = t.expression()
			}
			c.args = append(c.args, start, length)
		}
		part("from")
		part("for")
	case c.name == "trim":
		t.at++
		c.name = map[string]string{"": "btrim", "both": "btrim", "leading": "ltrim", "trailing": "rtrim"}[t.acceptOne("both", "leading", "trailing")]
		if !t.sees("from") {
			c.args = t.expressions()
		}
		if t.accept("from") {
			c.args = append(t.expressions(), c.args...)
		}
	default:
		return false
	}
	t.expect(")")
	return true
}

// suffixes reads WITHIN GROUP, FILTER and OVER.
func (t *translator) suffixes(c *call) {
	if t.accept("within", "group") {
		t.expect("(", "order", "by")
		t.withinGroup(c)
		t.expect(")")
	}
	if t.accept("filter", "(") {
		t.accept("where")
		c.suffix = " FILTER (WHERE " + t.condition().sql + ")"
		t.expect(")")
	}
	if t.sees("over", "(") {
		t.at++
		c.suffix += " OVER " + t.window()
	} else if t.sees("over") && t.peek(1).name() != "" && !reserved[t.peek(1).word] {
		t.at++
		c.suffix += " OVER " + duck.Name(t.identifier())
	}
}

// withinGroup makes what an ordered-set aggregate sorts by its last argument.
func (t *translator) withinGroup(c *call) {
	key := t.expression()
	if key.constant {
		key = t.plainCast(key, key.settled())
	}
	if t.acceptOne("asc", "desc") == "desc" {
		c.closing = " DESC"
	}
	if t.accept("nulls") {
		t.next()
	}
	switch {
	case c.name != "percentile_cont" && c.name != "percentile_disc" && c.name != "mode":
		t.refuse("%s WITHIN GROUP", c.name)
	case c.name == "percentile_cont" && key.isNumber() && !key.is("float8") && !key.isInteger():
		key = t.cast(key, float8) // DuckDB would round the result to the type
	}
	c.args = append(c.args, key)
}

func (t *translator) window() string {
	t.expect("(")
	var parts []string
	if t.peek(0).name() != "" && !t.seesOne("partition", "order", "rows", "range", "groups") {
		parts = append(parts, duck.Name(t.identifier()))
	}
	if t.accept("partition", "by") {
		parts = append(parts, "PARTITION BY "+join(t.expressions(), ", "))
	}
	if t.accept("order", "by") {
		parts = append(parts, "ORDER BY "+t.sortList(t.key))
	}
	for !t.accept(")") {
		if frameWords[t.peek(0).word] {
			parts = append(parts, t.next().word)
		} else if amount := t.above(notLevel); amount.constant && amount.open() && !numberPattern.MatchString(amount.text) {
			parts = append(parts, t.cast(amount, interval).sql)
		} else {
			parts = append(parts, t.settle(amount, bigint).sql)
		}
	}
	return "(" + strings.Join(parts, " ") + ")"
}

var frameWords = set("rows range groups between and unbounded preceding following current row exclude group ties no others")

// call translates one with Postgres's meaning if it has any, and otherwise leaves it DuckDB's.
func (t *translator) call(c *call) value {
	v, found := t.inPostgres(c)
	if !found {
		v = t.inDuckDB(c)
	}
	v.name, v.weak = c.name, false
	return v
}

func (t *translator) inPostgres(c *call) (v value, found bool) {
	if c.name == "make_interval" {
		return t.makeInterval(c), true
	} else if c.named {
		return v, false
	}
	if slices.ContainsFunc(c.args, func(arg value) bool { return arg.Dims > 1 }) && c.name != "array_agg" {
		t.refuse("%s of an array of arrays", c.name)
	}
	if lenient := lenientRules[c.name]; lenient != nil {
		v, found = lenient(t, c)
	} else if strict := rules[c.name]; strict != nil {
		v, found = strict(t, c)
		if found && !c.gaveRows && c.name != "current_setting" && slices.ContainsFunc(c.args, func(arg value) bool { return arg.null }) {
			v = nullOf(v.Type)
		}
	}
	if !found {
		v, found = t.bySignature(c)
	}
	if !found && len(c.args) == 1 && heldIn[c.name] != "" && !foreign(c.args...) { // as in date(x)
		return t.cast(c.args[0], Named(c.name)), true
	}
	return v, found
}

// inDuckDB writes a call as it is.
func (t *translator) inDuckDB(c *call) value {
	name := c.mark + duck.Name(c.name)
	if keywordFunctions[c.name] {
		name = c.mark + c.name
	}
	v := t.fill(Type{}, "$1($2)$3", raw(name), raw(c.opening+join(c.args, ", ")+c.closing), raw(c.suffix))
	template := strings.ReplaceAll(name, "$", "") + "($*)"
	if strings.Contains(c.suffix, " OVER ") {
		template += " OVER ()"
	}
	v.Type = t.typeOf(template, c.args...)
	return v
}

// keywordFunctions are syntax to DuckDB, so their names cannot be quoted.
var keywordFunctions = set("coalesce try grouping grouping_id unpack")
