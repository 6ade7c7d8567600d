package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// The terminal's control sequences.
const (
	hideCursor    = "\x1b[?25l"
	showCursor    = "\x1b[?25h"
	saveCursor    = "\x1b7"
	restoreCursor = "\x1b8"
	clearLine     = "\x1b[K"
	clearBelow    = "\x1b[J"
	cursorUp      = "\x1b[A"
	scrollDown    = "\x1bD" // a line down, scrolling at the bottom
	plainPaste    = "\x1b[?2004l"

	bold, faint, red = "1", "2", "31"
)

func styled(style, text string) string {
	if os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

func screenSize() (width, height int) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		return 80, 24
	}
	return width, height
}

// wrapped breaks text into lines as wide as the screen.
func wrapped(text string) []string {
	width, _ := screenSize()
	return render.Wrap(text, func(line string) bool { return displaywidth.String(line) < width })
}

func remark(text string) { fmt.Println(styled(faint, strings.Join(wrapped(text), "\n"))) }

// complain shows an error, if there is one. Its message may quote a table's data.
func complain(err error) {
	if errors.Is(err, context.Canceled) {
		remark("Stopped before there was an answer.")
	} else if err != nil {
		fmt.Println(styled(red, "error:"), render.PrintableLines(err.Error()))
	}
}

// A stage is the part of the screen, from the cursor down, that frames are drawn on.
// The cursor rests at its top, so keys that echo meanwhile leave nothing behind.
type stage struct{ used bool }

func (s *stage) draw(lines []string) {
	width, height := screenSize()
	lines = lines[:min(len(lines), max(1, height-1))]
	frame := hideCursor
	if s.used {
		frame += restoreCursor
	}
	for _, line := range lines {
		frame += "\r" + displaywidth.TruncateString(line, width-1, "…") + clearLine + "\n"
	}
	fmt.Print(frame, clearBelow, strings.Repeat(cursorUp, len(lines)), saveCursor)
	s.used = true
}

func (s *stage) clear() {
	if s.used {
		fmt.Print(restoreCursor, clearBelow, showCursor)
	}
}
