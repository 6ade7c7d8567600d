package block

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A scope is the names that one part of a query adds to those outside it.
type scope struct {
	outer      *scope
	definition *syntax.Named // of a WITH
	columns    []column
	// aliases and outputs parallel the items of block. An item that is a column has an output name without an alias.
	aliases, outputs []string
	block            *Block
}

// A column is one that a FROM brings into sight.
type column struct {
	qualifier, name string
	unique          string // its name in its relation
	hidden          bool   // by USING, unless it is qualified
}

func (c column) expr() *syntax.Expr { return syntax.Col(c.unique) }

func (c column) inSight(qualifier string) bool {
	return qualifier == "" && !c.hidden || qualifier != "" && catalog.SameName(c.qualifier, qualifier)
}

func find(columns []column, qualifier, name string) *column {
	for i, c := range columns {
		if catalog.SameName(c.name, name) && c.inSight(qualifier) {
			return &columns[i]
		}
	}
	return nil
}

func (s *scope) star(star *syntax.Expr) []column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool {
		return !c.inSight(star.Name) || slices.ContainsFunc(star.Args, func(excluded *syntax.Expr) bool { return catalog.SameName(excluded.Name, c.name) })
	})
}

// column binds a name, with any fields after it, to one of the scope's own columns.
func (s *scope) column(name *syntax.Expr) *syntax.Expr {
	if len(name.Args) > 0 {
		if c := find(s.columns, name.Name, name.Args[0].Name); c != nil {
			return syntax.Fields(c.expr(), name.Args[1:])
		}
	}
	if c := find(s.columns, "", name.Name); c != nil {
		return syntax.Fields(c.expr(), name.Args)
	}
	return nil
}

// ordinal returns the select item that a whole number refers to, or nil.
func (s *scope) ordinal(e *syntax.Expr) *syntax.Expr {
	if n, err := strconv.Atoi(e.Name); err == nil && e.Op == syntax.Number && n >= 1 && n <= len(s.aliases) {
		return s.block.Items[n-1]
	}
	return nil
}

// A precedence says what a name means when it is both a column and an alias.
type precedence bool

const (
	// columnsFirst holds in WHERE, in GROUP BY, in the select list and inside aggregates.
	columnsFirst precedence = false
	// aliasesFirst holds in HAVING and ORDER BY, where a column that is not grouped cannot be meant.
	aliasesFirst precedence = true
)

// bind replaces aliases by their expressions, columns by their unique names, and
// readings of the clock by the time now, which every scan then shares.
func (r *resolver) bind(e *syntax.Expr, in *scope, rule precedence) *syntax.Expr {
	return e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		switch {
		case part.Op == syntax.Column:
			return r.bindName(part, in, rule)
		case part.ReadsClock():
			return r.readClock(part)
		case part.Aggregate() && rule == aliasesFirst:
			return r.bind(part, in, columnsFirst)
		case part.Subquery():
			b, _ := r.query(r.unbound[part.Name], in)
			var operand []*syntax.Expr
			for _, arg := range part.Args {
				operand = append(operand, r.bind(arg, in, rule))
			}
			return syntax.New(part.Op, r.subquery(b), operand...)
		default:
			return nil
		}
	})
}

func (r *resolver) subquery(b *Block) (name string) {
	if r.Subqueries == nil {
		r.Subqueries = map[string]*Block{}
	}
	name = fmt.Sprint(len(r.Subqueries))
	r.Subqueries[name] = b
	return name
}

func (r *resolver) bindName(name *syntax.Expr, in *scope, rule precedence) *syntax.Expr {
	column := in.column(name)
	if column != nil && (rule == columnsFirst || len(name.Args) > 0) {
		return column
	}
	if aliased := r.alias(name, in); aliased != nil {
		uses := func(key *syntax.Expr) bool { return key.Any(column.Equal) }
		if column != nil && !aliased.Equal(column) && (!in.block.Grouped() || slices.ContainsFunc(in.block.GroupBy, uses)) {
			r.refuse("%s names both a column and another output", name.Name)
		}
		if !r.useAlias(aliased) {
			return syntax.Null
		}
		return aliased
	}
	for s := in.outer; column == nil && s != nil; s = s.outer {
		column = s.column(name)
	}
	if column != nil {
		return column
	}
	if clock, isClock := syntax.Clock(name.Name); isClock {
		return r.readClock(clock)
	}
	r.refuse("%s is not a column of the table", name.Brief())
	return syntax.Null
}

// alias returns the select item that a bare name refers to, or nil.
func (r *resolver) alias(name *syntax.Expr, in *scope) (aliased *syntax.Expr) {
	if name.Op != syntax.Column || len(name.Args) > 0 {
		return nil
	}
	for i, alias := range in.aliases {
		if catalog.SameName(alias, name.Name) {
			if aliased != nil {
				r.refuse("two outputs are named %s", name.Name)
			}
			aliased = in.block.Items[i]
		}
	}
	return aliased
}

// output returns the select item that is a column with a bare name, or nil.
func (r *resolver) output(name *syntax.Expr, in *scope) (named *syntax.Expr) {
	for i, output := range in.outputs {
		if name.Op == syntax.Column && len(name.Args) == 0 && catalog.SameName(output, name.Name) && in.block.Items[i].Op == syntax.Column {
			if named != nil && !named.Equal(in.block.Items[i]) {
				r.refuse("two outputs are named %s", name.Name)
			}
			named = in.block.Items[i]
		}
	}
	return named
}

func (r *resolver) readClock(clock *syntax.Expr) *syntax.Expr {
	if clock.Has(syntax.Column) || clock.Has(syntax.Variable) {
		r.refuse("%s changes as time passes", clock.Brief())
		return syntax.Null
	}
	now, err := r.binder.Literal(r.ctx, "SELECT "+clock.String())
	r.fail(err)
	if err != nil {
		return syntax.Null
	}
	return now
}
