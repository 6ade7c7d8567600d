package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Scan is one grouped scan of a table and the steps that finish it.
type Scan struct {
	Table *catalog.Snapshot
	Joins join.List
	// Columns are the table's, and then the joins'.
	Columns []duck.Column
	// PerKey, if set, gives the rows in place of the table, and Columns are then its own.
	PerKey *PerKey
	// Distinct names the column whose distinct values the aggregates count, if they do.
	Distinct string
	// Filter is the conditions that a row must all pass.
	Filter []*syntax.Expr
	// Keys are the GROUP BY expressions, then other expressions over them that the steps use.
	Keys []Key
	// Splitting, unless zero, says that only so many keys decide the groups, and that a later one could
	// split a group by telling 0 from -0. The plan holds only if none is split.
	Splitting  int
	Measures   []Measure
	Aggregates []Aggregate
	Steps      finish.Steps
	// Tolerance is the error allowed where no column has its own. It is nil for any error.
	Tolerance *syntax.Tolerance
	// Rankings has one for each PRESERVE clause.
	Rankings []*Ranking
	// KeyColumns lists the outputs that are keys, if the query leaves its order open.
	KeyColumns []int
}

// WithTolerances is the scan with other errors allowed: in each output for which one is given, and in general.
func (p *Scan) WithTolerances(outputs []*syntax.Tolerance, general *syntax.Tolerance) *Scan {
	other := *p
	other.Tolerance = general
	other.Steps.Outputs = slices.Clone(p.Steps.Outputs)
	for c, tolerance := range outputs {
		if tolerance != nil {
			other.Steps.Outputs[c].Tolerance = tolerance
		}
	}
	return &other
}

// A Key is an expression of a native type that splits rows into groups.
type Key struct {
	Expr *syntax.Expr
	Type duck.Type
}

// scan plans a grouped block as one scan, to which place gives its rows.
func (t *tree) scan(b *block.Block, place func(*planner), ask *asked) (*Scan, error) {
	p := t.newPlanner(b, ask)
	b = p.block
	if b.Distinct {
		p.refuse("Ballpark does not estimate SELECT DISTINCT")
	}
	p.fixScalars()
	place(p)
	if p.err != nil {
		return nil, p.err
	}
	block.Rewrite(b.Places(), p.inLocalTime)
	p.Filter = b.Where
	for _, e := range b.GroupBy {
		p.key(e)
	}
	grouping := len(p.Keys)
	p.outputs()
	p.having()
	p.order()
	if slices.ContainsFunc(p.Keys[grouping:], func(key Key) bool { return p.splits(key.Expr) }) {
		p.Splitting = grouping
	}
	for _, clause := range ask.clauses.Preserves {
		if p.err == nil {
			p.rank(clause, ask.clauses.IgnoreBelow > 0)
		}
	}
	if len(p.Aggregates) == 0 && len(p.Keys) == 0 {
		p.fail(errNoAggregate)
	}
	if p.PerKey != nil && p.err == nil {
		p.listGroups()
	}
	return &p.Scan, p.err
}

// fixScalars replaces the block's scalar subqueries by constants.
func (p *planner) fixScalars() {
	block.Rewrite(p.block.Places(), func(e *syntax.Expr) (constant *syntax.Expr) {
		if e.Op == syntax.Scalar && p.err == nil {
			constant, p.err = p.constant(e)
		}
		return constant
	})
}

var errNoAggregate error = syntax.Unsupported("it has no aggregate to estimate")

// Tolerances gives the error allowed in each output column, or nil for any error.
func Tolerances(columns []duck.Column, clauses syntax.Clauses) ([]*syntax.Tolerance, error) {
	tolerances := make([]*syntax.Tolerance, len(columns))
	for _, clause := range clauses.Errors {
		if clause.Column.Text == "" {
			for i := range tolerances {
				if tolerances[i] == nil {
					tolerances[i] = &clause.Tolerance
				}
			}
			continue
		}
		i, err := FindOutput(columns, clause.Column)
		if err != nil {
			return nil, err
		}
		tolerances[i] = &clause.Tolerance
	}
	return tolerances, nil
}

var looseSpelling = strings.NewReplacer(" ", "", `"`, "", "count_star()", "count(*)")

// FindOutput finds the output column that a clause names.
func FindOutput(columns []duck.Column, name syntax.ColumnName) (int, error) {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
		if strings.EqualFold(looseSpelling.Replace(column.Name), looseSpelling.Replace(name.Text)) {
			return i, nil
		}
	}
	if n, err := strconv.Atoi(name.Text); err == nil && n >= 1 && n <= len(columns) {
		return n - 1, nil
	}
	return 0, &syntax.Error{Offset: name.Offset, Message: "the query has no output column " + name.Text + "; its columns are " + strings.Join(names, ", ")}
}

// A planner builds one node, and remembers the first reason why it could not.
type planner struct {
	Scan
	*tree
	*asked
	// block is a copy of original, which the planner changes.
	block, original *block.Block
	sortsBy         *syntax.Expr // the first term of ORDER BY, if it is an estimate
	err             error
	// subqueries is set for a reduction. It takes the rows of each joined subquery that reads a large table.
	subqueries map[*join.Join]*block.Block

	// These are set for a layer, whose Scan has only Columns, Keys and Steps.
	layer     *Layer
	estimates []string // the columns that are
	carries   []*syntax.Expr
}

func (t *tree) newPlanner(b *block.Block, ask *asked) *planner {
	p := &planner{tree: t, asked: ask, block: b.Copy(), original: b}
	for _, clause := range ask.clauses.Errors {
		if clause.Column.Text == "" {
			p.Tolerance = &clause.Tolerance
		}
	}
	return p
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *planner) refuse(format string, args ...any) { p.fail(syntax.Unsupportedf(format, args...)) }

func (p *planner) typeOf(e *syntax.Expr) duck.Type { return p.typeIn(e, p.Columns) }

func (p *planner) typeIn(e *syntax.Expr, columns []duck.Column) duck.Type {
	if p.err != nil {
		return duck.Double
	}
	if p.layer != nil && (e.Has(syntax.Scalar) || e.Any((*syntax.Expr).Aggregate) || e.Any((*syntax.Expr).Groups)) { // it binds only in its block
		b := *p.original
		b.Items, b.Distinct = []*syntax.Expr{e}, false
		columns, err := p.rewriter.Describe(&b)
		p.fail(err)
		if err != nil {
			return duck.Double
		}
		return columns[0].Type
	}
	t, err := p.binder.TypeOf(p.ctx, e, columns)
	p.fail(err)
	return t
}

func (p *planner) evaluate(e *syntax.Expr) any {
	if p.err != nil {
		return nil
	}
	value, err := p.binder.Evaluate(p.ctx, e)
	p.fail(err)
	return value
}

// Reads lists the columns of its table that the scan uses.
func (p *Scan) Reads() (names []string) {
	if p.PerKey != nil {
		return p.PerKey.Reads
	}
	used := slices.Concat(p.Filter, p.Joins.On())
	for _, key := range p.Keys {
		used = append(used, key.Expr)
	}
	for _, m := range p.Measures {
		used = append(used, m.Expr())
	}
	return cells.OwnColumns(p.Table, used)
}
