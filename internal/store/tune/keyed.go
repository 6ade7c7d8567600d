package tune

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// maxKeys is the most keyed families that tuning builds. Each may take as large a part of the room.
const maxKeys = 3

// keyShares gives the heaviest keys, each as a template of one column whose weight is its share of all the queries.
func keyShares(s *catalog.Samples, templates []Template) (keys []Template) {
	total := 0.0
	for _, t := range templates {
		total += t.Weight
	}
	for _, t := range templates {
		for _, name := range t.Keys {
			if column, _ := catalog.FindColumn(s.Columns, name); column.Type.Keyable() && s.Distinct[name] == 0 { // few values make too few units
				keys = add(keys, []string{name}, t.Weight/total)
			}
		}
	}
	return heaviest(keys, maxKeys)
}

// withKeyed adds a candidate for each key that has no family.
func (s *study) withKeyed(families []*catalog.Family, keys []Template) []*catalog.Family {
	for _, key := range keys {
		f := &catalog.Family{Name: "per_" + key.Columns[0], Key: key.Columns[0]}
		if !slices.ContainsFunc(families, func(built *catalog.Family) bool { return built.Key == f.Key }) {
			s.ShapeKeyed(f, s.allowed/maxKeys)
			families = append(families, f)
		}
	}
	return families
}

// keyedGains gives each key's queries their whole weight from its family, since without one they run exactly.
func keyedGains(families []*catalog.Family, keys []Template) (rows [][]float64) {
	for _, key := range keys {
		gains := make([]float64, len(families))
		for j, f := range families {
			gains[j] = key.Weight * indicator(f.Key == key.Columns[0])
		}
		rows = append(rows, gains)
	}
	return rows
}
