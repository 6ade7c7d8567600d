package exec

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
)

// The rungs that give cells, as an answer names them.
const (
	summaryRung = "summary"
	cacheRung   = "column cache"
)

// A supply is where the cells of one part come from: a summary, or else the column cache.
type supply struct {
	part    *plan.Part
	reading *summary.Reading
	program *cached.Program
	// head is set if it has only the groups of one.
	head *catalog.Head
	// subqueries has the supplies of those that the program joins.
	subqueries map[*join.Join]supplies
}

// supplies has one for each part of a reduction.
type supplies []supply

// flat includes those of the subqueries.
func (all supplies) flat() (flat supplies) {
	for _, s := range all {
		flat = append(flat, s)
		for _, inner := range s.subqueries {
			flat = append(flat, inner.flat()...)
		}
	}
	return flat
}

// rows is about how many it reads.
func (s supply) rows() int64 {
	if s.reading != nil {
		return s.reading.Rows
	}
	return s.program.Rows()
}

func (all supplies) summarised() bool {
	return slices.ContainsFunc(all.flat(), func(s supply) bool { return s.reading != nil })
}

func (all supplies) rungs() string {
	var rungs []string
	if all.summarised() {
		rungs = append(rungs, summaryRung)
	}
	if slices.ContainsFunc(all, func(s supply) bool { return s.reading == nil }) {
		rungs = append(rungs, cacheRung)
	}
	return strings.Join(rungs, " and ")
}

// A reach says which rungs a search for cells may use.
type reach int

const (
	noRungs    reach = iota
	quickRungs       // summaries, and the cache where it can skip nearly every row
	bothRungs
)

// supplies finds one for each part, or gives nil.
func (x *execution) supplies(ctx context.Context, r *plan.Reduction, within reach) (all supplies) {
	for _, part := range r.Parts {
		s, found := x.fromSummary(ctx, part)
		if !found || x.summariesFail {
			s, found = x.fromCache(ctx, part, within)
		}
		if !found {
			return nil
		}
		all = append(all, s)
	}
	return all
}

func (x *execution) fromSummary(ctx context.Context, part *plan.Part) (_ supply, found bool) {
	for _, head := range x.headsOf(ctx, part) {
		if reading := x.summaryOf(ctx, part.Pass.Within(head)); reading != nil {
			return supply{part: part, reading: reading, head: head}, true
		}
	}
	reading := x.summaryOf(ctx, part.Pass)
	return supply{part: part, reading: reading}, reading != nil
}

func (x *execution) fromCache(ctx context.Context, part *plan.Part, within reach) (s supply, found bool) {
	s = supply{part: part, subqueries: map[*join.Join]supplies{}}
	// A head spares the work for each group, but a pass that it turns out not to serve is wasted.
	if heads := x.headsOf(ctx, part); heads != nil && !x.inline && !x.executor.collector.knows(x.subject(beyondHeads)) {
		s.head, s.program = heads[0], x.programOf(ctx, part.Pass.Within(heads[0]))
	}
	if s.program == nil {
		s.head, s.program = nil, x.programOf(ctx, part.Pass)
	}
	found = s.program != nil && (within != quickRungs || x.quick(s))
	for j, subquery := range part.Subqueries {
		s.subqueries[j] = x.supplies(ctx, subquery, within)
		found = found && s.subqueries[j] != nil
	}
	return s, found
}

// quick reports whether a supply costs no more than a look at the samples.
func (x *execution) quick(s supply) bool {
	return s.reading != nil || x.costs.Skips(s.rows(), s.part.Pass.Table)
}

// atHand gives the whole query's supplies, or nil if cells cannot answer it now.
func (x *execution) atHand(ctx context.Context) supplies {
	if whole := x.reduce(ctx); whole != nil {
		return x.supplies(ctx, whole, bothRungs)
	}
	return nil
}

func (x *execution) summaryOf(ctx context.Context, pass *cells.Pass) *summary.Reading {
	samples, err := x.samplesOf(pass.Table)
	if err != nil {
		return nil
	}
	reading, _ := summary.Find(ctx, samples.Library(), pass, x.statement.Began)
	return reading
}

// programOf gives the cache's program for a pass, if all that it needs is cached and it is worth running.
func (x *execution) programOf(ctx context.Context, pass *cells.Pass) *cached.Program {
	if x.executor.Columns == nil || x.executor.collector.knows(x.crowding()) {
		return nil
	}
	program, err := x.executor.Columns.Prepare(ctx, pass)
	if err != nil {
		return nil
	}
	if program.Missing() {
		x.uncached = append(x.uncached, pass)
		return nil
	}
	return program
}

// crowding is the subject for knowing that the statement has too many cells. Those of its open groups alone may be far fewer.
func (x *execution) crowding() string {
	if x.finishing {
		return x.subject(tooManyOpenCells)
	}
	return x.subject(tooManyCells)
}

// crowded reports whether a pass of up to so many cells is not worth taking, going by a glance at the samples.
func (x *execution) crowded(ctx context.Context, pass *cells.Pass, most int64, repeats bool) bool {
	tooMany := func(cells int64) bool {
		if repeats {
			cells *= repeatCost
		}
		return x.costs.Crowded(cells, pass.Table)
	}
	if !x.costs.Noticeable(pass.Table) || !tooMany(most) {
		return false
	}
	samples, err := x.samplesOf(pass.Table)
	if err != nil {
		return false
	}
	expected, err := summary.Cells(ctx, x.executor.Engine, pass, samples.Glance())
	if err != nil || !tooMany(expected) {
		return false
	}
	x.executor.collector.learn(x.crowding())
	return true
}

// A gathering is the cells that some supplies have given, until it is released.
type gathering struct {
	x    *execution
	held []*cached.Result
}

func (g *gathering) release() {
	for _, found := range g.held {
		found.Release()
	}
}

// gather gives the cells of each supply.
func (g *gathering) gather(ctx context.Context, all supplies) (relations []cells.Relation, err error) {
	if err := g.x.unaltered(all); err != nil { // rows that are streamed cannot be taken back
		return nil, err
	}
	for _, s := range all {
		relation, err := g.cellsOf(ctx, s)
		if err == nil && s.head != nil {
			err = g.x.checkHead(ctx, s, relation)
		}
		if err != nil {
			return nil, err
		}
		relations = append(relations, relation)
	}
	return relations, nil
}

func (g *gathering) cellsOf(ctx context.Context, s supply) (cells.Relation, error) {
	x := g.x
	if s.reading != nil {
		x.work.RowsRead += s.reading.Rows
		return cells.Relation{SQL: s.reading.Relation}, nil
	}
	for j, inner := range s.subqueries {
		relations, err := g.gather(ctx, inner)
		if err != nil {
			return cells.Relation{}, err
		}
		j.Cells = s.part.Subqueries[j].Exact(relations, nil).SQL
		defer func() { j.Cells = "" }()
	}
	s.program.Crowded = func(pass *cells.Pass, most int64) bool { return x.crowded(ctx, pass, most, s.part.Repeats()) }
	found, err := s.program.Run(ctx)
	if errors.Is(err, cached.ErrMissing) {
		x.uncached = append(x.uncached, s.part.Pass)
	}
	if err != nil {
		return cells.Relation{}, err
	}
	g.held = append(g.held, found)
	x.work.RowsRead += found.Examined
	if x.costs.Crowded(found.Cells, s.part.Pass.Table) {
		x.executor.collector.learn(x.crowding())
	}
	return cells.Relation{SQL: found.Relation, Sparse: found.Passed <= 8*found.Cells}, nil
}

// unaltered gives any damage to the summaries, or to the copies of text files.
func (x *execution) unaltered(all supplies) error {
	err := copiesUnaltered(home.Snapshots(x.tables))
	for _, s := range all.flat() {
		if s.reading != nil {
			err = errors.Join(err, s.reading.Unaltered())
		}
	}
	return err
}
