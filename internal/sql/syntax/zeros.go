package syntax

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// TellsZerosApart reports whether the expression may differ for floating-point values of some of its
// parts that GROUP BY takes for equal: 0 and -0, or two NaNs. Their text does, and so does 1 / x.
func (e *Expr) TellsZerosApart(floating func(part *Expr) bool) bool {
	return e.likeness(floating) == different
}

// A likeness is how alike an expression's values are, for equal values of the floating parts.
type likeness int

const (
	identical likeness = iota
	equal
	different
)

// keepEqual are the functions that give equal numbers for equal numbers.
var keepEqual = set(`+ - * abs cbrt ceil ceiling coalesce exp floor greatest ifnull isfinite isinf isnan least
	ln log10 log2 nullif round round_even sign sqrt trunc`)

func (e *Expr) likeness(floating func(*Expr) bool) likeness {
	if floating(e) {
		return equal
	}
	args := []likeness{identical}
	for _, arg := range e.Args {
		args = append(args, arg.likeness(floating))
	}
	worst := slices.Max(args)
	if worst != equal {
		return worst
	}
	_, _, exact := duck.Type(e.Name).Digits()
	cast := e.Op == Cast || e.Op == TryCast
	switch {
	case e.Op == Compare || e.Op == IsNull || e.Op == In || e.Op == Between || cast && exact:
		return identical
	case e.Op == Case || e.Op == Call && keepEqual[e.Name] || cast && duck.Type(e.Name).Floating():
		return equal
	case e.Op == Call && (e.Name == "/" || e.Name == "//" || e.Name == "%") && args[len(args)-1] == identical:
		return equal
	default:
		return different
	}
}
