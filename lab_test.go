package ballpark_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

// A lab is a store, some files, and a plain DuckDB that knows the truth about them.
type lab struct {
	*testing.T
	dir   string
	db    *ballpark.DB
	plain *duck.Engine
	truth map[string]*duck.Result
}

// Independent uniform draws for row i, and a normal one.
const draws = `
	CREATE MACRO u(i, k) AS ((hash(i * 16 + k) >> 12)::DOUBLE + 0.5e0) / 4503599627370496e0;
	CREATE MACRO z(i, k) AS sqrt(-2 * ln(u(i, k))) * cos(2 * pi() * u(i, k + 1))`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLab(t *testing.T) *lab {
	l := &lab{T: t, dir: t.TempDir(), plain: must(duck.Open(duck.Config{}))}
	t.Cleanup(l.plain.Close)
	l.exec(draws)
	l.db = l.open(ballpark.Options{})
	return l
}

// open opens the lab's store again, as another process would.
// Its queries collect what they need themselves, so that the store's state is never a matter of timing.
func (l *lab) open(options ballpark.Options) *ballpark.DB {
	options.OneShot = true
	return l.openAs(options)
}

func (l *lab) openAs(options ballpark.Options) *ballpark.DB {
	db := must(ballpark.Open(filepath.Join(l.dir, "store"), options))
	l.Cleanup(func() { must(0, db.Close()) })
	return db
}

func (l *lab) exec(sql string) { must(0, l.plain.Exec(l.Context(), sql)) }

// write saves "SELECT items" over so many rows i, as a file in the folder of the table t.
func (l *lab) write(file string, rows int, items string) string {
	path := filepath.Join(l.dir, "t", file+".parquet")
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	l.exec(fmt.Sprintf("COPY (SELECT %s FROM range(%d) r(i)) TO %s", items, rows, duck.Text(path)))
	l.know(filepath.Join(l.dir, "t", "**", "*.parquet"))
	return path
}

func (l *lab) know(glob string) {
	l.exec("CREATE OR REPLACE VIEW t AS FROM read_parquet(" + duck.Text(glob) + ", union_by_name = true, can_have_nan = true)")
	l.truth = map[string]*duck.Result{}
}

// add samples that folder. The budget is ample, since test data packs unusually well.
func (l *lab) add(seed uint64) {
	must(l.db.Add(l.Context(), "t", []string{filepath.Join(l.dir, "t")}, ballpark.AddOptions{Budget: 10, Seed: &seed}))
}

// table makes and samples the table t.
func (l *lab) table(rows int, items string) *lab {
	l.write("a", rows, items)
	l.add(1)
	return l
}

func (l *lab) query(sql string) *ballpark.Answer {
	l.Helper()
	answer, err := l.db.Query(l.Context(), sql)
	if err != nil {
		l.Fatalf("%s: %v", sql, err)
	}
	return answer
}

func (l *lab) exactly(sql string) *duck.Result {
	if l.truth[sql] == nil {
		l.truth[sql] = must(l.plain.Query(l.Context(), sql))
	}
	return l.truth[sql]
}

// A claim is a query whose first columns are its keys, and the relative error to ask for.
type claim struct {
	sql   string
	keys  int
	error float64
}

func (c claim) String() string { return fmt.Sprintf("%s ERROR WITHIN %g%%", c.sql, 100*c.error) }

// fault says what is wrong with an answer, or nothing if all of it is right.
func (l *lab) fault(c claim, answer *ballpark.Answer) string {
	truth := l.exactly(c.sql)
	if len(answer.Rows) != len(truth.Rows) || !answer.Met || !answer.Complete {
		return fmt.Sprintf("%d rows of %d, met %v, complete %v", len(answer.Rows), len(truth.Rows), answer.Met, answer.Complete)
	}
	return rowsFault(answer, truth, c.keys, c.error)
}

// rowsFault checks each row of an answer against the true row with its keys.
func rowsFault(answer *ballpark.Answer, truth *duck.Result, keys int, tolerance float64) string {
	for c, column := range answer.Columns {
		if want := truth.Columns[c]; column.Name != want.Name || column.Type != string(want.Type) {
			return fmt.Sprintf("column %v, want %v", column, want)
		}
	}
	byKey := map[string][]any{}
	for _, row := range truth.Rows {
		byKey[duck.Identity(row[:keys])] = row
	}
	for r, row := range answer.Rows {
		want := byKey[duck.Identity(row[:keys])]
		delete(byKey, duck.Identity(row[:keys]))
		if want == nil {
			return fmt.Sprintf("row %v is not a true group, or is repeated", row)
		}
		for c := keys; c < len(row); c++ {
			if !cellRight(row[c], answer.Bounds[r][c], want[c], tolerance) || answer.Exact && answer.Bounds[r][c] != nil {
				return fmt.Sprintf("row %v has %v with bounds %v, and the truth is %v", row, row[c], answer.Bounds[r][c], want[c])
			}
		}
	}
	return ""
}

func cellRight(value any, bound *ballpark.Bound, want any, tolerance float64) bool {
	estimate, numeric := ballpark.Float(value)
	x, wantNumeric := ballpark.Float(want)
	switch _, floating := want.(float64); {
	case bound != nil && math.IsInf(tolerance, 1):
		return !wantNumeric || bound.Lo <= x && x <= bound.Hi
	case bound != nil:
		return numeric && wantNumeric && bound.Lo <= x && x <= bound.Hi && math.Abs(estimate-x) <= tolerance*math.Abs(x)
	case floating && numeric && !math.IsNaN(x) && !math.IsInf(x, 0):
		return math.Abs(estimate-x) <= 1e-9*math.Abs(x)
	default:
		return duck.Identity([]any{value}) == duck.Identity([]any{want})
	}
}

// right runs a claim at a confidence that leaves no room for bad luck, and demands that it holds.
func (l *lab) right(c claim) *ballpark.Answer {
	l.Helper()
	answer := l.query(c.String() + " AT CONFIDENCE 99.9%")
	if fault := l.fault(c, answer); fault != "" {
		l.Errorf("%v: %s", c, fault)
	}
	return answer
}

// sampled reports whether the samples or their censuses gave an answer, or some of it.
func sampled(answer *ballpark.Answer) bool {
	return !slices.Contains([]string{"", "summary", "column cache", "summary and column cache"}, answer.Stats.Sample)
}

// estimated is right, and demands that the samples gave the answer.
func (l *lab) estimated(c claim) *ballpark.Answer {
	l.Helper()
	answer := l.right(c)
	if !sampled(answer) {
		l.Errorf("%v ran exactly: %v", c, answer.Notes)
	}
	return answer
}

// exact is right, and demands an answer that is marked exact.
func (l *lab) exact(c claim) *ballpark.Answer {
	l.Helper()
	answer := l.right(c)
	if !answer.Exact {
		l.Errorf("%v was estimated", c)
	}
	return answer
}

// covers rebuilds the samples for each seed, and counts the answers in which
// anything is wrong. Each must come from the samples, or the count means nothing.
func (l *lab) covers(seeds int, confidence float64, rebuild func(seed uint64), claims ...claim) {
	l.Helper()
	wrong := make([]int, len(claims))
	for seed := range seeds {
		rebuild(uint64(seed))
		for i, c := range claims {
			answer := l.query(fmt.Sprintf("%v AT CONFIDENCE %g%%", c, 100*confidence))
			if !sampled(answer) {
				l.Fatalf("seed %d: %v ran exactly: %v", seed, c, answer.Notes)
			}
			if fault := l.fault(c, answer); fault != "" {
				wrong[i]++
				l.Logf("seed %d: %v: %s", seed, c, fault)
			}
		}
	}
	l.Logf("wrong answers of %d: %v", seeds, wrong)
	if worst := slices.Max(wrong); float64(worst) > (1-confidence)*float64(seeds)+1e-9 {
		l.Errorf("%v was wrong for %d of %d seeds", claims[slices.Index(wrong, worst)], worst, seeds)
	}
}

func noted(answer *ballpark.Answer, code string) bool {
	return slices.ContainsFunc(answer.Notes, func(note ballpark.Note) bool { return note.Code == code })
}
