// Package collect keeps the statistics that queries need beyond those built with the samples: a
// census of a new grouping, the range of an expression, or the profile of a joined table.
//
// Each costs one exact pass, once for all the processes that share the store. A query names what it
// lacks as a Need, and the executor decides whether to spend that pass.
package collect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
)

// A Need is a statistic that a query lacks, and the pass that would collect it.
type Need struct {
	Library *Library
	// Subject is unique within the library, and Label says it in a message.
	Subject, Label string
	// Rows is how many the pass reads.
	Rows int64
	// Width is how many of the table's columns it reads, if that is known.
	Width int
	// Essential says that nothing can be estimated, or even predicted, without it.
	Essential bool
	// Panel is set, with the name of its Table, if it is one. No query should wait for that.
	Panel *catalog.PanelSpec
	Table string
	// Saves is how long the query took without it, if that is known.
	Saves time.Duration
	// Replaces, if set, tells the statistics that it makes needless.
	Replaces func(*catalog.Statistic) bool
	// Take fills in the statistic. It may write the file that it is given.
	Take func(ctx context.Context, statistic *catalog.Statistic, file string) error
}

func (n *Need) Error() string { return "it needs the " + n.Label }

// An Unstorable is the error for a statistic that the store cannot take.
type Unstorable struct{ Cause error }

func (u Unstorable) Error() string {
	return fmt.Sprintf("cannot be stored (%v)", catalog.Cause(u.Cause))
}

// A Library is the statistics that hold for one snapshot of a table. It is safe for concurrent use.
type Library struct {
	builder    sample.Builder
	folder     catalog.Statistics
	capBytes   func() int64
	collecting chan struct{} // held during a pass, so that two queries do not repeat one

	mu         sync.Mutex
	stamp      catalog.Stamp
	statistics map[string][]*catalog.Statistic // by time zone
}

// NewLibrary makes the library in a folder, for the builder's files. capBytes gives the most that it may take.
func NewLibrary(builder sample.Builder, folder catalog.Statistics, capBytes func() int64) *Library {
	return &Library{builder: builder, folder: folder, capBytes: capBytes, collecting: make(chan struct{}, 1)}
}

// Builder takes passes over the files that the statistics cover.
func (l *Library) Builder() sample.Builder { return l.builder }

// All lists the statistics that cover every file, in the context's time zone.
func (l *Library) All(ctx context.Context) ([]*catalog.Statistic, error) {
	byZone := l.ByZone()
	if len(byZone) == 0 {
		return nil, nil
	}
	zone, err := l.builder.Engine.TimeZone(ctx)
	return byZone[zone], err
}

// ByZone is All for every time zone. It does not need DuckDB.
func (l *Library) ByZone() map[string][]*catalog.Statistic {
	stamp := l.folder.Stamp()
	l.mu.Lock()
	defer l.mu.Unlock()
	if stamp != l.stamp {
		l.stamp, l.statistics = stamp, map[string][]*catalog.Statistic{}
		for _, s := range l.folder.Read() {
			if l.holds(s) {
				l.statistics[s.TimeZone] = append(l.statistics[s.TimeZone], s)
			}
		}
	}
	return l.statistics
}

func (l *Library) holds(s *catalog.Statistic) bool {
	uncovered := func(file catalog.File) bool {
		_, covered := slices.BinarySearch(s.Files, file.ID)
		return !covered
	}
	return s.Trusted(l.builder.Samples.Columns) && !slices.ContainsFunc(l.builder.Files, uncovered)
}

// Find returns the statistic on a subject, or nil.
func (l *Library) Find(ctx context.Context, subject string) (*catalog.Statistic, error) {
	all, err := l.All(ctx)
	if i := slices.IndexFunc(all, func(s *catalog.Statistic) bool { return s.Subject == subject }); i >= 0 {
		return all[i], err
	}
	return nil, err
}

// Use records that a query which began at some time needs the statistics that pass a test.
func (l *Library) Use(began time.Time, needed func(*catalog.Statistic) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, zoned := range l.statistics {
		for _, s := range zoned {
			if needed(s) && s.Collected.Before(began) && (!s.Reused() || began.Sub(s.Used) > time.Minute) {
				s.MarkUsed(began)
				l.folder.SetUsed(s, s.Used)
			}
		}
	}
}

// Collect takes the pass and stores the statistic, unless another query just has.
func (n *Need) Collect(ctx context.Context) (*catalog.Statistic, error) {
	l := n.Library
	select {
	case l.collecting <- struct{}{}:
		defer func() { <-l.collecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	file, err := l.folder.NewFile()
	if err != nil {
		return nil, Unstorable{err}
	}
	if found, err := l.Find(ctx, n.Subject); found != nil || err != nil {
		return found, err
	}

	zone, err := l.builder.Engine.TimeZone(ctx)
	if err != nil {
		return nil, err
	}
	s := &catalog.Statistic{Subject: n.Subject, TimeZone: zone, Files: slices.Sorted(slices.Values(l.builder.Files.IDs()))}
	if err := errors.Join(n.Take(ctx, s, file), l.builder.Site.Steady(l.builder.Files)); err != nil {
		return nil, err
	}
	s.Collected = time.Now()
	s.Used, s.Saves = s.Collected, n.Saves.Seconds()
	if err := l.folder.Save(s); err != nil {
		return nil, Unstorable{err}
	}
	if n.Replaces != nil {
		l.Remove(func(other *catalog.Statistic) bool { return other.Subject != s.Subject && n.Replaces(other) })
	}
	l.folder.Evict(l.capBytes())
	l.Reread() // the folder's clock may not have ticked
	return s, nil
}

// Remove deletes the statistics that pass a test.
func (l *Library) Remove(test func(*catalog.Statistic) bool) {
	for _, s := range l.folder.Read() {
		if test(s) {
			l.folder.Remove(s)
		}
	}
	l.Reread()
}

// Reread has the next query list the statistics afresh.
func (l *Library) Reread() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stamp = catalog.Stamp{Size: -1}
}
