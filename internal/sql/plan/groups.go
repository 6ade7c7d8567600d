package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// estimated reports whether an expression depends on the estimates.
func (p *planner) estimated(e *syntax.Expr) bool {
	return e.Any(func(part *syntax.Expr) bool {
		if p.layer != nil {
			return part.Op == syntax.Column && slices.Contains(p.estimates, part.Name) || part.ReportsBound()
		}
		return part.Aggregate() || part.ReportsBound()
	})
}

// key returns the index of a key, adding it if need be. An expression over the
// GROUP BY keys seldom splits a group, so making it a key is how the scan computes it.
func (p *planner) key(e *syntax.Expr) int {
	if p.layer == nil && !p.overGroups(e) {
		p.refuse("%s is not one of the GROUP BY expressions", e.Brief())
	}
	t := p.typeOf(e)
	switch {
	case t.Native():
	case t.Spelled():
		e, t = syntax.New(syntax.Cast, string(duck.Varchar), e), duck.Varchar
	default:
		p.refuse("%s is a group key of type %s", e.Brief(), t)
	}
	i := slices.IndexFunc(p.Keys, func(key Key) bool { return key.Expr.Equal(e) })
	if i < 0 {
		i = len(p.Keys)
		p.Keys = append(p.Keys, Key{e, t})
	}
	return i
}

// overGroups reports whether an expression reads columns only through GROUP BY keys.
func (p *planner) overGroups(e *syntax.Expr) bool {
	if slices.ContainsFunc(p.block.GroupBy, e.Equal) {
		return true
	}
	return e.Op != syntax.Column && !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !p.overGroups(arg) })
}

// splits reports whether an expression over the GROUP BY keys can differ within a group.
func (p *planner) splits(e *syntax.Expr) bool {
	return e.TellsZerosApart(func(part *syntax.Expr) bool {
		return slices.ContainsFunc(p.block.GroupBy, part.Equal) && p.typeOf(part).Floating()
	})
}

func (p *planner) outputs() {
	for i, column := range p.columns {
		p.Steps.Outputs = append(p.Steps.Outputs, p.output(column, p.block.Items[i], p.tolerances[i]))
	}
}

func (p *planner) output(column duck.Column, e *syntax.Expr, tolerance *syntax.Tolerance) finish.Output {
	output := finish.Output{Column: column}
	switch {
	case p.estimated(e):
		output.Formula, output.Tolerance = finish.Typed(p.formula(e), column.Type), tolerance
		if tolerance == nil && p.layer == nil && slices.ContainsFunc(block.Parts([]**syntax.Expr{&e}, (*syntax.Expr).Aggregate), extreme) {
			output.Tolerance = &syntax.Tolerance{Absolute: math.Inf(1)} // so that it is read until it is proven
		}
		if !column.Type.Numeric() {
			p.refuse("%s is not a number, so it has no bounds", e.Brief())
		}
	case e.Constant():
		value := p.evaluate(e)
		output.Known = func(*finish.Row) any { return value }
	default:
		key := p.key(e)
		output.Known = func(r *finish.Row) any { return r.Key[key] }
		if len(p.block.OrderBy) == 0 {
			p.KeyColumns = append(p.KeyColumns, len(p.Steps.Outputs))
		}
	}
	return output
}

func extreme(aggregate *syntax.Expr) bool {
	call, _ := aggregate.Unfiltered()
	return Aggregate{Func: functions[call.Name]}.Extreme()
}

// having moves conditions on the keys alone into the filter, and keeps the rest.
func (p *planner) having() {
	var conditions []finish.Condition
	for _, e := range p.block.Having {
		if len(p.block.GroupBy) > 0 && !p.estimated(e) && p.overGroups(e) && !p.splits(e) {
			p.Filter = append(p.Filter, e)
		} else {
			conditions = append(conditions, p.condition(e, p.slackOf))
		}
	}
	if len(conditions) > 0 {
		p.Steps.Having = finish.Combine(false, conditions...)
	}
}

// slackOf is the slack of a cut on an expression: the tolerance of the output that
// shows it, else the query's, else none. What no output shows has no peak.
func (p *planner) slackOf(e *syntax.Expr) finish.Slack {
	if i := slices.IndexFunc(p.block.Items, e.Equal); i >= 0 && p.tolerances[i] != nil {
		return finish.Slack{Tolerance: *p.tolerances[i], Output: i}
	}
	if p.Tolerance != nil {
		return finish.Slack{Tolerance: p.Tolerance.Given(0)}
	}
	return finish.Slack{}
}

func (p *planner) order() {
	for _, order := range p.block.OrderBy {
		e := order.Expr
		term := finish.Term{Descending: order.Descending, NullsFirst: order.NullsFirst}
		switch {
		case p.estimated(e):
			term.Formula, term.Slack = p.formula(e), p.slackOf(e)
			if len(p.Steps.Order) == 0 {
				p.sortsBy = e
			}
		case e.Constant():
			continue
		case !p.typeOf(e).Native() && p.typeOf(e) != duck.UUID: // which sorts as its text does
			p.refuse("it sorts by %s, of type %s", e.Brief(), p.typeOf(e))
		default:
			term.Key = p.key(e)
		}
		p.Steps.Order = append(p.Steps.Order, term)
	}
	for i := range p.Keys {
		p.Steps.Order = append(p.Steps.Order, finish.Term{Key: i})
	}
	p.Steps.Limit, p.Steps.Offset = p.count(p.block.Limit, finish.NoLimit), p.count(p.block.Offset, 0)
}

// count evaluates a LIMIT or an OFFSET.
func (p *planner) count(e *syntax.Expr, absent int) int {
	if e == nil {
		return absent
	}
	if e.Op != syntax.Number || strings.ContainsAny(e.Name, ".eE") {
		e = syntax.New(syntax.Cast, string(duck.BigInt), e)
	}
	n, whole := p.evaluate(e).(int64)
	if !whole {
		return absent
	}
	if n < 0 {
		p.refuse("LIMIT or OFFSET is negative")
	}
	return int(min(n, finish.NoLimit))
}
