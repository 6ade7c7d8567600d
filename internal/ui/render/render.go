// Package render writes answers for people and for programs.
package render

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/ballpark-sql/ballpark"
)

// A Format writes one answer, or the next part of one.
type Format func(io.Writer, *ballpark.Answer) error

// Formats has every format by name.
var Formats = map[string]Format{"table": Table, "csv": CSV, "json": JSON, "markdown": Markdown}

// JSON writes an answer on one line.
func JSON(w io.Writer, answer *ballpark.Answer) error {
	out := bufio.NewWriter(w)
	err := answer.WriteJSON(out)
	if !answer.More {
		_ = out.WriteByte('\n') // Flush reports the error
	}
	return cmp.Or(err, out.Flush())
}

// JSONFailure writes a statement's error on one line. If parts of its answer have
// begun that line, it ends their rows and adds the error to them.
func JSONFailure(w io.Writer, failure error, begun bool) error {
	var line bytes.Buffer
	if err := JSONLine(&line, map[string]error{"error": failure}); err != nil {
		return err
	}
	text := line.String()
	if begun {
		text = "]," + text[1:]
	}
	_, err := io.WriteString(w, text)
	return err
}

// JSONLine writes any value as JSON on one line.
func JSONLine(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
