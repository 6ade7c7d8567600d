package pgsql

import (
	"fmt"
	"strings"
)

// cast converts a value as CAST does.
func (t *translator) cast(v value, to Type) value {
	switch {
	case v.param > 0 && v.open() && to.isReference():
		return t.reference(t.cast(v, textType), to)
	case v.param > 0 && v.open():
		if t.out.Params[v.param-1].Name == "" {
			t.out.Params[v.param-1] = to
		}
		return value{sql: "CAST(" + v.sql + " AS " + to.Spelling() + ")", Type: to, param: v.param}
	case v.null:
		return nullOf(to)
	case v.constant && (v.open() || v.isText() && !to.isText() || v.isInteger() && to.isNumber()):
		return t.parse(v.text, to)
	case v.open():
		v.Type = textType
	}
	switch {
	case v.Name == "" && to.is("numeric") && to.Size == 0:
		return t.plainCast(v, rough)
	case v.Name == "":
		return t.plainCast(v, to)
	case to.Dims > 0:
		return t.toArray(v, to)
	case to.isText():
		return t.toText(v, to)
	case to.isReference() && v.isText():
		return t.reference(v, to)
	case to.isInteger():
		return t.toInteger(v, to)
	case to.is("numeric"):
		return t.toNumeric(v, to)
	case to.is("float8") && v.constant && v.is("numeric"):
		return t.float(v.text, to)
	case to.isInstant() && v.isText():
		// DuckDB would take the month of 01/02/03 for a year.
		v = t.fill(textType, `regexp_replace($1, '^\s*\d\d?[-/. ]', 'not year first: \0')`, v)
	case to.is("interval", "bytea") && v.isText():
		t.refuse("a cast to %s of text that is not a constant", to.Name)
	case v.Name == to.Name && v.Dims == 0 && !v.is("timestamp"): // which DuckDB may hold in nanoseconds
		return t.rounded(v, to)
	}
	return t.rounded(t.plainCast(v, to), to)
}

func (t *translator) plainCast(v value, to Type) value {
	return t.fill(to, "CAST($1 AS "+to.Spelling()+")", v)
}

// rounded gives a time no more digits in its fraction than its type has.
func (t *translator) rounded(v value, to Type) value {
	if to.Size == 0 {
		return v
	}
	size := to.Size
	to.Size = 0
	return t.fill(to, fmt.Sprintf("($1 + to_microseconds(round(microsecond($1), %d) - microsecond($1)))", size-7), v)
}

func (t *translator) toInteger(v value, to Type) value {
	switch {
	case v.isInteger() && v.nominalBits() <= to.nominalBits():
		to.bits = v.bits
		return value{sql: v.sql, Type: to, counted: v.counted}
	case v.is("numeric") && !v.isExact():
		v = t.fill(v.Type, "round($1)", t.snapped(v, 0)) // a cast would take a half to the even number
	}
	return t.plainCast(v, to)
}

func (t *translator) toNumeric(v value, to Type) value {
	switch {
	case v.is("float4"):
		v = t.fill(rough, "CAST(printf('%.6g', $1) AS DOUBLE)", v)
	case v.is("float8"):
		v = value{sql: v.sql, Type: rough}
	case v.isInteger():
		v.Name = "numeric"
	case !v.is("numeric") && to.Size > 0:
		return t.plainCast(v, to)
	case !v.is("numeric"):
		v = t.plainCast(v, rough)
	}
	if to.Size == 0 {
		v.Size = 0
		return v
	}
	return t.plainCast(t.snapped(v, to.scale), to)
}

func (t *translator) toArray(v value, to Type) value {
	switch {
	case v.items != nil && v.Dims == 1 && to.Dims == 1:
		items := make([]value, len(v.items))
		for i, item := range v.items {
			items[i] = t.cast(item, to.element())
		}
		return t.array(items, to.element())
	case v.Dims != 1 || to.Dims != 1:
		t.refuse("this cast to an array")
	}
	element := t.cast(value{sql: "pg$e", Type: v.element()}, to.element())
	if element.sql == "pg$e" {
		return value{sql: v.sql, Type: element.array()}
	}
	return t.fill(element.array(), "list_transform($1, lambda pg$e: $2)", v, element)
}

// reference finds the number of an object of the catalog, by its name.
func (t *translator) reference(name value, to Type) value {
	return t.call(&call{name: "to_" + to.Name, args: []value{name}})
}

// toText is a cast to one of the types of text. A bpchar is held without the spaces that pad it.
func (t *translator) toText(v value, to Type) value {
	v = t.spelled(v)
	if to.is("char") {
		to.Size = 1
	}
	if v.constant {
		if runes := []rune(v.text); to.Size > 0 && to.Size < len(runes) {
			v.text = string(runes[:to.Size])
		}
		if to.is("bpchar") {
			v.text = strings.TrimRight(v.text, " ")
		}
		return literal(v.text).as(to)
	}
	if to.Size > 0 {
		v = t.fill(to, fmt.Sprintf("left($1, %d)", to.Size), v)
	}
	if to.is("bpchar") {
		return t.fill(to, "rtrim($1, ' ')", v)
	}
	return value{sql: v.sql, Type: to, param: v.param}
}

const (
	// floatText has DuckDB's digits in Postgres's form, which takes an exponent sooner. %s is where it does.
	floatText = `CASE WHEN isnan($1) THEN 'NaN' WHEN abs($1) >= %s AND abs($1) < 1e16 THEN ` +
		`regexp_replace(rtrim(replace(CAST($1 AS VARCHAR), '.', ''), '0'), '^(-?\d)(\d+)', '\1.\2') || ` +
		`printf('e+%%02d', strpos(CAST(abs($1) AS VARCHAR), '.') - 2) ` +
		`ELSE replace(regexp_replace(CAST($1 AS VARCHAR), '\.0$', ''), 'inf', 'Infinity') END`
	intervalText = `regexp_replace(regexp_replace(replace(CAST($1 AS VARCHAR), 'month', 'mon'), ` +
		`'(-1 (year|mon|day))\b', '\1s', 'g'), '(-\d+ \w+) (\d)', '\1 +\2', 'g')`
	// elementText quotes an element of an array where it must be.
	elementText = `coalesce(CASE WHEN regexp_matches($1, '(?i)^(null)?$|[\s",{}\\]') ` +
		`THEN '"' || regexp_replace($1, '["\\]', '\\\0', 'g') || '"' ELSE $1 END, 'NULL')`
)

// spelled gives a value as text.
func (t *translator) spelled(v value) value {
	switch {
	case v.open():
		return t.cast(v, textType)
	case v.isText():
		return v
	case v.Dims == 1:
		element := t.fill(textType, elementText, t.shown(value{sql: "pg$e", Type: v.element()}))
		return t.fill(textType, "('{' || array_to_string(list_transform($1, lambda pg$e: $2), ',') || '}')", v, element)
	case v.Dims > 1 || v.is("record", "jsonb") || v.is("json") && v.varied:
		t.refuse("the text of a row, a jsonb, computed JSON or an array of arrays")
	case v.isReference():
		return t.call(&call{name: v.Name + "out", args: []value{v}})
	case v.constant && v.isExact():
		return textConstant(v.text)
	case v.is("numeric") && (!v.isExact() || v.varied):
		t.refuse("the text of a numeric whose digits vary, such as a quotient or an average; round it first, as in round(x, 2)")
	case v.is("numeric") && v.scale > 0:
		v.Size = 0 // DuckDB leaves out the 0 of 0.5 if the type has no room for it
		v = t.plainCast(v, v.Type)
	case v.is("float8"):
		return t.fill(textType, fmt.Sprintf(floatText, "1e15"), v)
	case v.is("float4"):
		return t.fill(textType, fmt.Sprintf(floatText, "1e6"), v)
	case v.is("interval"):
		return t.fill(textType, intervalText, v)
	case v.is("bytea"):
		return t.fill(textType, `('\x' || lower(hex($1)))`, v)
	}
	return t.plainCast(v, textType)
}

// shown is spelled as a result has it, which concat and format also do.
func (t *translator) shown(v value) value {
	switch {
	case v.is("bool"):
		return t.fill(textType, "left(CAST($1 AS VARCHAR), 1)", v)
	case v.is("bpchar") && v.Size == mixed:
		t.refuse("the padding of a choice between char(n) values")
	case v.is("bpchar") && v.Size > 0:
		return t.fill(textType, fmt.Sprintf("rpad($1, %d, ' ')", v.Size), v)
	}
	return t.spelled(v)
}
