package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A selection is a translated block, whose items can still be converted and named.
type selection struct {
	items []value
	rest  string // all that follows them
}

// String names the items, since ORDER BY cannot use a column that is selected twice under its own name.
func (s selection) String() string {
	items := make([]string, len(s.items))
	for i, item := range s.items {
		items[i] = fmt.Sprint(item.sql, " AS item", i)
	}
	return "SELECT " + strings.Join(items, ", ") + s.rest
}

func (t *translation) block(b *block.Block) selection {
	outer := t.known
	t.known = maps.Clone(outer)
	defer func() { t.known = outer }()

	rest := t.from(b)
	for _, e := range b.Where {
		if e.Op == syntax.Not {
			e = e.Args[0]
		}
		if e.Op == syntax.Exists {
			rest += t.semiJoin(e)
		}
	}
	rest += t.where(b.Where)
	if b.Grouped() {
		rest = t.groups(b, rest, outer) + t.where(b.Having)
	}
	if windows := block.Parts(b.Results(), isWindow); windows != nil {
		values := make([]value, len(windows))
		for i, e := range windows {
			values[i] = t.window(e)
		}
		rest = " FROM (SELECT *, " + t.layer(windows, values) + rest + ")" + t.where(b.Qualify)
	}
	if b.Distinct {
		values := t.columnValues(b.Items)
		t.known = maps.Clone(outer)
		rest = " FROM (SELECT DISTINCT " + t.layer(b.Items, values) + rest + ")"
	}
	return selection{t.columnValues(b.Items), rest + t.order(b) + t.cut(" OFFSET ", b.Offset) + t.cut(" LIMIT ", b.Limit)}
}

func isWindow(e *syntax.Expr) bool { return e.Op == syntax.Window }

// columnValues translates expressions that are to be columns.
func (t *translation) columnValues(exprs []*syntax.Expr) []value {
	values := t.exprs(exprs)
	for i, v := range values {
		values[i] = t.stored(v)
	}
	return values
}

// layer writes a select list that names some values. From then on their expressions mean those names.
func (t *translation) layer(exprs []*syntax.Expr, values []value) string {
	items := make([]string, len(values))
	for i, v := range values {
		name := t.newName()
		items[i] = v.sql + " AS " + name
		if !exprs[i].Constant() {
			t.known[exprs[i].String()] = value{sql: name, typ: v.typ}
		}
	}
	return strings.Join(items, ", ")
}

func (t *translation) where(conditions []*syntax.Expr) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + t.filter(conditions)
}

// groups makes a layer of a block's keys and aggregates. Only those stay in sight, with what is outside the block.
func (t *translation) groups(b *block.Block, rest string, outer map[string]value) string {
	gathered := block.Parts(b.Results(), func(e *syntax.Expr) bool { return e.Aggregate() || e.Groups() })
	keys, ordinals := t.columnValues(b.GroupBy), make([]string, len(b.GroupBy))
	for i := range keys {
		ordinals[i] = fmt.Sprint(i + 1)
	}
	grouping := strings.Join(ordinals, ", ")
	if b.Sets != nil {
		rest, grouping = t.sets(b, keys, rest)
	}
	values := slices.Clone(keys)
	for _, e := range gathered {
		values = append(values, t.gathered(b, e, keys))
	}
	if len(values) == 0 {
		gathered, values = []*syntax.Expr{syntax.One}, []value{{sql: "count(*)"}}
	}
	if grouping != "" {
		rest += " GROUP BY " + grouping
	}
	t.known = maps.Clone(outer)
	return " FROM (SELECT " + t.layer(slices.Concat(b.GroupBy, gathered), values) + rest + ")"
}

// sets spells grouping sets, whose keys Trino takes only by name. It replaces the keys by those.
func (t *translation) sets(b *block.Block, keys []value, rest string) (from, grouping string) {
	items := make([]string, len(keys))
	for i, key := range keys {
		if first := slices.IndexFunc(b.GroupBy, b.GroupBy[i].Equal); first < i || b.GroupBy[i].Constant() {
			t.refuse("grouping sets with the constant or repeated key %s", b.GroupBy[i].Brief())
		}
		keys[i] = value{sql: t.newName(), typ: key.typ}
		items[i] = key.sql + " AS " + keys[i].sql
	}
	sets := make([]string, len(b.Sets))
	for n, set := range b.Sets {
		members := make([]value, len(set))
		for m, i := range set {
			members[m] = keys[i]
		}
		sets[n] = "(" + join(members, ", ") + ")"
	}
	return " FROM (SELECT *, " + strings.Join(items, ", ") + rest + ")", "GROUPING SETS (" + strings.Join(sets, ", ") + ")"
}

// gathered translates an aggregate, or a call of grouping.
func (t *translation) gathered(b *block.Block, e *syntax.Expr, keys []value) value {
	if !e.Groups() {
		if read := e.Columns(); read != nil && block.Apart(read, b.Names()) {
			return t.refuse("%s, which aggregates the rows of an outer query", e.Brief())
		}
		call, filter := e.Unfiltered()
		return t.aggregate(call.Name, call.Args, filter, "")
	}
	if b.Sets == nil {
		return value{sql: "BIGINT '0'", typ: duck.BigInt}
	}
	var asked []value
	for _, arg := range e.Args {
		if i := slices.IndexFunc(b.GroupBy, arg.Equal); i >= 0 {
			asked = append(asked, keys[i])
		}
	}
	if len(asked) == 0 || len(asked) != len(e.Args) {
		return t.refuse("%s", e.Brief())
	}
	return t.as("grouping("+join(asked, ", ")+")", duck.BigInt)
}

func (t *translation) order(b *block.Block) string {
	var terms []string
	for _, order := range b.OrderBy {
		if !order.Expr.Constant() {
			terms = append(terms, t.sorted(t.expr(order.Expr), order.Direction()))
		}
	}
	if terms == nil {
		return ""
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

func (t *translation) cut(words string, amount *syntax.Expr) string {
	if amount == nil {
		return ""
	}
	if rows, whole := t.cast(t.expr(amount), duck.BigInt).whole(); whole {
		return fmt.Sprint(words, rows)
	}
	return ""
}
