package syntax

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// TimeZone is the name of the one setting that is no clause.
const TimeZone = "timezone"

// A Setting is a SET or a RESET.
type Setting struct {
	Name string // blank for all of them
	// Text is the value without its quotes. It is blank for a RESET or DEFAULT.
	Text  string
	value Clauses
}

// NewSetting reads the value of one setting.
func NewSetting(name, value string) (*Setting, error) {
	return (&cursor{tokens: tokenize("SET " + name + " = " + duck.Text(value))}).setting()
}

// Apply changes a session's settings. A RESET returns them to the defaults.
func (s *Setting) Apply(settings *Clauses, defaults Clauses) {
	value := s.value
	if s.Text == "" {
		value = defaults
	}
	switch s.Name {
	case "error":
		settings.Errors = value.Errors
	case "time_limit":
		settings.TimeLimit = value.TimeLimit
	case "confidence":
		settings.Confidence = value.Confidence
	case "":
		*settings = value
	}
}

func (c *cursor) setting() (*Setting, error) {
	reset := c.next().is("reset")
	c.accept("session")
	if reset && (c.done() || c.accept("all")) {
		return &Setting{}, c.finish("RESET ALL")
	}
	s := &Setting{Name: strings.ToLower(c.peek(0).value())}
	spaced := c.accept("time", "zone")
	switch {
	case spaced:
		s.Name = TimeZone
	case slices.Contains([]string{"error", "time_limit", "confidence", TimeZone}, s.Name):
		c.next()
	default:
		return nil, c.fail("unknown setting %q; the settings are error, time_limit, confidence and TimeZone", s.Name)
	}
	if reset {
		return s, c.finish("the setting's name")
	}
	if !c.accept("=") && !c.accept("to") && !spaced {
		return nil, c.fail("expected = and a value, as in SET error = '2%%'")
	}
	switch {
	case c.accept("default"), s.Name == TimeZone && c.accept("local"):
	case s.Name == TimeZone:
		if c.peek(0).value() == "" {
			return nil, c.fail("expected a time zone, as in SET TimeZone = 'Asia/Tokyo'")
		}
		s.Text = c.next().value()
	default:
		value := c.unquoted()
		s.Text = value.rest()
		if err := value.settingValue(s); err != nil {
			return nil, err
		}
	}
	return s, c.finish("the setting's value")
}

// rest spells the tokens that are left.
func (c *cursor) rest() string {
	var words []string
	for _, t := range c.tokens[c.at:] {
		words = append(words, t.text)
	}
	return strings.Join(words, " ")
}

// unquoted reads a value that may be in quotes, and returns a cursor over it.
func (c *cursor) unquoted() *cursor {
	t := c.peek(0)
	inner := tokenize(t.value())
	if t.kind != stringToken || len(inner) == 0 {
		return c
	}
	c.next()
	for i := range inner {
		inner[i].start += t.start + 1
	}
	return &cursor{tokens: inner}
}

func (c *cursor) settingValue(s *Setting) (err error) {
	switch {
	case c.accept("off"):
	case s.Name == "error":
		var tolerance Tolerance
		tolerance, err = c.tolerance("the setting error", true)
		s.value.Errors = []ErrorClause{{Tolerance: tolerance}}
	case s.Name == "time_limit":
		s.value.TimeLimit, err = c.duration()
	default:
		s.value.Confidence, err = c.confidence()
	}
	if err != nil {
		return err
	}
	return c.finish("the setting's value")
}
