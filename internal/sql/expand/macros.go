package expand

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const getVariable = "getvariable"

// An argument is what a call gives a parameter.
type argument struct {
	// name is blank if it is given by its place.
	name string
	// given is its text in the call, and sql is that written out, in brackets.
	given, sql string
	// columns are the names by which it refers to any. A subquery of the macro must not take them for its own.
	columns []string
}

func mistakef(format string, args ...any) error {
	return &duck.Error{Kind: "Binder", Message: fmt.Sprintf(format, args...), Offset: -1}
}

func (s *source) call(use site) (*replacement, error) {
	name, open := s.tokens[use.last], use.last+1
	last := closer(s.tokens, open)
	oneString := last == open+2 && s.tokens[open+1].IsString()
	macro, temporary := s.scope.Find(syntax.Macro, name.Value())
	switch {
	case macro != nil:
		return s.macro(macro, temporary, use, last)
	case use.role == tableFunction && name.Is(parquetReaders...) && oneString:
		return s.file(use, last, s.tokens[open+1].Value(), name.Value())
	case use.role != function || name.Name() != getVariable:
		return nil, nil
	case !oneString || !s.inOwnSchema(use):
		return nil, mistakef("getvariable takes a variable's name in quotes, as in getvariable('since')")
	}
	value := s.scope.Variables[strings.ToLower(s.tokens[open+1].Value())]
	return &replacement{use.first, last, "(" + cmp.Or(value, "NULL") + ")"}, nil
}

var wholeNumber = regexp.MustCompile(`^[( ]*\d+[) ]*$`)

func (s *source) macro(d *syntax.Definition, temporary bool, use site, last int) (*replacement, error) {
	if s.at(use.first - 1).Is(".") {
		return nil, mistakef("only a column can be put before a macro with a dot; write %s(…) around this", d.Name)
	}
	given, err := s.given(use, last)
	if err != nil {
		return nil, err
	}
	form, err := choose(d, given, use.role == tableFunction)
	if err != nil {
		return nil, err
	}
	body, leave, err := s.enter(d, form, temporary)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := s.pass(d, form, given, body); err != nil {
		return nil, err
	}
	body.hidden = s.hidden
	sql, err := body.body(form)
	switch {
	case err != nil:
		return nil, err
	case form.Table:
		return s.standIn(use, last, sql, d.Name), nil
	case s.at(last + 1).Is("over"):
		sql = " " + sql[1:len(sql)-1] // which is then valid if the macro is one call
	case s.at(use.first-1).Is("by", ",") && wholeNumber.MatchString(sql):
		sql = " coalesce" + sql // or it could be taken for the number of a column
	}
	return &replacement{use.first, last, sql}, nil
}

// given writes out the arguments of a call that ends at last.
func (s *source) given(use site, last int) (given []argument, err error) {
	var spans [][2]int
	if !s.inOwnSchema(use) { // x.f() is f(x)
		spans = append(spans, [2]int{use.first, use.last - 1})
	}
	for from, i := use.last+2, use.last+2; i <= last; i++ {
		if i > from && (i == last || s.tokens[i].Is(",")) {
			spans = append(spans, [2]int{from, i})
			from = i + 1
		} else if s.tokens[i].Is("(", "[", "{") {
			i = closer(s.tokens, i)
		}
	}
	for _, span := range spans {
		var arg argument
		from, to := span[0], span[1]
		if s.at(from+1).Is(":") && s.at(from+2).Is("=") || s.at(from+1).Is("=") && s.at(from+2).Is(">") {
			arg.name = s.tokens[from].Value()
			from += 3
		}
		if arg.sql, err = s.written(from, to); err != nil {
			return nil, err
		}
		arg.given, arg.sql, arg.columns = s.called(from, to-1), "("+arg.sql+")", s.columnsIn(from, to)
		given = append(given, arg)
	}
	return given, nil
}

// columnsIn lists the columns that some tokens refer to, themselves or through the source's own parameters.
func (s *source) columnsIn(from, to int) (names []string) {
	for i := from; i < to; i++ {
		if arg, isParameter := s.argumentAt(i); isParameter {
			names = append(names, arg.columns...)
		} else if s.isColumn(i) {
			names = append(names, s.tokens[i].Value())
		}
	}
	return names
}

// match gives the number of the argument for each parameter, which is -1 where it has its default.
func match(form *syntax.Form, given []argument) (places []int, fits bool) {
	places = slices.Repeat([]int{-1}, len(form.Params))
	for i, arg := range given {
		at := i
		if arg.name != "" {
			at = slices.IndexFunc(form.Params, func(p syntax.Param) bool { return catalog.SameName(p.Name, arg.name) })
		}
		if at < 0 || at >= len(places) || places[at] >= 0 {
			return nil, false
		}
		places[at] = i
	}
	for at, param := range form.Params {
		if places[at] < 0 && param.Default == "" {
			return nil, false
		}
	}
	return places, true
}

// choose finds the one form of a macro that takes some arguments.
func choose(d *syntax.Definition, given []argument, inFrom bool) (chosen *syntax.Form, _ error) {
	for i := range d.Forms {
		if _, fits := match(&d.Forms[i], given); fits && chosen != nil {
			return nil, mistakef("more than one form of the macro fits this call: %s", Signatures(d))
		} else if fits {
			chosen = &d.Forms[i]
		}
	}
	switch {
	case chosen == nil:
		return nil, mistakef("these arguments do not fit the macro %s", Signatures(d))
	case chosen.Table && !inFrom:
		return nil, mistakef("the macro %s gives a table, so it belongs in FROM", d.Name)
	case !chosen.Table && inFrom:
		return nil, mistakef("the macro %s gives a value, so it cannot be in FROM", d.Name)
	}
	return chosen, nil
}

// Signatures says how a macro is called, as in net(price, tax := 0.2).
func Signatures(d *syntax.Definition) string {
	var forms []string
	for _, form := range d.Forms {
		var params []string
		for _, param := range form.Params {
			params = append(params, strings.TrimSuffix(syntax.Spelled(param.Name)+" := "+param.Default, " := "))
		}
		forms = append(forms, syntax.Spelled(d.Name)+"("+strings.Join(params, ", ")+")")
	}
	return strings.Join(forms, " or ")
}

// pass gives the body of a macro its arguments. It refuses a call whose columns could come to mean something else there.
func (s *source) pass(d *syntax.Definition, form *syntax.Form, given []argument, body *source) error {
	places, _ := match(form, given)
	body.arguments = map[string]argument{}
	for at, param := range form.Params {
		arg := argument{given: param.Default}
		var err error
		if places[at] >= 0 {
			arg = given[places[at]]
		} else if arg.sql, err = body.defaultOf(param); err != nil {
			return err
		}
		if form.Table { // where a name that is passed means a column of the macro's own tables
			arg.columns = nil
		}
		if i := slices.IndexFunc(arg.columns, func(name string) bool { return contains(body.lambdas, name) }); i >= 0 {
			return mistakef("the macro %s has a lambda whose parameter is also named %s; rename that", d.Name, arg.columns[i])
		}
		body.arguments[strings.ToLower(param.Name)] = arg
	}
	if table := body.sharedTable(s); table != "" {
		return mistakef("both the query and the macro %s read %s, so a column that is passed could be of either; "+
			"give the table an alias in the macro, or write the subquery out", d.Name, table)
	}
	return nil
}

func (s *source) defaultOf(param syntax.Param) (string, error) {
	form := syntax.Form{Body: param.Default}
	value, err := s.open(form)
	if err != nil {
		return "", err
	}
	value.scope = s.scope
	return value.body(&form)
}

// sharedTable finds a relation that the caller reads, and that a subquery which uses its columns reads under the same name.
func (s *source) sharedTable(caller *source) (name string) {
	var callers map[string]bool
	for open := 0; open < len(s.tokens); open++ {
		if !s.opensSubquery(open) {
			continue
		}
		last := closer(s.tokens, open)
		if s.borrowed(open) != nil {
			if callers == nil {
				callers = caller.plainRelations(0, len(caller.tokens))
			}
			for name := range s.plainRelations(open, last) {
				if callers[name] {
					return name
				}
			}
		}
		open = last
	}
	return ""
}

// plainRelations has the names, in lower case, of those among some tokens that have no alias.
func (s *source) plainRelations(from, to int) map[string]bool {
	names := map[string]bool{}
	for i := from; i < to; i++ {
		if use, isSite := s.sites[i]; isSite && use.role == relation && !use.aliased {
			names[strings.ToLower(s.tokens[use.last].Value())] = true
		}
	}
	return names
}

func (s *source) opensSubquery(i int) bool { return s.tokens[i].Is("(") && startsQuery(s.at(i+1)) }

// borrowed lists the parameters that bring a column of the caller's into the subquery at a bracket.
func (s *source) borrowed(open int) (params []string) {
	for _, t := range s.tokens[open:closer(s.tokens, open)] {
		if s.arguments[t.Name()].columns != nil && !slices.Contains(params, t.Name()) {
			params = append(params, t.Name())
		}
	}
	return params
}

// subquery replaces one that starts at a token and uses a column of the caller's. The arguments are
// worked out beside it, where its own tables are not in sight.
//
//	(SELECT name FROM u WHERE id = x)
//	(SELECT r.* FROM (SELECT (id) AS a1), LATERAL (SELECT name FROM u WHERE id = a1) AS r)
func (s *source) subquery(open int) (*replacement, error) {
	if !s.opensSubquery(open) || s.borrowed(open) == nil {
		return nil, nil
	}
	inner := *s
	inner.arguments = maps.Clone(s.arguments)
	var items []string
	for _, param := range s.borrowed(open) {
		name := duck.Name(fmt.Sprintf("ballpark:argument %d %s", s.uses, param))
		items = append(items, s.arguments[param].sql+" AS "+name)
		inner.arguments[param] = argument{given: s.arguments[param].given, sql: "(" + name + ")"}
	}
	last := closer(s.tokens, open)
	query, err := inner.written(open+1, last)
	const rows = `"ballpark:rows"`
	text := fmt.Sprintf("(SELECT %s.* FROM (SELECT %s), LATERAL (%s) AS %[1]s)", rows, strings.Join(items, ", "), query)
	return &replacement{open, last, text}, err
}
