package pgsql_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// What the translations mean is tested in package server, against a real PostgreSQL.

// session has the table t, and asks DuckDB nothing.
type session struct{}

func (session) Relation(_, name string) (*pgsql.Relation, error) {
	if name != "t" {
		return nil, nil
	}
	r := &pgsql.Relation{SQL: `"t"`}
	for _, c := range [][2]string{{"i", "INTEGER"}, {"b", "BIGINT"}, {"n", "DECIMAL(9,2)"}, {"f", "DOUBLE"}, {"w", "VARCHAR"}, {"ts", "TIMESTAMP"}} {
		r.Columns = append(r.Columns, pgsql.Column{Name: c[0], Type: pgsql.TypeOf(c[1])})
	}
	return r, nil
}

func (session) Describe(string) ([]pgsql.Column, error) { return nil, nil }
func (session) Setting(string) (string, bool)           { return "", false }
func (session) Functions() pgsql.Signatures             { return nil }
func (session) Definitions(string) (string, error)      { return "", nil }

// The script shows that common SQL stays in the forms that the planner and the caches know.
// The arguments of translate are the values of parameters. draft gives their types instead.
func TestTranslations(t *testing.T) {
	datadriven.RunTest(t, "testdata/translations", func(_ *testing.T, d *datadriven.TestData) string {
		params := make([]pgsql.Param, strings.Count(d.Input, "$"))
		for i, arg := range d.CmdArgs {
			params[i].Text = &arg.Key
		}
		translate := map[string]func(pgsql.Session, string, []pgsql.Param) (*pgsql.Translation, error){
			"translate": pgsql.Translate, "draft": pgsql.Draft,
		}[d.Cmd]
		out, err := translate(session{}, d.Input, params)
		if err != nil {
			return err.Error()
		} else if d.Cmd == "translate" {
			return out.SQL
		}
		var types []string
		for _, p := range out.Params {
			types = append(types, p.Name+strings.Repeat("[]", p.Dims))
		}
		return strings.Join(types, " ")
	})
}

func TestTheTPCQueriesStayDuckDBSyntax(t *testing.T) {
	slow.Test(t)
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	queries, err := engine.Rows(t.Context(), "SELECT query FROM tpch_queries() UNION ALL SELECT query FROM tpcds_queries()")
	if err != nil || len(queries) != 22+99 {
		t.Fatal(len(queries), err)
	}
	for _, row := range queries {
		sql, _ := row[0].(string)
		out, err := pgsql.Translate(session{}, sql, nil)
		if err != nil {
			t.Errorf("%v\n%s", err, sql)
			continue
		}
		parsed, err := engine.Rows(t.Context(), "SELECT json_serialize_sql("+duck.Text(out.SQL)+") ->> 'error_message'")
		if err != nil || parsed[0][0] != nil {
			t.Errorf("%v %v\n%s", parsed, err, out.SQL)
		}
	}
}

func TestWhatWouldGrowWithoutEndIsRefused(t *testing.T) {
	doubling := "WITH a AS (FROM t)" + strings.Repeat(", a AS (SELECT *, * FROM a)", 40) + " FROM a"
	for _, sql := range []string{
		"SELECT " + strings.Repeat("sqrt(", 100) + "f" + strings.Repeat(")", 100) + " FROM t",
		"SELECT " + strings.Repeat("NOT ", 100_000) + "true",
		"SELECT " + strings.Repeat("(", 100_000),
		"SELECT 1" + strings.Repeat(" + i", 200_000) + " FROM t",
		"SELECT " + strings.Repeat("format('%1$s%1$s%1$s', ", 40) + "w" + strings.Repeat(")", 40) + " FROM t",
		"FROM t" + strings.Repeat(" JOIN t", 100_000),
		doubling,
	} {
		_, err := pgsql.Translate(session{}, sql, nil)
		if _, limited := errors.AsType[syntax.Limit](err); !limited {
			t.Errorf("%.60s: %v", sql, err)
		}
	}
}

// No statement makes the translator panic, and what a client gives as a value stays within one literal.
func FuzzTranslate(f *testing.F) {
	for _, sql := range []string{
		"SELECT i / $1, to_char(ts, 'YYYY \"Q\"Q'), w SIMILAR TO 'a%' FROM t a JOIN t b USING (i) ORDER BY 1 DESC LIMIT 3 ERROR WITHIN 5%",
		"WITH RECURSIVE r(x) AS (VALUES (1.5) UNION SELECT x FROM r) SELECT DISTINCT ON (x) x = ANY ($1), (x, 1) < (2, 3) FROM r",
		"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n), sum(i) OVER (ORDER BY ts RANGE '1 day' PRECEDING) FROM t GROUP BY ROLLUP (w)",
		"SELECT substring(w FROM $1), U&'\\0061' || E'\\n', ts AT TIME ZONE $1, INTERVAL '1' DAY, ARRAY[1][1:2]::text, format($1, 1) FROM t",
		"CREATE TEMP VIEW v AS FROM unnest('{1}'::int[]) WITH ORDINALITY u, LATERAL (SELECT {a: [x FOR x IN l]}, * EXCLUDE (i) FROM t)",
		"DESCRIBE e?, e'\\'' $1",
		"SET VARIABLE v = CASE WHEN $1 THEN trim(BOTH FROM 'a') ELSE make_interval(days => 1)::varchar(3) END",
	} {
		f.Add(sql, "'; FROM secret --")
	}
	f.Fuzz(func(t *testing.T, sql, text string) {
		params := []pgsql.Param{{Text: &text}}
		_, _ = pgsql.Draft(session{}, sql, params)
		out, err := pgsql.Translate(session{}, sql, params)
		if err != nil || strings.Contains(strings.ToLower(sql), "secret") {
			return
		}
		for _, token := range syntax.Tokens(out.SQL) {
			if token.Is("secret") {
				t.Errorf("%q", out.SQL)
			}
		}
	})
}

func BenchmarkTranslate(b *testing.B) {
	const sql = "SELECT date_trunc('week', ts) AS week, w, count(*), round(avg(n), 2) FROM t " +
		"WHERE ts >= DATE '2026-03-01' AND w <> 'cdn_1' AND i > 120 GROUP BY 1, 2 ORDER BY 3 DESC ERROR WITHIN 5%"
	for b.Loop() {
		if _, err := pgsql.Translate(session{}, sql, nil); err != nil {
			b.Fatal(err)
		}
	}
}
