package postgres

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballpark-sql/ballpark"
)

// encode writes a value of an answer in a format, or gives nil for NULL.
func (f field) encode(types *pgtype.Map, format int16, value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	if format == pgtype.TextFormatCode || f.category == "S" || f.oid == pgtype.JSONOID {
		text, err := f.text(value)
		return append([]byte{}, text...), err
	}
	switch value.(type) {
	case ballpark.Eternity: // all three kinds of date scan it from text
		eternal := map[uint32]sql.Scanner{
			pgtype.DateOID: &pgtype.Date{}, pgtype.TimestampOID: &pgtype.Timestamp{},
			pgtype.TimestamptzOID: &pgtype.Timestamptz{},
		}[f.oid]
		if err := eternal.Scan(f.Text(value)); err != nil {
			return nil, err
		}
		value = eternal
	case ballpark.Decimal, ballpark.JSON, string:
		text, err := f.text(value)
		if err != nil {
			return nil, err
		}
		codec, _ := types.TypeForOID(f.oid)
		if value, err = codec.Codec.DecodeValue(types, f.oid, pgtype.TextFormatCode, []byte(text)); err != nil {
			return nil, err
		}
	}
	return types.Encode(f.oid, format, value, []byte{})
}

// text writes a value as Postgres does.
func (f field) text(value any) (string, error) {
	switch v := value.(type) {
	case bool:
		return strconv.FormatBool(v)[:1], nil
	case time.Time:
		return timeText(f.oid, v), nil
	case ballpark.JSON:
		if f.category == "A" {
			return arrayText(v), nil
		}
	case string:
		switch f.oid {
		case pgtype.IntervalOID:
			return strings.Replace(v, "month", "mon", 1), nil
		case pgtype.ByteaOID: // DuckDB escapes bytes as Go does, and quotes too
			data, err := strconv.Unquote(`"` + v + `"`)
			return `\x` + hex.EncodeToString([]byte(data)), err
		}
	}
	return f.Text(value), nil
}

func timeText(oid uint32, t time.Time) string {
	layout, year, era := "-01-02 15:04:05.999999", t.Year(), ""
	if oid == pgtype.DateOID {
		layout = "-01-02"
	} else if _, offset := t.Zone(); oid == pgtype.TimestamptzOID {
		layout += "-07"
		if offset%3600 != 0 {
			layout += ":00:00"
		}
	}
	if year < 1 {
		year = 1 - year
		era = " BC"
	}
	return fmt.Sprintf("%04d%s%s", year, t.Format(layout), era)
}

var (
	scalarsToArray = strings.NewReplacer("[", "{", "]", "}", "null", "NULL", "true", "t", "false", "f", `"`, "")
	elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// arrayText rewrites a flat list.
func arrayText(list ballpark.JSON) string {
	var texts []*string
	if json.Unmarshal([]byte(list), &texts) != nil {
		return scalarsToArray.Replace(string(list))
	}
	elements := make([]string, len(texts))
	for i, text := range texts {
		elements[i] = "NULL"
		if text != nil {
			elements[i] = `"` + elementEscaper.Replace(*text) + `"`
		}
	}
	return "{" + strings.Join(elements, ",") + "}"
}

// maxDigits stops a few bytes of a binary numeric from becoming a vast literal.
const maxDigits = 400

// zoneSuffix is the offset that JDBC adds to every date and time.
var zoneSuffix = regexp.MustCompile(`( |(:\d\d(\.\d+)?))(Z|[-+]\d\d(:\d\d){0,2})$`)

// decode reads a parameter.
func decode(types *pgtype.Map, oid uint32, format int16, raw []byte) (any, error) {
	t, known := types.TypeForOID(oid)
	target := sqlType(oid)
	switch {
	case raw == nil && target == "":
		return nil, nil
	case raw == nil:
		return ballpark.Typed{Type: target}, nil
	case !known && format != pgtype.TextFormatCode:
		return nil, errors.New("its type is not known, so send it as text")
	case !known:
		return string(raw), nil
	}
	if array, isArray := t.Codec.(*pgtype.ArrayCodec); isArray {
		return decodeArray(types, t.OID, array.ElementType.OID, format, raw)
	}

	var value any = string(raw)
	category := typeOf(target).category
	if format != pgtype.TextFormatCode || category != "D" && category != "T" { // DuckDB reads more spellings of these
		var err error
		if value, err = t.Codec.DecodeDatabaseSQLValue(types, oid, format, raw); err != nil {
			return nil, err
		}
	}
	switch v := value.(type) {
	case []byte:
		if oid != pgtype.ByteaOID {
			return string(v), nil
		}
	case time.Time:
		if oid == pgtype.TimestamptzOID {
			v = v.UTC()
		}
		return ballpark.Typed{Value: timeText(oid, v), Type: target}, nil
	case string:
		switch {
		case category == "N" && len(v) > maxDigits:
			return nil, fmt.Errorf("a number may have %d digits", maxDigits)
		case category == "N":
			return ballpark.Decimal(v), nil
		case category == "D" && oid != pgtype.TimestamptzOID:
			return ballpark.Typed{Value: zoneSuffix.ReplaceAllString(v, "$2"), Type: target}, nil
		case target != "":
			return ballpark.Typed{Value: v, Type: target}, nil
		}
	}
	return value, nil
}

func decodeArray(types *pgtype.Map, oid, element uint32, format int16, raw []byte) (any, error) {
	var array pgtype.Array[pgtype.UndecodedBytes]
	if err := types.Scan(oid, format, raw, &array); err != nil {
		return nil, err
	} else if len(array.Dims) > 1 {
		return nil, errors.New("an array must have one dimension")
	}
	values := make([]any, len(array.Elements))
	for i, raw := range array.Elements {
		var err error
		if values[i], err = decode(types, element, format, raw); err != nil {
			return nil, err
		}
	}
	return values, nil
}
