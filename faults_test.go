package ballpark_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// orders has a skewed column, a key, and numbers that no compression touches.
const orders = `'town ' || floor(20 * u(i, 0) ^ 6)::INT AS town, i // 2 AS buyer, 10 + u(i, 1) AS spend`

// Each of these is answered by another of a ward's samples. The first needs a statistic.
var (
	fromBase   = claim("SELECT buyer % 2, avg(spend) FROM t GROUP BY 1", 1, 0.05)
	fromStrata = claim("SELECT avg(spend) FROM t WHERE town = 'town 19'", 0, 0.05)
	fromKeys   = claim("SELECT count(DISTINCT buyer) FROM t", 0, 0.2)
	everything = claim("SELECT count(*), sum(spend) FROM t", 0, 0)
)

// writeText is write for a JSON Lines file, whose rows join the truth.
func (l *lab) writeText(file string, from, to int) string {
	path, twin := filepath.Join(l.Dir, "t", file+".jsonl"), filepath.Join(l.Dir, "twins", file+".parquet")
	must(0, os.MkdirAll(filepath.Dir(twin), 0o777))
	l.Exec(fmt.Sprintf("COPY (SELECT %s FROM range(%d, %d) r(i)) TO %s; COPY (FROM %[4]s) TO %s", orders, from, to, duck.Text(path), duck.Text(twin)))
	l.Know(filepath.Join(l.Dir, "t*", "*.parquet"))
	return path
}

// newWard is a lab whose store has one of each thing that can be damaged.
func newWard(t *testing.T) *lab {
	l := newLab(t)
	l.DB = l.Open(ballpark.Options{Threads: 1})
	l.Write("a", 20_000, orders)
	l.writeText("b", 20_000, 30_000)
	l.Add(1)
	l.only("CREATE SAMPLE towns ON t STRATIFIED BY (town) CAP 200", "CREATE SAMPLE buyers ON t KEYED BY (buyer)")
	l.healthy()
	return l
}

func (l *lab) store(parts ...string) string {
	return filepath.Join(append([]string{l.Dir, "store"}, parts...)...)
}

// problems checks the store and every table.
func (l *lab) problems(repair bool) []string {
	l.Helper()
	options := ballpark.CheckOptions{Repair: repair}
	problems, _, err := l.DB.CheckStore(l.Context(), options)
	for _, table := range must(l.DB.Tables()) {
		if err == nil {
			var own []string
			own, err = l.DB.Check(l.Context(), table.Name, options)
			problems = append(problems, own...)
		}
	}
	if err != nil {
		l.Fatal(err)
	}
	return problems
}

func (l *lab) healthy() {
	l.Helper()
	l.from("base", fromBase)
	l.from("towns", fromStrata)
	l.from("buyers", fromKeys)
	if problems := l.problems(false); problems != nil {
		l.Errorf("the store has %q", problems)
	}
}

// flip changes one bit and leaves the file's length: of a digit in JSON, or amid the pages of a large Parquet file.
func flip(path string) error {
	text := must(os.ReadFile(path))
	at := len(text) * 2 / 3
	if filepath.Ext(path) == ".json" {
		at = bytes.LastIndexAny(text, "23456789")
	}
	text[at] ^= 1
	return os.WriteFile(path, text, 0o666)
}

func (l *lab) newest(pattern string) string {
	return slices.MaxFunc(must(filepath.Glob(l.store(pattern))), func(a, b string) int { return must(os.Stat(a)).ModTime().Compare(must(os.Stat(b)).ModTime()) })
}

func TestDamageIsFoundAndRepaired(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newWard(t)
	const exactly, asBefore, refused = "exactly", "as before", "refused"
	for _, c := range []struct{ pattern, answer, problem string }{
		{"samples/*/steps-*.parquet", exactly, "a part of the sample"},
		{"samples/*/strata-*.parquet", exactly, "the list of the strata of towns"},
		{"samples/*/census-*.parquet", exactly, "a census"},
		{"samples/*/*.json", exactly, "the description"},
		{"samples/*/*-lessons/*.parquet", asBefore, "a query learned"},
		{"samples/*/*-lessons/*.json", asBefore, "a query learned"},
		{"manifest.json", asBefore, "manifest.json"},
		{"manifest.spare.json", asBefore, "manifest.spare.json"},
		{"copies/*.parquet", refused, "the converted copy of"},
	} {
		for how, damage := range map[string]func(string) error{"is damaged": flip, "is missing": os.Remove} {
			before, warm := l.Right(fromBase), l.DB
			must(0, damage(l.newest(c.pattern)))
			l.DB = l.Open(ballpark.Options{Threads: 1})
			problems := l.problems(false)
			// A statistic that is gone is as one that was never collected.
			forgotten := how == "is missing" && strings.HasSuffix(c.pattern, "-lessons/*.json")
			if !forgotten && (len(problems) != 1 || !strings.Contains(problems[0], c.problem)) {
				t.Errorf("%s %s, and check found %q", c.pattern, how, problems)
			}

			for _, db := range []*ballpark.DB{warm, l.DB} {
				answer, err := db.Query(t.Context(), fromBase.String()+" AT CONFIDENCE 99.9%")
				switch {
				case c.answer == refused:
					if _, exactErr := db.Query(t.Context(), everything.SQL); codeOf(0, err) != ballpark.CodeStore || codeOf(0, exactErr) != ballpark.CodeStore {
						t.Errorf("%s %s: %v, and exactly %v", c.pattern, how, err, exactErr)
					}
				case err != nil:
					t.Fatalf("%s %s: %v", c.pattern, how, err)
				case l.Fault(fromBase, answer) != "" || !answer.Exact && !sameAnswer(before, answer):
					t.Errorf("%s %s, and the answer is %v", c.pattern, how, answer)
				case db != warm && (answer.Exact != (c.answer == exactly) || answer.Exact && !strings.Contains(fmt.Sprint(answer.Notes), "check --repair")):
					t.Errorf("%s %s, and the query should run %s: %v", c.pattern, how, c.answer, answer.Notes)
				}
			}
			l.problems(true)
			l.healthy()
		}
	}
}

func TestDamageDuringAQueryIsNoticed(t *testing.T) {
	l := newWard(t)
	c, damaged := claim("SELECT avg(spend) FROM t", 0, 0.001), false
	answer := must(l.DB.Query(t.Context(), c.String()+" WITHIN 600 SECONDS", ballpark.OnInterim(func(*ballpark.Answer) {
		if !damaged {
			damaged = flip(l.newest("samples/*/steps-*.parquet")) == nil
		}
	})))
	if !damaged || !answer.Exact || l.Fault(c, answer) != "" || !strings.Contains(fmt.Sprint(answer.Notes), "is damaged") {
		t.Errorf("damaged %v: %v", damaged, answer)
	}
}

func TestRefreshNeverBuildsOnDamage(t *testing.T) {
	slow.Test(t)
	l := newWard(t)
	l.writeText("c", 30_000, 40_000)
	damage := sync.OnceFunc(func() { must(0, flip(l.newest("samples/*/steps-*.parquet"))) })
	_, err := l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{Progress: func(stage string, _ float64) {
		if stage == "sampling" {
			damage()
		}
	}})
	if err == nil || must(l.DB.Tables())[0].Rows != 30_000 {
		t.Errorf("damage during a refresh: %v", err)
	}
	if notes := fmt.Sprint(l.refresh(ballpark.RefreshOptions{}).Notes); !strings.Contains(notes, "is damaged, so the samples were built afresh") {
		t.Errorf("damage before a refresh: %v", notes)
	}
	l.healthy()
}

func TestACopiedStoreWorks(t *testing.T) {
	slow.Test(t)
	l := newWard(t)
	before, old := l.Right(fromBase), filepath.Join(l.Dir, "old")
	must(0, os.Rename(l.store(), old))
	must(0, os.CopyFS(l.store(), os.DirFS(old)))
	must(0, os.RemoveAll(old))
	l.DB = l.Open(ballpark.Options{Threads: 1})
	if after := l.Right(fromBase); !sameAnswer(before, after) || len(after.Notes) > 0 {
		t.Errorf("%v, and before the copy %v", after, before)
	}
	l.healthy()
}

func TestConvertedDataIsNeverLost(t *testing.T) {
	slow.Test(t)
	l := newWard(t)
	origin, copied := filepath.Join(l.Dir, "t", "b.jsonl"), l.newest("copies/*.parquet")
	sound := must(os.ReadFile(copied))

	// A copy that cannot be made again is left for its owner to restore.
	must(0, flip(copied))
	l.Save("t/b.jsonl", `{"town": "town 1", "buyer": 2, "spend": 3.5}`)
	for _, want := range []string{"no longer converts to the same rows", "is gone"} {
		if _, err := l.DB.Check(t.Context(), "t", ballpark.CheckOptions{Repair: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		_ = os.Remove(origin)
	}
	must(0, flip(copied))
	l.healthy()

	manifests := must(filepath.Glob(l.store("manifest*")))
	for _, path := range manifests {
		must(0, flip(path))
	}
	_, openErr := ballpark.Open(l.store(), ballpark.Options{})
	_, _, repairErr := l.DB.CheckStore(t.Context(), ballpark.CheckOptions{Repair: true})
	for _, err := range []error{openErr, repairErr} {
		if codeOf(0, err) != ballpark.CodeStore || !strings.Contains(err.Error(), "has no sound manifest") {
			t.Errorf("with both manifests damaged: %v", err)
		}
	}
	for _, path := range manifests {
		must(0, os.Remove(path))
	}
	l.problems(true)
	l.Add(1)
	l.problems(true)
	must(0, l.DB.Drop(t.Context(), "t"))
	_, orphans, err := l.DB.CheckStore(t.Context(), ballpark.CheckOptions{Repair: true})
	if err != nil || !slices.Equal(orphans, []string{copied}) || !bytes.Equal(must(os.ReadFile(copied)), sound) {
		t.Fatalf("the orphans are %v: %v", orphans, err)
	}
	must(l.DB.Add(t.Context(), "t", append(orphans, filepath.Join(l.Dir, "t")), ballpark.AddOptions{}))
	l.Exact(everything)
}

func TestTwoWritersTakeTurns(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	l.Write("a", 20_000, orders)
	paths, stages := []string{l.writeText("b", 20_000, 25_000), l.writeText("c", 25_000, 30_000)}, make(chan string, 1000)
	var second sync.WaitGroup
	// The first holds the lock until the second, which has seen an empty store, waits for it.
	meet := sync.OnceFunc(func() {
		second.Go(func() {
			_, err := l.Open(ballpark.Options{}).Add(t.Context(), "t", paths[1:], ballpark.AddOptions{Progress: func(stage string, _ float64) { stages <- stage }})
			if err != nil {
				t.Error(err)
			}
		})
		if stage := <-stages; stage != "waiting for another writer" {
			t.Errorf("the second writer is %s", stage)
		}
	})
	must(l.DB.Add(t.Context(), "t", []string{paths[0], filepath.Join(l.Dir, "t", "a.parquet")}, ballpark.AddOptions{Budget: 10, Progress: func(string, float64) { meet() }}))
	second.Wait()
	l.Exact(everything)
	l.Estimated(fromBase)
	if problems := l.problems(false); problems != nil {
		t.Error(problems)
	}
}

func TestASourceThatChangesDuringABuildIsRefused(t *testing.T) {
	slow.Test(t)
	l := newWard(t)
	l.writeText("c", 30_000, 31_000)
	before := contents(l.store())
	for stage, change := range map[string]func(){
		"converting c.jsonl": func() { l.writeText("c", 30_000, 32_000) },
		"profiling":          func() { l.Write("a", 15_000, orders) },
		"sampling":           func() { must(0, os.Truncate(l.Write("a", 16_000, orders), 1000)) },
		"saving":             func() { must(0, os.Remove(filepath.Join(l.Dir, "t", "a.parquet"))) },
	} {
		l.Write("a", 20_000, orders)
		change := sync.OnceFunc(change)
		_, err := l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{Rebuild: true, Progress: func(now string, _ float64) {
			if now == stage {
				change()
			}
		}})
		if codeOf(0, err) != ballpark.CodeFile || !strings.Contains(err.Error(), "changed while it was being read") || !maps.Equal(before, contents(l.store())) {
			t.Errorf("a change while %s: %v, or the store changed", stage, err)
		}
	}
	l.Write("a", 18_000, orders)
	l.Know(filepath.Join(l.Dir, "t*", "*.parquet"))
	l.refresh(ballpark.RefreshOptions{})
	l.healthy()
}

func TestANewerStoreIsRefused(t *testing.T) {
	l := newLab(t)
	must(l.DB.Add(t.Context(), "t", []string{l.Save("a.jsonl", `{"n": 1}`)}, ballpark.AddOptions{}))
	current := string(must(os.ReadFile(l.store("manifest.json"))))
	for _, text := range []string{strings.Replace(current, `"format":2`, `"format":3`, 1), `{"tables": {"of": "another shape"}, "format": 3}`} {
		l.Save("store/manifest.json", text)
		before := contents(l.store())
		_, openErr := ballpark.Open(l.store(), ballpark.Options{})
		_, _, repairErr := l.DB.CheckStore(t.Context(), ballpark.CheckOptions{Repair: true})
		for _, err := range []error{openErr, repairErr, l.DB.Drop(t.Context(), "t")} {
			if codeOf(0, err) != ballpark.CodeStore || !strings.Contains(err.Error(), "has format 3, and this Ballpark reads format 2; upgrade") {
				t.Error(err)
			}
		}
		if !maps.Equal(before, contents(l.store())) {
			t.Error("the store changed")
		}
	}
}
