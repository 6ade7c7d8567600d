package resident

import (
	"context"
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A program is a request in terms of vectors.
type program struct {
	inputs []*input
	// accumulated is how many of the inputs are needed once the filter has been applied.
	accumulated int
	bytes       int64 // of the vectors that the inputs hold
	filter      allOf
	keys        *input // with the class, if the source has classes; nil if that leaves nothing
	unit        *input // nil unless the source is keyed
	measures    int
	// A measure is the sum of its leaves, which cover different rows.
	leaves []leaf
	// counter is the leaf that sees every row that passes the filter.
	counter int
	lookups []*lookup
	// known lists the groups that the loaded vectors can hold, by code.
	known []entry
}

// An input is a column's vectors, as far as this query has loaded them.
type input struct {
	column *column
	width  int // its expressions
	// vectors is indexed by page, and then has one for each worker to gather rows in.
	vectors []*vector
}

// A leaf is a value that a measure takes where a condition holds.
type leaf struct {
	measure  int       // -1 for a leaf that only counts rows
	where    predicate // nil for every row
	numbers  *input    // nil for a constant
	constant float64
	binned   bool
	// origins has a number near the values of each code, where sums from zero were blurred. It may be short.
	origins []float64
}

type compiler struct {
	*cursor
	*program
	ctx     context.Context
	columns []duck.Column
	novel   bool // some input has not been wanted before
	// rejoining says that a column of a table read whole has been. A scan in SQL would read that table at every look.
	rejoining bool
	broken    bool
	err       error
}

func (c *cursor) compile(ctx context.Context) (*program, error) {
	p := &program{measures: len(c.Measures)}
	k := &compiler{cursor: c, program: p, ctx: ctx, columns: slices.Concat(c.Source.Columns, c.Source.Joins.Columns())}
	if c.Source.Family != nil {
		for _, name := range c.Source.Family.OwnColumns() {
			k.columns = append(k.columns, duck.Column{Name: name, Type: catalog.OwnTypes[name]})
		}
	}
	kind, keys := codesKind, c.Keys
	if c.Source.Keyed() {
		p.unit = k.input(numbersKind, asNumber(duck.Name(catalog.UnitColumn), duck.Double))
	} else if c.Source.Family != nil {
		keys = append(slices.Clip(keys), syntax.Col(catalog.ClassColumn))
		kind = cellsKind
	}
	if len(keys) > 0 {
		p.keys = k.input(kind, syntax.Join(keys, ", "))
		p.keys.width = len(keys)
	}
	for i, measure := range c.Measures {
		k.measure(i, measure.Expr, nil)
	}
	for i := range p.leaves {
		measure := &c.Measures[p.leaves[i].measure]
		p.leaves[i].binned = measure.Binned
	}
	p.accumulated = len(p.inputs)
	p.filter = k.conjunction(c.Filter)
	p.counter = slices.IndexFunc(p.leaves, func(l leaf) bool { return l.where == nil })
	if p.counter < 0 {
		p.counter = len(p.leaves)
		p.leaves = append(p.leaves, leaf{measure: -1})
	}

	if k.err == nil && (k.broken || k.novel && !k.rejoining && !c.config.Eager) {
		k.err = errDeclined
	}
	return p, k.err
}

func (k *compiler) input(kind kind, sql string) *input {
	id := columnID{duck.ModeOf(k.ctx).String() + k.Source.Name, kind, sql}
	if i := slices.IndexFunc(k.inputs, func(in *input) bool { return in.column.columnID == id }); i >= 0 {
		return k.inputs[i]
	}
	col, familiar := k.cache.column(id)
	k.broken = k.broken || col.broken.Load()
	k.novel = k.novel || !familiar
	k.rejoining = k.rejoining || familiar && k.Source.Joins.Named(sql) != nil && !k.Source.Joins.Drawn()
	k.inputs = append(k.inputs, &input{col, 1, make([]*vector, len(k.pages)+k.config.Threads)})
	return k.inputs[len(k.inputs)-1]
}

// measure adds the leaves of e for the rows where the conditions hold. Splitting
// a CASE keeps the literals of its conditions out of the cached vectors.
func (k *compiler) measure(index int, e *syntax.Expr, conditions []predicate) {
	var where predicate
	if len(conditions) > 0 {
		where = allOf(conditions)
	}
	if branched := e.Branched(); branched != e && branched.Op == syntax.Cast {
		e = branched.Args[0] // 0 and 1 are the same in any type
	} else {
		e = branched
	}
	constant, err := strconv.ParseInt(e.Name, 10, 53)
	switch {
	case e.Equal(syntax.Null):
	case e.Op == syntax.Number && err == nil:
		k.leaves = append(k.leaves, leaf{measure: index, where: where, constant: float64(constant)})
	case e.Op == syntax.Case:
		for i := 0; i+1 < len(e.Args); i += 2 {
			condition := k.condition(e.Args[i])
			k.measure(index, e.Args[i+1], append(slices.Clip(conditions), condition))
			conditions = append(slices.Clip(conditions), except{condition})
		}
		k.measure(index, e.Args[len(e.Args)-1], conditions)
	default:
		k.leaves = append(k.leaves, leaf{measure: index, where: where, numbers: k.input(numbersKind, asNumber(e.String(), duck.Double))})
	}
}

func (k *compiler) conjunction(conditions []*syntax.Expr) allOf {
	all := make(allOf, len(conditions))
	for i, condition := range conditions {
		all[i] = k.condition(condition)
	}
	return all
}

// maxChoices is the longest IN list that is run as so many comparisons.
const maxChoices = 12

// condition compiles a test for being true. NOT is moved inward, since the rows
// where a condition is false are not all those where it is not true.
func (k *compiler) condition(e *syntax.Expr) predicate {
	e = e.Lowered()
	if e.Op == syntax.Case && e.Equal(e.Args[0].NotTrue()) {
		return except{k.condition(e.Args[0])}
	}
	if lookup := k.lookup(e); lookup != nil {
		return lookup
	}
	switch e.Op {
	case syntax.And:
		return k.conjunction(e.Args)
	case syntax.Or:
		return anyOf(k.conjunction(e.Args))
	case syntax.Not:
		if inner := e.Args[0].Negated(); !inner.Equal(e) {
			return k.condition(inner)
		}
	case syntax.In:
		if choices := e.Args[1:]; len(choices) <= maxChoices && !slices.ContainsFunc(choices, func(c *syntax.Expr) bool { return !plainNumber(c) }) {
			some := make(anyOf, len(choices))
			for i, choice := range choices {
				some[i] = k.condition(syntax.New(syntax.Compare, "=", e.Args[0], choice))
			}
			return some
		}
	case syntax.Compare:
		if comparison := k.comparison(e); comparison != nil {
			return comparison
		}
	}
	return flagged{k.input(bitsKind, "CAST("+e.String()+" AS BOOLEAN)")}
}

// ready prepares the program for the vectors loaded so far.
func (p *program) ready(ctx context.Context) error {
	p.known = []entry{{}}
	if p.keys != nil {
		p.known = p.keys.column.dictionary.known()
	}
	for _, lookup := range p.lookups {
		if err := lookup.extend(ctx); err != nil {
			return err
		}
	}
	return nil
}
