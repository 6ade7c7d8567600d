package shell

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/complete"
)

const prompt = "ballpark> "

// choiceLines is the most lines of completions listed.
const choiceLines = 4

func (s *shell) newEditor(ctx context.Context) *readline.Shell {
	editor := readline.NewShell(inputrc.WithApp("ballpark"))
	editor.Prompt.Primary(func() string { return makeRoom(string(*editor.Line())) + styled(bold, prompt) })
	editor.AcceptMultiline = func(entry []rune) bool { return isCommand(string(entry)) || !ballpark.Unfinished(string(entry)) }
	if s.History != "" {
		// The editor makes a new file private, but this one may have been made in another way.
		if info, err := os.Stat(s.History); err == nil && info.Mode().IsRegular() {
			complain(os.Chmod(s.History, info.Mode()&^0o077))
		}
		editor.History.AddFromFile("history", s.History)
	}
	editor.Keymap.Register(map[string]func(){"complete": func() { s.complete(ctx, editor) }})
	for name, on := range map[string]bool{
		"enable-bracketed-paste": true,
		"convert-meta":           false, "input-meta": true, "output-meta": true, // text may be in any script
		"cursor-position-probe": false, // it drops the keys that arrive with the terminal's reply
	} {
		_ = editor.Config.Set(name, on) // the library's own settings cannot fail
	}
	for action, keys := range map[string][]string{"up-line-or-history": {`\M-[A`, `\M-OA`}, "down-line-or-history": {`\M-[B`, `\M-OB`}} {
		for _, key := range keys {
			_ = editor.Config.Bind("emacs", inputrc.Unescape(key), action, false)
		}
	}
	return editor
}

// makeRoom scrolls the screen until an entry and one more line fit below the
// cursor. The editor needs that, and without its probe cannot tell.
func makeRoom(entry string) string {
	width, height := screenSize()
	rows := 0
	for line := range strings.SplitSeq(entry, "\n") {
		rows += 1 + displaywidth.String(prompt+line)/width
	}
	rows = min(rows, height-1)
	return strings.Repeat(scrollDown, rows) + strings.Repeat(cursorUp, rows)
}

// complete extends the word at the cursor as far as is certain, and lists the choices that remain.
func (s *shell) complete(ctx context.Context, editor *readline.Shell) {
	line, cursor := editor.Line(), editor.Cursor()
	tables, _ := s.db.Tables() // without them, keywords still complete
	views, macros, _ := s.session.Definitions(ctx)
	at := cursor.Pos()
	word, choices := complete.At(string((*line)[:at]), string((*line)[at:]), tables, slices.Concat(views, macros)...)
	if common, typed := []rune(complete.Common(choices)), utf8.RuneCountInString(word); len(common) > typed || len(choices) == 1 {
		rest := 0
		if len(choices) == 1 {
			rest = utf8.RuneCountInString(complete.Rest(word, string((*line)[at:])))
		}
		line.Cut(at-typed, at+rest)
		cursor.Set(at - typed)
		cursor.InsertAt(common...)
	}
	if len(choices) < 2 {
		return
	}
	texts := make([]string, len(choices))
	for i, choice := range choices {
		texts[i] = choice.Text
	}
	lines := wrapped(strings.Join(texts, ", "))
	if len(lines) > choiceLines {
		lines = append(lines[:choiceLines-1], "…")
	}
	editor.Hint.SetTemporary(styled(faint, strings.Join(lines, "\r\n")))
}
