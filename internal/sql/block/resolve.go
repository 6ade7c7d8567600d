package block

import (
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// maxRelations is the most that a query may have once its WITH is spelled out.
const maxRelations = 256

// Resolve binds the names of a query. find gives a table, or nil if there is no
// such. A name that it cannot bind is syntax.Unsupported: DuckDB is the judge of
// whether a query is valid.
func Resolve(ctx context.Context, binder *binding.Binder, parsed *syntax.Select, find func(name string) (*catalog.Snapshot, error)) (*Query, error) {
	r := &resolver{Query: &Query{}, ctx: ctx, binder: binder, find: find, unbound: parsed.Subqueries}
	r.Root, _ = r.query(parsed, &scope{})
	return r.Query, r.err
}

// A resolver remembers the first reason why it could not bind a query.
type resolver struct {
	*Query
	ctx     context.Context
	binder  *binding.Binder
	find    func(string) (*catalog.Snapshot, error)
	unbound map[string]*syntax.Select
	plain   bool // a table has taken its plain names
	sizes   sizes
	err     error
}

func (r *resolver) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *resolver) refuse(format string, args ...any) { r.fail(syntax.Unsupportedf(format, args...)) }

// query gives a block, and the names by which its outputs can be used.
func (r *resolver) query(s *syntax.Select, outer *scope) (*Block, []string) {
	for _, definition := range s.With {
		outer = &scope{outer: outer, definition: &definition}
	}
	b, in := &Block{}, &scope{outer: outer}
	items := s.Items
	if s.Branches != nil {
		b.From, in.columns = r.operation(s, outer)
		items = []syntax.Item{{Expr: syntax.New(syntax.Star, "")}}
	} else if s.From != nil {
		b, in.columns = r.from(s.From, outer)
	}
	in.block = b

	for _, item := range items {
		if item.Expr.Op != syntax.Star {
			// An item may use the aliases before it, and those are the ones in the block.
			b.Items = append(b.Items, r.bind(item.Expr, in, columnsFirst))
			in.aliases = append(in.aliases, item.Alias)
			in.outputs = append(in.outputs, outputName(item))
			continue
		}
		columns := in.star(item.Expr)
		if len(columns) == 0 {
			r.refuse("it selects the fields of a struct")
			columns = []column{{}}
		}
		for _, c := range columns {
			shown := syntax.Item{Expr: c.expr()}
			if i := slices.IndexFunc(item.Replace, func(other syntax.Item) bool { return catalog.SameName(other.Alias, c.name) }); i >= 0 {
				shown = syntax.Item{Expr: r.bind(item.Replace[i].Expr, in, columnsFirst), Alias: item.Replace[i].Alias}
			}
			b.Items = append(b.Items, shown.Expr)
			in.aliases = append(in.aliases, shown.Alias)
			in.outputs = append(in.outputs, c.name)
		}
	}
	b.Where = append(b.Where, r.bind(s.Where, in, columnsFirst).Conjuncts()...)
	r.group(s, in)
	b.Having, b.Qualify = r.bind(s.Having, in, aliasesFirst).Conjuncts(), r.bind(s.Qualify, in, aliasesFirst).Conjuncts()
	r.order(s, in)
	r.distinctOn(s, in)
	b.Distinct, b.Limit, b.Offset = s.Distinct, r.bind(s.Limit, &scope{}, columnsFirst), r.bind(s.Offset, &scope{}, columnsFirst)
	if b.Limit != nil && !b.Limit.Constant() || b.Offset != nil && !b.Offset.Constant() {
		r.refuse("its LIMIT or OFFSET is a subquery")
	}
	r.measureBlock(b)
	return b, in.outputs
}

// outputName is blank for an output that DuckDB names by its text.
func outputName(item syntax.Item) string {
	e := item.Expr
	switch {
	case item.Alias != "" || e.Op != syntax.Column:
		return item.Alias
	case len(e.Args) > 0:
		return e.Args[len(e.Args)-1].Name
	default:
		return e.Name
	}
}

func (r *resolver) operation(s *syntax.Select, outer *scope) ([]*Relation, []column) {
	branches, names := make([]*Block, len(s.Branches)), make([][]string, len(s.Branches))
	for i, branch := range s.Branches {
		branches[i], names[i] = r.query(branch, outer)
		if len(names[i]) != len(names[0]) {
			r.refuse("the branches of its %s differ in width", s.Operator)
		}
	}
	relation := r.Derive(branches...)
	relation.Operator = s.Operator
	columns := columnsOf(relation, "", names[0])
	r.measureColumns(relation)
	return []*Relation{relation}, columns
}

func (r *resolver) group(s *syntax.Select, in *scope) {
	b := in.block
	for _, e := range s.GroupBy {
		if item := in.ordinal(e); item != nil {
			b.GroupBy = append(b.GroupBy, item)
		} else {
			b.GroupBy = append(b.GroupBy, r.bind(e, in, columnsFirst))
		}
	}
	b.Sets = s.Sets
	if s.GroupByAll {
		b.GroupBy = slices.DeleteFunc(slices.Clone(b.Items), func(item *syntax.Expr) bool {
			varies := item.Any(func(e *syntax.Expr) bool {
				return e.Op == syntax.Column || e.Subquery() && r.Correlated(r.Subqueries[e.Name])
			})
			return !varies || item.Any((*syntax.Expr).Aggregate) || item.Has(syntax.Window)
		})
	}
	if b.Sets != nil && !b.KeysApart() {
		r.refuse("a key of its grouping sets is a constant, or the same as another")
	}
}

func (r *resolver) order(s *syntax.Select, in *scope) {
	b := in.block
	for _, order := range s.OrderBy {
		terms := b.Items
		if order.Expr != nil {
			terms = []*syntax.Expr{r.term(order.Expr, in)}
		}
		for _, order.Expr = range terms {
			b.OrderBy = append(b.OrderBy, order)
		}
	}
}

// term binds one of ORDER BY or DISTINCT ON.
func (r *resolver) term(e *syntax.Expr, in *scope) *syntax.Expr {
	if item := in.ordinal(e); item != nil {
		return item
	} else if item := r.alias(e, in); item != nil {
		return item
	} else if item := r.output(e, in); item != nil {
		return item
	}
	return r.bind(e, in, aliasesFirst)
}

// distinctOn spells DISTINCT ON as a QUALIFY that keeps the first row of each key.
func (r *resolver) distinctOn(s *syntax.Select, in *scope) {
	if s.DistinctOn == nil {
		return
	}
	b := in.block
	var keys, orders []*syntax.Expr
	for _, key := range s.DistinctOn {
		keys = append(keys, r.term(key, in))
	}
	for _, order := range b.OrderBy {
		orders = append(orders, syntax.New(syntax.Sorted, order.Direction(), order.Expr))
	}
	if b.Qualify != nil || syntax.New(syntax.List, "", slices.Concat(keys, orders)...).Has(syntax.Window) {
		r.refuse("it has DISTINCT ON after a window function")
	}
	rank := syntax.New(syntax.Window, "row_number", syntax.New(syntax.List, ""), syntax.New(syntax.List, "PARTITION BY ", keys...),
		syntax.New(syntax.List, "ORDER BY ", orders...), syntax.New(syntax.Keyword, ""))
	b.Qualify = []*syntax.Expr{syntax.New(syntax.Compare, "=", rank, syntax.One)}
}
