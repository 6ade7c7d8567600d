package plan

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// Whatever a subquery makes of a key's rows is bounded by a few totals of them: their number, and the sums
// and values of some measures. A bound is an expression over those, in which a total is a call of its
// name on the measure.
const sumTotal, valueTotal = "ballpark:sum", "ballpark:value"

var (
	keyRows = syntax.Col(catalog.KeyRows)
	// unbounded has no range.
	unbounded = syntax.New(syntax.Call, "ballpark:unbounded", keyRows)
	// within lists the aggregates and window functions whose value lies among those of their argument.
	within = []string{"min", "max", "avg", "mean", "median", "quantile", "quantile_cont", "quantile_disc", "arg_min", "arg_max"}
)

// boundOf restates an item of a block over the local, by the totals that bound it.
func (l *local) boundOf(item *syntax.Expr) *syntax.Expr {
	return item.Rewrite(func(e *syntax.Expr) *syntax.Expr {
		function, _ := e.Unfiltered()
		switch gathers, args := e.Aggregate() || e.Op == syntax.Window, e.Arguments(); {
		case e.Op == syntax.Column:
			return l.total(valueTotal, e)
		case !gathers:
			return nil
		case e.Op == syntax.Call && (e.Name == "count_star" || e.Name == "count" && len(args) == 0): // a group has a row
			return syntax.New(syntax.Call, "greatest", keyRows, syntax.One)
		case slices.Contains([]string{"count", "count_star", "count_if", "countif", "row_number", "rank", "dense_rank"}, function.Name):
			return keyRows
		case len(args) == 0 || args[0].Op == syntax.Distinct:
			return unbounded
		case function.Name == "sum":
			return l.total(sumTotal, args[0])
		case slices.Contains(within, function.Name):
			return l.total(valueTotal, args[0])
		default:
			return unbounded
		}
	})
}

// total bounds the sum or the value of an expression over the local's rows.
func (l *local) total(kind string, e *syntax.Expr) *syntax.Expr {
	value := e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		switch {
		case part.Aggregate():
			return l.boundOf(part)
		case part.Op != syntax.Column:
			return nil
		case l.definitions[part.Name] == nil:
			return unbounded
		case l.bounds == nil:
			return syntax.New(syntax.Call, valueTotal, l.definitions[part.Name])
		default:
			return l.bounds[part.Name]
		}
	})
	switch ofTable := l.bounds == nil && !value.Any(unbounded.Equal) && !e.Any((*syntax.Expr).Aggregate); {
	case ofTable && e.Op != syntax.Case: // a CASE is bounded by its branches, whatever the literals of its conditions
		return syntax.New(syntax.Call, kind, e.Renamed(l.definitions))
	case ofTable && kind == sumTotal && len(e.Args) == 3 && (e.Args[2].Equal(syntax.Null) || e.Args[2].Equal(syntax.Zero)) && !e.Args[1].Constant():
		return l.total(kind, e.Args[1])
	case kind == sumTotal:
		return syntax.New(syntax.Call, "*", keyRows, value)
	default:
		return value
	}
}

// Totals lists the measures whose totals bound an expression over the subquery's columns. counts says that any total does.
func (k *PerKey) Totals(e *syntax.Expr) (measures []*syntax.Expr, counts bool) {
	var visit func(*syntax.Expr)
	visit = func(part *syntax.Expr) {
		counts = counts || part.Op == syntax.Column
		if part.Op == syntax.Call && (part.Name == sumTotal || part.Name == valueTotal) {
			measures, counts = append(measures, part.Args[0]), true
			return
		}
		for i, arg := range part.Args {
			if part.Op != syntax.Case || i%2 == 1 || i == len(part.Args)-1 {
				visit(arg)
			}
		}
	}
	visit(e.Renamed(k.local.bounds))
	return measures, counts
}

// Range bounds an expression over the subquery's columns, for keys whose totals lie in some ranges.
// Those are named as a catalog.Panel names them.
func (k *PerKey) Range(e *syntax.Expr, totals map[string][2]float64) interval.Interval {
	if _, counts := k.Totals(e); !counts {
		return Range(e, nil)
	}
	columns := []duck.Column{{Name: catalog.KeyRows, Type: duck.Double}}
	bound := e.Renamed(k.local.bounds).Rewrite(func(part *syntax.Expr) *syntax.Expr {
		name, isTotal := map[string]func(string) string{sumTotal: catalog.KeySum, valueTotal: catalog.KeyValue}[part.Name]
		if !isTotal || part.Op != syntax.Call {
			return nil
		}
		columns = append(columns, duck.Column{Name: name(part.Args[0].String()), Type: duck.Double})
		return syntax.Col(columns[len(columns)-1].Name)
	})
	return Range(bound, columns, totals).Widened(1e-6) // it may be computed in a FLOAT
}

// Joined reports whether the subquery joins other rows to the table's, so that the number of those bounds nothing.
func (k *PerKey) Joined() bool { return k.local.joined }
