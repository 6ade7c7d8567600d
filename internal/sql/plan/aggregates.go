package plan

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Measure is a number for each row, or NULL.
type Measure struct {
	Value  *syntax.Expr
	Filter []*syntax.Expr // it is NULL unless all of these hold
	Role   Role
	// Factors are the measures of which a Product is that.
	Factors [2]int
}

// Expr is the measure as one expression.
func (m Measure) Expr() *syntax.Expr { return syntax.When(m.Value, m.Filter...) }

// A Role is how a measure is summarised.
type Role uint8

// The roles. A unit is the rows that are sampled together.
const (
	Summed  Role = iota // by its moments; a unit's value is its total
	Binned              // by its moments and a count of its values
	Once                // as Summed, but a unit's value is that of any one row
	Product             // as Summed, but it needs no range, and a unit's value is the product of two totals
)

// A Func is a kind of aggregate.
type Func uint8

// The aggregates that are estimated.
const (
	Count Func = iota
	Sum
	Avg
	Tally // a sum that is 0 where it has no values
	Ratio
	Variance // of a population
	SampleVariance
	Quantile
	Min
	Max
)

// An Aggregate is a function of a measure over a group.
type Aggregate struct {
	Func    Func
	Measure int // an index, or AllRows
	// Other is the denominator of a Ratio or the square in a variance, and Cross the product of the two.
	Other, Cross int
	// Counts says that a Ratio's numerator is 0 where it has no values.
	Counts bool
	// Share is the rank of a Quantile, and Name its function.
	Share float64
	Name  string
	// Sketched says that DuckDB only approximates it, so no value is known to be DuckDB's own.
	Sketched bool
}

// AllRows is the measure of count(*).
const AllRows = -1

// CountsRows reports whether the aggregate is count(*).
func (a Aggregate) CountsRows() bool { return a.Func == Count && a.Measure == AllRows }

// Extreme reports whether the aggregate is one that is proven or else unknown.
func (a Aggregate) Extreme() bool { return a.Func == Min || a.Func == Max }

// WithSize is the scan with count(*) among its aggregates, and the index of that.
func (p *Scan) WithSize() (*Scan, int) {
	sized := *p
	sized.Aggregates = slices.Clip(p.Aggregates)
	size := sized.aggregate(Aggregate{Func: Count, Measure: AllRows})
	return &sized, size
}

func (p *Scan) aggregate(a Aggregate) int {
	if !slices.Contains(p.Aggregates, a) {
		p.Aggregates = append(p.Aggregates, a)
	}
	return slices.Index(p.Aggregates, a)
}

func (p *Scan) measure(m Measure) int {
	i := slices.IndexFunc(p.Measures, func(other Measure) bool { return other.Role == m.Role && other.Expr().Equal(m.Expr()) })
	if i < 0 {
		i = len(p.Measures)
		p.Measures = append(p.Measures, m)
	}
	return i
}

var functions = map[string]Func{
	"count_star": Count, "count": Count, "count_if": Sum, "countif": Sum, "sum": Sum, "avg": Avg, "mean": Avg,
	"var_pop": Variance, "stddev_pop": Variance, "var_samp": SampleVariance, "variance": SampleVariance, "stddev": SampleVariance, "stddev_samp": SampleVariance,
	"median": Quantile, "quantile": Quantile, "quantile_cont": Quantile, "quantile_disc": Quantile, "approx_quantile": Quantile,
	"min": Min, "max": Max,
}

// aggregateOf reads an aggregate call, and adds the measures that it needs.
func (p *planner) aggregateOf(e *syntax.Expr) (a Aggregate) {
	call, filter := e.Unfiltered()
	m, arguments := Measure{Value: syntax.One, Filter: filter.Conjuncts()}, 1
	a.Sketched = strings.HasPrefix(call.Name, "approx_")
	if call.Name == "approx_count_distinct" && len(call.Args) == 1 && !call.Has(syntax.Distinct) {
		call = syntax.New(syntax.Call, "count", syntax.New(syntax.Distinct, "", call.Args[0]))
	}
	function, known := functions[call.Name]
	a.Func = function
	if function == Quantile && call.Name != "median" {
		arguments = 2
	}
	if !known || len(call.Args) > arguments || function != Count && call.Has(syntax.Distinct) {
		p.refuse("a sample cannot bound %s", call.Brief())
		return a
	}

	switch {
	case call.Has(syntax.Distinct):
		p.countDistinct(call.Args[0].Args[0], &m)
	case call.Name == "count_if" || call.Name == "countif":
		m.Value = call.Args[0].Indicator()
	case function != Count:
		m.Value = call.Args[0]
		if !p.typeOf(call).Numeric() {
			p.refuse("%s is not a number, so it has no bounds", call.Brief())
		}
	case len(call.Args) == 1 && call.Args[0].Op != syntax.Number:
		m.Filter = append(m.Filter, call.Args[0].Present())
	case len(m.Filter) == 0:
		return Aggregate{Func: Count, Measure: AllRows}
	}
	if function == Quantile {
		m.Role, a.Share = Binned, p.share(call)
		a.Name = call.Name
	}
	a.Measure = p.measure(m)
	if function == Variance || function == SampleVariance {
		a.Other = p.product(a.Measure, a.Measure)
		a.Cross = p.product(a.Measure, a.Other)
	}
	return a
}

func (p *planner) aggregateCall(e *syntax.Expr) finish.Formula {
	a := p.aggregateOf(e)
	if p.err != nil {
		return nil
	}
	call, _ := e.Unfiltered()
	switch f := finish.Aggregate(p.aggregate(a)); {
	case a.Func == Count:
		return finish.Typed(f, duck.BigInt)
	case a.Extreme():
		return finish.Proven(f, p.typeOf(call))
	case strings.HasPrefix(call.Name, "stddev"):
		root, _ := interval.Function("sqrt", 1)
		return finish.Apply(root, f, finish.Constant(nil))
	default:
		return finish.Typed(f, p.typeOf(call))
	}
}

func (p *planner) share(call *syntax.Expr) float64 {
	if len(call.Args) < 2 {
		return 0.5
	}
	share, numeric := duck.ToFloat(p.evaluate(call.Args[1]))
	if !numeric || !(share > 0 && share < 1) {
		p.refuse("a sample cannot bound %s", call.Brief())
	}
	return share
}

// oneQuantile reads quantile(x, shares)[i] as quantile(x, shares[i]). It is nil for any other subscript.
func (p *planner) oneQuantile(e *syntax.Expr) *syntax.Expr {
	call, filter := e.Args[0].Unfiltered()
	if len(e.Args) != 2 || !e.Args[1].Constant() || call.Op != syntax.Call || functions[call.Name] != Quantile || len(call.Args) != 2 {
		return nil
	}
	if !call.Args[1].Constant() || !p.typeOf(call.Args[1]).Nested() {
		return nil
	}
	share := syntax.New(syntax.Index, "", call.Args[1], e.Args[1])
	if p.evaluate(share) == nil { // the list has no such place
		return nil
	}
	one := syntax.New(syntax.Call, call.Name, call.Args[0], share)
	if filter != nil {
		return syntax.New(syntax.Filtered, "", one, filter)
	}
	return one
}

// countDistinct makes a measure count the values of a column, as the units of a sample keyed by it.
func (p *planner) countDistinct(e *syntax.Expr, m *Measure) {
	value, conditions := e.Guarded()
	m.Filter = slices.Concat(m.Filter, conditions, []*syntax.Expr{value.Present()})
	m.Role = Once
	name := value.Name
	if k := p.PerKey; k != nil {
		if value.Op != syntax.Column || !slices.Contains(k.local.keyNames, name) {
			p.refuse("a sample of %s cannot count the values of %s", syntax.Spelled(k.Key), value.Brief())
		} else if k.Single {
			m.Role = Summed
		}
		return
	}
	for _, j := range p.Joins {
		for _, shared := range j.Shared {
			if shared.Joined == name {
				name = shared.Own
			}
		}
	}
	if column, _ := catalog.FindColumn(p.Table.Columns, name); !column.Type.Keyable() || value.Op != syntax.Column {
		p.refuse("a sample counts distinct values only in a column of %s that can be its key, and %s is none", p.Table.Table.Name, value.Brief())
	}
	p.Distinct = name
}

// product adds the product of two measures, with which their moments give those of any mix of them.
func (p *Scan) product(a, b int) int {
	if a == AllRows || b == AllRows {
		return max(a, b)
	}
	x, z := p.Measures[a], p.Measures[b]
	filter := slices.Concat(x.Filter, slices.DeleteFunc(slices.Clone(z.Filter), func(e *syntax.Expr) bool { return slices.ContainsFunc(x.Filter, e.Equal) }))
	return p.measure(Measure{Value: times(x.Value, z.Value), Filter: filter, Role: Product, Factors: [2]int{a, b}})
}

// times multiplies in floating point. It keeps any CASE outermost, where a scanner can split it.
func times(a, b *syntax.Expr) *syntax.Expr {
	if a.Op != syntax.Case && !a.Constant() {
		a, b = b, a
	}
	switch {
	case a.Op == syntax.Case:
		args := slices.Clone(a.Args)
		for i := range args {
			if i%2 == 1 || i == len(args)-1 {
				args[i] = times(args[i], b)
			}
		}
		return syntax.New(syntax.Case, "", args...)
	case a.Equal(syntax.Null) || a.Equal(syntax.Zero):
		return a
	case a.Equal(syntax.One):
		return b
	case b.Op == syntax.Case:
		return times(b, a)
	default:
		return syntax.New(syntax.Call, "*", syntax.New(syntax.Cast, string(duck.Double), a), syntax.New(syntax.Cast, string(duck.Double), b))
	}
}

// PerUnit is the plan for a scan that totals each unit's rows before it takes
// moments. Its aggregates have the same values and places. Only counts, sums, averages and ratios are supported.
func (p *Scan) PerUnit() (_ *Scan, supported bool) {
	units := *p
	units.Measures, units.Aggregates = slices.Clone(p.Measures), slices.Clone(p.Aggregates)
	rows := func(m int) int {
		if m == AllRows {
			return units.measure(Measure{Value: syntax.One})
		}
		return m
	}
	for i := range units.Aggregates {
		switch a := &units.Aggregates[i]; a.Func {
		case Sum:
		case Count:
			a.Measure = rows(a.Measure)
			if units.Measures[a.Measure].Role != Once {
				a.Func = Tally
			}
		case Avg:
			m := units.Measures[a.Measure]
			a.Func, a.Other = Ratio, units.measure(Measure{Value: syntax.One, Filter: append(slices.Clip(m.Filter), m.Value.Present())})
			fallthrough
		case Ratio:
			a.Measure, a.Other = rows(a.Measure), rows(a.Other)
			units.Measures = append(units.Measures, Measure{Value: syntax.Null, Role: Product, Factors: [2]int{a.Measure, a.Other}})
			a.Cross = len(units.Measures) - 1
		default:
			return nil, false
		}
	}
	units.Rankings = slices.Clone(p.Rankings)
	for i, ranked := range units.Rankings {
		units.Rankings[i] = new(*ranked)
		units.Rankings[i].Aggregate = -1
	}
	return &units, true
}
