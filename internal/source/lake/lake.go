// Package lake is the home of tables in object storage, and of Delta and Iceberg tables wherever they lie.
//
// The embedded DuckDB reads their files, objects through package fetch, and their samples are on this machine.
// The files of a plain table are those that a listing shows. Those of a Delta or an Iceberg table are
// the ones that its log names, less the rows that it deletes, under the columns that it has now.
package lake

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/local"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// A Home is a home.Home. It runs queries as that of local files does.
type Home struct {
	*local.Home
	cache  *fetch.Cache
	poller home.Poller
	tuned  sync.Once
}

// New makes a Home.
func New(here *local.Home, cache *fetch.Cache) *Home {
	return &Home{Home: here, cache: cache, poller: home.Poller{Lag: lag, Linger: 10 * time.Minute, Code: fault.File}}
}

// lag keeps a table of very many objects from being listed all the time.
func lag(listing time.Duration) time.Duration { return max(30*time.Second, 10*listing) }

// Close ends the polling.
func (h *Home) Close() { h.poller.Close() }

func (*Home) String() string { return "in object storage, or a Delta or an Iceberg table" }

// Merge is that of source.Homes, for a table of this home.
func Merge(table, asked *catalog.Table) error {
	switch {
	case table.Lake == nil && (asked.Lake != nil || !asked.InObjectStorage()):
		return fault.New(fault.Argument, "%s is plain files in object storage; drop it first, or choose another name", table.Name)
	case table.Lake == nil:
		return nil
	case asked.Lake == nil || asked.Lake.Format != table.Lake.Format || rootOf(asked) != rootOf(table):
		return fault.New(fault.Argument, "%s is the %s table %s; drop it first, or choose another name",
			table.Name, table.Lake.Format, table.Sources[0].Path)
	default:
		table.Sources = asked.Sources
		return nil
	}
}

// rootOf is the folder of a Delta or an Iceberg table, with no last slash.
func rootOf(table *catalog.Table) string {
	path := table.Sources[0].Path
	if ingest.IsIcebergMetadata(path) {
		return strings.TrimSuffix(above(path), "/metadata")
	}
	return strings.TrimSuffix(path, "/")
}

func above(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

// Secrets implements home.Home.
func (*Home) Secrets(table *catalog.Table) (folders []string) {
	for _, source := range table.Sources {
		fixed := strings.TrimSuffix(source.Fixed(), "/")
		if parts := strings.SplitN(fixed, "/", 4); catalog.IsURL(fixed) {
			folders = append(folders, fixed, strings.Join(parts[:3], "/"))
		} else {
			folders = append(folders, above(fixed))
		}
	}
	for _, file := range table.Files {
		folders = append(folders, above(file.Path))
	}
	return folders
}

// tune has an engine ask for many ranges at once, and for no byte between two columns. Left to itself it
// reads across gaps that it takes less time to read than to skip, but a store charges for them.
func tune(ctx context.Context, engine *duck.Engine) error {
	return engine.Exec(context.WithoutCancel(ctx),
		fmt.Sprintf("SET GLOBAL parquet_prefetch_column_gap = 0; SET GLOBAL async_threads = %d", object.MostRequests))
}

// Watch implements home.Home.
func (h *Home) Watch(table *catalog.Table) home.Watch {
	objects := h.cache.Table(table.Name)
	plain := &ingest.Watch{Table: table, Engine: h.Engine, Scratch: h.ScratchFolder, Objects: objects}
	logged := &follower{table: table, engine: h.Engine, objects: objects, progress: func(string, float64) {}}
	if !table.InObjectStorage() {
		return local.Watching(logged.survey, home.BacklogOf)
	}
	return h.poller.Watch(table, func(ctx context.Context, _ *catalog.Snapshot, thorough bool) (*catalog.Snapshot, error) {
		h.tuned.Do(func() { _ = tune(ctx, h.Engine) }) // any fault of the engine's shows in the query
		if table.Lake != nil {
			return logged.survey(ctx, thorough)
		}
		return plain.Survey(ctx)
	})
}

// Register implements home.Home.
func (h *Home) Register(ctx context.Context, r home.Registration) error {
	start, objects := time.Now(), h.cache.Table(r.Table.Name)
	if r.Table.InObjectStorage() {
		if err := tune(ctx, r.Engine); err != nil {
			return err
		}
	}
	if err := register(ctx, r, objects); err != nil {
		return err
	}
	objects.Sweep(start)
	return nil
}

func register(ctx context.Context, r home.Registration, objects *fetch.Table) error {
	if r.Table.Lake == nil {
		r.Addition.Objects = objects
		return r.Addition.Register(ctx, r.Engine, r.Writer, r.Table, r.Progress)
	}
	f := &follower{table: r.Table, engine: r.Engine, objects: objects, progress: r.Progress}
	now, err := f.survey(ctx, true)
	if err == nil {
		r.Table.Record(now)
		r.Table.Lake = f.lake
	}
	return err
}

// Portions implements home.Home.
func (h *Home) Portions(ctx context.Context, table *catalog.Table, files catalog.Files) iter.Seq[catalog.Files] {
	return h.cache.Table(table.Name).Portions(ctx, files)
}
