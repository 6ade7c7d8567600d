// Package summarize answers SUMMARIZE within an error.
//
// DuckDB's own reads every value of every column. Here each figure comes from the cheapest place that has it:
//
//	count, null_percentage, min, max    exact, and for a table from its files' footers
//	avg, std, q25, q50, q75             ordinary estimates, which share the statement's risk; for times, from a census
//	approx_unique                       exact for a column of few values, from its census; otherwise only bounds
//
// Each estimate is a query of its own, so one that the samples cannot settle runs exactly without the others.
package summarize

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// The places of the figures in a row of the answer.
const (
	nameAt = iota
	typeAt
	minAt
	maxAt
	uniqueAt
	avgAt
	stdAt
	quartilesAt
	countAt = iota + 2
	nullsAt
	width
)

// A Summary is a result, and what more there is to say of it.
type Summary struct {
	*exec.Result
	// Uncounted names the columns whose distinct values have only bounds.
	Uncounted []string
	// TimeShare is the error of a date or a time, as a share of its column's range. It is 0 if none is estimated.
	TimeShare float64
}

// A cell is one figure.
type cell struct {
	// sql gives it, and is blank for NULL.
	sql    string
	bounds *interval.Interval
}

// A column is one row of the answer in the making.
type column struct {
	duck.Column
	cells [width]cell
	// present counts its values that are not NULL.
	present int64
	// counted and bounded say that it has that, and its extremes.
	counted, bounded bool
	// first and last are the least and the greatest of a date or a time, in seconds since 1970.
	first, last float64
}

func (c *column) sql() string { return duck.Name(c.Name) }

// set gives a cell a value of some type.
func (c *column) set(at int, value any, t duck.Type) {
	if text := duck.Castable(value); text != nil {
		c.cells[at].sql = "CAST(" + duck.Text(*text) + " AS " + string(t) + ")"
	}
}

// A job is one SUMMARIZE.
type job struct {
	executor  *exec.Executor
	statement exec.Statement
	// relation is SQL for a FROM with the rows, and table is set if they are just a table's.
	relation string
	table    home.Table
	columns  []*column
	rows     int64
	samples  []string // that the estimates have read
	summary  Summary
}

// Run answers a SUMMARIZE that has one error for all its columns, over a sampled table.
// For any other statement, its summary and its error are both nil.
func Run(ctx context.Context, executor *exec.Executor, s exec.Statement) (*Summary, error) {
	clauses, tokens := s.Query.Clauses, s.Query.Tokens()
	if len(tokens) < 2 || !tokens[0].Is("summarize") || s.Query.Explain || !clauses.Approximate() ||
		len(clauses.Errors) != 1 || clauses.Errors[0].Column.Text != "" || clauses.Preserves != nil {
		return nil, nil
	}
	j := &job{executor: executor, statement: s}
	j.summary.Result = &exec.Result{Estimate: &refine.Estimate{Exact: true, Met: true}}
	columns, estimable := j.open(ctx, tokens[1:])
	if !estimable {
		return nil, ctx.Err()
	}
	j.summary.Columns = columns
	for _, step := range []func(context.Context) error{j.readFooters, j.readFacts, j.countValues, j.estimate, j.summarizeOthers, j.finish} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &j.summary, nil
}

// open finds the relation and its columns, and gives those of the answer. DuckDB's own run reports any mistake.
func (j *job) open(ctx context.Context, tokens []syntax.Token) (answer []duck.Column, estimable bool) {
	start, _ := tokens[0].Span()
	subject := j.statement.Query.SQL[start:]
	if !tokens[0].Is("select", "from", "with", "table", "values", "(") {
		subject = "FROM " + subject
	}
	j.relation = "(" + subject + "\n)"
	counting, err := j.query("SELECT count(*) FROM " + j.relation)
	if err != nil || !j.executor.Estimable(ctx, exec.Statement{Query: counting, Risk: j.statement.Risk, Began: j.statement.Began}) {
		return nil, false
	}
	exposed, err := j.executor.Tables.Expose(ctx, j.statement.Query, false)
	if err != nil || !exposed.Home.Embedded() {
		return nil, false
	}
	j.summary.Tables = home.Snapshots(exposed.Tables)
	if len(tokens) == 1 && len(exposed.Tables) == 1 {
		j.table = exposed.Tables[0]
	}
	columns, err := j.executor.Engine.Describe(ctx, "FROM "+j.relation)
	if err != nil {
		return nil, false
	}
	for _, c := range columns {
		j.columns = append(j.columns, &column{Column: c})
	}
	answer, err = j.executor.Engine.Describe(ctx, "SUMMARIZE SELECT 1")
	return answer, err == nil && len(answer) == width
}

// query reads some SQL, and gives it the statement's clauses.
func (j *job) query(sql string) (*syntax.Query, error) {
	statement, err := syntax.Read(sql)
	q, _ := statement.(*syntax.Query)
	if err == nil {
		q.Clauses = j.statement.Query.Clauses
		q.Clauses.IgnoreBelow = 0
	}
	return q, err
}

// exactly runs a query on the files.
func (j *job) exactly(ctx context.Context, sql string) ([][]any, error) {
	q, err := j.query(sql)
	if err != nil {
		return nil, err
	}
	result, err := j.executor.Verify(ctx, q)
	if err != nil {
		return nil, unplaced(err)
	}
	return result.Estimate.Rows, nil
}

// those lists the columns whose type passes a test.
func (j *job) those(test func(duck.Type) bool) []*column {
	return slices.DeleteFunc(slices.Clone(j.columns), func(c *column) bool { return !test(c.Type) })
}

// each is a select list with some items for each column, in which ? stands for its name.
func each(columns []*column, items string) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = strings.ReplaceAll(items, "?", c.sql())
	}
	return strings.Join(list, ", ")
}

// finish has DuckDB write every figure, as its own SUMMARIZE would.
func (j *job) finish(ctx context.Context) error {
	e := j.summary.Estimate
	rows := make([]string, len(j.columns))
	for r, c := range j.columns {
		c.set(nameAt, c.Name, duck.Varchar)
		c.set(typeAt, string(c.Type), duck.Varchar)
		c.set(countAt, j.rows, duck.BigInt)
		if j.rows > 0 {
			c.cells[nullsAt].sql = fmt.Sprintf("(1 - %d::DOUBLE / %d) * 100", c.present, j.rows)
		}
		items, bounds := make([]string, width), make([]*interval.Interval, width)
		for at, figure := range c.cells {
			if figure.sql == "" {
				figure.sql = "NULL"
			}
			items[at], bounds[at] = fmt.Sprintf("CAST(%s AS %s)", figure.sql, j.summary.Columns[at].Type), figure.bounds
			e.Exact = e.Exact && figure.bounds == nil
		}
		rows[r], e.Bounds = "("+strings.Join(items, ", ")+")", append(e.Bounds, bounds)
	}
	slices.Sort(j.samples)
	e.Sample = strings.Join(slices.Compact(j.samples), " and ")
	var err error
	e.Rows, err = j.executor.Engine.Rows(ctx, "VALUES "+strings.Join(rows, ", "))
	return err
}
