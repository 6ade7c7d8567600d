package catalog

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/fault"
)

// A Definition is a stored view or macro.
type Definition struct {
	Name  string `json:"name"`
	Macro bool   `json:"macro,omitempty"`
	// SQL is the statement that makes it.
	SQL string `json:"sql"`
	// Relations and Functions are the names that it uses itself, whether or not they are the store's.
	Relations []string `json:"relations,omitempty"`
	Functions []string `json:"functions,omitempty"`
}

func (d Definition) String() string {
	if d.Macro {
		return "the macro " + d.Name
	}
	return "the view " + d.Name
}

// Definition finds a view or a macro among the Definitions, or gives -1.
func (m *Manifest) Definition(name string, macro bool) int {
	return slices.IndexFunc(m.Definitions, func(d Definition) bool { return d.Macro == macro && SameName(d.Name, name) })
}

// CheckUnused refuses to let a table, a view or a macro go while a definition needs it.
func (m *Manifest) CheckUnused(name string, macro bool) error {
	var users []string
	for _, d := range m.Definitions {
		used := d.Relations
		if macro {
			used = d.Functions
		}
		itself := d.Macro == macro && SameName(d.Name, name)
		if !itself && slices.ContainsFunc(used, func(other string) bool { return SameName(other, name) }) {
			users = append(users, d.String())
		}
	}
	if users == nil {
		return nil
	}
	return fault.New(fault.Argument, "cannot drop %s, which is needed by %s; DROP VIEW or DROP MACRO removes those",
		name, strings.Join(users, " and "))
}

// CheckNoView refuses a table the name of a view.
func (m *Manifest) CheckNoView(name string) error {
	if m.Definition(name, false) < 0 {
		return nil
	}
	return fault.New(fault.Argument, "%s is a view; drop it first with DROP VIEW, or choose another name", name)
}
