// Package plan turns a parsed query into a Plan, which is immutable, or says why only an exact run can answer.
//
// A plan is a tree. Each leaf is a Scan: one grouped pass over one table, widened by any joins. Each
// Layer above is a query over the estimates below it. Most queries are a single leaf. Beside the tree
// stand the parts that are exact: any Scalar subqueries, and the whole query, to fall back on.
//
// The planner reads no rows. It estimates only shapes that it knows to be safe, and DuckDB remains the
// judge of whether a query is valid, and the source of every name and type.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/rewrite"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Plan is how a query can be estimated.
type Plan struct {
	Root *Node
	// Scalars are the subqueries whose values it lacks. Until With gives it those, it must not run.
	Scalars []*Scalar
	Bound
}

// A Bound is a query whose names and types are known.
type Bound struct {
	query *syntax.Query
	tree  tree
	top   *asked
}

// A Scalar is a subquery of one value, which is run exactly. Its SQL names its tables plainly.
type Scalar struct {
	SQL    string
	Tables catalog.Snapshots
	block  *block.Block
}

// A Request is a query to plan.
type Request struct {
	Query   *syntax.Query
	Parsed  *syntax.Select
	Clauses syntax.Clauses
	// Find gives a table as it is now, or nil if there is no such.
	Find func(name string) (*catalog.Snapshot, error)
	// Embedded reports whether the embedded DuckDB can read some of those tables.
	Embedded func(catalog.Snapshots) bool
	// Many, if set, reports whether a column has values enough to draw a sample of them.
	Many func(table *catalog.Snapshot, column string) bool
}

// Bind is the first step of planning. Here and in the next, the error is syntax.Unsupported for a
// query that must run as it is written, and a *duck.Error for one that DuckDB refuses.
func Bind(ctx context.Context, binder *binding.Binder, request Request) (*Bound, error) {
	q, unbound := block.Resolve(ctx, binder, request.Parsed, request.Find)
	if q.Tables == nil {
		return nil, cmp.Or(unbound, error(syntax.Unsupported("it reads no table")))
	}
	columns, err := binder.Describe(ctx, q.Tables.Version()+request.Query.Shape(), func() string {
		return request.Query.Over(q.Tables.Definitions((*catalog.Snapshot).Empty))
	})
	// A name that could not be bound may be a mistake, which DuckDB puts best.
	if failure, _ := errors.AsType[*duck.Error](err); unbound != nil && (failure == nil || failure.Kind != "Binder") {
		return nil, unbound
	} else if err != nil {
		return nil, err
	}
	tolerances, err := Tolerances(columns, request.Clauses)
	if err != nil {
		return nil, err
	}
	if len(columns) != len(q.Root.Items) {
		return nil, syntax.Unsupported("a select item expands into several columns")
	}

	rewriter := &rewrite.Rewriter{Query: q, Describe: func(b *block.Block) ([]duck.Column, error) {
		sql := block.Printer{Shape: true}.Block(b)
		return binder.Describe(ctx, q.Tables.Version()+sql, func() string { return q.Tables.Under((*catalog.Snapshot).Empty, sql) })
	}}
	if err := rewriter.Simplify(q.Root); err != nil {
		return nil, err
	}
	bound := &Bound{query: request.Query, top: &asked{columns, tolerances, request.Clauses}}
	bound.tree = tree{ctx: ctx, binder: binder, rewriter: rewriter, embedded: request.Embedded, many: request.Many}
	return bound, nil
}

// Build binds a query and plans it.
func Build(ctx context.Context, binder *binding.Binder, request Request) (*Plan, error) {
	bound, err := Bind(ctx, binder, request)
	if err != nil {
		return nil, err
	}
	return bound.Plan()
}

// Plan says how the query can be estimated.
func (b Bound) Plan() (*Plan, error) { return (&Plan{Bound: b}).With(nil) }

// Given is the query with the values of some scalar subqueries, as constants.
func (b Bound) Given(scalars []*Scalar, values []*syntax.Expr) Bound {
	known := map[string]*syntax.Expr{}
	maps.Copy(known, b.tree.values)
	for i, value := range values {
		known[scalars[i].SQL] = value
	}
	b.tree.values, b.tree.unknown = known, nil
	return b
}

// With plans the query again, given the value of each of its Scalars, as a constant.
func (p *Plan) With(values []*syntax.Expr) (*Plan, error) {
	next := &Plan{Bound: p.Given(p.Scalars, values)}
	root, err := next.tree.root(next.top)
	if err != nil {
		return nil, err
	}
	next.Root, next.Scalars = root, next.tree.unknown
	return next, nil
}

// Measures lists the outputs that are computed from aggregates.
func (p *Plan) Measures() (columns []int) {
	for c, output := range p.Root.Steps().Outputs {
		if output.Formula != nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// An Exact is a whole query, for DuckDB or a cluster to run on every row.
type Exact struct {
	SQL string
	// Shift is how many bytes of SQL precede the query's own text.
	Shift int
	// Peeks says that it fetches one row past its LIMIT, to see a tie at the cut.
	Peeks bool
}

// Exact is the query to fall back on. Its rows come in the order that an estimate's would.
func (p *Plan) Exact() Exact {
	exact, scan := Exact{SQL: p.query.SQL}, p.Root.Scan
	if scan == nil {
		return exact
	}
	if scan.peeks() {
		exact.SQL, exact.Peeks = p.query.WithLimit(scan.Steps.Limit+1), true
	}
	if len(scan.KeyColumns) > 0 {
		before, after := named(p.top.columns, scan.KeyColumns)
		exact.SQL, exact.Shift = before+exact.SQL+after, len(before)
	}
	return exact
}

func (p *Scan) peeks() bool {
	sorting := p.Sorting()
	return sorting != nil && sorting.Output >= 0 && p.Steps.Limit != finish.NoLimit
}

// named is the text around a query that names its columns, and sorts its rows by any keys among them.
func named(columns []duck.Column, keys []int) (before, after string) {
	var items, names, terms []string
	for i, column := range columns {
		names = append(names, fmt.Sprint("output", i))
		items = append(items, names[i]+" AS "+duck.Name(column.Name))
	}
	after = "\n) AS unordered(" + strings.Join(names, ", ") + ")"
	for _, i := range keys {
		terms = append(terms, fmt.Sprint(i+1))
	}
	if terms != nil {
		after += " ORDER BY " + strings.Join(terms, ", ")
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM (\n", after
}
