// Package local is the home of tables whose files are on this machine.
package local

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

// A Home is a home.Home.
type Home struct {
	home.Whole
	Engine *duck.Engine
	// Scratch is where queries convert the text files that the store has no copy of yet. It may be blank.
	Scratch string
}

func (*Home) String() string { return "in local files" }

// Embedded implements home.Home.
func (*Home) Embedded() bool { return true }

var wildcards = strings.NewReplacer("?", "*", "[", "*", "{", "*")

// Secrets implements home.Home.
func (*Home) Secrets(table *catalog.Table) (folders []string) {
	for _, source := range table.Sources {
		fixed, _, _ := strings.Cut(wildcards.Replace(source.Path), "*")
		folders = append(folders, filepath.Dir(fixed))
	}
	for _, file := range table.Files {
		folders = append(folders, filepath.Dir(file.Path))
	}
	return folders
}

// Site implements home.Home.
func (*Home) Site(_ *catalog.Snapshot, engine *duck.Engine) site.Site {
	return site.Local{Engine: engine}
}

// Definition implements home.Home.
func (*Home) Definition(now *catalog.Snapshot) string { return now.Whole() }

// Run implements home.Home.
func (h *Home) Run(ctx context.Context, e home.Exact) (result *duck.Result, read catalog.Snapshots, err error) {
	if e.Part != nil {
		result, err = h.Engine.Stream(ctx, e.SQL, e.PartBytes, e.Part)
	} else {
		result, err = h.Engine.Query(ctx, e.SQL)
	}
	return result, home.Snapshots(e.Mentioned), err
}

// Check implements home.Home.
func (h *Home) Check(ctx context.Context, e home.Exact) error {
	_, err := h.Engine.Describe(ctx, e.SQL)
	return err
}

// Outdated implements home.Home.
func (*Home) Outdated(err error) bool {
	failure, ok := errors.AsType[*duck.Error](err)
	return ok && failure.Kind == "IO"
}

// Register implements home.Home.
func (*Home) Register(ctx context.Context, r home.Registration) error {
	return r.Addition.Register(ctx, r.Engine, r.Writer, r.Table, r.Progress)
}

// Unchanged implements home.Home.
func (*Home) Unchanged(_ context.Context, table *catalog.Table, _ bool) error {
	return ingest.Unchanged(table.Files)
}

// Diagnose implements home.Home.
func (*Home) Diagnose(ctx context.Context, engine *duck.Engine, files catalog.Files, failure error) error {
	return cmp.Or(ingest.Unchanged(files), ingest.Unreadable(ctx, engine, files, failure))
}

// Watch implements home.Home.
func (h *Home) Watch(table *catalog.Table) home.Watch {
	files := &ingest.Watch{Table: table, Engine: h.Engine, Scratch: h.ScratchFolder}
	return Watching(
		func(ctx context.Context, _ bool) (*catalog.Snapshot, error) { return files.Survey(ctx) },
		func(ctx context.Context, _ home.Watch) (ingest.Backlog, error) { return ingest.BacklogOf(ctx, table) })
}

// ScratchFolder gives Scratch, or says why there is none.
func (h *Home) ScratchFolder() (string, error) {
	if h.Scratch == "" {
		return "", errors.New("the temporary folder is full or read-only")
	}
	return h.Scratch, nil
}

// A table of up to fewFiles is checked for changes by every query, and a larger one at most once in lag.
const (
	fewFiles = 16
	lag      = time.Second
)

// Watching is the Watch of a table that is quick to survey, so that queries do so themselves.
func Watching(
	survey func(ctx context.Context, thorough bool) (*catalog.Snapshot, error),
	backlog func(context.Context, home.Watch) (ingest.Backlog, error),
) home.Watch {
	return &watch{surveying: make(chan struct{}, 1), survey: survey, backlog: backlog}
}

type watch struct {
	backlog func(context.Context, home.Watch) (ingest.Backlog, error)
	// surveying is held by whoever uses the rest. Converting text may take long, so a wait for it can be cancelled.
	surveying chan struct{}
	survey    func(ctx context.Context, thorough bool) (*catalog.Snapshot, error)
	last      *catalog.Snapshot
	checked   time.Time
}

func (w *watch) Now(ctx context.Context, recheck bool) (*catalog.Snapshot, error) {
	select {
	case w.surveying <- struct{}{}:
		defer func() { <-w.surveying }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	start := time.Now()
	if w.last != nil && !recheck && start.Sub(w.checked) < lag && len(w.last.Files) > fewFiles {
		return w.last, nil
	}
	now, err := w.survey(ctx, recheck)
	if err != nil {
		w.checked = time.Time{}
		return nil, fault.Of(err, fault.File)
	}
	w.last, w.checked = now, start
	return now, nil
}

func (w *watch) Backlog(ctx context.Context) (ingest.Backlog, error) {
	return w.backlog(ctx, w)
}
