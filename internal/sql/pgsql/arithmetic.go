package pgsql

import (
	"fmt"
	"strconv"
	"strings"
)

// arithmetic translates + - * / or % of two numbers.
//
//	7 / 2      7 // 2
//	x / 2.0    x / 2.0
//	x / y      CAST(x AS DOUBLE) // y     for a numeric, since // fails on zero where / gives infinity
func (t *translator) arithmetic(a value, op string, b value) value {
	result := common(a.Type, b.Type)
	result.Size, result.varied = 0, a.varied || b.varied
	switch {
	case result.isFloat() && a.Name != b.Name:
		result = float8
		a, b = t.unrounded(a), t.unrounded(b)
	case result.isFloat():
	case result.is("numeric") && op == "/":
		result = rough
		if a.held != roughly && (b.isWhole() || b.constant && b.isExact() && strings.Trim(fractionOf(b.text), "0") == "") {
			result = quotient
		}
	case !result.isExact():
		result = rough
	case result.isWhole():
		a, b = t.widened(a, b, result.nominalBits())
		result.bits = max(result.nominalBits(), a.bits, b.bits)
	case op == "*":
		result.scale = a.scale + b.scale
	}

	x, _ := strconv.ParseFloat(b.text, 64)
	if safe := b.nonZero || b.constant && x != 0; op == "/" && (result.isInteger() || !safe) {
		op = "//"
		if !result.isInteger() && a.isExact() && b.isExact() {
			a = t.plainCast(a, float8)
		}
	}
	return t.infix(result, a, op, b)
}

func fractionOf(digits string) string {
	_, fraction, _ := strings.Cut(digits, ".")
	return fraction
}

// unrounded makes a float4 a float8. DuckDB would round the number that it meets to a float4 instead.
func (t *translator) unrounded(v value) value {
	if v.is("float4") {
		return t.plainCast(v, float8)
	}
	return v
}

// widened has DuckDB compute on two whole numbers in at least so many bits.
func (t *translator) widened(a, b value, bits int) (value, value) {
	widen := func(v value) value {
		v.bits = bits
		return t.fill(v.Type, "CAST($1 AS "+map[int]string{16: "SMALLINT", 32: "INTEGER", 64: "BIGINT", 128: "HUGEINT"}[bits]+")", v)
	}
	switch {
	case max(a.bits, b.bits) >= bits || a.constant && b.constant && bits <= 32:
	case b.constant:
		constant := widen(b)
		constant.constant, constant.text = true, b.text
		return a, constant
	default:
		return widen(a), b
	}
	return a, b
}

// negated translates a minus sign before a number.
func (t *translator) negated(v value) value {
	switch digits, negative := strings.CutPrefix(v.text, "-"); {
	case !v.constant || !v.isExact():
	case v.is("numeric") && negative:
		return t.numeric(digits)
	case v.is("numeric"):
		return t.numeric("-" + digits)
	default:
		n, _ := strconv.ParseInt(v.text, 10, 64)
		if v.text == "2147483648" {
			return integer(-n, int4)
		} else if n != -1<<(v.nominalBits()-1) {
			return integer(-n, v.Type)
		}
	}
	if v.isWhole() && v.bits < v.nominalBits() {
		return t.arithmetic(integer(0, v.Type), "-", v)
	}
	return t.fill(v.Type, "(-$1)", v)
}

// snapped moves a numeric that is held in a DOUBLE away from zero, by less than its 15th digit. Rounding it to so
// many places then goes as in decimal: 1.005 is stored as 1.00499999999999989, and yet rounds to 1.01.
func (t *translator) snapped(v value, places int) value {
	if v.isExact() || v.held == asQuotient && places == 0 {
		return v
	}
	return t.fill(rough, fmt.Sprintf("($1 + greatest(least($1 * 1e-15, 1e%d), -1e%[1]d))", -places-3), v)
}

// rounding is the rule for round and trunc.
func rounding(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) == 1 {
		return wholeNumber(t, c)
	}
	if len(c.args) != 2 {
		return null, false
	}
	x, digits := t.settle(c.args[0], rough), t.settle(c.args[1], int4)
	if !x.isNumber() || x.isFloat() || !digits.isInteger() {
		return null, false
	}
	places, known := digits.integer()
	if !known && digits.param == 0 && !digits.null {
		t.refuse("%s to a number of places that is not a constant", c.name)
	}
	places = min(max(places, -maxDigits), maxDigits/2)
	result := Type{Name: "numeric", scale: max(places, 0), bits: 128}
	x = t.snapped(x, places)
	if c.name == "trunc" || places < 0 { // otherwise the cast rounds
		if x.isWhole() {
			x = t.plainCast(x, whole)
		}
		x = t.fill(x.Type, c.name+"($1, "+strconv.Itoa(places)+")", x)
	}
	return t.plainCast(x, result), true
}

// wholeNumber is the rule for floor and ceil, and for round and trunc to no places.
func wholeNumber(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 1 {
		return null, false
	}
	x := t.settle(c.args[0], float8)
	switch {
	case !x.isNumber():
		return null, false
	case x.isInteger():
		return t.plainCast(x, float8), true
	case x.isFloat() && c.name == "round":
		return t.fill(float8, "round_even($1, 0)", t.unrounded(x)), true
	case x.isFloat():
		return t.fill(float8, c.name+"($1)", t.unrounded(x)), true
	case x.isWhole():
		return value{sql: x.sql, Type: x.Type}, true
	case x.isExact():
		return t.fill(whole, c.name+"($1)", x), true
	case x.held == asQuotient:
	case c.name == "floor":
		x = t.fill(rough, "($1 + least(abs($1) * 1e-15, 1e-3))", x)
	case c.name == "ceil" || c.name == "ceiling":
		x = t.fill(rough, "($1 - least(abs($1) * 1e-15, 1e-3))", x)
	default:
		x = t.snapped(x, 0)
	}
	return t.fill(whole, "CAST("+c.name+"($1) AS DECIMAL(38,0))", x), true
}

// modulo is the rule for mod, and for div.
func modulo(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 2 || foreign(c.args...) {
		return null, false
	}
	if c.name == "mod" {
		return t.binary(c.args[0], "%", c.args[1]), true
	}
	a, b := t.cast(c.args[0], rough), t.cast(c.args[1], rough)
	if a.isWhole() && b.isWhole() {
		return t.fill(whole, "(CAST($1 AS HUGEINT) // CAST($2 AS HUGEINT))", a, b), true
	}
	return wholeNumber(t, &call{name: "trunc", args: []value{t.arithmetic(a, "/", b)}})
}

// widthBucket is the rule for width_bucket between two bounds.
func widthBucket(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 4 {
		return null, false
	}
	args, of := t.unify(c.args[:3])
	if !of.is("numeric") {
		for i := range args {
			args[i] = t.cast(args[i], float8)
		}
	} else {
		args[0] = t.cast(args[0], rough)
	}
	x, from, to, count := args[0], args[1], args[2], t.settle(c.args[3], int4)
	share := t.arithmetic(t.arithmetic(count, "*", t.arithmetic(x, "-", from)), "/", t.arithmetic(to, "-", from))
	below, _ := wholeNumber(t, &call{name: "floor", args: []value{share}})
	return t.fill(int4, "CAST(CASE WHEN $1 < 0 THEN -1 WHEN $1 > $2 THEN $2 ELSE $1 END + 1 AS INTEGER)", below, count), true
}
