package shell

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// frameTime is the wait before each frame. A quicker statement draws none.
const frameTime = 50 * time.Millisecond

// watch runs a statement, and shows its answer so far until it ends.
func (s *shell) watch(ctx context.Context, text string) (answer *ballpark.Answer, err error) {
	var latest atomic.Pointer[ballpark.Answer]
	options := []ballpark.QueryOption{ballpark.OnInterim(latest.Store)}
	if s.verify {
		options = append(options, ballpark.Verify())
	}
	start, done := time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		answer, err = s.session.Query(ctx, text, options...)
	}()

	var screen stage
	defer screen.clear()
	for ticks := time.Tick(frameTime); ; {
		select {
		case <-done:
			return answer, err
		case <-ticks:
			width, height := screenSize()
			screen.draw(frame(latest.Load(), time.Since(start), width, height))
		}
	}
}

// frame pictures an answer so far, which may be nil, to fit a screen.
func frame(answer *ballpark.Answer, elapsed time.Duration, width, height int) []string {
	clock := fmt.Sprintf("%.1f s", elapsed.Seconds())
	if answer == nil {
		return []string{clock + "  Ctrl-C stops"}
	}
	const otherLines = 7 // the heading, its rule, three of status, and the entry and a spare
	var text strings.Builder
	lost, _ := render.Fit(&text, answer, width-1, max(1, min(shownRows, height-otherLines))) // a Builder cannot fail
	if lost != "" {
		fmt.Fprintln(&text, "…", lost)
	}
	if settling := render.Settling(answer); settling != "" {
		fmt.Fprint(&text, settling, "; ")
	}
	fmt.Fprintf(&text, "read %s\n%s  Ctrl-C keeps this answer", render.Read(answer.Stats), clock)
	return strings.Split(text.String(), "\n")
}
