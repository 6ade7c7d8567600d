package explore

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func must[T any](value T, err error) T { return testbed.Must(value, err) }

// open surveys every column of a table or a view.
func open(t *testing.T, session *ballpark.Session, table string) Board {
	board := must(Open(t.Context(), session.Query, table))
	for _, column := range must(session.Query(t.Context(), "FROM "+table+" LIMIT 0")).Columns {
		board.Facets = append(board.Facets, must(Survey(t.Context(), session.Query, table, column)))
	}
	return board
}

// sketch spells the first and the last of a facet's bars, and how many it has.
func (f Facet) sketch() string {
	if len(f.Bars) == 0 {
		return f.About
	}
	return fmt.Sprintf("%d: %s … %s", len(f.Bars), f.Bars[0].Label, f.Bars[len(f.Bars)-1].Label)
}

// Each bar counts just the rows that picking it leaves, and the bins together have every value.
func TestBarsCountWhatTheyPick(t *testing.T) {
	slow.Test(t)
	db := must(ballpark.Open(t.TempDir(), ballpark.Options{}))
	t.Cleanup(func() { _ = db.Close() })
	session := db.Session()
	must(session.Query(t.Context(), "SET TimeZone = 'America/New_York'"))
	for value, want := range map[string]string{
		"i % 300":                                     "30: 0 to 9 … 290 to 299",
		"1990 + i % 30":                               "30: 1990 … 2019",
		"[500, 200, NULL][1 + i % 3]":                 "3: 200 … NULL",
		"(i % 41 / 100)::DOUBLE":                      "41: 0 to 0.01 … 0.4 to 0.41",
		"(i % 41 / 10 - 2)::FLOAT":                    "41: -2 to -1.9 … 2 to 2.1",
		"(i % 30 / 100)::DECIMAL(9, 2)":               "30: 0 to 0.01 … 0.29 to 0.3",
		"if(i = 7, 99999, if(i = 8, -99999, i % 20))": "22: up to -1 … from 20",
		"[i::DOUBLE, 'nan', 'inf', NULL][if(i < 4, i + 1, 1)]::DOUBLE": "",
		"1700000000000 + i % 20":                                               "",
		"(1::BIGINT << 62) + i":                                                "",
		"if(i % 2 = 0, 0.1e0, 'nan')":                                          "2: 0.1 … NaN",
		"DATE '2026-01-01' + (i % 200)::INT":                                   "29: 2025-12-29 to 2026-01-04 … 2026-07-13 to 2026-07-19",
		"DATE '1901-01-01' + (i * 30)::INT":                                    "17: 1900 to 1909 … 2060 to 2069",
		"if(i = 0, DATE '9999-12-31', DATE '2026-01-01' + (i % 9)::INT)":       "10: 2026-01-01 … from 2026-01-10",
		"TIMESTAMP '2026-01-01 10:00:00'":                                      "1: 2026-01-01 10:00:00 … 2026-01-01 10:00:00",
		"TIMESTAMPTZ '2026-10-31 20:00:00' + to_seconds(i * 20)":               "11: 2026-10-31 20:00 to 2026-10-31 20:59 … 2026-11-01 06:00 to 2026-11-01 06:59",
		"(TIMESTAMP '2026-01-01' + to_hours(i * 12))::TIMESTAMP_NS":            "33: Jan 2026 … Sep 2028",
		"if(i = 0, 'infinity', TIMESTAMPTZ '2026-03-01' + to_minutes(i * 10))": "",
		"['it''s', 'it''s', '', 'NULL', NULL, 'it''s', chr(0)][1 + i % 7]":     `5: it's … \x00`,
		"if(i % 2 = 0, NULL, 'v' || floor(sqrt(i % 400)))":                     "10: v19.0 … v10.0",
		"i % 3 = 0":                      "2: false … true",
		"TIME '10:00' + to_hours(i % 2)": "2: 10:00:00 … 11:00:00",
		"NULL::INT":                      "1: NULL … NULL",
		"NULL::DATE":                     "it has no values",
		"{a: i}":                         "its type has no chart",
	} {
		must(session.Query(t.Context(), `CREATE OR REPLACE TEMP VIEW v AS SELECT `+value+` AS "a b" FROM range(2000) r(i)`))
		board := open(t, session, "v")
		f := &board.Facets[1]
		if want != "" && f.sketch() != want {
			t.Errorf("%s: got %s, want %s", value, f.sketch(), want)
		}
		if len(f.Bars) == 0 {
			continue
		}
		tally := must(board.Glance(t.Context(), session.Query, 1, Brief))
		for i, bar := range f.Bars {
			f.Picked = []int{i}
			if passing := must(board.Glance(t.Context(), session.Query, 0, Brief)).Counts[0].Text; passing != tally.Counts[i].Text {
				t.Errorf("%s: the bar %s has %s rows, and picks %s", value, bar.Label, tally.Counts[i].Text, passing)
			}
		}
		f.Picked = []int{0, len(f.Bars) - 1}
		all := must(board.Glance(t.Context(), session.Query, 0, Brief)).Counts[0].Text
		if present := must(session.Query(t.Context(), `SELECT count("a b") FROM v`)).Rows[0][0]; f.Ranged && whole(all) != present {
			t.Errorf("%s: the bins have %s of %v values; %s", value, all, present, tally.Aside)
		}
	}
}

func whole(text string) int64 {
	return must(strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64))
}

func TestEstimatesCoverTheExactCounts(t *testing.T) {
	slow.Test(t)
	l := testlab.New(t)
	l.Write("a", 1_100_000, testlab.Trips+", 'rider ' || floor(1e5 ^ u(i, 5)) AS rider")
	must(l.DB.Add(t.Context(), "t", []string{l.Dir + "/t"}, ballpark.AddOptions{Seed: new(uint64(1))}))
	session := l.DB.Session()
	must(session.Query(t.Context(), "SET confidence = '99.99%'"))
	board := open(t, session, "t")
	board.Facets[3].Picked, board.Facets[5].Picked = []int{0}, []int{2, 9} // a payment, and some weeks
	exact := board
	exact.Sampled = false

	estimates := 0
	for i, f := range board.Facets {
		truth := must(exact.Glance(t.Context(), session.Query, i, Brief))
		var last *Tally
		check := func(tally *Tally) {
			if last = tally; tally.Precision != "exact" {
				estimates++
			}
			height := float64(whole(tally.Top))
			for bar, count := range tally.Counts {
				if share := float64(whole(truth.Counts[bar].Text)) / height; share < count.Lo-1e-4 || share > count.Hi+1e-4 && count.Hi < 1 {
					t.Errorf("%s, %s: %+v of %s, and truly %s", f.Column, f.Bars[bar].Label, count, tally.Top, truth.Counts[bar].Text)
				}
			}
		}
		if glance := must(board.Glance(t.Context(), session.Query, i, Brief)); glance != nil {
			check(glance)
			board.Facets[i].Peak = glance.Peak
		} else {
			t.Errorf("%s cannot be estimated: %s", f.Column, board.counting(i))
		}
		if err := board.Sharpen(t.Context(), session.Query, i, check); err != nil || !last.Done {
			t.Errorf("%s ends as %+v: %v", f.Column, last, err)
		}
		must(session.Query(t.Context(), last.SQL))
	}
	if !board.Sampled || estimates < len(board.Facets) {
		t.Errorf("only %d tallies were estimates", estimates)
	}
}
