package access

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
)

const (
	// maxFanOut is the most rows that the joins may make of one.
	maxFanOut = 1 << 12
	// maxUsualFanOut is the most that they may make on average. A census joins every row, where the
	// exact query filters first, so it could take a thousand times as long.
	maxUsualFanOut = 16
)

// A relation is some rows to profile. Its tag is the same for relations with the same contents.
type relation struct {
	tag, label, sql string
	rows            int64
}

func relationOf(joined *join.Join) relation {
	return relation{joined.Contents(), joined.Label(), joined.Relation(), joined.Tables.Rows()}
}

// spelled takes the tags off some SQL, so that every join to one table shares a
// profile. A subquery keeps them, since they are what tells its columns apart.
func (r relation) spelled(sql string) string {
	if strings.Contains(sql, r.tag) {
		return sql
	}
	return syntax.Untagged(sql)
}

func (f *Frame) profile(ctx context.Context, of relation, subject string, take func(context.Context) (*catalog.Profile, error)) (*catalog.Profile, error) {
	need := collect.Need{Library: f.Table.library, Subject: syntax.Tagged(subject, of.tag), Rows: of.rows, Essential: true}
	need.Take = func(ctx context.Context, s *catalog.Statistic, _ string) (err error) {
		s.Profile, err = take(ctx)
		return err
	}
	found, err := f.Request.statistic(ctx, need)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, f.Request.lacking(need.Subject)
	default:
		return found.Profile, nil
	}
}

func (f *Frame) profileKeys(ctx context.Context, of relation, keys ...*syntax.Expr) (*catalog.Profile, error) {
	subject := "rows of " + of.label
	if len(keys) > 0 {
		subject += " for each " + of.spelled(syntax.Join(keys, ", "))
	}
	return f.profile(ctx, of, subject, func(ctx context.Context) (*catalog.Profile, error) {
		return f.builder().ProfileKeys(ctx, of.sql, keys)
	})
}

func (f *Frame) profileColumn(ctx context.Context, of relation, column duck.Column) (*catalog.Profile, error) {
	return f.profile(ctx, of, "profile of "+of.spelled(duck.Name(column.Name)), func(ctx context.Context) (*catalog.Profile, error) {
		return f.builder().ProfileColumn(ctx, of.sql, column)
	})
}

// checkJoins finds how far each join fans out. No key is taken to be unique until it has been counted.
func (f *Frame) checkJoins(ctx context.Context) error {
	usual := 1.0
	for _, joined := range f.Joins {
		if joined.Unique || joined.Drawn != nil && f.Plan.Distinct != "" { // repeats change no distinct count
			continue
		}
		keys, err := f.profileKeys(ctx, relationOf(joined), joined.Keys...)
		if err != nil {
			return err
		}
		joined.Unique = keys.Repeats <= 1
		f.unitRows *= float64(max(1, keys.Repeats))
		usual *= max(1, keys.Usual)
		switch {
		case joined.Unique:
		case f.unitRows > maxFanOut:
			return Refusef("its join to %s can turn one row into %.0f", joined.Label(), f.unitRows)
		case usual > maxUsualFanOut:
			return Refusef("its join to %s turns an average row into %.0f", joined.Label(), usual)
		case joined.Drawn == nil && 4*joined.Tables.Rows() > f.Table.Snapshot.Files.Rows():
			return Refusef("its join to %s fans out, and that table is large too; a sample of each, KEYED BY the join's column, would serve", joined.Label())
		}
	}
	return nil
}

// profileJoins finds for the joined columns what the catalog knows of the table's own: which have
// few values, and their ranges.
func (f *Frame) profileJoins(ctx context.Context) error {
	if f.Joins == nil {
		return nil
	}
	f.distinct = maps.Clone(f.distinct)
	used, measured := f.columnsUsed()
	for _, joined := range f.Joins {
		// A census of a join's columns must tell where it has no match, or that would be a group.
		groups := func(key plan.Key) bool { return slices.Contains(f.Joins.Needed(key.Expr.String()), joined) }
		if !joined.Derived || slices.ContainsFunc(f.Plan.Keys, groups) {
			f.distinct[joined.Match.Name] = 2
		}
		for _, column := range joined.Columns[1:] {
			// A subquery changes with its literals, so it is seldom worth a pass.
			counted := !joined.Derived && column.Type.Categorical() && slices.Contains(used, column.Name)
			if !counted && (!column.Type.Numeric() || !slices.Contains(measured, column.Name)) {
				continue
			}
			profile, err := f.profileColumn(ctx, relationOf(joined), column)
			if err != nil {
				return err
			}
			f.noteRange(column, profile)
			if counted && profile.Distinct <= sample.FewValues {
				f.distinct[column.Name] = max(1, profile.Distinct)
			}
		}
	}
	return nil
}

// columnsUsed lists the columns that the plan uses at all, and those that give its measures their values.
func (f *Frame) columnsUsed() (all, measured []string) {
	used := slices.Clone(f.Plan.Filter)
	for _, key := range f.Plan.Keys {
		used = append(used, key.Expr)
	}
	for _, m := range f.Plan.Measures {
		used = append(used, m.Expr())
		measured = append(measured, valueColumns(m.Value)...)
	}
	return syntax.New(syntax.List, "", used...).Columns(), measured
}

// valueColumns leaves out those that only choose the branch of a CASE.
func valueColumns(e *syntax.Expr) (names []string) {
	if e.Op == syntax.Column {
		return []string{e.Name}
	}
	for i, arg := range e.Args {
		if e.Op != syntax.Case || i%2 == 1 || i == len(e.Args)-1 {
			names = append(names, valueColumns(arg)...)
		}
	}
	return names
}

func (f *Frame) noteRange(column duck.Column, profile *catalog.Profile) {
	if profile.Unbounded {
		remember(&f.spans, duck.Name(column.Name), [2]float64{math.Inf(-1), math.Inf(1)})
	} else if profile.Range != nil {
		remember(&f.spans, duck.Name(column.Name), *profile.Range)
	}
}
