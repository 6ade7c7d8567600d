// Package summary stores the cells of passes, and answers other passes from them.
//
// A summary is a census that also holds partials. Its keys are a query's own, and whatever its filter reads,
// so it answers exactly whatever the literals. It covers the files that the samples do, and fresh files are
// read beside it. It is kept among a table's statistics, under their caps.
package summary

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
)

// A Reading is how a summary answers a pass.
type Reading struct {
	// Relation has the pass's cells, and Rows counts those that are read for it.
	Relation string
	Rows     int64
	seal     catalog.Seal
}

// Unaltered returns a catalog.Damage if the summary's file is not as it was written.
func (r *Reading) Unaltered() error { return r.seal.Verify() }

// Find gives the reading of the smallest summary that answers a pass, or nil. The query began at some time.
func Find(ctx context.Context, library *collect.Library, pass *cells.Pass, began time.Time) (*Reading, error) {
	all, err := library.All(ctx)
	table, dir, fresh := pass.Table, library.Builder().Dir, ""
	if len(table.Fresh) > 0 {
		fresh = "(" + table.Fresh.Query(table.Columns) + ")"
	}
	var best *catalog.Statistic
	var reading *Reading
	for _, statistic := range all {
		s := statistic.Summary
		if s == nil || s.File == "" || len(statistic.Files) != len(table.Known) || best != nil && best.Summary.Rows <= s.Rows {
			continue
		}
		if sql, ok := pass.From(s, catalog.OwnReader(filepath.Join(dir, s.File)), fresh); ok {
			best, reading = statistic, &Reading{Relation: "(" + sql + ")", Rows: s.Rows + table.Fresh.Rows(), seal: s.Seal(dir)}
		}
	}
	if best != nil {
		library.Use(began, func(other *catalog.Statistic) bool { return other == best })
	}
	return reading, err
}

// A Source gives a relation with the cells of a pass over the known files, until it is released.
type Source func(context.Context, *cells.Pass) (relation string, release func(), err error)

// Need is the summary that a pass with no filter gives. glance is a relation of some of the table's rows,
// drawn at random. Where it shows too many cells, the pass is not taken, and the summary has no file.
func Need(library *collect.Library, pass *cells.Pass, glance string, source Source) *collect.Need {
	s, builder := pass.Summary(), library.Builder()
	subject := "summary " + catalog.Digest(fmt.Sprint(s.Keys, s.Partials, s.Joins, builder.Files.IDs()))
	need := &collect.Need{Library: library, Subject: subject, Label: "summary", Rows: builder.Files.Rows()}
	need.Take = func(ctx context.Context, statistic *catalog.Statistic, file string) error {
		statistic.Summary = s
		most := sample.MostCells(need.Rows)
		if expected, err := Cells(ctx, builder.Engine, pass, glance); err != nil || expected > most {
			return err
		}
		relation, release, err := source(ctx, pass)
		if err != nil {
			return err
		}
		defer release()
		return builder.SaveCells(ctx, &s.Census, cells.Stored(s, relation), file, most)
	}
	return need
}

// Cells estimates how many a pass would give, from those that a sample shows once and twice (Chao, 1984).
func Cells(ctx context.Context, engine *duck.Engine, pass *cells.Pass, sample string) (int64, error) {
	counting := *pass
	counting.Partials = pass.Partials[:1]
	const chao = "SELECT (count(*) + count(*) FILTER (%[1]s = 1) ** 2 / (2 * count(*) FILTER (%[1]s = 2) + 2))::BIGINT FROM (%[2]s)"
	rows, err := engine.Rows(ctx, fmt.Sprintf(chao, duck.Name(cells.PartialName(0)), counting.SQL(sample)))
	if err != nil {
		return 0, err
	}
	expected, _ := rows[0][0].(int64)
	return expected, nil
}

// Cheap reports whether the unfiltered form of a pass would cost DuckDB about what the pass does. Its
// cells must stay in the processor's cache, and the filter must not let DuckDB skip most of the rows.
func Cheap(ctx context.Context, engine *duck.Engine, pass, unfiltered *cells.Pass, sample string) bool {
	const fewCells = 1 << 15
	passes := syntax.All(append([]*syntax.Expr{syntax.True}, pass.Filter...)...)
	rows, err := engine.Rows(ctx, fmt.Sprintf("SELECT 2 * count(*) FILTER (%s) >= count(*) FROM %s", passes, pass.Joins.Widen(sample, 0)))
	if err != nil || rows[0][0] != true {
		return false
	}
	expected, err := Cells(ctx, engine, unfiltered, sample)
	return err == nil && expected <= fewCells
}

// Unsettled is the record that the samples have left open a query of some shape, and if hopeless, all of it,
// or else that they took longer than its summary does.
func Unsettled(library *collect.Library, shape string, hopeless bool) *collect.Need {
	take := func(_ context.Context, statistic *catalog.Statistic, _ string) error {
		statistic.Unsettled, statistic.Hopeless = true, hopeless
		return nil
	}
	return &collect.Need{Library: library, Subject: "unsettled " + catalog.Digest(shape), Take: take}
}

// Settled is the record that they have met the goal of such a query.
func Settled(library *collect.Library, shape string) *collect.Need {
	take := func(_ context.Context, statistic *catalog.Statistic, _ string) error {
		statistic.Settled = true
		return nil
	}
	return &collect.Need{Library: library, Subject: "settled " + catalog.Digest(shape), Take: take}
}
