package syntax

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// A Parser parses queries, and spares DuckDB the ones that differ from an earlier
// query only in the literals of their WHERE. It is safe for concurrent use.
//
// The second time that it sees a shape, it also parses the query with a marker in
// place of each such literal. If putting the literals back gives the real parse,
// the marked one becomes the shape's template.
type Parser struct {
	engine    *duck.Engine
	templates *memo.Cache[string, *template]
}

type template struct {
	marked *Select // nil if the shape has no template
	tried  bool
	bytes  int // that marked takes
}

// treeBytes is about what a parsed query takes for each byte of its text.
const treeBytes = 64

// NewParser makes a Parser.
func NewParser(engine *duck.Engine) *Parser {
	templates := memo.New(16<<20, func(shape string, t *template) int { return len(shape) + t.bytes })
	return &Parser{engine, templates}
}

// Parse is Query.Parse.
func (p *Parser) Parse(ctx context.Context, q *Query) (*Select, error) {
	shape := q.Shape()
	t, seen := p.templates.Get(shape)
	if seen && t.marked != nil {
		return t.marked.filled(q), nil
	}
	parsed, err := q.Parse(ctx, p.engine)
	if err != nil || seen && t.tried {
		return parsed, err
	}
	t = (&template{tried: seen})
	if seen && parsed.Subqueries == nil && parsed.Branches == nil {
		marked, err := (&Query{SQL: q.marked()}).Parse(ctx, p.engine)
		if err == nil && reflect.DeepEqual(marked.filled(q), parsed) {
			t.marked, t.bytes = marked, treeBytes*len(q.SQL)
		}
	}
	p.templates.Add(shape, t)
	return parsed, nil
}

// literals calls visit for each token, saying whether it is a plain literal in the outermost WHERE,
// or if nested in any WHERE or WHEN.
func (q *Query) literals(nested bool, visit func(t token, variable bool)) {
	filtering := []bool{false} // at each depth
	choosing := 0              // WHENs that have had no THEN
	for i, t := range q.tokens {
		depth := max(t.depth, 0)
		for len(filtering) <= depth {
			filtering = append(filtering, filtering[len(filtering)-1])
		}
		filtering = filtering[:depth+1]
		if (depth == 0 || nested) && t.is("where", "select", "group", "having", "window", "qualify",
			"order", "limit", "offset", "fetch", "union", "except", "intersect") {
			filtering[depth] = t.is("where") && i > 0 && !q.tokens[i-1].is("as", ".") // else it is a name
		}
		if nested && t.is("when") {
			choosing++
		} else if choosing > 0 && t.is("then") {
			choosing--
		}
		plain := Token{t}.IsString() || Token{t}.IsDigits()
		visit(t, (filtering[depth] || choosing > 0) && plain)
	}
}

// Shape is the query without the values in its WHERE. Queries of one shape
// have the same output columns.
func (q *Query) Shape() string { return q.shape(false) }

// Outline is the query without the values in any WHERE or WHEN, those of its subqueries too.
func (q *Query) Outline() string { return q.shape(true) }

// Skeleton is the query without any of its numbers and strings.
func (q *Query) Skeleton() string {
	var skeleton strings.Builder
	q.literals(false, func(t token, _ bool) {
		if t.kind != stringToken && t.kind != numberToken {
			skeleton.WriteString(t.text)
		}
		skeleton.WriteByte(' ')
	})
	return skeleton.String()
}

func (q *Query) shape(nested bool) string {
	var shape strings.Builder
	previous := 0
	q.literals(nested, func(t token, variable bool) {
		if t.start > previous { // it parts the symbols of two operators
			shape.WriteByte(' ')
		}
		previous = t.end()
		if variable {
			shape.Write([]byte{0, byte(t.kind)})
		} else {
			shape.WriteString(t.text)
		}
	})
	return shape.String()
}

func marker(n int) string { return fmt.Sprint(7_431_958_206_000_000 + n) }

func (q *Query) marked() string {
	var sql strings.Builder
	done, n := 0, 0
	q.literals(false, func(t token, variable bool) {
		if variable {
			text := marker(n)
			if t.kind == stringToken {
				text = "'" + text + "'"
			}
			sql.WriteString(q.SQL[done:t.start] + text)
			done = t.end()
			n++
		}
	})
	return sql.String() + q.SQL[done:]
}

// filled is a template with a query's literals in place of the markers.
func (s *Select) filled(q *Query) *Select {
	values := map[string]string{}
	q.literals(false, func(t token, variable bool) {
		if variable {
			values[marker(len(values))] = t.value()
		}
	})
	filled := *s
	filled.Where = s.Where.Rewrite(func(e *Expr) *Expr {
		name, negative := strings.CutPrefix(e.Name, "-")
		switch value, marked := values[name]; {
		case !marked || e.Op != Number && e.Op != String:
			return nil
		case negative:
			return New(e.Op, "-"+value)
		default:
			return New(e.Op, value)
		}
	})
	return &filled
}
