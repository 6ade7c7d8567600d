package pgsql

import (
	"slices"
	"strconv"
	"strings"
)

// A value is a translated expression.
type value struct {
	// sql is safe to use as any operand.
	sql string
	Type

	// A constant has its value in text, as Postgres would read it.
	constant, null bool
	text           string
	// param is the number of the parameter that the value is, in a draft.
	param int
	// items are the parts of a row, or of an array whose elements are written out.
	items []value
	// chain is the operator with which sql may go on inside its brackets.
	chain string
	// quotedJSON is the same part of a document, with its numbers as strings.
	quotedJSON string

	// name is what Postgres calls it as a column. A weak name gives way to that of a cast around it.
	name string
	weak bool
	// counted says that it is a count, and so not NULL. nonZero says that it is not 0.
	counted, nonZero bool
}

// as is the same SQL, with another type.
func (v value) as(t Type) value {
	v.Type = t
	return v
}

// open reports whether the value's use is still to give it a type.
func (v value) open() bool { return v.Type == unknown }

// integer gives the value of a whole constant.
func (v value) integer() (n int, isConstant bool) {
	n, err := strconv.Atoi(v.text)
	return n, v.constant && v.isWhole() && err == nil
}

func join(values []value, separator string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.sql
	}
	return strings.Join(texts, separator)
}

// foreign reports whether any of the values has a type that is not Postgres's.
func foreign(values ...value) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.Name == "" })
}

// fill makes a value from a template, which has $1 for the first argument and $* for all.
func (t *translator) fill(result Type, template string, args ...value) value {
	var sql strings.Builder
	for {
		before, rest, found := strings.Cut(template, "$")
		sql.WriteString(before)
		switch {
		case !found:
			t.spend(sql.Len())
			return value{sql: sql.String(), Type: result}
		case strings.HasPrefix(rest, "*"):
			sql.WriteString(join(args, ", "))
			rest = rest[1:]
		case rest != "" && '1' <= rest[0] && rest[0] <= '9':
			sql.WriteString(args[rest[0]-'1'].sql)
			rest = rest[1:]
		default:
			sql.WriteByte('$')
		}
		if sql.Len() > maxWork {
			t.must(errTooLarge)
		}
		template = rest
	}
}

// raw is SQL as an argument for a template.
func raw(sql string) value { return value{sql: sql} }

// infix joins two values with an operator. A chain of them needs no deeper brackets.
func (t *translator) infix(result Type, a value, op string, b value) value {
	left, chain := a.sql, strings.NewReplacer("-", "+", "//", "*", "/", "*", "%", "*").Replace(op)
	if a.chain == chain && (chain == "+" || chain == "*" || chain == "||") {
		left = left[1 : len(left)-1]
	}
	t.spend(len(left) + len(b.sql))
	return value{sql: "(" + left + " " + op + " " + b.sql + ")", Type: result, chain: chain}
}

// unify gives values their common type. It is the zero Type if they have none, and DuckDB then decides.
func (t *translator) unify(values []value) ([]value, Type) {
	to := unknown
	for _, v := range values {
		to = common(to, v.Type)
	}
	to = to.settled()
	unified := slices.Clone(values)
	for i, v := range values {
		if to.Name != "" && (v.open() && !v.null || to.is("float4") || to.is("float8") && v.is("float4")) {
			unified[i] = t.cast(v, Named(to.Name+strings.Repeat("[]", to.Dims)))
		}
	}
	for _, v := range unified { // a literal has now shown its digits
		to = common(to, v.Type)
	}
	for i, v := range unified {
		unified[i] = t.rescaled(v, to)
	}
	return unified, to
}

// rescaled gives a wide number the scale of a type that it is to share. DuckDB would round the others to its own.
func (t *translator) rescaled(v value, to Type) value {
	narrow := v.Size > 0 && v.Size <= 18 || v.is("int2", "int4") || v.constant && len(v.text) <= 18
	if !to.isExact() || !v.isExact() || v.scale >= to.scale || narrow {
		return v
	}
	return t.plainCast(v, Type{Name: "numeric", scale: to.scale, bits: 128})
}

// array makes one of some values of a type.
func (t *translator) array(items []value, of Type) value {
	if of.is("numeric") && len(items) > 0 {
		items, of = t.unify(items)
	}
	v := t.fill(of.array(), "[$*]", items...)
	if !slices.ContainsFunc(items, func(item value) bool { return !item.null }) && v.Spelling() != "" {
		v.sql = "CAST(" + v.sql + " AS " + v.Spelling() + ")"
	}
	v.items = append([]value{}, items...)
	return v
}

// settle gives a type to a value that is still open.
func (t *translator) settle(v value, to Type) value {
	if !v.open() || to.Name == "" || to == unknown || to == record {
		return v
	}
	return t.cast(v, Named(to.Name+strings.Repeat("[]", to.Dims)))
}

// constantText gives the value of an argument that a rule must know. In a draft, example stands in for a parameter.
func (t *translator) constantText(v value, what, example string) string {
	switch {
	case v.constant:
		return v.text
	case v.param > 0 || v.null:
		t.settle(v, textType)
	default:
		t.refuse("%s that is not a constant", what)
	}
	return example
}

// isRow reports whether the value is a row whose parts are written out.
func (v value) isRow() bool { return v.Type == record && len(v.items) > 0 }
