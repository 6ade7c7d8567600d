package plan

import (
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// Range bounds a numeric expression over rows whose numeric columns lie in the
// given ranges, which are keyed by quoted name. It is unbounded where arithmetic
// cannot tell.
func Range(e *syntax.Expr, columns []duck.Column, ranges ...map[string][2]float64) interval.Interval {
	r := ranger{columns: columns, ranges: ranges}
	if e.Op != syntax.Column {
		// DuckDB may compute in another precision than we do here.
		r.rounding = 1e-15
		if e.Any(func(part *syntax.Expr) bool { return r.typeOf(part) == duck.Float }) {
			r.rounding = 1e-6
		}
	}
	return r.of(e)
}

type ranger struct {
	columns  []duck.Column
	ranges   []map[string][2]float64
	rounding float64
}

// typeOf is the type of a column or a cast, and blank for anything else.
func (r *ranger) typeOf(e *syntax.Expr) duck.Type {
	switch e.Op {
	case syntax.Column:
		column, _ := catalog.FindColumn(r.columns, e.Name)
		return column.Type
	case syntax.Cast, syntax.TryCast:
		return duck.Type(e.Name)
	default:
		return ""
	}
}

var truth = interval.Of(0, 1).OrNull(true)

func (r *ranger) of(e *syntax.Expr) interval.Interval {
	switch t := r.typeOf(e); {
	case t == duck.Boolean:
		return truth
	case e.Op == syntax.Column && t.Numeric():
		for _, ranges := range r.ranges {
			if ends, present := ranges[e.String()]; present {
				return interval.Of(ends[0], ends[1]).OrNull(true).Widened(r.rounding)
			}
		}
		return interval.Null
	case t.Numeric():
		cast, _ := castTo(t)
		return cast(r.of(e.Args[0]), interval.Null).OrNull(true)
	}

	switch e.Op {
	case syntax.Number:
		if n, err := strconv.ParseInt(e.Name, 10, 24); err == nil {
			return interval.Point(float64(n))
		}
		if x, err := strconv.ParseFloat(e.Name, 64); err == nil {
			return interval.Point(x).Widened(r.rounding)
		}
	case syntax.Keyword:
		if e.Equal(syntax.Null) {
			return interval.Null
		}
		return truth
	case syntax.Compare, syntax.And, syntax.Or, syntax.Not, syntax.IsNull, syntax.In, syntax.Between:
		return truth
	case syntax.Case:
		hull := r.of(e.Args[len(e.Args)-1])
		for i := 1; i < len(e.Args); i += 2 {
			hull = interval.Hull(hull, r.of(e.Args[i]))
		}
		return hull
	case syntax.Call:
		return r.call(e)
	}
	return interval.Anything
}

func (r *ranger) call(e *syntax.Expr) interval.Interval {
	switch {
	case e.Name == "if" && len(e.Args) == 3:
		return interval.Hull(r.of(e.Args[1]), r.of(e.Args[2]))
	case e.Name == "//" && len(e.Args) == 2: // it rounds toward zero, or not at all
		return interval.Hull(interval.Divide(r.of(e.Args[0]), r.of(e.Args[1])), interval.Point(0)).Widened(r.rounding)
	case e.Name == "%" && len(e.Args) == 2:
		dividend, divisor := r.of(e.Args[0]), r.of(e.Args[1])
		if dividend.Finite() && divisor.Smallest() > 0 {
			return interval.Of(max(min(dividend.Lo, 0), -divisor.Largest()), min(max(dividend.Hi, 0), divisor.Largest())).OrNull(true)
		}
	}
	function, known := interval.Function(e.Name, len(e.Args))
	if !known {
		return interval.Anything
	}
	result := r.of(e.Args[0])
	if len(e.Args) == 1 {
		result = function(result, interval.Null)
	}
	for _, arg := range e.Args[1:] {
		result = function(result, r.of(arg))
	}
	if !result.Finite() {
		return interval.Anything
	}
	return result.Widened(r.rounding)
}
