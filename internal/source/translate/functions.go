package translate

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A rule translates a call, once its arguments are.
type rule func(t *translation, name string, args []value) value

// A form is one way to call a function. Its parameters are a letter each: d for a
// DOUBLE, i for a BIGINT, t for text, w for a date or time on the session's wall
// clock, and r for the result's type. The template has $1 for the first.
type form struct{ parameters, template string }

// forms is the rule for a function that needs only a template for each number of arguments.
func forms(choices ...form) rule {
	return func(t *translation, name string, args []value) value {
		i := slices.IndexFunc(choices, func(f form) bool { return len(f.parameters) == len(args) })
		if i < 0 {
			return t.refuse("%s() with %d arguments", name, len(args))
		}
		return t.apply(name, choices[i], args, t.resultOf(name, args...))
	}
}

func plain(parameters, template string) rule { return forms(form{parameters, template}) }

func (t *translation) apply(name string, f form, args []value, result duck.Type) value {
	if result == nullType {
		return null
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch kind := f.parameters[i]; {
		case kind == 'd' && (arg.typ.Numeric() || arg.untyped()):
			args[i] = t.cast(arg, duck.Double)
		case kind == 'i' && (arg.typ.Integer() || arg.untyped()):
			args[i] = t.cast(arg, duck.BigInt)
		case kind == 't' && (arg.typ == duck.Varchar || arg.untyped()):
			args[i] = t.cast(arg, duck.Varchar)
		case kind == 'w' && arg.typ.Temporal():
			args[i] = t.wall(arg)
		case kind == 'r' && result.Numeric():
			args[i] = t.cast(arg, result)
		default:
			return t.refuse("%s() of a value of type %s", name, arg.typ)
		}
	}
	return t.typed(t.fill(f.template, args...), result)
}

// typed makes a value of a type from SQL whose integers are BIGINT and whose fractions are DOUBLE.
func (t *translation) typed(sql string, typ duck.Type) value {
	if typ == duck.BigInt || typ == duck.Double || typ == duck.Varchar || typ == duck.Boolean {
		return value{sql: sql, typ: typ}
	}
	return t.as(sql, typ)
}

// functions has the rule for each scalar function.
var functions = map[string]rule{}

// define adds rules to a table. Each key lists the names of one function.
func define[T any](table map[string]T, rules map[string]T) {
	for names, r := range rules {
		for name := range strings.FieldsSeq(names) {
			table[name] = r
		}
	}
}

func init() {
	define(functions, map[string]rule{
		"coalesce ifnull": func(t *translation, _ string, args []value) value {
			args, typ := t.unify(args)
			return value{sql: "coalesce(" + join(append(args, null), ", ") + ")", typ: typ}
		},
		"nullif": func(t *translation, _ string, args []value) value {
			return value{sql: "if(" + t.compare("=", args[0], args[1]).sql + ", NULL, " + t.stored(args[0]).sql + ")", typ: args[0].typ}
		},
		"if": func(t *translation, _ string, args []value) value { return t.choice(args) },
		"try": func(t *translation, _ string, args []value) value {
			return value{sql: "TRY(" + t.stored(args[0]).sql + ")", typ: args[0].typ}
		},
		"typeof": func(t *translation, _ string, args []value) value {
			return value{sql: t.quoted(string(args[0].typ)).sql, typ: duck.Varchar}
		},
		"least": extreme("<="), "greatest": extreme(">="),
		"round_even": func(t *translation, name string, args []value) value {
			t.fixed(name, args[1])
			if digits, _ := t.cast(args[1], "INTEGER").whole(); digits != 0 || args[0].typ != duck.Double {
				return t.refuse("%s() but of a DOUBLE to 0 digits", name)
			}
			return t.typed(t.fill("if(abs($1 - truncate($1)) = 0.5, 2 * round($1 / 2), round($1))", args[0]), duck.Double)
		},
		"round": rounding("round"), "trunc": rounding("truncate"), "floor": rounding("floor"), "ceil ceiling": rounding("ceiling"),

		syntax.LowerBound + " " + syntax.UpperBound: func(t *translation, _ string, args []value) value {
			return t.cast(args[0], duck.Double)
		},
		syntax.AbsoluteError + " " + syntax.RelativeError: func(t *translation, _ string, args []value) value {
			return value{sql: "if(" + t.cast(args[0], duck.Double).sql + " IS NOT NULL, 0e0)", typ: duck.Double}
		},

		"abs @":          plain("r", "abs($1)"),
		"sign":           plain("d", "if(is_nan($1), 0, sign($1))"),
		"pow power ** ^": plain("dd", "if($1 = 1 AND $2 IS NOT NULL OR $1 = -1 AND is_infinite($2), 1, power($1, $2))"),
		"log":            forms(form{"d", "log10($1)"}, form{"dd", "(log10($2) / log10($1))"}),
		// Trino divides two logarithms, which is not exact even at a power of two.
		"log2":  plain("d", "if(power(2, round(log2($1))) = $1, round(log2($1)), log2($1))"),
		"atan2": plain("dd", "atan2($1, $2)"),
		"md5_number_lower": plain("t", "(CAST(from_big_endian_64(reverse(substr(md5(to_utf8($1)), 9, 8))) AS DECIMAL(20,0)) + "+
			"DECIMAL '18446744073709551616') % DECIMAL '18446744073709551616'"),
		"isnan":    plain("d", "is_nan($1)"),
		"isinf":    finiteness("is_infinite($1)", "($1 <> $1)"),
		"isfinite": finiteness("is_finite($1)", "($1 = $1)"),
		"&":        plain("ii", "bitwise_and($1, $2)"),
		"|":        plain("ii", "bitwise_or($1, $2)"),
		"xor":      plain("ii", "bitwise_xor($1, $2)"),
		">>": plain("ii",
			"if($2 BETWEEN 0 AND 63, bitwise_right_shift_arithmetic($1, CAST($2 AS INTEGER)), bitwise_and($1, $2) * 0)"),
	})
	for name := range strings.FieldsSeq("sqrt cbrt exp ln log10 sin cos tan asin acos atan sinh cosh tanh degrees radians") {
		functions[name] = plain("d", name+"($1)")
	}
}

// finiteness has one template for numbers, and one for dates, which in Trino are all finite.
func finiteness(number, date string) rule {
	return func(t *translation, name string, args []value) value {
		if args[0].typ.Temporal() {
			return boolean(t.fill(date, args...))
		}
		return t.apply(name, form{"d", number}, args, duck.Boolean)
	}
}

// synonyms has the operator that each of some functions stands for.
var synonyms = map[string]string{"add": "+", "date_add": "+", "subtract": "-", "multiply": "*", "divide": "//", "mod": "%"}

func (t *translation) call(e *syntax.Expr) value {
	switch name := e.Name; {
	case operators[name] != "":
		return t.arithmetic(name, t.exprs(e.Args))
	case synonyms[name] != "":
		return t.arithmetic(synonyms[name], t.exprs(e.Args))
	case spanUnits[name] != (spanUnit{}):
		return t.spanOf(e)
	case functions[name] != nil:
		if args := t.exprs(e.Args); t.err == nil {
			return functions[name](t, name, args)
		}
		return null
	default:
		return t.refuse("%s()", name)
	}
}
