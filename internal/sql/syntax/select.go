package syntax

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Select is a query with its names not yet bound.
type Select struct {
	With []Named
	// A set operation has an Operator, such as UnionAll, and Branches in place of
	// the parts from Distinct to Qualify.
	Operator string
	Branches []*Select

	Distinct   bool
	DistinctOn []*Expr
	Items      []Item
	From       *From // nil without one
	Where      *Expr
	GroupBy    []*Expr
	GroupByAll bool
	// Sets has the indexes in GroupBy of each grouping set, if there are several.
	Sets    [][]int
	Having  *Expr
	Qualify *Expr

	OrderBy []Order
	Limit   *Expr
	Offset  *Expr

	// Subqueries, in the outermost query, has those that any expression names.
	Subqueries map[string]*Select
}

// UnionAll is the one set operation whose branches can be estimated apart.
const UnionAll = "UNION ALL"

// A Named is a table or a subquery, with the names that a query gives it and its first columns.
type Named struct {
	Alias   string
	Columns []string
	Table   string
	// Qualified says that a schema precedes Table, so that it cannot be one of WITH.
	Qualified bool
	Query     *Select
}

// A From is one relation, or a join of two.
type From struct {
	Named
	// Join is INNER, LEFT, RIGHT, FULL, SEMI or ANTI.
	Join        string
	Left, Right *From
	On          *Expr
	Using       []string
	Natural     bool
}

// An Item is one output column, or a Star.
type Item struct {
	Expr  *Expr
	Alias string
	// Replace has what a Star gives in place of the columns with their aliases.
	Replace []Item
}

// An Order is one term of ORDER BY. Its Expr is nil for ALL.
type Order struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// Direction spells how the term sorts.
func (o Order) Direction() string {
	direction, nulls := "ASC", " NULLS LAST"
	if o.Descending {
		direction = "DESC"
	}
	if o.NullsFirst {
		nulls = " NULLS FIRST"
	}
	return direction + nulls
}

// Unsupported is the error for valid SQL that only an exact run can answer. Its
// text completes the sentence "the query ran exactly because".
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// IsUnsupported reports whether an error is or wraps an Unsupported.
func IsUnsupported(err error) bool {
	_, is := errors.AsType[Unsupported](err)
	return is
}

// Unsupportedf formats an Unsupported.
func Unsupportedf(format string, args ...any) error { return Unsupported(fmt.Sprintf(format, args...)) }

const notEstimatedPrefix = "Ballpark does not estimate "

func notEstimated(what string) error { return Unsupported(notEstimatedPrefix + what) }

// Construct names what is not estimated, if that is the reason.
func (u Unsupported) Construct() (what string, named bool) {
	return strings.CutPrefix(string(u), notEstimatedPrefix)
}

func serialize(ctx context.Context, engine *duck.Engine, sql string) (string, error) {
	rows, err := engine.Rows(ctx, "SELECT json_serialize_sql("+duck.Text(sql)+")")
	if err != nil {
		return "", err
	}
	text, _ := rows[0][0].(string)
	return text, nil
}

// Parse has DuckDB parse the query. Any query that a Select cannot hold is
// Unsupported, even a mistaken one: running it gives DuckDB's own message.
func (q *Query) Parse(ctx context.Context, engine *duck.Engine) (*Select, error) {
	return q.parse(ctx, engine, decoder{})
}

// ParseExact is Parse for a query that will not be estimated. It also takes what a
// Select can hold and a plan cannot: full joins, REPLACE, DISTINCT ON, and more of windows.
func (q *Query) ParseExact(ctx context.Context, engine *duck.Engine) (*Select, error) {
	return q.parse(ctx, engine, decoder{exact: true})
}

func (q *Query) parse(ctx context.Context, engine *duck.Engine, d decoder) (*Select, error) {
	serialized, err := serialize(ctx, engine, q.SQL)
	if err != nil {
		return nil, err
	}
	var tree struct{ Statements []struct{ Node queryNode } }
	if json.Unmarshal([]byte(serialized), &tree) != nil || len(tree.Statements) != 1 {
		return nil, notEstimated("this kind of statement")
	}
	s := d.query(&tree.Statements[0].Node)
	s.Subqueries = d.subqueries
	return s, d.err
}
