// Package expand writes out the views, macros and variables of a query.
//
//	SELECT net(price) FROM paid
//	SELECT ((price) * 0.8) AS "net(price)" FROM (FROM sales WHERE status = 'paid') AS "paid"
//
// It edits the text, before anything else is done with it. So the sandbox, the planner, the caches and
// a cluster all see plain SQL over tables, and DuckDB holds nothing of any session's.
//
// DuckDB's parser says which names are relations, calls and columns. That is a query's outline.
package expand

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Scope is what the names in a query may stand for.
type Scope struct {
	// Temporary definitions hide Stored ones, which never see them.
	Temporary, Stored []*syntax.Definition
	// Variables has the value of each as SQL, by its name in lower case.
	Variables map[string]string
	// File, if set, is told of each file or glob that is read as a relation. It may name a table to read instead.
	File func(path string) (table string, err error)
}

// Find gives the definition that a name stands for, or nil.
func (s Scope) Find(kind syntax.Kind, name string) (d *syntax.Definition, temporary bool) {
	if i := Index(s.Temporary, kind, name); i >= 0 {
		return s.Temporary[i], true
	}
	if i := Index(s.Stored, kind, name); i >= 0 {
		return s.Stored[i], false
	}
	return nil, false
}

// Index finds a definition in a list, or gives -1.
func Index(definitions []*syntax.Definition, kind syntax.Kind, name string) int {
	return slices.IndexFunc(definitions, func(d *syntax.Definition) bool {
		return d.Kind == kind && catalog.SameName(d.Name, name)
	})
}

// concerns reports whether a token may be a name that is to be written out.
func (s Scope) concerns(t syntax.Token) bool {
	if t.IsDigits() {
		return false
	}
	name := t.Value()
	named := func(d *syntax.Definition) bool { return catalog.SameName(d.Name, name) }
	return slices.ContainsFunc(s.Temporary, named) || slices.ContainsFunc(s.Stored, named) ||
		strings.EqualFold(name, getVariable) || s.File != nil && (isFileName(name) || t.Is(parquetReaders...))
}

// An Expander is safe for concurrent use.
type Expander struct {
	engine   *duck.Engine
	outlines *memo.Cache[string, *outline]
	// names has what DuckDB calls each select item, or a blank if the item has a name of its own.
	names *memo.Cache[string, string]
}

// New makes an Expander. It uses the engine only to parse.
func New(engine *duck.Engine) *Expander {
	const siteBytes = 16 // of an outline, for each byte of its query
	return &Expander{
		engine:   engine,
		outlines: memo.New(32<<20, func(shape string, _ *outline) int { return siteBytes * len(shape) }),
		names:    memo.New(2<<20, func(item, name string) int { return len(item) + len(name) }),
	}
}

// Edits gives those that write a query out. There are none if it uses nothing of the scope's.
func (e *Expander) Edits(ctx context.Context, q *syntax.Query, scope Scope) ([]syntax.Edit, error) {
	tokens := q.Tokens()
	if !slices.ContainsFunc(tokens, scope.concerns) {
		return nil, nil
	}
	o, err := e.outlineOf(ctx, q.SQL, tokens)
	if err != nil {
		return nil, err
	}
	// Without a tree the query runs as it is written. DuckDB then reports its mistake, or finds no such name.
	s := &source{expansion: &expansion{Expander: e, ctx: ctx}, sql: q.SQL, tokens: tokens, outline: o, scope: scope}
	return s.edits(0, len(tokens))
}

// Uses checks that a definition's SQL parses, and lists the relations and the functions that it names itself.
func (e *Expander) Uses(ctx context.Context, d *syntax.Definition) (relations, functions []string, err error) {
	for _, form := range d.Forms {
		s, err := (&expansion{Expander: e, ctx: ctx}).open(form)
		if err != nil {
			return nil, nil, err
		}
		for _, param := range form.Params {
			if contains(s.lambdas, param.Name) {
				return nil, nil, fault.New(fault.Query,
					"%s names both a parameter of the macro and one of a lambda in it; rename one", param.Name)
			}
		}
		for _, use := range s.sites {
			switch name := s.tokens[use.last].Value(); {
			case use.role != relation:
				functions = append(functions, name)
			case !s.isWith(use):
				relations = append(relations, name)
			}
		}
	}
	slices.Sort(relations)
	slices.Sort(functions)
	return slices.Compact(relations), slices.Compact(functions), nil
}

func contains(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return catalog.SameName(other, name) })
}

// maxUses is the most times that one query may use views and macros, directly or through others.
const maxUses = 4096

var errManyUses = syntax.Limit(fmt.Sprintf("the statement uses views and macros more than the limit of %d times", maxUses))

// An expansion is the work on one query.
type expansion struct {
	*Expander
	ctx  context.Context
	uses int
	// made counts the bytes of every replacement, even those that are then copied into others.
	made int
	// within has the forms that are being written out, from the outermost.
	within []*syntax.Form
}

// expressionPrefix makes a query of an expression, in which it is no select item.
const expressionPrefix = "SELECT 0 WHERE ("

// open parses the body of a definition.
func (x *expansion) open(form syntax.Form) (s *source, err error) {
	s = &source{expansion: x, sql: form.Body}
	shift := 0
	if !form.Table {
		s.sql, shift = expressionPrefix+form.Body+")", len(expressionPrefix)
	}
	s.tokens = syntax.Tokens(s.sql)
	if s.outline, err = x.outlineOf(x.ctx, s.sql, s.tokens); err != nil {
		return nil, err
	}
	if failure := s.failure; failure != nil {
		if failure.Offset >= 0 {
			failure.Offset += form.Offset - shift
		}
		return nil, failure
	}
	return s, nil
}

// enter opens a definition for one use. leave must be called once it is written out.
func (s *source) enter(d *syntax.Definition, form *syntax.Form, temporary bool) (body *source, leave func(), err error) {
	s.uses++
	switch {
	case s.ctx.Err() != nil:
		return nil, nil, s.ctx.Err()
	case slices.Contains(s.within, form):
		return nil, nil, fault.New(fault.Query, "the %s %s is defined in terms of itself", d.Kind, d.Name)
	case s.uses > maxUses:
		return nil, nil, errManyUses
	case len(s.within) > syntax.MaxNesting:
		return nil, nil, syntax.ErrTooDeep
	}
	if body, err = s.open(*form); err != nil {
		return nil, nil, err
	}
	body.scope = s.scope
	if !temporary {
		body.scope.Temporary = nil
	}
	s.within = append(s.within, form)
	return body, func() { s.within = s.within[:len(s.within)-1] }, nil
}
