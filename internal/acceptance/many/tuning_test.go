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

func TestTuneCollectsWhatLoggedQueriesLacked(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	for name, options := range map[string]ballpark.Options{"commands": {OneShot: true}, "no self-tuning": {NoSelfTuning: true}} {
		t.Run(name, func(t *testing.T) {
			l := newVisits(t)
			l.DB = l.OpenAs(options)
			people, dearest := testlab.PeopleClaims[0], "SELECT channel, max(price) FROM t WHERE at_ > '2025-02-03 04:05:06' GROUP BY 1"
			for range 2 {
				l.Exact(people)
				l.Query(dearest)
				must(0, l.DB.Collect(t.Context()))
			}
			log := string(must(os.ReadFile(filepath.Join(l.Dir, "store", "queries.log"))))
			if cached := must(l.DB.Cached()); len(cached) > 0 || !strings.Contains(log, `"seconds":`) || strings.Contains(log, "2025") {
				t.Fatalf("it has collected %v, and logged %s", cached, log)
			}
			must(l.DB.Tune(t.Context(), "t", ballpark.TuneOptions{}))
			l.Estimated(people)
			if from := l.Query(dearest).Stats.Sample; from != "column cache" {
				t.Errorf("it came from %q", from)
			}
		})
	}
}

func TestTuneForAWorkloadRescuesIt(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newVisits(t)
	claims := append(slices.Clone(testlab.PeopleClaims[3:6]), claim("SELECT store, max(price) FROM t WHERE channel = 'app' GROUP BY 1", 1, 0.05))
	var workload []string
	for _, c := range claims {
		workload = append(workload, c.String()+" AT CONFIDENCE 99.9%")
	}
	must(l.DB.Tune(t.Context(), "t", ballpark.TuneOptions{Workload: workload}))
	l.DB = l.Open(ballpark.Options{})
	for _, c := range claims {
		if answer := l.Right(c); answer.Stats.Sample == "" || testlab.Noted(answer, ballpark.NoteLearned) {
			t.Errorf("%v came from %q: %v", c, answer.Stats.Sample, answer.Notes)
		}
	}
}

func TestTuneKeepsWhatAnsweredLoggedQueries(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := testlab.New(t)
	path := l.Write("a", 1_000_000, "floor(3000 ^ u(i, 0))::INT AS town, u(i, 1) AS x, u(i, 2) AS y, u(i, 3) AS pad")
	must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: 0.2, Seed: new(uint64(1))}))
	deep := claim("SELECT avg(x) FROM t WHERE y < 0.5", 0, 0.012)
	before := l.Estimated(deep)
	for range 30 {
		l.Query("SELECT town, avg(x) FROM t GROUP BY 1 ERROR WITHIN 20%")
	}
	must(l.DB.Tune(t.Context(), "t", ballpark.TuneOptions{}))
	if after := l.Estimated(deep); after.Stats.RowsRead > before.Stats.RowsRead {
		t.Errorf("it read %d rows, and now %d", before.Stats.RowsRead, after.Stats.RowsRead)
	}
}

func TestTheCapCoversSummariesAndKeyedSamples(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const limit = 2 << 20
	l := newVisits(t)
	l.DB = l.OpenAs(ballpark.Options{CacheBytes: limit})
	l.Prepare(0.999, testlab.PeopleClaims[:5]...)
	var bytes int64
	for _, cached := range must(l.DB.Cached()) {
		bytes += cached.Bytes
	}
	if bytes == 0 || bytes > limit {
		t.Errorf("it keeps %d bytes", bytes)
	}
	for _, c := range testlab.PeopleClaims[:5] {
		l.Right(c)
	}
}
