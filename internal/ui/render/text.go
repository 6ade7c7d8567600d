package render

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// Printable spells out the characters that would move a terminal's cursor.
func Printable(text string) string {
	hidden := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if hidden(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// PrintableLines is Printable for text whose line breaks are meant.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Widest gives the most terminal columns that any of the cells takes.
func Widest(cells []string) (width int) {
	for _, cell := range cells {
		width = max(width, displaywidth.String(cell))
	}
	return width
}

// Pad fills text out to a width in terminal columns, aligned left or right.
func Pad(text string, width int, right bool) string {
	gap := strings.Repeat(" ", max(0, width-displaywidth.String(text)))
	if right {
		return gap + text
	}
	return text + gap
}

// Wrap breaks text at spaces into lines that fit. A word that is too long stays whole.
func Wrap(text string, fits func(line string) bool) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && fits(lines[last]+" "+word) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
