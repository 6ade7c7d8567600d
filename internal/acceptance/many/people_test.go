package many

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func newPeople(t *testing.T) *testlab.Lab {
	l := testlab.NewCollecting(t)
	l.Write("a", 300_000, testlab.People)
	l.Write("b", 100_000, strings.ReplaceAll(testlab.People, "(i, ", "(i + 1000000, "))
	l.Add(1)
	return l
}

func TestKeyedSamplesFollowTheFiles(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l, claims := newPeople(t), testlab.PeopleClaims
	each := func(check func(testlab.Claim) *ballpark.Answer, claims ...testlab.Claim) {
		t.Helper()
		for _, c := range claims {
			check(c)
		}
	}
	l.Prepare(0.999, claims...)
	each(l.Estimated, claims...)

	l.Write("c", 40_000, strings.NewReplacer("(i, ", "(i + 2000000, ", "THEN 8", "THEN 9", "= 8", "= 9").Replace(testlab.People))
	each(l.Right, claims...)
	must(0, os.Remove(filepath.Join(l.Dir, "t", "b.parquet")))
	l.Know(filepath.Join(l.Dir, "t", "*.parquet"))
	each(l.Right, claims...)

	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	l.Estimated(claims[0]) // its sample was carried over
	l.Prepare(0.999, claims...)
	each(l.Estimated, claims...)
}

func TestPeopleAreCountedExactlyFromTheCache(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	dense := strings.NewReplacer("100000 *", "4000 *", "i // 3", "i // 40") // or the cells would be too many
	l, cached := testlab.NewCollecting(t), 0
	l.Write("a", 400_000, dense.Replace(testlab.People))
	l.Add(1)
	claims := append(slices.Clone(testlab.PeopleClaims),
		claim(`WITH firsts AS (SELECT person, date_trunc('quarter', min(at_)) AS cohort FROM t WHERE store = 1 GROUP BY 1)
			SELECT cohort, date_diff('month', cohort, at_), count(DISTINCT person) FROM t JOIN firsts USING (person) GROUP BY ALL`, 2, 0),
		claim("SELECT count(*) FROM t WHERE person NOT IN (SELECT person FROM t WHERE store = 1)", 0, 0),
		claim("SELECT count(*) FROM t WHERE person NOT IN (SELECT person FROM t WHERE store = 1 AND person > 0)", 0, 0),
		claim("SELECT at_::DATE, count(DISTINCT person), count(DISTINCT person % 7) FILTER (price > 9) FROM t GROUP BY 1", 1, 0))
	for _, c := range claims {
		l.Query(c.SQL)
		must(0, l.DB.Collect(t.Context()))
		answer := l.Query(c.SQL)
		if answer.Stats.Sample != "" {
			cached++
		}
		if fault := l.Fault(c, answer); fault != "" || !answer.Exact {
			t.Errorf("%s, from %q: %s", c.SQL, answer.Stats.Sample, fault)
		}
	}
	if 2*cached < len(claims) {
		t.Errorf("only %d came from cells", cached)
	}
}

func TestAKeyedSampleHoldsOnlyWhatIsRead(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l, c := newPeople(t), testlab.PeopleClaims[0]
	l.Prepare(0.999, c)
	panels := l.Exactly(`SELECT file_name, list(name ORDER BY name) FILTER (name NOT LIKE '%ballpark%' AND num_children IS NULL)::VARCHAR
		FROM parquet_schema('` + filepath.Join(l.Dir, "store", "samples", "*", "*-lessons", "*.parquet") + `')
		GROUP BY 1 HAVING bool_or(name = 'person')`).Rows
	if len(panels) != 1 || panels[0][1] != "[person, store]" {
		t.Fatalf("the keyed samples are %v", panels)
	}
	listed := func() bool {
		return slices.ContainsFunc(must(l.DB.Cached()), func(c ballpark.CachedColumn) bool { return c.Column == "(samples keyed by person)" })
	}
	if !listed() {
		t.Error("it is not listed")
	}

	path := panels[0][0].(string)
	bytes := must(os.ReadFile(path))
	slices.Reverse(bytes[100:400])
	must(0, os.WriteFile(path, bytes, 0o600))
	l.DB = l.OpenAs(ballpark.Options{})
	l.Exact(c)
	must(0, l.DB.Collect(t.Context()))
	if must(0, l.DB.ClearCache()); listed() {
		t.Error("it is not cleared")
	}
}

func TestAHandMadeSampleGivesTotalsForEachKey(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newVisits(t)
	l.Query("CREATE SAMPLE baskets ON t KEYED BY (basket)")
	c := claim("SELECT avg(total), median(total) FROM (SELECT basket, sum(store) AS total FROM t WHERE channel <> 'app' GROUP BY 1)", 0, 0.15)
	if from := l.Right(c).Stats.Sample; from != "baskets" {
		t.Errorf("it came from %q", from)
	}
}
