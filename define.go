package ballpark

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/expand"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// create runs CREATE VIEW or CREATE MACRO.
func (s *Session) create(ctx context.Context, c *syntax.Create) error {
	if err := checkName(string(c.Kind), c.Name); err != nil {
		return err
	}
	if c.Temporary {
		return s.createTemporary(ctx, c)
	}
	if s.gate != nil {
		return errorf(CodeForbidden, "a %s cannot be stored from here; write CREATE TEMP %s for one that lasts for this session, "+
			"or use `ballpark query` on the server's machine", c.Kind, strings.ToUpper(string(c.Kind)))
	}
	relations, functions, err := s.db.expander.Uses(ctx, c.Definition)
	if err != nil {
		return err
	}
	return s.db.keeper.Define(ctx, func(m *catalog.Manifest) error {
		stored, err := s.db.stored.of(m)
		if err != nil {
			return err
		}
		stored, changed, err := withDefinition(stored, c)
		if !changed {
			return err
		}
		if err := s.checkDefinition(ctx, c.Definition, expand.Scope{Stored: stored, Variables: s.variables}); err != nil {
			return err
		}
		d := catalog.Definition{Name: c.Name, Macro: c.Kind == syntax.Macro, SQL: c.SQL(), Relations: relations, Functions: functions}
		if i := m.Definition(d.Name, d.Macro); i >= 0 {
			m.Definitions[i] = d
		} else {
			m.Definitions = append(m.Definitions, d)
		}
		return nil
	})
}

func (s *Session) createTemporary(ctx context.Context, c *syntax.Create) error {
	if _, _, err := s.db.expander.Uses(ctx, c.Definition); err != nil {
		return err
	}
	scope, err := s.scope()
	if err != nil {
		return err
	}
	temporary, changed, err := withDefinition(s.temporary, c)
	if !changed {
		return err
	}
	scope.Temporary = temporary
	if err := s.checkDefinition(ctx, c.Definition, scope); err != nil {
		return err
	}
	return s.remember(temporary, s.variables)
}

// withDefinition gives a new list with what a statement defines, unless it is to stay as it is.
func withDefinition(list []*syntax.Definition, c *syntax.Create) (_ []*syntax.Definition, changed bool, _ error) {
	switch i := expand.Index(list, c.Kind, c.Name); {
	case i < 0:
		return append(slices.Clip(list), c.Definition), true, nil
	case c.Replace:
		return slices.Replace(slices.Clone(list), i, i+1, c.Definition), true, nil
	case c.IfAbsent:
		return nil, false, nil
	default:
		return nil, false, errorf(CodeQuery, "the %s %s exists already; write CREATE OR REPLACE to replace it", c.Kind, c.Name)
	}
}

// checkDefinition binds one that is in a scope, so that its mistakes show at once.
func (s *Session) checkDefinition(ctx context.Context, d *syntax.Definition, scope expand.Scope) error {
	if d.Kind == syntax.View && s.db.tables.Require(d.Name) == nil {
		return errorf(CodeQuery, "%s is a table; choose another name for the view", d.Name)
	}
	for _, form := range d.Forms {
		_, admitted, err := s.columnsIn(ctx, scope, trial(d, form))
		if err != nil && (d.Kind == syntax.View || !admitted || namesNothing(err)) {
			return err
		}
	}
	return nil
}

// trial is a query that uses one form of a definition, with NULL for each argument.
func trial(d *syntax.Definition, form syntax.Form) string {
	if d.Kind == syntax.View {
		return "FROM " + duck.Name(d.Name)
	}
	call := duck.Name(d.Name) + "(" + strings.Join(slices.Repeat([]string{"NULL"}, len(form.Params)), ", ") + ")"
	if form.Table {
		return "FROM " + call
	}
	return "SELECT " + call
}

// namesNothing reports whether a macro's trial failed for a name that is not there. Other failures may come of its NULLs.
func namesNothing(err error) bool {
	failure, ok := errors.AsType[*duck.Error](err)
	return ok && (failure.Kind == "Catalog" || strings.HasPrefix(failure.Message, "Referenced column"))
}

// drop runs DROP VIEW or DROP MACRO.
func (s *Session) drop(ctx context.Context, d *syntax.Drop) error {
	scope, err := s.scope()
	if err != nil {
		return err
	}
	switch found, temporary := scope.Find(d.Kind, d.Name); {
	case temporary:
		i := slices.Index(s.temporary, found)
		return s.remember(slices.Delete(slices.Clone(s.temporary), i, i+1), s.variables)
	case found == nil && d.Kind == syntax.View && s.db.tables.Require(d.Name) == nil:
		return errorf(CodeQuery, "%s is a table, which `ballpark drop` removes", d.Name)
	case found == nil && d.IfPresent:
		return nil
	case found == nil:
		return errorf(CodeQuery, "there is no %s %s", d.Kind, d.Name)
	case s.gate != nil:
		return errorf(CodeForbidden, "a stored %s cannot be dropped from here; use `ballpark query` on the server's machine", d.Kind)
	}
	return s.db.keeper.Define(ctx, func(m *catalog.Manifest) error {
		if i := m.Definition(d.Name, d.Kind == syntax.Macro); i >= 0 {
			m.Definitions = slices.Delete(m.Definitions, i, i+1)
		}
		return m.CheckUnused(d.Name, d.Kind == syntax.Macro)
	})
}

// setVariable runs SET VARIABLE or RESET VARIABLE. The value is worked out now, and exactly.
func (q *query) setVariable(ctx context.Context, v *syntax.SetVariable) error {
	s, name := q.session, strings.ToLower(v.Name)
	variables := map[string]string{}
	maps.Copy(variables, s.variables)
	delete(variables, name)
	if v.Value != "" {
		answer, err := q.inner(ctx, "SELECT value::VARCHAR, typeof(value) FROM (SELECT ("+v.Value+"\n) AS value) EXACT")
		if err != nil {
			return err
		}
		if len(answer.Rows) != 1 {
			return errorf(CodeQuery, "a variable takes one value, and this gives %d", len(answer.Rows))
		}
		value := "NULL"
		if text, present := answer.Rows[0][0].(string); present {
			value = duck.Text(text)
		}
		variables[name] = "CAST(" + value + " AS " + answer.Columns[1].Text(answer.Rows[0][1]) + ")"
	}
	return s.remember(s.temporary, variables)
}

// maxSessionBytes is the most SQL that a client of a Gate may keep as temporary views, macros and variables.
const maxSessionBytes = 256 << 10

// remember gives the session new lists, which nothing may change afterwards.
func (s *Session) remember(temporary []*syntax.Definition, variables map[string]string) error {
	const each = 256 // bytes beside the text
	bytes := 0
	for _, d := range temporary {
		bytes += each + len(d.Text)
	}
	for name, value := range variables {
		bytes += each + len(name) + len(value)
	}
	if s.gate != nil && bytes > maxSessionBytes {
		return errorf(CodeLimit, "the session's views, macros and variables would pass the limit of %d bytes; drop some", maxSessionBytes)
	}
	s.temporary, s.variables = temporary, variables
	return nil
}
