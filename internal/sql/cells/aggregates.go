package cells

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// aggregate restates one over the cells. Where no formula of partials gives it, its arguments become keys.
func (g *Grouping) aggregate(e *syntax.Expr) *syntax.Expr {
	if formula := g.formula(e); formula != nil {
		return cast(formula(), g.typeOf(e))
	}
	if counted(e) != nil && !g.merges {
		return g.distinct(e)
	}
	function, filter := e.Unfiltered()
	if function.Sequential() {
		g.refuse("%s depends on the order of the rows", e.Brief())
	}
	var args []*syntax.Expr
	for _, arg := range function.Args {
		switch {
		case arg.Constant():
			args = append(args, arg)
		case arg.Op == syntax.Distinct:
			args = append(args, syntax.New(syntax.Distinct, "", g.key(arg.Args[0])))
		default:
			args = append(args, g.key(arg))
		}
	}
	if filter != nil {
		filter = g.key(cast(filter, duck.Boolean))
	}
	function = call(function.Name, args...)
	return cmp.Or(g.tallied(function, filter, g.typeOf(e)), filtered(function, filter))
}

// formula returns what builds an aggregate from partials, or nil if it needs the values themselves.
func (g *Grouping) formula(e *syntax.Expr) func() *syntax.Expr {
	function, condition := e.Unfiltered()
	name, args, filter := function.Name, function.Args, condition.Conjuncts()
	switch {
	case function.Has(syntax.Distinct) || len(args) > 2:
		return nil
	case len(args) == 0 && (name == "count" || name == "count_star"):
		return func() *syntax.Expr { return g.partial(Count, filter) }
	case len(args) == 1:
		return g.ofOne(name, args[0], filter)
	case len(args) == 2:
		return g.ofPair(name, cast(args[0], duck.Double), cast(args[1], duck.Double), where(filter, args[0].Present(), args[1].Present()))
	default:
		return nil
	}
}

func (g *Grouping) ofOne(name string, x *syntax.Expr, filter []*syntax.Expr) func() *syntax.Expr {
	t := g.typeOf(x)
	if t == duck.Boolean && (name == "sum" || name == "count_if" || name == "countif") {
		name, x, t = "sum", cast(x, "INTEGER"), "INTEGER"
	}
	switch {
	case name == "count" && x.Op == syntax.Number:
		return func() *syntax.Expr { return g.partial(Count, filter) }
	case name == "count":
		return func() *syntax.Expr { return g.partial(Count, where(filter, x.Present())) }
	case name == "min" && t.Native(), name == "bool_and" && t == duck.Boolean:
		return func() *syntax.Expr { return g.partial(Min, filter, x) }
	case name == "max" && t.Native(), name == "bool_or" && t == duck.Boolean:
		return func() *syntax.Expr { return g.partial(Max, filter, x) }
	case name == "any_value" && t.Native():
		return func() *syntax.Expr {
			g.doubts = true
			least := g.partial(Min, filter, x)
			return agreed(least, g.partial(Max, filter, x), "a group has several values")
		}
	case !t.Numeric():
		return nil
	case name == "sum":
		return func() *syntax.Expr { return g.partial(Sum, filter, x) }
	case name == "avg" || name == "mean":
		return func() *syntax.Expr { return g.average(x, t, filter) }
	case slices.Contains([]string{"stddev", "stddev_pop", "stddev_samp", "var_pop", "var_samp", "variance", "sem"}, name):
		return func() *syntax.Expr {
			return finalize(g.partial(Spread, filter, cast(x, duck.Double)), name, duck.Double)
		}
	default:
		return nil
	}
}

// averagedAs has the integer types that DuckDB widens before it averages them.
var averagedAs = map[duck.Type]duck.Type{
	"TINYINT": duck.BigInt, "UTINYINT": duck.BigInt, "USMALLINT": duck.BigInt, "UINTEGER": duck.BigInt, "UBIGINT": "HUGEINT",
}

// average has DuckDB divide an exact sum, which it does in more digits than a DOUBLE has.
func (g *Grouping) average(x *syntax.Expr, t duck.Type, filter []*syntax.Expr) *syntax.Expr {
	sum, count := g.partial(Sum, filter, x), g.partial(Count, where(filter, x.Present()))
	if g.typeOf(call("sum", x)).Floating() {
		return call("/", sum, count)
	}
	t = cmp.Or(averagedAs[t], t)
	_, scale, _ := t.Digits()
	unscaled := call("*", call("coalesce", sum, syntax.Zero), syntax.New(syntax.Number, "1"+strings.Repeat("0", scale)))
	return finalize(pack(named("count", cast(count, "UBIGINT")), named("value", cast(unscaled, "HUGEINT"))), "avg", t)
}

// ofPair puts together the state of DuckDB's own aggregate. The filter passes the rows that have both values.
func (g *Grouping) ofPair(name string, y, x *syntax.Expr, filter []*syntax.Expr) func() *syntax.Expr {
	count := func() *syntax.Expr { return named("count", cast(g.partial(Count, filter), "UBIGINT")) }
	spread := func(field string, of *syntax.Expr) *syntax.Expr { return named(field, g.partial(Spread, filter, of)) }
	sum := func(field string, of *syntax.Expr) *syntax.Expr {
		return named(field, call("coalesce", g.partial(Sum, filter, of), syntax.Zero))
	}
	together := func() *syntax.Expr { return g.partial(CoSpread, filter, y, x) }
	corr := func() *syntax.Expr {
		return pack(named("cov_pop", together()), spread("dev_pop_x", x), spread("dev_pop_y", y))
	}
	slope := func() *syntax.Expr { return pack(named("cov_pop", together()), spread("var_pop", x)) }

	states := map[string]func() *syntax.Expr{
		"covar_pop": together, "covar_samp": together, "corr": corr, "regr_slope": slope,
		"regr_avgx": func() *syntax.Expr { return pack(sum("sum", x), count()) },
		"regr_avgy": func() *syntax.Expr { return pack(sum("sum", y), count()) },
		"regr_sxx":  func() *syntax.Expr { return pack(count(), spread("var_pop", x)) },
		"regr_syy":  func() *syntax.Expr { return pack(count(), spread("var_pop", y)) },
		"regr_sxy":  func() *syntax.Expr { return pack(count(), named("cov_pop", together())) },
		"regr_r2": func() *syntax.Expr {
			return pack(named("corr", corr()), spread("var_pop_x", x), spread("var_pop_y", y))
		},
		"regr_intercept": func() *syntax.Expr { return pack(count(), sum("sum_x", x), sum("sum_y", y), named("slope", slope())) },
	}
	switch state := states[name]; {
	case name == "regr_count":
		return func() *syntax.Expr { return g.partial(Count, filter) }
	case state != nil:
		return func() *syntax.Expr { return finalize(state(), name, duck.Double, duck.Double) }
	default:
		return nil
	}
}

// merge is the partial of some cells together, from its column in those that pass a filter, which may be nil.
func (p Partial) merge(column, filter *syntax.Expr) *syntax.Expr {
	switch p.Func {
	case Count:
		return cast(call("coalesce", filtered(call("sum", column), filter), syntax.Zero), p.Type)
	case Spread, CoSpread:
		state := stateOf(column, string(p.Func), slices.Repeat([]duck.Type{duck.Double}, len(p.Args)))
		return cast(filtered(call("combine_aggr", state), filter), p.Type)
	default:
		return cast(filtered(call(string(p.Func), column), filter), p.Type)
	}
}

// agreed is the value of two expressions. Where they differ it fails the query, which then takes another way.
func agreed(a, b *syntax.Expr, otherwise string) *syntax.Expr {
	same := syntax.New(syntax.Compare, "IS NOT DISTINCT FROM", a, b)
	return syntax.New(syntax.Case, "", same, a, call("error", syntax.New(syntax.String, otherwise)))
}

func stateOf(fields *syntax.Expr, function string, arguments []duck.Type) *syntax.Expr {
	var types []*syntax.Expr
	for _, t := range arguments {
		types = append(types, syntax.New(syntax.String, string(t)))
	}
	return call("to_aggregate_state", fields, syntax.New(syntax.String, function), call("list_value", types...))
}

func finalize(fields *syntax.Expr, function string, arguments ...duck.Type) *syntax.Expr {
	return call("finalize", stateOf(fields, function, arguments))
}

func where(filter []*syntax.Expr, more ...*syntax.Expr) []*syntax.Expr {
	return slices.Concat(filter, more)
}

func filtered(aggregate, filter *syntax.Expr) *syntax.Expr {
	if filter == nil {
		return aggregate
	}
	return syntax.New(syntax.Filtered, "", aggregate, filter)
}

func call(name string, args ...*syntax.Expr) *syntax.Expr {
	return syntax.New(syntax.Call, name, args...)
}

func cast(e *syntax.Expr, t duck.Type) *syntax.Expr { return syntax.New(syntax.Cast, string(t), e) }

func named(field string, e *syntax.Expr) *syntax.Expr { return syntax.New(syntax.NamedArg, field, e) }

func pack(fields ...*syntax.Expr) *syntax.Expr { return call("struct_pack", fields...) }
