package ballpark

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Verification compares an estimated answer with the exact one.
type Verification struct {
	// Truth parallels the answer's rows. A row that a HAVING or LIMIT keeps out of the exact
	// answer has its group's true values, or nil if its columns do not tell which group that is.
	Truth [][]any
	// Errors parallels the answer's rows, with each estimate's real error as a share
	// of the true value, or under OF MAX of the largest true magnitude in its column.
	// It has NaN where there is no estimate or no true value.
	Errors [][]float64
	// Absolute parallels Errors. It marks those that say more as an amount than as a
	// share: the error that was allowed is an amount, or the true value is 0.
	Absolute [][]bool
	// Worst is the greatest of the errors.
	Worst float64
	// Outside counts the true values that are outside their bounds.
	Outside int
	// Missing counts the rows of the exact answer that the estimate lacks, and
	// Extra lists the rows of the estimate that the exact answer lacks.
	Missing int
	Extra   []int
	// Misordered says that the rows are sorted by an estimate, and the true values sort them otherwise.
	Misordered bool
	// Elapsed is how long the exact query took.
	Elapsed time.Duration

	columns []Column
}

// Verify also runs the exact query, and sets the answer's Verification.
func Verify() QueryOption { return func(o *queryOptions) { o.verify = true } }

// VerifyAnswer runs only the exact query, and gives a copy of an earlier estimate of the same statement
// with its Verification set. That may be one that was stopped early. The clock is as it was then.
// It fails if a table or a view has changed since.
func VerifyAnswer(earlier *Answer) QueryOption { return func(o *queryOptions) { o.earlier = earlier } }

// MarshalJSON writes values as an Answer does, and null for NaN.
func (v *Verification) MarshalJSON() ([]byte, error) {
	errors := make([][]*float64, len(v.Errors))
	for r, row := range v.Errors {
		for _, x := range row {
			errors[r] = append(errors[r], finite(x))
		}
	}
	return json.Marshal(map[string]any{
		"truth": jsonRows(v.columns, v.Truth), "errors": errors, "worst_error": finite(v.Worst),
		"outside_bounds": v.Outside, "missing_rows": v.Missing, "extra_rows": append([]int{}, v.Extra...),
		"misordered": v.Misordered, "elapsed_ms": float64(v.Elapsed.Microseconds()) / 1000,
	})
}

// An origin is what an answer is of: a query with its views written out, at a moment, on some versions of its tables.
type origin struct {
	sql    string
	moment time.Time
	tables catalog.Snapshots
}

// errChanged refuses to hold an answer to a truth that it was not an estimate of.
func errChanged() error {
	return errorf(CodeQuery, "what the query reads has changed since this answer; run it again")
}

// sameFiles reports whether each of some tables is as it was.
func (o origin) sameFiles(tables catalog.Snapshots) bool {
	for _, then := range o.tables {
		for _, now := range tables {
			if then.Table.Name == now.Table.Name && then.Version() != now.Version() {
				return false
			}
		}
	}
	return true
}

// verifyEarlier answers under VerifyAnswer.
func (q *query) verifyEarlier(ctx context.Context) (_ *Answer, err error) {
	answer := *q.options.earlier
	if answer.Exact || answer.Measures == nil {
		return nil, errorf(CodeArgument, "only an estimate of aggregates can be checked")
	}
	if answer.origin.sql != q.parsed.SQL {
		return nil, errChanged()
	}
	q.parsed, q.text = q.parsed.AsOf(answer.origin.moment), ""
	answer.Notes = slices.Clone(answer.Notes)
	if answer.Verification, err = q.verification(ctx, &answer); err != nil {
		return nil, err
	}
	return &answer, nil
}

func (q *query) verification(ctx context.Context, answer *Answer) (*Verification, error) {
	start := time.Now()
	exact, err := q.db.executor.Verify(ctx, q.parsed)
	if err != nil {
		return nil, err
	}
	if q.options.earlier != nil && !answer.origin.sameFiles(exact.Tables) {
		return nil, errChanged()
	}
	named := make([]duck.Column, len(answer.Columns))
	for c, column := range answer.Columns {
		named[c].Name = column.Name
	}
	tolerances, err := plan.Tolerances(named, q.parsed.Clauses)
	if err != nil {
		return nil, err
	}
	rows := q.session.inZone(exact.Columns, exact.Estimate.Rows)
	v := &Verification{Elapsed: time.Since(start), Truth: pair(answer, rows), columns: answer.Columns}
	for r, truth := range v.Truth {
		if truth == nil {
			v.Extra = append(v.Extra, r)
		}
		v.Errors = append(v.Errors, slices.Repeat([]float64{math.NaN()}, len(answer.Columns)))
		v.Absolute = append(v.Absolute, make([]bool, len(answer.Columns)))
	}
	v.Missing = len(rows) - len(v.Truth) + len(v.Extra)
	if err := q.findExtra(ctx, answer, v); err != nil {
		return nil, err
	}
	for c, tolerance := range tolerances {
		v.compare(answer, c, cmp.Or(tolerance, &syntax.Tolerance{}), peak(rows, c))
		v.Misordered = v.Misordered || q.sortsBy(answer, rows, c) && direction(answer.Rows, c) != direction(v.Truth, c)
	}
	return v, nil
}

// compare judges the estimates of one column, whose largest true magnitude is peak.
func (v *Verification) compare(answer *Answer, c int, allowed *syntax.Tolerance, peak float64) {
	if allowed.OfMax == 0 {
		peak = 0
	}
	for r, truth := range v.Truth {
		bound := answer.Bounds[r][c]
		if truth == nil || bound == nil {
			continue
		}
		x, known := Float(truth[c])
		if !known {
			continue
		}
		if x < bound.Lo || x > bound.Hi {
			v.Outside++
		}
		whole := max(math.Abs(x), peak)
		v.Absolute[r][c] = whole == 0 || allowed.Absolute > max(allowed.Relative*math.Abs(x), allowed.OfMax*peak)
		if estimate, known := Float(answer.Rows[r][c]); known && estimate == x {
			v.Errors[r][c] = 0
		} else if known {
			v.Errors[r][c] = math.Abs(estimate-x) / whole
			v.Worst = max(v.Worst, v.Errors[r][c])
		}
	}
}

// peak is the largest finite magnitude in a column.
func peak(rows [][]any, column int) (largest float64) {
	for _, row := range rows {
		if x, known := Float(row[column]); known && finite(x) != nil {
			largest = max(largest, math.Abs(x))
		}
	}
	return largest
}

// sortsBy reports whether the query puts its rows in the order of an estimated column.
func (q *query) sortsBy(answer *Answer, exact [][]any, c int) bool {
	way, preserves := direction(answer.Rows, c), q.parsed.Clauses.Preserves
	if way == 0 || !slices.Contains(answer.Measures, c) {
		return false
	}
	if q.parsed.Has("order", "by") {
		return direction(exact, c) == way
	}
	return preserves != nil && preserves[0].Kind == syntax.EveryPair && len(answer.Measures) == 1
}

// direction is 1 if the numbers of a column rise and never fall, -1 for the reverse, and otherwise 0.
func direction(rows [][]any, c int) (way int) {
	var numbers []float64
	for _, row := range rows {
		if row == nil {
			continue
		}
		if x, known := Float(row[c]); known {
			numbers = append(numbers, x)
		}
	}
	if slices.IsSorted(numbers) {
		way++
	}
	slices.Reverse(numbers)
	if slices.IsSorted(numbers) {
		way--
	}
	return way
}

// groupOf identifies a row by the columns that are not estimated.
func (a *Answer) groupOf(row []any) string {
	key := slices.Clone(row)
	for _, c := range a.Measures {
		key[c] = nil
	}
	return duck.Identity(key)
}

// byGroup sorts rows into their groups, each in order of size.
func (a *Answer) byGroup(rows [][]any) map[string][][]any {
	groups := map[string][][]any{}
	for _, row := range slices.SortedFunc(slices.Values(rows), bySize) {
		groups[a.groupOf(row)] = append(groups[a.groupOf(row)], row)
	}
	return groups
}

func bySize(a, b []any) int { return slices.CompareFunc(a, b, duck.Compare) }

// pair finds the exact row for each row of an answer, by its group. Where
// groups do not tell rows apart, it pairs them in order of size.
func pair(answer *Answer, exact [][]any) [][]any {
	waiting := answer.byGroup(exact)
	order := make([]int, len(answer.Rows))
	for r := range order {
		order[r] = r
	}
	slices.SortFunc(order, func(a, b int) int { return bySize(answer.Rows[a], answer.Rows[b]) })

	truth := make([][]any, len(answer.Rows))
	for _, r := range order {
		if key := answer.groupOf(answer.Rows[r]); len(waiting[key]) > 0 {
			truth[r] = waiting[key][0]
			waiting[key] = waiting[key][1:]
		}
	}
	return truth
}

// findExtra gives the extra rows their true values, by running the query without its cuts for just their groups.
// If that cannot run, they stay without.
func (q *query) findExtra(ctx context.Context, answer *Answer, v *Verification) error {
	if v.Extra == nil {
		return nil
	}
	statement, _ := syntax.Read(answer.onlyRows(q.parsed.Uncut(), v.Extra))
	uncut, valid := statement.(*syntax.Query)
	if !valid || uncut == nil {
		return nil
	}
	result, err := q.db.executor.Verify(ctx, uncut)
	if err != nil {
		return ctx.Err()
	}
	found := answer.byGroup(q.session.inZone(result.Columns, result.Estimate.Rows))
	for _, r := range v.Extra {
		if rows := found[answer.groupOf(answer.Rows[r])]; len(rows) == 1 {
			v.Truth[r] = rows[0]
		}
	}
	return nil
}

// onlyRows narrows a query that has the answer's columns, so that it keeps the groups of some of the answer's rows.
func (a *Answer) onlyRows(sql string, rows []int) string {
	names, conditions := make([]string, len(a.Columns)), []string{"true"}
	for c, column := range a.Columns {
		names[c] = fmt.Sprint("output", c)
		if slices.Contains(a.Measures, c) {
			continue
		}
		values := make([]string, len(rows))
		for i, r := range rows {
			values[i] = "NULL"
			if text := duck.Castable(a.Rows[r][c]); text != nil {
				values[i] = "CAST(" + duck.Text(*text) + " AS " + column.Type + ")"
			}
		}
		conditions = append(conditions, fmt.Sprintf("(%s IN (%s) OR %[1]s IS NULL)", names[c], strings.Join(values, ", ")))
	}
	return fmt.Sprintf("SELECT * FROM (%s\n) AS uncut(%s) WHERE %s", sql, strings.Join(names, ", "), strings.Join(conditions, " AND "))
}
