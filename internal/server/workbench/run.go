package workbench

import (
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A run sends its id, any interim views, and then its last view or an error.
// A view with no columns comes with the state of the page's session.
type event struct {
	ID      string       `json:"id,omitempty"`
	View    *view        `json:"view,omitempty"`
	Error   *placedError `json:"error,omitempty"`
	Session string       `json:"session,omitempty"`
}

// A placedError has the part of its statement that is at fault, if any is.
type placedError struct {
	*ballpark.Error
	Place *span `json:"place,omitempty"`
}

type runRequest struct {
	carried
	SQL string
	// Check, in place of SQL, names an earlier run whose answer is to be compared with the exact one.
	Check string
	// Map has the borders for a PRESERVE NEIGHBORS.
	Map string
}

// prepare gives what a request asks to run, and how.
func (b *workbench) prepare(request runRequest) (asked question, options []ballpark.QueryOption, err error) {
	asked = question{request.SQL, request.Session}
	if request.Check != "" {
		earlier, err := b.runs.find(request.Check)
		if err != nil {
			return asked, nil, err
		}
		asked, options = earlier.question, append(options, ballpark.VerifyAnswer(earlier.answer))
	}
	regions, err := b.findMap(request.Map)
	if tokens := syntax.Phrase(syntax.Tokens(asked.sql)); regions != nil && (tokens.Has("neighbors") || tokens.Has("neighbours")) {
		options = append(options, ballpark.WithNeighbors(regions.Neighbors()))
	}
	return asked, options, err
}

func (b *workbench) run(w http.ResponseWriter, r *http.Request) {
	var request runRequest
	var asked question
	var options []ballpark.QueryOption
	var session *ballpark.Session
	err := web.Decode(w, r, &request)
	if err == nil {
		asked, options, err = b.prepare(request)
	}
	if err == nil {
		session, err = b.Session(asked.session)
	}
	if err != nil {
		web.Fail(w, err)
		return
	}
	id, send := rand.Text(), web.Events(w)
	ctx, finish := b.runs.start(r.Context(), id)
	defer finish()
	send(event{ID: id})

	show := func(answer *ballpark.Answer) error {
		hold := b.Gate.Hold()
		defer hold.Release()
		// While it is sent, a view is held as rows, as their text, and as JSON.
		if err := hold.Set(3 * duck.Footprint(head(answer))); err != nil {
			return err
		}
		b.runs.keep(id, asked, answer)
		shown := event{View: newView(asked.sql, answer)}
		if len(answer.Columns) == 0 {
			shown.Session = session.State()
		}
		send(shown)
		return nil
	}
	// An interim answer that does not fit is passed over.
	options = append(options, ballpark.OnInterim(func(answer *ballpark.Answer) { _ = show(answer) }))
	answer, err := b.Query(ctx, service.HTTP, session, asked.sql, options...)
	if answer != nil {
		err = show(answer)
	}
	if failure, failed := errors.AsType[*ballpark.Error](err); failed {
		send(event{Error: &placedError{failure, placeOf(failure, asked.sql)}})
	}
}

// stop ends a run, which then sends its answer so far.
func (b *workbench) stop(w http.ResponseWriter, r *http.Request) {
	b.runs.stop(r.PathValue("id"))
	w.WriteHeader(http.StatusNoContent)
}
