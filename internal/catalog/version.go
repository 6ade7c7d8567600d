package catalog

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
)

// A Version locates one description of a table's samples. Versions share a
// folder, and many of its files, until the samples are rebuilt.
type Version struct{ Dir, Name string }

// Version locates what Table.Samples names.
func (s Store) Version(reference string) Version {
	folder, name := path.Split(reference)
	return Version{filepath.Join(s.Dir, samplesDir, folder), name}
}

// Reference is the value of Table.Samples for the version.
func (v Version) Reference() string { return filepath.Base(v.Dir) + "/" + v.Name }

func (v Version) description() string { return v.Name + ".json" }

// Read loads the description. Its error is a Damage.
func (v Version) Read() (*Samples, error) {
	samples := &Samples{}
	err := readJSON(filepath.Join(v.Dir, v.description()), samples)
	if err == nil && !samples.wellFormed() {
		err = errors.New("it is malformed")
	}
	if err == nil && samples.missesNaN() {
		return nil, Damage{"the sampling of NaN values", nil}
	}
	if err != nil {
		return nil, Damage{"the description of the samples", err}
	}
	return samples, nil
}

func (s *Samples) wellFormed() bool {
	const mostSteps = 64 * StepsPerLevel
	malformed := func(f *Family) bool {
		return f == nil || f.Deepest < 0 || f.Pilot <= f.Deepest || f.Pilot > mostSteps || len(f.Segments) == 0 ||
			slices.ContainsFunc(f.Segments, func(segment Segment) bool {
				return len(segment.Ends) == 0 || segment.First < 0 || segment.First > f.Pilot ||
					segment.Last() < 0 || segment.Width < 0 || segment.Width > len(s.Columns)
			})
	}
	return len(s.Families) > 0 && !slices.Contains(s.Censuses, nil) && !slices.ContainsFunc(s.Families, malformed)
}

// missesNaN reports whether some NaN lies outside the top class, where a sample may not draw it.
// Format 1 classed rows so when a file's footer left NaN out of a column's range.
func (s *Samples) missesNaN() bool {
	for _, classes := range s.Classes {
		if slices.ContainsFunc(classes, func(stats ClassStats) bool { return stats.Unbounded }) {
			return true
		}
	}
	return false
}

// Write saves the description.
func (v Version) Write(samples *Samples) error {
	return writeJSON(samples, nil, filepath.Join(v.Dir, v.description()))
}
