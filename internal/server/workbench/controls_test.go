package workbench

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

const controlled = "SELECT os, avg(x) AS a FROM t WHERE os <> 'ERROR WITHIN 1%' GROUP BY os"

func TestControlsRewriteTheirClauses(t *testing.T) {
	for _, c := range []struct{ before, control, value, after string }{
		{"; -- WITHIN 2 SECONDS", "time", "10 SECONDS", "\nWITHIN 10 SECONDS; -- WITHIN 2 SECONDS"},
		{" -- why", "confidence", "99%", "\nAT CONFIDENCE 99% -- why"},
		{" error within 3% or 0.5 within 9 s", "error", "10%", " error within 10% within 9 s"},
		{" ERROR WITHIN /* why */ 5 PERCENT", "error", "10%", " ERROR WITHIN /* why */ 10%"},
		{" ERROR WITHIN 1_000", "error", "10%", " ERROR WITHIN 10%"},
		{" WITHIN 1_000 ms AT CONFIDENCE 90 PERCENT", "time", "", " AT CONFIDENCE 90 PERCENT"},
		{" ERROR WITHIN 12% ON a", "error", "20%", " ERROR WITHIN 12% ON a\nERROR WITHIN 20%"},
		{" ERROR WITHIN 12% ON a ERROR WITHIN 1%", "error", "EXACT", " EXACT"},
		{" EXACT", "error", "1% OF MAX", " ERROR WITHIN 1% OF MAX"},
		{" ERROR WITHIN", "error", "1%", " ERROR WITHIN 1%"},
		{" -- why\nPRESERVE ORDER OF avg(x) RESOLUTION 2 WITHIN 9 s", "order", "", " -- why\nWITHIN 9 s"},
		{" -- why\nPRESERVE ORDER OF a PRESERVE ORDER OF 1", "order", "", " -- why\n"},
		{"\nERROR WITHIN 5%\nAT CONFIDENCE 90%", "error", "", "\nAT CONFIDENCE 90%"},
		{" PRESERVE TREND", "order", "ORDER RESOLUTION 5%", " PRESERVE ORDER RESOLUTION 5%"},
		{" PRESERVE ORDER RESOLUTION 2 OF resolution MISTAKES 5%", "order", "TREND", " PRESERVE TREND OF resolution MISTAKES 5%"},
		{" PRESERVE NEIGHBORS IN b OF a PRESERVE NEIGHBORS IN b OF c RESOLUTION 3", "order", "ORDER RESOLUTION 1%",
			" PRESERVE ORDER OF a RESOLUTION 1% PRESERVE ORDER OF c RESOLUTION 1%"},
	} {
		text := controlled + c.before
		if got := syntax.Edited(text, must(readStatement(text).set(c.control, c.value))).Text; got != controlled+c.after {
			t.Errorf("%q: got %q, want %q", c.before, strings.TrimPrefix(got, controlled), c.after)
		}
	}
	for _, text := range []string{"", "SET error = '1%'", "SELECT 1; SELECT 2"} {
		if _, err := readStatement(text).set("error", "1%"); err == nil || readStatement(text).controls() != nil {
			t.Errorf("%q takes a clause", text)
		}
	}
}

// Whatever the clauses and the space between them, a control comes to show what it was set to, and no other changes.
func TestAControlChangesNothingElse(t *testing.T) {
	clauses := []string{"error within 5 percent or 1_000", "ERROR WITHIN 2% ON a", "within 2 s", "AT CONFIDENCE 0.9",
		"PRESERVE ORDER OF a RESOLUTION 1 PERCENT", "IGNORE GROUPS BELOW 1%"}
	values := map[string][]string{
		"error": {"", "1% OF MAX", "EXACT"}, "time": {"", "50 ms"}, "order": {"", "TREND", "ORDER RESOLUTION 5%"}, "confidence": {"", "99%"},
	}
	rapid.Check(t, func(t *rapid.T) {
		text := controlled
		for _, clause := range rapid.SliceOfDistinct(rapid.SampledFrom(clauses), rapid.ID).Draw(t, "clauses") {
			text += rapid.SampledFrom([]string{" ", "\n", " -- note\n", "/* note */"}).Draw(t, "space") + clause
		}
		control := rapid.SampledFrom([]string{"error", "time", "order", "confidence"}).Draw(t, "control")
		want := readStatement(text).controls()
		want[control] = rapid.SampledFrom(values[control]).Draw(t, "value")
		edited := syntax.Edited(text, must(readStatement(text).set(control, want[control]))).Text
		if _, err := syntax.Read(edited); err != nil || strings.Count(edited, "note") != strings.Count(text, "note") {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
		for name, value := range readStatement(edited).controls() {
			if value != want[name] {
				t.Fatalf("%q became %q, whose %s is %q", text, edited, name, value)
			}
		}
	})
}
