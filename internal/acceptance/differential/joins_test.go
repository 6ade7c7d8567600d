package differential

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// sales has a shop that is in no other table, and some rows with none.
const sales = `i AS id, nullif(floor(41 * u(i, 0))::INT, 39) AS shop, floor(20000 * u(i, 1))::INT AS customer, exp(z(i, 2)) AS amount`

func (l *lab) shops() *lab {
	l.Other("shops", 40, "i::INT AS shop, 'r' || i % 3 AS region, 1 + i % 4 / 2 AS rate, i % 5 = 0 AS closed")
	// A shop has up to 20 tags, and most of its tags are the same one.
	l.Other("tags", 420, "floor((sqrt(8 * (i % 210) + 1) - 1) / 2)::INT + 20 * (i // 210) AS shop, if(i % 7 = 0, 'odd', 'even') AS tag, 1 + i % 3 AS weight")
	return l
}

func TestJoinsHold(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	l.Write("a", 200_000, sales)
	l.shops().Covers(12, 0.9, l.Add,
		claim("SELECT region, sum(amount * rate), count(*) FROM t JOIN shops USING (shop) GROUP BY region", 1, 0.1),
		claim("SELECT region, avg(amount) FROM t LEFT JOIN shops s ON s.shop = t.shop AND NOT closed GROUP BY ALL", 1, 0.1),
		claim("SELECT count(*), avg(amount) FROM t WHERE amount > 1 AND NOT EXISTS (FROM shops WHERE shop = t.shop AND rate > 1)", 0, 0.1),
		// Taken as independent rows, these would miss in about two runs of five.
		claim("SELECT tag, sum(amount * weight), count(*), avg(amount) FROM tags, t WHERE t.shop = tags.shop AND amount < 9 GROUP BY tag", 1, 0.2),
		claim("SELECT sum(amount) / sum(weight), count(tag) FROM t LEFT JOIN tags USING (shop)", 0, 0.1),
	)
}

func TestAJoinFollowsTheOtherTable(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(200_000, sales).shops()
	c := claim("SELECT region, sum(amount * rate) FROM t, shops WHERE t.shop = shops.shop GROUP BY region", 1, 0.1)
	first := l.Estimated(c)
	if again := l.Estimated(c); !testlab.Noted(first, ballpark.NoteLearned) || testlab.Noted(again, ballpark.NoteLearned) {
		t.Errorf("the join was checked with %v, and then with %v", first.Notes, again.Notes)
	}
	l.Estimated(claim("SELECT region, count(*) FROM t JOIN shops USING (shop) GROUP BY region", 1, 0.1))

	// Now it has other regions, far larger rates, and a key that is no longer unique.
	path := duck.Text(filepath.Join(l.Dir, "shops.parquet"))
	l.Exec("COPY (SELECT i::INT % 30 AS shop, 's' || i % 2 AS region, 50.5e0 + i AS rate, false AS closed FROM range(45) r(i)) TO " + path)
	clear(l.Truth)
	l.Estimated(c)
	// A census that counted the repeated rows must not count for the table alone.
	l.Estimated(claim("SELECT shop % 2, region, count(*) FROM t JOIN shops USING (shop) GROUP BY ALL", 2, 0.1))
	l.Estimated(claim("SELECT shop % 2, count(*), sum(amount) FROM t GROUP BY ALL", 1, 0.2))
	l.Write("fresh", 5000, strings.ReplaceAll(sales, "(i, ", "(i + 1000000, "))
	l.Estimated(c)
}

func TestKeysThatAreEqualOnceConvertedFanOut(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(200_000, sales)
	l.Other("codes", 80, "repeat('0', i // 40) || i % 40 AS code")
	l.Right(claim("SELECT count(*), sum(amount) FROM t JOIN codes ON shop = code", 0, 0.1))
	l.Estimated(claim("SELECT count(*), sum(amount) FROM t JOIN codes ON shop = code::INT", 0, 0.1))
}

func TestATableJoinedTwiceAlikeIsTwoRelations(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(100_000, sales)
	l.Other("cuts", 3, "i AS cut")
	l.Estimated(claim("SELECT lo.cut, hi.cut, avg(amount) FROM t, cuts lo, cuts hi GROUP BY ALL", 2, 0.2))
}

// A lateral subquery's outer column must not be taken for the sampled table's of the same name.
func TestLateralSubqueries(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(100_000, "i % 3 AS shop, i % 3 + u(i, 0) AS amount")
	l.Other("shops", 3, "i AS shop")
	l.Right(claim("SELECT shop, mean FROM shops, LATERAL (SELECT avg(amount) AS mean FROM t WHERE t.shop = shops.shop)", 1, 0.1))
	l.Estimated(claim("SELECT shop, avg(amount) FROM shops, LATERAL (SELECT amount FROM t WHERE t.shop = shops.shop) GROUP BY shop", 1, 0.1))
}

// Every customer has an order, so a sample of the orders would make some seem to have none.
func TestCustomersWithoutOrders(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(200_000, "i % 50000 AS customer, u(i, 0) AS amount")
	l.Other("customers", 50_000, "i AS id, u(i, 1) AS age", 1)
	for _, sql := range []string{
		"SELECT count(*) FROM customers LEFT JOIN t ON customer = id WHERE customer IS NULL",
		"SELECT count(*) FROM t RIGHT JOIN customers ON customer = id WHERE customer IS NULL",
		"SELECT count(*) FROM customers WHERE NOT EXISTS (FROM t WHERE customer = id)",
		"SELECT count(*) FROM customers WHERE id NOT IN (SELECT customer FROM t)",
		"SELECT count(*) FROM customers ANTI JOIN t ON customer = id",
	} {
		for _, within := range []string{"5%", "1000"} {
			if answer := l.Query(sql + " ERROR WITHIN " + within); answer.Rows[0][0] != int64(0) {
				t.Errorf("%s within %s: %v", sql, within, answer.Rows)
			}
		}
	}
}

// views has 30,000 users over 90 days. A tenth of them buy, once, and a few visit very often.
const views = `if(i % 100 = 0, i % 300 // 100, floor(30000 * u(i, 0)))::INT AS user_id, DATE '2026-01-01' + floor(90 * u(i, 1) ^ 2)::INT AS day,
	['web', 'app'][1 + i % 2] AS channel, 'view' AS action`

func (l *lab) funnel() *lab {
	l.Write("a", 300_000, views)
	l.Write("b", 3000, "(10 * i)::INT AS user_id, DATE '2026-03-01' AS day, 'web' AS channel, 'buy' AS action")
	return l
}

func TestKeyedSamplesHold(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).funnel()
	l.Add(1)
	l.Query("CREATE SAMPLE users ON t KEYED BY (user_id)")
	l.Covers(12, 0.9, l.Add,
		claim("SELECT channel, count(DISTINCT user_id), count(*) FROM t WHERE day < '2026-01-03' GROUP BY channel", 1, 0.1),
		// Two samples of rows would find a tenth of a tenth of these buyers.
		claim(`SELECT count(DISTINCT b.user_id) / count(DISTINCT v.user_id) FROM t v LEFT JOIN t b ON b.user_id = v.user_id AND b.action = 'buy' WHERE v.action = 'view'`, 0, 0.2),
		claim("SELECT count(DISTINCT user_id) FROM t WHERE user_id IN (SELECT user_id FROM t WHERE action = 'buy') AND channel = 'app'", 0, 0.15),
	)
}

func TestTwoLargeTablesJoinThroughTheirKeys(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	var l *lab
	lines := claim("SELECT status, sum(amount), avg(amount * tax), count(*) FROM t JOIN orders ON orders.id = order_id WHERE amount > 0.2 GROUP BY status", 1, 0.1)
	fanned := claim("SELECT count(*), sum(a.amount) FROM t a JOIN t b USING (order_id) WHERE b.amount > 0.5", 0, 0.1)
	for seed := range uint64(4) { // tables share their keys for as long as the store lasts
		l = newLab(t)
		l.Write("a", 160_000, "nullif(i // 4, 77) AS order_id, u(i, 0) AS amount")
		l.Add(seed)
		l.Other("orders", 45_000, "i::INT AS id, ['open', 'paid'][1 + i % 2] AS status, 1 + u(i, 1) AS tax", seed+100)
		if seed == 0 {
			l.Exact(fanned)
		}
		l.Query("CREATE SAMPLE lines ON t KEYED BY (order_id)")
		l.Query("CREATE SAMPLE orders ON orders KEYED BY (id)")
		for _, c := range []testlab.Claim{lines, fanned} {
			if answer := l.Estimated(c); answer.Stats.Sample != "lines" {
				t.Errorf("%v came from %q", c, answer.Stats.Sample)
			}
		}
	}
	// The rows with no order are in no keyed sample, and a left join keeps them.
	if answer := l.Estimated(claim("SELECT count(*), sum(amount) FROM t LEFT JOIN orders ON orders.id = order_id", 0, 0.1)); answer.Stats.Sample != "base" {
		t.Errorf("a left join came from %q", answer.Stats.Sample)
	}
}

func TestDistinctCountsAgreeAcrossRangesAndChanges(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).funnel()
	l.Add(1)
	daily := func(days int) testlab.Claim {
		return claim(fmt.Sprintf("SELECT day, count(DISTINCT user_id) FROM t WHERE day < DATE '2026-01-01' + %d GROUP BY day", days), 1, 0.25)
	}
	if answer := l.Exact(daily(30)); !strings.Contains(answer.Notes[0].Text, "KEYED BY (user_id)") {
		t.Errorf("no hint of the sample that would serve: %v", answer.Notes)
	}
	users := claim("SELECT channel, count(DISTINCT user_id) FROM t GROUP BY channel", 1, 0.1)
	l.Exact(users)
	if tuning := must(l.DB.Tune(t.Context(), "t", ballpark.TuneOptions{})); tuning.Changes[len(tuning.Changes)-1].Key != "user_id" {
		t.Fatalf("tune did not build it: %+v", tuning.Changes)
	}
	month, quarter := l.Estimated(daily(30)), l.Estimated(daily(90))
	for r := range month.Rows {
		if a, b := month.Bounds[r][1], quarter.Bounds[r][1]; a.Lo > b.Hi || b.Lo > a.Hi {
			t.Errorf("%v has bounds %v over 30 days and %v over 90", month.Rows[r][0], a, b)
		}
	}

	// A new file has old users and new ones, and a new channel. Counting it apart would count the old ones twice.
	l.Write("c", 60_000, "(15000 + i // 2)::INT AS user_id, DATE '2026-04-01' AS day, ['web', 'tv'][1 + i % 2] AS channel, 'view' AS action")
	for range 2 {
		l.Estimated(users)
	}
	before := l.Estimated(users)
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	for range 3 { // cold, and then from vectors
		if after := l.Estimated(users); len(after.Rows) != len(before.Rows) {
			t.Errorf("%v before the refresh, and %v after", before.Rows, after.Rows)
		}
	}
	must(0, os.Remove(filepath.Join(l.Dir, "t", "c.parquet")))
	clear(l.Truth)
	l.Estimated(users)
}

func TestAJoinThatMultipliesRowsRunsExactly(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(100_000, "i % 50 AS item, u(i, 0) AS amount")
	l.Other("views", 2000, "i % 50 AS item, i % 3 AS page")
	answer := l.Query("SELECT page, avg(amount) FROM t JOIN views USING (item) GROUP BY page ERROR WITHIN 20%")
	if !answer.Exact || !strings.Contains(answer.Notes[0].Text, "an average row into 40") {
		t.Errorf("exact %v: %v", answer.Exact, answer.Notes)
	}
}
