package tune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// recent is how many of a template's last runs say what it costs now.
const recent = 3

// Weighed makes a template of each of a table's logged queries. Its weight is the time that a sample could save it, as a
// multiple of the average. That is the least of its kind's recent times, since a first run lacks what has been collected since.
func Weighed(table string, logged []catalog.Template) (templates []Template) {
	logged = slices.DeleteFunc(slices.Clone(logged), func(t catalog.Template) bool {
		return !catalog.SameName(t.Table, table) || t.Uncached || t.Panel != nil
	})
	times, kind := map[string][]float64{}, func(t catalog.Template) string { return fmt.Sprintf("%q %q", t.Columns, t.Keys) }
	for _, t := range logged {
		if t.Seconds > 0 {
			times[kind(t)] = append(times[kind(t)], t.Seconds)
		}
	}
	total, timed := 0.0, 0.0
	for _, t := range logged {
		weight := 0.0
		if own := times[kind(t)]; own != nil {
			weight = slices.Min(own[max(0, len(own)-recent):])
			total, timed = total+weight, timed+1
		}
		templates = append(templates, Template{Columns: t.Columns, Keys: t.Keys, Weight: weight, Asked: true, Families: t.Families})
	}
	for i, t := range templates {
		templates[i].Weight = cmp.Or(t.Weight*timed/cmp.Or(total, 1), 1)
	}
	return templates
}

// needed reports whether some query's answer came from a family.
func needed(f *catalog.Family, templates []Template) bool {
	return len(f.Segments) > 0 && slices.ContainsFunc(templates, func(t Template) bool { return t.Families[f.Name] != 0 })
}

// baseBytes is what the base family needs, to go two steps deeper than any query that it answered did.
func baseBytes(s *catalog.Samples, templates []Template) int64 {
	const spareSteps = 2
	base, deepest := s.Base(), catalog.NoRows
	for _, t := range templates {
		deepest = min(deepest, cmp.Or(t.Families[base.Name], catalog.NoRows))
	}
	if deepest == catalog.NoRows || len(base.Segments) == 0 {
		return 0
	}
	return int64(float64(base.Bytes()) * float64(base.RowsAt(deepest-spareSteps)) / float64(max(1, base.RowsAt(base.Deepest))))
}
