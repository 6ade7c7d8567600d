package syntax

import (
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A Setting is a SET or a RESET.
type Setting struct {
	name  string // blank for all of them
	value Clauses
	given bool // false for a RESET or DEFAULT
}

// NewSetting reads the value of one setting.
func NewSetting(name, value string) (*Setting, error) {
	return (&cursor{tokens: tokenize("SET " + name + " = " + duck.Text(value))}).setting()
}

// Apply changes a session's settings. A RESET returns them to the defaults.
func (s *Setting) Apply(settings *Clauses, defaults Clauses) {
	value := s.value
	if !s.given {
		value = defaults
	}
	switch s.name {
	case "error":
		settings.Errors = value.Errors
	case "time_limit":
		settings.TimeLimit = value.TimeLimit
	case "confidence":
		settings.Confidence = value.Confidence
	default:
		*settings = value
	}
}

func (c *cursor) setting() (*Setting, error) {
	reset := c.next().is("reset")
	c.accept("session")
	if reset && (c.done() || c.accept("all")) {
		return &Setting{}, c.finish("RESET ALL")
	}
	s := &Setting{name: strings.ToLower(c.peek(0).value())}
	if s.name != "error" && s.name != "time_limit" && s.name != "confidence" {
		return nil, c.fail("unknown setting %q; the settings are error, time_limit and confidence", s.name)
	}
	c.next()
	if reset {
		return s, c.finish("the setting's name")
	}
	if !c.accept("=") && !c.accept("to") {
		return nil, c.fail("expected = and a value, as in SET error = '2%%'")
	}
	s.given = !c.accept("default")
	if s.given {
		if err := c.unquoted().settingValue(s); err != nil {
			return nil, err
		}
	}
	return s, c.finish("the setting's value")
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
	case s.name == "error":
		var tolerance Tolerance
		tolerance, err = c.tolerance("the setting error", true)
		s.value.Errors = []ErrorClause{{Tolerance: tolerance}}
	case s.name == "time_limit":
		s.value.TimeLimit, err = c.duration()
	default:
		s.value.Confidence, err = c.confidence()
	}
	if err != nil {
		return err
	}
	return c.finish("the setting's value")
}
