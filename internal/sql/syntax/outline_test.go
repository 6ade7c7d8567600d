package syntax

import (
	"strings"
	"testing"
)

func TestStatementAt(t *testing.T) {
	for script, want := range map[string]string{
		"a|; b":               "a",
		"a;| b":               "a",
		"a; |b":               " b",
		"a; -- one|\nb":       "a",
		"a;\n-- two|\nb;":     "\n-- two\nb",
		"a; b;\n\n|":          " b",
		"|;; a":               " a",
		"a ';' |/* ; */ b; c": "a ';' /* ; */ b",
		"a; 'never closed;|":  " 'never closed;",
		"-- |":                "",
	} {
		before, after, _ := strings.Cut(script, "|")
		if start, end := StatementAt(before+after, len(before)); (before + after)[start:end] != want {
			t.Errorf("%q: got %q, want %q", script, (before + after)[start:end], want)
		}
	}
}

func TestOutline(t *testing.T) {
	for _, want := range []string{
		"SELECT 'ERROR WITHIN 1%' AS exact FROM t",
		"SELECT error|WITHIN 2 s",
		"FROM t|error within 5 PERCENT or 1_000|within 1 s|AT CONFIDENCE 99%|IGNORE GROUPS BELOW 1%",
		"FROM t|ERROR WITHIN 1% OF MAX ON exact|PRESERVE ORDER OF preserve RESOLUTION 5%|WITHIN 2 s|EXACT",
		"FROM t|PRESERVE TREND OF f(within, exact)|ERROR WITHIN",
	} {
		text := strings.ReplaceAll(want, "|", " ") + " ; EXACT"
		query, clauses := Outline(text)
		var got []string
		for _, phrase := range append([]Phrase{query}, clauses...) {
			start, end := phrase.Span()
			got = append(got, text[start:end])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestUncut(t *testing.T) {
	for sql, want := range map[string]string{
		"FROM (FROM t LIMIT 9) GROUP BY k HAVING sum(x) > (SELECT 1) ORDER BY 1 LIMIT 5 OFFSET 1": "FROM (FROM t LIMIT 9) GROUP BY k ORDER BY 1",
		"SELECT sum(n) OVER () AS s HAVING n > 1 QUALIFY s > 2":                                   "SELECT sum(n) OVER () AS s HAVING n > 1",
		"SELECT 1 HAVING a UNION ALL SELECT 2 HAVING b":                                           "SELECT 1 UNION ALL SELECT 2",
	} {
		statement, err := Read(sql)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(strings.Fields(statement.(*Query).Uncut()), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
