// Package cluster is the home of tables on a Trino cluster.
//
// Exact queries are translated and run there. So is the work of its Site: a relation there is a name
// that stands for some of Trino's SQL, so rows are sampled, counted and summarised where they lie. Each
// segment of a sample is a table in the sample schema.
package cluster

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
)

// A Home is one connection to a cluster, and the surveys that are running on it. It is a home.Home.
type Home struct {
	home.Whole
	url     string
	store   catalog.Store
	cluster *trino.Cluster
	engine  *duck.Engine
	binder  *binding.Binder

	poller  home.Poller
	lookups Lookups

	mu sync.Mutex
	// current has the latest snapshot of each table, by its name.
	current map[string]*catalog.Snapshot
}

// Open connects to a cluster for the tables of a store.
func Open(url string, store catalog.Store, engine *duck.Engine, binder *binding.Binder) (*Home, error) {
	manifest, err := store.Read()
	if err != nil {
		return nil, err
	}
	var known []string
	for _, table := range manifest.Tables {
		if table.Remote != nil {
			known = append(known, table.Remote.URL)
		}
	}
	connection, err := trino.Open(url, known...)
	if err != nil {
		return nil, err
	}
	h := &Home{url: url, store: store, cluster: connection, engine: engine, binder: binder, current: map[string]*catalog.Snapshot{}}
	h.poller.Lag, h.poller.Code = lag, fault.Cluster
	return h, nil
}

// Close ends the surveys and the connection.
func (h *Home) Close() {
	h.poller.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	h.lookups.Drop(ctx, h.cluster)
	h.cluster.Close()
}

func (h *Home) String() string { return "on the cluster at " + h.url }

// Embedded implements home.Home.
func (*Home) Embedded() bool { return false }

// Secrets implements home.Home.
func (h *Home) Secrets(table *catalog.Table) []string {
	secrets := []string{trino.Address(h.url)}
	for _, file := range table.Files {
		secrets = append(secrets, file.Path[:max(0, strings.LastIndexByte(file.Path, '/'))])
	}
	return secrets
}

// Site implements home.Home.
func (h *Home) Site(now *catalog.Snapshot, engine *duck.Engine) site.Site {
	// Other stores, on this machine or another, may share the schema.
	machine, _ := os.Hostname()
	owner := fmt.Sprintf("%q", []string{machine, h.store.Dir, now.Table.Name})
	return NewSite(Config{Cluster: h.cluster, Engine: engine, Binder: h.binder, Owner: owner, Find: h.named, Lookups: &h.lookups}, now)
}

// named finds the current snapshot that has a name, or gives nil.
func (h *Home) named(name string) *catalog.Snapshot {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, now := range h.current {
		if now.Name() == name {
			return now
		}
	}
	return nil
}

// Register implements home.Home.
func (h *Home) Register(ctx context.Context, r home.Registration) error {
	r.Progress("listing files", 0)
	_, err := h.cluster.Register(ctx, r.Table)
	if unread := r.Table.Remote.Unread; unread != nil {
		r.Addition.Notes = append(r.Addition.Notes, "left out the column(s) of a type that Ballpark cannot read: "+strings.Join(unread, ", "))
	}
	return err
}

// Unchanged implements home.Home.
func (h *Home) Unchanged(ctx context.Context, table *catalog.Table, sampled bool) error {
	if !sampled {
		return nil
	}
	return h.cluster.Unchanged(ctx, table)
}

// Diagnose implements home.Home. The cluster's own errors name the file.
func (*Home) Diagnose(_ context.Context, _ *duck.Engine, _ catalog.Files, failure error) error {
	return failure
}
