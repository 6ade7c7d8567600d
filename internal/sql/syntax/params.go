package syntax

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// MaxParameters is the most parameters that a statement may have.
const MaxParameters = 1<<16 - 1

// A Literal is a parameter's value, written as SQL.
type Literal struct {
	// SQL is a complete expression.
	SQL string
	// Bare is the value as one number or string, which is all that a clause or a
	// SET accepts. It is blank for a value of another kind.
	Bare string
}

// A Template is a statement with holes for parameters.
type Template struct {
	text  string
	holes []hole
	// Parameters is the number of values that the statement takes.
	Parameters int
}

type hole struct {
	token
	index int
	bare  bool
}

func (t token) isParameter() bool {
	return t.kind == symbolToken && (t.text == "?" || t.text[0] == '$' && t.text != "$")
}

// NewTemplate finds the parameters of a statement, which are all ? or all like $1.
func NewTemplate(text string) (*Template, error) {
	if len(text) > MaxStatementBytes {
		return nil, ErrTooLong
	}
	template := &Template{text: text}
	if !strings.ContainsAny(text, "?$") {
		return template, nil
	}
	tokens := tokenize(text)
	for c := (cursor{tokens: tokens}); !c.done(); {
		t := c.next()
		if !t.isParameter() {
			continue
		}
		number, err := len(template.holes)+1, error(nil)
		if t.text != "?" {
			number, err = strconv.Atoi(t.text[1:])
		}
		switch {
		case err != nil || number < 1 || number > MaxParameters:
			return nil, errorAt(t.start, "a parameter is ?, or one of $1 to $%d", MaxParameters)
		case len(template.holes) > 0 && template.holes[0].text[0] != t.text[0]:
			return nil, errorAt(t.start, "the statement mixes ? with numbered parameters; use one kind")
		}
		bare := tokens[0].is("set") && !tokens[1].is("variable") || c.peek(-2).is("within", "confidence", "below", "resolution", "mistakes")
		template.holes = append(template.holes, hole{t, number - 1, bare})
		template.Parameters = max(template.Parameters, number)
	}
	return template, nil
}

// A Bound statement has literals in place of its parameters.
type Bound struct {
	Text  string
	moves []move
}

// A move is the span of a literal in a bound statement, and the parameter that it replaced.
type move struct {
	start, end int
	from       token
}

// Bind fills the holes. Brackets and spaces keep each literal from joining with
// its neighbours, as a string would with an E before it, or a sign with a minus.
func (t *Template) Bind(values []Literal) (*Bound, error) {
	if len(values) != t.Parameters {
		at := -1
		if i := slices.IndexFunc(t.holes, func(h hole) bool { return h.index >= len(values) }); i >= 0 {
			at = t.holes[i].start
		}
		return nil, errorAt(at, "the statement has %d parameter(s), and %d value(s) were given", t.Parameters, len(values))
	}
	if len(t.holes) == 0 {
		return &Bound{Text: t.text}, nil
	}
	var text strings.Builder
	bound, done := &Bound{}, 0
	for _, h := range t.holes {
		value := values[h.index]
		text.WriteString(t.text[done:h.start])
		start := text.Len()
		switch {
		case h.bare && value.Bare != "":
			text.WriteString(" " + value.Bare + " ")
		case value.SQL[0] == '[': // IN would take a list in brackets for one item
			text.WriteString(value.SQL)
		default:
			text.WriteString("(" + value.SQL + ")")
		}
		done = h.end()
		if text.Len() > MaxStatementBytes {
			return nil, ErrTooLong
		}
		bound.moves = append(bound.moves, move{start, text.Len(), h.token})
	}
	bound.Text = text.String() + t.text[done:]
	return bound, nil
}

// Restore moves the position of an error in Text to its place in the template.
func (b *Bound) Restore(err error) error {
	if b.moves == nil {
		return err
	}
	if mistake, ok := errors.AsType[*Error](err); ok {
		mistake.Offset = b.origin(mistake.Offset)
	} else if failure, ok := errors.AsType[*duck.Error](err); ok {
		failure.Offset = b.origin(failure.Offset)
	}
	return err
}

func (b *Bound) origin(offset int) int {
	for _, m := range slices.Backward(b.moves) {
		if offset >= m.end {
			return offset - m.end + m.from.end()
		} else if offset >= m.start {
			return m.from.start
		}
	}
	return offset
}
