package sample

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

// A side is the table, or a joined relation with those that hang from it alone,
// and the columns of a census that it determines.
type side struct {
	joins       join.List // nil for the table
	keys, spans []duck.Column
}

// Outline is a census that can be taken without joining the table: every
// combination of the values that each side has. It leaves out the matches of the
// joins that give it no other column, and is nil if a key mixes two sides.
func (b *Builder) Outline(wanted *catalog.Census) *catalog.Census {
	outline := &catalog.Census{Spans: wanted.Spans, Outline: true}
	for _, key := range wanted.Keys {
		i := slices.IndexFunc(b.Joins, func(j *join.Join) bool { return j.Match.String() == key.Name })
		if i < 0 || strings.Count(census.Subject(wanted), b.Joins[i].Tag) > 1 {
			outline.Keys = append(outline.Keys, key)
		}
	}
	if b.sides(outline) == nil {
		return nil
	}
	return outline
}

func (b *Builder) sides(c *catalog.Census) []*side {
	sides, of := []*side{{}}, map[*join.Join]*side{}
	for _, j := range b.Joins.Named(census.Subject(c)) {
		on := syntax.Join(j.On, "")
		// A relation that is found by another's columns alone has few values for each of that one's.
		if parents := b.Joins.Named(on); len(parents) == 2 && of[parents[0]] != nil && !b.namesOwn(on) {
			of[j] = of[parents[0]]
		} else {
			of[j] = &side{}
			sides = append(sides, of[j])
		}
		of[j].joins = append(of[j].joins, j)
	}
	owner := func(sql string) *side {
		var owners []*side
		if b.namesOwn(sql) || b.Joins.Named(sql) == nil {
			owners = append(owners, sides[0])
		}
		for _, j := range b.Joins.Named(sql) {
			owners = append(owners, of[j])
		}
		if len(slices.Compact(owners)) > 1 {
			return nil
		}
		return owners[0]
	}
	for _, key := range c.Keys {
		s := owner(key.Name)
		if s == nil {
			return nil
		}
		s.keys = append(s.keys, key)
	}
	for _, span := range c.Spans {
		s := owner(duck.Name(span.Name))
		s.spans = append(s.spans, span)
	}
	return sides
}

// namesOwn reports whether SQL may use a column of the table.
func (b *Builder) namesOwn(sql string) bool {
	return slices.ContainsFunc(b.Samples.Columns, func(column duck.Column) bool { return strings.Contains(sql, duck.Name(column.Name)) })
}

// takeOutline counts each side apart. The table's side keeps its bundles and its
// counts, which bound those of any combination.
func (b *Builder) takeOutline(ctx context.Context, c *catalog.Census, file string) error {
	c.Bundles = bundle(nil, b.Files)
	var parts []*catalog.Census
	var relations []string
	for _, s := range b.sides(c) {
		relation := rebundled(b.source(), c.Bundles)
		if s.joins != nil {
			// One more row, of NULLs, stands for the table's rows that find no match.
			relation = fmt.Sprintf("(SELECT *, 0 AS %s FROM (FROM %s UNION ALL SELECT NULL%s))", fileColumn, s.joins[1:].Widen(s.joins[0].Relation(), 0), strings.Repeat(", NULL", len(s.joins.Columns())-1))
		}
		parts = append(parts, &catalog.Census{Keys: s.keys, Spans: s.spans})
		relations = append(relations, relation)
	}
	return b.count(ctx, c, census.Combine(c, parts, relations, mostRows(c)), file, func(counts string) string { return counts })
}
