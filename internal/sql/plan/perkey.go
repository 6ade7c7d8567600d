package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A PerKey is a subquery whose rows each come from the table's rows with one value of a key, as
// those of a GROUP BY customer do. Run on a keyed sample, it gives a sample of its own rows.
type PerKey struct {
	Key string
	// Single says that it has at most one row for each value.
	Single bool
	// Reads lists the table's columns that it uses.
	Reads []string
	// Groups has every value that the scan's keys can take, if the query spells them out. Failing that,
	// Listing has the same keys over the table's own columns, if they can be put so.
	Groups  [][]any
	Listing *Scan

	table *catalog.Snapshot
	local *local
	// others are the tables that it reads whole.
	others catalog.Snapshots
}

// A local is a relation of that kind, with columns for each row's key and class.
type local struct {
	relation, drawn *block.Relation
	key, class      *syntax.Expr
	// keyNames are the relation's own columns that have the key.
	keyNames []string
	// single is as in PerKey. joined says that a join may have added rows.
	single, joined bool
	// definitions has each column over the table's plain ones, and bounds has it over their totals: see Range.
	definitions, bounds map[string]*syntax.Expr
	filter              []*syntax.Expr
}

// perKey reads the only relation of a grouped block as a PerKey, or gives nil.
func (t *tree) perKey(b *block.Block) *PerKey {
	if len(b.From) != 1 || b.From[0].Only() == nil || t.many == nil {
		return nil
	}
	bottom := b.From[0].Only()
	for sampled(bottom) == nil && len(bottom.From) == 1 && bottom.From[0].Only() != nil {
		bottom = bottom.From[0].Only()
	}
	center := sampled(bottom)
	if center == nil {
		return nil
	}
	table := center.Table
	for i, column := range table.Columns {
		if !column.Type.Keyable() || !partsBy(bottom, syntax.Col(center.Names[i])) || !t.many(table, column.Name) {
			continue
		}
		if l := t.localised(b.From[0], center, i); l != nil {
			others := t.rewriter.Reads(&block.Block{From: b.From})
			others = slices.Delete(others, slices.Index(others, table), slices.Index(others, table)+1)
			reads := t.rewriter.ColumnsRead(table, b.From[0].Only(), &block.Block{Items: []*syntax.Expr{syntax.Col(center.Names[i])}})
			return &PerKey{Key: column.Name, Single: l.single, Reads: reads, table: table, local: l, others: others}
		}
	}
	return nil
}

// partsBy reports whether no row that a block makes depends on rows with two values of a key.
func partsBy(b *block.Block, key *syntax.Expr) bool {
	crosses := func(e *syntax.Expr) bool {
		return e.Subquery() || e.Sequential() || e.Op == syntax.Window && !slices.ContainsFunc(e.Args[1].Args, key.Equal)
	}
	return !b.Cut() && b.Sets == nil && block.Parts(b.Places(), crosses) == nil &&
		(!b.Grouped() || slices.ContainsFunc(b.GroupBy, key.Equal)) && (!b.Distinct || slices.ContainsFunc(b.Items, key.Equal))
}

// localised gives a relation the key and the class, from a column of the table under it. It is nil if its rows mix keys.
func (t *tree) localised(r, center *block.Relation, column int) *local {
	if r == center {
		return drawnFrom(center, column)
	}
	b := r.Only().Copy()
	at := max(0, slices.Index(r.Only().From, center))
	under := t.localised(r.Only().From[at], center, column)
	beside := slices.Delete(slices.Clone(b.From), at, at+1)
	if under == nil || 4*t.rewriter.Reads(&block.Block{From: beside}).Rows() > center.Table.Files.Rows() {
		return nil
	}
	b.From[at] = under.relation
	i := slices.IndexFunc(under.keyNames, func(name string) bool { return partsBy(b, syntax.Col(name)) })
	if i < 0 && (b.Grouped() || b.Distinct || !partsBy(b, under.key)) {
		return nil
	}
	key := under.key
	if i >= 0 {
		key = syntax.Col(under.keyNames[i])
	}
	onlyKey := func(exprs []*syntax.Expr) bool {
		return !slices.ContainsFunc(exprs, func(e *syntax.Expr) bool { return !e.Equal(key) && !e.Constant() })
	}
	l := &local{relation: new(*r), drawn: under.drawn, joined: under.joined || len(beside) > 0, filter: under.filter}
	l.single = under.single && len(beside) == 0 || b.Grouped() && onlyKey(b.GroupBy) || b.Distinct && onlyKey(b.Items)
	l.describe(b, under)

	if b.Grouped() {
		b.GroupBy = append(b.GroupBy, under.class)
	}
	b.Items, b.OrderBy = append(b.Items, key, under.class), nil
	l.key, l.class = syntax.Col(syntax.Tagged(r.Names[0], "key")), syntax.Col(syntax.Tagged(r.Names[0], "class"))
	l.relation.Branches, l.relation.Names = []*block.Block{b}, append(slices.Clip(r.Names), l.key.Name, l.class.Name)
	return l
}

// drawnFrom is the local for the table itself.
func drawnFrom(center *block.Relation, column int) *local {
	l := &local{relation: new(*center), key: syntax.Col(center.Names[column]), class: syntax.Col(catalog.ClassColumn)}
	l.relation.Names, l.drawn, l.keyNames = append(slices.Clip(center.Names), l.class.Name), l.relation, []string{l.key.Name}
	l.definitions = map[string]*syntax.Expr{}
	for i, name := range center.Names {
		l.definitions[name] = syntax.Col(center.Table.Columns[i].Name)
	}
	return l
}

// describe notes what a block makes of the columns under it.
func (l *local) describe(b *block.Block, under *local) {
	l.definitions, l.bounds = map[string]*syntax.Expr{}, map[string]*syntax.Expr{}
	for i, item := range b.Items {
		name := l.relation.Names[i]
		l.definitions[name], l.bounds[name] = item.Renamed(under.definitions), under.boundOf(item)
		if item.Op == syntax.Column && slices.Contains(under.keyNames, item.Name) {
			l.keyNames = append(l.keyNames, name)
		}
	}
	if under.relation == under.drawn {
		l.filter = renamed(b.Where, under.definitions)
	}
}

// Rows is the subquery over a relation of drawn rows, which has the columns that it reads and their class.
// Its own rows have a class too, and their key as their unit.
func (k *PerKey) Rows(drawn string) string {
	l := k.local
	items := append(k.table.OnlyRead(k.Reads), duck.Name(catalog.ClassColumn))
	printer := block.Printer{StandIns: map[*block.Relation]string{l.drawn: "SELECT " + strings.Join(items, ", ") + " FROM " + drawn}}
	own := syntax.Join(l.relation.Columns()[:len(l.relation.Names)-2], ", ")
	sql := fmt.Sprintf("SELECT %s, %s AS %s, %s AS %s FROM %s",
		own, l.key, duck.Name(catalog.UnitColumn), l.class, duck.Name(catalog.ClassColumn), printer.Relation(l.relation))
	return k.others.Under((*catalog.Snapshot).Whole, sql)
}

// placePerKey makes a subquery the rows of the planner's scan.
func (p *planner) placePerKey(k *PerKey) {
	columns, err := p.rewriter.TypesOf(p.block.From[0])
	p.fail(err)
	p.Table, p.Columns, p.PerKey = k.table, columns, k
}

// listGroups finds how the groups of a planned PerKey can be listed, if they can.
func (p *planner) listGroups() {
	k, l := p.PerKey, p.PerKey.local
	if slices.ContainsFunc(p.Aggregates, Aggregate.Extreme) {
		p.refuse("a sample cannot prove the least or the greatest of the totals for each %s", syntax.Spelled(k.Key))
	}
	own := func(e *syntax.Expr) bool {
		return !e.Any(func(part *syntax.Expr) bool {
			_, found := catalog.FindColumn(k.table.Columns, part.Name)
			return part.Aggregate() || part.Op == syntax.Window || part.Op == syntax.Column && !found
		})
	}
	listing := &Scan{Table: k.table, Columns: k.table.Columns, Filter: slices.DeleteFunc(slices.Clone(l.filter), func(e *syntax.Expr) bool { return !own(e) })}
	k.Groups = [][]any{nil}
	for _, key := range p.Keys {
		e := key.Expr.Renamed(l.definitions)
		if own(e) {
			listing.Keys = append(listing.Keys, Key{e, key.Type})
		}
		var groups [][]any
		for _, value := range p.valuesOf(e, key.Type) {
			for _, group := range k.Groups[:min(len(k.Groups), mostSpelled)] {
				groups = append(groups, append(slices.Clip(group), value))
			}
		}
		k.Groups = groups
		if len(groups) > mostSpelled {
			k.Groups = nil
		}
	}
	if k.Groups == nil && len(listing.Keys) == len(p.Keys) {
		k.Listing = listing
	}
}

// mostSpelled is the most groups that are listed from a query's own constants.
const mostSpelled = 256

// valuesOf lists those that an expression can take, if its form shows them.
func (p *planner) valuesOf(e *syntax.Expr, t duck.Type) []any {
	choices, ok := choicesOf(e)
	if !ok {
		return nil
	}
	values := map[string]any{}
	for _, choice := range choices {
		value := p.evaluate(syntax.New(syntax.Cast, string(t), choice))
		values[duck.Identity([]any{value})] = value
	}
	return slices.Collect(maps.Values(values))
}

func choicesOf(e *syntax.Expr) (choices []*syntax.Expr, ok bool) {
	switch {
	case e.Constant():
		return []*syntax.Expr{e}, true
	case e.Op == syntax.Case || e.Op == syntax.Call && e.Name == "if" && len(e.Args) == 3:
		for i, arg := range e.Args {
			if i%2 == 0 && i < len(e.Args)-1 {
				continue
			}
			more, ok := choicesOf(arg)
			if !ok {
				return nil, false
			}
			choices = append(choices, more...)
		}
		return choices, true
	case !slices.Contains([]syntax.Op{syntax.Compare, syntax.And, syntax.Or, syntax.Not, syntax.IsNull, syntax.Between}, e.Op):
		return nil, false
	case neverNull(e):
		return []*syntax.Expr{syntax.False, syntax.True}, true
	default:
		return []*syntax.Expr{syntax.False, syntax.True, syntax.Null}, true
	}
}

func neverNull(e *syntax.Expr) bool {
	switch function, _ := e.Unfiltered(); e.Op {
	case syntax.IsNull, syntax.Number:
		return true
	case syntax.Compare, syntax.And, syntax.Or, syntax.Not, syntax.Between:
		return !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !neverNull(arg) })
	default:
		return e.Aggregate() && (function.Name == "count" || function.Name == "count_star")
	}
}

// Excludes reports whether the subquery's filter drops the rows in which a column of the table is NULL.
func (k *PerKey) Excludes(column *syntax.Expr) bool {
	return slices.ContainsFunc(k.local.filter, func(condition *syntax.Expr) bool {
		subject, _, _, compares := condition.AgainstConstant()
		return condition.Equal(column.Present()) || compares && subject.Equal(column)
	})
}
