package server

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
)

// retryAfter is how many checks pass before a refresh is tried again on the same files. They are still
// the same if it failed, or if it left one out, such as the compressed twin of a text file.
const retryAfter = 60

// keepFresh samples files as they change, until ctx ends. It waits until a table looks
// the same twice running, so that a batch of files is taken in at once.
func (s *Server) keepFresh(ctx context.Context) {
	ticker := time.NewTicker(s.config.Refresh)
	defer ticker.Stop()
	var previous []ballpark.Backlog
	tried := map[ballpark.Backlog]bool{}
	for check := 1; ; check++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if check%retryAfter == 0 {
			clear(tried)
		}
		backlogs, err := s.service.DB.Backlogs(ctx)
		if err != nil {
			s.config.Log.Error("cannot read the store", "error", err)
		}
		for _, backlog := range backlogs {
			if slices.Contains(previous, backlog) && !tried[backlog] {
				tried[backlog] = true
				s.refresh(ctx, backlog)
			}
		}
		// A backlog that has been worked off may come again, as when a file is removed, restored and removed.
		maps.DeleteFunc(tried, func(old ballpark.Backlog, _ bool) bool { return !slices.Contains(backlogs, old) })
		previous = backlogs
	}
}

func (s *Server) refresh(ctx context.Context, backlog ballpark.Backlog) {
	start, log := time.Now(), s.config.Log.With("table", backlog.Table, "new_files", backlog.Fresh, "gone_files", backlog.Gone)
	_, err := s.service.DB.Refresh(ctx, backlog.Table, ballpark.RefreshOptions{Gone: ballpark.DeferGone})
	if err == nil {
		s.service.Metrics.Refreshes.WithLabelValues("done").Inc()
		log.Info("refreshed", "elapsed", time.Since(start))
	} else if ctx.Err() == nil {
		s.service.Metrics.Refreshes.WithLabelValues("failed").Inc()
		log.Error("cannot refresh", "error", err)
	}
}
