package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/rewrite"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const (
	// maxScans is the most that one query is parted into.
	maxScans = 64
	// maxNodes is the most that planning may try, so that it always ends.
	maxNodes = 16 * maxScans
)

// asked is what the user wants of the outermost block. An inner block is asked for its columns alone.
type asked struct {
	columns    []duck.Column
	tolerances []*syntax.Tolerance
	clauses    syntax.Clauses
}

// A tree plans the blocks of one query.
type tree struct {
	ctx      context.Context
	binder   *binding.Binder
	rewriter *rewrite.Rewriter
	embedded func(catalog.Snapshots) bool
	many     func(table *catalog.Snapshot, column string) bool
	// values has those of the scalar subqueries, by their SQL. unknown lists the others, for which NULL stands.
	values       map[string]*syntax.Expr
	unknown      []*Scalar
	scans, nodes int
}

func (t *tree) root(top *asked) (*Node, error) {
	t.scans, t.nodes, t.unknown = 0, 0, nil
	root, err := t.node(t.rewriter.Root, top)
	if err != nil || root.Scan != nil {
		return root, err
	}
	largest := slices.MaxFunc(root.Scans(), func(a, b *Scan) int { return cmp.Compare(a.Table.Files.Rows(), b.Table.Files.Rows()) })
	switch {
	case top.clauses.Preserves != nil:
		return nil, syntax.Unsupported("PRESERVE ranks only the groups of one plain GROUP BY")
	case 4*root.exactRows() > largest.Table.Files.Rows():
		return nil, cmp.Or(root.Layer.whyExact, error(syntax.Unsupported("a part of it reads a large table whole")))
	}
	return root, nil
}

// node plans a block that has some estimate in it.
func (t *tree) node(b *block.Block, ask *asked) (*Node, error) {
	t.nodes++
	if t.nodes > maxNodes {
		return nil, syntax.Unsupported("it has too many parts to plan")
	}
	if !b.Grouped() {
		return t.layer(b, ask)
	}
	if pushed, err := t.rewriter.PushIntoUnion(b); err != nil {
		return nil, err
	} else if pushed != nil {
		return t.layer(pushed, ask)
	}
	center := sampled(b)
	if center == nil {
		if k := t.perKey(b); k != nil {
			if node, err := t.around(func(p *planner) { p.placePerKey(k) }, b, ask); !syntax.IsUnsupported(err) {
				return node, err
			}
		}
		return t.layer(b, ask)
	}
	at := slices.Index(b.From, center)
	node, err := t.around(func(p *planner) { p.joinAll(p.block.From[at]) }, b, ask)
	if (syntax.IsUnsupported(err) || center.Table.Table.Samples == "") && slices.ContainsFunc(b.From, func(r *block.Relation) bool { return r.Table == nil }) {
		if layer, err := t.layer(b, ask); !syntax.IsUnsupported(err) {
			return layer, err
		}
	}
	return node, err
}

// around plans a grouped block as scans of the rows that place gives.
func (t *tree) around(place func(*planner), b *block.Block, ask *asked) (*Node, error) {
	if unfolded, err := t.rewriter.Unfold(b); err != nil {
		return nil, err
	} else if unfolded != nil {
		return t.layer(unfolded, ask)
	}
	t.scans++
	if t.scans > maxScans {
		return nil, syntax.Unsupportedf("it would take more than %d scans", maxScans)
	}
	scan, err := t.scan(b, place, ask)
	if err != nil {
		return nil, err
	}
	return &Node{Scan: scan}, nil
}

// inner plans a block that is inside another.
func (t *tree) inner(b *block.Block, plan func(*block.Block, *asked) (*Node, error)) (*Node, error) {
	columns, err := t.rewriter.Describe(b)
	if err != nil {
		return nil, err
	}
	node, err := plan(b, &asked{columns: columns, tolerances: make([]*syntax.Tolerance, len(columns))})
	if err == nil && node.Scan != nil && node.Scan.Table.Table.Samples == "" {
		return nil, Unsampled(node.Scan.Table)
	}
	return node, err
}

// Unsampled is the reason why a scan of a table without samples is exact.
func Unsampled(table *catalog.Snapshot) error {
	return syntax.Unsupportedf("%s has no samples; a small table needs none", table.Table.Name)
}

// errElsewhere is for an exact part that DuckDB cannot read, to put it together with the estimates.
var errElsewhere error = syntax.Unsupported("a part of it reads a table on the cluster exactly")

// constant gives the value of a scalar subquery, or NULL if that is not yet known.
func (t *tree) constant(scalar *syntax.Expr) (*syntax.Expr, error) {
	b := t.rewriter.Subqueries[scalar.Name]
	tables := t.rewriter.Reads(b)
	if !t.embedded(tables) {
		return syntax.Null, errElsewhere
	}
	sql := "SELECT " + scalar.String()
	if value := t.values[sql]; value != nil {
		return value, nil
	}
	if !slices.ContainsFunc(t.unknown, func(s *Scalar) bool { return s.SQL == sql }) {
		t.unknown = append(t.unknown, &Scalar{SQL: sql, Tables: tables, block: b})
	}
	columns, err := t.rewriter.Describe(b)
	if err != nil {
		return syntax.Null, err
	}
	return syntax.New(syntax.Cast, string(columns[0].Type), syntax.Null), nil
}
