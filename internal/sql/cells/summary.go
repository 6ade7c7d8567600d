package cells

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Unfiltered is a pass whose cells would serve this one whatever the literals of its filter, since what the
// filter reads has become keys. few says whether a column has few values.
func (p *Pass) Unfiltered(few func(column string) bool, typeOf func(*syntax.Expr) duck.Type) *Pass {
	wide, _ := p.Expanded()
	wide.Filter = nil
	add := func(e *syntax.Expr) { wide.addKey(Key{e, typeOf(e)}) }
	var split func(*syntax.Expr)
	split = func(condition *syntax.Expr) {
		subject, ranged := rangeOf(condition)
		compares := slices.Contains([]syntax.Op{syntax.Compare, syntax.In, syntax.Between}, condition.Op)
		switch {
		case wide.decides(condition):
		case condition.Op == syntax.And || condition.Op == syntax.Or || condition.Op == syntax.Not:
			for _, part := range condition.Args {
				split(part.Lowered())
			}
		case ranged && !few(subject.Name) && typeOf(subject).Temporal() && typeOf(subject) != duck.Date:
			add(cast(subject, duck.Date))
			wide.addPartial(Partial{Func: Min, Args: []*syntax.Expr{subject}, Type: typeOf(subject)})
			wide.addPartial(Partial{Func: Max, Args: []*syntax.Expr{subject}, Type: typeOf(subject)})
		case condition.Op == syntax.IsNull || !condition.Has(syntax.Number) && !condition.Has(syntax.String):
			add(condition)
		case compares && slices.ContainsFunc(condition.Columns(), func(name string) bool { return !few(name) }):
			for _, operand := range condition.Args {
				if !operand.Constant() {
					add(operand)
				}
			}
		default:
			for _, name := range condition.Columns() {
				add(syntax.Col(name))
			}
		}
	}
	for _, condition := range p.Filter {
		split(condition)
	}
	return wide
}

// decides reports whether the pass's keys decide an expression.
func (p *Pass) decides(e *syntax.Expr) bool {
	if slices.ContainsFunc(p.Keys, func(key Key) bool { return key.Expr.Equal(e) }) {
		return true
	}
	return e.Op != syntax.Column && !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !p.decides(arg) })
}

// rangeOf reads a condition as a limit on a column.
func rangeOf(condition *syntax.Expr) (column *syntax.Expr, ok bool) {
	column, op, _, ok := condition.AgainstConstant()
	return column, ok && column.Op == syntax.Column && op != "=" && op != "<>"
}

// Summary describes the pass's cells, for the catalog.
func (p *Pass) Summary() *catalog.Summary {
	s := &catalog.Summary{Joins: p.tags()}
	for _, key := range p.Keys {
		s.Keys = append(s.Keys, duck.Column{Name: key.Expr.String(), Type: key.Type})
	}
	for _, partial := range p.Partials {
		s.Partials = append(s.Partials, duck.Column{Name: partial.String(), Type: partial.Type})
	}
	return s
}

func (p *Pass) tags() (tags []string) {
	for _, j := range p.Joins {
		tags = append(tags, j.Tag)
	}
	slices.Sort(tags)
	return tags
}

// A reader restates expressions over the columns of a summary's file.
type reader struct {
	*catalog.Summary
	// stuck says that some expression needed more than the summary has.
	stuck bool
}

// From is the query for the pass's cells, from a relation of a summary's. ok says whether that has what it needs.
// Unless it is blank, fresh is a relation of the table's rows that the summary does not cover.
func (p *Pass) From(s *catalog.Summary, relation, fresh string) (sql string, ok bool) {
	if p.CountsDistinct() {
		wide, collapse := p.Expanded()
		sql, ok = wide.From(s, relation, fresh)
		return collapse("(" + sql + ")"), ok
	}
	r := &reader{Summary: s, stuck: !slices.Equal(s.Joins, p.tags())}
	var items, merged, groups []string
	for i, key := range p.Keys {
		items = append(items, r.restate(key.Expr).String()+" AS "+duck.Name(KeyName(i)))
		groups = append(groups, duck.Name(KeyName(i)))
	}
	for i, partial := range p.Partials {
		items = append(items, r.partial(partial).String()+" AS "+duck.Name(PartialName(i)))
		merged = append(merged, partial.merge(syntax.Col(PartialName(i)), nil).String()+" AS "+duck.Name(PartialName(i)))
	}
	filter := r.restate(syntax.All(append([]*syntax.Expr{syntax.True}, p.Filter...)...))
	rows := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(items, ", "), relation, filter)
	if fresh != "" {
		rows += " UNION ALL (" + p.SQL(fresh) + ")"
	}
	outputs := strings.Join(slices.Concat(groups, merged), ", ")
	return fmt.Sprintf("SELECT %s FROM (%s) GROUP BY (%s)", outputs, rows, strings.Join(groups, ", ")), !r.stuck
}

// Stored is the query for a summary's file, given a relation of its cells. It is sorted by the filter's keys,
// which come last, so that a reader can skip.
func Stored(s *catalog.Summary, relation string) string {
	var items, order []string
	for i, key := range s.Keys {
		items = append(items, kept(KeyName(i), key.Type))
		order = append(order, fmt.Sprint(i+1))
	}
	for i, partial := range s.Partials {
		items = append(items, kept(PartialName(i), partial.Type))
	}
	sql := "SELECT " + strings.Join(items, ", ") + " FROM " + relation
	if order != nil {
		slices.Reverse(order)
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	return sql
}

// kept selects a column in a type that keeps its values through a Parquet file, or else fails.
func kept(name string, t duck.Type) string {
	switch t {
	case "HUGEINT", "UHUGEINT":
		t = "DECIMAL(38,0)"
	case "TIMESTAMP_S", "TIMESTAMP_MS":
		t = duck.Timestamp
	}
	return fmt.Sprintf("CAST(%s AS %s) AS %[1]s", duck.Name(name), t)
}

// Extended is the query for a summary's cells together with those of some more rows. It must have no joins.
func Extended(s *catalog.Summary, cells, rows string) string {
	var old, added, groups, merged []string
	for i, key := range s.Keys {
		old, added = append(old, cast(syntax.Col(KeyName(i)), key.Type).String()+" AS "+duck.Name(KeyName(i))), append(added, key.Name)
		groups = append(groups, duck.Name(KeyName(i)))
	}
	keys := strings.Join(added, ", ")
	for i, stored := range s.Partials {
		column := syntax.Col(PartialName(i))
		old, added = append(old, cast(column, stored.Type).String()+" AS "+column.String()), append(added, stored.Name)
		merged = append(merged, partialOf(stored).merge(column, nil).String()+" AS "+column.String())
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s UNION ALL SELECT %s FROM %s GROUP BY (%s)) GROUP BY (%s)",
		strings.Join(slices.Concat(groups, merged), ", "), strings.Join(old, ", "), cells, strings.Join(added, ", "), rows, keys, strings.Join(groups, ", "))
}

// partialOf gives as much of a summary's partial as it takes to merge it.
func partialOf(stored duck.Column) Partial {
	switch name, _, _ := strings.Cut(stored.Name, "("); stored.Type {
	case SpreadType:
		return Partial{Func: Spread, Args: make([]*syntax.Expr, 1), Type: stored.Type}
	case CoSpreadType:
		return Partial{Func: CoSpread, Args: make([]*syntax.Expr, 2), Type: stored.Type}
	default:
		return Partial{Func: Func(name), Type: stored.Type}
	}
}

// stored finds a key or a partial by its SQL, or gives nil.
func stored(list []duck.Column, name func(int) string, sql string) *syntax.Expr {
	if i := slices.IndexFunc(list, func(c duck.Column) bool { return c.Name == sql }); i >= 0 {
		return cast(syntax.Col(name(i)), list[i].Type)
	}
	return nil
}

func (r *reader) restate(e *syntax.Expr) *syntax.Expr {
	restated := e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		if key := stored(r.Keys, KeyName, part.String()); key != nil && part.Has(syntax.Variable) == part.Has(syntax.Lambda) {
			return key
		}
		if decided := r.byEnds(part.Lowered()); decided != nil {
			return decided
		}
		r.stuck = r.stuck || part.Op == syntax.Column
		return nil
	})
	// A floating-point key has one cell for 0 and -0.
	floating := func(part *syntax.Expr) bool {
		return part.Op == syntax.Cast && part.Args[0].Op == syntax.Column && duck.Type(part.Name).Floating()
	}
	r.stuck = r.stuck || restated.TellsZerosApart(floating)
	return restated
}

// byEnds decides limits on a time from the first and last in each cell of one day, or gives nil.
func (r *reader) byEnds(condition *syntax.Expr) *syntax.Expr {
	if condition.Op == syntax.And {
		parts := make([]*syntax.Expr, len(condition.Args))
		for i, part := range condition.Args {
			parts[i] = r.restate(part)
		}
		return syntax.All(parts...)
	}
	column, ok := rangeOf(condition)
	if !ok || stored(r.Keys, KeyName, column.String()) != nil || stored(r.Keys, KeyName, cast(column, duck.Date).String()) == nil {
		return nil
	}
	_, _, limit, _ := condition.AgainstConstant()
	var ends []*syntax.Expr
	for _, f := range []Func{Min, Max} {
		end := stored(r.Partials, PartialName, Partial{Func: f, Args: []*syntax.Expr{column}}.String())
		if end == nil || !duck.Type(end.Name).Temporal() || limit.Zoned() && duck.Type(end.Name) != duck.TimestampTZ {
			return nil
		}
		ends = append(ends, condition.Renamed(map[string]*syntax.Expr{column.Name: end}))
	}
	return agreed(ends[0], ends[1], "a limit falls within a day")
}

// partial gives one for each cell of the summary: as it is stored, or else from the keys.
func (r *reader) partial(p Partial) *syntax.Expr {
	if column := stored(r.Partials, PartialName, p.String()); column != nil {
		return column
	}
	value := stored(r.Partials, PartialName, Partial{Func: p.Func, Args: p.Args}.String())
	if value == nil && (p.Func == Min || p.Func == Max) {
		value = r.restate(p.Args[0])
	}
	if value == nil || p.Func == Spread || p.Func == CoSpread {
		r.stuck = true
		return syntax.Null
	}
	if len(p.Filter) == 0 {
		return value
	}
	return syntax.When(value, r.restate(syntax.All(p.Filter...)))
}
