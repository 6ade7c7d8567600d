package syntax

import (
	"errors"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
)

// Any text is refused at a place within it, or else gives clauses that are in range
// and a query that has not moved.
func FuzzRead(f *testing.F) {
	examples, err := os.ReadFile("testdata/read")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(examples) + `SELECT avg(x) FROM t ERROR WITHIN 5% OR 1 ON avg(x) AT CONFIDENCE 99% WITHIN 2 SECONDS IGNORE GROUPS BELOW 1%
		FROM t PRESERVE NEIGHBORS IN "b c" OF sum(x) RESOLUTION 1% OR 2 MISTAKES 5% USING IFOCUS
		CREATE SAMPLE s ON t STRATIFIED BY (a, "b") CAP 1_000
		CREATE SAMPLE s ON t KEYED BY (a); DROP SAMPLE s ON t
		SELECT $1 FROM t WHERE a = $2 ERROR WITHIN $1%
		EXPLAIN SELECT RELATIVE ERROR AT 95% CONFIDENCE, $a$ e'\'' /* FROM t EXACT`) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, rest, found := Cut(text); found && first+";"+rest != text || !found && first != text {
			t.Errorf("cut into %q and %q", first, rest)
		}
		if template, err := NewTemplate(text); err == nil && template.Parameters < 100 {
			values := make([]Literal, template.Parameters)
			for i := range values {
				values[i] = Literal{SQL: "5", Bare: "5"}
			}
			if bound, err := template.Bind(values); err == nil {
				text = bound.Text
			}
		}

		statement, err := Read(text)
		if err != nil {
			_, limited := errors.AsType[Limit](err)
			if mistake, ok := errors.AsType[*Error](err); !limited && (!ok || mistake.Offset < 0 || mistake.Offset > len(text)) {
				t.Errorf("%#v", err)
			}
			return
		}
		var clauses Clauses
		switch s := statement.(type) {
		case *Setting:
			s.Apply(&clauses, Clauses{})
		case *Query:
			clauses = s.Clauses
			if start := s.tokens[0].start; !s.UsesBounds() && !strings.HasPrefix(text[start:], s.SQL[start:]) {
				t.Errorf("the query became %q", s.SQL)
			}
			if again, err := Read(text + "\n;"); err != nil || !reflect.DeepEqual(again, statement) {
				t.Errorf("with a semicolon: %v, %v", again, err)
			}
		}
		if !inRange(clauses) {
			t.Errorf("out of range:%s", spell(clauses))
		}
	})
}

func inRange(c Clauses) bool {
	share := func(x float64) bool { return x >= 0 && x < 1 }
	tolerance := func(t Tolerance) bool {
		return share(t.Relative) && share(t.OfMax) && t.Absolute >= 0 && t.Absolute <= math.MaxFloat64
	}
	ok := (share(c.Confidence) || c.Confidence == 1) && share(c.IgnoreBelow) && c.TimeLimit >= 0 && c.TimeLimit <= longestTimeLimit
	for _, e := range c.Errors {
		ok = ok && tolerance(e.Tolerance)
	}
	for _, p := range c.Preserves {
		ok = ok && tolerance(p.Resolution) && share(p.Mistakes)
	}
	return ok
}
