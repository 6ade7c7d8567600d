package server_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestTheServerFollowsTextAndOutlastsAnOutage(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Refresh: 10 * time.Millisecond})
	more, away := l.write("more/a", trips), filepath.Join(l.dir, "away")
	must(l.db.Add(t.Context(), "trips", []string{more}, ballpark.AddOptions{}))
	must(l.db.Query(t.Context(), "CREATE SAMPLE cities ON trips STRATIFIED BY (city) CAP 100"))
	counts := func(want string) {
		t.Helper()
		if _, got := l.fetch(queryPath, `{"sql": "SELECT count(*) FROM trips"}`); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	text := filepath.Join(l.dir, "trips", "late.csv")
	must(0, os.WriteFile(text, []byte("id,city\n1,Bern\n"), 0o666))
	counts("[[200001]]")
	l.await(`refreshes_total{outcome="done"} 1`)
	must(0, os.Remove(text))

	must(0, os.Rename(more, away))
	l.await(`refreshes_total{outcome="failed"} 1`)
	counts(`its source \"more\"`)
	must(0, os.Rename(away, more))
	counts("[[200001]]")

	table := must(l.db.Tables())[1]
	built := func(s ballpark.Sample) bool { return s.Name == "cities" && s.Rows > 0 }
	if table.Rows != 200_001 || !slices.ContainsFunc(table.Samples, built) {
		t.Errorf("the table is %+v", table)
	}
}
