package refine

import (
	"context"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/estimator"
	"github.com/ballpark-sql/ballpark/internal/scan"
)

// look reads on. Until the query has some answer it ignores the deadline.
func (r *run) look(ctx context.Context, moves []move) error {
	start := time.Now()
	results, err := r.scan(ctx, moves)
	if err != nil {
		return err
	}
	if r.timed() && r.judged && !r.model.Listed && len(r.groups)+len(results[0][0].Groups) > MaxGroups { // the last look stands
		return &Open{Cause: Crowded, Why: string(access.ManyGroups(r.frame.Plan.Keys, "over", MaxGroups))}
	}
	added := r.rowsAdded(moves)
	r.read += added
	r.pace.perRow = float64(time.Since(start)) / max(1, added)

	from := estimator.Sampled
	if r.looks == 0 {
		from = estimator.Pilot
	}
	r.looks++
	r.frame.Request.Work.Looks++
	for _, m := range moves {
		m.tranche.depth, m.tranche.moved = m.to, true
	}
	for _, g := range r.groups {
		g.Depth = g.tranche.depth
	}
	firstClass := 0
	for i, arm := range r.path.Arms {
		for _, result := range results[i] {
			if err := r.absorb(result, from, firstClass); err != nil {
				r.judged = false
				return err
			}
		}
		firstClass += arm.Family.Source.Classes()
	}
	if r.frame.Uniform() && r.model.Listed && from == estimator.Sampled {
		return r.uniformLook(ctx, moves)
	}
	return nil
}

// scan reads the rows of some moves, and gives the results by arm.
func (r *run) scan(ctx context.Context, moves []move) ([][]*scan.Result, error) {
	inTime := ctx
	if r.timed() && (r.judged || r.options.Answered) {
		var cancel func()
		inTime, cancel = context.WithDeadline(ctx, r.options.Deadline.Add(-2*r.pace.judging))
		defer cancel()
	}
	results := make([][]*scan.Result, len(r.path.Arms))
	for arm := range results {
		for _, look := range r.looksAt(arm, moves) {
			result, err := r.cursors[arm].Scan(inTime, look)
			if err != nil && inTime.Err() != nil && ctx.Err() == nil {
				return nil, late
			} else if err != nil {
				return nil, err
			}
			results[arm] = append(results[arm], result)
			r.passed += result.Passed()
			r.frame.Request.Work.RowsRead += result.Rows
		}
	}
	return results, nil
}

// looksAt is what an arm reads for some moves. Tranches that are single groups
// all move to one depth, and take a look for each depth that they come from.
func (r *run) looksAt(arm int, moves []move) (looks []scan.Look) {
	f := r.path.Arms[arm].Family
	for _, m := range moves {
		span := scan.Span{From: f.Step(m.tranche.depth), To: f.Step(m.to)}
		i := slices.IndexFunc(looks, func(look scan.Look) bool { return !r.byGroup || look.Span == span })
		if i < 0 {
			i = len(looks)
			looks = append(looks, scan.Look{Span: span})
		}
		look := &looks[i]
		look.From, look.To = max(look.From, span.From), min(look.To, span.To)
		for _, id := range m.tranche.strata[arm] {
			look.Strata = append(look.Strata, scan.Stratum{ID: id, Span: span})
		}
		if r.byGroup {
			look.Groups = append(look.Groups, m.tranche.group)
		}
		look.Groups = append(look.Groups, m.tranche.members...)
	}
	if len(looks) == 1 && len(moves) == len(r.tranches) {
		looks[0].Groups = nil
	}
	return looks
}
