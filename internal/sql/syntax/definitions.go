package syntax

import (
	"slices"
	"strings"
)

// A Kind is View or Macro. Each has names of its own, and views share theirs with tables.
type Kind string

// The kinds of definition.
const (
	View  Kind = "view"
	Macro Kind = "macro"
)

// A Definition is a view or a macro. It is immutable.
type Definition struct {
	Kind Kind
	Name string
	// Text is its statement from the name on.
	Text string
	// Columns rename the first of a view's.
	Columns []string
	// Forms has a view's query, or each overload of a macro.
	Forms []Form
}

// A Form is some SQL, and the parameters that it takes.
type Form struct {
	Params []Param
	// Table says that Body is a query. Otherwise it is an expression.
	Table bool
	Body  string
	// Offset is where Body starts in the statement that was read.
	Offset int
}

// A Param has an expression for its Default, or a blank.
type Param struct{ Name, Default string }

// Create is CREATE [OR REPLACE] [TEMP] VIEW or MACRO [IF NOT EXISTS].
type Create struct {
	*Definition
	Replace, Temporary, IfAbsent bool
}

// Drop is DROP VIEW or MACRO [IF EXISTS].
type Drop struct {
	Kind      Kind
	Name      string
	IfPresent bool
}

// ShowDefinitions is SHOW VIEWS or SHOW MACROS.
type ShowDefinitions struct{ Kind Kind }

// SetVariable is SET VARIABLE, or with no Value RESET VARIABLE.
type SetVariable struct {
	Name string
	// Value is an expression, which starts at Offset.
	Value  string
	Offset int
}

func (*Create) statement()         {}
func (*Drop) statement()           {}
func (ShowDefinitions) statement() {}
func (*SetVariable) statement()    {}

// SQL is the statement that makes the definition.
func (d *Definition) SQL() string { return "CREATE " + strings.ToUpper(string(d.Kind)) + " " + d.Text }

// ReadDefinition undoes SQL.
func ReadDefinition(sql string) (*Definition, error) {
	statement, err := Read(sql)
	if create, ok := statement.(*Create); ok && err == nil {
		return create.Definition, nil
	} else if err != nil {
		return nil, err
	}
	return nil, errorAt(-1, "expected CREATE VIEW or CREATE MACRO")
}

// kind steps over the word for one, or gives a blank.
func (c *cursor) kind() Kind {
	switch {
	case c.accept("view"):
		return View
	case c.accept("macro"), c.accept("function"):
		return Macro
	default:
		return ""
	}
}

// definitionName reads a name, after any schema that it can be in.
func (c *cursor) definitionName(kind Kind, err *error) string {
	for c.peek(1).is(".") && slices.Contains([]string{"main", "memory", "temp"}, Token{c.peek(0)}.Name()) {
		c.at += 2
	}
	name := c.name("the "+string(kind), err)
	if *err == nil && c.sees(".") {
		*err = errorAt(c.peek(-1).start, "there is no schema %s; leave it out", name)
	}
	return name
}

func (c *cursor) create(text string) (_ *Create, err error) {
	first := c.next()
	s := &Create{Definition: &Definition{}, Replace: c.accept("or", "replace")}
	s.Temporary = c.accept("temp") || c.accept("temporary")
	s.Kind = c.kind()
	if s.Kind == "" {
		return nil, errorAt(first.start, "%s", ReadOnly)
	}
	s.IfAbsent = c.accept("if", "not", "exists")
	s.Name = c.definitionName(s.Kind, &err)
	switch {
	case err != nil:
		return nil, err
	case s.Replace && s.IfAbsent:
		return nil, errorAt(first.start, "OR REPLACE and IF NOT EXISTS contradict each other; keep one")
	}
	s.Text = text[c.peek(-1).start:c.tokens[len(c.tokens)-1].end()]
	if s.Kind == View {
		return s, c.view(text, s.Definition)
	}
	for more := true; more; more = c.accept(",") {
		form, err := c.macro(text)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(s.Forms, func(other Form) bool { return len(other.Params) == len(form.Params) }) {
			return nil, errorAt(form.Offset, "the macro has two forms with %d parameter(s)", len(form.Params))
		}
		s.Forms = append(s.Forms, form)
	}
	return s, nil
}

func (c *cursor) view(text string, d *Definition) (err error) {
	if c.accept("(") {
		for more := true; more && err == nil; more = c.accept(",") {
			d.Columns = append(d.Columns, c.name("a column", &err))
		}
		if err == nil && !c.accept(")") {
			err = c.fail("expected a comma or a closing bracket")
		}
	}
	if err != nil {
		return err
	}
	if !c.accept("as") {
		return c.fail("expected AS and a query, as in CREATE VIEW paid AS FROM trips WHERE fare > 0")
	}
	form := Form{Table: true}
	form.Body, form.Offset, err = c.body(text, "a query", func() bool { return false })
	d.Forms = []Form{form}
	return err
}

func (c *cursor) macro(text string) (form Form, err error) {
	const example = "as in CREATE MACRO net(price, tax := 0.2) AS price * (1 - tax)"
	if !c.accept("(") {
		return form, c.fail("expected the macro's parameters in brackets, %s", example)
	}
	for more := !c.sees(")"); more; more = c.accept(",") {
		start := c.peek(0).start
		param := Param{Name: c.name("a parameter", &err)}
		if err == nil && (c.accept(":", "=") || c.accept("=", ">")) {
			ends := func() bool { return c.peek(0).depth == 0 || c.sees(",") && c.peek(0).depth == 1 }
			param.Default, _, err = c.body(text, "a default", ends)
		}
		switch {
		case err != nil:
			return form, err
		case c.peek(0).kind == wordToken:
			return form, c.fail("a parameter takes no type here; cast it in the macro's body")
		case slices.ContainsFunc(form.Params, func(other Param) bool { return strings.EqualFold(other.Name, param.Name) }):
			return form, errorAt(start, "the macro has two parameters named %s", param.Name)
		}
		form.Params = append(form.Params, param)
	}
	if !c.accept(")", "as") {
		return form, c.fail("expected a closing bracket and AS, %s", example)
	}
	form.Table = c.accept("table")
	// A query has commas of its own, so another form can follow only one in brackets.
	enclosed := !form.Table || c.sees("(")
	ends := func() bool { return enclosed && c.sees(",", "(") && c.peek(0).depth == 0 }
	form.Body, form.Offset, err = c.body(text, "the macro's body", ends)
	return form, err
}

// body reads SQL up to where ends says, or to the end of the statement.
func (c *cursor) body(text, what string, ends func() bool) (sql string, offset int, err error) {
	if c.done() || ends() {
		return "", 0, c.fail("expected %s", what)
	}
	first := c.peek(0)
	for ; !c.done() && !ends(); c.next() {
		if c.peek(0).depth < 0 {
			return "", 0, c.fail("this bracket closes none")
		}
		if c.peek(0) != first && c.startsClause() {
			return "", 0, c.fail("a clause such as ERROR WITHIN belongs to the query that is run, so leave it out here")
		}
	}
	return text[first.start:c.peek(-1).end()], first.start, nil
}

func (c *cursor) drop() (_ *Drop, err error) {
	first := c.next()
	s := &Drop{Kind: c.kind()}
	if s.Kind == "" {
		return nil, errorAt(first.start, "%s", ReadOnly)
	}
	if s.Kind == Macro && c.sees("table") && c.peek(1).kind != endToken {
		c.next()
	}
	s.IfPresent = c.accept("if", "exists")
	s.Name = c.definitionName(s.Kind, &err)
	if err != nil {
		return nil, err
	}
	return s, c.finish("the name")
}

func (c *cursor) setVariable(text string) (_ *SetVariable, err error) {
	reset := c.next().is("reset")
	c.next()
	s := &SetVariable{Name: c.name("the variable", &err)}
	switch {
	case err != nil:
		return nil, err
	case reset:
		return s, c.finish("the variable's name")
	case !c.accept("=") && !c.accept("to"):
		return nil, c.fail("expected = and a value, as in SET VARIABLE since = DATE '2026-01-01'")
	}
	s.Value, s.Offset, err = c.body(text, "a value", func() bool { return false })
	return s, err
}
