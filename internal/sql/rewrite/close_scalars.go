package rewrite

import (
	"strings"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// closeScalars names each scalar subquery by its own SQL, so that it can be run
// apart. One that depends on the row cannot.
//
//	WHERE x > (the subquery 0)
//	WHERE x > (SELECT avg(x) FROM t)
func (r *Rewriter) closeScalars(b *block.Block) (err error) {
	block.Rewrite(b.Places(), func(e *syntax.Expr) *syntax.Expr {
		if e.Op != syntax.Scalar || r.closed(e) {
			return nil
		}
		if r.Correlated(r.Subqueries[e.Name]) {
			err = syntax.Unsupported("a scalar subquery depends on the outer row")
		}
		return r.scalar(r.Subqueries[e.Name])
	})
	return err
}

func (r *Rewriter) scalar(b *block.Block) *syntax.Expr {
	r.Subqueries[b.String()] = b
	return syntax.New(syntax.Scalar, b.String())
}

func (*Rewriter) closed(e *syntax.Expr) bool { return strings.HasPrefix(e.Name, "SELECT") }
