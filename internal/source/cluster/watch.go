package cluster

import (
	"context"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
)

// lag is how late a query may be in seeing a change to a table.
func lag(time.Duration) time.Duration { return 10 * time.Second }

// Watch implements home.Home.
func (h *Home) Watch(table *catalog.Table) home.Watch {
	return h.poller.Watch(table, func(ctx context.Context, last *catalog.Snapshot, _ bool) (*catalog.Snapshot, error) {
		now, err := h.cluster.Survey(ctx, table, last)
		if err == nil && now != last {
			now.Relation = duck.Name(now.Name())
			h.mu.Lock()
			defer h.mu.Unlock()
			h.current[table.Name] = now
		}
		return now, err
	})
}
