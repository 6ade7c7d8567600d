package cached_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

var firstSeed = flag.Uint64("seed", 1, "the first seed of the random queries")

// hostile is a select list with NULLs, NaN, infinities, -0, the ends of each type, and columns of every form.
const hostile = `i AS id, (i * 7919 % 1009 * 1000003000)::BIGINT AS sparse, (hash(i) >> 1)::BIGINT - 4611686018427387904 AS vast,
	CASE WHEN u(i, 0) < 0.1 THEN NULL ELSE floor(300 ^ u(i, 1))::INT END AS k, (i % 256 - 128)::TINYINT AS tiny,
	(u(i, 2) * 200)::UTINYINT AS byte, (i // 3000 * 10 + i % 2 * (5 + i // 2048 % 2 * 25))::INT AS stepped,
	CASE WHEN i // 2500 % 3 = 1 THEN NULL ELSE (u(i, 3) * 90 - 20)::DECIMAL(9, 2) END AS price,
	[1.5, -99999999999999999999999999.125, 18446744073709551616.5, NULL][1 + i % 4]::DECIMAL(38, 3) AS huge,
	(i % 50)::DECIMAL(30, 4) AS roomy, [0, 18446744073709551615, 7][1 + i % 3]::UBIGINT AS unsigned,
	[-9223372036854775808, 9223372036854775807, 3, NULL, 9223372036854775807][1 + i % 5]::BIGINT AS ends,
	['nan', 'inf', '-inf', '0', '-0.0', '1.5', NULL, '-nan'][1 + floor(8 * u(i, 4))::INT]::DOUBLE AS odd,
	round(u(i, 5), 1) AS rate, CASE WHEN i % 11 > 0 THEN 1e3 + u(i, 6) END AS x, (round(u(i, 7), 2) - 0.3)::FLOAT AS f,
	CASE WHEN i = 7001 THEN 'rare' ELSE ['a', '', 'é', 'a long text of more than twelve bytes', NULL][1 + floor(5 * u(i, 8))::INT] END AS s,
	'/page/' || floor(5000 ^ u(i, 9))::INT || repeat('/x', (i % 3 * 2)::INT) AS page, nullif(i % 3, 2) = 1 AS flag, NULL::INT AS nothing,
	TIMESTAMP '2024-03-08' + to_seconds(i * 37) AS ts, DATE '2024-01-01' + (u(i, 10) * 400)::INT AS day,
	CASE WHEN i % 13 > 0 THEN TIMESTAMPTZ '2024-10-30 00:00:00+00' + to_microseconds((u(i, 11) * 8e11)::BIGINT) END AS tz,
	(TIMESTAMP '1969-12-30' + to_milliseconds(i * 20011))::TIMESTAMP_NS AS ns,
	['infinity', '-infinity', '2024-05-05 10:00:00'][1 + i % 3]::TIMESTAMP AS eternal, {'a': i % 4} AS nested,
	TIMESTAMP '1990-01-01' + to_microseconds((u(i, 12) * 1.2e15)::BIGINT) AS born`

var (
	keys = strings.Split(`k|s|flag|day|odd|f|rate|huge|unsigned|ends|sparse|vast|tiny|stepped|nothing|eternal|part|page|price|ts|late|
		k // 7|upper(s)|round(rate - 0.52, 0)|date_trunc('day', ts)|hour(tz)|tz::DATE|dayofweek(ns)|minute(ts)|year(eternal)|
		split_part(page, '/', 4)|k IS NULL|id > 7000|coalesce(s, 'none') ~ flag::VARCHAR|floor(x * 4)|nested.a|month(day)|year(born)|
		hour(ts) + day(ts)|floor(epoch(ts) / 7200) * 7200|floor(epoch(tz) / 3600)|CASE WHEN tz < '2024-11-03 06:30:00+00' THEN s ELSE 'later' END|(k + tiny) % 5|
		date_diff('week', day, ts)`, "|")
	conditions = strings.Split(`k = 3|k <> 1|k > 17|k <= 2.5|k IS NULL|price IS NOT NULL|k IN (1, 5, 250)|k NOT IN (2, NULL)|
		price BETWEEN 1.005 AND 40|price < 3e1|s = 'rare'|s <> 'a'|s > 'a'|page LIKE '%7%'|flag|NOT flag|flag IS DISTINCT FROM true|
		odd > 1|odd = 0|odd < 'nan'::DOUBLE|isnan(odd)|f = 0.1|f >= 0.25|x < 1000.25|x <> 1000.5|NOT (x > 1000.9)|huge > 2|
		unsigned > 7|ends >= 3|ends <> 3|ends < -9223372036854775807|vast > 0|vast <= 1e18|vast > NULL|sparse = 1000003000|sparse <> 5.5|
		sparse IN (0, 2000006000, 9)|sparse % 3 = 1|id < 2100|id >= 9000|id = 4096|stepped = 35|stepped > 31|nothing = 1|tiny < 0|
		ts >= DATE '2024-03-10'|ts < TIMESTAMP '2024-03-11 09:41:07'|ts = '2024-03-08 00:00:37'|ts > '2024-03-09 01:02:03.5'|
		ts >= TIMESTAMPTZ '2024-03-10 07:00:00+00'|ts::DATE = '2024-03-09'|tz >= '2024-11-03'|tz < TIMESTAMP '2024-11-03 01:30:00'|
		ns <= '1970-01-01'|day > '2024-06-01'|day < TIMESTAMP '2024-06-01 12:00:00'|eternal > '2030-01-01'|part = 1|late > 2|
		(k = 1 OR s = 'é')|(k < 3 OR k > 200 OR k IS NULL)|NOT (k > 4 AND price > 0)|k > tiny|price > k|id % 97 = 0|
		tiny + byte IN (1, 2, 3, 5, 8, 13, 21, 34, 55, 89)|1 = 1|(price * k) IS NULL|nested.a = 2`, "|")
	numbers = strings.Split(`k|tiny|byte|price|roomy|stepped|id|sparse|rate|f|x|nothing|late|k * price|k * price * (1 - rate)|
		price - k|price + 0.125|k + id|tiny::INT * byte|price * price * 3|f * f|f * rate|k / 3|abs(price)|flag::INT|price::DOUBLE|
		price::DECIMAL(12, 4) + roomy|price::INT * k|CASE WHEN s = 'a' THEN price END|CASE WHEN flag THEN k ELSE 0 END|
		CASE WHEN ts > '2024-03-10' THEN price ELSE 1 END|CASE WHEN k > 20 THEN price * tiny WHEN x > 1000.5 THEN NULL WHEN flag THEN k ELSE 0.125 END|
		2 * CASE WHEN s = 'a' OR k < 9 THEN x * rate ELSE tiny END|CASE WHEN k <> 3 THEN tiny ELSE 7 END - k|
		(x > 1000.5)::INT|(ts >= '2024-03-10 01:00:07' OR k IS NULL)::DOUBLE|if(x < 1000.2, x, 0)|if(flag, k, NULL)|
		CASE WHEN x > 1000.9 THEN ln(x - 1000.9) END|length(page)|id * 100000000000|sparse * id`, "|")
	// These can be added up, but have no finite or well-conditioned spread, or may overflow.
	extremes   = strings.Split(`vast|ends|huge|unsigned|odd|odd * k|tiny * tiny|byte - byte % 7 * 2|ln(price)`, "|")
	aggregates = strings.Split(`sum(#)|sum(#)|avg(#)|min(#)|max(#)|count(#)|stddev(#)|covar_pop(#, rate)|corr(k, #)`, "|")

	joins = []string{
		"JOIN kinds USING (k)", "LEFT JOIN kinds USING (k)", "LEFT JOIN kinds d(dk) ON dk = byte + 3",
		"LEFT JOIN kinds d(dk) ON dk = k AND weight > 2", "JOIN kinds d(dk) ON code = page", "JOIN kinds d(dk) ON far = sparse",
		"JOIN kinds d(dk) ON far = ends", "JOIN kinds d(dk) ON dk = unsigned", "LEFT JOIN kinds d(dk) ON far = k % 7 * 1000003000::BIGINT",
		"JOIN (FROM kinds WHERE weight < 5) AS kinds USING (k)", "JOIN kinds USING (k) LEFT JOIN families USING (family)",
	}
	joinedKeys       = []string{"label", "weight", "upper(label)", "label || family", "weight > k"}
	joinedConditions = []string{"label LIKE '%1%'", "weight IS NULL", "(weight > 3 OR family = 'f1')", "weight < tiny"}
	joinedNumbers    = []string{"weight", "weight * price", "length(label)"}
)

const kinds = `nullif(i, 9) AS k, CASE WHEN i % 5 > 0 THEN 'label ' || i % 17 END AS label, nullif(i % 8, 0)::DECIMAL(4, 1) AS weight,
	'/page/' || i AS code, i * 1000003000 AS far, 'f' || i % 4 AS family`

func hostileRig(t *testing.T) *rig {
	r := newRig(t)
	r.write("t/part=0/a.parquet", 0, 7100, hostile).write("t/part=0/empty.parquet", 0, 0, hostile)
	r.write("t/part=1/b.parquet", 7100, 9300, hostile+", i % 5 AS late")
	r.write("kinds/a.csv", 2, 200, strings.Replace(kinds, "::DECIMAL(4, 1)", "", 1))
	r.write("families/a.parquet", 0, 3, "'f' || i AS family, i AS size")
	return r.record("t", "kinds", "families")
}

func randomQuery(r *rand.Rand) string {
	from, joined := "t", r.IntN(4) == 0
	if joined {
		from += " " + joins[r.IntN(len(joins))]
	}
	pick := func(own, others []string) string {
		if joined && others != nil && r.IntN(2) == 0 {
			own = others
		}
		return strings.ReplaceAll(strings.TrimSpace(own[r.IntN(len(own))]), "~", "||")
	}
	var items, filter []string
	for range r.IntN(4) {
		items = append(items, pick(keys, joinedKeys))
	}
	grouping := ""
	if items != nil {
		grouping = " GROUP BY ALL"
	}
	for n := r.IntN(4); n > 0 || items == nil; n-- {
		item := strings.ReplaceAll(pick(aggregates, nil), "#", pick(numbers, joinedNumbers))
		switch r.IntN(8) {
		case 0:
			item = pick([]string{"min", "max", "count"}, nil) + "(" + pick(keys, joinedKeys) + ")"
		case 1:
			item = pick([]string{"min", "max", "sum"}, nil) + "(" + pick(extremes, nil) + ")"
		case 2:
			item = "count(*)"
		case 3:
			item = "count(DISTINCT " + pick(keys, joinedKeys) + ")"
		}
		if r.IntN(5) == 0 {
			item += " FILTER (" + pick(conditions, joinedConditions) + ")"
		}
		items = append(items, item)
	}
	for range r.IntN(3) {
		filter = append(filter, pick(conditions, joinedConditions))
	}
	where := strings.Join(append(filter, "true"), " AND ")
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(items, ", "), from, where+grouping)
}

func TestRandomPassesAgreeWithDuckDB(t *testing.T) {
	r, rounds := hostileRig(t), 150
	if testing.Short() {
		rounds = 8
	}
	changes := []func(){
		func() {},
		func() { // a file that is not recorded yet
			r.write("t/part=2/c.parquet", 20000, 24200, hostile).write("kinds/b.parquet", 200, 260, kinds)
			r.config.LongRoot = 1
			r = r.restart()
		},
		func() { // too little memory for some dictionaries and dense groupings
			testbed.Must(0, os.Remove(filepath.Join(r.Dir, "t/part=0/a.parquet")))
			r.config.MemoryBytes, r.config.Threads = 12<<20, 3
			r = r.restart()
		},
	}
	for stage, change := range changes {
		change()
		answered := 0
		for round := range rounds {
			sql := randomQuery(rand.New(rand.NewPCG(*firstSeed+uint64(round), uint64(stage))))
			passes, err := r.passes(sql)
			if err != nil {
				t.Logf("%s: %v", sql, err)
				continue
			}
			result, err := r.answer(passes[0])
			if errors.Is(err, cached.ErrUnsupported) {
				t.Logf("%s: %v", sql, err)
				continue
			} else if err != nil {
				t.Fatalf("%s: %v", sql, err)
			}
			answered++
			r.compare(sql, passes[0], result)
		}
		if 4*answered < 3*rounds {
			t.Errorf("stage %d: only %d of %d were answered", stage, answered, rounds)
		}
	}
}
