// Package testlab checks the public API's answers against a plain DuckDB. The root package's tests and those
// under acceptance share it.
package testlab

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded" // for all who share the lab
)

// A Lab is a store, some files, and a plain DuckDB that knows the truth about them.
type Lab struct {
	*testing.T
	Dir   string
	DB    *ballpark.DB
	Plain *duck.Engine
	Truth map[string]*duck.Result
}

// Draws has independent uniform draws for row i, and a normal one.
const Draws = `
	CREATE MACRO u(i, k) AS ((hash(i * 16 + k) >> 12)::DOUBLE + 0.5e0) / 4503599627370496e0;
	CREATE MACRO z(i, k) AS sqrt(-2 * ln(u(i, k))) * cos(2 * pi() * u(i, k + 1))`

// New makes a Lab with an empty store.
func New(t *testing.T) *Lab {
	l := &Lab{T: t, Dir: t.TempDir(), Plain: duck.Open(duck.Config{})}
	t.Cleanup(l.Plain.Close)
	l.Exec(Draws)
	l.DB = l.Open(ballpark.Options{})
	return l
}

// NewCollecting makes one whose DB collects between queries.
func NewCollecting(t *testing.T) *Lab {
	l := New(t)
	l.DB = l.OpenAs(ballpark.Options{CacheBytes: 1 << 30})
	return l
}

// Open opens the lab's store again, as another process would.
// Its queries collect what they need themselves, so that the store's state is never a matter of timing.
func (l *Lab) Open(options ballpark.Options) *ballpark.DB {
	options.OneShot = true
	return l.OpenAs(options)
}

// OpenAs is Open with just the given options.
func (l *Lab) OpenAs(options ballpark.Options) *ballpark.DB {
	db := testbed.Must(ballpark.Open(filepath.Join(l.Dir, "store"), options))
	l.Cleanup(func() { testbed.Must(0, db.Close()) })
	return db
}

// Exec runs a statement in the plain DuckDB.
func (l *Lab) Exec(sql string) { testbed.Must(0, l.Plain.Exec(l.Context(), sql)) }

// Write saves "SELECT items" over so many rows i, as a file in the folder of the table t.
func (l *Lab) Write(file string, rows int, items string) string {
	path := filepath.Join(l.Dir, "t", file+".parquet")
	testbed.Must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	l.Exec(fmt.Sprintf("COPY (SELECT %s FROM range(%d) r(i)) TO %s", items, rows, duck.Text(path)))
	l.Know(filepath.Join(l.Dir, "t", "**", "*.parquet"))
	return path
}

// Know makes some files the true table t.
func (l *Lab) Know(glob string) {
	l.Exec("CREATE OR REPLACE VIEW t AS FROM read_parquet(" + duck.Text(glob) + ", union_by_name = true, can_have_nan = true)")
	l.Truth = map[string]*duck.Result{}
}

// Add samples that folder. The budget is ample, since test data packs unusually well.
func (l *Lab) Add(seed uint64) {
	testbed.Must(l.DB.Add(l.Context(), "t", []string{filepath.Join(l.Dir, "t")}, ballpark.AddOptions{Budget: 10, Seed: &seed}))
}

// Query asks Ballpark, which must answer.
func (l *Lab) Query(sql string) *ballpark.Answer {
	l.Helper()
	answer, err := l.DB.Query(l.Context(), sql)
	if err != nil {
		l.Fatalf("%s: %v", sql, err)
	}
	return answer
}

// Exactly asks the plain DuckDB.
func (l *Lab) Exactly(sql string) *duck.Result {
	if l.Truth[sql] == nil {
		l.Truth[sql] = testbed.Must(l.Plain.Query(l.Context(), sql))
	}
	return l.Truth[sql]
}

// A Claim is a query whose first columns are its keys, and the relative error to ask for.
type Claim struct {
	SQL       string
	Keys      int
	Tolerance float64
}

// NewClaim makes a Claim.
func NewClaim(sql string, keys int, tolerance float64) Claim { return Claim{sql, keys, tolerance} }

func (c Claim) String() string { return fmt.Sprintf("%s ERROR WITHIN %g%%", c.SQL, 100*c.Tolerance) }

// Fault says what is wrong with an answer, or nothing if all of it is right.
func (l *Lab) Fault(c Claim, answer *ballpark.Answer) string {
	truth := l.Exactly(c.SQL)
	if len(answer.Rows) != len(truth.Rows) || !answer.Met || !answer.Complete {
		return fmt.Sprintf("%d rows of %d, met %v, complete %v", len(answer.Rows), len(truth.Rows), answer.Met, answer.Complete)
	}
	return RowsFault(answer, truth, c.Keys, c.Tolerance)
}

// RowsFault checks each row of an answer against the true row with its keys.
func RowsFault(answer *ballpark.Answer, truth *duck.Result, keys int, tolerance float64) string {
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
			if !CellRight(row[c], answer.Bounds[r][c], want[c], tolerance) || answer.Exact && answer.Bounds[r][c] != nil {
				return fmt.Sprintf("row %v has %v with bounds %v, and the truth is %v", row, row[c], answer.Bounds[r][c], want[c])
			}
		}
	}
	return ""
}

// CellRight reports whether a value and its bound keep their promise.
func CellRight(value any, bound *ballpark.Bound, want any, tolerance float64) bool {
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

// Right runs a claim at a confidence that leaves no room for bad luck, and demands that it holds.
func (l *Lab) Right(c Claim) *ballpark.Answer {
	l.Helper()
	answer := l.Query(c.String() + " AT CONFIDENCE 99.9%")
	if fault := l.Fault(c, answer); fault != "" {
		l.Errorf("%v: %s", c, fault)
	}
	return answer
}

// Climbs checks a claim with a digit, with no clause and with one, and gives where the first answer came from.
func (l *Lab) Climbs(c Claim, digit int) (rung string) {
	l.Helper()
	c.SQL, c.Tolerance = fmt.Sprintf(c.SQL, digit), 0.02
	plain := l.Query(c.SQL)
	if fault := l.Fault(c, plain); fault != "" || !plain.Exact {
		l.Errorf("%s, from %q: %s", c.SQL, plain.Stats.Sample, fault)
	}
	l.Right(c)
	return plain.Stats.Sample
}

// Sampled reports whether the samples or their censuses gave an answer, or some of it.
func Sampled(answer *ballpark.Answer) bool {
	return !slices.Contains([]string{"", "summary", "column cache", "summary and column cache"}, answer.Stats.Sample)
}

// Estimated is right, and demands that the samples gave the answer.
func (l *Lab) Estimated(c Claim) *ballpark.Answer {
	l.Helper()
	answer := l.Right(c)
	if !Sampled(answer) {
		l.Errorf("%v ran exactly: %v", c, answer.Notes)
	}
	return answer
}

// Exact is right, and demands an answer that is marked exact.
func (l *Lab) Exact(c Claim) *ballpark.Answer {
	l.Helper()
	answer := l.Right(c)
	if !answer.Exact {
		l.Errorf("%v was estimated", c)
	}
	return answer
}

// Covers rebuilds the samples for each seed, and counts the answers in which
// anything is wrong. Each must come from the samples, or the count means nothing.
func (l *Lab) Covers(seeds int, confidence float64, rebuild func(seed uint64), claims ...Claim) {
	l.Helper()
	wrong := make([]int, len(claims))
	for seed := range seeds {
		rebuild(uint64(seed))
		for i, c := range claims {
			answer := l.Query(fmt.Sprintf("%v AT CONFIDENCE %g%%", c, 100*confidence))
			if !Sampled(answer) {
				l.Fatalf("seed %d: %v ran exactly: %v", seed, c, answer.Notes)
			}
			if fault := l.Fault(c, answer); fault != "" {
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

// Prepare asks some claims, and waits for what they lacked.
func (l *Lab) Prepare(confidence float64, claims ...Claim) {
	for _, c := range claims {
		l.Query(fmt.Sprintf("%v AT CONFIDENCE %g%%", c, 100*confidence))
		testbed.Must(0, l.DB.Collect(l.Context()))
	}
}

// Noted reports whether an answer has a note with a code.
func Noted(answer *ballpark.Answer, code string) bool {
	return slices.ContainsFunc(answer.Notes, func(note ballpark.Note) bool { return note.Code == code })
}

// Other writes a table besides t, and adds it. With a seed it has samples.
func (l *Lab) Other(name string, rows int, items string, seed ...uint64) {
	path := filepath.Join(l.Dir, name+".parquet")
	l.Exec(fmt.Sprintf("COPY (SELECT %s FROM range(%d) r(i)) TO %s; CREATE OR REPLACE VIEW %s AS FROM %[3]s", items, rows, duck.Text(path), name))
	l.Truth = map[string]*duck.Result{}
	options := ballpark.AddOptions{}
	for _, seed := range seed {
		options = ballpark.AddOptions{Budget: 10, Seed: &seed}
	}
	testbed.Must(l.DB.Add(l.Context(), name, []string{path}, options))
}

// Save writes some text in the lab's folder.
func (l *Lab) Save(name, text string) string {
	path := filepath.Join(l.Dir, name)
	testbed.Must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// Trips has cities of very different sizes, each in one country.
const Trips = `floor(200 ^ u(i, 0))::INT AS city, 'c' || city % 20 AS country, ['cash', 'card'][1 + i % 2] AS payment, i AS id,
	TIMESTAMP '2026-01-01' + to_seconds(10 * i) AS ts, round(10 + 5 * exp(z(i, 1) / 2), 2) AS fare, floor(1 + 4 * u(i, 3))::INT AS seats`
