package translate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// window translates a window function.
func (t *translation) window(e *syntax.Expr) value {
	args, modifier := e.Arguments(), append(slices.Clone(e.Args[4:]), nil)[0]
	var over []string
	if keys := slices.DeleteFunc(slices.Clone(e.Args[1].Args), (*syntax.Expr).Constant); len(keys) > 0 {
		over = append(over, "PARTITION BY "+join(t.columnValues(keys), ", "))
	}
	var terms []string
	for _, term := range e.Args[2].Args {
		terms = append(terms, t.sorted(t.expr(term.Args[0]), term.Name))
	}
	if terms != nil {
		over = append(over, "ORDER BY "+strings.Join(terms, ", "))
	}

	framed, positional := positionals[e.Name]
	if framed || !positional {
		over = append(over, t.frame(e.Args[3]))
	}
	words := " OVER (" + strings.Join(over, " ") + ")"
	switch {
	case modifier != nil && positional != (modifier == syntax.IgnoreNulls):
		return t.refuse("this form of %s()", e.Name)
	case !positional:
		return t.aggregate(e.Name, args, modifier, words)
	case modifier != nil:
		words = " IGNORE NULLS" + words
	}

	values, typ := t.columnValues(args), duck.BigInt
	switch e.Name {
	case "percent_rank", "cume_dist":
		typ = duck.Double
	case "lag", "lead", "first_value", "last_value", "nth_value":
		typ = values[0].typ
		if len(values) == 3 {
			values[2] = t.cast(values[2], typ)
		}
	}
	return value{sql: e.Name + "(" + join(values, ", ") + ")" + words, typ: typ}
}

// positionals are the window functions that are not aggregates, with true for those that heed their frame.
var positionals = map[string]bool{
	"row_number": false, "rank": false, "dense_rank": false, "percent_rank": false, "cume_dist": false, "ntile": false,
	"lag": false, "lead": false, "first_value": true, "last_value": true, "nth_value": true,
}

func (t *translation) frame(frame *syntax.Expr) string {
	unit, _, _ := strings.Cut(frame.Name, " ")
	ends := make([]string, len(frame.Args))
	for i, end := range frame.Args {
		ends[i] = end.Name
		if len(end.Args) == 0 {
			continue
		}
		amount := t.expr(end.Args[0])
		if amount.typ == intervalType {
			months, days, micros := t.counts(amount.source)
			if months != 0 || micros%microsPerSecond != 0 {
				t.refuse("a window's frame of %s", amount.text)
			}
			amount.sql = "INTERVAL '" + strconv.FormatInt((days*microsPerDay+micros)/microsPerSecond, 10) + "' SECOND"
		}
		ends[i] = amount.sql + " " + end.Name
	}
	return unit + " BETWEEN " + strings.Join(ends, " AND ")
}
