package render

import (
	"bufio"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark"
)

// CSV writes the columns of the exact query, with every digit and no bounds.
// NULL is an empty field, and the empty string a quoted one, which encoding/csv cannot write.
func CSV(w io.Writer, answer *ballpark.Answer) error {
	if len(answer.Columns) == 0 {
		return nil
	}
	out := bufio.NewWriter(w)
	var line []byte
	write := func(values []any) {
		line = line[:0]
		for c, value := range values {
			line = append(append(line, field(answer.Columns[c], value)...), ',')
		}
		line[len(line)-1] = '\n'
		_, _ = out.Write(line) // Flush reports the error
	}
	if answer.Offset == 0 {
		header := make([]any, len(answer.Columns))
		for c, column := range answer.Columns {
			header[c] = column.Name
		}
		write(header)
	}
	for _, row := range answer.Rows {
		write(row)
	}
	return out.Flush()
}

func field(column ballpark.Column, value any) string {
	text := column.Text(value)
	if _, isText := value.(string); isText {
		text = inert(text)
	}
	// Some spreadsheets also split at semicolons and tabs.
	if value == "" || strings.ContainsAny(text, "\",;\t\r\n") || strings.TrimSpace(text) != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// inert keeps a spreadsheet from running text as a formula. It may pass over
// leading spaces, and take a full-width sign for a plain one.
func inert(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	}))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + text
	}
	return text
}
