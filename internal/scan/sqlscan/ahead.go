package sqlscan

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// mostAhead is the rows that take about as long to read as a round trip does.
const mostAhead = 2 << 20

// An ahead is the cursor for a request that scan.Request.ReadsWholeTiers. With the pilot it summarises
// the rest of that tier, and any others that the last such request came to, which spares round trips.
type ahead struct {
	*cursor
	// parts are the pilot and then each tier. The first so many have been fetched.
	parts   []part
	fetched int

	reaches *memo.Cache[string, catalog.Step] // by shape
	shape   string
	likely  catalog.Step
}

type part struct {
	scan.Span
	groups []scan.Group
}

func newAhead(c *cursor, reaches *memo.Cache[string, catalog.Step]) *ahead {
	pilot := c.Source.Family.Pilot
	a := &ahead{cursor: c, reaches: reaches, shape: shapeOf(c.Request), parts: []part{{Span: scan.Span{From: catalog.NoRows, To: pilot}}}}
	for from := pilot; from > c.Source.Family.Deepest; from = a.parts[len(a.parts)-1].To {
		a.parts = append(a.parts, part{Span: scan.Span{From: from, To: c.Source.Family.TierEnd(from - 1)}})
	}
	a.likely = c.Source.Family.TierEnd(pilot)
	if reach, known := reaches.Get(a.shape); known && c.Source.Rows(scan.Span{From: catalog.NoRows, To: reach}) <= mostAhead {
		a.likely = min(a.likely, reach)
	}
	return a
}

// shapeOf is the same for requests that differ only in their constants.
func shapeOf(r *scan.Request) string {
	shape := fmt.Sprint(r.Source.Name, r.Keys)
	for _, condition := range r.Filter {
		shape += fmt.Sprint(condition.Columns())
	}
	for _, measure := range r.Measures {
		shape += fmt.Sprint(measure.Expr.Columns())
	}
	return shape
}

func (a *ahead) Scan(ctx context.Context, look scan.Look) (*scan.Result, error) {
	a.reaches.Add(a.shape, look.To)
	result := &scan.Result{Rows: a.Source.Rows(look.Span)}
	var wanted []int
	for i, p := range a.parts {
		if shared := (scan.Span{From: min(p.From, look.From), To: max(p.To, look.To)}); shared.From <= shared.To || a.Source.Rows(shared) == 0 {
			continue
		} else if shared != p.Span {
			return a.cursor.Scan(ctx, look)
		}
		wanted = append(wanted, i)
	}
	if len(wanted) > 0 && wanted[len(wanted)-1] >= a.fetched {
		if err := a.fetch(ctx, min(look.To, a.likely)); err != nil {
			return nil, err
		}
	}
	isWanted := look.Wanted()
	for _, i := range wanted {
		for _, group := range a.parts[i].groups {
			if isWanted(group.ID) {
				result.Groups = append(result.Groups, group)
			}
		}
	}
	result.Merge()
	return result, nil
}

// fetch fills the parts as far as a step, in one query.
func (a *ahead) fetch(ctx context.Context, to catalog.Step) error {
	literal := func(n int) *syntax.Expr { return syntax.New(syntax.Number, strconv.Itoa(n)) }
	var cases []*syntax.Expr
	end := a.fetched
	for ; end < len(a.parts) && a.parts[end].From > to; end++ {
		cases = append(cases, syntax.New(syntax.Compare, ">=", syntax.Col(catalog.StepColumn), literal(int(a.parts[end].To))), literal(end))
	}
	byPart := *a.Request
	byPart.Keys = append(slices.Clip(a.Keys), syntax.New(syntax.Case, "", append(cases, syntax.Null)...))
	result, err := (&cursor{site: a.site, Request: &byPart}).Scan(ctx, scan.Look{Span: scan.Span{From: a.parts[a.fetched].From, To: a.parts[end-1].To}})
	if err != nil {
		return err
	}
	for _, group := range result.Groups {
		i, _ := group.Key[len(a.Keys)].(int64)
		group.Key = group.Key[:len(a.Keys):len(a.Keys)]
		group.ID = duck.Identity(group.Key)
		a.parts[i].groups = append(a.parts[i].groups, group)
	}
	a.fetched = end
	return nil
}
