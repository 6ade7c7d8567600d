package pgsql

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// timeFormatPart finds a part of a format for times: quoted text, a field with any FM before it, or one character.
var timeFormatPart = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|(?i:(FM|TM|FX)?` +
	`(HH24|HH12|HH|MI|MS|US|SSSSS?|SS|FF\d|[AP]M|[AP]\.M\.|Y,YYY|YYYY|YYY|YY|Y|IYYY|IYY|IY|IDDD|ID|IW|I|BC|AD|B\.C\.|A\.D\.|` +
	`MONTH|MON|MM|DAY|DY|DDD|DD|D|WW|W|CC|J|Q|RM|TZH|TZM|TZ|OF)(TH|SP)?)|\\"|.`)

var (
	// strftimeMarks has the fields that strftime and strptime have too.
	strftimeMarks = map[string]string{
		"HH24": "%H", "HH12": "%I", "HH": "%I", "MI": "%M", "SS": "%S", "MS": "%g", "US": "%f", "YYYY": "%Y", "YY": "%y",
		"IYYY": "%G", "IW": "%V", "ID": "%u", "MM": "%m", "DD": "%d", "DDD": "%j",
		"AM": "%p", "PM": "%p", "MON": "%b", "MONTH": "%B", "DY": "%a", "DAY": "%A",
	}
	// computedFields has the others.
	computedFields = map[string]string{
		"Q": "CAST(quarter($1) AS VARCHAR)", "D": "CAST(dayofweek($1) + 1 AS VARCHAR)", "W": "CAST((day($1) + 6) // 7 AS VARCHAR)",
		"WW": "printf('%02d', (dayofyear($1) + 6) // 7)", "CC": "printf('%02d', century($1))",
		"YYY": "printf('%03d', year($1) % 1000)", "Y": "CAST(year($1) % 10 AS VARCHAR)", "IY": "printf('%02d', isoyear($1) % 100)",
		"SSSS": "CAST(3600 * hour($1) + 60 * minute($1) + second($1) AS VARCHAR)",
	}
	namedFields = set("AM PM MON MONTH DY DAY")
)

// A timeField is one part of a format.
type timeField struct {
	// name is in upper case, and blank for text. written is the field, or the text, as the format has it.
	name, written string
	// trimmed says that it has FM, which leaves out its padding.
	trimmed bool
}

func (t *translator) timeFields(format value) (fields []timeField) {
	for _, part := range timeFormatPart.FindAllStringSubmatch(t.constantText(format, "a format", "YYYY"), -1) {
		f := timeField{strings.ToUpper(part[2]), part[2], strings.EqualFold(part[1], "FM")}
		capitalized := f.name != "" && f.written == f.name[:1]+strings.ToLower(f.name[1:]) && namedFields[f.name] && f.name[1] != 'M'
		switch {
		case f.name == "" && len(part[0]) > 1 && part[0][0] == '"':
			f.written = backslashed.ReplaceAllString(part[0][1:len(part[0])-1], "$1")
		case f.name == "":
			f.written = strings.Replace(part[0], `\"`, `"`, 1)
		case part[1] != "" && !f.trimmed, part[3] != "", strftimeMarks[f.name]+computedFields[f.name] == "",
			f.written != f.name && f.written != strings.ToLower(f.name) && !capitalized:
			t.refuse("%s in a format", part[0])
		}
		fields = append(fields, f)
	}
	return fields
}

func toChar(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 2 {
		return null, false
	}
	v := t.settle(c.args[0], timestampTZ)
	if v.isNumber() {
		return t.numberText(v, t.constantText(c.args[1], "a format", "9")), true
	} else if !v.isInstant() {
		t.refuse("to_char of anything but a number, a date or a timestamp")
	}

	// Fields that strftime has share one call, which the scanners know to be steady through an hour.
	var parts []value
	marks, hasYear := "", false
	flush := func() {
		if marks != "" {
			parts = append(parts, t.fill(textType, "strftime($1, $2)", v, literal(marks)))
		}
		marks = ""
	}
	for _, f := range t.timeFields(c.args[1]) {
		hasYear = hasYear || strings.HasSuffix(f.name, "Y") && !namedFields[f.name] || f.name == "CC"
		plain := "strftime($1, '" + strftimeMarks[f.name] + "')"
		switch template := f.template(cmp.Or(computedFields[f.name], plain)); {
		case f.name == "":
			marks += strings.ReplaceAll(f.written, "%", "%%")
		case template == plain:
			marks += strftimeMarks[f.name]
		default:
			flush()
			parts = append(parts, t.fill(textType, template, v))
		}
	}
	flush()
	if len(parts) == 0 {
		return nullOf(textType), true
	}
	text := raw(join(parts, " || "))
	if hasYear {
		return t.fill(textType, "CASE WHEN year($1) > 0 THEN $2 WHEN year($1) <= 0 THEN CAST($3 AS VARCHAR) END",
			v, text, refusal("to_char of a year BC")), true
	}
	return t.fill(textType, "CASE WHEN NOT isinf($1) THEN $2 END", v, text), true
}

// template gives a field the letter case and the padding that it asks for.
func (f timeField) template(plain string) string {
	switch {
	case !namedFields[f.name] && f.trimmed && f.name != "MS" && f.name != "US":
		return "CAST(CAST(" + plain + " AS INTEGER) AS VARCHAR)"
	case !namedFields[f.name]:
		return plain
	case f.written == strings.ToLower(f.name):
		plain = "lower(" + plain + ")"
	case f.written == f.name && f.name[1] != 'M':
		plain = "upper(" + plain + ")"
	}
	if (f.name == "MONTH" || f.name == "DAY") && !f.trimmed {
		return "rpad(" + plain + ", 9, ' ')"
	}
	return plain
}

var isoFormat = regexp.MustCompile(`^%Y-%m-%d( %H:%M:%S(\.%f)?)?$`)

// fromChar is the rule for to_date, and for to_timestamp of text.
func fromChar(t *translator, c *call) (_ value, applies bool) {
	if !c.textArguments(2, 2) {
		return null, false
	}
	marks := ""
	for _, f := range t.timeFields(c.args[1]) {
		if f.name == "" {
			marks += strings.ReplaceAll(f.written, "%", "%%")
		} else if marks += strftimeMarks[f.name]; strftimeMarks[f.name] == "" || f.name == "YY" || f.name[0] == 'I' {
			t.refuse("%s in a format for %s", f.written, c.name)
		}
	}
	if !strings.Contains(marks, "%Y") {
		t.refuse("a format for %s without YYYY", c.name)
	}
	if strings.Contains(marks, "%I") && !strings.Contains(marks, "%p") {
		t.refuse("HH or HH12 without AM in a format for %s; write HH24", c.name)
	}
	to, text := timestampTZ, t.settle(c.args[0], textType)
	if c.name == "to_date" {
		to = date
	}
	// Tools write the ends of a range of time so, and a plain constant costs the planner least.
	if layout := map[int]string{8: "2006-01-02", 17: "2006-01-02 15:04:05", 20: "2006-01-02 15:04:05.000000"}[len(marks)]; isoFormat.MatchString(marks) &&
		text.constant && len(text.text) == len(layout) && text.text[4] == '-' && !strings.ContainsAny(text.text, "+Z") {
		return t.instant(text.text, to), true
	}
	return t.plainCast(t.fill(timestamp, "strptime($1, $2)", text, literal(marks)), to), true
}

var numberFormat = regexp.MustCompile(`^(?i:(FM)?)([$ ]*)([09]{1,3}(?:[,G][09]{3})+|[09]*)(?:([.D])([09]*))?([% ]*)$`)

// numberText is to_char of a number, for a format of 9s and 0s with a point, thousands and a sign before or after.
func (t *translator) numberText(v value, format string) value {
	parts := numberFormat.FindStringSubmatch(format)
	if parts == nil || parts[3] == "" || parts[4] != "" && parts[5] == "" {
		t.refuse("the format %q for a number; it takes FM, 9, 0, a point, commas, $ and %%", format)
	}
	trimmed, before, picture, fraction, after := parts[1] != "", parts[2], parts[3], parts[5], parts[6]
	places := strings.NewReplacer(",", "", "G", "").Replace(picture)
	least := len(strings.TrimLeft(places, "9")) // of digits before the point
	if least > 1 && places != picture || len(places) > 18 || len(fraction) > 12 || v.is("float4") {
		t.refuse("the format %q for this number", format)
	}

	exact := Type{Name: "numeric", Size: maxDigits, scale: len(fraction)}
	if v.isFloat() {
		v = t.fill(textType, fmt.Sprintf("printf('%%.%df', $1)", len(fraction)), v)
	}
	negative := t.fill(boolean, "starts_with($1, '-')", v)
	rounded := t.toNumeric(v, exact)
	if !v.isText() {
		negative = t.fill(boolean, "($1 < 0)", rounded)
	}
	units := t.fill(bigint, "CAST(trunc(abs($1)) AS HUGEINT)", rounded)

	digits := "CAST($1 AS VARCHAR)"
	switch {
	case places != picture:
		digits = "format('{:,}', CAST($1 AS BIGINT))"
	case least > 1:
		digits = fmt.Sprintf("printf('%%0%dd', CAST($1 AS BIGINT))", least)
	}
	if least == 0 && fraction != "" {
		digits = "ltrim(" + digits + ", '0')"
	}
	overflow := strings.NewReplacer("9", "#", "0", "#", "G", ",").Replace(picture)
	fits := fmt.Sprintf("$1 < 1%s", strings.Repeat("0", len(places)))
	text := "CASE WHEN $3 THEN '-' ELSE '' END || CASE WHEN " + fits + " THEN " + digits + " ELSE '" + overflow + "' END"
	if !trimmed {
		text = fmt.Sprintf("lpad(%s, %d, ' ')", text, len(picture)+1)
	}
	if fraction != "" {
		shown := fmt.Sprintf("right(CAST($2 AS VARCHAR), %d)", len(fraction))
		if kept := len(strings.TrimRight(fraction, "9")); trimmed {
			shown = fmt.Sprintf("left(%s, %d) || rtrim(substr(%[1]s, %[3]d), '0')", shown, kept, kept+1)
			if kept == 0 && least == 0 {
				text += " || CASE WHEN $2 = 0 THEN '0' ELSE '' END"
			}
		}
		text += " || '.' || CASE WHEN " + fits + " THEN " + shown + " ELSE '" + strings.Repeat("#", len(fraction)) + "' END"
	}
	return t.fill(textType, "CASE WHEN $2 IS NOT NULL THEN $4 || "+text+" || $5 END", units, rounded, negative, literal(before), literal(after))
}
