package postgres

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/postgres/pgcatalog"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
)

// encode writes a value of an answer, which is not NULL, in a format. It reuses room, which must be empty and not nil.
func (f *field) encode(room []byte, types *pgtype.Map, format int16, value any) ([]byte, error) {
	oid := f.sent.OID
	if format != pgtype.TextFormatCode && f.takes(value) {
		return types.Encode(oid, format, value, room)
	}
	text, err := f.text(value)
	switch {
	case err != nil || format == pgtype.TextFormatCode || f.sent.Category == "S" || oid == pgtype.JSONOID:
		return append(room, text...), err
	case oid == pgtype.JSONBOID:
		return append(append(room, 1), text...), nil
	default:
		return recode(types, oid, pgtype.TextFormatCode, []byte(text))
	}
}

// takes reports whether a value is one that pgtype writes in binary as it is.
func (f *field) takes(value any) bool {
	switch value.(type) {
	case int64:
		return f.sent.Category == "N"
	case float64:
		return f.sent.OID == pgtype.Float8OID
	case bool:
		return f.sent.OID == pgtype.BoolOID
	case time.Time:
		return f.sent.Category == "D"
	default:
		return false
	}
}

// recode turns a value in one format into the other.
func recode(types *pgtype.Map, oid uint32, format int16, raw []byte) ([]byte, error) {
	var value any
	var err error
	t, known := types.TypeForOID(oid)
	if !known {
		return nil, errors.New("its type is not known, so send it as text")
	} else if _, isArray := t.Codec.(*pgtype.ArrayCodec); isArray {
		var array pgtype.Array[any] // which keeps the dimensions
		err = types.Scan(oid, format, raw, &array)
		value = array
	} else {
		value, err = t.Codec.DecodeValue(types, oid, format, raw)
	}
	if err != nil {
		return nil, err
	}
	if eternity, is := value.(pgtype.InfinityModifier); is {
		value = map[uint32]any{
			pgtype.DateOID:        pgtype.Date{InfinityModifier: eternity, Valid: true},
			pgtype.TimestampOID:   pgtype.Timestamp{InfinityModifier: eternity, Valid: true},
			pgtype.TimestamptzOID: pgtype.Timestamptz{InfinityModifier: eternity, Valid: true},
		}[oid]
	}
	return types.Encode(oid, pgtype.BinaryFormatCode-format, value, []byte{})
}

var (
	negativeOne   = regexp.MustCompile(`(-1 (year|mon|day))\b`)
	afterNegative = regexp.MustCompile(`(-\d+ \w+) (\d)`)
)

// text writes a value as Postgres does.
func (f *field) text(value any) (string, error) {
	switch v := value.(type) {
	case bool:
		return strconv.FormatBool(v)[:1], nil
	case int64:
		if f.nameOf != nil {
			return f.nameOf(v), nil
		}
		return strconv.FormatInt(v, 10), nil
	case float32:
		return f.floatText(float64(v), 32), nil
	case float64:
		return f.floatText(v, 64), nil
	case time.Time:
		return timeText(f.sent.OID, v), nil
	case ballpark.JSON:
		if f.sent.Category == "A" {
			return f.arrayText(v)
		}
	case string:
		switch f.Type.Name {
		case "interval":
			return afterNegative.ReplaceAllString(negativeOne.ReplaceAllString(strings.Replace(v, "month", "mon", 1), "${1}s"), "$1 +$2"), nil
		case "bytea": // DuckDB escapes bytes as Go does, and quotes too
			data, err := strconv.Unquote(`"` + v + `"`)
			return `\x` + hex.EncodeToString([]byte(data)), err
		case "bpchar":
			return v + strings.Repeat(" ", max(0, f.Type.Size-utf8.RuneCountInString(v))), nil
		}
		return v, nil
	}
	return fmt.Sprint(value), nil
}

func (f *field) floatText(x float64, bits int) string {
	size, large := math.Abs(x), 1e15
	if bits == 32 {
		large = 1e6
	}
	switch {
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strconv.FormatFloat(x, 'f', -1, 64), "+") + "inity"
	case f.Type.Name == "numeric":
		var room [32]byte
		if len(strconv.AppendFloat(room[:0], size, 'e', -1, 64)) > len("1.234567890123456e+00") { // its 17th digit is binary's, and not the number's
			x, _ = strconv.ParseFloat(string(strconv.AppendFloat(room[:0], x, 'e', 14, 64)), 64)
		}
		return strconv.FormatFloat(x+0, 'f', -1, 64)
	case size == 0 || size >= 1e-4 && size < large:
		return strconv.FormatFloat(x, 'f', -1, bits)
	default:
		return strconv.FormatFloat(x, 'e', -1, bits)
	}
}

func timeText(oid uint32, t time.Time) string {
	layout, year, era := "-01-02 15:04:05.999999", t.Year(), ""
	if oid == pgtype.DateOID {
		layout = "-01-02"
	} else if _, offset := t.Zone(); oid == pgtype.TimestamptzOID {
		layout += "-07"
		if offset%3600 != 0 {
			layout += ":00"
		}
		if offset%60 != 0 {
			layout += ":00"
		}
	}
	if year < 1 {
		year = 1 - year
		era = " BC"
	}
	return fmt.Sprintf("%04d%s%s", year, t.Format(layout), era)
}

var (
	needsQuotes    = regexp.MustCompile(`(?i)^(null)?$|[\s",{}\\]`)
	elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	// notFinite finds the numbers that DuckDB's JSON has and the standard lacks.
	notFinite = regexp.MustCompile(`-?Infinity|NaN`)
)

// arrayText rewrites a list.
func (f *field) arrayText(list ballpark.JSON) (string, error) {
	text := []byte(list)
	if strings.HasPrefix(f.Type.Name, "float") || f.Type.Name == "numeric" {
		text = notFinite.ReplaceAll(text, []byte(`"$0"`))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var elements []any
	if err := decoder.Decode(&elements); err != nil {
		return "", err
	}
	return f.elementsText(elements)
}

func (f *field) elementsText(elements []any) (_ string, err error) {
	texts := make([]string, len(elements))
	for i, element := range elements {
		switch v := element.(type) {
		case nil:
			texts[i] = "NULL"
		case []any:
			texts[i], err = f.elementsText(v)
		case json.Number:
			texts[i] = string(v)
			if n, notWhole := v.Int64(); notWhole == nil {
				texts[i], err = f.text(n)
			} else if strings.HasPrefix(f.Type.Name, "float") {
				texts[i] = strings.TrimSuffix(texts[i], ".0")
			}
		default:
			if texts[i], err = f.text(v); needsQuotes.MatchString(texts[i]) {
				texts[i] = `"` + elementEscaper.Replace(texts[i]) + `"`
			}
		}
		if err != nil {
			return "", err
		}
	}
	return "{" + strings.Join(texts, ",") + "}", nil
}

// decode reads a parameter.
func decode(types *pgtype.Map, oid uint32, format int16, raw []byte) (p pgsql.Param, err error) {
	p.Type = pgcatalog.Numbered(oid)
	switch {
	case raw == nil:
		return p, nil
	case format == pgtype.TextFormatCode || p.Type.Name != "" && pgcatalog.Sent(p.Type).Category == "S" || oid == pgtype.JSONOID:
	case oid == pgtype.JSONBOID:
		raw = bytes.TrimPrefix(raw, []byte{1})
	default:
		raw, err = recode(types, oid, format, raw)
	}
	p.Text = new(string(raw))
	return p, err
}
