package ballpark_test

import (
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
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// visits has two skewed columns, and a zone that goes with the smallest towns.
const visits = `'town ' || floor(300 * u(i, 0) ^ 8)::INT AS town, floor(40 * u(i, 1) ^ 12)::INT AS shop_id, ['web', 'app'][1 + i % 2] AS channel,
	CASE WHEN town = 'town 298' THEN 'north' WHEN town = 'town 299' THEN 'south' ELSE 'middle' END AS zone,
	round(20 + length(town) + 4 * exp(z(i, 2) / 2), 2) AS spend`

func (l *lab) samples() (names []string) {
	for _, row := range l.Query("SHOW SAMPLES").Rows {
		names = append(names, row[1].(string))
	}
	return names
}

// only leaves the table with just the base sample and those that the statements make.
func (l *lab) only(statements ...string) {
	for _, name := range l.samples()[1:] {
		l.Query("DROP SAMPLE " + duck.Name(name))
	}
	for _, sql := range statements {
		l.Query(sql)
	}
}

func (l *lab) from(sample string, c testlab.Claim) *ballpark.Answer {
	l.Helper()
	answer := l.Right(c)
	if answer.Stats.Sample != sample {
		l.Errorf("%v came from %q, with notes %v", c, answer.Stats.Sample, answer.Notes)
	}
	return answer
}

func (l *lab) refresh(options ballpark.RefreshOptions) *ballpark.Table {
	l.Truth = map[string]*duck.Result{}
	return must(l.DB.Refresh(l.Context(), "t", options))
}

func TestRoutes(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	must(l.DB.Add(t.Context(), "t", []string{l.Write("a", 2_000_000, visits)}, ballpark.AddOptions{Budget: 0.5, Seed: new(uint64(1))}))
	if got := l.samples(); !slices.Contains(got, "by_shop_id") || slices.Contains(got, "by_channel") {
		t.Errorf("add chose %v", got)
	}
	l.only("CREATE SAMPLE towns ON t STRATIFIED BY (town) CAP 500", "CREATE SAMPLE shops ON t STRATIFIED BY (shop_id, channel) CAP 500")

	for range 3 { // cold, then warm
		rare := l.from("towns", claim("SELECT avg(spend), sum(spend) FROM t WHERE town = 'town 297'", 0, 0.1))
		all := l.from("towns", claim("SELECT town, avg(spend) FROM t GROUP BY town", 1, 0.1))
		if rare.Stats.RowsRead > 1000 || all.Stats.RowsRead > 200_000 {
			t.Errorf("one town read %d rows, and all %d", rare.Stats.RowsRead, all.Stats.RowsRead)
		}
		l.from("towns", claim("SELECT channel, count(*), avg(spend) FROM t WHERE town LIKE 'town 29_' GROUP BY channel", 1, 0.15))
		l.from("shops", claim("SELECT shop_id // 2, sum(spend) FROM t WHERE channel = 'app' GROUP BY 1", 1, 0.1))
		l.from("base", claim("SELECT channel, avg(spend) FROM t GROUP BY channel", 1, 0.05))
		l.from("base", claim("SELECT avg(spend) FROM t WHERE town IN ('town 0', 'town 1')", 0, 0.005))
		l.from("towns+shops", claim("SELECT channel, sum(spend), avg(spend) FROM t WHERE town = 'town 299' OR shop_id = 39 GROUP BY 1", 1, 0.2))
		l.from("towns", claim("SELECT avg(spend) FROM t WHERE zone = 'north'", 0, 0.02))
		l.Exact(claim("SELECT avg(spend), count(*) FROM t WHERE town = 'nowhere'", 0, 0.05))
	}
	if plan := fmt.Sprint(l.Query("EXPLAIN SELECT town, avg(spend) FROM t GROUP BY town ERROR WITHIN 10%").Rows); !strings.Contains(plan, "sample: towns, since its strata") {
		t.Error(plan)
	}
}

func TestEveryFamilyCoversAcrossChanges(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	shifted := func(by int) string { return strings.ReplaceAll(visits, "(i, ", fmt.Sprintf("(i + %d000000, ", by)) }
	l.Write("a", 300_000, visits)
	l.Add(0)
	l.only("CREATE SAMPLE towns ON t STRATIFIED BY (town) CAP 600", "CREATE SAMPLE shops ON t STRATIFIED BY (shop_id, channel) CAP 600")
	claims := []testlab.Claim{
		claim("SELECT town, avg(spend), sum(spend) FROM t WHERE channel = 'web' GROUP BY town", 1, 0.3),
		claim("SELECT shop_id, channel, count(*), sum(spend) FROM t WHERE spend > 29 GROUP BY ALL", 2, 0.4),
		claim("SELECT sum(spend) FROM t WHERE town = 'town 250' OR shop_id = 30", 0, 0.2),
		claim("SELECT channel, sum(spend) FROM t GROUP BY channel", 1, 0.03),
	}
	l.Covers(24, 0.9, func(seed uint64) {
		switch n := int(seed); n % 6 {
		case 0:
			l.refresh(ballpark.RefreshOptions{Rebuild: true, Seed: &seed})
		case 1: // a file arrives, with a new stratum and a record value
			l.Write(fmt.Sprint("b", n), 30_000, shifted(n)+", 0 AS unused")
			l.Write(fmt.Sprint("c", n), 50, fmt.Sprintf("'town new %d' AS town, 1 AS shop_id, 'web' AS channel, 'middle' AS zone, 1e4 + i AS spend", n))
		case 3: // it is replaced
			l.Write(fmt.Sprint("b", n-2), 20_000, shifted(n)+", 0 AS unused")
		case 4: // and deleted
			must(0, os.Remove(filepath.Join(l.Dir, "t", fmt.Sprintf("b%d.parquet", n-3))))
			l.refresh(ballpark.RefreshOptions{})
		default:
			l.refresh(ballpark.RefreshOptions{})
		}
	}, claims...)
}

func TestRefreshReadsOnlyWhatIsNew(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	part := func(day, rows int, more string) {
		l.Write(fmt.Sprintf("day=%02d/part", day), rows, strings.ReplaceAll(visits, "(i, ", fmt.Sprintf("(i + %d000000, ", day))+more)
	}
	part(0, 400_000, "")
	l.Add(1)
	learner := claim("SELECT length(town), avg(length(zone)) FROM t WHERE spend < 1000 GROUP BY 1", 1, 0.1)
	l.Estimated(learner)
	samples := filepath.Join(l.Dir, "store", "samples")
	largest := slices.MaxFunc(must(filepath.Glob(samples+"/*/steps-*")), func(a, b string) int {
		return int(must(os.Stat(a)).Size() - must(os.Stat(b)).Size())
	})

	var readers sync.WaitGroup
	done, other := make(chan struct{}), l.Open(ballpark.Options{})
	readers.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			// Every file has whole thousands of rows, half of them from the web.
			answer, err := other.Query(t.Context(), "SELECT channel, count(*), avg(spend) FROM t GROUP BY 1 ERROR WITHIN 20%")
			if err != nil || answer.Rows[0][1] != answer.Rows[1][1] || answer.Rows[0][1].(int64)%500 != 0 {
				t.Errorf("during a refresh: %v, %v", answer, err)
				return
			}
		}
	})
	for day := 1; day <= 12; day++ {
		part(day, 2000, map[bool]string{true: ", 5 + u(i, 7) AS tip"}[day > 8])
		if table := l.refresh(ballpark.RefreshOptions{}); len(table.Notes) > 0 {
			t.Errorf("day %d: %v", day, table.Notes)
		}
	}
	close(done)
	readers.Wait()

	if _, err := os.Stat(largest); err != nil {
		t.Errorf("the first build was rewritten: %v", err)
	}
	if files, families := must(filepath.Glob(samples+"/*/steps-*")), len(l.samples()); len(files) > 3*2*families {
		t.Errorf("%d segments for %d families", len(files), families)
	}
	if answer := l.Estimated(learner); len(answer.Notes) > 0 {
		t.Errorf("statistics were not carried over: %v", answer.Notes)
	}
	for range 3 {
		l.Estimated(claim("SELECT day < '05', count(*), sum(spend) FROM t GROUP BY 1", 1, 0.2))
		l.Estimated(claim("SELECT avg(tip), count(tip) FROM t", 0, 0.3))
	}

	part(13, 500_000, "")
	if table := l.refresh(ballpark.RefreshOptions{}); len(table.Notes) != 1 || table.Rows != 924_000 {
		t.Errorf("a table that has doubled: %+v", table)
	}
	l.Estimated(claim("SELECT channel, sum(spend) FROM t GROUP BY 1", 1, 0.05))
}

func TestTuneFollowsTheWorkload(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	must(l.DB.Add(t.Context(), "t", []string{l.Write("a", 2_000_000, visits)}, ballpark.AddOptions{Budget: 0.3, Seed: new(uint64(1))}))
	l.only()
	for range 20 {
		l.Query("SELECT channel, avg(spend) FROM t WHERE shop_id = 31415 GROUP BY channel ERROR WITHIN 5%")
	}
	store := filepath.Join(l.Dir, "store")
	before := contents(store)
	if log := before[filepath.Join(store, "queries.log")]; strings.Contains(log, "31415") || strings.Count(log, `["channel","shop_id"]`) != 20 {
		t.Errorf("the log is %q", log)
	}
	tune := func(options ballpark.TuneOptions) (actions []string) {
		for _, change := range must(l.DB.Tune(t.Context(), "t", options)).Changes {
			actions = append(actions, change.Action+" "+change.Name)
		}
		return actions
	}

	want := []string{"build by_shop_id_channel", "build by_zone"} // the second is tiny, and skewed
	if got := tune(ballpark.TuneOptions{DryRun: true}); !slices.Equal(got, want) || !maps.Equal(before, contents(store)) {
		t.Errorf("a dry run proposed %v, or changed the store", got)
	}
	if got := tune(ballpark.TuneOptions{}); !slices.Equal(got, want) {
		t.Errorf("tune did %v", got)
	}
	l.from("by_shop_id_channel", claim("SELECT channel, avg(spend) FROM t WHERE shop_id = 38 GROUP BY channel", 1, 0.05))

	towns := []string{"SET error = '5%'", "SELECT town, sum(spend) FROM t GROUP BY town", "SELECT max(x) FROM elsewhere"}
	if got := tune(ballpark.TuneOptions{Workload: towns, Churn: new(0.1), Budget: 0.6}); !slices.Equal(got, []string{"keep by_shop_id_channel", "keep by_zone"}) {
		t.Errorf("with little churn, tune did %v", got)
	}
	if got := tune(ballpark.TuneOptions{Workload: towns}); !slices.Equal(got, []string{"drop by_shop_id_channel", "drop by_zone", "build by_town"}) {
		t.Errorf("for another workload, tune did %v", got)
	}
	table := must(l.DB.Tables())[0]
	if share := float64(table.SampleBytes) / float64(table.Bytes); share > 0.6 || 4*table.Samples[0].Bytes < table.SampleBytes {
		t.Errorf("the samples take %.2f of the table: %+v", share, table.Samples)
	}
}

func TestRefusedUpkeepChangesNothing(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	must(l.DB.Add(t.Context(), "t", []string{l.Write("a", 300_000, visits+", i AS id")}, ballpark.AddOptions{Budget: 0.3}))
	l.Query("CREATE SAMPLE shops ON t STRATIFIED BY (shop_id)")
	before := contents(filepath.Join(l.Dir, "store"))
	for sql, want := range map[string]string{
		"CREATE SAMPLE s ON t STRATIFIED BY (town) CAP 100000": "bytes, and may take",
		"CREATE SAMPLE s ON t STRATIFIED BY (town, nope)":      "line 1:43: t has no column nope",
		"CREATE SAMPLE s ON t STRATIFIED BY (spend)":           "spend is DOUBLE",
		"CREATE SAMPLE s ON t STRATIFIED BY (id)":              "more than 65536 distinct values",
		"CREATE SAMPLE s ON t STRATIFIED BY (zone) CAP 1":      "at least 64",
		"CREATE SAMPLE s ON t STRATIFIED BY (zone) CAP 1.5":    "whole number",
		"CREATE SAMPLE s ON t BY (zone)":                       "expected STRATIFIED",
		"CREATE SAMPLE s ON u STRATIFIED BY (zone)":            "unknown table u",
		"CREATE SAMPLE SHOPS ON t STRATIFIED BY (zone)":        "already has a sample",
		"DROP SAMPLE base": "cannot be dropped",
		"DROP SAMPLE s":    "no sample named s",
	} {
		if _, err := l.DB.Query(t.Context(), sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", sql, err)
		}
	}
	for want, options := range map[string]ballpark.TuneOptions{
		"bytes, and may take":         {Budget: 0.05},
		"statement 1 of the workload": {Workload: []string{"SELECT avg(nope) FROM t"}},
	} {
		if _, err := l.DB.Tune(t.Context(), "t", options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", options, err)
		}
	}
	if !maps.Equal(before, contents(filepath.Join(l.Dir, "store"))) {
		t.Error("the store changed")
	}
}

func TestAStatisticCollectedWhileAFileWasAwayIsRecounted(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	for _, part := range []string{"a", "b", "c"} {
		l.Write(part+"/part", 100_000, "i, u(i, 0) AS x")
	}
	for n := range 8 { // so many that the three share a bundle
		l.Write(fmt.Sprint("d/", n), 210_000, "i, u(i, 0) AS x")
	}
	l.Add(1)
	c := claim("SELECT i // 70000, count(*) FROM t GROUP BY 1", 1, 0.05)
	here, away := filepath.Join(l.Dir, "t", "b"), filepath.Join(l.Dir, "b")
	must(0, os.Rename(here, away))
	l.Right(c)
	must(0, os.Rename(away, here))
	l.Write("e", 10, "i, u(i, 0) AS x")
	l.refresh(ballpark.RefreshOptions{})
	l.from("census", c)
}

// A cold process reads each tier for the strata that reach it, whatever columns its segments have.
func TestManyStrataOverSeveralTiers(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const rows = `floor(150 ^ u(i, 0))::INT AS stop, i % 3 AS line, round(50 + exp(z(i, 2) * if(stop % 50 = 7, 1.2, 0.3)) * 10, 2) AS wait`
	l := newLab(t).table(1_500_000, rows)
	l.only("CREATE SAMPLE by_stop ON t STRATIFIED BY (stop) CAP 16000")
	l.Write("b", 12, rows+", i AS seats")
	l.refresh(ballpark.RefreshOptions{})
	for _, c := range []testlab.Claim{
		claim("SELECT stop, avg(wait) FROM t WHERE line <> 1 GROUP BY 1", 1, 0.01),
		claim("SELECT stop, avg(wait) FROM t WHERE stop IN (1, 2, 7, 57, 140) GROUP BY 1", 1, 0.01),
	} {
		l.DB = l.Open(ballpark.Options{})
		cold := l.from("by_stop", c)
		if warm := l.from("by_stop", c); warm.Stats.RowsRead != cold.Stats.RowsRead {
			t.Errorf("%s read %d rows cold, and %d warm", c, cold.Stats.RowsRead, warm.Stats.RowsRead)
		}
	}
}
