package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// sampled finds the relation to sample: the largest table with samples, or failing
// that without. It is never on the optional side of a join, where a row that was
// not drawn would look like a missing match.
func sampled(b *block.Block) (best *block.Relation) {
	size := func(r *block.Relation) int64 {
		if r.Table.Table.Samples == "" {
			return r.Table.Files.Rows() + math.MinInt64
		}
		return r.Table.Files.Rows()
	}
	for _, r := range b.From {
		if r.Table != nil && !r.Optional && (best == nil || size(r) > size(best)) {
			best = r
		}
	}
	return best
}

// A star arranges a block's relations around the sampled one.
type star struct {
	*planner
	// columns are those of all the relations, by their names in the block.
	columns []duck.Column
	// names has the plan's name for each column of the relations placed so far.
	names map[string]*syntax.Expr
}

// joinAll makes the plan's joins, and restates its block over the table's columns and theirs.
func (p *planner) joinAll(center *block.Relation) {
	b := p.block
	p.Table, p.Columns = center.Table, center.Table.Columns
	if len(b.From) == 1 && center.Names[0] == p.Columns[0].Name {
		return
	}
	s := &star{planner: p, names: map[string]*syntax.Expr{}}
	for i, name := range center.Names {
		s.names[name] = syntax.Col(p.Columns[i].Name)
	}
	for _, r := range b.From {
		columns, err := p.rewriter.TypesOf(r)
		p.fail(err)
		s.columns = append(s.columns, columns...)
	}

	// Large tables go first. They tend to be joined by their keys, and a small one
	// placed too early might offer them a column that fans out.
	waiting := slices.DeleteFunc(slices.Clone(b.From), func(r *block.Relation) bool { return r == center })
	slices.SortStableFunc(waiting, func(x, y *block.Relation) int { return int(p.reads(y).Rows() - p.reads(x).Rows()) })
	var matches []*syntax.Expr
	for len(waiting) > 0 && p.err == nil {
		next := slices.IndexFunc(waiting, s.reachable)
		if next < 0 { // a cross join
			next = slices.IndexFunc(waiting, func(r *block.Relation) bool { return !r.Optional })
		}
		if next < 0 {
			p.refuse("a left join depends on a later table")
			return
		}
		r := waiting[next]
		if j := s.place(r); !r.Optional {
			matches = append(matches, j.Match.Present())
		}
		waiting = slices.Delete(waiting, next, next+1)
	}
	b.From = nil
	b.Rename(s.names)
	b.Where = append(b.Where, matches...)
	p.Columns = slices.Concat(p.Columns, p.Joins.Columns())
}

func (p *planner) reads(r *block.Relation) catalog.Snapshots {
	return p.rewriter.Reads(&block.Block{From: []*block.Relation{{Table: r.Table, Branches: r.Branches}}})
}

func (s *star) placed(name string) bool { return s.names[name] != nil }

// link reads a condition as an equality of something placed with something of a relation.
func (s *star) link(condition *syntax.Expr, r *block.Relation) (placed, own *syntax.Expr, ok bool) {
	for side := 0; side < 2 && condition.Op == syntax.Compare && condition.Name == "=" && !condition.Has(syntax.Scalar); side++ {
		placed, own = condition.Args[side], condition.Args[1-side]
		if !placed.Constant() && !own.Constant() && block.Within(own.Columns(), r.Names) && !slices.ContainsFunc(placed.Columns(), func(name string) bool { return !s.placed(name) }) {
			return placed, own, true
		}
	}
	return nil, nil, false
}

func (s *star) reachable(r *block.Relation) bool {
	if r.Optional {
		return !slices.ContainsFunc(syntax.New(syntax.List, "", r.On...).Columns(), func(name string) bool { return !s.placed(name) && !slices.Contains(r.Names, name) })
	}
	return slices.ContainsFunc(s.block.Where, func(condition *syntax.Expr) bool {
		_, _, ok := s.link(condition, r)
		return ok
	})
}

// place joins a relation to those placed so far.
func (s *star) place(r *block.Relation) *join.Join {
	j := &join.Join{Tables: s.reads(r), Derived: r.Table == nil, On: r.On}
	used := block.Parts(s.block.Places(), func(e *syntax.Expr) bool { return e.Op == syntax.Column && slices.Contains(r.Names, e.Name) })
	if !r.Optional {
		s.block.Where = slices.DeleteFunc(s.block.Where, func(condition *syntax.Expr) bool {
			placed, own, ok := s.link(condition, r)
			if ok {
				j.On = append(j.On, syntax.New(syntax.Compare, "=", placed, own))
			}
			return ok
		})
	}
	var others []*syntax.Expr // what the keys are equal to
	for _, condition := range j.On {
		// Values that differ may be equal once they are converted, so such a key proves nothing unique.
		if placed, own, ok := s.link(condition, r); ok && alike(s.typeIn(placed, s.columns), s.typeIn(own, s.columns)) {
			j.Keys = append(j.Keys, own)
			others = append(others, placed)
		}
	}
	j.Unique = uniqueByForm(r, j.Keys)
	keys := j.Keys

	s.name(j, r, "own")
	identity := j.Tables.Version() + syntax.Join(renamed(j.On, s.names), "")
	if j.Derived {
		identity += block.Printer{}.Relation(r)
	}
	// A table that is joined twice alike, as by two cross joins, needs two tags.
	for j.Tag = catalog.Digest(identity); s.Joins.Named(j.Tag) != nil; {
		j.Tag = catalog.Digest(j.Tag)
	}
	s.name(j, r, j.Tag)
	j.On, j.Keys = renamed(j.On, s.names), renamed(j.Keys, s.names)

	j.Match = syntax.Col(syntax.Tagged(syntax.MatchColumn, j.Tag))
	j.Columns, j.Rows = []duck.Column{{Name: j.Match.Name, Type: duck.Boolean}}, "SELECT true AS "+j.Match.String()
	for _, column := range used {
		joined := s.names[column.Name]
		j.Columns = append(j.Columns, duck.Column{Name: joined.Name, Type: s.typeIn(column, s.columns)})
		j.Rows += ", " + column.String() + " AS " + joined.String()
	}
	j.Rows += " FROM " + block.Printer{}.Relation(r)
	for i, key := range keys {
		own := others[i].Renamed(s.names)
		if _, ours := catalog.FindColumn(s.Table.Columns, own.Name); ours && own.Op == syntax.Column && len(j.Tables) == 1 {
			if other := origin(r, key); other != "" {
				j.Shared = append(j.Shared, join.Shared{Own: own.Name, Other: other, Joined: j.Keys[i].Name})
			}
		}
	}
	if j.Shared != nil {
		j.Reads = s.rewriter.ColumnsRead(j.Tables[0], &block.Block{From: []*block.Relation{r}, Items: used})
	}
	s.checkDerived(j, r, used)
	s.Joins = append(s.Joins, j)
	return j
}

// name gives a relation's columns their names under a tag.
func (s *star) name(j *join.Join, r *block.Relation, tag string) {
	for i, name := range r.Names {
		own := tag
		if j.Derived { // its columns may be spelled alike
			own = fmt.Sprint(tag, "_", i)
		}
		s.names[name] = syntax.Col(syntax.Tagged(syntax.Untagged(name), own))
	}
}

func renamed(exprs []*syntax.Expr, names map[string]*syntax.Expr) []*syntax.Expr {
	return syntax.New(syntax.List, "", exprs...).Renamed(names).Args
}

func alike(a, b duck.Type) bool {
	return a == b || a.Integer() && b.Integer() && a != "UHUGEINT" && b != "UHUGEINT"
}
