package ballpark

import (
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Params gives values for a statement's parameters, which are all ? or all like
// $1. They become literals before the query is planned, so it is estimated just
// as if they had been written out, and text is never read as SQL.
//
// A value is nil, a bool, a number, a Decimal, a json.Number, a string, a []byte,
// a time.Time, a Typed, a driver.Valuer, or a slice of these for a list. A string
// converts as a quoted literal does, so it can stand for a date. A time.Time in UTC
// is a TIMESTAMP, and one in another zone a TIMESTAMP WITH TIME ZONE.
func Params(values ...any) QueryOption { return func(o *queryOptions) { o.params = values } }

// Typed is a parameter that is cast to a SQL type, such as {"2026-03-01", "DATE"}.
type Typed struct {
	Value any
	Type  string
}

func bind(text string, values []any) (*syntax.Bound, error) {
	template, err := syntax.NewTemplate(text)
	if err != nil {
		return nil, err
	}
	literals := make([]syntax.Literal, len(values))
	for i, value := range values {
		if literals[i], err = literal(value); err != nil {
			return nil, errorf(CodeArgument, "parameter %d: %v", i+1, err)
		}
	}
	return template.Bind(literals)
}

var (
	numberPattern = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	typePattern   = regexp.MustCompile(`^\w+(\(\d+(, ?\d+)?\))?( WITH TIME ZONE)?(\[\])*$`)
)

func literal(value any) (syntax.Literal, error) {
	switch v := value.(type) {
	case nil:
		return syntax.Literal{SQL: "NULL"}, nil
	case Decimal:
		return numberLiteral(string(v))
	case json.Number:
		return numberLiteral(string(v))
	case []byte:
		return syntax.Literal{SQL: "unhex('" + hex.EncodeToString(v) + "')"}, nil
	case time.Time:
		if v.Location() == time.UTC {
			return syntax.Literal{SQL: v.Format("TIMESTAMP '2006-01-02 15:04:05.999999'")}, nil
		}
		return syntax.Literal{SQL: "TIMESTAMPTZ " + v.UTC().Format("'2006-01-02 15:04:05.999999+00'")}, nil
	case Typed:
		inner, err := literal(v.Value)
		return syntax.Literal{SQL: "CAST(" + inner.SQL + " AS " + v.Type + ")", Bare: inner.Bare}, errors.Join(err, checkTypeName(v.Type))
	}
	return literalOfKind(value)
}

// literalOfKind covers the types that are defined from the basic ones.
func literalOfKind(value any) (syntax.Literal, error) {
	v := reflect.ValueOf(value)
	valuer, hasValue := value.(driver.Valuer)
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return literal(nil)
	case hasValue:
		inner, err := valuer.Value()
		if err != nil {
			return syntax.Literal{}, err
		}
		return literal(inner)
	case v.Kind() == reflect.Pointer:
		return literal(v.Elem().Interface())
	case v.Kind() == reflect.Bool:
		return syntax.Literal{SQL: strconv.FormatBool(v.Bool())}, nil
	case v.CanInt():
		return numberLiteral(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		return numberLiteral(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return syntax.Literal{SQL: duck.Number(v.Float()), Bare: strconv.FormatFloat(v.Float(), 'g', -1, 64)}, nil
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return syntax.Literal{}, errors.New("the text is not UTF-8")
	case v.Kind() == reflect.String:
		return syntax.Literal{SQL: duck.Text(v.String()), Bare: duck.Text(v.String())}, nil
	case v.Kind() == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			item, err := literal(v.Index(i).Interface())
			if err != nil {
				return item, err
			}
			items[i] = item.SQL
		}
		return syntax.Literal{SQL: "[" + strings.Join(items, ", ") + "]"}, nil
	default:
		return syntax.Literal{}, fmt.Errorf("a %T has no SQL form", value)
	}
}

func checkTypeName(name string) error {
	if !typePattern.MatchString(name) {
		return fmt.Errorf("%q is not the name of a plain type", name)
	}
	return nil
}

func numberLiteral(digits string) (syntax.Literal, error) {
	if !numberPattern.MatchString(digits) {
		return syntax.Literal{}, fmt.Errorf("%q is not a number", digits)
	}
	return syntax.Literal{SQL: digits, Bare: digits}, nil
}
