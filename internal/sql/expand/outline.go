package expand

import (
	"context"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// An outline says what DuckDB's parser makes of the names in a query. It refers to tokens by their numbers,
// so it holds for every query that differs only in its literals.
type outline struct {
	// sites has the uses of relations and functions, by their first tokens.
	sites map[int]site
	// columns has the first token of each reference to a column.
	columns map[int]bool
	// lambdas are the names of their parameters.
	lambdas []string
	// items has the first token of each item of a select list, by its last.
	items map[int]int
	// failure is why the query has no tree. The rest is then empty.
	failure *duck.Error
}

// A role is what a name is used as.
type role uint8

const (
	relation role = iota
	tableFunction
	function
)

// A site is one use of a name.
type site struct {
	role role
	// The name is the token last. Any from first up to it qualify it.
	first, last int
	// aliased says that the query gives a relation a name of its own.
	aliased bool
	// bare says that a relation follows DESCRIBE, SUMMARIZE or TABLE, with no FROM.
	bare bool
	// with has the names that a WITH defines there.
	with []string
}

// outlineOf parses a query, unless one of its shape has been.
func (e *Expander) outlineOf(ctx context.Context, sql string, tokens []syntax.Token) (*outline, error) {
	shape := shapeOf(sql, tokens)
	if known, seen := e.outlines.Get(shape); seen {
		return known, nil
	}
	p := newProbe(sql, tokens, nil)
	tree, err := p.parse(ctx, e.engine)
	if tree["error"] == true && tree["error_type"] != "parser" {
		p = newProbe(sql, tokens, withoutPivots(tokens))
		tree, err = p.parse(ctx, e.engine)
	}
	if err != nil {
		return nil, err
	}
	if tree["error"] == true {
		return &outline{failure: p.failure(tree)}, nil
	}
	o := &outline{sites: map[int]site{}, columns: map[int]bool{}, items: selectItems(tokens)}
	(&outliner{o, p}).walk(tree, nil)
	e.outlines.Add(shape, o)
	return o, nil
}

// shapeOf is a query without its literals, but for a string that may name a WITH query.
func shapeOf(sql string, tokens []syntax.Token) string {
	var shape strings.Builder
	previous := 0
	for i, t := range tokens {
		start, end := t.Span()
		if start > previous { // it parts the symbols of two operators
			shape.WriteByte(' ')
		}
		previous = end
		switch {
		case t.IsDigits():
			shape.WriteString("\x00n")
		case t.IsString() && !at(tokens, i+1).Is("as", "("):
			shape.WriteString("\x00s")
		default:
			shape.WriteString(sql[start:end])
		}
	}
	return shape.String()
}

// An outliner fills in an outline from the tree of a probe.
type outliner struct {
	*outline
	*probe
}

type node = map[string]any

func child(n any, keys ...string) any {
	for _, key := range keys {
		object, _ := n.(node)
		n = object[key]
	}
	return n
}

func list(n any, keys ...string) []any {
	items, _ := child(n, keys...).([]any)
	return items
}

func text(n any, keys ...string) string {
	s, _ := child(n, keys...).(string)
	return s
}

func (o *outliner) walk(tree any, with []string) {
	for _, item := range list(tree) {
		o.walk(item, with)
	}
	n, isNode := tree.(node)
	if !isNode {
		return
	}
	o.note(n, with)
	for _, entry := range list(n, "cte_map", "map") {
		o.walk(entry, with)
		with = append(slices.Clip(with), text(entry, "key"))
	}
	for key, value := range n {
		switch {
		case key == "cte_map":
		case key == "right" && n["type"] == "RECURSIVE_CTE_NODE":
			o.walk(value, append(slices.Clip(with), text(n, "cte_name")))
		default:
			o.walk(value, with)
		}
	}
}

func (o *outliner) note(n node, with []string) {
	if n["class"] == "LAMBDA" && child(n, "expr", "class") != "CONSTANT" { // which is the JSON operator ->
		o.noteLambda(n["lhs"])
	}
	location, _ := n["query_location"].(float64)
	first, located := o.tokenAt[int(min(location, 1<<40))]
	if !located || n["query_location"] == nil {
		return
	}
	s := site{first: first, aliased: text(n, "alias") != "", with: with}
	switch {
	case n["class"] == "COLUMN_REF":
		o.columns[first] = true
	case n["class"] == "FUNCTION" || n["class"] == "WINDOW":
		s.role = function
		o.add(s, text(n, "function_name"))
	case n["type"] == "BASE_TABLE":
		s.first = o.pastPrefix(first)
		s.bare = o.bare[s.first]
		o.add(s, text(n, "table_name"))
	case n["type"] == "TABLE_FUNCTION":
		s.role, s.first = tableFunction, o.pastPrefix(first)
		o.add(s, text(n, "function", "function_name"))
	}
}

func (o *outliner) noteLambda(parameters any) {
	for _, name := range list(parameters, "column_names") {
		o.lambdas = append(o.lambdas, text(name))
	}
	for _, argument := range list(parameters, "arguments") {
		o.noteLambda(child(argument, "expression"))
	}
}

// pastPrefix steps over what may come before a relation's name: an alias with its colon, and LATERAL.
func (o *outliner) pastPrefix(i int) int {
	if at(o.tokens, i+1).Is(":") {
		i += 2
	}
	if at(o.tokens, i).Is("lateral") {
		i++
	}
	return i
}

// add records a site if its name is written there. That of an operator, or of a list in brackets, is not.
func (o *outliner) add(s site, name string) {
	s.last = s.first
	for at(o.tokens, s.last+1).Is(".") {
		s.last += 2
	}
	if strings.EqualFold(at(o.tokens, s.last).Value(), name) && (s.role == relation || at(o.tokens, s.last+1).Is("(")) {
		o.sites[s.first] = s
	}
}

// selectItems splits each select list at its commas.
func selectItems(tokens []syntax.Token) map[int]int {
	items := map[int]int{}
	for i, keyword := range tokens {
		if !keyword.Is("select") {
			continue
		}
		first := i + 1
		if at(tokens, first).Is("distinct", "all") {
			first++
		}
		if at(tokens, first).Is("on") {
			first = closer(tokens, first+1) + 1
		}
		for next := first; next <= len(tokens); next++ {
			t, before := at(tokens, next), at(tokens, next-1)
			ends := next == len(tokens) || t.Depth() < keyword.Depth() || endsList(t, before)
			if ends || t.Is(",") {
				items[next-1], first = first, next+1
			}
			if ends {
				break
			}
			if t.Is("(", "[", "{") {
				next = closer(tokens, next)
			}
		}
	}
	return items
}

func endsList(t, before syntax.Token) bool {
	if before.Is(".", "as", "within") || before.Is("distinct") && t.Is("from") {
		return false
	}
	return t.Is("from", "where", "group", "having", "window", "qualify", "order", "limit", "offset", "fetch", "using",
		"union", "except", "intersect")
}

// at gives a token, or a blank one beyond the ends.
func at(tokens []syntax.Token, i int) (t syntax.Token) {
	if i >= 0 && i < len(tokens) {
		t = tokens[i]
	}
	return t
}

// closer finds the bracket that closes the one at open, or else gives the last token.
func closer(tokens []syntax.Token, open int) int {
	for i := open + 1; i < len(tokens); i++ {
		if tokens[i].Depth() <= tokens[open].Depth() {
			return i
		}
	}
	return len(tokens) - 1
}
