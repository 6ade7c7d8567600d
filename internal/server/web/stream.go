package web

import (
	"io"
	"net/http"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

const eventStream = "text/event-stream"

// A stream is a response that is sent as it is made: one answer, or server-sent events.
// Until it has begun, a failure can still have its own status.
type stream struct {
	w      http.ResponseWriter
	events bool
	begun  bool
	// open says that the rows of an answer are under way.
	open bool
}

// write sends a line, or with more set a piece of one.
func (s *stream) write(more bool, body func(io.Writer) error) error {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", "application/json")
		if s.events {
			s.w.Header().Set("Content-Type", eventStream)
		}
		s.w.Header().Set("X-Accel-Buffering", "no") // for a proxy
	}
	out := Patient(s.w)
	if s.events && !s.open {
		_, _ = io.WriteString(out, "data: ") // a failure shows again in the next write
	}
	s.open = more
	if err := body(out); err != nil || more || !s.events {
		return err
	}
	_, _ = io.WriteString(out, "\n")
	return http.NewResponseController(s.w).Flush()
}

// answer sends an answer, or the next part of one.
func (s *stream) answer(part *ballpark.Answer) error {
	return s.write(part.More, func(w io.Writer) error { return render.JSON(w, part) })
}

// fail ends the response with an error.
func (s *stream) fail(err error) {
	if !s.begun {
		Fail(s.w, err)
		return
	}
	inRows := s.open
	_ = s.write(false, func(w io.Writer) error { return render.JSONFailure(w, ErrorOf(err), inRows) })
	if !s.events {
		// The status has said that all is well. Cutting the response short keeps a client
		// that looks no further from taking some of the rows for all of them.
		_ = http.NewResponseController(s.w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// Events gives a function that sends each value as a server-sent event. If that
// fails, the request's context ends.
func Events(w http.ResponseWriter) (send func(event any)) {
	s := &stream{w: w, events: true}
	return func(event any) {
		_ = s.write(false, func(w io.Writer) error { return render.JSONLine(w, event) })
	}
}
