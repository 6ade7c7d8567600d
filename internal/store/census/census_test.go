package census_test

import (
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/store/census"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

// A census lists every true group, and bounds its size. Where it applies the whole filter to its keys, the size is exact.
func TestCandidatesBoundTheTrueGroups(t *testing.T) {
	b := testbed.New(t).WithTrips(30_000)
	now := testbed.Must(b.Find("t"))
	version := b.Executor.Tables.Store.Version(now.Table.Samples)
	censuses := testbed.Must(version.Read()).Censuses
	for _, c := range []struct {
		key, filter string
		exact       bool
	}{
		{"upper(payment)", "seats > 1 AND city % 2 = 0", true},
		{"city // 10", "fare > 20", false},
		{"dayname(ts)", "hour(ts) < 6", true},
		{"floor(epoch(ts) / 21600) * 21600", "hour(ts) < 6", true},
		{"ts::DATE", "ts >= '2026-01-03 10:07:31'", false},
	} {
		sql := "SELECT " + c.key + ", count(*) FROM t WHERE " + c.filter + " GROUP BY 1"
		scan := testbed.Must(b.Plan(sql)).Root.Scan
		match := census.Choose(censuses, scan.Keys, scan.Filter)
		listed := map[string]census.Candidate{}
		for _, candidate := range testbed.Must(match.Candidates(t.Context(), b.Executor.Scanner, site.Local{Engine: b.Executor.Engine}, version.Dir, now)) {
			listed[candidate.ID] = candidate
		}
		loose := false
		for _, row := range b.Run(sql).Estimate.Rows {
			size, _ := duck.ToFloat(row[1])
			candidate := listed[duck.Identity(row[:1])]
			if size < candidate.Least || size > candidate.Most {
				t.Errorf("%s: %v is listed as %+v", sql, row, candidate)
			}
			loose = loose || candidate.Least < candidate.Most
		}
		if loose == c.exact {
			t.Errorf("%s: exact sizes are %v", sql, !loose)
		}
	}
}

func TestWhichCensusServes(t *testing.T) {
	b := testbed.New(t).WithTrips(30_000)
	distinct := map[string]int64{"payment": 2, "city": 39, "seats": 3}
	wanted := func(sql string) []*catalog.Census {
		scan := testbed.Must(b.Plan(sql)).Root.Scan
		return census.Wanted(scan.Keys, scan.Filter, scan.Columns, distinct)
	}
	// A function of a few-valued column is served by the column, and a range by spans.
	got := wanted("SELECT upper(payment), count(*) FROM t WHERE seats = 2 AND fare > 9 GROUP BY 1")
	if len(got) != 2 || census.Subject(got[0]) != `census of "payment", "seats", span of "fare"` || census.Subject(got[1]) != `census of "payment", span of "fare"` {
		t.Errorf("%s, and %d more", census.Subject(got[0]), len(got)-1)
	}
	rounded := wanted("SELECT round(drift), count(*) FROM t GROUP BY 1")
	for key, serves := range map[string]bool{"round(drift) * 2": true, "round(drift) > 0": true, "round(drift)::VARCHAR": false, "1 / round(drift)": false, "drift": false} {
		scan := testbed.Must(b.Plan("SELECT " + key + ", count(*) FROM t GROUP BY 1")).Root.Scan
		if match := census.Choose(rounded, scan.Keys, nil); (match != nil) != serves {
			t.Errorf("a census of round(drift) serves %s: %v", key, match != nil)
		}
	}
}
