package census

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/calendar"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Match is a query's keys and filter, restated over a census.
type Match struct {
	Census *catalog.Census
	// Applied is how many of the conditions the census can apply.
	Applied int
	// Whole says that it can apply them all.
	Whole bool

	keys     []*syntax.Expr
	possible []*syntax.Expr // false where no row of the table passes the filter
	certain  []*syntax.Expr // with possible, true where every row does
	splits   []*syntax.Expr // true where a quarter hour has two values of a key
}

// String is equal for matches that have the same candidates.
func (m *Match) String() string {
	return fmt.Sprint(m.Census.File, m.keys, m.possible, m.certain, m.Whole)
}

// Choose returns the match that applies the most conditions, and among those the
// smallest census. It is nil if no census has the keys.
func Choose(censuses []*catalog.Census, keys []plan.Key, filter []*syntax.Expr) (best *Match) {
	for _, c := range censuses {
		m := match(c, keys, filter)
		if m != nil && (best == nil || m.Applied > best.Applied || m.Applied == best.Applied && finer(c, best.Census)) {
			best = m
		}
	}
	return best
}

func finer(a, b *catalog.Census) bool {
	if a.Outline != b.Outline {
		return b.Outline
	}
	return a.Rows < b.Rows
}

func match(c *catalog.Census, keys []plan.Key, filter []*syntax.Expr) *Match {
	m := &Match{Census: c}
	for _, key := range keys {
		restated, ok := m.restate(key.Expr)
		if !ok {
			return nil
		}
		m.keys = append(m.keys, restated)
	}
	for _, condition := range filter {
		if restated, ok := m.restate(condition); ok {
			m.possible = append(m.possible, restated)
		} else if !m.applyToSpan(condition) {
			continue
		}
		m.Applied++
	}
	m.Whole = m.Applied == len(filter) && !c.Outline
	return m
}

// restate writes an expression over the census's columns, if its keys determine it.
func (m *Match) restate(e *syntax.Expr) (*syntax.Expr, bool) {
	ok := true
	var splits []*syntax.Expr
	restated := e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		if i := slices.IndexFunc(m.Census.Keys, func(key duck.Column) bool { return key.Name == part.String() }); i >= 0 {
			if t := m.Census.Keys[i].Type; stored(t) != t {
				return syntax.New(syntax.Cast, string(t), syntax.Col(keyName(i)))
			}
			return syntax.Col(keyName(i))
		}
		if m.Census.Quarters && calendar.SteadyInQuarters(part, m.Census.Spans[0].Name) {
			first, last := withColumn(part, loName(0)), withColumn(part, hiName(0))
			if m.Census.Spans[0].Type != duck.Timestamp {
				splits = append(splits, syntax.New(syntax.Compare, "IS DISTINCT FROM", first, last))
			}
			return first
		}
		ok = ok && part.Op != syntax.Column
		return nil
	})
	ok = ok && !restated.TellsZerosApart(m.floatingKey)
	if ok {
		m.splits = append(m.splits, splits...)
	}
	return restated, ok
}

// floatingKey reports whether e is the column of a floating-point key, which has one row for 0 and -0.
func (m *Match) floatingKey(e *syntax.Expr) bool {
	for i, key := range m.Census.Keys {
		if key.Type.Floating() && e.Op == syntax.Column && e.Name == keyName(i) {
			return true
		}
	}
	return false
}

func withColumn(e *syntax.Expr, name string) *syntax.Expr {
	return e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		if part.Op == syntax.Column {
			return syntax.Col(name)
		}
		return nil
	})
}

// applyToSpan applies a comparison of a column through its least and greatest values.
func (m *Match) applyToSpan(condition *syntax.Expr) bool {
	subject, op, constant, ok := condition.AgainstConstant()
	if !ok || subject.Op != syntax.Column || op == "<>" {
		return false
	}
	i := slices.IndexFunc(m.Census.Spans, func(span duck.Column) bool { return span.Name == subject.Name })
	// Text compared with anything else is converted first, which changes its order.
	if i < 0 || m.Census.Spans[i].Type == duck.Varchar && constant.Op != syntax.String {
		return false
	}
	compare := func(column, op string) *syntax.Expr {
		return syntax.New(syntax.Compare, op, syntax.Col(column), constant)
	}
	switch lo, hi := loName(i), hiName(i); op {
	case ">", ">=":
		m.possible, m.certain = append(m.possible, compare(hi, op)), append(m.certain, compare(lo, op))
	case "<", "<=":
		m.possible, m.certain = append(m.possible, compare(lo, op)), append(m.certain, compare(hi, op))
	default:
		m.possible = append(m.possible, compare(lo, "<="), compare(hi, ">="))
		m.certain = append(m.certain, compare(lo, "="), compare(hi, "="))
	}
	m.certain = append(m.certain, syntax.Col(fullName(i)))
	return true
}

// ErrQuarters means that a census by quarter hours cannot list the groups.
var ErrQuarters = errors.New("its groups change within a quarter hour in this time zone")

// A Candidate is a group that may exist, with bounds on its rows after the filter.
type Candidate struct {
	Key         []any
	ID          string
	Least, Most float64
}

// Candidates reads the census, which lies in dir, for a table as it is now. A
// bundle that has lost some of its files only bounds its groups from above.
func (m *Match) Candidates(ctx context.Context, scanner scan.Scanner, here site.Local, dir string, now *catalog.Snapshot) ([]Candidate, error) {
	source := &scan.Source{Name: dir + "/" + m.Census.File, Site: here, Dir: dir}
	source.Columns, source.Distinct = columns(m.Census)
	source.Segments = []catalog.Segment{{File: m.Census.File, Width: len(source.Columns), Ends: []int64{m.Census.Rows}}}
	possible, sure := slices.Clip(m.possible), slices.Clip(m.certain)
	for _, bundle := range m.Census.Bundles {
		if len(now.Known) == len(now.Table.Files) {
			break
		}
		other := syntax.New(syntax.Compare, "<>", syntax.Col(catalog.FileColumn), syntax.New(syntax.Number, fmt.Sprint(bundle.First)))
		if left := bundle.Count(now.Known); left == 0 {
			possible = append(possible, other)
		} else if left < bundle.Count(now.Table.Files) {
			sure = append(sure, other)
		}
	}
	count := syntax.Col(catalog.CountColumn)
	request := &scan.Request{Source: source, Filter: possible, Keys: m.keys, Measures: []scan.Measure{{Expr: count}}}
	certain := 0
	if m.Whole && len(sure) > 0 {
		request.Measures = append(request.Measures, scan.Measure{Expr: syntax.When(count, sure...)})
		certain = 1
	}
	if len(m.splits) > 0 {
		// A time zone whose clocks changed within a quarter hour could hide a group.
		check := &scan.Request{Source: source, Filter: []*syntax.Expr{syntax.New(syntax.Or, "", m.splits...)}}
		if split, err := scanner.Open(check).Scan(ctx, scan.Everything); err != nil {
			return nil, err
		} else if len(split.Groups) > 0 {
			return nil, ErrQuarters
		}
	}

	result, err := scanner.Open(request).Scan(ctx, scan.Everything)
	if err != nil {
		return nil, err
	}
	candidates := make([]Candidate, len(result.Groups))
	for i, group := range result.Groups {
		sums := group.Classes[0].Measures
		candidates[i] = Candidate{Key: group.Key, ID: group.ID, Most: math.Round(sums[0].Sum())}
		if m.Whole {
			candidates[i].Least = math.Round(sums[certain].Sum())
		}
	}
	return candidates, nil
}
