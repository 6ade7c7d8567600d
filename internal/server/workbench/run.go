package workbench

import (
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
)

// A run sends its id, any interim views, and then its last view or an error.
// A view with no columns comes with the state of the page's session.
type event struct {
	ID      string          `json:"id,omitempty"`
	View    *view           `json:"view,omitempty"`
	Error   *ballpark.Error `json:"error,omitempty"`
	Session string          `json:"session,omitempty"`
}

func (b *workbench) run(w http.ResponseWriter, r *http.Request) {
	var request struct {
		SQL     string `json:"sql"`
		Verify  bool   `json:"verify"`
		Session string `json:"session"`
	}
	session, err := b.decodeSession(w, r, &request, &request.Session)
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
		b.runs.keep(id, answer)
		shown := event{View: newView(answer)}
		if len(answer.Columns) == 0 {
			shown.Session = session.State()
		}
		send(shown)
		return nil
	}
	// An interim answer that does not fit is passed over.
	option := ballpark.OnInterim(func(answer *ballpark.Answer) { _ = show(answer) })
	if request.Verify { // the page shows the estimate already
		option = ballpark.Verify()
	}
	answer, err := b.Query(ctx, service.HTTP, session, request.SQL, option)
	if answer != nil && (err == nil || !request.Verify) {
		err = show(answer)
	}
	if failure, failed := errors.AsType[*ballpark.Error](err); failed {
		send(event{Error: failure})
	}
}

// stop ends a run, which then sends its answer so far.
func (b *workbench) stop(w http.ResponseWriter, r *http.Request) {
	b.runs.stop(r.PathValue("id"))
	w.WriteHeader(http.StatusNoContent)
}
