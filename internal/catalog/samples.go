package catalog

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Step names a sample. Each step down adds 9% more rows to the sample before
// it, and StepsPerLevel of them double it. Step 0 is the whole table.
type Step int

const (
	// StepsPerLevel is the number of steps that double a sample.
	StepsPerLevel = 8
	// NoRows is the step before the first, whose sample is empty.
	NoRows Step = math.MaxInt16
)

// A Class is how favoured a row is: each class is sampled at twice the rate of
// the one below. Ordinary rows are in class 0.
type Class uint8

// Rate is the chance that a row of class c is in the sample of step s. Once it
// is 1 such rows are read in full and add no error.
func (c Class) Rate(s Step) float64 {
	return min(1, math.Exp2(float64(c)-float64(s)/StepsPerLevel))
}

// Samples describes everything derived from one version of a table's files.
type Samples struct {
	// Columns only ever grows at its end, while the samples last.
	Columns []duck.Column `json:"columns"`
	Tails   []Tail        `json:"tails"`
	// Classes lists, for each sampled file, the tail classes in which it has rows.
	Classes map[FileID][]ClassStats `json:"classes"`
	// Stale lists files that are gone, and whose rows some segments still hold.
	Stale []FileID `json:"stale,omitempty"`
	// Built is the table's rows when the tails were chosen, and Changed counts those added or removed since.
	Built   int64 `json:"built_rows"`
	Changed int64 `json:"changed_rows"`
	// RowBytes is about how much room a sampled row takes.
	RowBytes float64 `json:"row_bytes"`
	// Families starts with the base family.
	Families []*Family `json:"families"`
	Censuses []*Census `json:"censuses"`
	// Distinct estimates the number of values in each column that has few.
	Distinct map[string]int64 `json:"distinct"`
	// Overlaps has the columns by which the files are more or less sorted, each with the chance that one
	// row group's range holds the least value of another. It is nil in format 1.
	Overlaps map[string]float64 `json:"overlaps"`
}

// BaseName is the name of the family that every sampled table has.
const BaseName = "base"

// A Family is one nest of samples. In the base family a row's class is its tail
// class. In a stratified one it is that plus the class of the row's stratum,
// which grows as the stratum gets smaller. In a keyed one every row is in class 0,
// and rows that agree in one column are drawn together.
type Family struct {
	Name string `json:"name"`
	// Columns define the strata, and Cap is about how many ordinary rows of each
	// the largest sample holds.
	Columns []string `json:"columns,omitempty"`
	Cap     int64    `json:"cap,omitempty"`
	// Key names that column. Families with the same Salt draw the same values of it.
	Key  string `json:"key,omitempty"`
	Salt uint64 `json:"salt,omitempty,string"`
	// Collected says that it is a Panel's, and Weighted that its keys have classes.
	Collected bool `json:"collected,omitempty"`
	Weighted  bool `json:"weighted,omitempty"`
	// Glimpse says that it is the base family, in which a value of Key counts as drawn once any row with it is.
	Glimpse bool `json:"-"`
	// Pinned says that a user made the family, so tuning leaves it alone.
	Pinned bool `json:"pinned,omitempty"`
	// FixedCap says, while it is being built, that a user chose its cap.
	FixedCap bool `json:"-"`
	// Strata is a Parquet file with the columns, StratumColumn and ClassColumn.
	Strata      string   `json:"strata,omitempty"`
	StrataBytes int64    `json:"strata_bytes,omitempty"`
	StrataSum   Checksum `json:"strata_sum,omitempty"`
	// Pilot is the first step read, a whole number of levels. Deepest is the last.
	Pilot   Step `json:"pilot"`
	Deepest Step `json:"deepest"`
	// Segments with the same first step form a tier, and hold different source files.
	Segments []Segment `json:"segments"`
}

// Stratified reports whether the family has strata.
func (f *Family) Stratified() bool { return len(f.Columns) > 0 }

// Base reports whether the family is the one that every sampled table has.
func (f *Family) Base() bool { return !f.Stratified() && !f.Keyed() }

// Keyed reports whether the family draws the values of a column.
func (f *Family) Keyed() bool { return f.Key != "" }

// KeyStep is SQL for a row's step in a keyed family, if its class is 0. In one that is built with the samples it is NULL
// where the key is, and comes from the MD5 of the key's text: that is the same in every engine and version, and for every integer type.
func (f *Family) KeyStep() string {
	switch {
	case f.Glimpse:
		return fmt.Sprintf("%d::SMALLINT", f.Pilot)
	case f.Collected:
		return StepOf(Uniform(fmt.Sprintf("(hash(xor(hash(%s), %d::UBIGINT)) >> 12)", duck.Name(f.Key), f.Salt)))
	default:
		return StepOf(Uniform(fmt.Sprintf("(md5_number_lower('%d:' || %s::VARCHAR) // 4096)", f.Salt, duck.Name(f.Key))))
	}
}

// Uniform is SQL that turns 52 random bits into a number in (0, 1).
func Uniform(bits string) string { return "(" + bits + "::DOUBLE + 0.5e0) / 4503599627370496e0" }

// StepOf is SQL for the step of a row of class 0, from its random key.
func StepOf(key string) string {
	return fmt.Sprintf("floor(-%d * log2(%s))::SMALLINT", StepsPerLevel, key)
}

// Top is the highest class, which the pilot reads in full.
func (f *Family) Top() Class { return Class(f.Pilot / StepsPerLevel) }

// Bytes is the size of the family's files.
func (f *Family) Bytes() int64 {
	total := f.StrataBytes
	for _, segment := range f.Segments {
		total += segment.Bytes
	}
	return total
}

// RowsAt is the number of stored rows in the sample of a step.
func (f *Family) RowsAt(step Step) (total int64) {
	for _, segment := range f.Segments {
		total += segment.RowsAt(step)
	}
	return total
}

// TierEnd is the last step of the tier that has a step.
func (f *Family) TierEnd(step Step) Step {
	end := step
	for _, segment := range f.Segments {
		if segment.First >= step {
			end = min(end, max(segment.Last(), f.Deepest))
		}
	}
	return end
}

// OwnColumns lists the derived columns of the family's segments.
func (f *Family) OwnColumns() []string {
	if f.Stratified() {
		return []string{FileColumn, ClassColumn, StepColumn, StratumColumn}
	}
	if f.Keyed() && !f.Glimpse {
		return []string{FileColumn, ClassColumn, StepColumn, UnitColumn}
	}
	return []string{FileColumn, ClassColumn, StepColumn}
}

// A Tail puts rows in higher classes the further a numeric column is from its
// centre: class c holds distances of up to Scale × 2^c.
type Tail struct {
	Column string  `json:"column"`
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
}

// Base is the base family.
func (s *Samples) Base() *Family { return s.Families[0] }

// Top is the highest tail class. It holds every row with a NaN or an infinity,
// and every family's pilot reads it in full.
func (s *Samples) Top() Class { return s.Base().Top() }

// Family finds a family by name. It is nil if there is none.
func (s *Samples) Family(name string) *Family {
	for _, family := range s.Families {
		if SameName(family.Name, name) {
			return family
		}
	}
	return nil
}

// Bytes is the size of the families and censuses.
func (s *Samples) Bytes() (total int64) {
	for _, family := range s.Families {
		total += family.Bytes()
	}
	for _, census := range s.Censuses {
		total += census.Bytes
	}
	return total
}

// TailShares gives the share of the rows in each tail class.
func (s *Samples) TailShares() []float64 {
	counts, total := make([]int64, s.Top()+1), int64(0)
	for _, classes := range s.Classes {
		for _, stats := range classes {
			counts[min(stats.Class, s.Top())] += stats.Rows
			total += stats.Rows
		}
	}
	shares := make([]float64, len(counts))
	for c, count := range counts {
		shares[c] = float64(count) / float64(max(1, total))
	}
	return shares
}

// Reach is the share of the rows of a stratum of this class that the sample of
// a step should hold, given the shares of the tail classes.
func (c Class) Reach(step Step, tailShares []float64) (reach float64) {
	rate := c.Rate(step)
	for _, share := range tailShares[:len(tailShares)-1] {
		reach += share * rate
		rate = min(1, 2*rate)
	}
	return reach + tailShares[len(tailShares)-1]
}

// SegmentFiles lists the segments of all the families.
func (s *Samples) SegmentFiles() (names []string) {
	for _, family := range s.Families {
		for _, segment := range family.Segments {
			names = append(names, segment.File)
		}
	}
	return names
}

// Seals lists the files that the description refers to, as they would lie in dir.
func (s *Samples) Seals(dir string) (seals Seals) {
	for _, f := range s.Families {
		for _, segment := range f.Segments {
			seals = append(seals, Seal{filepath.Join(dir, segment.File), segment.Sum, "a part of the sample " + f.Name})
		}
		if f.Stratified() {
			seals = append(seals, Seal{filepath.Join(dir, f.Strata), f.StrataSum, "the list of the strata of " + f.Name})
		}
	}
	for _, census := range s.Censuses {
		seals = append(seals, census.Seal(dir))
	}
	return seals
}

// A Pin is what a user asked of a pinned family.
type Pin struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns,omitempty"`
	Cap     int64    `json:"cap,omitempty"`
	Key     string   `json:"key,omitempty"`
}

// Pins lists the pins of the pinned families. s may be nil.
func (s *Samples) Pins() (pins []Pin) {
	if s == nil {
		return nil
	}
	for _, f := range s.Families {
		if f.Pinned {
			pins = append(pins, Pin{f.Name, f.Columns, f.Cap, f.Key})
		}
	}
	return pins
}

// ClassStats describes one class of one file.
type ClassStats struct {
	Class Class `json:"class"`
	Rows  int64 `json:"rows"`
	// Ranges has the least and greatest value of each numeric column or
	// expression that is not always NULL. The top class needs none.
	Ranges map[string][2]float64 `json:"ranges,omitempty"`
	// Unbounded says that an expression is NaN or infinite in some row.
	Unbounded bool `json:"unbounded,omitempty"`
}

// A Segment is a file with the rows that some consecutive steps add. On this machine they
// are sorted by stratum, then in the order that the steps add them.
type Segment struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
	// Sum is the checksum of the file on this machine, if there is one.
	Sum Checksum `json:"sum,omitempty"`
	// Copied says that it is a table on a cluster, and that File is also a copy on this machine.
	Copied bool `json:"copied,omitempty"`
	// Width is how many of the samples' columns it has.
	Width int  `json:"width"`
	First Step `json:"first_step"`
	// Ends[i] is the number of the file's rows in the sample of step First - i.
	Ends []int64 `json:"ends"`
}

// Last is the deepest step in the segment.
func (s Segment) Last() Step { return s.First - Step(len(s.Ends)-1) }

// RowsAt is the number of the segment's rows in the sample of a step.
func (s Segment) RowsAt(step Step) int64 {
	if step > s.First {
		return 0
	}
	return s.Ends[s.First-max(step, s.Last())]
}
