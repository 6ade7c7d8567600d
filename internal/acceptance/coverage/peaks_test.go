package coverage

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// Group 0 has most rows, 1 to 3 fewer and fewer, and 4 is rare. In group 2, x averages zero.
const uneven = `CASE WHEN i % 500 = 0 THEN 4 ELSE floor(4 * u(i, 0) ^ 3)::INT END AS k,
	CASE k WHEN 2 THEN 2 * u(i, 1) - 1 WHEN 1 THEN -exp(z(i, 1) / 2) ELSE exp(z(i, 1) / 2) END AS x, i % 3 AS zone`

func truePeak(truth *duck.Result, column int) (peak float64) {
	for _, row := range truth.Rows {
		x, _ := ballpark.Float(row[column])
		peak = max(peak, math.Abs(x))
	}
	return peak
}

// peakFault is fault for a claim whose error is a share of each column's largest true magnitude.
// It also demands that the bounds prove that error, which catches too high a peak without waiting for bad luck.
func (l *lab) peakFault(c testlab.Claim, answer *ballpark.Answer) string {
	if fault := l.Fault(claim(c.SQL, c.Keys, math.Inf(1)), answer); fault != "" {
		return fault
	}
	for column := c.Keys; column < len(answer.Columns); column++ {
		allowed := c.Tolerance * truePeak(l.Exactly(c.SQL), column)
		for r, row := range answer.Rows {
			estimate, known := ballpark.Float(row[column])
			if bound := answer.Bounds[r][column]; bound != nil && (!known || max(estimate-bound.Lo, bound.Hi-estimate) > allowed) {
				return fmt.Sprintf("row %v has the bounds %v, and may be off by only %v", row, bound, allowed)
			}
		}
	}
	return ""
}

func TestOfMaxHolds(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const seeds, sums = 10, "SELECT k, sum(x) AS v FROM t GROUP BY k"
	claims := []testlab.Claim{
		claim("SELECT k, sum(x), count(*) FILTER (zone = 1) FROM t GROUP BY k", 1, 0.05),
		claim("SELECT k, zone, sum(x) FROM t GROUP BY k, zone", 2, 0.1),
		claim("SELECT k, avg(x) FROM t WHERE k < 4 GROUP BY k", 1, 0.1),
		// These drop the largest group, whose size must then not count.
		claim(sums+" HAVING v < 80000", 1, 0.1),
		claim(sums+" ORDER BY v LIMIT 4", 1, 0.1),
		claim(sums+" ORDER BY v DESC OFFSET 1", 1, 0.1),
		claim(sums+" ORDER BY k DESC LIMIT 4", 1, 0.1),
		claim("SELECT k, v FROM ("+sums+") WHERE v < 80000", 1, 0.2),
		claim("SELECT k, sum(x) FROM t GROUP BY ROLLUP (k)", 1, 0.05),
		claim("SELECT k, sum(x) / sum(sum(x)) OVER () FROM t GROUP BY k", 1, 0.2),
		claim("SELECT k, sum(sum(x)) OVER (ORDER BY k) FROM t GROUP BY k", 1, 0.1),
	}
	l := newLab(t)
	l.Write("a", 300_000, uneven)
	wrong := make([]int, len(claims))
	for seed := range uint64(seeds) {
		l.Add(seed)
		for i, c := range claims {
			answer := l.Query(c.String() + " OF MAX AT CONFIDENCE 90%")
			if answer.Stats.Sample == "" {
				t.Fatalf("seed %d: %v ran exactly: %v", seed, c, answer.Notes)
			}
			if fault := l.peakFault(c, answer); fault != "" {
				wrong[i]++
				t.Logf("seed %d: %v: %s", seed, c, fault)
			}
		}
	}
	if slices.Max(wrong) > seeds/10 {
		t.Errorf("wrong answers of %d: %v", seeds, wrong)
	}
}

func TestOfMaxEstimatesSmallGroups(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(2_000_000, uneven+", i AS id")
	// No sample is stratified for group 5. It alone is too much for a plain 1%, and so is group 2.
	c := claim("SELECT if(id % 1000 = 1 AND k = 0, 5, k) AS g, sum(x) AS v FROM t GROUP BY g", 1, 0.01)
	l.Estimated(claim(c.SQL+" HAVING g = 0", 1, c.Tolerance))
	l.Exact(claim(c.SQL+" HAVING g IN (0, 2)", 1, c.Tolerance))
	l.Exact(claim(c.SQL+" HAVING g IN (0, 5)", 1, c.Tolerance))

	answer := must(l.DB.Query(t.Context(), c.String()+" OF MAX", ballpark.Verify()))
	if fault := l.peakFault(c, answer); fault != "" || answer.Exact || answer.Stats.RowsRead > 500_000 {
		t.Fatalf("%s: %+v, %v", fault, answer.Stats, answer.Notes)
	}
	if answer.Promise != "every value is within 1% of the largest magnitude in its column" {
		t.Errorf("it promises that %s", answer.Promise)
	}
	v, peak := answer.Verification, truePeak(l.Exactly(c.SQL), 1)
	for r, row := range answer.Rows {
		if want := math.Abs(row[1].(float64)-v.Truth[r][1].(float64)) / peak; math.Abs(v.Errors[r][1]-want) > 1e-9 || v.Worst > c.Tolerance {
			t.Errorf("row %v has the real error %v, want %v; the worst is %v", row, v.Errors[r][1], want, v.Worst)
		}
	}

	predicted := l.Query("EXPLAIN " + c.String() + " OF MAX").Profile[0]
	if ratio := float64(predicted.Rows) / float64(answer.Stats.RowsRead); predicted.Sample == "" || ratio < 0.5 || ratio > 2 {
		t.Errorf("predicted %+v, and read %d rows", predicted, answer.Stats.RowsRead)
	}
	if one := l.Query(c.String() + " OF MAX OR 0.001 ON v"); one.Exact || l.peakFault(c, one) != "" {
		t.Errorf("with OR and ON: %v, %v", one.Rows, one.Notes)
	}

	tight := l.Query(c.SQL + " ERROR WITHIN 0.01% OF MAX")
	_, advice, _ := strings.Cut(tight.Notes[0].Text, "; with ")
	advice = strings.TrimSuffix(advice, " it should be estimated")
	if !tight.Exact || !strings.HasSuffix(advice, "% OF MAX") || l.Query(c.SQL+" "+advice).Exact {
		t.Errorf("too tight an error gave %v", tight.Notes)
	}
}
