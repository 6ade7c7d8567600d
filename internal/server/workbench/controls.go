package workbench

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A statement is one that is being edited. The page's controls have no state of
// their own: each shows some of its clauses, and rewrites them.
type statement struct {
	text    string
	query   syntax.Phrase
	clauses []syntax.Phrase
}

// The controls.
const (
	errorControl      = "error"
	timeControl       = "time"
	orderControl      = "order"
	confidenceControl = "confidence"
)

// leads has the words that open the clause of each control. Its value is the rest.
var leads = map[string][]string{
	errorControl: {"ERROR", "WITHIN"}, timeControl: {"WITHIN"}, orderControl: {"PRESERVE"}, confidenceControl: {"AT", "CONFIDENCE"},
}

// exactly is a value of the error's control, and a whole clause.
const exactly = "EXACT"

func readStatement(text string) statement {
	query, clauses := syntax.Outline(text)
	return statement{text, query, clauses}
}

// takesClauses is false for a command, and for text with no statement or with several.
func (s statement) takesClauses() bool {
	_, rest, _ := syntax.Cut(s.text)
	return len(s.query) > 0 && !s.query[0].Is("set", "reset", "create", "drop", "show", "describe") && syntax.Blank(rest)
}

func (s statement) spelled(p syntax.Phrase) string {
	start, end := p.Span()
	return s.text[start:end]
}

// of lists the clauses that a control shows. One column's error is left to the text.
func (s statement) of(control string) []syntax.Phrase {
	return slices.DeleteFunc(slices.Clone(s.clauses), func(clause syntax.Phrase) bool {
		if control == errorControl {
			return !clause.Starts(exactly) && (!clause.Starts(leads[control]...) || clause.Has("on"))
		}
		return !clause.Starts(leads[control]...)
	})
}

// controls gives the value of each, which is blank if it has no clause.
func (s statement) controls() map[string]string {
	if !s.takesClauses() {
		return nil
	}
	values := map[string]string{}
	for control := range leads {
		values[control] = ""
		if clauses := s.of(control); len(clauses) > 0 {
			values[control] = valueOf(control, s.spelled(clauses[0]))
		}
	}
	return values
}

// valueOf spells a clause's value in one way, however it was written. A malformed one gives "?".
func valueOf(control, clause string) string {
	read, _ := syntax.Read("SELECT 1 " + clause)
	query, valid := read.(*syntax.Query)
	if !valid || query == nil {
		return "?"
	}
	switch c := query.Clauses; {
	case c.Exact:
		return exactly
	case control == errorControl && c.Errors != nil:
		return strings.ToUpper(c.Errors[0].String())
	case control == timeControl && c.TimeLimit > 0:
		return syntax.Duration(c.TimeLimit)
	case control == confidenceControl && c.Confidence > 0:
		return syntax.Percent(c.Confidence)
	case c.Preserves == nil:
		return "?"
	case c.Preserves[0].Resolution == syntax.Tolerance{}:
		return string(c.Preserves[0].Kind)
	default:
		return fmt.Sprintf("%s RESOLUTION %v", c.Preserves[0].Kind, c.Preserves[0].Resolution)
	}
}

// set gives the edits, in order, that rewrite a control's clauses, add one, or with a blank value remove them.
func (s statement) set(control, value string) ([]syntax.Edit, error) {
	switch {
	case leads[control] == nil:
		return nil, fmt.Errorf("there is no control %q", control)
	case !s.takesClauses():
		return nil, errors.New("only a query takes clauses; put the cursor in one")
	}
	clauses, whole := s.of(control), strings.Join(leads[control], " ")+" "+value
	if value == exactly { // which no error may stand beside
		whole = exactly
		clauses = slices.DeleteFunc(slices.Clone(s.clauses), func(c syntax.Phrase) bool { return !c.Starts(exactly) && !c.Starts("error") })
	}
	if len(clauses) == 0 && value != "" {
		_, end := slices.Concat(s.query, slices.Concat(s.clauses...)).Span()
		return []syntax.Edit{{Start: end, End: end, Text: "\n" + whole}}, nil
	}
	var edits []syntax.Edit
	for i, clause := range clauses {
		switch lead := len(leads[control]); {
		case value == "" || i > 0 && control != orderControl:
			edits = append(edits, s.removal(clause))
		case len(clause) <= lead || value == exactly || clause.Starts(exactly):
			edits = append(edits, replacement(clause, whole))
		case control == orderControl:
			edits = append(edits, s.reorder(clause[lead:], value)...)
		default:
			edits = append(edits, replacement(clause[lead:], value))
		}
	}
	for i := 1; i < len(edits); i++ { // two removals may both want the space between them
		edits[i].Start = max(edits[i].Start, edits[i-1].End)
	}
	return edits, nil
}

// reorder changes the kind and the resolution of what follows a PRESERVE, and keeps its other options.
func (s statement) reorder(preserved syntax.Phrase, value string) []syntax.Edit {
	kind, resolution, resolved := strings.Cut(value, " ")
	options := preserved.Split(func(rest syntax.Phrase) bool { return rest[0].Is("of", "resolution", "mistakes", "using") })
	edits := []syntax.Edit{replacement(options[0], kind)}
	i := slices.IndexFunc(options[1:], func(option syntax.Phrase) bool { return option.Starts("resolution") })
	switch _, end := preserved.Span(); {
	case i >= 0 && resolved:
		return append(edits, replacement(options[1+i], resolution))
	case i >= 0:
		return append(edits, s.removal(options[1+i]))
	case resolved:
		return append(edits, syntax.Edit{Start: end, End: end, Text: " " + resolution})
	default:
		return edits
	}
}

func replacement(p syntax.Phrase, text string) syntax.Edit {
	start, end := p.Span()
	return syntax.Edit{Start: start, End: end, Text: text}
}

// removal takes out a phrase and the space before it. After a comment, which
// would swallow what follows, it takes the space after it instead.
func (s statement) removal(p syntax.Phrase) syntax.Edit {
	start, end := p.Span()
	before := strings.TrimRightFunc(s.text[:start], unicode.IsSpace)
	if _, last := syntax.Phrase(syntax.Tokens(before)).Span(); last == len(before) {
		return syntax.Edit{Start: len(before), End: end}
	}
	return syntax.Edit{Start: start, End: len(s.text) - len(strings.TrimLeftFunc(s.text[end:], unicode.IsSpace))}
}
