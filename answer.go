package ballpark

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// An Answer is the result of a statement. With probability at least Confidence,
// everything that it says holds at once.
type Answer struct {
	// Columns are those of the exact query. A SET has none.
	Columns []Column `json:"columns"`
	// Rows hold nil, bool, int64, Decimal, float32, float64, string, time.Time,
	// Eternity or JSON. A type with no Go form, such as UUID, arrives as a string.
	Rows [][]any `json:"rows"`
	// Batch may stand in for Rows and Bounds, under the option AsArrow.
	Batch arrow.RecordBatch `json:"-"`
	// Bounds parallels Rows, with nil for a value that is exact.
	Bounds [][]*Bound `json:"bounds"`
	// Exact says that nothing in the answer is an estimate.
	Exact bool `json:"exact"`
	// Met says that the error and the order asked for were reached.
	Met bool `json:"met"`
	// Complete says that no group is missing. When it is false, a note bounds the
	// size of what may be.
	Complete bool `json:"complete"`
	// LargestMissing is the most rows that a missing group may have.
	LargestMissing float64 `json:"-"`
	// Final is false in an interim answer.
	Final      bool    `json:"final"`
	Confidence float64 `json:"confidence"`
	// Settled says, for each row, that the goals need nothing more of it. It is set
	// for estimates, and with PRESERVE.
	Settled []bool `json:"settled,omitempty"`
	// Ties lists the pairs of rows whose order was asked for and is not promised:
	// equal, within the resolution, or cut short. A second number of len(Rows)
	// stands for a group that LIMIT leaves out.
	Ties  [][2]int `json:"ties"`
	Notes []Note   `json:"notes"`
	Stats Stats    `json:"stats"`
	// Verification is set by the Verify option.
	Verification *Verification `json:"verification,omitempty"`
	// Promise says in words what was asked and reached, such as "every value is
	// within 2%". It is blank if that is nothing beyond the bounds.
	Promise string `json:"promise,omitempty"`
	// Session is set by a server, after a statement with no columns. It is the State for the client to send with its next.
	Session string `json:"session,omitempty"`
	// Measures lists the columns computed from aggregates, where that is known.
	// The others are keys or constants.
	Measures []int `json:"-"`
	// Profile is what an EXPLAIN predicts, if it predicts anything.
	Profile []Prediction `json:"-"`
	// In a part of a Stream, Offset counts the rows of the parts before it, and
	// More says that it is not the last.
	Offset int  `json:"-"`
	More   bool `json:"-"`

	origin origin
}

type (
	// A Decimal is an exact number that is not an int64, as its digits.
	Decimal = duck.Decimal
	// JSON is a list, struct or map, as JSON text.
	JSON = duck.JSON
	// An Eternity is the date or timestamp "infinity" or "-infinity".
	Eternity = duck.Eternity
)

// Float gives a numeric value of a row as a float64.
func Float(value any) (x float64, numeric bool) { return duck.ToFloat(value) }

// A Column is a name and a SQL type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func publicColumns(columns []duck.Column) []Column {
	list := make([]Column, len(columns))
	for i, column := range columns {
		list[i] = Column{column.Name, string(column.Type)}
	}
	return list
}

// Numeric reports whether the column holds numbers.
func (c Column) Numeric() bool { return duck.Type(c.Type).Numeric() }

// Text writes one of the column's values in full. Dates and times are ISO 8601,
// and NULL is blank.
func (c Column) Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float32:
		return floatText(float64(v), 32)
	case float64:
		return floatText(v, 64)
	case time.Time:
		switch duck.Type(c.Type) {
		case duck.Date:
			return v.Format(time.DateOnly)
		case duck.TimestampTZ:
			return v.Format(time.RFC3339Nano)
		default:
			return v.Format("2006-01-02T15:04:05.999999999")
		}
	default:
		return fmt.Sprint(v)
	}
}

func floatText(x float64, bits int) string {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-6 && size < 1e21:
		return strconv.FormatFloat(x, 'f', -1, bits)
	default:
		return strconv.FormatFloat(x, 'g', -1, bits)
	}
}

// A Bound is an interval that holds the true value. An unbounded side is infinite.
type Bound struct{ Lo, Hi float64 }

// MarshalJSON writes a pair, with null for an unbounded side.
func (b Bound) MarshalJSON() ([]byte, error) {
	return json.Marshal([2]*float64{finite(b.Lo), finite(b.Hi)})
}

func finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// The codes of notes.
const (
	NoteExact         = "exact"          // why a query that allowed an estimate ran exactly
	NoteDeadline      = "deadline"       // time ran out before the error was reached
	NoteCancelled     = "cancelled"      // the query was stopped early
	NoteMissingGroups = "missing_groups" // how large a group that is left out can be
	NoteUnsureRows    = "unsure_rows"    // HAVING or LIMIT is not settled for some groups
	NoteLearned       = "learned"        // a one-time exact pass was taken
	NoteTies          = "ties"           // some of the order asked for is not promised
	NoteUpkeep        = "upkeep"         // what else a change to the samples did
	NoteFile          = "file"           // a file in FROM was read as its table, or has none
	NoteUncounted     = "uncounted"      // a SUMMARIZE has only bounds on some distinct counts
	NoteChangedFiles  = "changed_files"  // files differ from when the table was added
)

// A Note is something that a reader of an answer should know.
type Note struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

func (a *Answer) notef(code, format string, args ...any) {
	a.Notes = append(a.Notes, Note{code, fmt.Sprintf(format, args...)})
}

// Stats says what an answer cost.
type Stats struct {
	// RowsRead counts every row scanned. An exact pass counts as the whole table.
	RowsRead  int64 `json:"rows_read"`
	RowsTotal int64 `json:"rows_total"`
	Looks     int   `json:"looks"`
	// Sample names what the answer was drawn from: some samples, "census", "summary" or "column cache", joined by "and" if several.
	// It is blank after a run on the files.
	Sample string `json:"sample"`
	// BytesFetched counts those that came from object storage, for the tables that the statement names, while it ran.
	BytesFetched int64 `json:"bytes_fetched,omitempty"`
	// Elapsed runs from the statement's text to its answer.
	Elapsed time.Duration `json:"-"`
}

// MarshalJSON writes Elapsed as elapsed_ms.
func (s Stats) MarshalJSON() ([]byte, error) {
	type plain Stats
	return json.Marshal(struct {
		plain
		Elapsed float64 `json:"elapsed_ms"`
	}{plain(s), float64(s.Elapsed.Microseconds()) / 1000})
}

// exactAnswer wraps rows that are all exact.
func exactAnswer(columns []Column, rows [][]any) *Answer {
	a := &Answer{Columns: columns, Rows: rows, Bounds: make([][]*Bound, len(rows)), Exact: true, Met: true, Complete: true, Final: true, Confidence: 1}
	none := make([]*Bound, len(columns))
	for i := range a.Bounds {
		a.Bounds[i] = none
	}
	return a
}
