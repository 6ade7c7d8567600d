package duck

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/ballpark-sql/ballpark/internal/engine/budget"
)

// A Column is a name and a type.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// A Result is a query's columns and rows. See Type.Native for the Go values.
type Result struct {
	Columns []Column
	Rows    [][]any
	// Batch stands in for Rows under WithArrow. It lies in Go's memory, so it needs no release.
	Batch arrow.RecordBatch
}

// Len counts the result's rows.
func (r *Result) Len() int {
	if r.Batch != nil {
		return int(r.Batch.NumRows())
	}
	return len(r.Rows)
}

// Exec runs statements and drops their results.
func (e *Engine) Exec(ctx context.Context, sql string) error {
	return e.Chunks(ctx, sql, func(Chunk) error { return nil })
}

// ExecWithProgress is Exec, and reports the share done, from 0 to 1, as it runs.
func (e *Engine) ExecWithProgress(ctx context.Context, sql string, report func(done float64)) error {
	_, err := withConn(ctx, e, func(conn capi.Connection) (struct{}, error) {
		finished := make(chan error)
		go func() {
			const track = "SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0;"
			finished <- eachChunk(ctx, conn, track+sql, func(Chunk) error { return nil })
		}()
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case err := <-finished:
				return struct{}{}, err
			case <-tick.C:
				progress := capi.QueryProgress(conn)
				if percent, _, _ := capi.QueryProgressTypeMembers(&progress); percent > 0 && ctx.Err() == nil {
					report(min(1, percent/100))
				}
			}
		}
	})
	return err
}

// Chunks runs sql and hands its result to visit, piece by piece. When ctx has a
// deadline, visit may still be running after Chunks has returned ctx's error.
func (e *Engine) Chunks(ctx context.Context, sql string, visit func(Chunk) error) error {
	_, err := withConn(ctx, e, func(conn capi.Connection) (struct{}, error) {
		return struct{}{}, eachChunk(ctx, conn, sql, visit)
	})
	return err
}

// Rows runs Ballpark's own SQL, whose columns must all have native types. It
// binds the statement once, where Query binds twice.
func (e *Engine) Rows(ctx context.Context, sql string) ([][]any, error) {
	return withConn(ctx, e, func(conn capi.Connection) ([][]any, error) {
		return allRows(ctx, conn, sql)
	})
}

// Describe binds a query without running it and returns its columns.
func (e *Engine) Describe(ctx context.Context, sql string) ([]Column, error) {
	return withConn(ctx, e, func(conn capi.Connection) ([]Column, error) {
		stmt, err := prepare(conn, sql)
		if err != nil {
			return nil, err
		}
		defer capi.DestroyPrepare(&stmt)
		return describe(ctx, conn, stmt, sql)
	})
}

// Query runs one query of any result type. Values of types that are not native
// arrive as DuckDB's own text for them, and nested ones as JSON. The rows stay charged to
// the context's budget.
func (e *Engine) Query(ctx context.Context, sql string) (*Result, error) {
	return withConn(ctx, e, func(conn capi.Connection) (*Result, error) {
		return query(ctx, conn, sql, asNative, func(stmt capi.PreparedStatement, result *Result) error {
			var all collector
			defer func() { result.Rows = all.rows }()
			if limit, limited := ResultLimit(ctx); limited { // streaming has DuckDB stop at the limit too
				return stream(ctx, stmt, all.within(ctx, limit))
			}
			var raw capi.Result
			return drain(ctx, capi.ExecutePrepared(stmt, &raw), &raw, all.within(ctx, math.MaxInt64))
		})
	})
}

// query binds sql under the select list that fit gives for its columns, and has fetch fill in the rows.
func query(
	ctx context.Context, conn capi.Connection, sql string,
	fit func([]Column) (projection string, needed bool), fetch func(capi.PreparedStatement, *Result) error,
) (*Result, error) {
	stmt, err := prepare(conn, sql)
	if err != nil {
		return nil, err
	}
	defer capi.DestroyPrepare(&stmt)
	result := &Result{}
	if result.Columns, err = describe(ctx, conn, stmt, sql); err != nil {
		return nil, err
	} else if err := CheckWidth(len(result.Columns)); err != nil {
		return nil, err
	}
	projection, needed := fit(result.Columns)
	if !needed && !isPivot(stmt) {
		return result, fetch(stmt, result)
	}
	wrapped, err := prepare(conn, "SELECT "+projection+" FROM (\n"+sql+"\n)")
	if err != nil {
		return nil, err
	}
	defer capi.DestroyPrepare(&wrapped)
	err = fetch(wrapped, result)
	markJSON(result)
	return result, err
}

// Parameter writes the n-th parameter. It has a name, since DuckDB loses track of numbers with gaps.
func Parameter(n int) string { return "$p" + strconv.Itoa(n) }

// Parameters binds a query, and gives the type of each Parameter, which is blank if it is
// open or not native. If no type is open it also names the columns.
func (e *Engine) Parameters(ctx context.Context, sql string) (types map[int]Type, names []string, err error) {
	type signature struct {
		types map[int]Type
		names []string
	}
	s, err := withConn(ctx, e, func(conn capi.Connection) (signature, error) {
		s := signature{types: map[int]Type{}}
		stmt, err := prepareOpen(conn, sql)
		if err != nil {
			return s, err
		}
		defer capi.DestroyPrepare(&stmt)
		for i := range capi.NParams(stmt) {
			n, _ := strconv.Atoi(strings.TrimPrefix(capi.ParameterName(stmt, i+1), "p"))
			s.types[n] = ""
			if logical := capi.ParamLogicalType(stmt, i+1); logical.Ptr != nil {
				s.types[n] = typeOf(logical)
				capi.DestroyLogicalType(&logical)
			}
		}
		for i := range capi.PreparedStatementColumnCount(stmt) {
			if capi.PreparedStatementColumnType(stmt, i) == capi.TypeInvalid {
				return signature{types: s.types}, nil
			}
			s.names = append(s.names, capi.PreparedStatementColumnName(stmt, i))
		}
		return s, nil
	})
	return s.types, s.names, err
}

// prepare binds the one query in sql.
func prepare(conn capi.Connection, sql string) (capi.PreparedStatement, error) {
	stmt, err := prepareOpen(conn, sql)
	if err == nil && capi.NParams(stmt) > 0 {
		capi.DestroyPrepare(&stmt)
		err = &Error{Kind: "Binder", Message: "the query has a parameter, and no value for it", Offset: -1}
	}
	return stmt, err
}

// prepareOpen prepares a query that may have parameters.
func prepareOpen(conn capi.Connection, sql string) (capi.PreparedStatement, error) {
	var stmt capi.PreparedStatement
	var err error
	if capi.Prepare(conn, sql, &stmt) == capi.StateError {
		err = newError(capi.PrepareError(stmt))
	} else if kind := capi.PreparedStatementType(stmt); kind != capi.StatementTypeSelect &&
		kind != capi.StatementTypeExplain && !isPivot(stmt) {
		err = ErrNotQuery
	}
	if err != nil {
		capi.DestroyPrepare(&stmt)
	}
	return stmt, err
}

// isPivot reports whether DuckDB has expanded a statement into several, as it
// does a PIVOT whose columns are known only once it runs.
func isPivot(stmt capi.PreparedStatement) bool {
	return capi.PreparedStatementType(stmt) == capi.StatementTypeMulti
}

func describe(ctx context.Context, conn capi.Connection, stmt capi.PreparedStatement, sql string) ([]Column, error) {
	var columns []Column
	spelled := !isPivot(stmt)
	if spelled {
		columns = make([]Column, capi.PreparedStatementColumnCount(stmt))
	}
	for i := range columns {
		logical := capi.PreparedStatementColumnLogicalType(stmt, capi.IdxT(i))
		columns[i] = Column{capi.PreparedStatementColumnName(stmt, capi.IdxT(i)), typeOf(logical)}
		capi.DestroyLogicalType(&logical)
		spelled = spelled && columns[i].Type != ""
	}
	if spelled {
		return columns, nil
	}
	// DESCRIBE spells every type, but it renames a repeated column.
	rows, err := allRows(ctx, conn, "DESCRIBE FROM (\n"+sql+"\n)")
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if i == len(columns) {
			name, _ := row[0].(string)
			columns = append(columns, Column{Name: name})
		}
		spelling, _ := row[1].(string)
		columns[i].Type = Type(spelling)
	}
	return columns, nil
}

// asNative returns a select list that gives every column a native type.
func asNative(columns []Column) (projection string, needed bool) {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = fmt.Sprintf("#%d", i+1)
		if column.Type.Nested() {
			items[i] = "to_json(" + items[i] + ")"
		}
		items[i] = column.Type.AsNative(items[i])
		needed = needed || !column.Type.Native()
	}
	return strings.Join(items, ", "), needed
}

func markJSON(result *Result) {
	for i, column := range result.Columns {
		if !column.Type.Nested() {
			continue
		}
		for _, row := range result.Rows {
			if text, ok := row[i].(string); ok {
				row[i] = JSON(text)
			}
		}
	}
}

// allRows charges its rows only while it collects them, since Ballpark soon digests those of its own SQL.
func allRows(ctx context.Context, conn capi.Connection, sql string) ([][]any, error) {
	var all collector
	err := eachChunk(ctx, conn, sql, all.within(ctx, math.MaxInt64))
	budget.Refund(ctx, all.charged)
	return all.rows, err
}

func eachChunk(ctx context.Context, conn capi.Connection, sql string, visit func(Chunk) error) error {
	var raw capi.Result
	return drain(ctx, capi.Query(conn, sql, &raw), &raw, visit)
}

// drain visits and frees a result that was produced with the given state.
func drain(ctx context.Context, state capi.State, raw *capi.Result, visit func(Chunk) error) error {
	defer capi.DestroyResult(raw)
	if state == capi.StateError {
		return newError(capi.ResultError(raw))
	}
	chunk := Chunk{Columns: make([]Vector, capi.ColumnCount(raw))}
	for i := range chunk.Columns {
		logical := capi.ColumnLogicalType(raw, capi.IdxT(i))
		chunk.Columns[i].layout = layoutOf(logical)
		capi.DestroyLogicalType(&logical)
	}
	for ctx.Err() == nil {
		data := capi.FetchChunk(*raw)
		if data.Ptr == nil {
			if message := capi.ResultError(raw); message != "" {
				return newError(message)
			}
			return nil
		}
		chunk.point(data)
		err := visit(chunk)
		capi.DestroyDataChunk(&data)
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
