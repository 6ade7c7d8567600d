package sessions_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

const definitions = `
	CREATE VIEW paid AS SELECT id, city, seats, fare * 2 AS doubled FROM t WHERE payment = 'card' -- the rest is cash
	;
	CREATE VIEW few (n, place) AS SELECT id, city, seats FROM paid WHERE id < 9 ORDER BY id;
	CREATE VIEW "odd ""name""" AS WITH paid AS (SELECT 7 AS id) FROM paid;
	CREATE VIEW twice AS SELECT 1 AS a, 2 AS a;
	CREATE MACRO net(price, tax := 0.25) AS price * (1 - tax);
	CREATE MACRO total(x) AS sum(x);
	CREATE MACRO one() AS 1;
	CREATE MACRO plus(a) AS a + 1, (a, b) AS a + one() + b;
	CREATE FUNCTION shout(s) AS s.upper() || '!';
	CREATE MACRO field(s) AS s.a + 1;
	CREATE MACRO shifted(l, d) AS list_transform(l, lambda e: e + d);
	CREATE MACRO below(x) AS (SELECT max(id) FROM range(5) r(id) WHERE id < x);
	CREATE MACRO is_paid(x) AS x IN (SELECT id FROM paid);
	CREATE MACRO has_next(x) AS EXISTS (SELECT 1 FROM paid WHERE id = x + 1);
	CREATE MACRO upto(n) AS TABLE SELECT id, n, n + 1, net(id) FROM t WHERE id < n ORDER BY id, city;
	CREATE MACRO counted(col) AS TABLE SELECT col, count(*) FROM t GROUP BY ALL ORDER BY ALL;
	CREATE MACRO pick(a) AS TABLE (SELECT a AS x, (a) AS y), (a, b) AS TABLE (SELECT a + b AS x)`

func TestViewsAndMacrosMeanWhatTheyDoInDuckDB(t *testing.T) {
	l := newLab(t, 40)
	l.both(definitions)
	for _, sql := range []string{
		"FROM few", "FROM main.few", "FROM memory.main.FEW AS f(x)", `FROM "odd ""name"""`, "FROM 'few'", "FROM twice", "TABLE few",
		"SELECT few.n, p.id FROM few, p: paid WHERE p.id = few.n ORDER BY 1", "SELECT few FROM few",
		"FROM few JOIN paid ON n = id ORDER BY n", "FROM (few a JOIN few b USING (n)) ORDER BY n",
		"SELECT (SELECT max(n) FROM few), 3 IN (FROM (SELECT n FROM few)), (SELECT min(n) FROM few) AS named",
		"SELECT 1 AS paid, paid + 1, {'few': 2}.few FROM range(1) few(few)",
		"WITH t AS (SELECT 0 AS id) SELECT count(*) FROM paid, t", "WITH paid AS (SELECT 0 AS id) FROM few, paid",
		"WITH few AS (FROM few LIMIT 1) FROM few, main.few AS whole ORDER BY whole.n",
		"WITH RECURSIVE few(n) AS (SELECT min(n) FROM few UNION ALL SELECT n + 1 FROM few WHERE n < 3) FROM few",
		"(FROM few LIMIT 1) UNION ALL (FROM few LIMIT 1 OFFSET 1)",
		"SELECT\u00a0\u2003net(n),\u00a0'é'\u00a0FROM\u00a0few /* é */",
		"DESCRIBE few", "DESC few", "SHOW few", "FROM (DESCRIBE few)", "DESCRIBE TABLE few", "SUMMARIZE few", "SUMMARIZE FROM few",
		"PIVOT paid ON seats USING sum(net(id)) GROUP BY city ORDER BY city", "PIVOT few ON seats IN (SELECT max(n) % 4 FROM few) ORDER BY n", "FROM (PIVOT few ON seats, n % 2 IN (1) USING sum(n) GROUP BY place) ORDER BY 1",
		"FROM few PIVOT (sum(n) FOR seats IN (1, 2)) ORDER BY 1", "UNPIVOT few ON n, seats",

		"SELECT net(id), NET(id, tax := 0.5), net(tax => 0, price => id), main.net(4), -net(id + 1) * 2, id.net() FROM t ORDER BY id",
		"SELECT DISTINCT net(seats) FROM t ORDER BY net(seats)", "SELECT DISTINCT ON (seats) net(seats), one() x, y: one() FROM t ORDER BY seats",
		"SELECT net(seats), total(id), total(net(id)) FROM t GROUP BY ALL HAVING total(id) > 0 ORDER BY ALL",
		"SELECT total(id) OVER (ORDER BY id) FROM t ORDER BY id", "SELECT id FROM t ORDER BY one(), id DESC",
		"SELECT plus(1), plus(1, 2), plus(plus(one()), [1, 2][2]), shout('a,b'), field({'a': 1, 'b': 2}), shifted([1, 2], 3)",
		"SELECT net(id) IS DISTINCT FROM 3, CASE WHEN one() = 1 THEN net(4) END, extract(year FROM ts + to_days(one())) FROM t ORDER BY id",
		"SELECT * REPLACE (net(n) AS n), net(COLUMNS('seats')) FROM few", "FROM range(2) net(one) SELECT one, one()",
		"SELECT below(id), is_paid(id), has_next(id), below(below(id)) FROM t ORDER BY id", "SELECT below(max(seats)) FROM t",
		"FROM upto(3)", "FROM upto(plus(1))", "FROM counted(seats)", "FROM u: upto(n := 2)", "FROM pick(1), pick(1, 2) AS p(z)",
		"FROM range(3) r(k), LATERAL pick(k) ORDER BY k", "SELECT [net(x) FOR x IN [4, 8]]",
	} {
		l.agrees(sql)
	}

	l.both("CREATE OR REPLACE MACRO net(price, tax := 0) AS price - tax; CREATE VIEW IF NOT EXISTS few AS SELECT 0")
	l.agrees("FROM upto(3)")
	l.agrees("FROM few")
}

func TestRandomNestsOfMacrosAgreeWithDuckDB(t *testing.T) {
	l := newLab(t, 12)
	l.both(definitions)
	var expression func(t *rapid.T, depth int) string
	expression = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return rapid.SampledFrom([]string{"id", "seats", "paid.city", "2", "-3", "one()", "NULL::INT", "id.plus()"}).Draw(t, "leaf")
		}
		form := rapid.SampledFrom([]string{
			"? - ?", "? * ?", "- ?", "(?)", "net(?, tax := ?)", "plus(?)", "plus(?, ?)", "below(?)", "coalesce(?, ?)", "[?, ?][2]",
			"CASE WHEN is_paid(?) THEN ? END", "field({'a': ?, 'b': ?})", "(SELECT max(n) FROM few) % ?", "/* net( */ ?",
		}).Draw(t, "form")
		pieces := strings.Split(form, "?")
		for i := range len(pieces) - 1 {
			pieces[i] += expression(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
		}
		return strings.Join(pieces, "")
	}
	rapid.Check(t, func(t *rapid.T) {
		sql := "SELECT " + expression(t, 3) + " FROM paid ORDER BY id"
		if _, err := l.Plain.Query(l.Context(), sql); err != nil {
			t.Skip(err)
		}
		l.agrees(sql)
	})
}

func TestAQueryThroughDefinitionsIsEstimatedAsIfWrittenOut(t *testing.T) {
	l := newLab(t, 200_000)
	l.both(definitions + `; CREATE MACRO fares(least_seats) AS TABLE SELECT payment, avg(fare) AS fare FROM t WHERE seats >= least_seats GROUP BY 1`)
	for through, plain := range map[string]string{
		"SELECT seats, avg(net(doubled)), total(city) FROM paid GROUP BY seats": "SELECT seats, avg(fare * 2 * (1 - 0.25)), sum(city) FROM t WHERE payment = 'card' GROUP BY seats",
		"FROM fares(2)": "FROM (SELECT payment, avg(fare) AS fare FROM t WHERE seats >= 2 GROUP BY 1)",
	} {
		got, want := l.right(through), l.right(plain)
		if !testlab.Sampled(got) || got.Exact || got.Stats.RowsRead != want.Stats.RowsRead || rounded(got) != rounded(want) {
			t.Errorf("%s gave %v %v, and written out %v", through, got.Rows, got.Notes, want.Rows)
		}
	}
	if a := l.run("SELECT avg(net(doubled)), RELATIVE ERROR AT 99% CONFIDENCE FROM paid ERROR WITHIN 3% ON avg(net(doubled))"); a.Confidence != 0.99 || a.Exact {
		t.Error(a)
	}
	if plan := fmt.Sprint(l.run("EXPLAIN SELECT avg(doubled) FROM paid ERROR WITHIN 5%").Rows); !strings.Contains(plan, "base") {
		t.Error(plan)
	}
	d := must(l.session.Describe(t.Context(), "SELECT net(doubled) FROM paid WHERE id = $1"))
	if fmt.Sprint(d.Params, d.Columns) != "[BIGINT] [{net(doubled) DOUBLE}]" {
		t.Error(d)
	}
}

// rounded spells an answer's averages without the last digits, which follow the order of a sum.
func rounded(a *ballpark.Answer) (text string) {
	for r, row := range a.Rows {
		text += fmt.Sprintf("%v %.9g %.9g\n", row[0], row[1], *a.Bounds[r][1])
	}
	return text
}

func TestMistakesInDefinitionsAreNamed(t *testing.T) {
	l := newLab(t, 10)
	l.run(definitions + "; CREATE MACRO share(x) AS sum(x) / (SELECT sum(x) FROM t)")
	for sql, message := range map[string]string{
		"CREATE VIEW paid AS SELECT 1":                          "the view paid exists already",
		"CREATE VIEW T AS SELECT 1":                             "T is a table",
		"CREATE VIEW v AS SELECT nope FROM t":                   `"nope" not found`,
		"CREATE OR REPLACE VIEW paid AS FROM few":               "defined in terms of itself",
		"CREATE MACRO m(a) AS m(a)":                             "defined in terms of itself",
		"CREATE MACRO m(a) AS b":                                `"b" was not found`,
		"CREATE MACRO m(a) AS nope(a)":                          "nope does not exist",
		"CREATE MACRO m(a) AS list_transform([1], lambda a: a)": "both a parameter of the macro and one of a lambda",
		"DROP VIEW t":               "t is a table",
		"DROP MACRO paid":           "there is no macro paid",
		"SELECT net()":              "do not fit the macro net(price, tax := 0.25)",
		"SELECT net(1, price := 2)": "do not fit",
		"SELECT upto(1)":            "belongs in FROM",
		"FROM one()":                "cannot be in FROM",
		"SELECT (1 + 2).net()":      "write net(…) around this",
		"SELECT shifted([1], e) FROM range(2) r(e)": "a lambda whose parameter is also named e",
		"SELECT share(fare) FROM t":                 "both the query and the macro share read t",
		"SELECT getvariable('a' || 'b')":            "a variable's name in quotes",
	} {
		l.fails(sql, ballpark.CodeQuery, message)
	}
	for sql, message := range map[string]string{
		"CREATE VIEW v AS FROM t ERROR WITHIN 5%":  "belongs to the query that is run",
		"CREATE VIEW v AS SELECT 1) UNION (FROM t": "this bracket closes none",
		"CREATE VIEW s.v AS SELECT 1":              "there is no schema s",
		"CREATE VIEW v":                            "expected AS and a query",
		"CREATE MACRO m(a INTEGER) AS a":           "takes no type",
		"CREATE MACRO m(a, A) AS a":                "two parameters named A",
		"CREATE MACRO m(a) AS a +":                 "syntax error",
		"CREATE TEMP TABLE x AS SELECT 1":          "never changes data",
		"DROP TABLE t":                             "never changes data",
	} {
		l.fails(sql, ballpark.CodeSyntax, message)
	}
	l.fails("CREATE VIEW v AS COPY t TO 'x.csv'", ballpark.CodeQuery, "cannot be used in this kind of statement")
	l.gives("SELECT count(*) FROM few", "[[4]]") // a replacement that fails leaves the old one

	if e := l.fails("SELECT net(id),\n  nope FROM paid", ballpark.CodeQuery, "nope"); e.Line != 2 || e.Column != 3 {
		t.Errorf("the mistake is put at %d:%d", e.Line, e.Column)
	}
	if e := l.fails("FROM paid ERROR WITHIN 5% ON nope", ballpark.CodeSyntax, "nope"); e.Column != 30 {
		t.Errorf("the mistake is put at column %d", e.Column)
	}
}

func TestDefinitionsThatGrowTooLargeAreRefused(t *testing.T) {
	l := newLab(t, 1)
	l.run("CREATE TEMP MACRO m0(x) AS x || x")
	l.fails("SELECT "+strings.Repeat("m0(", 40)+"'a'"+strings.Repeat(")", 40), ballpark.CodeLimit, "written out")
	l.run("SET VARIABLE big = repeat('x', 200000)")
	l.fails("SELECT m0("+strings.Repeat("getvariable('big'), ", 20_000)+"0)", ballpark.CodeLimit, "written out")
	l.run("RESET VARIABLE big; CREATE TEMP VIEW v0 AS SELECT 1 AS n; CREATE TEMP VIEW v1 AS FROM v0")
	state := strings.TrimSuffix(l.session.State(), "]}")
	for i := 2; i < 60; i++ {
		state += fmt.Sprintf(`,"CREATE VIEW v%d AS FROM v%d, v%[2]d"`, i, i-1)
	}
	must(0, l.session.Restore(state+"]}"))
	l.fails("FROM v59", ballpark.CodeLimit, "more than the limit of 4096 times")
}

func TestStoredDefinitionsOutlastTheProcessAndKeepWhatTheyNeed(t *testing.T) {
	l := newLab(t, 10)
	l.run(definitions + "; CREATE TEMP VIEW mine AS FROM few; CREATE TEMP VIEW paid AS SELECT 'hidden' AS id")
	l.gives("SELECT id, (SELECT count(*) FROM mine) FROM paid", "[[hidden 4]]") // few still sees the stored one
	l.fails("CREATE VIEW kept AS FROM mine", ballpark.CodeUnknownTable, "unknown table mine")
	l.gives("SHOW TABLES", fmt.Sprintf(`[[few <nil> 3 <nil> <nil> <nil> <nil>] [mine <nil> 3 <nil> <nil> <nil> <nil>] `+
		`[odd "name" <nil> 1 <nil> <nil> <nil> <nil>] [paid <nil> 1 <nil> <nil> <nil> <nil>] [t 10 8 1 %d 0 0] `+
		`[twice <nil> 2 <nil> <nil> <nil> <nil>]]`, must(l.DB.Tables())[0].Bytes))

	db := l.Open(ballpark.Options{})
	other := l.in(db.Session())
	other.gives("SELECT net(max(n)) FROM few", "[[5.25]]")
	other.fails("FROM mine", ballpark.CodeUnknownTable, "the tables are t, paid, few")
	other.fails("DROP VIEW paid", ballpark.CodeArgument, "needed by the view few and the macro is_paid and the macro has_next")
	other.fails("DROP MACRO net", ballpark.CodeArgument, "needed by the macro upto")
	if err := db.Drop(t.Context(), "T"); err == nil || !strings.Contains(err.Error(), "needed by the view paid and the macro upto and the macro counted") {
		t.Error(err)
	}
	if _, err := db.Add(t.Context(), "Few", []string{l.Write("b", 1, "1")}, ballpark.AddOptions{}); err == nil || !strings.Contains(err.Error(), "is a view") {
		t.Error(err)
	}
	other.run("DROP VIEW few; DROP VIEW IF EXISTS few; DROP MACRO is_paid; DROP FUNCTION has_next; DROP MACRO TABLE upto; DROP VIEW paid; DROP MACRO counted")
	must(0, db.Drop(t.Context(), "t"))
	l.fails("FROM mine", ballpark.CodeUnknownTable, "few")
	if _, err := db.Query(t.Context(), "CREATE TEMP VIEW v AS SELECT 1"); err == nil {
		t.Error("a temporary view was made with no session")
	}
}

func TestTheSandboxSeesThroughDefinitions(t *testing.T) {
	l := newLab(t, 10)
	secret := l.Save("secret.csv", "word\nswordfish\n")
	l.run(fmt.Sprintf(`CREATE VIEW fine AS FROM t; CREATE VIEW named AS FROM %s; CREATE VIEW called AS FROM read_csv(%[1]s);
		CREATE MACRO peek() AS (FROM read_csv(%[1]s)); CREATE MACRO setting(name) AS current_setting(name)`, duck.Text(secret)))
	l.gives("SELECT word, peek() FROM named", "[[swordfish swordfish]]")

	gate := must(l.DB.Gate(ballpark.Policy{}))
	client := l.in(gate.Session())
	client.gives("CREATE TEMP VIEW mine AS FROM fine; CREATE TEMP MACRO m(x) AS x + 1; SET VARIABLE v = (SELECT max(id) FROM mine); "+
		"SELECT m(getvariable('v'))", "[[10]]")
	for _, sql := range []string{
		"FROM named", "FROM called", "SELECT peek()", "SELECT setting('temp_directory')", "DESCRIBE named", "SET VARIABLE v = peek()",
		"CREATE VIEW v AS SELECT 1", "CREATE MACRO m() AS 1", "DROP VIEW fine", "DROP MACRO peek",
		"CREATE TEMP VIEW v AS FROM " + duck.Text(secret), "CREATE TEMP VIEW v AS FROM duckdb_settings()",
		"CREATE TEMP MACRO n(p) AS TABLE FROM read_text(p)", "CREATE TEMP VIEW v AS FROM called",
	} {
		if e := client.fails(sql, ballpark.CodeForbidden, ""); strings.Contains(e.Message, "secret") {
			t.Errorf("%s names the file: %s", sql, e.Message)
		}
	}
	client.gives("SHOW VIEWS", "[[fine false CREATE VIEW fine AS FROM t] [mine true CREATE VIEW mine AS FROM fine]]")
	client.gives("SHOW MACROS", "[[m true CREATE MACRO m(x) AS x + 1]]")
	client.fails("SET VARIABLE big = repeat('x', 300000)", ballpark.CodeLimit, "drop some")
	l.in(gate.Session()).fails("FROM mine", ballpark.CodeUnknownTable, "mine")

	// A state comes from the client, and so may hold anything.
	forged := l.in(gate.Session())
	must(0, forged.session.Restore(fmt.Sprintf(`{"definitions": ["CREATE VIEW v AS FROM '%s'"], "variables": {"x": "FROM read_csv('%[1]s')"}}`, secret)))
	forged.fails("FROM v", ballpark.CodeForbidden, "")
	forged.fails("SELECT getvariable('x')", ballpark.CodeForbidden, "read_csv")
}

func TestVariablesKeepTheirValuesAndTypes(t *testing.T) {
	l := newLab(t, 10)
	for _, value := range []string{
		"1", "1.50", "0.1e0 + 0.2e0", "'it''s'", "NULL", "NULL::DATE", "DATE '2026-03-01' + 1", "TIMESTAMPTZ '2026-03-01 10:00:00+09'", "'\\xFF'::BLOB",
		"['a, b', 'NULL', NULL, '''']", "{'x': [1], 'y': ' z'}", "INTERVAL 36 HOURS", "(SELECT max(fare) FROM t)", "'a'::ENUM('a', 'b')",
	} {
		l.run("SET VARIABLE Held = " + value)
		got, want := l.run("SELECT getvariable('held') AS v"), l.Exactly("SELECT "+value+" AS v")
		if fmt.Sprint(got.Columns, identities(got.Rows)) != fmt.Sprint(want.Columns, identities(want.Rows)) {
			t.Errorf("%s became %v %v", value, got.Columns, got.Rows)
		}
	}
	must(l.session.Query(t.Context(), "SET VARIABLE n = ?", ballpark.Params(3)))
	l.gives("CREATE VIEW firsts AS FROM t WHERE id < getvariable('n'); SET VARIABLE n = getvariable('n') + 1; SELECT count(*) FROM firsts", "[[4]]")

	l.run("SET error = '2%'; SET TimeZone = 'Asia/Tokyo'; CREATE TEMP MACRO m() AS getvariable('n')")
	again := l.in(l.DB.Session())
	must(0, again.session.Restore(l.session.State()))
	again.gives("SELECT m(), hour(TIMESTAMPTZ '2026-01-01 00:00:00+00')", "[[4 9]]")
	if a := again.run("SELECT avg(fare) FROM t"); !testlab.Noted(a, ballpark.NoteExact) {
		t.Errorf("the error setting was lost: %v", a.Notes)
	}
	l.gives("RESET VARIABLE n; SELECT getvariable('n')", "[[<nil>]]")
}
