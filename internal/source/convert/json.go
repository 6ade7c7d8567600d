package convert

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// fromJSON converts a sequence or an array of JSON objects.
func (j *job) fromJSON(ctx context.Context) error {
	f := j.source
	err := j.source.read(ctx, func(text *bufio.Reader, marked bool) (err error) {
		if marked || f.encoding != nil { // DuckDB reads neither
			f, err = j.plainCopy(func(w io.Writer) error {
				_, err := text.WriteTo(w)
				return err
			})
		}
		return err
	})
	if err != nil {
		return err
	}
	t, err := j.jsonSheet(ctx, f)
	if err == nil {
		err = j.convert(ctx, t)
	}
	refusal := new(duck.Error)
	if !errors.As(err, &refusal) {
		return err
	}
	if _, fault := j.objectLine(ctx, math.MaxInt64); fault != nil {
		return fault
	}
	if refusal.Kind == "Binder" {
		return errors.New(`a record has the empty key "", or no record has any key`)
	}
	cause, _, _ := strings.Cut(refusal.Message, "\n") // the rest is about DuckDB's options
	return errors.New(cause)
}

// jsonSheet has DuckDB find the keys in the whole file. Whatever it could read
// wrongly (dates, wide integers, mixed values) is declared as text.
func (j *job) jsonSheet(ctx context.Context, f file) (*sheet, error) {
	// No text matches this format, so dates within lists and objects stay as written.
	const never = "'\x01%Y'"
	reader := "read_json(" + f.arguments() + ", records = true, "
	detect := "FROM " + reader + "sample_size = -1, dateformat = " + never + ", timestampformat = " + never
	found, err := j.engine.Describe(ctx, detect+")")
	if refusal := new(duck.Error); errors.As(err, &refusal) && refusal.Kind == "Binder" {
		// DuckDB takes records with many keys, or rare ones, for maps.
		found, err = j.engine.Describe(ctx, detect+", map_inference_threshold = -1, field_appearance_threshold = 0)")
	}
	if err != nil {
		return nil, err
	}

	if err := duck.CheckWidth(len(found)); err != nil {
		return nil, err
	}
	t := &sheet{line: j.objectLine}
	var declared, aliases []string
	for i, key := range found {
		c := &column{name: key.Name, sql: fmt.Sprintf("c%d", i), hasValues: key.Type != `"NULL"`}
		typ := duck.Varchar
		switch _, forced := j.forcedType(key.Name); {
		case key.Type == "JSON": // values of several kinds, such as numbers and "NA"
		case !forced && (key.Type.Nested() || key.Type == duck.Boolean || key.Type == duck.BigInt && len(j.Nulls) == 0):
			c.typed = true
			if typ, err = j.nestedType(ctx, reader, key); err != nil {
				return nil, err
			}
		case key.Type.Numeric():
			c.holds = numbers
		default:
			c.holds = texts
		}
		t.columns = append(t.columns, c)
		aliases = append(aliases, c.sql)
		declared = append(declared, duck.Text(key.Name)+": "+duck.Text(string(typ)))
	}
	t.from = reader + "columns = {" + strings.Join(declared, ", ") + "}) AS file(" + strings.Join(aliases, ", ") + ")"
	return t, nil
}

// nestedType is the type in which a key's values are kept as DuckDB has parsed them. It is JSON if
// a DOUBLE within them would round one of their integers.
func (j *job) nestedType(ctx context.Context, reader string, key duck.Column) (duck.Type, error) {
	typ := storable(key.Type)
	if !strings.Contains(string(typ), string(duck.Double)) {
		return typ, nil
	}
	long := func(json string) string {
		return "regexp_extract_all(" + json + `, '[:,\[](-?\d{16,})(\.0)?\b', 1)`
	}
	rows, err := j.engine.Rows(ctx, fmt.Sprintf(`
		SELECT 1 FROM %scolumns = {%s: 'JSON'}) AS file(v)
		WHERE CASE WHEN regexp_matches(v, '[:,\[]-?\d{16,}[,}\]]') THEN NOT list_has_all(%s, %s) END LIMIT 1`,
		reader, duck.Text(key.Name), long(fmt.Sprintf("to_json(TRY_CAST(v AS %s))", typ)), long("v")))
	if len(rows) > 0 {
		j.note("column %q stays JSON, since a DOUBLE would round the long integers in it", key.Name)
		return "JSON", nil
	}
	return typ, err
}

var (
	nullType    = memo.Regexp(`"NULL"([,)[])`)
	hugeIntType = memo.Regexp(`\bHUGEINT([,)[])`)
)

// storable replaces the parts of a nested type that Parquet lacks.
func storable(t duck.Type) duck.Type {
	return duck.Type(hugeIntType().ReplaceAllString(nullType().ReplaceAllString(string(t), "VARCHAR$1"), "DECIMAL(38,0)$1"))
}

// objectLine gives the line on which a record begins, or the first fault before
// it. DuckDB's own messages count records, and not always rightly.
func (j *job) objectLine(ctx context.Context, row int64) (line int, err error) {
	err = j.source.read(ctx, func(text *bufio.Reader, _ bool) error {
		var fetched lineCounter
		start, _ := text.Peek(text.Size())
		decoder := json.NewDecoder(io.TeeReader(text, &fetched))
		if bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")) {
			_, _ = decoder.Token()
		}
		if !decoder.More() {
			return ErrEmpty
		}
		for ; decoder.More(); row-- {
			var value json.RawMessage
			err := decoder.Decode(&value)
			if row > 1 && err == nil && value[0] == '{' && utf8.Valid(value) {
				continue
			}
			ahead, _ := io.ReadAll(decoder.Buffered())
			ahead = bytes.TrimLeft(append(value, ahead...), " \t\r\n")
			line = 1 + int(fetched) - bytes.Count(ahead, []byte("\n"))
			shown, _, _ := strings.Cut(string(ahead), "\n")
			switch {
			case !utf8.Valid(value), err != nil && (strings.HasPrefix(shown, "\xff") || strings.Contains(shown, "\x00")):
				return fmt.Errorf("line %d: %s", line, notUTF8)
			case err != nil:
				return fmt.Errorf("line %d: %s is not valid JSON: %w", line, excerpt(shown), err)
			case row > 1:
				return fmt.Errorf("line %d: %s is not a JSON object", line, excerpt(string(value)))
			}
			break
		}
		return nil
	})
	return line, err
}

// A lineCounter counts the line feeds written to it.
type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
