package plan

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// String draws the plan as an indented tree.
func (p *Plan) String() string {
	var out printer
	for _, scalar := range p.Scalars {
		out.line(0, "exact scalar", syntax.Plain(scalar.SQL))
	}
	out.node(0, p.Root)
	return out.String()
}

type printer struct{ strings.Builder }

// line writes a label and a list, unless that is empty.
func (out *printer) line(depth int, label string, items ...string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "%s%s: %s\n", strings.Repeat("  ", depth), label, strings.Join(items, ", "))
	}
}

func each[T any](list []T, spell func(T) string) (texts []string) {
	for _, item := range list {
		texts = append(texts, spell(item))
	}
	return texts
}

func plain(e *syntax.Expr) string { return syntax.Plain(e.String()) }

func (out *printer) node(depth int, n *Node) {
	if n.Scan != nil {
		out.scan(depth, n.Scan)
		return
	}
	out.line(depth, "layer", each(n.Layer.Steps.Outputs, func(o finish.Output) string { return syntax.Plain(o.Name) })...)
	for _, table := range n.Layer.Tables {
		out.line(depth+1, "exact", table.Table.Name)
	}
	out.steps(depth+1, &n.Layer.Steps)
	for _, input := range n.Layer.Inputs {
		for _, branch := range input.Branches {
			out.node(depth+1, branch)
		}
	}
}

func (out *printer) scan(depth int, s *Scan) {
	out.line(depth, "scan", s.Table.Table.Name)
	depth++
	for _, joined := range s.Joins {
		out.line(depth, "join "+joined.Label(), each(joined.On, plain)...)
	}
	out.line(depth, "filter", each(s.Filter, plain)...)
	out.line(depth, "keys", each(s.Keys, func(key Key) string { return plain(key.Expr) })...)
	out.line(depth, "aggregates", each(s.Aggregates, s.Spell)...)
	out.line(depth, "preserve", each(s.Rankings, func(r *Ranking) string { return strings.ToLower(string(r.Kind)) })...)
	out.steps(depth, &s.Steps)
}

func (out *printer) steps(depth int, steps *finish.Steps) {
	var cuts []string
	if steps.Having != nil {
		cuts = append(cuts, "having")
	}
	if steps.Limit != finish.NoLimit {
		cuts = append(cuts, fmt.Sprint("limit ", steps.Limit))
	}
	out.line(depth, "cuts", cuts...)
}

var funcNames = [...]string{
	Count: "count", Sum: "sum", Avg: "avg", Tally: "tally", Ratio: "ratio",
	Variance: "var_pop", SampleVariance: "var_samp", Quantile: "quantile", Min: "min", Max: "max",
}

// Spell writes one of the scan's aggregates for a message.
func (p *Scan) Spell(a Aggregate) string {
	measure := func(m int) string {
		if m == AllRows {
			return "*"
		}
		return plain(p.Measures[m].Expr())
	}
	arguments := measure(a.Measure)
	switch {
	case a.Func == Ratio:
		arguments += ", " + measure(a.Other)
	case a.Func == Quantile:
		arguments += fmt.Sprint(", ", a.Share)
	case a.Measure != AllRows && p.Measures[a.Measure].Role == Once:
		arguments = "distinct " + p.Distinct + ", " + arguments
	}
	return funcNames[a.Func] + "(" + arguments + ")"
}

// Brief spells some keys for a message.
func Brief(keys []Key) string {
	return strings.Join(each(keys, func(key Key) string { return key.Expr.Brief() }), ", ")
}
