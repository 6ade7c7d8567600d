package plan

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// formula plans a numeric expression over aggregates, keys and constants.
func (p *planner) formula(e *syntax.Expr) finish.Formula {
	switch {
	case p.err != nil:
	case e.ReportsBound():
		return p.report(e)
	case !p.estimated(e):
		return p.operand(e)
	case p.layer != nil && (e.Op == syntax.Column || e.Op == syntax.Window || e.Aggregate()):
		return p.carry(e)
	case e.Aggregate():
		return p.aggregateCall(e)
	case e.Op == syntax.Index:
		if quantile := p.oneQuantile(e); quantile != nil {
			return p.formula(quantile)
		}
	case e.Op == syntax.Case:
		last := len(e.Args) - 1
		f := p.formula(e.Args[last])
		for i := last - 2; i >= 0; i -= 2 {
			// A wrong branch could be wrong by any amount, so the choice gets no slack.
			f = finish.Choose(p.condition(e.Args[i], noSlack), p.formula(e.Args[i+1]), f)
		}
		return f
	case e.Op == syntax.Cast:
		t := p.typeOf(syntax.New(syntax.Cast, e.Name, syntax.Null))
		if cast, known := castTo(t); known {
			return finish.Typed(finish.Apply(cast, p.formula(e.Args[0]), finish.Constant(nil)), t)
		}
	case e.Op == syntax.Call && e.Name == "//" && len(e.Args) == 2:
		return p.strictQuotient(e)
	case e.Op == syntax.Call:
		if ratio := p.ratio(e); ratio != nil {
			return ratio
		}
		if function, known := interval.Function(e.Name, len(e.Args)); known {
			return p.call(e, function)
		}
	}
	p.refuse("bounds cannot be carried through %s", e.Brief())
	return nil
}

// strictQuotient plans //, which truncates a quotient of integers, and fails on zero. A quotient that
// may be infinite is therefore unknown, so that an exact run has the last word.
func (p *planner) strictQuotient(e *syntax.Expr) finish.Formula {
	t := p.typeOfFormula(e)
	truncate, _ := interval.Function("trunc", 1)
	strict := func(a, none interval.Interval) interval.Interval {
		switch {
		case !a.Empty() && !a.Finite():
			return interval.Anything
		case t.Integer():
			return truncate(a, none)
		default:
			return a
		}
	}
	return finish.Typed(finish.Apply(strict, p.formula(syntax.New(syntax.Call, "/", e.Args...)), finish.Constant(nil)), t)
}

// call plans a function of formulas, with bounds that hold what DuckDB computes in the function's own type.
func (p *planner) call(e *syntax.Expr, function interval.Func) finish.Formula {
	f, others := p.formula(e.Args[0]), []finish.Formula{finish.Constant(nil)}
	if len(e.Args) > 1 {
		others = nil
	}
	for _, arg := range e.Args[1:] {
		others = append(others, p.formula(arg))
	}
	t := p.typeOfFormula(e)
	for _, other := range others {
		f = finish.Apply(inType(e.Name, function, t), f, other)
	}
	return finish.Typed(f, t)
}

// The relative error of rounding to a FLOAT or a DOUBLE, with some to spare.
const floatRounding, doubleRounding = 1.2e-7, 4e-16

// inexact lists the functions whose last digits differ from one library to another.
var inexact = []string{"cbrt", "exp", "ln", "log", "log10", "log2", "pow", "power", "^", "**"}

// inType widens a function for how far DuckDB's result of a type may be from ours in float64.
func inType(name string, f interval.Func, t duck.Type) interval.Func {
	var operands, result float64
	switch {
	case t == duck.Float && name != "round":
		operands, result = floatRounding, floatRounding
	case t == duck.Float:
		result = floatRounding
	case t != duck.Double && (name == "+" || name == "-"): // a float64 holds few decimals exactly
		operands = doubleRounding
	case slices.Contains(inexact, name):
		result = 1e-13
	default:
		return f
	}
	return func(a, b interval.Interval) interval.Interval {
		return f(a.Widened(operands), b.Widened(operands)).Widened(result)
	}
}

// typeOfFormula gives the type of an expression that may mix aggregates with keys.
func (p *planner) typeOfFormula(e *syntax.Expr) duck.Type {
	columns := slices.Clip(p.Columns)
	plain := e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		t := duck.Double
		switch {
		case part.ReportsBound():
		case part.Aggregate() || part.Op == syntax.Window || part.Op == syntax.Scalar || part.Groups():
			t = p.typeOf(part)
		default:
			return nil
		}
		standIn := duck.Column{Name: syntax.Tagged(string(t), "value"), Type: t}
		if !slices.Contains(columns, standIn) {
			columns = append(columns, standIn)
		}
		return syntax.Col(standIn.Name)
	})
	return p.typeIn(plain, columns)
}

// compared plans the two sides of a comparison. If one is a FLOAT, DuckDB may round the other to that.
func (p *planner) compared(a, b *syntax.Expr) (finish.Formula, finish.Formula) {
	x, y := p.formula(a), p.formula(b)
	float := func(e *syntax.Expr) bool { return e.Op != syntax.Number && p.typeOfFormula(e) == duck.Float }
	if !float(a) && !float(b) {
		return x, y
	}
	round, _ := castTo(duck.Float)
	return finish.Apply(round, x, finish.Constant(nil)), finish.Apply(round, y, finish.Constant(nil))
}

func noSlack(*syntax.Expr) finish.Slack { return finish.Slack{} }

// castTo is the cast of a number to a numeric type.
func castTo(t duck.Type) (interval.Func, bool) {
	_, scale, exact := t.Digits()
	return func(a, _ interval.Interval) interval.Interval {
		switch {
		case exact:
			return interval.Round(a, interval.Point(float64(scale)))
		case t == duck.Float:
			return a.Widened(floatRounding)
		default:
			return a
		}
	}, t.Numeric()
}

// operand plans a part of a formula that is known exactly.
func (p *planner) operand(e *syntax.Expr) finish.Formula {
	if !e.Constant() {
		if !p.typeOf(e).Numeric() {
			p.refuse("%s is not a number", e.Brief())
		}
		return finish.Key(p.key(e))
	}
	value := p.evaluate(e)
	if _, numeric := duck.ToFloat(value); !numeric && value != nil {
		p.refuse("%s is not a number", e.Brief())
	}
	return finish.Constant(value)
}

var reports = map[string]func(stats.Estimate) float64{
	syntax.LowerBound: finish.LowerBound, syntax.UpperBound: finish.UpperBound,
	syntax.AbsoluteError: finish.AbsoluteError, syntax.RelativeError: finish.RelativeError,
}

// report plans a bound function. Without an argument it covers every estimated output.
func (p *planner) report(e *syntax.Expr) finish.Formula {
	subjects := e.Args
	if len(subjects) == 0 {
		subjects = append(slices.DeleteFunc(slices.Clone(p.block.Items), func(item *syntax.Expr) bool {
			return !p.estimated(item) || item.Any((*syntax.Expr).ReportsBound)
		}), syntax.One)
	}
	formulas := make([]finish.Formula, len(subjects))
	for i, subject := range subjects {
		formulas[i] = p.formula(subject)
	}
	return finish.Report(reports[e.Name], formulas...)
}

// condition plans a test of a group. slack gives the tolerance of a compared expression.
func (p *planner) condition(e *syntax.Expr, slack func(*syntax.Expr) finish.Slack) finish.Condition {
	e = e.Lowered()
	switch {
	case p.err != nil:
	case e.Constant() && !p.estimated(e):
		holds := p.evaluate(syntax.New(syntax.Cast, string(duck.Boolean), e)) == true
		return func(*finish.Row) finish.Decision { return finish.Decision{Holds: holds, Sure: true} }
	case !p.estimated(e):
		return finish.KeyHolds(p.key(syntax.New(syntax.Cast, string(duck.Boolean), e)))
	case e.Op == syntax.And || e.Op == syntax.Or:
		parts := make([]finish.Condition, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = p.condition(arg, slack)
		}
		return finish.Combine(e.Op == syntax.Or, parts...)
	case e.Op == syntax.IsNull:
		return finish.IsNull(p.formula(e.Args[0]), true)
	case e.Op == syntax.Not && e.Args[0].Op == syntax.IsNull:
		return finish.IsNull(p.formula(e.Args[0].Args[0]), false)
	case e.Op == syntax.Not && !e.Args[0].Negated().Equal(e):
		return p.condition(e.Args[0].Negated(), slack)
	case e.Op == syntax.Compare:
		subject, op, cut, constant := e.AgainstConstant()
		if !constant {
			subject, op, cut = e.Args[0], e.Name, e.Args[1]
		}
		left, right := p.compared(subject, cut)
		if condition, known := finish.Compare(left, op, right, slack(subject)); known {
			return condition
		}
	}
	p.refuse("bounds cannot decide %s", e.Brief())
	return nil
}
