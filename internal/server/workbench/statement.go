package workbench

import (
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/ui/complete"
)

// A span is part of some text. It counts UTF-16 units, as the page does.
type span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// spanOf converts some bytes of a text.
func spanOf(text string, start, end int) span {
	from := len(utf16.Encode([]rune(text[:start])))
	return span{from, from + len(utf16.Encode([]rune(text[start:end])))}
}

// byteAt converts back. A place past the end is the end.
func byteAt(text string, units int) int {
	for at, r := range text {
		if units <= 0 {
			return at
		}
		units -= utf16.RuneLen(r)
	}
	return len(text)
}

// An editor is the page's text and its selection.
type editor struct {
	carried
	Text string
	span
}

// statement gives the bytes of what is to run: the selection, or else the statement at the cursor.
func (e editor) statement() (start, end int) {
	start = byteAt(e.Text, e.From)
	end = max(start, byteAt(e.Text, e.To))
	if syntax.Blank(e.Text[start:end]) {
		start, end = syntax.StatementAt(e.Text, start)
	}
	start = end - len(strings.TrimLeftFunc(e.Text[start:end], unicode.IsSpace))
	return start, start + len(strings.TrimRightFunc(e.Text[start:end], unicode.IsSpace))
}

// An outline is what the page needs to know of that statement. page/types.d.ts has its twin.
type outline struct {
	SQL string `json:"sql"`
	span
	// Alone says that the text has no other statement.
	Alone   bool `json:"alone"`
	Explain bool `json:"explain"`
	// Controls has the value of each. It is nil for a statement that takes no clauses.
	Controls map[string]string `json:"controls"`
}

func (b *workbench) outline(w http.ResponseWriter, r *http.Request) {
	var e editor
	if err := web.Decode(w, r, &e); err != nil {
		web.Fail(w, err)
		return
	}
	start, end := e.statement()
	s := readStatement(e.Text[start:end])
	others := slices.ContainsFunc(syntax.Tokens(e.Text[:start]+"\n"+e.Text[end:]), func(t syntax.Token) bool { return !t.Is(";") })
	web.Respond(w, outline{s.text, spanOf(e.Text, start, end), !others, s.query.Starts("explain"), s.controls()})
}

// A change is an edit of the page's text.
type change struct {
	span
	Insert string `json:"insert"`
}

// rewrite gives the changes that set a control.
func (b *workbench) rewrite(w http.ResponseWriter, r *http.Request) {
	var request struct {
		editor
		Control, Value string
	}
	if err := web.Decode(w, r, &request); err != nil {
		web.Fail(w, err)
		return
	}
	start, end := request.statement()
	edits, err := readStatement(request.Text[start:end]).set(request.Control, request.Value)
	if err != nil {
		web.Fail(w, err)
		return
	}
	changes := []change{}
	for _, edit := range edits {
		changes = append(changes, change{spanOf(request.Text, start+edit.Start, start+edit.End), edit.Text})
	}
	web.Respond(w, changes)
}

func (b *workbench) complete(w http.ResponseWriter, r *http.Request) {
	var e editor
	session, err := b.decodeSession(w, r, &e, &e.Session)
	if err != nil {
		web.Fail(w, err)
		return
	}
	cursor := byteAt(e.Text, e.To)
	start, end := syntax.StatementAt(e.Text, cursor)
	if cursor < start || cursor > end { // a new statement is beginning
		start, end = cursor, cursor
	}
	tables, _ := b.DB.Tables() // without them, keywords still complete
	views, macros, _ := session.Definitions(r.Context())
	before, after := e.Text[start:cursor], e.Text[cursor:end]
	word, choices := complete.At(before, after, tables, slices.Concat(views, macros)...)
	web.Respond(w, struct {
		Word    string            `json:"word"`
		Rest    string            `json:"rest"`
		Choices []complete.Choice `json:"choices,omitempty"`
	}{word, complete.Rest(word, after), choices})
}

// placeOf gives the token of a statement that an error is at, or its last if the error is at the end. It is nil for an error with no place.
func placeOf(failure *ballpark.Error, sql string) *span {
	lines, tokens := strings.SplitAfter(sql, "\n"), syntax.Tokens(sql)
	if failure.Line == 0 || failure.Line > len(lines) || len(tokens) == 0 {
		return nil
	}
	line := []rune(lines[failure.Line-1])
	at := len(strings.Join(lines[:failure.Line-1], "")) + len(string(line[:min(len(line), failure.Column-1)]))
	var start, end int
	for _, t := range tokens {
		if start, end = t.Span(); end > at {
			break
		}
	}
	return new(spanOf(sql, start, end))
}
