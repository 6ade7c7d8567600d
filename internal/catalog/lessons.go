package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/duck"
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

// A Lesson is something derived on a query's first need for it: a census, the
// ranges of an expression, or a profile.
type Lesson struct {
	// Subject says what was learned, and is unique within a set of samples.
	Subject string `json:"subject"`
	// TimeZone is the zone in which its expressions were evaluated.
	TimeZone string `json:"time_zone"`
	// Prompted says that sampled rows led to the lesson, so that whether it exists is a matter of chance.
	Prompted bool     `json:"prompted,omitempty"`
	Files    []FileID `json:"files"`
	Census   *Census  `json:"census,omitempty"`
	Profile  *Profile `json:"profile,omitempty"`
	// Classes has the ranges of Expression.
	Expression string                  `json:"expression,omitempty"`
	Classes    map[FileID][]ClassStats `json:"classes,omitempty"`
	// Learned is when it was first stored. It is zero in format 1.
	Learned time.Time `json:"learned,omitzero"`
	// Used is when a query last needed it. It is kept as the file's modification time.
	Used time.Time `json:"-"`
}

// coarsestClock is the longest tick with which a file system keeps times.
const coarsestClock = 2 * time.Second

// Reused reports whether any query but the first has needed the lesson.
func (l *Lesson) Reused() bool { return l.Used.Sub(l.Learned) > coarsestClock }

// MarkUsed makes the lesson Reused, as of about some time.
func (l *Lesson) MarkUsed(now time.Time) {
	l.Used = now
	if earliest := l.Learned.Add(2 * coarsestClock); now.Before(earliest) {
		l.Used = earliest
	}
}

// Trusted reports whether the lesson holds for a table with some columns. One of format 1
// may not if it read a floating-point or a joined column, since it could miss NaN there.
func (l *Lesson) Trusted(columns []duck.Column) bool {
	floating := func(column duck.Column) bool {
		return column.Type.Floating() && strings.Contains(l.Subject, duck.Name(column.Name))
	}
	return !l.Learned.IsZero() || !strings.Contains(l.Subject, " ballpark:") && !slices.ContainsFunc(columns, floating)
}

// Lessons is the folder of lessons beside a set of samples. Queries write to it
// without the lock: each lesson is a file of its own, swapped in by rename, and
// two processes that learn the same thing write the same facts.
type Lessons struct{ samplesDir, name string }

// Lessons locates the version's lessons.
func (v Version) Lessons() Lessons { return Lessons{v.Dir, v.Name + "-lessons"} }

func (l Lessons) dir() string { return filepath.Join(l.samplesDir, l.name) }

// Stamp changes whenever a lesson is saved.
func (l Lessons) Stamp() Stamp {
	stamp, _ := StampOf(l.dir())
	return stamp
}

var lessonName = regexp.MustCompile(`\.json$`)

// Read lists the lessons in a fixed order. One that is damaged is left out, and
// will be learned again.
func (l Lessons) Read() []*Lesson {
	lessons, _ := l.read(Seal.Verify)
	return lessons
}

// Audit lists the JSON files of the lessons that are damaged, in themselves or in their censuses.
func (l Lessons) Audit() (paths []string) {
	_, paths = l.read(Seal.Audit)
	return paths
}

func (l Lessons) read(check func(Seal) error) (lessons []*Lesson, damaged []string) {
	for _, path := range list(l.dir(), lessonName) {
		lesson := &Lesson{}
		if readJSON(path, lesson) != nil || lesson.Census != nil && check(lesson.Census.Seal(l.samplesDir)) != nil {
			damaged = append(damaged, path)
			continue
		}
		stamp, _ := StampOf(path)
		lesson.Used = time.Unix(0, stamp.Modified)
		lessons = append(lessons, lesson)
	}
	return lessons, damaged
}

func (l Lessons) path(lesson *Lesson) string {
	return filepath.Join(l.dir(), Digest(lesson.TimeZone+"\n"+lesson.Subject)+".json")
}

// NewFile makes the folder if need be, and names a new Parquet file in it,
// relative to the samples. It fails if the samples have been removed.
func (l Lessons) NewFile() (string, error) {
	if err := os.Mkdir(l.dir(), folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return l.name + "/" + NewName() + ".parquet", nil
}

// Save stores a lesson in place of any other on its subject.
func (l Lessons) Save(lesson *Lesson) error {
	if _, err := l.NewFile(); err != nil {
		return err
	}
	if err := writeJSON(lesson, nil, l.path(lesson)); err != nil {
		return err
	}
	l.SetUsed(lesson, lesson.Used)
	return nil
}

// SetUsed records when a lesson was last used, if the store can be written.
func (l Lessons) SetUsed(lesson *Lesson, used time.Time) { _ = os.Chtimes(l.path(lesson), used, used) }

// The caps on the lessons of one table.
const (
	maxLessons     = 256
	maxLessonBytes = 256 << 20
	// maxUnused caps those that have not been Reused, so that a query that differs
	// each time, as one with now() does, cannot crowd the others out.
	maxUnused = 64
)

// Keep parts lessons into those that fit the caps, with at most so many that have not been
// Reused, and the rest. It prefers the ones that were used last.
func Keep(lessons []*Lesson, unused int) (kept, evicted []*Lesson) {
	var bytes int64
	for _, lesson := range slices.SortedStableFunc(slices.Values(lessons), func(a, b *Lesson) int { return b.Used.Compare(a.Used) }) {
		size := int64(0)
		if lesson.Census != nil {
			size = lesson.Census.Bytes
		}
		if len(kept) == maxLessons || bytes+size > maxLessonBytes || !lesson.Reused() && unused == 0 {
			evicted = append(evicted, lesson)
			continue
		}
		if !lesson.Reused() {
			unused--
		}
		bytes += size
		kept = append(kept, lesson)
	}
	return kept, evicted
}

// Evict removes the lessons that do not fit the caps.
func (l Lessons) Evict() {
	_, evicted := Keep(l.Read(), maxUnused)
	for _, lesson := range evicted {
		Remove(l.path(lesson))
		if lesson.Census != nil && lesson.Census.File != "" {
			Remove(filepath.Join(l.samplesDir, lesson.Census.File))
		}
	}
}
