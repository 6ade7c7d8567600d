package sample

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

const (
	// About mostProbeRows decide the classes and the censuses, or in a wide table as few as leastProbeRows, to keep to probeValues.
	mostProbeRows, leastProbeRows, probeValues = 1 << 17, 1 << 15, 1 << 24
	// FewValues is the most values that a column of low cardinality shows in the probe.
	FewValues = 4096
)

// profile chooses tails for some columns, and finds which have low cardinality.
// It reads a probe whose keys are independent of the samples': a row's class
// must not depend on whether the row is drawn.
func (b *Builder) profile(ctx context.Context, columns []duck.Column) error {
	samples, first := b.Samples, len(b.Samples.Tails)
	file, probeRows := b.Site.NewFile("probe"), float64(min(mostProbeRows, max(leastProbeRows, probeValues/len(samples.Columns))))
	defer b.Site.Remove(ctx, b.Dir, file)
	query := fmt.Sprintf("SELECT * EXCLUDE (%s) FROM %s WHERE %s <= %s", rowColumn, b.source(), b.key(probeKeys), duck.Number(probeRows/float64(b.Files.Rows())))
	if b.Site.Traits().Sorted {
		// This is the order that the rows come in, but merely keeping it takes DuckDB time in the square of the files.
		query += " ORDER BY " + fileColumn + ", " + rowColumn
	}
	written, err := b.write(ctx, b.Site, "profiling", site.Output{File: file, Query: query})
	if err != nil {
		return err
	}
	probe := written.Relation
	if samples.RowBytes == 0 {
		samples.RowBytes = float64(written.Bytes) / min(probeRows, float64(b.Files.Rows()))
	}
	for _, column := range columns {
		if column.Type.Categorical() {
			rows, err := b.Site.Rows(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT DISTINCT %s FROM %s)", duck.Name(column.Name), probe))
			if err != nil {
				return err
			}
			if distinct := integer(rows[0][0]); distinct <= FewValues {
				samples.Distinct[column.Name] = max(1, distinct)
			}
		}
		if column.Type.Numeric() {
			tail, err := b.chooseTail(ctx, probe, column.Name)
			if err != nil {
				return err
			}
			samples.Tails = append(samples.Tails, tail)
		}
	}
	return b.widenTails(ctx, probe, samples.Tails[first:])
}

// chooseTail centres a tail on the median, with four mean deviations in class 0.
func (b *Builder) chooseTail(ctx context.Context, probe, column string) (catalog.Tail, error) {
	rows, err := b.Site.Rows(ctx, fmt.Sprintf(`
		WITH finite AS (FROM (SELECT %s::DOUBLE AS x FROM %s) WHERE abs(x) < 1e300),
		middle AS (SELECT quantile_disc(x, 0.5) AS m FROM finite)
		SELECT any_value(m), avg(abs(x - m)) FROM finite, middle`, duck.Name(column), probe))
	if err != nil {
		return catalog.Tail{}, err
	}
	center, _ := rows[0][0].(float64)
	deviation, _ := rows[0][1].(float64)
	// Three digits are enough, and do not depend on the order of summation. Where
	// the probe shows no deviation, any is rare enough to read in full.
	scale, _ := strconv.ParseFloat(strconv.FormatFloat(4*deviation, 'g', 3, 64), 64)
	return catalog.Tail{Column: column, Center: center, Scale: max(scale, 1e-300)}, nil
}

// widenTails doubles the scales of new tails until all of them at most double a sample's size.
func (b *Builder) widenTails(ctx context.Context, probe string, tails []catalog.Tail) error {
	samples := b.Samples
	for range 16 {
		// Rows of the top class may be NaN, which no scale would move.
		rows, err := b.Site.Rows(ctx, fmt.Sprintf("SELECT avg(2 ** c) FROM (SELECT %s AS c FROM %s) WHERE c < %d", class(samples), probe, samples.Top()))
		if err != nil {
			return err
		}
		if growth, _ := rows[0][0].(float64); growth <= 2 {
			break
		}
		for i := range tails {
			tails[i].Scale *= 2
		}
	}
	return nil
}

// class is SQL for a row's class. DuckDB ranks NaN above all numbers, which puts
// it in the top class, and greatest passes over NULL.
func class(samples *catalog.Samples) string {
	far, distances := []string{"false"}, []string{"1e0"}
	for _, tail := range samples.Tails {
		distance, scale := fmt.Sprintf("abs(%s::DOUBLE - %s)", duck.Name(tail.Column), duck.Number(tail.Center)), duck.Number(tail.Scale)
		far = append(far, distance+" > "+scale)
		distances = append(distances, distance+" / "+scale)
	}
	// Most rows are near every centre, and are spared the logarithm.
	return fmt.Sprintf("CASE WHEN %s THEN least(%de0, ceil(log2(greatest(%s))))::UTINYINT ELSE 0::UTINYINT END",
		strings.Join(far, " OR "), samples.Top(), strings.Join(distances, ", "))
}

// Measure counts the rows of each class in each file, and finds the ranges of
// some numeric SQL expressions there.
func (b *Builder) Measure(ctx context.Context, expressions ...string) (map[catalog.FileID][]catalog.ClassStats, error) {
	samples := b.Samples
	items := []string{fileColumn, class(samples), "count(*)"}
	for _, sql := range expressions {
		items = append(items, "min("+sql+")::DOUBLE", "max("+sql+")::DOUBLE")
	}
	b.report("measuring ranges")
	rows, err := b.Site.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s GROUP BY 1, 2 ORDER BY 1, 2", strings.Join(items, ", "), b.Joins.Needed(strings.Join(expressions, "")).Widen(b.source(), 0)))
	if err != nil {
		return nil, err
	}

	classes := map[catalog.FileID][]catalog.ClassStats{}
	for _, file := range b.Files {
		classes[file.ID] = nil // an empty file is sampled too
	}
	for _, row := range rows {
		stats := catalog.ClassStats{Class: catalog.Class(integer(row[1])), Rows: integer(row[2]), Ranges: map[string][2]float64{}}
		for i, sql := range expressions {
			lo, present := row[3+2*i].(float64)
			hi, _ := row[4+2*i].(float64)
			switch {
			case !present || stats.Class == samples.Top():
			case !finite(lo, hi):
				stats.Unbounded = true
			default:
				stats.Ranges[sql] = [2]float64{lo, hi}
			}
		}
		file := catalog.FileID(integer(row[0]))
		classes[file] = append(classes[file], stats)
	}
	return classes, nil
}
