package syntax

import "fmt"

const (
	// MaxStatementBytes is the size of the longest statement accepted.
	MaxStatementBytes = 1 << 20
	// MaxNesting is how deep brackets, CASE and DESCRIBE may nest. DuckDB's parser and
	// binder recurse, and some depths beyond this would overflow their stack.
	MaxNesting = 128
	// MaxOperations is the most UNION, EXCEPT, INTERSECT, PIVOT and UNPIVOT in a
	// statement. DuckDB's time to plan them grows with the square of their number.
	MaxOperations = 2000
	// MaxClauses is the most clauses that may follow a query.
	MaxClauses = 1000
	// MaxSpelledBytes is the most SQL that the planner keeps of a query, in which each part
	// of an expression has its own.
	MaxSpelledBytes = 16 << 20
)

// A Limit is the error for a statement that passes one.
type Limit string

func (l Limit) Error() string { return string(l) }

// The limits of a statement.
var (
	ErrTooLong        = Limit(fmt.Sprintf("the statement is longer than the limit of %d bytes", MaxStatementBytes))
	ErrTooDeep        = Limit(fmt.Sprintf("the statement nests deeper than the limit of %d levels", MaxNesting))
	ErrManyOperations = Limit(fmt.Sprintf("the statement has more than the limit of %d set operations and pivots", MaxOperations))
	ErrManyClauses    = Limit(fmt.Sprintf("the statement has more than the limit of %d clauses", MaxClauses))
)

// ErrTooLarge is why a query that passes MaxSpelledBytes runs exactly.
const ErrTooLarge Unsupported = "its expressions are too large once they are spelled out"

// checkShape refuses tokens that nest too deep or have too many operations.
func checkShape(tokens []token) error {
	var open []token // the words whose level has not ended
	operations := 0
	for c := (cursor{tokens: tokens}); !c.done(); {
		t := c.next()
		for len(open) > 0 && open[len(open)-1].depth > t.depth {
			open = open[:len(open)-1]
		}
		switch last := len(open) - 1; {
		case t.kind != wordToken || c.peek(-2).is(".", "as"): // a name
		case t.is("case", "describe", "show", "summarize"),
			t.is("desc") && c.peek(0).is("desc", "select", "from", "with", "values", "table", "pivot", "unpivot", "("):
			open = append(open, t)
		case t.is("end") && last >= 0 && open[last].depth == t.depth && open[last].is("case"):
			open = open[:last]
		case t.is("union", "except", "intersect", "pivot", "unpivot"):
			operations++
			if operations > MaxOperations {
				return ErrManyOperations
			}
		}
		if t.depth+len(open) > MaxNesting {
			return ErrTooDeep
		}
	}
	return nil
}
