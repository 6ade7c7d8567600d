package syntax

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// An Op is a kind of expression.
type Op uint8

// The kinds of expression, with the meaning of Name and Args in each.
const (
	Column   Op = iota // Name; before binding, Args may hold the names that follow it after dots
	Number             // Name holds the digits
	String             // Name holds the text
	Keyword            // Name is NULL, true, false, current_date or the like; or a window's frame, with its ends and amounts as Args
	Call               // Name(Args…), in lower case; also operators such as + and ~~
	Compare            // Args[0] Name Args[1]
	And                // any number of Args
	Or                 // any number of Args
	Not                // one argument
	IsNull             // one argument
	In                 // Args[0] IN (Args[1:]…)
	Between            // Args[0] BETWEEN Args[1] AND Args[2]
	Case               // Args are WHEN, THEN, WHEN, THEN, …, ELSE
	Cast               // Args[0] to the type Name
	TryCast            // Args[0] to the type Name
	Filtered           // the aggregate Args[0] FILTER (WHERE Args[1])
	NamedArg           // the argument Name := Args[0]
	Index              // Args[0][Args[1]], or a slice with more Args
	Lambda             // parameters, then the body
	Variable           // the lambda parameter Name
	Distinct           // DISTINCT Args[0], as an aggregate's argument
	Window             // Name is the function; Args: Lists of arguments, partitions and Sorted terms, the frame, any FILTER or IgnoreNulls
	List               // the words Name before Args, unless there are none
	Sorted             // Args[0] in the direction Name
	Star               // the columns of the relation Name, or of all, without Args
	Scalar             // the value of the subquery Name
	Exists             // whether the subquery Name has rows
	InQuery            // Args[0] IN the subquery Name
)

// An Expr is an immutable scalar expression. Two are the same expression when
// their kind and their SQL are the same.
type Expr struct {
	Op   Op
	Name string
	Args []*Expr
	sql  string
}

// New makes an expression.
func New(op Op, name string, args ...*Expr) *Expr {
	e := &Expr{Op: op, Name: name, Args: args}
	e.sql = e.print()
	return e
}

// Expressions that plans share.
var (
	Null  = New(Keyword, "NULL")
	Zero  = New(Number, "0")
	One   = New(Number, "1")
	True  = New(Keyword, "true")
	False = New(Keyword, "false")
)

// IgnoreNulls marks a window function that passes over NULLs.
var IgnoreNulls = New(Keyword, ignoreNulls)

const ignoreNulls = "IGNORE NULLS"

// Col refers to a column.
func Col(name string) *Expr { return New(Column, name) }

// Cols refers to each of some columns.
func Cols(columns []duck.Column) []*Expr {
	exprs := make([]*Expr, len(columns))
	for i, column := range columns {
		exprs[i] = Col(column.Name)
	}
	return exprs
}

// When is value where all the conditions hold, and NULL elsewhere.
func When(value *Expr, conditions ...*Expr) *Expr {
	if len(conditions) == 0 {
		return value
	}
	return New(Case, "", All(conditions...), value, Null)
}

// All joins conditions with AND. It is nil for none.
func All(conditions ...*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	default:
		return New(And, "", conditions...)
	}
}

// String is the expression in DuckDB's SQL, safe to use as any operand.
func (e *Expr) String() string { return e.sql }

// Equal reports whether two expressions are the same.
func (e *Expr) Equal(other *Expr) bool { return e.Op == other.Op && e.sql == other.sql }

// Any reports whether the expression or a part of it passes the test.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// Constant reports whether the expression is the same in every row.
func (e *Expr) Constant() bool {
	return !e.Any(func(part *Expr) bool {
		return part.Op == Column || part.Op == Window || part.Subquery() || part.Aggregate()
	})
}

// Subquery reports whether the expression is itself the use of one.
func (e *Expr) Subquery() bool { return e.Op == Scalar || e.Op == Exists || e.Op == InQuery }

// Has reports whether the expression or a part of it is of a kind.
func (e *Expr) Has(op Op) bool { return e.Any(func(part *Expr) bool { return part.Op == op }) }

// Present is e IS NOT NULL.
func (e *Expr) Present() *Expr { return New(Not, "", New(IsNull, "", e)) }

// Unfiltered parts an aggregate from the condition of its FILTER, which may be nil.
func (e *Expr) Unfiltered() (call, filter *Expr) {
	if e.Op == Filtered {
		return e.Args[0], e.Args[1]
	}
	return e, nil
}

// Arguments lists the arguments of a call, an aggregate or a window function.
func (e *Expr) Arguments() []*Expr {
	if e.Op == Filtered || e.Op == Window {
		return e.Args[0].Args
	}
	return e.Args
}

// Guarded undoes When. Any other expression has no conditions.
func (e *Expr) Guarded() (value *Expr, conditions []*Expr) {
	if e.Op == Case && len(e.Args) == 3 && e.Args[2].Equal(Null) {
		return e.Args[1], e.Args[0].Conjuncts()
	}
	return e, nil
}

// Renamed replaces the columns that have an entry.
func (e *Expr) Renamed(columns map[string]*Expr) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op == Column {
			return columns[part.Name]
		}
		return nil
	})
}

// Columns lists the columns that the expression reads, each once.
func (e *Expr) Columns() []string {
	var names []string
	e.Any(func(part *Expr) bool {
		if part.Op == Column && !slices.Contains(names, part.Name) {
			names = append(names, part.Name)
		}
		return false
	})
	return names
}

// Rewrite replaces parts from the top down. Where replace returns nil, the part
// stays and its arguments are rewritten.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.Rewrite(replace)
	}
	if slices.Equal(args, e.Args) {
		return e
	}
	return New(e.Op, e.Name, args...)
}

// Conjuncts splits a condition at its ANDs. A nil condition has none.
func (e *Expr) Conjuncts() []*Expr {
	if e == nil {
		return nil
	}
	e = e.Lowered()
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Lowered spells BETWEEN and IN as comparisons, where that keeps their meaning.
// Both convert all their operands to one type, so the limits or choices must be
// constants of one kind.
func (e *Expr) Lowered() *Expr {
	if e.Op != Between && e.Op != In {
		return e
	}
	kind := func(e *Expr) [4]bool {
		return [4]bool{e.Op == String, e.decimal(), e.Op == Cast && e.Name == string(duck.Double), e.Zoned()}
	}
	unlike := func(arg *Expr) bool { return kind(arg) != kind(e.Args[1]) || !arg.Constant() || !e.Args[1].Constant() }
	if slices.ContainsFunc(e.Args[2:], unlike) {
		return e
	}
	if e.Op == Between {
		return New(And, "", New(Compare, ">=", e.Args[0], e.Args[1]), New(Compare, "<=", e.Args[0], e.Args[2]))
	}
	if len(e.Args) == 2 {
		return New(Compare, "=", e.Args...)
	}
	return e
}

// Zoned reports whether a constant may be a time with a zone. It is false for the plain literals.
func (e *Expr) Zoned() bool {
	return e.Any(func(part *Expr) bool {
		switch part.Op {
		case Cast, TryCast:
			return strings.Contains(part.Name, "TZ") || strings.Contains(part.Name, "ZONE")
		case Call:
			return zoning[part.Name]
		default:
			return false
		}
	})
}

// decimal reports whether e is plain numbers and arithmetic that keeps them exact.
func (e *Expr) decimal() bool {
	return !e.Any(func(part *Expr) bool {
		if part.Op == Number {
			return strings.ContainsAny(part.Name, "eE")
		}
		return part.Op != Call || !slices.Contains([]string{"+", "-", "*"}, part.Name)
	})
}

var (
	mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
	negated  = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
)

// AgainstConstant reads a comparison as "subject op constant".
func (e *Expr) AgainstConstant() (subject *Expr, op string, constant *Expr, ok bool) {
	if e.Op != Compare || mirrored[e.Name] == "" || e.Args[0].Constant() == e.Args[1].Constant() {
		return nil, "", nil, false
	}
	if e.Args[0].Constant() {
		return e.Args[1], mirrored[e.Name], e.Args[0], true
	}
	return e.Args[0], e.Name, e.Args[1], true
}

// Negated is NOT e, with the NOT moved inward by one step where SQL's
// three-valued logic allows.
func (e *Expr) Negated() *Expr {
	e = e.Lowered()
	switch {
	case e.Op == Not:
		return e.Args[0]
	case e.Op == Compare && negated[e.Name] != "":
		return New(Compare, negated[e.Name], e.Args...)
	case e.Op == And || e.Op == Or:
		args := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = arg.Negated()
		}
		return New(And+Or-e.Op, "", args...)
	default:
		return New(Not, "", e)
	}
}

// Indicator is 1 where e is true and 0 where it is false.
func (e *Expr) Indicator() *Expr { return New(Case, "", e, One, e.Negated(), Zero, Null) }

// Branched writes if() as a CASE, and a condition cast to a number as a cast of one. It is e for anything else.
func (e *Expr) Branched() *Expr {
	switch {
	case e.Op == Call && e.Name == "if" && len(e.Args) == 3:
		return New(Case, "", e.Args...)
	case e.Op == Cast && (duck.Type(e.Name).Integer() || duck.Type(e.Name).Floating()) &&
		slices.Contains([]Op{Compare, And, Or, Not, IsNull, In, Between}, e.Args[0].Op):
		return New(Cast, e.Name, e.Args[0].Indicator())
	default:
		return e
	}
}

// NotTrue holds where e is false or NULL.
func (e *Expr) NotTrue() *Expr { return New(Case, "", e, False, True) }
