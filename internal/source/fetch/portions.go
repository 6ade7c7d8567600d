package fetch

import (
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

const (
	// streams is how many requests fetch ahead.
	streams = 12
	// mostPortions bounds the commits of one edit.
	mostPortions = 256
)

// Portions hands out some files for several passes each, in sets that the cache can hold, so that each byte is
// fetched once. A set is being fetched while it is in use, and so is the next. Each but the last is then evicted.
// The first is spread over all the files, and has those that are on this machine.
func (t *Table) Portions(ctx context.Context, files catalog.Files) iter.Seq[catalog.Files] {
	return func(yield func(catalog.Files) bool) {
		if !slices.ContainsFunc(files, isRemote) {
			yield(files)
			return
		}
		_, used := measure(t.cache.dir)
		room := t.cache.limit(used) * 85 / 100 // eviction starts at nine tenths
		portions := split(files, room)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if len(portions) > 1 {
			room /= 2
		}
		next := t.fetchAhead(ctx, portions[0], room, nil)
		defer func() {
			cancel()
			<-next.done
		}()
		for i, portion := range portions {
			current, last := next, i == len(portions)-1
			if !last {
				next = t.fetchAhead(ctx, portions[i+1], room, current)
			}
			if !yield(portion) || last {
				return
			}
			current.evict()
		}
	}
}

func isRemote(f catalog.File) bool { return catalog.IsURL(f.Path) }

// split cuts files into portions of which two fit in some room, unless all do, or too little would.
func split(files catalog.Files, room int64) []catalog.Files {
	total := files.Bytes()
	if total <= room || total > room/2*mostPortions {
		return []catalog.Files{files}
	}
	size := room / 2
	portions := make([]catalog.Files, 2)
	var seen, first, filled int64
	for _, f := range files {
		seen += f.Bytes
		// The first portion has its share of each stretch of the files.
		due := float64(first)/float64(size) < float64(seen)/float64(total)
		if !isRemote(f) || due && (first == 0 || first+f.Bytes <= size) {
			portions[0], first = append(portions[0], f), first+f.Bytes
			continue
		}
		if filled > 0 && filled+f.Bytes > size {
			portions, filled = append(portions, nil), 0
		}
		portions[len(portions)-1], filled = append(portions[len(portions)-1], f), filled+f.Bytes
	}
	return slices.DeleteFunc(portions, func(p catalog.Files) bool { return p == nil })
}

// An advance is the fetching of a portion ahead of its use.
type advance struct {
	done chan struct{}
	// had lists the extents that each object had before, such as its footer.
	had map[*remote][]*extent
}

// fetchAhead starts on some files once an earlier advance is done, if they fit in some room.
// A failure only ends it. The reader that needs those bytes tries again, and reports its own.
func (t *Table) fetchAhead(ctx context.Context, files catalog.Files, room int64, earlier *advance) *advance {
	a := &advance{done: make(chan struct{}), had: map[*remote][]*extent{}}
	var objects []*remote
	for _, f := range files {
		if isRemote(f) {
			r := t.remote(InfoOf(f))
			objects, a.had[r], room = append(objects, r), r.settled(), room-f.Bytes
		}
	}
	if room < 0 {
		objects = nil
	}
	go func() {
		defer close(a.done)
		if earlier != nil {
			<-earlier.done
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(streams)
		for _, r := range objects {
			for offset := int64(0); offset < r.info.Size && ctx.Err() == nil; {
				e, own := r.claim(offset, r.info.Size)
				if own {
					group.Go(func() error { return r.fetch(ctx, e, func([]byte) {}) })
				}
				offset = e.to
			}
		}
		_ = group.Wait()
	}()
	return a
}

// evict removes what has been fetched of the portion. By their times, the next one's extents would go first.
func (a *advance) evict() {
	<-a.done
	for r, had := range a.had {
		for _, e := range r.settled() {
			if !slices.Contains(had, e) {
				r.drop(e)
			}
		}
	}
}
