package translate

import (
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A gathering is a call of an aggregate, over groups or over a window.
type gathering struct {
	*translation
	name   string
	args   []value
	result duck.Type
	// distinct goes before each argument that is gathered, and over after each call.
	distinct, over string
}

// of writes a call of one of Trino's aggregates.
func (g gathering) of(function string, args ...value) string {
	return function + "(" + g.distinct + join(args, ", ") + ")" + g.over
}

func (g gathering) double(i int) value { return g.cast(g.args[i], duck.Double) }

// aggregates has the rule for each. All pass over a row whose first argument is NULL, which is how FILTER is spelled.
var aggregates = map[string]func(gathering) value{}

func init() {
	define(aggregates, map[string]func(gathering) value{
		"count":                         func(g gathering) value { return g.typed(g.of("count", g.args...), g.result) },
		"approx_count_distinct":         func(g gathering) value { return g.typed(g.of("approx_distinct", g.args...), g.result) },
		"any_value":                     func(g gathering) value { return value{sql: g.of("arbitrary", g.args...), typ: g.args[0].typ} },
		"sum fsum kahan_sum sumkahan":   gathering.sum,
		"count_if countif":              gathering.countIf,
		"avg mean favg":                 gathering.average,
		"min max":                       gathering.extreme,
		"arg_min argmin min_by":         func(g gathering) value { return g.by("min_by") },
		"arg_max argmax max_by":         func(g gathering) value { return g.by("max_by") },
		"bool_and bool_or":              func(g gathering) value { return boolean(g.of(g.name, g.cast(g.args[0], duck.Boolean))) },
		"median quantile_cont":          func(g gathering) value { return g.quantile(true) },
		"quantile quantile_disc":        func(g gathering) value { return g.quantile(false) },
		"approx_quantile":               gathering.approximateQuantile,
		"geomean geometric_mean":        func(g gathering) value { return g.typed(g.of("geometric_mean", g.double(0)), g.result) },
		"covar_pop covar_samp":          func(g gathering) value { return g.typed(g.of(g.name, g.double(0), g.double(1)), g.result) },
		"corr regr_slope":               gathering.correlation,
		"variance var_samp var_pop":     gathering.spread,
		"stddev stddev_samp stddev_pop": gathering.spread,
	})
}

// aggregate translates a call, with any FILTER and the words of any OVER.
func (t *translation) aggregate(name string, args []*syntax.Expr, filter *syntax.Expr, over string) value {
	g := gathering{translation: t, name: name, over: over}
	if len(args) == 0 && (name == "count" || name == "count_star") {
		if filter == nil {
			return value{sql: "count(*)" + over, typ: duck.BigInt}
		}
		g.name, args = "count", []*syntax.Expr{syntax.One}
	}
	if aggregates[g.name] == nil {
		return t.refuse("%s()", name)
	}
	if args[0].Op == syntax.Distinct {
		g.distinct = "DISTINCT "
		args = args[0].Args
	}
	g.args = t.exprs(args)
	g.args[0] = value{sql: t.stored(g.args[0]).sql, typ: g.args[0].typ}
	g.result = t.resultOf(g.name, g.args...)
	if g.result.Nested() && name != "any_value" {
		t.refuse("%s() where it gives a %s", name, g.result)
	}
	if filter != nil {
		g.args[0].sql = "if(" + t.condition(filter) + ", " + g.args[0].sql + ")"
	}
	if t.err != nil {
		return null
	}
	return aggregates[g.name](g)
}

// total is the exact sum of integers or decimals. Trino's sum of BIGINTs would overflow where DuckDB's does not.
func (g gathering) total() string {
	x := g.args[0]
	if x.typ == duck.BigInt || x.typ == "UINTEGER" {
		x = g.as(x.sql, "DECIMAL(19,0)")
	} else if !x.typ.Numeric() {
		x = g.cast(x, "INTEGER")
	}
	return g.of("sum", x)
}

func (g gathering) sum() value {
	if g.result.Floating() {
		return g.typed(g.of("sum", g.double(0)), g.result)
	}
	return g.as(g.total(), g.result)
}

func (g gathering) countIf() value {
	return g.as(g.of("sum", g.cast(g.cast(g.args[0], duck.Boolean), "INTEGER")), g.result)
}

func (g gathering) average() value {
	x := g.args[0]
	switch {
	case g.result != duck.Double:
		return g.refuse("%s() of a value of type %s", g.name, x.typ)
	case x.typ.Numeric() && !x.typ.Floating() && !x.typ.Integer(): // Trino would round to the decimal's own digits
		return value{sql: "(CAST(" + g.total() + " AS DOUBLE) / " + g.of("count", x) + ")", typ: g.result}
	case g.distinct != "" && x.typ == duck.BigInt:
		return value{sql: g.of("avg", x), typ: g.result}
	default:
		return value{sql: g.of("avg", g.double(0)), typ: g.result}
	}
}

// extreme translates min and max. Trino's pass over NaN unless there is nothing else, which suits only min.
func (g gathering) extreme() value {
	x := g.args[0]
	g.distinct = ""
	if g.name == "max" && x.typ.Floating() {
		return g.typed("if("+g.of("bool_or", boolean("is_nan("+x.sql+")"))+", nan(), "+g.of("max", x)+")", x.typ)
	}
	return value{sql: g.of(g.name, x), typ: x.typ}
}

// by translates arg_min and arg_max, which in DuckDB pass over a NULL in either argument.
func (g gathering) by(function string) value {
	x, rank := g.args[0], g.stored(g.args[1])
	template := "if($1 IS NOT NULL, $2)"
	if rank.typ.Floating() {
		template = "if($1 IS NOT NULL AND $2 IS NOT NULL, ROW(is_nan($2), if(is_nan($2), 0, $2)))"
	}
	return value{sql: g.of(function, x, value{sql: g.fill(template, x, rank)}), typ: x.typ}
}

func (g gathering) spread() value { return g.typed(g.of(g.name, g.double(0)), g.result) }

// correlation is NaN, and not NULL, for pairs that do not vary.
func (g gathering) correlation() value {
	y, x := g.double(0), g.double(1)
	pairs := g.of("count", value{sql: g.fill("if($1 IS NOT NULL, $2)", y, x)})
	return g.typed("coalesce("+g.of(g.name, y, x)+", if("+pairs+" > 0, nan()))", g.result)
}

func (g gathering) fraction() value {
	fraction := g.constant(syntax.New(syntax.Number, "0.5"))
	if len(g.args) > 1 {
		fraction = g.args[1]
	}
	if share, err := strconv.ParseFloat(g.fixed(g.name, fraction), 64); err != nil || share < 0 {
		return g.refuse("%s() of the fraction %s", g.name, fraction.text)
	}
	return fraction
}

func (g gathering) approximateQuantile() value {
	if !g.args[0].typ.Numeric() {
		return g.refuse("%s() of a value of type %s", g.name, g.args[0].typ)
	}
	return g.cast(value{sql: g.of("approx_percentile", g.double(0), g.cast(g.fraction(), duck.Double)), typ: duck.Double}, g.result)
}

// quantile is exact, so it sorts each group's values in a worker's memory.
func (g gathering) quantile(continuous bool) value {
	x, fraction, item := g.args[0], g.fraction(), g.newName()
	template := "$1[CAST(greatest(1, cardinality($1) - floor(cardinality($1) - cardinality($1) * $2)) AS BIGINT)]"
	if continuous && x.typ.Temporal() {
		return g.refuse("%s() of a value of type %s", g.name, x.typ)
	} else if continuous && x.typ.Numeric() {
		const place = "((cardinality($1) - 1) * $2)"
		low, high := "$1[CAST(floor("+place+") AS BIGINT) + 1]", "$1[CAST(ceiling("+place+") AS BIGINT) + 1]"
		fraction = g.cast(fraction, duck.Double)
		step := "(" + high + " - " + low + ") * (" + place + " - floor(" + place + "))"
		if _, scale, exact := g.result.Digits(); exact { // DuckDB drops the digits that a decimal lacks
			step = "CAST(truncate(" + low + " * DECIMAL '1" + strings.Repeat("0", scale) + "' + DECIMAL '1" +
				strings.Repeat("0", scale) + "' * " + step + ") AS DECIMAL(38,0)) * DECIMAL '" + unitOf(scale) + "'"
		} else {
			x = g.cast(x, g.result)
			step = low + " + " + step
		}
		template = "if(" + place + " = floor(" + place + "), " + low + ", " + step + ")"
	}
	sorted := value{sql: "array_sort(filter(" + g.of("array_agg", x) + ", " + item + " -> " + item + " IS NOT NULL))"}
	return g.as(g.once([]value{sorted}, func(named []value) string {
		return g.fill("if(cardinality($1) > 0, "+template+")", named[0], fraction)
	}), g.result)
}
