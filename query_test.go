package ballpark_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// How each query runs, or why it fails. -rewrite regenerates the results.
func TestPlans(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(500_000, testlab.Trips)
	datadriven.RunTest(t, "testdata/plans", func(_ *testing.T, d *datadriven.TestData) string {
		var out strings.Builder
		for _, sql := range strings.Split(d.Input, "\n") {
			answer, err := l.DB.Query(t.Context(), sql+" ERROR WITHIN 10%")
			if failure, ok := errors.AsType[*ballpark.Error](err); ok {
				message, _, _ := strings.Cut(failure.Message, "\n")
				fmt.Fprintf(&out, "%s error at column %d: %s\n", failure.Code, failure.Column, message)
				continue
			}
			if answer.Stats.Sample != "" {
				fmt.Fprintf(&out, "%d row(s) from the %s", len(answer.Rows), answer.Stats.Sample)
			}
			for _, note := range answer.Notes {
				fmt.Fprintf(&out, "[%s]", note.Text)
			}
			out.WriteString("\n")
		}
		return out.String()
	})
}

func TestExplainPredictsTheRows(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(1_000_000, testlab.Trips)
	const sql = "SELECT payment, sum(fare) FROM t WHERE seats > 1 GROUP BY payment ERROR WITHIN 1%"
	plan := fmt.Sprint(l.Query("EXPLAIN " + sql).Rows)
	asked := regexp.MustCompile(`as asked +(\d+) +[\d.]+ ms`).FindStringSubmatch(plan)
	if asked == nil || !strings.Contains(plan, "sample: base") || !strings.Contains(plan, "0.5%") {
		t.Fatal(plan)
	}
	if ratio := must(strconv.ParseFloat(asked[1], 64)) / float64(l.Query(sql).Stats.RowsRead); ratio < 0.7 || ratio > 1.4 {
		t.Errorf("predicted %.2f of the rows read", ratio)
	}
	if got := l.Query("EXPLAIN SELECT mode(fare) FROM t ERROR WITHIN 5%").Rows[0][0]; got != "exact: a sample cannot bound mode(fare)" {
		t.Error(got)
	}
}

func TestErrorsPerColumn(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(500_000, testlab.Trips)
	const sql = "SELECT avg(fare) AS tight, sum(seats), avg(id) FROM t WHERE fare > 12"
	answer := l.Query(sql + " ERROR WITHIN 0.5% ON tight ERROR WITHIN 50000 ON sum(seats) AT CONFIDENCE 99.9%")
	tight, seats := answer.Bounds[0][0], answer.Bounds[0][1]
	if fault := l.Fault(claim(sql, 0, math.Inf(1)), answer); fault != "" || tight.Hi/tight.Lo > 1.0101 || seats.Hi-seats.Lo > 100000 {
		t.Errorf("%s %v %v", fault, tight, seats)
	}
	if loose := l.Query(sql + " ERROR WITHIN 20% ON tight"); 3*loose.Stats.RowsRead > answer.Stats.RowsRead {
		t.Errorf("a loose goal read %d rows, and a tight one %d", loose.Stats.RowsRead, answer.Stats.RowsRead)
	}
}

func TestBoundFunctions(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(500_000, testlab.Trips)
	const sql = `SELECT avg(fare) AS fare, lower_bound(fare), upper_bound(avg(fare)) AS hi, absolute_error(fare), 100 * relative_error(fare) AS pct,
		sum(seats), RELATIVE ERROR AT 90% CONFIDENCE FROM t `
	estimate, exact := l.Query(sql+"ERROR WITHIN 5%"), l.Query(sql+"EXACT")
	if fmt.Sprint(estimate.Columns) != fmt.Sprint(exact.Columns) || exact.Columns[1].Name != "lower_bound(fare)" || estimate.Confidence != 0.9 {
		t.Errorf("columns %v and %v", estimate.Columns, exact.Columns)
	}
	row, bound := estimate.Rows[0], estimate.Bounds[0][0]
	x, worst := row[0].(float64), row[6].(float64)
	if row[1] != bound.Lo || row[2] != bound.Hi || row[3] != max(x-bound.Lo, bound.Hi-x) || row[4].(float64) > 100*worst+1e-9 || worst > 0.05 || worst <= 0 {
		t.Errorf("%v with bounds %v", row, bound)
	}
	if row := exact.Rows[0]; row[1] != row[0] || row[2] != row[0] || row[3] != 0.0 || row[6] != 0.0 {
		t.Errorf("exactly: %v", row)
	}
}

func TestSettingsLastForASession(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(200_000, testlab.Trips)
	session := l.DB.Session()
	for _, step := range []struct {
		sql        string
		confidence float64 // 1 for exact
	}{
		{"SELECT avg(fare) FROM t", 1}, {"SET error = '5%'", 1}, {"SELECT avg(fare) FROM t", 0.95}, {"SELECT avg(fare) FROM t EXACT", 1},
		{"SET confidence = '99%'", 1}, {"SELECT avg(fare) FROM t", 0.99}, {"RESET error", 1}, {"SELECT avg(fare) FROM t", 1},
	} {
		if answer := must(session.Query(t.Context(), step.sql)); answer.Confidence != step.confidence || answer.Exact != (step.confidence == 1) {
			t.Errorf("%s: confidence %v", step.sql, answer.Confidence)
		}
		if !l.Query("SELECT avg(fare) FROM t").Exact {
			t.Error("a setting leaked out of its session")
		}
	}
}

// missingBound checks that each true group that an answer lacks is no larger than its note says.
func (l *lab) missingBound(answer *ballpark.Answer, sizes string) (bound float64) {
	l.Helper()
	for _, note := range answer.Notes {
		if note.Code == ballpark.NoteMissingGroups {
			bound = must(strconv.ParseFloat(regexp.MustCompile(`(\d+) rows`).FindStringSubmatch(note.Text)[1], 64))
		}
	}
	shown := map[any]bool{}
	for _, row := range answer.Rows {
		shown[row[0]] = true
	}
	for _, row := range l.Exactly(sizes).Rows {
		if !shown[row[0]] && (answer.Complete || float64(row[1].(int64)) > bound) {
			l.Errorf("group %v is missing; complete is %v, and the bound %v", row, answer.Complete, bound)
		}
	}
	return bound
}

func TestIgnoreGroups(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(1_000_000, testlab.Trips+", floor(1e6 ^ u(i, 5))::INT AS rider")
	for _, key := range []string{"city", "rider"} { // one with a census, and one without
		from := " FROM t WHERE fare > 12 GROUP BY " + key
		sql := "SELECT " + key + ", avg(fare)" + from
		answer := l.Query(sql + " ERROR WITHIN 5% IGNORE GROUPS BELOW 1% AT CONFIDENCE 99.9%")
		if answer.Exact || answer.Complete || !answer.Met || len(answer.Rows) > 100 || answer.Stats.RowsRead > 300_000 {
			t.Errorf("by %s: %d rows, %+v, %v", key, len(answer.Rows), answer.Stats, answer.Notes)
		}
		if bound := l.missingBound(answer, "SELECT "+key+", count(*)"+from); bound >= 10_000 {
			t.Errorf("by %s: a group of %v rows may be left out", key, bound)
		}
		if fault := testlab.RowsFault(answer, l.Exactly(sql), 1, 0.05); fault != "" {
			t.Error(fault)
		}
	}
}

func TestInterimAnswersAndCancellation(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(1_000_000, testlab.Trips+", floor(5000 ^ u(i, 5))::INT AS stop")
	const from = " FROM t WHERE fare > 12 GROUP BY stop"
	const sql = "SELECT stop, avg(fare), count(*)" + from
	const clauses = " WITHIN 1 HOUR AT CONFIDENCE 99.9%"
	var interims []*ballpark.Answer
	final := must(l.DB.Query(t.Context(), sql+clauses, ballpark.OnInterim(func(answer *ballpark.Answer) { interims = append(interims, answer) })))
	if len(interims) < 2 || !final.Final || !final.Exact || interims[0].Complete {
		t.Fatalf("%d interim answers, then %+v", len(interims), final.Stats)
	}
	for i, answer := range interims {
		l.missingBound(answer, "SELECT stop, count(*)"+from)
		if fault := testlab.RowsFault(answer, l.Exactly(sql), 1, math.Inf(1)); fault != "" || answer.Final || i > 0 && answer.Stats.RowsRead <= interims[i-1].Stats.RowsRead {
			t.Errorf("interim answer %d: %s", i, fault)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped, err := l.DB.Query(ctx, sql+" ERROR WITHIN 1%"+clauses, ballpark.OnInterim(func(*ballpark.Answer) { cancel() }))
	if !errors.Is(err, context.Canceled) || stopped == nil || stopped.Met || !testlab.Noted(stopped, ballpark.NoteCancelled) || len(stopped.Rows) == 0 {
		t.Errorf("after a cancel: %v, %v", stopped, err)
	}
	if answer, err := l.DB.Query(ctx, sql); answer != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("an exact query after a cancel: %v, %v", answer, err)
	}
}

// A limit of a microsecond has always passed, so these do not depend on speed.
func TestDeadlinesThatHavePassed(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(1_000_000, testlab.Trips)
	const limit = " WITHIN 0.001 MILLISECONDS AT CONFIDENCE 99.9%"
	for _, key := range []string{"city", "id // 100"} {
		sql := "SELECT " + key + ", sum(fare), avg(length(payment)) FROM t WHERE fare > 25 GROUP BY 1"
		answer := l.Query(sql + " ERROR WITHIN 1%" + limit)
		l.missingBound(answer, "SELECT "+key+", count(*) FROM t WHERE fare > 25 GROUP BY 1")
		if fault := testlab.RowsFault(answer, l.Exactly(sql), 1, math.Inf(1)); fault != "" || answer.Met || !testlab.Noted(answer, ballpark.NoteDeadline) {
			t.Errorf("by %s: %s %v", key, fault, answer.Notes)
		}
		if bound := answer.Bounds[0][2]; !math.IsInf(bound.Hi, 1) {
			t.Errorf("an expression of unknown range has bounds %v", bound)
		}
	}
	_, err := l.DB.Query(t.Context(), "SELECT mode(fare) FROM t"+limit)
	if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeDeadline || !strings.Contains(failure.Message, "mode(fare)") {
		t.Errorf("only an exact run could answer: %v", err)
	}
}

func TestConcurrentQueriesDuringAnAdd(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(200_000, testlab.Trips)
	c := claim("SELECT payment, month(ts), sum(fare) FROM t WHERE country <> 'c3' GROUP BY ALL", 2, 0.1)
	l.Exactly(c.SQL)
	var all sync.WaitGroup
	all.Go(func() { l.Add(2) })
	for range 4 {
		all.Go(func() {
			for range 25 {
				if answer, err := l.DB.Query(t.Context(), c.String()+" AT CONFIDENCE 99.99%"); err != nil || l.Fault(c, answer) != "" {
					t.Errorf("%v, %v", answer, err)
				}
			}
		})
	}
	all.Wait()
}
