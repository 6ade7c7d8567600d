package differential

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

const randomTable = `['red', 'green', NULL, ''][1 + floor(4 * u(i, 0) ^ 1.5)::INT] AS colour, floor(30 ^ u(i, 1))::INT AS shop,
	shop % 3 AS region, TIMESTAMP '2026-01-01' + to_seconds(20 * i) AS ts, ts::TIMESTAMPTZ AS zoned, u(i, 2) < 0.3 AS flag,
	CASE WHEN u(i, 3) > 0.1 THEN 50 + shop + 10 * z(i, 4) END AS x, (exp(z(i, 6)) * 10)::DECIMAL(10, 2) AS price,
	floor(1 + 5 * u(i, 8))::INT AS quantity, z(i, 9)::FLOAT AS noise, {'size': quantity * 2} AS info, i // 5 AS visitor`

var (
	randomKeys = []string{
		"colour", "region", "shop", "flag", "upper(colour)", "month(ts)", "date_trunc('month', zoned)", "dayname(ts)", "strftime(ts, '%Y-%m')",
		"x > 60", "quantity % 2", "shop // 10", "CASE WHEN price > 10 THEN 'dear' END", "info.size", "hour(ts) < 12", "minute(ts) // 30",
	}
	randomConditions = []string{
		"colour = 'red'", "colour <> 'green'", "colour IS NULL", "colour ILIKE '%E%'", "shop IN (1, 2, 3)", "shop > 4", "region = 1", "shop = 29", "shop = 77",
		"ts >= '2026-02-01'", "ts < TIMESTAMP '2026-03-02 10:07:31'", "ts BETWEEN '2026-01-10' AND '2026-02-20'", "zoned < now()", "ts = '2026-01-01'",
		"flag", "NOT flag", "x > 55", "x IS NULL", "price * quantity < 40", "(noise > 0 OR colour = '')", "NOT (x < 50 AND flag)", "t.quantity <> 3",
	}
	randomAggregates = []string{
		"count(*)", "count(x)", "count(colour)", "sum(x)", "avg(x)", "sum(price)", "avg(price)", "sum(quantity)", "sum(price * quantity)", "avg(info.size)",
		"avg(noise + 5)", "avg(noise)", "sum(-price)", "sum(flag)", "avg(flag::INT)", "avg(ln(price + 1))", "avg(length(colour))", "avg(price / quantity)", "avg(hour(ts))",
		"count(*) FILTER (x > 50)", "sum(price) FILTER (WHERE flag)", "avg(CASE WHEN x > 55 THEN 1 ELSE 0 END)", "avg(least(price, 20))", "sum(coalesce(x, 0))",
		"sum(price) / sum(quantity)", "100.0 * count(x) / count(*)", "round(avg(x), 1)", "(sum(x) / 1000)::INT", "sqrt(avg(x * x))", "sum(x) - count(*)",
		"sum(price) / nullif(count(*), 0)", "CASE WHEN count(*) > 100 THEN avg(x) END", "greatest(avg(x), 55)", "max(x)", "count(DISTINCT shop)",
		"median(x)", "quantile_cont(price, 0.8)", "quantile_disc(quantity, 0.5) FILTER (flag)", "stddev(x)", "var_pop(quantity)", "count_if(x > 55)", "count_if(flag) / count(x)",
		"count(DISTINCT visitor)", "sum(price) / count(DISTINCT visitor)",
	}
)

// Random queries must equal DuckDB's answer when they run exactly, and cover it otherwise.
func TestRandomQueries(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(400_000, randomTable)
	l.Query("CREATE SAMPLE visitors ON t KEYED BY (visitor)")
	estimated, total := 0, 0
	some := func(t *rapid.T, from []string, least, most int) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(from), least, most, rapid.ID).Draw(t, "parts")
	}
	property := func(t *rapid.T) {
		keys, aggregates := some(t, randomKeys, 0, 2), some(t, randomAggregates, 1, 2)
		tolerance := rapid.SampledFrom([]float64{0.3, 0.15, 0.05}).Draw(t, "error")
		base := randomBase(t, keys, aggregates, some(t, randomConditions, 0, 2))
		truth := l.Exactly(base)
		sql, cut := randomCut(t, base, truth, len(keys), tolerance)

		sql += fmt.Sprintf(" ERROR WITHIN %g%% AT CONFIDENCE 99.99%%", 100*tolerance)
		answer, err := l.DB.Query(t.Context(), sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		if fault := testlab.RowsFault(answer, truth, len(keys), tolerance) + cut(answer); fault != "" || !answer.Met || !answer.Complete {
			t.Fatalf("%s: %s %v", sql, fault, answer.Notes)
		}
		for _, note := range answer.Notes {
			if strings.Contains(note.Text, "failed") || strings.Contains(note.Text, "disagree") {
				t.Fatalf("%s: %s", sql, note.Text)
			}
		}
		if total++; answer.Stats.Sample != "" {
			estimated++
		}
	}
	for range 2 {
		rapid.Check(t, property) // the same queries again, now warm
	}
	if t.Logf("%d of %d were estimated", estimated, total); 2*estimated < total {
		t.Error("too few to test the estimates")
	}
}

// randomSources stand for t, and have at least its columns.
var randomSources = []string{
	"t JOIN shops USING (shop)", "shops s, t WHERE s.shop = t.shop AND NOT closed AND", "t LEFT JOIN shops s ON s.shop = t.shop AND rate > 1.2",
	"t JOIN tags USING (shop)", "t LEFT JOIN (FROM tags WHERE weight > 2) USING (shop)", "t SEMI JOIN tags ON tags.shop = quantity AND tag = 'odd'",
	"t WHERE t.shop NOT IN (SELECT shop FROM shops WHERE closed) AND", "t WHERE price > (SELECT avg(rate) FROM shops) AND",
	"(FROM t WHERE quantity > 1) AS t", "(FROM t WHERE flag UNION ALL FROM t WHERE x > 60) AS t",
	"t WHERE EXISTS (FROM t AS later WHERE later.visitor = t.visitor AND later.flag) AND",
}

func randomShape(t *rapid.T) string {
	pick := func(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
	own := strings.NewReplacer("shop", "t.shop", "region", "t.region").Replace
	key, source, aggregate := own(pick(t, randomKeys...)), pick(t, randomSources...), own(pick(t, randomAggregates...))
	if strings.Contains(source, "shops") && !strings.Contains(source, "SELECT") {
		key, aggregate = pick(t, key, "closed", "rate"), pick(t, aggregate, "sum(rate * price)", "avg(rate)")
	}
	if !strings.HasSuffix(source, "AND") {
		source += " WHERE"
	}
	body := fmt.Sprintf("%s AS k, %s AS v FROM %s %s GROUP BY", key, aggregate, source, own(pick(t, slices.Concat(randomConditions, slices.Repeat([]string{"true"}, 10))...)))
	return fmt.Sprintf(pick(t,
		"SELECT %s 1", "SELECT %s ALL", "SELECT %s ROLLUP (1)", "SELECT sum(v), min(v), count(*) FROM (SELECT %s 1)",
		"SELECT k, v / sum(v) OVER (), lead(v) OVER (ORDER BY k) FROM (SELECT %s 1)", "SELECT %s 1 UNION ALL SELECT NULL, count(*) FROM shops",
		"WITH g AS (SELECT %s 1) SELECT k, v FROM g WHERE v > 1.1 * (SELECT avg(v) FROM g)",
	), body)
}

// The same, over joins and subqueries, and under outer queries.
func TestRandomShapes(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(300_000, randomTable).shops()
	l.Query("CREATE SAMPLE visitors ON t KEYED BY (visitor)")
	estimated, total := 0, 0
	property := func(t *rapid.T) {
		sql := randomShape(t)
		tolerance := rapid.SampledFrom([]float64{0.3, 0.1}).Draw(t, "error")
		answer, err := l.DB.Query(t.Context(), fmt.Sprintf("%s ERROR WITHIN %g%% AT CONFIDENCE 99.99%%", sql, 100*tolerance))
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		if fault := l.anyFault(sql, answer, tolerance); fault != "" {
			t.Fatalf("%s: %s", sql, fault)
		}
		if total++; answer.Stats.Sample != "" {
			estimated++
		}
	}
	rapid.Check(t, property)
	l.Write("fresh", 1000, strings.ReplaceAll(randomTable, "(i, ", "(i + 1000000, "))
	rapid.Check(t, property)
	if t.Logf("%d of %d were estimated", estimated, total); 3*estimated < total {
		t.Error("too few to test the estimates")
	}
}

func randomBase(t *rapid.T, keys, aggregates, conditions []string) string {
	var items, groups []string
	for i, key := range keys {
		items = append(items, fmt.Sprintf("%s AS k%d", key, i))
		groups = append(groups, rapid.SampledFrom([]string{key, fmt.Sprint(i + 1), fmt.Sprint("k", i)}).Draw(t, "spelling"))
	}
	aggregates[0] += " AS v"
	sql := "SELECT " + strings.Join(append(items, aggregates...), ", ") + " FROM t"
	if len(conditions) > 0 {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	if rapid.Bool().Draw(t, "all") {
		return sql + " GROUP BY ALL"
	} else if len(keys) > 0 {
		return sql + " GROUP BY " + strings.Join(groups, ", ")
	}
	return sql
}

// randomCut may add a HAVING or a LIMIT on the column v, and returns a check of
// which groups an answer kept.
func randomCut(t *rapid.T, base string, truth *duck.Result, keys int, tolerance float64) (string, func(*ballpark.Answer) string) {
	// split gives the true values of the groups kept and dropped. NULL ranks below all.
	split := func(answer *ballpark.Answer) (kept, dropped []float64) {
		for _, row := range truth.Rows {
			v, present := ballpark.Float(row[keys])
			if !present {
				v = math.Inf(-1)
			}
			if slices.ContainsFunc(answer.Rows, func(shown []any) bool { return duck.Identity(shown[:keys]) == duck.Identity(row[:keys]) }) {
				kept = append(kept, v)
			} else {
				dropped = append(dropped, v)
			}
		}
		return kept, dropped
	}
	complain := func(wrong bool, kept, dropped []float64) string {
		return map[bool]string{true: fmt.Sprintf("kept %v and dropped %v", kept, dropped)}[wrong]
	}

	switch kind := rapid.IntRange(0, 4).Draw(t, "cut"); {
	case kind == 1 && len(truth.Rows) > 0:
		cut, _ := ballpark.Float(rapid.SampledFrom(truth.Rows).Draw(t, "row")[keys])
		slack := (tolerance + 1e-9) * math.Abs(cut)
		return base + " HAVING NOT v <= " + duck.Number(cut), func(answer *ballpark.Answer) string {
			kept, dropped := split(answer)
			return complain(slices.Min(append(kept, cut)) < cut-slack || slices.Max(append(dropped, cut)) > cut+slack, kept, dropped)
		}
	case kind == 2:
		return base + " ORDER BY v DESC LIMIT 2", func(answer *ballpark.Answer) string {
			kept, dropped := split(answer)
			least, most := slices.Min(append(kept, math.Inf(1))), slices.Max(append(dropped, math.Inf(-1)))
			return complain(len(kept) != min(2, len(truth.Rows)) || most > least && most-least > tolerance*min(math.Abs(least), math.Abs(most)), kept, dropped)
		}
	case kind == 3 && keys > 0:
		want := slices.SortedFunc(slices.Values(truth.Rows), func(a, b []any) int { return slices.CompareFunc(b[:keys], a[:keys], duck.Compare) })
		want = want[min(1, len(want)):min(4, len(want))]
		return base + " ORDER BY ALL DESC NULLS FIRST LIMIT 3 OFFSET 1", func(answer *ballpark.Answer) string {
			same := slices.EqualFunc(answer.Rows, want, func(a, b []any) bool { return duck.Identity(a[:keys]) == duck.Identity(b[:keys]) })
			return map[bool]string{false: fmt.Sprintf("rows %v, want %v", answer.Rows, want)}[same]
		}
	default:
		return base, func(answer *ballpark.Answer) string {
			kept, dropped := split(answer)
			return complain(len(dropped) > 0, kept, dropped)
		}
	}
}

// Goals combine: whichever are asked together, the answer ends and all that it says holds.
func TestRandomGoals(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(400_000, randomTable)
	l.Query("CREATE SAMPLE shops ON t STRATIFIED BY (shop, colour) CAP 500")
	pick := func(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
	property := func(r *rapid.T) {
		keys := rapid.SliceOfNDistinct(rapid.SampledFrom(randomKeys), 1, 2, rapid.ID).Draw(r, "keys")
		base := randomBase(r, keys, []string{pick(r, randomAggregates...)}, []string{pick(r, randomConditions...)})
		q := ranked{sql: base, resolution: rapid.SampledFrom([]float64{0.3, 0.1}).Draw(r, "resolution")}
		kind, extra := pick(r, "ORDER", "ORDER", "TREND"), pick(r, "", "", "ERROR WITHIN 20%", "WITHIN 0.001 MILLISECONDS", "IGNORE GROUPS BELOW 2%", "WITHIN 1 HOUR")
		cut := pick(r, "", "", "ORDER BY v DESC LIMIT 2", "HAVING v > 30", "ORDER BY v LIMIT 2 OFFSET 1")
		sql := fmt.Sprintf("%s %s PRESERVE %s RESOLUTION %g%% %s %s AT CONFIDENCE 99.99%%", base, cut, kind, 100*q.resolution, pick(r, "", "", "USING IFOCUS"), extra)

		answer, err := l.DB.Query(r.Context(), sql, ballpark.OnInterim(func(*ballpark.Answer) {}))
		if err != nil && strings.Contains(extra, "MILLISECONDS") && strings.Contains(err.Error(), "only an exact run") {
			return
		} else if err != nil {
			r.Fatalf("%s: %v", sql, err)
		}
		fault := testlab.RowsFault(answer, l.Exactly(base), len(keys), math.Inf(1))
		hasNull := slices.ContainsFunc(l.Exactly(base).Rows, func(row []any) bool { return row[len(keys)] == nil })
		if kind == "ORDER" && cut == "" && answer.Met && answer.Complete && !answer.Exact && !hasNull {
			fault += l.misorder(q, answer)
		}
		if fault != "" || !answer.Met && !strings.Contains(extra, "MILLISECONDS") {
			r.Fatalf("%s: %s %v", sql, fault, answer.Notes)
		}
	}
	rapid.Check(t, property)
	l.Write("fresh", 1000, strings.ReplaceAll(randomTable, "(i, ", "(i + 1000000, "))
	rapid.Check(t, property)
}
