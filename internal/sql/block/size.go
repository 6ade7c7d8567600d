package block

import "github.com/ballpark-sql/ballpark/internal/sql/syntax"

// Binding spells out aliases, and rewrites spell out the columns of subqueries. Each may be used twice
// in the next, so a short query can stand for more SQL than memory holds. Such a query runs exactly.

// maxAliasBytes is the most SQL that all the uses of aliases may stand for.
const maxAliasBytes = 128 << 10

// A sizes follows how large a query is once it is spelled out.
type sizes struct {
	aliases, total int
	// lengths has that of the SQL behind each column of a derived relation.
	lengths map[string]int
}

// useAlias reports whether there is room to put an expression in the place of its alias.
func (r *resolver) useAlias(aliased *syntax.Expr) bool {
	r.sizes.aliases += len(aliased.String())
	if r.sizes.aliases > maxAliasBytes {
		r.fail(syntax.ErrTooLarge)
	}
	return r.sizes.aliases <= maxAliasBytes
}

// measureColumns records the lengths of a relation's columns, once they have their names.
func (r *resolver) measureColumns(relation *Relation) {
	if r.err != nil {
		return
	}
	for _, branch := range relation.Branches {
		if r.sizes.lengths == nil {
			r.sizes.lengths = map[string]int{}
		}
		for i, item := range branch.Items {
			name := relation.Names[i]
			r.sizes.lengths[name] = max(r.sizes.lengths[name], r.measure(item))
		}
	}
}

// measureBlock counts a block's expressions, if any may grow.
func (r *resolver) measureBlock(b *Block) {
	if r.sizes.lengths != nil && r.err == nil {
		for _, place := range b.Places() {
			r.measure(*place)
		}
	}
}

// measure gives an expression's length with its columns spelled out. It counts that of
// each part towards the total, since each keeps its own SQL.
func (r *resolver) measure(e *syntax.Expr) (length int) {
	length = len(e.String())
	if e.Op == syntax.Column {
		length = max(length, r.sizes.lengths[e.Name])
	}
	for _, arg := range e.Args {
		length += r.measure(arg) - len(arg.String())
	}
	r.sizes.total += length
	if r.sizes.total > syntax.MaxSpelledBytes {
		r.fail(syntax.ErrTooLarge)
	}
	return length
}
