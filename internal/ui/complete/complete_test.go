package complete

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
)

func TestViewsAndMacrosAreOfferedWhereTheyBelong(t *testing.T) {
	definitions := []ballpark.Definition{
		{Name: "paid", Table: true, Columns: []ballpark.Column{{Name: "paid_at", Type: "DATE"}}},
		{Name: "paid_in", Table: true, Signature: "paid_in(year)"},
		{Name: "paid_share", Signature: "paid_share(x)"},
	}
	for before, want := range map[string]string{
		"FROM pai":             "[{paid view} {paid_in( macro}]",
		"FROM paid SELECT pai": "[{paid_at DATE} {paid_share( macro}]",
	} {
		if _, choices := At(before, "", nil, definitions...); fmt.Sprint(choices) != want {
			t.Errorf("%q: got %v, want %s", before, choices, want)
		}
	}
}

func TestChoices(t *testing.T) {
	table := func(name string, columns ...string) ballpark.Table {
		t := ballpark.Table{Name: name}
		for _, column := range columns {
			t.Columns = append(t.Columns, ballpark.Column{Name: column})
		}
		return t
	}
	tables := []ballpark.Table{table("trips", "fare", "fare class", "order", "größe", "fa\x1b[2J"), table("trips_old", "fare", "farewell")}
	for text, want := range map[string]string{
		"SELECT * FROM |":                  "trips trips_old",
		"SELECT * FROM trips JOIN TRIPS_|": "trips_old",
		`\d tr|`:                           "trips trips_old",
		"SELECT avg(far|":                  `fare "fare class" farewell`,
		"SELECT avg(far|) FROM trips_old":  "fare farewell",
		`SELECT 'a"', "fare c|`:            `"fare class"`,
		"SELECT t.or| FROM trips t":        `"order"`,
		"SELECT grö|":                      "größe",
		"SELECT | FROM trips":              `fare "fare class" "order" größe`,
		"SELECT upp|":                      "upper_bound(",
		"SELECT 1 PRES|":                   "PRESERVE",
		"select 1 pres|":                   "preserve",
		"ERROR WITHIN 1% OF M|":            "MAX",
		"SELECT ma|":                       "max(",
		"SELECT 'far|":                     "",
		"SELECT 1 -- far|":                 "",
		"SELECT 1 /* far|":                 "",
		"SELECT $$ far|":                   "",
		"SELECT /* it's */ grö|":           "größe",
		"-- it's\nSELECT grö|":             "größe",
	} {
		before, after, _ := strings.Cut(text, "|")
		word, choices := At(before, after, tables)
		var got []string
		for _, choice := range choices {
			got = append(got, choice.Text)
		}
		if strings.Join(got, " ") != want || !strings.HasSuffix(before, word) {
			t.Errorf("%q: got %q for the word %q, want %s", text, got, word, want)
		}
	}
}

func TestRest(t *testing.T) {
	for _, c := range []struct{ word, after, rest string }{
		{"late", "ncy, os", "ncy"}, {"late", ".x", ""}, {`"Unit P`, `" FROM "t"`, `"`}, {`"Un`, `it ""P"", x"`, `it ""P"", x"`},
		{`"Unit P`, ` FROM "t"`, ""}, {`"Un`, "it\nFROM \"t", "it"},
	} {
		if got := Rest(c.word, c.after); got != c.rest {
			t.Errorf("%s|%s: got %q, want %q", c.word, c.after, got, c.rest)
		}
	}
}

func TestEveryKeywordWorksAsAName(t *testing.T) {
	db, err := ballpark.Open(t.TempDir(), ballpark.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	keywords, err := db.Query(t.Context(), "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
	if err != nil || len(keywords.Rows) == 0 {
		t.Fatal(keywords, err)
	}
	for _, row := range keywords.Rows {
		sql := fmt.Sprintf(`SELECT sum(%s)::INT FROM (SELECT 7 AS "%s")`, Name(row[0].(string)), row[0])
		if answer, err := db.Query(t.Context(), sql); err != nil || answer.Rows[0][0] != int64(7) {
			t.Errorf("%s: %v, %v", sql, answer, err)
		}
	}
}
