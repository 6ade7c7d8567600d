package pgsql

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A level is how tightly an operator binds, in Postgres's order.
type level int

const (
	lowest level = iota
	orLevel
	andLevel
	notLevel
	isLevel
	compareLevel
	matchLevel // BETWEEN, IN, LIKE and their like
	otherLevel // any other operator
	addLevel
	multiplyLevel
	powerLevel
	zoneLevel
	signLevel
)

var levels = map[string]level{
	"or": orLevel, "and": andLevel, "is": isLevel, "isnull": isLevel, "notnull": isLevel,
	"=": compareLevel, "==": compareLevel, "<>": compareLevel, "!=": compareLevel,
	"<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel,
	"between": matchLevel, "in": matchLevel, "like": matchLevel, "ilike": matchLevel, "similar": matchLevel, "glob": matchLevel,
	"+": addLevel, "-": addLevel, "*": multiplyLevel, "/": multiplyLevel, "//": multiplyLevel, "%": multiplyLevel,
	"^": powerLevel, "**": powerLevel, "collate": zoneLevel,
}

// nextLevel gives that of the operator which is next, or lowest if none is.
func (t *translator) nextLevel() level {
	k := t.peek(0)
	switch {
	case k.word == "not" && t.peek(1).word == "null":
		return isLevel
	case k.word == "not" && levels[t.peek(1).word] == matchLevel:
		return matchLevel
	case t.sees("at", "time", "zone"):
		return zoneLevel
	case t.sees("operator", "("):
		return otherLevel
	case k.word == "%" && (t.peek(1).kind == endToken || t.peek(1).word == ")" || t.peek(1).word == "offset"): // LIMIT 10%
		return lowest
	case k.word == "similar" && t.peek(1).word != "to":
		return lowest
	case levels[k.word] == lowest && k.isOperator():
		return otherLevel
	default:
		return levels[k.word]
	}
}

func (k token) isOperator() bool {
	return k.kind == symbolToken && strings.Contains(operatorSymbols, k.word[:1]) && k.word[0] != ':' && k.word != "=>"
}

func (t *translator) expression() value { return t.above(lowest) }

// condition reads an expression that should be a boolean.
func (t *translator) condition() value { return t.settle(t.expression(), boolean) }

func (t *translator) expressions() (values []value) {
	t.each(func() { values = append(values, t.expression()) })
	return values
}

// above reads an expression whose operators all bind more tightly than a level.
func (t *translator) above(floor level) value {
	defer t.descend()()
	v := t.prefixed()
	for {
		switch at := t.nextLevel(); {
		case at <= floor:
			return v
		case at <= andLevel:
			v = t.conjunction(v, at)
		case at == isLevel:
			v = t.test(v)
		case at == matchLevel:
			v = t.match(v)
		case t.accept("at", "time", "zone"):
			v = t.call(&call{name: "timezone", args: []value{t.above(zoneLevel), v}})
		case t.accept("collate"):
			v = t.collated(v)
		case t.accept("!"):
			v = t.call(&call{name: "factorial", args: []value{v}})
		default:
			v = t.operation(v, t.operator(), at)
		}
	}
}

// operator reads one, which may be written OPERATOR(pg_catalog.~).
func (t *translator) operator() string {
	if !t.accept("operator", "(") {
		return t.next().word
	}
	t.accept("pg_catalog", ".")
	t.check(t.peek(0).isOperator())
	op := t.next().word
	t.expect(")")
	return op
}

// operation reads what follows an operator.
func (t *translator) operation(a value, op string, at level) value {
	if t.seesOne("any", "some", "all") && t.peek(1).word == "(" {
		return t.quantified(a, op)
	}
	return t.binary(a, op, t.above(at))
}

func (t *translator) prefixed() value {
	switch k := t.peek(0); {
	case t.accept("not"):
		return t.not(t.settle(t.above(notLevel-1), boolean))
	case k.word == "-" || k.word == "+":
		t.at++
		return t.unary(k.word, t.above(signLevel))
	case k.isOperator() && k.word != "*" && k.word != "#":
		t.at++
		return t.unary(k.word, t.above(otherLevel))
	default:
		return t.suffixed(t.primary())
	}
}

func (t *translator) not(v value) value { return t.fill(boolean, "(NOT $1)", v) }

func (t *translator) conjunction(first value, at level) value {
	word, parts := t.peek(0).word, []value{t.settle(first, boolean)}
	for t.accept(word) {
		parts = append(parts, t.settle(t.above(at), boolean))
	}
	return t.connected(word, parts)
}

// connected joins conditions with "and" or "or".
func (t *translator) connected(word string, parts []value) value {
	if len(parts) == 0 {
		return truth(word == "and")
	}
	return t.fill(boolean, "($1)", raw(join(parts, " "+strings.ToUpper(word)+" ")))
}

// suffixed reads the casts, subscripts, fields and chained calls after a value.
func (t *translator) suffixed(v value) value {
	for {
		switch {
		case t.accept("::"):
			v = t.castTo(v)
		case t.accept("["):
			v = t.subscript(v)
		case t.sees(".") && t.peek(2).word == "(":
			t.at++
			v = t.function(t.next(), "", v)
		case t.accept(".", "*"):
			v = t.fill(Type{}, "$1.*", v)
		case t.accept("."):
			v = t.field(v, t.identifier())
		default:
			return v
		}
	}
}

// castTo reads a type, and converts a value to it.
func (t *translator) castTo(v value) value {
	to, own := t.typeName()
	var cast value
	if own == "" {
		cast = t.cast(v, to)
	} else {
		cast = t.fill(t.typeOf("CAST($1 AS $2)", nullOf(textType), raw(own).fixed()), "CAST($1 AS $2)", v, raw(own))
		to.Name = t.peek(-1).name()
	}
	cast.name, cast.weak = v.name, v.weak
	if v.name == "" || v.weak {
		cast.name, cast.weak = to.Name, true
	}
	return cast
}

// fixed marks SQL that reads no column, and so can be given to DuckDB on its own.
func (v value) fixed() value {
	v.constant = true
	return v
}

// typeOf asks DuckDB for the type of a template. It is the zero Type if that of an argument is not known.
func (t *translator) typeOf(template string, args ...value) Type {
	standIns, columns := make([]value, len(args)), []string{"0"}
	for i, arg := range args {
		name := "pg$" + string(rune('a'+i%26)) + strings.Repeat("_", i/26)
		switch {
		case arg.constant || arg.null:
			standIns[i] = arg
		case arg.settled().Spelling() == "":
			return Type{}
		default:
			standIns[i] = raw(name)
			columns = append(columns, nullOf(arg.settled()).sql+" AS "+name)
		}
	}
	found := t.probe("SELECT " + t.fill(Type{}, template, standIns...).sql + " FROM (SELECT " + strings.Join(columns, ", ") + ")")
	if len(found) != 1 {
		return Type{}
	}
	found[0].Type.Size = 0 // the stand-ins are wider than the arguments
	return found[0].Type
}

// native makes a value from a template that keeps DuckDB's meaning.
func (t *translator) native(template string, args ...value) value {
	return t.fill(t.typeOf(template, args...), template, args...)
}

func (t *translator) field(v value, name string) value {
	if i := slices.IndexFunc(v.items, func(item value) bool { return item.name == name }); i >= 0 && v.isRow() {
		return v.items[i]
	}
	field := t.native("($1).$2", v, raw(duck.Name(name)).fixed())
	field.name = name
	return field
}

// subscript reads what follows a [. Postgres has nothing before an array's first element, where DuckDB counts from its end.
func (t *translator) subscript(v value) value {
	var ends []value
	for more := true; more; more = t.accept(":") {
		end := raw("").fixed()
		if !t.seesOne(":", "]") {
			end = t.expression()
		}
		ends = append(ends, end)
	}
	t.expect("]")
	if v.Dims > 1 {
		t.refuse("a subscript of an array of arrays")
	}
	for i, end := range ends {
		if n, known := end.integer(); v.Dims == 1 && end.sql != "" && (!known || n < 1) {
			ends[i] = t.fill(int4, "CASE WHEN $1 < 0 THEN 0 ELSE $1 END", t.cast(end, int4))
		}
	}
	template := "($1)[" + strings.Join([]string{"$2", "$3", "$4"}[:min(len(ends), 3)], ":") + "]"
	var part value
	switch args := append([]value{v}, ends...); {
	case v.Dims == 0:
		part = t.native(template, args...)
	case len(ends) == 1:
		part = t.fill(v.element(), template, args...)
	default:
		part = t.fill(v.Type, template, args...)
	}
	part.name, part.weak = v.name, v.weak
	return part
}

// collated reads the name of a collation. Text sorts by its bytes, as in C.
func (t *translator) collated(v value) value {
	name := t.identifier()
	if name == "pg_catalog" && t.accept(".") {
		name = t.identifier()
	}
	switch name {
	case "default", "C", "POSIX", "ucs_basic":
		return v
	case "nocase", "noaccent", "nfc", "binary":
		for t.accept(".") {
			name += "." + duck.Name(t.identifier())
		}
		return t.fill(v.Type, "($1 COLLATE $2)", v, raw(name))
	default:
		if len(name) != 2 { // a language, which only DuckDB takes for a collation
			t.refuse("the collation %q", name)
		}
		return t.fill(v.Type, "($1 COLLATE $2)", v, raw(duck.Name(name)))
	}
}
