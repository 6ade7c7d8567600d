package refine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/ingest"
	"github.com/ballpark-sql/ballpark/internal/sample"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// A library is the lessons that hold for a snapshot, and the means to learn more.
// Each lesson costs one exact pass, once for all the processes that share the store.
type library struct {
	builder  sample.Builder
	folder   catalog.Lessons
	learning chan struct{} // held while learning, so that two queries do not repeat a pass

	mu       sync.Mutex
	stamp    catalog.Stamp
	lessons  []*catalog.Lesson
	timeZone string
}

func newLibrary(builder sample.Builder, folder catalog.Lessons) *library {
	return &library{builder: builder, folder: folder, learning: make(chan struct{}, 1)}
}

// all lists the lessons that cover every known file, in this process's time zone.
func (l *library) all(ctx context.Context) ([]*catalog.Lesson, error) {
	stamp := l.folder.Stamp()
	l.mu.Lock()
	defer l.mu.Unlock()
	if stamp == l.stamp {
		return l.lessons, nil
	}
	if err := l.findTimeZone(ctx); err != nil {
		return nil, err
	}
	l.stamp, l.lessons = stamp, slices.DeleteFunc(l.folder.Read(), func(lesson *catalog.Lesson) bool {
		return lesson.TimeZone != l.timeZone || !lesson.Trusted(l.builder.Samples.Columns) || slices.ContainsFunc(l.builder.Files, func(file catalog.File) bool {
			_, covered := slices.BinarySearch(lesson.Files, file.ID)
			return !covered
		})
	})
	return l.lessons, nil
}

func (l *library) findTimeZone(ctx context.Context) (err error) {
	if l.timeZone == "" {
		l.timeZone, err = l.builder.Engine.TimeZone(ctx)
	}
	return err
}

// find returns the lesson on a subject, or nil.
func (l *library) find(ctx context.Context, subject string) (*catalog.Lesson, error) {
	lessons, err := l.all(ctx)
	if i := slices.IndexFunc(lessons, func(lesson *catalog.Lesson) bool { return lesson.Subject == subject }); i >= 0 {
		return lessons[i], err
	}
	return nil, err
}

// use records that a query which began at some time needs the lessons that pass a test.
func (l *library) use(began time.Time, needed func(*catalog.Lesson) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lesson := range l.lessons {
		if needed(lesson) && lesson.Learned.Before(began) && (!lesson.Reused() || began.Sub(lesson.Used) > time.Minute) {
			lesson.MarkUsed(began)
			l.folder.SetUsed(lesson, lesson.Used)
		}
	}
}

// A study fills in a lesson. It may write the file that it is given.
type study func(ctx context.Context, lesson *catalog.Lesson, file string) error

// learn studies a subject, and stores the lesson.
func (l *library) learn(ctx context.Context, subject string, study study) (*catalog.Lesson, error) {
	select {
	case l.learning <- struct{}{}:
		defer func() { <-l.learning }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	file, err := l.folder.NewFile()
	if err != nil {
		return nil, unstorable(subject, err)
	}
	if lesson, err := l.find(ctx, subject); lesson != nil || err != nil {
		return lesson, err
	}

	l.mu.Lock()
	lesson := &catalog.Lesson{Subject: subject, TimeZone: l.timeZone, Files: slices.Sorted(slices.Values(l.builder.Files.IDs()))}
	l.mu.Unlock()
	// A file on a cluster that changes meanwhile gets a new id, so the lesson never speaks for it.
	if err = study(ctx, lesson, file); l.builder.Site == nil {
		err = errors.Join(err, ingest.Unchanged(l.builder.Files))
	}
	if err != nil {
		return nil, err
	}
	lesson.Learned = time.Now()
	lesson.Used = lesson.Learned
	if err := l.folder.Save(lesson); err != nil {
		return nil, unstorable(subject, err)
	}
	l.folder.Evict()
	l.reread() // the folder's clock may not have ticked
	return lesson, nil
}

// reread has the next query list the lessons afresh.
func (l *library) reread() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stamp = catalog.Stamp{Size: -1}
}

func unstorable(subject string, err error) error {
	return syntax.Unsupportedf("it needs a %s, which cannot be stored (%v)", syntax.Plain(subject), catalog.Cause(err))
}
