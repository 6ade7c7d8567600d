// Package join widens the rows of a sampled table with columns of other relations.
//
// Every join is a left join, and an inner one also filters on its Match column. So
// where a join's key is unique, each of its columns is just a function of the
// sampled row, and can be cached, counted and bounded like a column of the table.
//
// A joined column's name ends in its join's tag, which digests the other side's
// files and the condition. Whatever is kept under that name is thereby tied to one
// version of the other table, and shared by all the queries that join it alike.
package join

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Join is one relation beside the sampled table.
type Join struct {
	Tag string
	// Rows is a query over Tables for Columns.
	Rows    string
	Tables  catalog.Snapshots
	Columns []duck.Column
	// Match is the column that is true where a row was found, and NULL elsewhere.
	Match *syntax.Expr
	On    []*syntax.Expr
	// Keys are expressions over Columns that On equates with the sampled side.
	Keys []*syntax.Expr
	// Unique says that no two rows have the same Keys. Until it is set, they may.
	Unique bool
	// Derived says that the relation is a subquery rather than a table.
	Derived bool
	// Shared lists the keys by which both sides could be sampled together.
	Shared []Shared
	// Reads lists the columns that it then uses of its table.
	Reads []string
	// Reduced says that the subquery can be answered from cells. While those are at hand, Cells is its query over them.
	Reduced bool
	Cells   string
	// Drawn, if set, is a query for just those rows of the one table that the keys of a step's sample can match.
	Drawn func(catalog.Step) string
}

// A Shared is a column of the sampled table that equals one of the join's only
// table, where the relation's rows for each value come from that table's rows with it.
type Shared struct {
	Own, Other string
	// Joined is the name that Other has among the join's columns.
	Joined string
}

// Label names the join in a message.
func (j *Join) Label() string {
	if len(j.Tables) == 0 {
		return "a list of values"
	}
	return j.Tables[0].Table.Name
}

// Contents is the same for joins whose other sides have the same rows, with columns of the same names.
func (j *Join) Contents() string {
	if j.Derived {
		return j.Tag
	}
	return j.Tables.Version()
}

// Large reports whether the other side is of about the sampled table's size, or more.
func (j *Join) Large(table *catalog.Snapshot) bool { return 2*j.Tables.Rows() > table.Files.Rows() }

// Relation is SQL for all the other side's rows.
func (j *Join) Relation() string {
	if j.Cells != "" {
		return "(" + j.Cells + ")"
	}
	return "(" + j.Tables.Under((*catalog.Snapshot).Whole, j.Rows) + ")"
}

// A List is joins in an order in which each uses only those before it.
type List []*Join

// Columns lists what the joins add.
func (l List) Columns() (columns []duck.Column) {
	for _, j := range l {
		columns = append(columns, j.Columns...)
	}
	return columns
}

// On lists the conditions of all the joins.
func (l List) On() (conditions []*syntax.Expr) {
	for _, j := range l {
		conditions = append(conditions, j.On...)
	}
	return conditions
}

// FansOut reports whether a row may come out as several.
func (l List) FansOut() bool { return slices.ContainsFunc(l, func(j *Join) bool { return !j.Unique }) }

// Drawn reports whether any other side is a sample.
func (l List) Drawn() bool {
	return slices.ContainsFunc(l, func(j *Join) bool { return j.Drawn != nil })
}

// Named lists the joins whose columns some SQL uses.
func (l List) Named(sql string) (named List) {
	for _, j := range l {
		if strings.Contains(sql, j.Tag) {
			named = append(named, j)
		}
	}
	return named
}

// Needed lists the joins whose columns some SQL names, with the joins that their conditions use in turn.
func (l List) Needed(sql string) (needed List) {
	for _, j := range slices.Backward(l) {
		if strings.Contains(sql, j.Tag) {
			sql += syntax.Join(j.On, "")
			needed = append(needed, j)
		}
	}
	slices.Reverse(needed)
	return needed
}

// Rows counts the rows of the tables that are joined.
func (l List) Rows() (rows int64) {
	for _, j := range l {
		rows += j.Tables.Rows()
	}
	return rows
}

// Widen is SQL for a relation with the joins' columns. Its rows lie in the sample of a step.
func (l List) Widen(relation string, step catalog.Step) string {
	if len(l) == 0 {
		return relation
	}
	for _, j := range l {
		other := j.Relation()
		if j.Drawn != nil {
			other = "(" + j.Tables.Under(func(*catalog.Snapshot) string { return j.Drawn(step) }, j.Rows) + ")"
		}
		relation += " LEFT JOIN " + other + " ON " + syntax.Join(append([]*syntax.Expr{syntax.True}, j.On...), " AND ")
	}
	return "(FROM " + relation + ")"
}
