package pgsql

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// jsonable gives a value in the form from which DuckDB makes the JSON that Postgres would.
func (t *translator) jsonable(v value) value {
	switch {
	case v.isRow():
		var entries []value
		for _, item := range v.items {
			entries = append(entries, literal(item.name), t.jsonable(item))
		}
		return t.fill(rewritten(Named("json")), "json_object($*)", entries...)
	case v.is("timestamp"):
		return t.fill(textType, "replace($1, ' ', 'T')", t.spelled(v))
	case v.is("timestamptz"):
		return t.fill(textType, `regexp_replace(replace($1, ' ', 'T'), '[-+]\d\d$', '\0:00')`, t.spelled(v))
	case v.open() || v.is("interval", "bytea", "bpchar"):
		return t.shown(v)
	default:
		return v
	}
}

// jsonPart translates ->, ->>, #> and #>>. DuckDB would take some keys for paths.
func (t *translator) jsonPart(v value, op string, key value) value {
	v = t.settle(v, Named("json"))
	if !v.is("json", "jsonb") || len(op) > 3 {
		return t.native("($1 "+op+" $2)", v, key)
	}
	var path value
	switch {
	case op[0] == '#':
		path = t.jsonPointer(t.settle(key, textType.array()).items)
	case key.isInteger():
		path = t.fill(textType, "('$[' || $1 || ']')", key)
	default:
		path = t.fill(textType, `('$."' || replace(replace($1, '\', '\\'), '"', '\"') || '"')`, t.settle(key, textType))
	}
	return t.jsonAt(v, path, len(op) == 3)
}

// jsonAt is the part of a document at a path. DuckDB writes it anew, where Postgres keeps its spelling. So as text, a
// fraction is read from a copy that has each number in quotes, and an object or an array must stand so in the document.
func (t *translator) jsonAt(v, path value, asText bool) value {
	quoted := raw(v.quotedJSON)
	if v.quotedJSON == "" {
		quoted = t.fill(v.Type, quotedNumbers, v)
	}
	if !asText {
		part := t.fill(rewritten(v.Type), "json_extract($1, $2)", v, path)
		part.quotedJSON = t.fill(v.Type, "json_extract($1, $2)", quoted, path).sql
		return part
	}
	spelledSo := "false"
	if v.is("json") && !v.varied {
		spelledSo = "contains($1, json_extract_string($1, $2))"
	}
	return t.fill(textType, "CASE WHEN json_type($1, $2) NOT IN ('DOUBLE', 'OBJECT', 'ARRAY') THEN json_extract_string($1, $2) "+
		"WHEN json_type($1, $2) = 'DOUBLE' THEN json_extract_string($3, $2) "+
		"WHEN json_type($1, $2) IS NULL OR "+spelledSo+" THEN json_extract_string($1, $2) ELSE CAST($4 AS VARCHAR) END",
		v, path, quoted, refusal("the text of an object or an array within JSON; take it with ->"))
}

// quotedNumbers ends the document with one more number, so that no match starts within a string, and cuts that off.
const quotedNumbers = `left(regexp_replace($1 || ' 0', '((?:"(?:[^"\\]|\\.)*"|[^"\d-])*)(-?\d[-+.\deE]*)', '\1"\2"', 'g'), -4)`

// rewritten marks JSON that DuckDB has written.
func rewritten(t Type) Type {
	t.varied = t.varied || t.is("json")
	return t
}

// jsonPointer writes a path, each of whose steps is a key or a place in an array.
func (t *translator) jsonPointer(steps []value) value {
	if steps == nil && !t.drafting {
		t.refuse("a JSON path that is not a constant")
	}
	pointer := ""
	for _, step := range steps {
		text := t.constantText(step, "a JSON path", "a")
		if n, err := strconv.Atoi(text); err == nil && n < 0 {
			t.refuse("a negative place in a JSON path; use ->")
		}
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(text)
	}
	return raw(duck.Text(cmp.Or(pointer, "$")))
}

// jsonPath is the rule for json_extract_path and its like.
func jsonPath(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) < 2 {
		return null, false
	}
	v := t.settle(c.args[0], Named("json"))
	if !v.is("json", "jsonb") {
		return null, false
	}
	return t.jsonAt(v, t.jsonPointer(c.args[1:]), strings.HasSuffix(c.name, "_text")), true
}
