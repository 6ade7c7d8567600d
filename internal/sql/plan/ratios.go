package plan

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// ratio plans a quotient of two sums or counts as one aggregate. They rise and
// fall together from sample to sample, so it needs far fewer rows than dividing
// their bounds would. It is nil for any other expression.
//
//	100.0 * sum(a) / nullif(sum(b), 0)
//	100.0 * ratio(a, b)
func (p *planner) ratio(e *syntax.Expr) finish.Formula {
	if p.layer != nil || e.Op != syntax.Call || e.Name != "/" || len(e.Args) != 2 {
		return nil
	}
	over := e.Args[1]
	// A ratio has bounds only once its denominator is shown not to be zero.
	if over.Op == syntax.Call && over.Name == "nullif" && len(over.Args) == 2 && over.Args[1].Equal(syntax.Zero) {
		over = over.Args[0]
	}
	numerator, factors := total(e.Args[0])
	denominator, divisors := total(over)
	if numerator == nil || denominator == nil || numerator.Equal(denominator) || p.typeOf(e) != duck.Double {
		return nil
	}
	x, z := p.aggregateOf(numerator), p.aggregateOf(denominator)
	if p.err != nil {
		return nil
	}
	f := finish.Aggregate(p.aggregate(Aggregate{Func: Ratio, Measure: x.Measure, Other: z.Measure, Cross: p.product(x.Measure, z.Measure), Counts: x.Func == Count}))
	for _, factor := range factors {
		f = finish.Apply(interval.Multiply, f, p.operand(factor))
	}
	for _, divisor := range divisors {
		f = finish.Apply(interval.Divide, f, p.operand(divisor))
	}
	return f
}

// total reads an expression as a sum or a count, times some literals.
func total(e *syntax.Expr) (aggregate *syntax.Expr, factors []*syntax.Expr) {
	switch call, _ := e.Unfiltered(); {
	case e.Aggregate() && slices.Contains([]string{"sum", "count", "count_star", "count_if", "countif"}, call.Name) && !call.Has(syntax.Distinct):
		return e, nil
	case e.Op == syntax.Cast && e.Name == string(duck.Double):
		return total(e.Args[0])
	case e.Op == syntax.Call && e.Name == "*" && len(e.Args) == 2:
		for side, factor := range e.Args {
			if literal, _ := duck.ToFloat(duck.Decimal(factor.Name)); factor.Op == syntax.Number && literal != 0 {
				aggregate, factors = total(e.Args[1-side])
				return aggregate, append(factors, factor)
			}
		}
	}
	return nil, nil
}
