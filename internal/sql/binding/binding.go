// Package binding asks DuckDB for the types and values of expressions.
//
// It binds against empty relations, which is far quicker than against files, and
// remembers what it is told: a round trip costs as much as a whole warm query.
package binding

import (
	"context"
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Binder is safe for concurrent use.
type Binder struct {
	engine   *duck.Engine
	shapes   *memo.Cache[string, []duck.Column]
	values   *memo.Cache[string, any]
	literals *memo.Cache[string, *syntax.Expr]
}

// New makes a Binder.
func New(engine *duck.Engine) *Binder {
	const remembered = 4 << 20 // bytes of each kind
	shapes := memo.New(remembered, func(shape string, columns []duck.Column) int {
		bytes := len(shape)
		for _, column := range columns {
			bytes += 32 + len(column.Name) + len(column.Type)
		}
		return bytes
	})
	values := memo.New(remembered, func(sql string, value any) int { return len(sql) + int(duck.Size([][]any{{value}})) })
	literals := memo.New(remembered, func(sql string, e *syntax.Expr) int { return len(sql) + 3*len(e.String()) })
	return &Binder{engine, shapes, values, literals}
}

func remember[T any](cache *memo.Cache[string, T], key string, find func() (T, error)) (T, error) {
	if value, known := cache.Get(key); known {
		return value, nil
	}
	value, err := find()
	if err == nil {
		cache.Add(key, value)
	}
	return value, err
}

// Describe gives the columns of a query. Queries with the same shape must have the same columns.
func (b *Binder) Describe(ctx context.Context, shape string, sql func() string) ([]duck.Column, error) {
	return remember(b.shapes, shape, func() ([]duck.Column, error) { return b.engine.Describe(ctx, sql()) })
}

// TypeOf gives the type of an expression over some columns.
func (b *Binder) TypeOf(ctx context.Context, e *syntax.Expr, columns []duck.Column) (duck.Type, error) {
	if column, found := catalog.FindColumn(columns, e.Name); found && e.Op == syntax.Column {
		return column.Type, nil
	}
	shape, names := e.String(), e.Columns()
	used := []duck.Column{{Name: catalog.RowColumn, Type: duck.BigInt}}
	for _, column := range columns {
		if slices.Contains(names, column.Name) {
			used = append(used, column)
			shape = shape + "\x00" + column.Name + " " + string(column.Type)
		}
	}
	described, err := b.Describe(ctx, shape, func() string { return "SELECT " + e.String() + " FROM (" + catalog.Nothing(used) + ")" })
	if err != nil {
		return "", err
	}
	return described[0].Type, nil
}

// Evaluate gives the value of an expression that reads no column and no clock.
func (b *Binder) Evaluate(ctx context.Context, e *syntax.Expr) (any, error) {
	if n, err := strconv.ParseInt(e.Name, 10, 64); err == nil && e.Op == syntax.Number {
		return n, nil
	}
	return remember(b.values, duck.ModeOf(ctx).String()+e.String(), func() (any, error) {
		result, err := b.engine.Query(ctx, "SELECT "+e.String())
		if err != nil {
			return nil, err
		}
		return result.Rows[0][0], nil
	})
}

// maxLiteralBytes is the longest value that is written into a query, where every expression around it has a copy.
const maxLiteralBytes = 64 << 10

// Literal runs a query of one value, and spells the value as a constant of its type.
func (b *Binder) Literal(ctx context.Context, sql string) (*syntax.Expr, error) {
	rows, err := b.engine.Rows(ctx, "SELECT value::VARCHAR, typeof(value) FROM ("+sql+") AS one(value)")
	if err != nil {
		return nil, err
	}
	spelling, _ := rows[0][1].(string)
	text, present := rows[0][0].(string)
	switch {
	case duck.Type(spelling).Nested():
		return nil, syntax.Unsupportedf("it needs a value of type %s as a constant", spelling)
	case len(text) > maxLiteralBytes:
		return nil, syntax.Unsupportedf("it needs a value of %d bytes as a constant", len(text))
	case !present:
		return syntax.New(syntax.Cast, spelling, syntax.Null), nil
	}
	return syntax.New(syntax.Cast, spelling, syntax.New(syntax.String, text)), nil
}

// Known gives what LiteralOver would, if that needs no run. Otherwise it is nil.
func (b *Binder) Known(ctx context.Context, version, sql string) *syntax.Expr {
	value, _ := b.literals.Get(duck.ModeOf(ctx).String() + version + sql)
	return value
}

// Keep remembers a value for Known, unless it is nil.
func (b *Binder) Keep(ctx context.Context, version, sql string, value *syntax.Expr) {
	if value != nil {
		b.literals.Add(duck.ModeOf(ctx).String()+version+sql, value)
	}
}

// LiteralOver is Literal for a query over files, which runs once for each version of them.
func (b *Binder) LiteralOver(ctx context.Context, version, sql string) (*syntax.Expr, error) {
	return remember(b.literals, duck.ModeOf(ctx).String()+version+sql, func() (*syntax.Expr, error) {
		return b.Literal(ctx, sql)
	})
}
