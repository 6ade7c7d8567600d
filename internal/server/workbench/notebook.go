package workbench

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A script is a cell or a call of the Python client's. Its answer is that of its last statement, which alone takes the parameters.
type script struct {
	// ID names the run, for a stop or a chart. The client chooses it, and so has it before any reply.
	ID      string `json:"id"`
	SQL     string `json:"sql"`
	Params  []any  `json:"params"`
	Session string `json:"session"`
	// Watch asks for pictures of the answer so far.
	Watch bool `json:"watch"`
}

// A frame is a line of JSON in the response to a script. The last has Session.
type frame struct {
	// Arrow counts the bytes that follow the line: an Arrow stream with the next rows, their bounds and the promise.
	Arrow   int      `json:"arrow,omitempty"`
	Picture *picture `json:"picture,omitempty"`
	Error   *fault   `json:"error,omitempty"`
	Session string   `json:"session,omitempty"`
}

// A fault is an error, and its Text with the line at fault.
type fault struct {
	*ballpark.Error
	Text string `json:"text"`
}

const (
	maxIDBytes = 64
	// frameTime is the wait before each picture of an answer so far. A quicker statement sends none.
	frameTime = 100 * time.Millisecond
)

// A reply sends the frames of one script. It is safe for concurrent use.
type reply struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

// send fails when the client has gone, which also ends the request's context.
func (r *reply) send(f frame, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	out := web.Patient(r.w)
	f.Arrow = len(data)
	if render.JSONLine(out, f) == nil && f.Picture != nil && f.Session == "" {
		_ = http.NewResponseController(r.w).Flush()
	}
	_, _ = out.Write(data)
}

// watch sends the latest answer that it is shown, from time to time, until stop is called.
func (r *reply) watch() (show ballpark.QueryOption, stop func()) {
	var latest atomic.Pointer[ballpark.Answer]
	var ticking sync.WaitGroup
	done := make(chan struct{})
	ticking.Go(func() {
		for ticks := time.Tick(frameTime); ; {
			select {
			case <-done:
				return
			case <-ticks:
				if answer := latest.Swap(nil); answer != nil {
					r.send(frame{Picture: newPicture(answer, answer)}, nil)
				}
			}
		}
	})
	return ballpark.OnInterim(latest.Store), func() { close(done); ticking.Wait() }
}

func (b *workbench) runScript(w http.ResponseWriter, r *http.Request) {
	var c script
	session, err := b.decodeSession(w, r, &c, &c.Session)
	if err == nil && (c.ID == "" || len(c.ID) > maxIDBytes) {
		err = errors.New("a run needs an id of up to 64 bytes")
	}
	if err != nil {
		web.Fail(w, err)
		return
	}
	ctx, finish := b.runs.start(r.Context(), c.ID)
	defer finish()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for a proxy
	out := &reply{w: w}

	var last frame
	sql, err := b.runAllButLast(ctx, session, c.SQL)
	if err == nil {
		last.Picture, err = b.runLast(ctx, session, sql, c, out)
	}
	if err != nil {
		last.Error = &fault{web.ErrorOf(err), err.Error()}
	}
	last.Session = session.State()
	out.send(last, nil)
}

// runAllButLast runs the statements of a script for their effects, and gives the last.
func (b *workbench) runAllButLast(ctx context.Context, session *ballpark.Session, script string) (last string, _ error) {
	for text, err := range ballpark.Statements(strings.NewReader(script)) {
		if err == nil && last != "" {
			_, err = b.Query(ctx, service.HTTP, session, last)
		}
		if err != nil {
			return "", err
		}
		last = text
	}
	return last, nil
}

// runLast sends a statement's rows, and gives its picture. If it is stopped, the answer so far is its answer.
func (b *workbench) runLast(ctx context.Context, session *ballpark.Session, sql string, c script, out *reply) (*picture, error) {
	options := []ballpark.QueryOption{ballpark.Params(c.Params...), ballpark.AsArrow()}
	if c.Watch {
		show, stop := out.watch()
		defer stop()
		options = append(options, show)
	}
	var first, last *ballpark.Answer
	var data bytes.Buffer
	for part, err := range b.Stream(ctx, service.HTTP, session, sql, options...) {
		if part == nil {
			return nil, err
		}
		if first == nil {
			first = part.Unbatched(pictureRows)
		}
		last = part
		data.Reset()
		if err := writeAlone(context.WithoutCancel(ctx), &data, session, part); err != nil {
			return nil, err
		}
		out.send(frame{}, data.Bytes())
	}
	if last.Offset == 0 && len(last.Columns) > 0 {
		b.runs.keep(c.ID, question{sql, session.State()}, last)
	}
	return newPicture(first, last), nil
}

// writeAlone writes a part as an Arrow stream of its own, so that the last can have the notes.
func writeAlone(ctx context.Context, out io.Writer, session *ballpark.Session, part *ballpark.Answer) error {
	alone := *part
	alone.More = false
	return (&export.Writer{Session: session, Format: export.Arrow, Bounds: true}).Write(ctx, out, &alone)
}
