// Package rewrite restates a query so that more of it is plain grouped scans.
//
// Each file has one rewrite, shown as SQL before and after. Every rewrite keeps
// the exact answer, and knows nothing of samples. Simplify applies those that
// always help; the planner calls the others on the blocks that it means to estimate.
package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Rewriter changes one query.
type Rewriter struct {
	*block.Query
	// Describe gives the columns of a block.
	Describe func(*block.Block) ([]duck.Column, error)
}

// Simplify rewrites a block and all inside it, innermost first. Afterward its only
// subqueries are scalar ones and relations that stand alone. Any other is syntax.Unsupported.
func (r *Rewriter) Simplify(b *block.Block) error {
	var inside []*block.Block
	for _, relation := range b.From {
		inside = append(inside, relation.Branches...)
	}
	for _, place := range b.Places() {
		(*place).Any(func(e *syntax.Expr) bool {
			if e.Subquery() && !r.closed(e) {
				inside = append(inside, r.Subqueries[e.Name])
			}
			return false
		})
	}
	for _, inner := range inside {
		if err := r.Simplify(inner); err != nil {
			return err
		}
	}
	factorOr(b)
	joinInner(b)
	if inside == nil {
		return nil
	}
	if err := r.checkRowOrder(b); err != nil {
		return err
	}
	if err := r.closeScalars(b); err != nil {
		return err
	}
	if err := r.joinSemi(b); err != nil {
		return err
	}
	flatten(b)
	for _, relation := range b.From {
		if slices.ContainsFunc(relation.Branches, r.Correlated) {
			return syntax.Unsupported("a subquery in FROM depends on the outer row")
		}
	}
	mergeOuter(b)
	return nil
}

// TypesOf gives the columns of a relation, by their names in its block.
func (r *Rewriter) TypesOf(relation *block.Relation) (columns []duck.Column, err error) {
	if relation.Table != nil {
		columns = relation.Table.Columns
	} else {
		columns, err = r.Describe(&block.Block{From: []*block.Relation{relation}, Items: relation.Columns()})
	}
	if err != nil {
		return nil, err
	}
	named := make([]duck.Column, len(columns))
	for i, column := range columns {
		named[i] = duck.Column{Name: relation.Names[i], Type: column.Type}
	}
	return named, nil
}

// above puts a block that has no relations over an inner one, whose items it then
// reads in place of computing them.
func (r *Rewriter) above(outer, inner *block.Block) *block.Block {
	relation := r.Derive(inner)
	block.Rewrite(outer.Places(), substitute(inner.Items, relation.Columns()))
	outer.From = []*block.Relation{relation}
	return outer
}

// substitute replaces some expressions by others. A constant is left alone, since
// it may also stand where only a literal can.
func substitute(from, to []*syntax.Expr) func(*syntax.Expr) *syntax.Expr {
	return func(e *syntax.Expr) *syntax.Expr {
		for i, old := range from {
			if old.Equal(e) && !e.Constant() {
				return to[i]
			}
		}
		return nil
	}
}

// outsideAggregates reports whether some part of e that is in no aggregate passes a test.
func outsideAggregates(e *syntax.Expr, test func(*syntax.Expr) bool) bool {
	for _, part := range block.Parts([]**syntax.Expr{&e}, func(part *syntax.Expr) bool { return part.Aggregate() || test(part) }) {
		if !part.Aggregate() {
			return true
		}
	}
	return false
}

func equal(a, b *syntax.Expr) *syntax.Expr { return syntax.New(syntax.Compare, "=", a, b) }

func call(name string, args ...*syntax.Expr) *syntax.Expr {
	return syntax.New(syntax.Call, name, args...)
}
