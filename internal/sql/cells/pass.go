package cells

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Pass is an exact, grouped read of a table. It gives one cell for each value of the keys among
// the rows that pass the filter, with the partials of those rows.
type Pass struct {
	Table *catalog.Snapshot
	// Joins widen each row. Their keys have not been checked to be unique.
	Joins join.List
	// Columns are the table's, and then the joins'.
	Columns []duck.Column
	Filter  []*syntax.Expr
	// Keys have native types.
	Keys     []Key
	Partials []Partial
}

// A Key is an expression that splits rows into cells.
type Key struct {
	Expr *syntax.Expr
	Type duck.Type
}

// A Func is an aggregate whose values for some cells give its value for their union.
type Func string

// The functions. Spread and CoSpread take DOUBLE arguments, and give the state of DuckDB's aggregate of that name.
const (
	Count    Func = "count" // of rows, with no arguments
	Sum      Func = "sum"
	Min      Func = "min"
	Max      Func = "max"
	Spread   Func = "var_pop"
	CoSpread Func = "covar_pop"
)

// The types of Spread and CoSpread. dsquared and co_moment are sums of centred squares and products.
const (
	SpreadType   duck.Type = "STRUCT(count UBIGINT, mean DOUBLE, dsquared DOUBLE)"
	CoSpreadType duck.Type = "STRUCT(count UBIGINT, meanx DOUBLE, meany DOUBLE, co_moment DOUBLE)"
)

// A Partial is one aggregate of the rows of a cell that pass its own filter.
type Partial struct {
	Func   Func
	Args   []*syntax.Expr
	Filter []*syntax.Expr
	// Type is that of its value. Except for those of the spreads, it is native.
	Type duck.Type
}

// String is the partial's SQL.
func (p Partial) String() string {
	sql := string(p.Func) + "(" + syntax.Join(p.Args, ", ") + ")"
	if len(p.Filter) > 0 {
		sql += " FILTER (" + syntax.Join(p.Filter, " AND ") + ")"
	}
	if p.Func == Spread || p.Func == CoSpread {
		return "CAST(" + sql + " EXPORT_STATE AS " + string(p.Type) + ")"
	}
	return sql
}

// KeyName names the i-th key among the columns of some cells.
func KeyName(i int) string { return fmt.Sprint("ballpark:key", i) }

// PartialName names the i-th partial there.
func PartialName(i int) string { return fmt.Sprint("ballpark:partial", i) }

// SQL is the query for the pass's cells among the rows of a relation with the table's columns.
// With no keys it has one cell, even of no rows.
func (p *Pass) SQL(relation string) string {
	var items, groups []string
	for i, key := range p.Keys {
		items = append(items, key.Expr.String()+" AS "+duck.Name(KeyName(i)))
		groups = append(groups, fmt.Sprint(i+1))
	}
	for i, partial := range p.Partials {
		items = append(items, partial.String()+" AS "+duck.Name(PartialName(i)))
	}
	sql := "SELECT " + strings.Join(items, ", ") + " FROM " + p.Joins.Widen(relation, 0)
	if len(p.Filter) > 0 {
		sql += " WHERE " + syntax.Join(p.Filter, " AND ")
	}
	if len(groups) > 0 {
		sql += " GROUP BY " + strings.Join(groups, ", ")
	}
	return sql
}
