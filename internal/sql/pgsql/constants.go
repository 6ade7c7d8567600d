package pgsql

import (
	"encoding/hex"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

var (
	escapes        = regexp.MustCompile(`(?s)''|(\\u[0-9a-fA-F]{4})+|\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|U[0-9a-fA-F]{8}|.)`)
	unicodeEscapes = regexp.MustCompile(`'|\\\\|\\\+?`)
	namedEscapes   = map[string]string{`''`: "'", `\b`: "\b", `\f`: "\f", `\n`: "\n", `\r`: "\r", `\t`: "\t"}
)

// asEscape respells the start of an escape in U&'…' as E'…' has it.
func asEscape(start string) string {
	return map[string]string{`'`: `''`, `\\`: `\\`, `\+`: `\U00`, `\`: `\u`}[start]
}

// unescaped gives the value of E'…', which starts at an offset.
func (t *translator) unescaped(body string, offset int) string {
	code := func(digits string, base int) uint64 {
		n, _ := strconv.ParseUint(digits, base, 32)
		return n
	}
	text := escapes.ReplaceAllStringFunc(body, func(escape string) string {
		switch kind, digits := escape[1], escape[2:]; {
		case namedEscapes[escape] != "":
			return namedEscapes[escape]
		case '0' <= kind && kind <= '7':
			return string([]byte{byte(code(escape[1:], 8))})
		case kind == 'x' && digits != "":
			return string([]byte{byte(code(digits, 16))})
		case kind == 'U' && digits != "":
			return string(rune(code(digits, 16)))
		case kind == 'u' && digits != "":
			var units []uint16
			for unit := range strings.SplitSeq(digits, `\u`) {
				units = append(units, uint16(code(unit, 16)))
			}
			return string(utf16.Decode(units))
		default:
			return escape[1:]
		}
	})
	if !validText(text) {
		t.must(&Error{stateBadText, "the string is not UTF-8 text", offset})
	}
	return text
}

func validText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// literal is a string, whose type its use decides.
func literal(text string) value {
	return value{sql: duck.Text(text), Type: unknown, constant: true, text: text}
}

func textConstant(text string) value { return literal(text).as(textType) }

var null = value{sql: "NULL", Type: unknown, null: true}

func nullOf(to Type) value {
	if to.Spelling() == "" {
		return null
	}
	return value{sql: "CAST(NULL AS " + to.Spelling() + ")", Type: to, null: true}
}

// parameter gives the value of one, which acts as a constant does.
func (t *translator) parameter(k token) value {
	n, err := strconv.Atoi(k.text)
	if err != nil || n < 1 || n > len(t.params) {
		t.must(&Error{"42P02", "there is no parameter $" + k.text, k.start})
	}
	p := t.params[n-1]
	var v value
	switch {
	case t.drafting:
		v = value{sql: "$" + k.text, Type: unknown, param: n}
	case p.Text == nil:
		v = null
	case !validText(*p.Text):
		t.must(&Error{stateBadText, "parameter " + k.text + " is not UTF-8 text", k.start})
	default:
		v = literal(*p.Text)
	}
	t.spend(len(v.sql))
	if p.Type.Name == "" || p.Type.isText() { // drivers send a date as text, so that converts as a literal does
		return v
	}
	return t.cast(v, p.Type)
}

var numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// maxDigits is the most that a DECIMAL has.
const maxDigits = 38

// number reads a numeric literal.
func (t *translator) number(text string) value {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return t.numeric(text)
	case int64(int32(n)) == n:
		return integer(n, int4)
	default:
		return integer(n, bigint)
	}
}

func integer(n int64, of Type) value {
	of.bits = 0
	return numberConstant(strconv.FormatInt(n, 10), of)
}

func numberConstant(digits string, of Type) value {
	v := value{sql: digits, Type: of, constant: true, text: digits}
	if digits[0] == '-' {
		v.sql = "(" + digits + ")"
	}
	return v
}

// numeric reads a constant of that type. It keeps every digit, if a DECIMAL can.
func (t *translator) numeric(text string) value {
	if !numberPattern.MatchString(text) {
		return t.float(text, float8).as(rough)
	}
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	_, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.Atoi(exponent)
	scale := max(0, len(fraction)-shift)
	if len(text) > 20*maxDigits {
		t.fail(stateBadValue, "a number may have %d digits", 20*maxDigits)
	}
	exact, _ := new(big.Rat).SetString(text)
	digits := exact.FloatString(scale)
	switch all := strings.TrimPrefix(strings.Replace(digits, ".", "", 1), "-"); {
	case len(all) <= maxDigits || scale == 0 && exact.Num().BitLen() < 128:
		return numberConstant(digits, Type{Name: "numeric", scale: scale})
	case scale == 0 && len(strings.Trim(all, "0")) > 15:
		t.refuse("a whole number of more than %d digits", maxDigits)
	}
	return t.float(text, float8).as(rough)
}

func (t *translator) float(text string, of Type) value {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.invalid(text, of)
	}
	v := numberConstant(strconv.FormatFloat(x, 'e', -1, 64), of)
	v.text = strconv.FormatFloat(x, 'g', -1, 64)
	if math.IsInf(x, 0) || math.IsNaN(x) || of.Name == "float4" {
		v.sql = "CAST('" + strings.TrimPrefix(v.text, "+") + "' AS " + of.Spelling() + ")"
	}
	return v
}

func (t *translator) invalid(text string, of Type) {
	t.fail(stateBadText, "invalid input syntax for type %s: %q", of.Name, text)
}

// parse reads a constant of a type from its text.
func (t *translator) parse(text string, to Type) value {
	trimmed := strings.TrimSpace(text)
	switch {
	case to.Dims > 0:
		return t.arrayConstant(text, to)
	case to.isText():
		return t.toText(textConstant(text), to)
	case to.isReference() && strings.Trim(trimmed, "0123456789") != "":
		return t.reference(textConstant(text), to)
	case to.isInteger():
		n, err := strconv.ParseInt(trimmed, 10, to.nominalBits())
		if err != nil {
			t.invalid(text, to)
		}
		return integer(n, to)
	}
	switch to.Name {
	case "numeric":
		return t.toNumeric(t.numeric(trimmed), to)
	case "float4", "float8":
		return t.float(trimmed, to)
	case "bool":
		return t.boolean(trimmed)
	case "date", "timestamp", "timestamptz":
		return t.rounded(t.instant(trimmed, to), to)
	case "interval":
		return t.rounded(t.interval(trimmed), to)
	case "bytea":
		return t.bytes(text)
	default:
		return value{sql: "CAST(" + duck.Text(text) + " AS " + to.Spelling() + ")", Type: to}
	}
}

func truth(holds bool) value {
	return value{sql: strconv.FormatBool(holds), Type: boolean, constant: true, text: strconv.FormatBool(holds)}
}

func (t *translator) boolean(text string) value {
	word := strings.ToLower(text)
	for i, spelling := range []string{"true", "false", "yes", "no", "on", "off", "1", "0"} {
		if word != "" && word != "o" && strings.HasPrefix(spelling, word) {
			return truth(i%2 == 0)
		}
	}
	t.invalid(text, boolean)
	return null
}

var byteEscapes = regexp.MustCompile(`\\(\\|[0-3][0-7][0-7])`)

func (t *translator) bytes(text string) value {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex {
		digits = hex.EncodeToString([]byte(byteEscapes.ReplaceAllStringFunc(text, func(escape string) string {
			plain, _ := strconv.Unquote(`"` + escape + `"`)
			return plain
		})))
	} else if _, err := hex.DecodeString(digits); err != nil {
		t.invalid(text, bytea)
	}
	return value{sql: "unhex('" + digits + "')", Type: bytea}
}

var (
	arrayElement = regexp.MustCompile(`(?s)^\s*("(?:[^"\\]|\\.)*"|(?:[^",{}\\]|\\.)+?)\s*(,|$)`)
	backslashed  = regexp.MustCompile(`(?s)\\(.)`)
)

// arrayConstant reads one of one dimension, such as {1,NULL,"a b"}.
func (t *translator) arrayConstant(text string, to Type) value {
	body, opens := strings.CutPrefix(strings.TrimSpace(text), "{")
	body, closes := strings.CutSuffix(body, "}")
	if !opens || !closes {
		t.fail(stateBadText, "malformed array literal: %q", text)
	}
	items := []value{}
	for body = strings.TrimSpace(body); body != ""; {
		found := arrayElement.FindStringSubmatch(body)
		if found == nil {
			t.refuse("the array literal %q; it takes one dimension", text)
		}
		body = body[len(found[0]):]
		element := found[1]
		if strings.EqualFold(element, "null") {
			items = append(items, null)
			continue
		} else if element[0] == '"' {
			element = element[1 : len(element)-1]
		}
		items = append(items, t.parse(backslashed.ReplaceAllString(element, "$1"), to.element()))
	}
	return t.array(items, to.element())
}
