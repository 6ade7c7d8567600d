package exec

import (
	"cmp"
	"context"
	"errors"

	"github.com/dustin/go-humanize"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Verify answers a query from its files alone, as it is written, however long that takes.
func (e *Executor) Verify(ctx context.Context, q *syntax.Query) (*Result, error) {
	defer e.collector.yield()()
	x := e.begin(Statement{Query: q})
	x.clauses.Preserves = nil
	return x.fromFiles(ctx, plan.Exact{SQL: q.SQL})
}

// withScalars runs the exact node of each scalar subquery, once for each version of its tables.
func (x *execution) withScalars(ctx context.Context, p *plan.Plan) (*plan.Plan, error) {
	for len(p.Scalars) > 0 {
		values, err := x.scalars(ctx, p.Bound, p.Scalars, true)
		if err != nil {
			return nil, err
		}
		if p, err = p.With(values); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// scalars gives the values of some. Unless it may run them on the files, one that has not been run and has no cells is nil.
func (x *execution) scalars(ctx context.Context, bound plan.Bound, scalars []*plan.Scalar, run bool) (values []*syntax.Expr, err error) {
	ctx, cancel := until(ctx, x.deadline())
	defer cancel()
	for _, scalar := range scalars {
		version, sql := scalar.Tables.Version(), scalar.Tables.Under((*catalog.Snapshot).Whole, scalar.SQL)
		value := x.executor.Binder.Known(ctx, version, sql)
		if value == nil {
			value = x.scalarFromCells(ctx, bound, scalar)
			x.executor.Binder.Keep(ctx, version, sql, value)
		}
		if value == nil && run {
			x.tracef("exact scalar")
			if value, err = x.executor.Binder.LiteralOver(ctx, version, sql); err != nil {
				return nil, err
			}
		}
		values = append(values, value)
	}
	return values, nil
}

// scalarFromCells is nil if no cells give the value.
func (x *execution) scalarFromCells(ctx context.Context, bound plan.Bound, scalar *plan.Scalar) (value *syntax.Expr) {
	r, err := bound.ReduceScalar(scalar)
	if err != nil || r.Scalars != nil || !x.executor.Tables.Embedded(scalar.Tables) {
		return nil
	}
	x.scalarParts = append(x.scalarParts, r.AllParts()...)
	rungs := x.withCells(ctx, r, func(sql string) (err error) {
		value, err = x.executor.Binder.Literal(ctx, "SELECT ("+sql+")")
		return err
	})
	if rungs == "" {
		return nil
	}
	x.tracef("scalar from cells: %s", rungs)
	return value
}

// exactInTime answers exactly within any time limit, from cells or else from the files.
func (x *execution) exactInTime(ctx context.Context) (*Result, error) {
	if !x.clauses.Exact {
		var cancel func()
		ctx, cancel = until(ctx, x.deadline())
		defer cancel()
	}
	if result, err := x.fromCells(ctx, bothRungs); result != nil || err != nil {
		return result, err
	}
	if x.keepOwnPass(ctx) {
		if result, err := x.fromCells(ctx, quickRungs); result != nil || err != nil {
			return result, err
		}
	}
	if x.plan != nil {
		return x.fromFiles(ctx, x.plan.Exact())
	}
	return x.fromFiles(ctx, plan.Exact{SQL: x.statement.Query.SQL})
}

// fromFiles is the exact node. It runs at the tables' home, over the files as they are now.
func (x *execution) fromFiles(ctx context.Context, node plan.Exact) (*Result, error) {
	return x.exact(ctx, node, func(ctx context.Context, sql string) (*duck.Result, catalog.Snapshots, error) {
		rows, read, err := x.runExactly(ctx, sql, false)
		x.work.RowsRead += read.Rows()
		return rows, read, err
	})
}

// A runner gives the rows of some SQL, and the tables that they stand for.
type runner func(ctx context.Context, sql string) (*duck.Result, catalog.Snapshots, error)

// exact runs a whole query, and applies its PRESERVE clauses.
func (x *execution) exact(ctx context.Context, node plan.Exact, run runner) (*Result, error) {
	_, gated := duck.ResultLimit(ctx)
	if !gated {
		ctx = duck.WithResultLimit(ctx, x.executor.ResultBytes)
	}
	rows, read, err := run(ctx, node.SQL)
	if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Offset >= 0 {
		failure.Offset -= node.Shift
	}
	switch {
	case errors.Is(err, duck.ErrNotQuery):
		return nil, fault.New(fault.Query, syntax.ReadOnly)
	case errors.Is(err, duck.ErrTooLarge) && !gated:
		return nil, fault.New(fault.Limit, "the result is larger than the limit of %s for one that is held in memory; aggregate it or add a LIMIT, "+
			"or on local tables stream it: `ballpark query` does with no time limit, PRESERVE or chart", humanize.IBytes(uint64(x.executor.ResultBytes)))
	case err != nil:
		return nil, err
	}
	if _, err := plan.Tolerances(rows.Columns, x.clauses); err != nil {
		return nil, err
	}
	result := x.scanned(rows)
	result.Tables = read
	if x.clauses.Preserves != nil {
		if err := x.rankExactly(result, node.Peeks); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// scanned is the result that some exact rows give.
func (x *execution) scanned(rows *duck.Result) *Result {
	result := &Result{Columns: rows.Columns, Batch: rows.Batch, Scanned: true, Offset: x.handed, Work: x.work}
	result.Estimate = &refine.Estimate{Rows: rows.Rows, Exact: true, Met: true}
	if x.plan != nil {
		result.Measures = x.plan.Measures()
	}
	return result
}

// runExactly tries again if a file, a column or a snapshot may have gone since they were last listed.
func (x *execution) runExactly(ctx context.Context, sql string, recheck bool) (*duck.Result, catalog.Snapshots, error) {
	exposed, err := x.executor.Tables.Expose(ctx, x.statement.Query, recheck)
	if exposed == nil {
		return nil, nil, err
	}
	// Rows that are streamed cannot be taken back, so the copies are also checked first.
	if err == nil {
		err = copiesUnaltered(home.Snapshots(exposed.Tables))
	}
	var rows *duck.Result
	var read catalog.Snapshots
	if err == nil {
		rows, read, err = exposed.Home.Run(ctx, x.request(sql, exposed.Tables))
		err = cmp.Or(copiesUnaltered(read), exposed.Explain(err))
	}
	if !recheck && x.handed == 0 && exposed.Home.Outdated(err) {
		return x.runExactly(ctx, sql, true)
	}
	return rows, read, err
}

// request streams, unless something must be done to the rows as a whole.
func (x *execution) request(sql string, mentioned []home.Table) home.Exact {
	request := home.Exact{SQL: sql, Query: x.statement.Query, Mentioned: mentioned, PartBytes: x.statement.PartBytes}
	if x.statement.Part != nil && x.clauses.Preserves == nil && x.clauses.TimeLimit == 0 {
		request.Part = func(rows *duck.Result) error {
			part := x.scanned(rows)
			x.handed += rows.Len()
			return x.statement.Part(part)
		}
	}
	return request
}

// copiesUnaltered gives the first damage to the converted text files of some tables.
func copiesUnaltered(tables catalog.Snapshots) error {
	for _, t := range tables {
		if err := t.Copies().Unaltered(); err != nil {
			return err
		}
	}
	return nil
}
