package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Stage moves into a subquery what must be done with estimates before a block
// aggregates them or runs a window over them: filtering, and computing arguments.
// It is nil if there is nothing such.
//
//	SELECT sum(a * b) FROM groups WHERE a > 5
//	SELECT sum(v) FROM (SELECT a * b AS v FROM groups WHERE a > 5)
func (r *Rewriter) Stage(b *block.Block, estimated func(*syntax.Expr) bool) *block.Block {
	var arguments []*syntax.Expr
	gatherers := block.Parts(b.Results(), func(e *syntax.Expr) bool { return e.Aggregate() || e.Op == syntax.Window })
	for _, gatherer := range gatherers {
		args := gatherer.Arguments()
		if len(args) > 0 && args[0].Op != syntax.Column && args[0].Op != syntax.Distinct && estimated(args[0]) {
			arguments = append(arguments, args[0])
		}
	}
	if gatherers == nil || arguments == nil && !slices.ContainsFunc(b.Where, estimated) {
		return nil
	}
	outer := b.Copy()
	outer.From, outer.Where = nil, nil
	inner := &block.Block{From: b.From, Where: b.Where}
	inner.Items = block.Parts(outer.Places(), func(e *syntax.Expr) bool {
		return e.Op == syntax.Column || slices.ContainsFunc(arguments, e.Equal)
	})
	if inner.Items == nil {
		inner.Items = []*syntax.Expr{syntax.True}
	}
	return r.above(outer, inner)
}
