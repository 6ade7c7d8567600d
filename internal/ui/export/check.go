package export

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// Checked gives a verified answer with its check as more columns, to be written as text. Each estimated column
// gets NAME_exact, NAME_error, which is the estimate less that, and NAME_in_bounds. The last is in_exact_answer.
func Checked(a *ballpark.Answer) *ballpark.Answer {
	v, wide := a.Verification, *a
	if v == nil {
		return a
	}
	wide.Columns, wide.Rows, wide.Bounds = slices.Clone(a.Columns), slices.Clone(a.Rows), slices.Clone(a.Bounds)
	wide.Verification = nil
	fresh := namer(a.Columns)
	add := func(name string, t duck.Type, value func(r int) any) {
		wide.Columns = append(wide.Columns, ballpark.Column{Name: fresh(name), Type: string(t)})
		for r := range wide.Rows {
			wide.Rows[r] = append(slices.Clip(wide.Rows[r]), value(r))
			wide.Bounds[r] = append(slices.Clip(wide.Bounds[r]), nil)
		}
	}
	for c, column := range a.Columns {
		if !estimated(a, c) {
			continue
		}
		add(column.Name+"_exact", duck.Type(column.Type), func(r int) any {
			if v.Truth[r] == nil {
				return nil
			}
			return v.Truth[r][c]
		})
		add(column.Name+"_error", duck.Double, func(r int) any {
			if miss := render.Miss(a, r, c); !math.IsNaN(miss) {
				return miss
			}
			return nil
		})
		add(column.Name+"_in_bounds", duck.Boolean, func(r int) any {
			if _, known, outside := render.Truth(a, r, c); known {
				return !outside
			}
			return nil
		})
	}
	add("in_exact_answer", duck.Boolean, func(r int) any { return !slices.Contains(v.Extra, r) })
	return &wide
}
