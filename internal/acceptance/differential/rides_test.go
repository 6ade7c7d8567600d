package differential

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/rides"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/tpc"
)

// Each question is asked on a new store, and again with other literals once all that it lacked is collected.
func TestQuestionsOfRides(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t)
	dir := filepath.Join(l.Dir, "data")
	must(0, rides.Generate(t.Context(), dir, 400_000))
	must(0, tpc.Expose(t.Context(), l.Plain, dir, rides.Tables))
	l.Truth = map[string]*duck.Result{}
	for _, table := range rides.Tables {
		options := ballpark.AddOptions{Seed: new(uint64(1))}
		if table == "rides" {
			options.Budget = 0.5
		}
		must(l.DB.Add(t.Context(), table, []string{filepath.Join(dir, table)}, options))
	}
	session := l.DB.Session()
	must(session.Query(t.Context(), "SET error = '10%'"))
	must(session.Query(t.Context(), "SET confidence = '99.9%'"))
	var fromFiles []int
	for n, question := range rides.Questions() {
		if strings.Contains(question.SQL, "arg_max") { // DuckDB picks any row of a tie
			continue
		}
		var answer *ballpark.Answer
		for _, sql := range question.Fills(rand.New(rand.NewPCG(1, uint64(n))))[:2] {
			answer = must(session.Query(t.Context(), sql))
			if fault := l.anyFault(sql, answer, 0.1); fault != "" {
				t.Errorf("question %d, from %q: %s", n+1, answer.Stats.Sample, fault)
			}
			must(0, l.DB.Collect(t.Context()))
		}
		if answer.Stats.Sample == "" {
			fromFiles = append(fromFiles, n+1)
		}
	}
	if len(fromFiles) > 5 {
		t.Errorf("the questions %v read the files", fromFiles)
	}
}
