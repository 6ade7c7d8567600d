package sessions_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// Sessions in several zones take turns on one warm store, so each meets the vectors, censuses,
// summaries and cached columns that the others have left.
func TestEachSessionHasItsOwnTimeZone(t *testing.T) {
	slow.Test(t)
	l := newLab(t, 200_000)
	db := l.OpenAs(ballpark.Options{})
	claims := []testlab.Claim{
		{SQL: "SELECT hour(instant) // 12, avg(hour(instant) + 1) FROM t GROUP BY 1", Keys: 1, Tolerance: 0.05},
		{SQL: "SELECT payment, avg(id) FROM t WHERE instant >= '2026-01-20 00:00' AND minute(instant) < 50 GROUP BY 1", Keys: 1, Tolerance: 0.05},
		{SQL: "SELECT payment, count(*) FROM t WHERE ts < TIMESTAMPTZ '2026-01-03 00:00:00+00' GROUP BY 1", Keys: 1, Tolerance: 0.05},
		{SQL: "SELECT instant::DATE, sum(id) FROM t GROUP BY 1", Keys: 1},
		{SQL: "SELECT date_trunc('day', instant), max(id) FROM t WHERE seats > 1 GROUP BY 1", Keys: 1},
		{SQL: "SELECT payment, sum(minute(instant + to_minutes(seats)) * hour(instant)) FROM t GROUP BY 1", Keys: 1},
		{SQL: "SELECT payment, count(*) FROM t WHERE hour(instant) = (SELECT hour(min(instant)) + 1 FROM t) AND id < 9000 GROUP BY 1", Keys: 1},
	}
	for _, zone := range []string{"Asia/Kathmandu", "UTC", "America/New_York", "Asia/Kathmandu"} {
		in := l.in(db.Session())
		in.run("SET TimeZone = '" + zone + "'")
		rungs := map[string]bool{}
		for _, c := range claims {
			truth := must(l.Plain.Query(duck.WithMode(t.Context(), duck.Mode{Zone: zone}), c.SQL))
			for range 3 {
				answer := in.run(c.String() + " AT CONFIDENCE 99.99%")
				if fault := testlab.RowsFault(answer, truth, c.Keys, c.Tolerance); fault != "" || len(answer.Rows) != len(truth.Rows) {
					t.Errorf("in %s, from %q, %s: %s", zone, answer.Stats.Sample, c.SQL, fault)
				}
				rungs[answer.Stats.Sample] = true
				must(0, db.Collect(t.Context()))
			}
		}
		if !rungs["base"] || !rungs["summary"] || !rungs["column cache"] {
			t.Errorf("in %s only %v answered", zone, rungs)
		}
	}
}

func TestTimesAreShownInTheSessionsZone(t *testing.T) {
	l := newLab(t, 1)
	shown := func() string {
		a := l.run("SELECT instant FROM t")
		return a.Columns[0].Text(a.Rows[0][0])
	}
	own := shown()
	for set, want := range map[string]string{
		"SET TimeZone = 'asia/tokyo'":          "2026-01-01T09:00:00+09:00",
		"SET TIME ZONE 'America/St_Johns'":     "2025-12-31T20:30:00-03:30",
		"SET timezone TO UTC":                  "2026-01-01T00:00:00Z",
		"SET TimeZone = 'Japan'; RESET ALL":    own,
		"SET TimeZone = Japan; RESET TimeZone": own,
	} {
		if l.run(set); shown() != want {
			t.Errorf("%s: got %s, want %s", set, shown(), want)
		}
	}
	l.run("SET TimeZone = 'Asia/Tokyo'")
	if hour := l.run("SELECT hour(instant) FROM t").Rows[0][0]; hour != int64(time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC).Hour()) {
		t.Error(hour)
	}
	for _, zone := range []string{"Mars/Olympus", "Local", "../../etc/passwd", "x'; SELECT 1; --", strings.Repeat("a", 9999)} {
		l.fails("SET TimeZone = "+duck.Text(zone), ballpark.CodeArgument, "unknown time zone")
	}
	if zone := must(l.session.TimeZone(t.Context())); zone != "Asia/Tokyo" {
		t.Errorf("a failed SET left the zone %s", zone)
	}
}
