package ballpark

import (
	"bytes"
	"encoding/json"
	"io"
	"time"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// MarshalJSON keeps every digit of a number, writes dates and times as ISO 8601
// strings, and writes NaN and the infinities as strings too.
func (a *Answer) MarshalJSON() ([]byte, error) {
	whole := *a
	whole.Offset, whole.More = 0, false
	var text bytes.Buffer
	err := whole.WriteJSON(&text)
	return text.Bytes(), err
}

// WriteJSON writes the answer as MarshalJSON does. The parts of a stream, written
// in turn, make the JSON of the whole answer; one with More leaves the rows open.
func (a *Answer) WriteJSON(w io.Writer) error {
	out := &jsonWriter{to: w}
	if a.Offset == 0 {
		out.text(`{"columns":[`)
		out.members(orEmpty(a.Columns))
		out.text(`],"rows":[`)
	} else if len(a.Rows) > 0 {
		out.text(",")
	}
	out.rows(a.Columns, a.Rows)
	if a.More {
		return out.err
	}

	out.text(`],"bounds":[`)
	if a.Offset > 0 {
		exact, _ := json.Marshal(make([]*Bound, len(a.Columns)))
		out.text(string(exact))
		another := "," + string(exact)
		for i := 1; i < a.Offset+len(a.Rows) && out.err == nil; i++ {
			out.text(another)
		}
	} else {
		for i, batch := 0, 1+pieceBytes/(32*max(1, len(a.Columns))); i < len(a.Bounds); i += batch {
			out.comma(i)
			out.members(a.Bounds[i:min(i+batch, len(a.Bounds))])
		}
	}
	out.text("],")

	type plain Answer
	rest := struct {
		plain
		Columns any `json:"columns,omitempty"` // these hide the fields that are written
		Rows    any `json:"rows,omitempty"`
		Bounds  any `json:"bounds,omitempty"`
	}{plain: plain(*a)}
	rest.Ties, rest.Notes = orEmpty(a.Ties), orEmpty(a.Notes)
	out.members(rest)
	out.text("}")
	return out.err
}

// A jsonWriter keeps its first error, and then writes no more.
type jsonWriter struct {
	to  io.Writer
	err error
}

func (w *jsonWriter) text(text string) {
	if w.err == nil {
		_, w.err = io.WriteString(w.to, text)
	}
}

// comma goes before each item of a list but the first.
func (w *jsonWriter) comma(item int) {
	if item > 0 {
		w.text(",")
	}
}

// pieceBytes is about how much is encoded at once, and so is held while a slow reader takes it.
const pieceBytes = 64 << 10

// rows writes rows without the brackets around them all.
func (w *jsonWriter) rows(columns []Column, rows [][]any) {
	for from, to := 0, 0; from < len(rows) && w.err == nil; from = to {
		w.comma(from)
		for size := int64(0); to < len(rows); to++ {
			size += duck.Size(rows[to : to+1])
			if size > pieceBytes {
				break
			}
		}
		if to > from {
			w.members(jsonRows(columns, rows[from:to]))
		} else {
			w.longRow(columns, rows[from])
			to++
		}
	}
}

func (w *jsonWriter) longRow(columns []Column, row []any) {
	w.text("[")
	for c, value := range row {
		w.comma(c)
		text, isText := value.(string)
		if !isText {
			w.members([]any{jsonValue(columns[c], value)})
			continue
		}
		w.text(`"`)
		for text != "" {
			end := min(pieceBytes, len(text))
			for end < len(text) && !utf8.RuneStart(text[end]) {
				end++
			}
			w.members(text[:end])
			text = text[end:]
		}
		w.text(`"`)
	}
	w.text("]")
}

// members writes an array or an object without its brackets, or a string without its quotes.
func (w *jsonWriter) members(value any) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // a caller's encoder decides
	if w.err == nil {
		w.err = encoder.Encode(value)
	}
	if w.err == nil {
		_, w.err = w.to.Write(text.Bytes()[1 : text.Len()-len("]\n")])
	}
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func jsonRows(columns []Column, rows [][]any) [][]any {
	out := make([][]any, len(rows))
	for r, row := range rows {
		for c, value := range row {
			out[r] = append(out[r], jsonValue(columns[c], value))
		}
	}
	return out
}

func jsonValue(column Column, value any) any {
	switch v := value.(type) {
	case Decimal:
		return json.Number(v)
	case JSON:
		if json.Valid([]byte(v)) { // DuckDB writes a nested NaN bare
			return json.RawMessage(v)
		}
	case time.Time:
		return column.Text(v)
	case float32, float64:
		if x, _ := Float(v); finite(x) == nil {
			return column.Text(v)
		}
	}
	return value
}
