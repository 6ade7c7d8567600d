package syntax

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

func open(t *testing.T) *duck.Engine {
	engine := duck.Open(duck.Config{})
	t.Cleanup(engine.Close)
	return engine
}

func spell(c Clauses) (text string) {
	for _, e := range c.Errors {
		text += strings.TrimRight(fmt.Sprintf(" error=%v:%s", e.Tolerance, e.Column.Text), ":")
	}
	for _, p := range c.Preserves {
		text += fmt.Sprintf(" preserve=%v", *p)
	}
	for _, part := range []struct {
		name  string
		value any
	}{{"confidence", c.Confidence}, {"time", c.TimeLimit}, {"ignore", c.IgnoreBelow}, {"exact", c.Exact}} {
		if !reflect.ValueOf(part.value).IsZero() {
			text += fmt.Sprintf(" %s=%v", part.name, part.value)
		}
	}
	return text
}

// Each line of the input is a statement. -rewrite regenerates the results.
func TestRead(t *testing.T) {
	datadriven.RunTest(t, "testdata/read", func(_ *testing.T, d *datadriven.TestData) string {
		var out strings.Builder
		var settings Clauses
		for _, line := range strings.Split(d.Input, "\n") {
			statement, err := Read(line)
			if mistake, ok := errors.AsType[*Error](err); ok {
				fmt.Fprintf(&out, "error at %q: %v\n", line[mistake.Offset:], err)
				continue
			}
			switch s := statement.(type) {
			case *Setting:
				s.Apply(&settings, Clauses{})
				fmt.Fprintf(&out, "settings:%s\n", spell(settings))
			case *Query:
				fmt.Fprintf(&out, "[%s]%s\n", s.SQL, spell(s.Clauses.Over(settings)))
			}
		}
		return out.String()
	})
}

func TestCut(t *testing.T) {
	const first = `SELECT ';', ";", $a$;$a$, e'\';', /* /* ; */ ; */ 1 -- ;` + "\n"
	if statement, rest, found := Cut(first + "; more"); statement != first || rest != " more" || !found {
		t.Errorf("got %q, %q, %v", statement, rest, found)
	}
	if _, _, found := Cut("SELECT 'open;"); found {
		t.Error("cut inside a string")
	}
}

// An expression must mean the same after it has been decoded and printed.
func TestPrintedExpressionsKeepTheirMeaning(t *testing.T) {
	engine := open(t)
	const from = ` FROM (SELECT 7 AS a, 'it''s' AS "b c", [1, 2, 3] AS l, {'f': {'g': 2}} AS s, TIMESTAMP '2026-03-04 05:06' AS ts, '{"k": [1]}'::JSON AS j)`
	for _, sql := range []string{
		"-a ^ 2", "a - -1", "- -a", "a // 2 % 3 * 1.50", "1_000 + .5e1", "-2147483648", "a!", "~a & 9 << 1", `"b c" || e'\n''' NOT ILIKE 'I%'`,
		`"b c" LIKE 'i!%' ESCAPE '!'`, `"b c" SIMILAR TO 'i.*'`, `"b c".upper()`, "a NOT IN (1, NULL)", "a IN l", "a NOT BETWEEN 1 AND 7",
		"a IS NOT NULL AND (a > 9 OR NOT a = 3)", "(a > 1) IS NOT TRUE", "a IS DISTINCT FROM NULL", "CASE a WHEN 1 THEN 'x' WHEN 7 THEN 'y' END",
		"coalesce(NULL, a)", "ifnull(a, 1)", "nullif(a, 7)", "try(a // 0)", "a::DECIMAL(10, 2)", "a::numeric", `TRY_CAST("b c" AS INT)`, "l::DOUBLE[]", "'x'::ENUM('x')",
		"l[2]", "l[2:]", "l[:2]", "l[1:3:2]", "ARRAY[a]", "s.f.g", "(s).f", "{'x': a}", "list_transform(l, lambda x, i: x * i + a)", "(j->'k')->>0",
		"extract(year FROM ts)", "ts + INTERVAL 7 DAY", "ts AT TIME ZONE 'Asia/Tokyo'", "ts::TIMESTAMP WITH TIME ZONE", "DATE '2026-01-01'",
		`trim(BOTH 'i' FROM "b c")`, `substring("b c" FROM 2 FOR 1)`, `position('t' IN "b c")`, "sum(a) FILTER (WHERE a > 1)", "count(*)",
	} {
		statement, _ := Read("SELECT " + sql + " FROM t")
		parsed, err := statement.(*Query).Parse(t.Context(), engine)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
			continue
		}
		want, _ := engine.Query(t.Context(), "SELECT "+sql+" AS v"+from)
		got, err := engine.Query(t.Context(), "SELECT "+parsed.Items[0].Expr.String()+" AS v"+from)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s: %v, %v; want %v", sql, parsed.Items[0].Expr, got, err, want)
		}
	}
}

func TestFunctionListsFollowDuckDB(t *testing.T) {
	rows, err := open(t).Rows(t.Context(), `SELECT DISTINCT function_name, function_type, coalesce(stability, ''), coalesce(macro_definition, '')
		FROM duckdb_functions() WHERE function_type IN ('scalar', 'aggregate', 'macro')`)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		name := row[0].(string)
		if row[1] == "aggregate" && !aggregates[name] {
			t.Errorf("%s is an aggregate", name)
		}
		if row[2] != "CONSISTENT" && row[2] != "" && !clocks[name] && !irregular[name] {
			t.Errorf("%s is %s", name, row[2])
		}
		if body := row[3].(string); !irregular[name] && !aggregates[name] && !clocks[name] && !strings.Contains(body, "SELECT") {
			tokens := tokenize(body)
			for i := 1; i < len(tokens); i++ {
				if called := tokens[i-1].value(); tokens[i].is("(") && (aggregates[called] || clocks[called] || irregular[called]) {
					t.Errorf("the macro %s calls %s", name, called)
				}
			}
		}
	}
}

func TestAnOutlineHasNoValueOfACondition(t *testing.T) {
	outline := func(bar, value int) string {
		q, _ := Read(fmt.Sprintf("SELECT avg(CASE WHEN x > %d THEN %d END) FROM (FROM t WHERE y < %[1]d)", bar, value))
		return q.(*Query).Outline()
	}
	if outline(1, 1) != outline(2, 1) || outline(1, 1) == outline(1, 2) {
		t.Errorf("%q", outline(1, 1))
	}
}

func TestTemplatesGiveTheRealParse(t *testing.T) {
	engine := open(t)
	parser := NewParser(engine)
	for _, where := range []string{
		"a > # AND b = $ OR c IN (#, -#, $)", "ts < DATE $ + INTERVAL # DAY", "- - # < a-#", "a::DECIMAL(#, 2) > #", "a LIKE $ ESCAPE $", "l[#:#] = [#]", "a BETWEEN # AND 1e#",
	} {
		for _, values := range [][2]string{{"5", "'x'"}, {"6", "'it''s'"}, {"12", "''"}, {"7", "'-5'"}, {"5", "'x'"}} {
			statement, _ := Read("SELECT sum(a + 1) FROM t WHERE " + strings.NewReplacer("#", values[0], "$", values[1]).Replace(where) + " LIMIT 3")
			want, _ := statement.(*Query).Parse(t.Context(), engine)
			if got, err := parser.Parse(t.Context(), statement.(*Query)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %v: %v, %v; want %v", where, values, got.Where, err, want.Where)
			}
		}
	}
	for _, sql := range []string{
		"SELECT sum(a) OVER w FROM t WHERE a > 1 WINDOW w AS (ORDER BY a ROWS # PRECEDING)",
		"SELECT a FROM t WHERE a > 1 FETCH FIRST # ROWS ONLY",
		"SELECT t.where, a * # FROM t",
	} {
		for _, n := range []string{"2", "2", "2", "3"} {
			statement, _ := Read(strings.ReplaceAll(sql, "#", n))
			want, failure := statement.(*Query).Parse(t.Context(), engine)
			if got, err := parser.Parse(t.Context(), statement.(*Query)); failure != nil || err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %s: a literal outside WHERE was lost: %v, %v", sql, n, failure, err)
			}
		}
	}
	engine.Close()
	statement, _ := Read("SELECT sum(a + 1) FROM t WHERE ts < DATE '2026-01-01' + INTERVAL 99 DAY LIMIT 3")
	if _, err := parser.Parse(t.Context(), statement.(*Query)); err != nil {
		t.Errorf("a known shape needed DuckDB: %v", err)
	}
}
