package cells

import (
	"fmt"
	"slices"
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

// A Func is an aggregate. But for Distinct, its values for some cells give its value for their union.
type Func string

// The functions. Spread and CoSpread take DOUBLE arguments, and give the state of DuckDB's aggregate of that name.
const (
	Count    Func = "count" // of rows, with no arguments
	Sum      Func = "sum"
	Min      Func = "min"
	Max      Func = "max"
	Spread   Func = "var_pop"
	CoSpread Func = "covar_pop"
	Distinct Func = "count distinct"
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
	// Counted is the native type of what a Distinct counts.
	Counted duck.Type
}

// String is the partial's SQL.
func (p Partial) String() string {
	sql := string(p.Func) + "(" + syntax.Join(p.Args, ", ") + ")"
	if p.Func == Distinct {
		sql = "count(DISTINCT " + p.Args[0].String() + ")"
	}
	if len(p.Filter) > 0 {
		sql += " FILTER (" + syntax.Join(p.Filter, " AND ") + ")"
	}
	if p.Func == Spread || p.Func == CoSpread {
		return "CAST(" + sql + " EXPORT_STATE AS " + string(p.Type) + ")"
	}
	return sql
}

// A Relation is the cells of a pass.
type Relation struct {
	// SQL is for a FROM.
	SQL string
	// Sparse says that the cells are known to have only a few rows each.
	Sparse bool
}

// KeyName names the i-th key among the columns of some cells.
func KeyName(i int) string { return fmt.Sprint("ballpark:key", i) }

// PartialName names the i-th partial there.
func PartialName(i int) string { return fmt.Sprint("ballpark:partial", i) }

// SQL is the query for the pass's cells among the rows of a relation with the table's columns.
// With no keys it has one cell, even of no rows.
func (p *Pass) SQL(relation string) string {
	var items, groups []string
	exprs := slices.Clone(p.Filter)
	for i, key := range p.Keys {
		exprs = append(exprs, key.Expr)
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
	return hashed(sql, exprs)
}

// Names lists the columns of the pass's cells.
func (p *Pass) Names() (names []string) {
	for i := range p.Keys {
		names = append(names, KeyName(i))
	}
	for i := range p.Partials {
		names = append(names, PartialName(i))
	}
	return names
}

// addKey gives the place of a key, which it adds if that is new.
func (p *Pass) addKey(key Key) int {
	if i := slices.IndexFunc(p.Keys, func(other Key) bool { return other.Expr.Equal(key.Expr) }); i >= 0 {
		return i
	}
	p.Keys = append(p.Keys, key)
	return len(p.Keys) - 1
}

// addPartial gives the place of a partial, which it adds if that is new.
func (p *Pass) addPartial(partial Partial) int {
	sql := partial.String()
	if i := slices.IndexFunc(p.Partials, func(other Partial) bool { return other.String() == sql }); i >= 0 {
		return i
	}
	p.Partials = append(p.Partials, partial)
	return len(p.Partials) - 1
}

// Reads lists the table's own columns that the pass uses.
func (p *Pass) Reads() []string {
	used := slices.Concat(p.Filter, p.Joins.On())
	for _, key := range p.Keys {
		used = append(used, key.Expr)
	}
	for _, partial := range p.Partials {
		used = slices.Concat(used, partial.Args, partial.Filter)
	}
	return OwnColumns(p.Table, used)
}

// OwnColumns lists those of a table that some expressions use.
func OwnColumns(table *catalog.Snapshot, used []*syntax.Expr) []string {
	return slices.DeleteFunc(syntax.New(syntax.List, "", used...).Columns(), func(name string) bool {
		_, own := catalog.FindColumn(table.Columns, name)
		return !own
	})
}
