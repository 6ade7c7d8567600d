package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// A Profile describes some columns of a relation.
type Profile struct {
	// Repeats is the most rows that agree in them, and Nulls says that some have none.
	Repeats int64 `json:"repeats,omitempty"`
	Nulls   bool  `json:"nulls,omitempty"`
	// Usual is the average of the rows that agree.
	Usual float64 `json:"usual,omitempty"`
	// Distinct estimates the values of one column. Range spans them if they are
	// numbers, unless it is Unbounded or always NULL.
	Distinct  int64       `json:"distinct,omitempty"`
	Range     *[2]float64 `json:"range,omitempty"`
	Unbounded bool        `json:"unbounded,omitempty"`
}

// A Statistic is something derived on a query's first need for it: a census, a
// summary, the ranges of an expression, or a profile.
type Statistic struct {
	// Subject says what was collected, and is unique within a set of samples.
	Subject string `json:"subject"`
	// TimeZone is the zone in which its expressions were evaluated.
	TimeZone string `json:"time_zone"`
	// Prompted says that sampled rows led to the statistic, so that whether it exists is a matter of chance.
	Prompted bool     `json:"prompted,omitempty"`
	Files    []FileID `json:"files"`
	Census   *Census  `json:"census,omitempty"`
	Profile  *Profile `json:"profile,omitempty"`
	Summary  *Summary `json:"summary,omitempty"`
	Head     *Head    `json:"head,omitempty"`
	Panel    *Panel   `json:"panel,omitempty"`
	// Unsettled records only that the samples left a query open, whose shape the subject names.
	// Hopeless adds that they could settle none of it.
	Unsettled bool `json:"unsettled,omitempty"`
	Hopeless  bool `json:"hopeless,omitempty"`
	// Settled records that they met the goal of such a query, given all the rows that it asked for.
	Settled bool `json:"settled,omitempty"`
	// Saves is the seconds that the query which needed it took without it.
	Saves float64 `json:"saves,omitempty"`
	// Classes has the ranges of Expression.
	Expression string                  `json:"expression,omitempty"`
	Classes    map[FileID][]ClassStats `json:"classes,omitempty"`
	// Collected is when it was first stored. It is zero in format 1.
	Collected time.Time `json:"learned,omitzero"`
	// Used is when a query last needed it. It is kept as the file's modification time.
	Used time.Time `json:"-"`
}

// cells describes the statistic's Parquet file. It is nil if there is none.
func (l *Statistic) cells() *Census {
	c := l.Census
	if l.Summary != nil {
		c = &l.Summary.Census
	} else if l.Panel != nil {
		c = &l.Panel.Census
	}
	if c == nil || c.File == "" {
		return nil
	}
	return c
}

// Bytes is the size of the statistic's Parquet file.
func (l *Statistic) Bytes() int64 {
	if c := l.cells(); c != nil {
		return c.Bytes
	}
	return 0
}

// coarsestClock is the longest tick with which a file system keeps times.
const coarsestClock = 2 * time.Second

// Reused reports whether any query but the first has needed the statistic.
func (l *Statistic) Reused() bool { return l.Used.Sub(l.Collected) > coarsestClock }

// MarkUsed makes the statistic Reused, as of about some time.
func (l *Statistic) MarkUsed(now time.Time) {
	l.Used = now
	if earliest := l.Collected.Add(2 * coarsestClock); now.Before(earliest) {
		l.Used = earliest
	}
}

// Trusted reports whether the statistic holds for a table with some columns. One of format 1
// may not if it read a floating-point or a joined column, since it could miss NaN there.
func (l *Statistic) Trusted(columns []duck.Column) bool {
	floating := func(column duck.Column) bool {
		return column.Type.Floating() && strings.Contains(l.Subject, duck.Name(column.Name))
	}
	return !l.Collected.IsZero() || !strings.Contains(l.Subject, " ballpark:") && !slices.ContainsFunc(columns, floating)
}

// Statistics is the folder of statistics beside a set of samples. Queries write to it
// without the lock: each statistic is a file of its own, swapped in by rename, and
// two processes that collect the same statistic write the same facts.
type Statistics struct{ samplesDir, name string }

// Statistics locates the version's statistics.
func (v Version) Statistics() Statistics { return Statistics{v.Dir, v.Name + "-lessons"} }

func (l Statistics) dir() string { return filepath.Join(l.samplesDir, l.name) }

// Stamp changes whenever a statistic is saved.
func (l Statistics) Stamp() Stamp {
	stamp, _ := StampOf(l.dir())
	return stamp
}

var statisticName = memo.Regexp(`\.json$`)

// Read lists the statistics in the order of their subjects, so that a choice between equally good ones
// repeats. One that is damaged is left out, and will be collected again.
func (l Statistics) Read() []*Statistic {
	statistics, _ := l.read(Seal.Verify)
	slices.SortStableFunc(statistics, func(a, b *Statistic) int { return strings.Compare(a.Subject, b.Subject) })
	return statistics
}

// Audit lists the JSON files of the statistics that are damaged, in themselves or in their censuses.
func (l Statistics) Audit() (paths []string) {
	_, paths = l.read(Seal.Audit)
	return paths
}

func (l Statistics) read(check func(Seal) error) (statistics []*Statistic, damaged []string) {
	for _, path := range list(l.dir(), statisticName()) {
		statistic := &Statistic{}
		if readJSON(path, statistic) != nil || statistic.cells() != nil && check(statistic.cells().Seal(l.samplesDir)) != nil {
			damaged = append(damaged, path)
			continue
		}
		stamp, _ := StampOf(path)
		statistic.Used = time.Unix(0, stamp.Modified)
		statistics = append(statistics, statistic)
	}
	return statistics, damaged
}

func (l Statistics) path(statistic *Statistic) string {
	return filepath.Join(l.dir(), Digest(statistic.TimeZone+"\n"+statistic.Subject)+".json")
}

// NewFile makes the folder if need be, and names a new Parquet file in it,
// relative to the samples. It fails if the samples have been removed.
func (l Statistics) NewFile() (string, error) {
	if err := os.Mkdir(l.dir(), folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return l.name + "/" + NewName() + ".parquet", nil
}

// Save stores a statistic in place of any other on its subject.
func (l Statistics) Save(statistic *Statistic) error {
	if _, err := l.NewFile(); err != nil {
		return err
	}
	if err := writeJSON(statistic, nil, l.path(statistic)); err != nil {
		return err
	}
	l.SetUsed(statistic, statistic.Used)
	return nil
}

// SetUsed records when a statistic was last used, if the store can be written.
func (l Statistics) SetUsed(statistic *Statistic, used time.Time) {
	_ = os.Chtimes(l.path(statistic), used, used)
}

// The caps on the statistics of one table.
const (
	maxStatistics = 384
	// maxUnused caps those that have not been Reused, so that a query that differs
	// each time, as one with now() does, cannot crowd the others out.
	maxUnused = 192
)

// Keep parts statistics into those that fit the caps, with at most so many that have not been
// Reused, and the rest. It prefers the ones that were used last.
func Keep(statistics []*Statistic, unused int) (kept, evicted []*Statistic) {
	latestFirst := func(a, b *Statistic) int { return b.Used.Compare(a.Used) }
	for _, statistic := range slices.SortedStableFunc(slices.Values(statistics), latestFirst) {
		if len(kept) == maxStatistics || !statistic.Reused() && unused == 0 {
			evicted = append(evicted, statistic)
			continue
		}
		if !statistic.Reused() {
			unused--
		}
		kept = append(kept, statistic)
	}
	return kept, evicted
}

// worth is the time that the statistic saves for each of its bytes. It fades as it goes unused.
func (l *Statistic) worth(now time.Time) float64 {
	const leastSaved, fading = 0.1, 10 * time.Minute
	return max(l.Saves, leastSaved) / float64(l.Bytes()+1) / (fading + now.Sub(l.Used).Abs()).Seconds()
}

// Evict removes the statistics that do not fit the caps, and those of least worth until the rest fit in so many bytes.
func (l Statistics) Evict(bytes int64) {
	kept, evicted := Keep(l.Read(), maxUnused)
	now := time.Now()
	slices.SortStableFunc(kept, func(a, b *Statistic) int { return cmp.Compare(b.worth(now), a.worth(now)) })
	for _, statistic := range kept {
		if statistic.Bytes() > bytes {
			evicted = append(evicted, statistic)
		} else {
			bytes -= statistic.Bytes()
		}
	}
	for _, statistic := range evicted {
		l.Remove(statistic)
	}
}

// Remove deletes a statistic.
func (l Statistics) Remove(statistic *Statistic) {
	Remove(l.path(statistic))
	if c := statistic.cells(); c != nil {
		Remove(filepath.Join(l.samplesDir, c.File))
	}
}

// Link saves a statistic of another version of the same samples, whose file it shares under a new name.
func (l Statistics) Link(statistic *Statistic, file string) error {
	if c := statistic.cells(); c != nil {
		if err := os.Link(filepath.Join(l.samplesDir, c.File), filepath.Join(l.samplesDir, file)); err != nil {
			return err
		}
		c.File = file
	}
	return l.Save(statistic)
}
