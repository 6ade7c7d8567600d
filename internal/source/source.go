// Package source gives each table its home, and is the only one that knows the kinds of home.
//
// Beneath it, home and site are the interfaces; local, with ingest and convert, is for files on this
// machine; lake, with fetch and object, is for object storage, Delta and Iceberg; and cluster,
// with trino and translate, is for tables on Trino.
package source

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/source/cluster"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/lake"
	"github.com/ballpark-sql/ballpark/internal/source/local"
	"github.com/ballpark-sql/ballpark/internal/source/object"
	"github.com/ballpark-sql/ballpark/internal/source/trino"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
)

// Homes holds the homes of one store's tables. It is safe for concurrent use.
type Homes struct {
	store  catalog.Store
	binder *binding.Binder
	local  *local.Home
	lake   *lake.Home
	client *object.Client
	// Fetched is what has been fetched from object storage.
	Fetched *fetch.Cache

	mu       sync.Mutex
	clusters map[string]*cluster.Home // by URL; nil once closed
}

// New makes the Homes of a store. scratch is a private folder, or blank if there is none. fetchedBytes is as for fetch.Open.
func New(store catalog.Store, engine *duck.Engine, binder *binding.Binder, scratch string, fetchedBytes int64) *Homes {
	h := &Homes{store: store, binder: binder, client: &object.Client{}, clusters: map[string]*cluster.Home{}}
	h.local, h.Fetched = &local.Home{Engine: engine, Scratch: scratch}, fetch.Open(store.FetchedDir(), fetchedBytes, h.client)
	h.lake = lake.New(h.local, h.Fetched)
	return h
}

// Default is the home of a query that reads no table.
func (h *Homes) Default() home.Home { return h.local }

// Of gives a table's home.
func (h *Homes) Of(table *catalog.Table) (home.Home, error) {
	if table.Lake != nil || table.InObjectStorage() {
		return h.lake, nil
	} else if table.Remote == nil {
		return h.local, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	url := table.Remote.URL
	if h.clusters == nil {
		return nil, duck.ErrClosed
	}
	if h.clusters[url] == nil {
		opened, err := cluster.Open(url, h.store, h.local.Engine, h.binder)
		if err != nil {
			return nil, err
		}
		h.clusters[url] = opened
	}
	return h.clusters[url], nil
}

// Close ends all connections.
func (h *Homes) Close() {
	h.mu.Lock()
	clusters := h.clusters
	h.clusters = nil
	h.mu.Unlock()
	for _, opened := range clusters {
		opened.Close()
	}
	h.lake.Close()
}

// OnTrino checks the names of a table on a cluster, and of the schema that takes its samples.
func OnTrino(url, table, sampleSchema string) (*catalog.Remote, error) {
	name, badTable := trino.ParseName(table, 3)
	schema, badSchema := trino.ParseName(sampleSchema, 2)
	if err := cmp.Or(trino.CheckURL(url), badTable, badSchema); err != nil {
		return nil, err
	}
	return &catalog.Remote{URL: strings.TrimSuffix(url, "/"), Table: name.String(), Schema: schema.String()}, nil
}

// Locate tells a table that is yet to be made where the paths of an addition are, and so which home it would have.
func (h *Homes) Locate(ctx context.Context, table *catalog.Table, addition *ingest.Addition) error {
	return addition.Locate(ctx, h.client, table)
}

// Merge refuses to add to a table from anywhere but where it is. asked is the table as it would be made afresh.
// An Iceberg table takes the metadata file that is asked for in place of its own.
func (h *Homes) Merge(table, asked *catalog.Table) error {
	own, err := h.Of(table)
	other, failure := h.Of(asked)
	switch was := table.Remote; {
	case err != nil || failure != nil:
		return fault.Of(errors.Join(err, failure), fault.Argument)
	case own == h.lake:
		return lake.Merge(table, asked)
	case own != other:
		return fault.New(fault.Argument, "%s is %s; drop it first, or choose another name", table.Name, own)
	case was != nil && (was.Table != asked.Remote.Table || was.Schema != asked.Remote.Schema):
		return fault.New(fault.Argument, "%s is %s, with its samples in %s; drop it first, or choose another name",
			table.Name, was.Table, was.Schema)
	default:
		return nil
	}
}
