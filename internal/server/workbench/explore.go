package workbench

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/ui/explore"
)

// explorers is how many queries one request runs at once.
const explorers = 3

// A facetEvent is news of one facet, by its number in the request. page/types.d.ts has its twin.
type facetEvent struct {
	Index int             `json:"index"`
	Facet *explore.Facet  `json:"facet,omitempty"`
	Tally *explore.Tally  `json:"tally,omitempty"`
	Error *ballpark.Error `json:"error,omitempty"`
}

// asking runs queries in copies of a session, so that several may at once.
func (b *workbench) asking(session *ballpark.Session) explore.Ask {
	return func(ctx context.Context, sql string, options ...ballpark.QueryOption) (*ballpark.Answer, error) {
		return b.Query(ctx, service.HTTP, session.Copy(), sql, append(options, ballpark.Fleeting())...)
	}
}

// eachFacet works on some facets, a few at once, and writes their news. A failure is only that facet's.
func eachFacet(ctx context.Context, write func(event any), indexes []int, work func(i int, send func(facetEvent)) error) {
	var sending sync.Mutex
	var all errgroup.Group
	all.SetLimit(explorers)
	for _, i := range indexes {
		send := func(e facetEvent) {
			sending.Lock()
			defer sending.Unlock()
			e.Index = i
			write(e)
		}
		all.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err := work(i, send); err != nil {
				send(facetEvent{Error: web.ErrorOf(err)})
			}
			return nil
		})
	}
	_ = all.Wait() // it fails when the client has gone
}

// openBoard starts the exploring of a table or a view.
func (b *workbench) openBoard(w http.ResponseWriter, r *http.Request) {
	var request struct {
		carried
		Table string
	}
	var board explore.Board
	session, err := b.decodeSession(w, r, &request, &request.Session)
	if err == nil {
		board, err = explore.Open(r.Context(), b.asking(session), request.Table)
	}
	if err != nil {
		web.Fail(w, err)
		return
	}
	web.Respond(w, board)
}

// survey sends the facets of some columns.
func (b *workbench) survey(w http.ResponseWriter, r *http.Request) {
	var request struct {
		carried
		Table   string
		Columns []ballpark.Column
	}
	session, err := b.decodeSession(w, r, &request, &request.Session)
	if err != nil {
		web.Fail(w, err)
		return
	}
	indexes := make([]int, len(request.Columns))
	for i := range indexes {
		indexes[i] = i
	}
	eachFacet(r.Context(), web.Events(w), indexes, func(i int, send func(facetEvent)) error {
		facet, err := explore.Survey(r.Context(), b.asking(session), request.Table, request.Columns[i])
		if err == nil {
			send(facetEvent{Facet: &facet})
		}
		return err
	})
}

// tally sends the counts of the facets that are wanted: a brief glance at each, or with Sharp set all that follow.
func (b *workbench) tally(w http.ResponseWriter, r *http.Request) {
	var request struct {
		carried
		explore.Board
		Wanted []int
		Sharp  bool
	}
	session, err := b.decodeSession(w, r, &request, &request.Session)
	if err == nil {
		err = request.Check()
	}
	if err == nil && slices.ContainsFunc(request.Wanted, func(i int) bool { return i < 0 || i >= len(request.Facets) }) {
		err = errors.New("there is no such chart")
	}
	if err != nil {
		web.Fail(w, err)
		return
	}
	ctx, ask, write := r.Context(), b.asking(session), web.Events(w)
	glance := explore.Brief
	if request.Sharp {
		glance = explore.Long
	}
	done := make([]bool, len(request.Facets))
	eachFacet(ctx, write, request.Wanted, func(i int, send func(facetEvent)) error {
		tally, err := request.Glance(ctx, ask, i, glance)
		if tally != nil {
			send(facetEvent{Tally: tally})
		}
		done[i] = err != nil || tally != nil && tally.Done
		return err
	})
	if !request.Sharp {
		return
	}
	// Only now may a chart take an exact pass, which would keep the others waiting.
	eachFacet(ctx, write, slices.DeleteFunc(request.Wanted, func(i int) bool { return done[i] }), func(i int, send func(facetEvent)) error {
		return request.Sharpen(ctx, ask, i, func(tally *explore.Tally) { send(facetEvent{Tally: tally}) })
	})
}
