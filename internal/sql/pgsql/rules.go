package pgsql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// firstOf is the rule for coalesce, greatest and least.
func firstOf(t *translator, c *call) (_ value, applies bool) {
	args, of := t.unify(c.args)
	return t.fill(of, c.name+"($*)", args...), len(args) > 0 && of.Name != ""
}

func nullIf(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 2 || foreign(c.args...) {
		return null, false
	}
	a, b := t.comparable(c.args[0], c.args[1])
	if a.isInteger() && b.isNumber() && !b.isInteger() || a.is("numeric") && b.isFloat() {
		a = t.cast(a, Named(strings.Replace(b.Name, "float4", "float8", 1)))
	}
	v := t.fill(a.Type, "nullif($1, $2)", a, b)
	x, err := strconv.ParseFloat(b.text, 64)
	v.nonZero = b.constant && err == nil && x == 0
	return v, true
}

func rowOf(t *translator, c *call) (_ value, applies bool) { return t.row(c.args), true }

// shifted is the rule for lag and lead.
func shifted(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) == 0 || len(c.args) > 3 || foreign(c.args...) {
		return null, false
	}
	args := slices.Clone(c.args)
	choices, of := t.unify(slices.Concat(args[:1], args[min(2, len(args)):]))
	args[0] = choices[0]
	if len(args) > 1 {
		args[1] = t.settle(args[1], int4)
	}
	if len(args) > 2 { // DuckDB would round the default to the type of the first
		args[0], args[2] = t.fill(of, "CASE WHEN true THEN $1 ELSE $2 END", choices...), choices[1]
	}
	return t.fill(of, c.name+"($1)$2", raw(join(args, ", ")+c.closing), raw(c.suffix)), true
}

// concat is the rule for that and concat_ws.
func concat(t *translator, c *call) (_ value, applies bool) {
	args := make([]value, len(c.args))
	for i, arg := range c.args {
		args[i] = t.shown(arg)
	}
	return t.fill(textType, c.name+"($*)", args...), len(args) > 0 && !foreign(c.args...)
}

var formatMark = regexp.MustCompile(`%(?:(\d+)\$)?(.?)`)

// format is the rule for Postgres's function of that name. DuckDB's has other marks.
func format(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) == 0 {
		return null, false
	} else if c.args[0].null {
		return nullOf(textType), true
	}
	text := t.constantText(c.args[0], "a format", strings.Repeat("%s", len(c.args)-1))
	var parts []value
	done, next := 0, 1
	for _, at := range formatMark.FindAllStringSubmatchIndex(text, -1) {
		parts = append(parts, literal(text[done:at[0]]))
		done = at[1]
		kind := text[at[4]:at[5]]
		if kind == "%" {
			parts = append(parts, literal("%"))
			continue
		}
		if at[2] >= 0 {
			next, _ = strconv.Atoi(text[at[2]:at[3]])
		}
		if next < 1 || next >= len(c.args) {
			t.fail(stateBadValue, "too few arguments for format()")
		}
		part := t.shown(c.args[next])
		next++
		switch kind {
		case "s":
		case "I":
			part = t.call(&call{name: "quote_ident", args: []value{part}})
		case "L":
			part = t.call(&call{name: "quote_nullable", args: []value{part}})
		default:
			t.refuse("the mark %q in format(); it takes %%s, %%I and %%L", text[at[0]:at[1]])
		}
		t.spend(len(part.sql))
		parts = append(parts, part)
	}
	return t.fill(textType, "concat($*)", append(parts, literal(text[done:]))...), true
}

// substring is the rule for that and substr. DuckDB counts a start below 1 from the end.
func substring(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) < 2 || len(c.args) > 3 || !c.args[0].isText() && !c.args[0].open() {
		return null, false
	}
	if from := c.args[1]; c.name == "substring" && (from.isText() || from.open() && !from.null && from.param == 0) && len(c.args) == 2 {
		return t.firstMatch(c.args[0], from), true
	}
	args := []value{t.settle(c.args[0], textType)}
	plain := true
	for _, arg := range c.args[1:] {
		args = append(args, t.settle(arg, int4))
		n, known := args[len(args)-1].integer()
		plain = plain && known && n > 0
	}
	const start = "CASE WHEN $2 < 1 THEN 1 ELSE $2 END"
	length := "WHEN $2 >= 1 THEN $3 WHEN $2 + $3 < 1 THEN 0 ELSE $2 + $3 - 1 END"
	if n, known := args[len(args)-1].integer(); !known || n < 0 {
		length = "WHEN $3 < 0 THEN error('negative substring length not allowed') " + length
	}
	switch {
	case plain:
		return t.fill(textType, "substr($*)", args...), true
	case len(args) == 2:
		return t.fill(textType, "substr($1, "+start+")", args...), true
	default:
		return t.fill(textType, "substr($1, "+start+", CASE "+length+")", args...), true
	}
}

// arrayCat is the rule for that, array_append and array_prepend.
func arrayCat(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 2 || foreign(c.args...) {
		return null, false
	}
	args := slices.Clone(c.args)
	if i := slices.Index([]string{"array_prepend", "array_append"}, c.name); i >= 0 {
		element := args[i]
		if list := args[1-i]; list.Dims == 1 {
			element = t.settle(element, list.element())
		}
		args[i] = t.fill(element.array(), "[$1]", element)
	}
	args, of := t.unify(args)
	for i, arg := range args {
		if of.Dims == 1 && of.element().isExact() && arg.scale < of.scale {
			args[i] = t.plainCast(arg, of)
		}
	}
	return t.fill(of, "CASE WHEN $1 IS NOT NULL OR $2 IS NOT NULL THEN list_concat($1, $2) END", args...), of.Dims == 1
}

func arrayToString(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) < 2 || len(c.args) > 3 || c.args[0].Dims != 1 {
		return null, false
	}
	element := t.shown(value{sql: "pg$e", Type: c.args[0].element()})
	if len(c.args) == 3 {
		element = t.fill(textType, "coalesce($1, $2)", element, t.settle(c.args[2], textType))
	}
	return t.fill(textType, "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN "+
		"coalesce(array_to_string(list_transform($1, lambda pg$e: $3), $2), '') END", c.args[0], t.settle(c.args[1], textType), element), true
}

func currentSetting(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) == 0 || len(c.args) > 2 {
		return null, false
	}
	name := t.constantText(c.args[0], "a setting's name", "timezone")
	setting, known := t.Setting(strings.ToLower(name))
	if known {
		return value{sql: duck.Text(setting), Type: textType}, true
	} else if len(c.args) == 1 || t.constantText(t.settle(c.args[1], boolean), "a choice", "true") != "true" {
		t.fail(stateNoSetting, "unrecognized configuration parameter %q", name)
	}
	return nullOf(textType), true
}

func setConfig(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 3 {
		return null, false
	}
	change := Change{
		Name:  strings.ToLower(t.constantText(c.args[0], "a setting's name", "")),
		Value: t.constantText(c.args[1], "a setting's value", ""),
		Local: t.constantText(t.settle(c.args[2], boolean), "a choice", "false") == "true",
	}
	t.out.Changes = append(t.out.Changes, change)
	return textConstant(change.Value), true
}

func pgTypeOf(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 1 || foreign(c.args...) {
		return null, false
	}
	return t.reference(textConstant(strings.Repeat("_", min(c.args[0].Dims, 1))+c.args[0].Name), Named("regtype")), true
}
