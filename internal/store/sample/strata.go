package sample

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

const (
	// MaxStrata is the most strata that a family may have.
	MaxStrata = 1 << 16
	// stratumPilotRows is about how many ordinary rows of each stratum a pilot holds.
	stratumPilotRows = 32
	// Scattering is how much more room a row takes when it is sorted by stratum or key.
	Scattering = 1.08
	// MinCap leaves a family at least one level beyond its pilot.
	MinCap = 2 * stratumPilotRows
)

// TooManyStrata is the error for columns with more than MaxStrata combinations.
type TooManyStrata []string

func (e TooManyStrata) Error() string {
	return fmt.Sprintf("(%s) has more than %d distinct values, the limit for strata", strings.Join(e, ", "), MaxStrata)
}

// counts is SQL for the values of some columns, with CountColumn. It uses the
// smallest census that has them, and takes one if none does.
func (b *Builder) counts(ctx context.Context, columns []string) (string, error) {
	var best *catalog.Census
	for _, c := range b.Samples.Censuses {
		if _, ok := census.Project(c, columns); ok && (best == nil || c.Rows < best.Rows) {
			best = c
		}
	}
	if best == nil {
		best = census.Of(b.Samples.Columns, columns)
		if err := b.TakeCensus(ctx, best, newFile("census")); err != nil {
			return "", err
		} else if best.File == "" {
			return "", TooManyStrata(columns)
		}
		b.Samples.Censuses = append(b.Samples.Censuses, best)
	}
	items, _ := census.Project(best, columns)
	return fmt.Sprintf("(SELECT %s, sum(%s)::BIGINT AS %[2]s FROM %s GROUP BY ALL)", items, countColumn, catalog.OwnReader(b.path(best.File))), nil
}

// Sizes lists the rows of each value of some columns, largest first.
func (b *Builder) Sizes(ctx context.Context, columns []string) ([]int64, error) {
	if len(columns) == 0 {
		return []int64{b.Files.Rows()}, nil
	}
	counts, err := b.counts(ctx, columns)
	if err != nil {
		return nil, err
	}
	rows, err := b.Engine.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s ORDER BY 1 DESC LIMIT %d", countColumn, counts, MaxStrata+1))
	if len(rows) > MaxStrata {
		return nil, TooManyStrata(columns)
	}
	sizes := make([]int64, len(rows))
	for i, row := range rows {
		sizes[i] = integer(row[0])
	}
	return sizes, err
}

// Shape sets the steps of a stratified family from its cap and its largest stratum.
func Shape(f *catalog.Family, largest int64) {
	levels := func(ratio float64) catalog.Step {
		return catalog.StepsPerLevel * catalog.Step(max(0, math.Round(math.Log2(ratio))))
	}
	f.Deepest = levels(float64(largest) / float64(f.Cap))
	f.Pilot = f.Deepest + levels(float64(min(f.Cap, max(largest, MinCap)))/stratumPilotRows)
}

// stratumClass is the class that brings a stratum nearest to the cap at the deepest
// step. Rates are powers of two, so it keeps between 0.71 and 1.41 caps, or all its rows.
func stratumClass(f *catalog.Family, rows int64) catalog.Class {
	class := math.Round(math.Log2(float64(f.Cap)/float64(rows))) + float64(f.Deepest/catalog.StepsPerLevel)
	return catalog.Class(min(max(class, 0), float64(f.Top())))
}

// ExpectedRows is the size that a family's sample of a step should have, for
// strata of these sizes and tail classes of these shares.
func ExpectedRows(f *catalog.Family, step catalog.Step, sizes []int64, tailShares []float64) (rows float64) {
	if f.Keyed() {
		return float64(sizes[0]) * catalog.Class(0).Rate(step)
	}
	byClass := make([]int64, f.Top()+1)
	for _, size := range sizes {
		if f.Stratified() {
			byClass[stratumClass(f, size)] += size
		} else {
			byClass[0] += size
		}
	}
	for class, size := range byClass {
		rows += float64(size) * catalog.Class(class).Reach(step, tailShares)
	}
	return rows
}

// numberStrata gives a number and a class to each stratum that has none yet. A
// stratum keeps its class, so that one rate holds for its rows in every segment.
// The sizes are those that Sizes lists for the family's columns.
func (b *Builder) numberStrata(ctx context.Context, f *catalog.Family, sizes []int64) error {
	counts, err := b.counts(ctx, f.Columns)
	if err != nil {
		return err
	}
	// The least size of each class, so that the rule is stated once, in Go.
	class := "CASE"
	for i, size := range sizes {
		if c := stratumClass(f, size); i == len(sizes)-1 || c != stratumClass(f, sizes[i+1]) {
			class += fmt.Sprintf(" WHEN %s >= %d THEN %d", countColumn, size, c)
		}
	}
	old := fmt.Sprintf("(SELECT %s, 0 AS %s, 0::UTINYINT AS %s FROM %s LIMIT 0)", names(f.Columns), stratumColumn, classColumn, counts)
	if f.Strata != "" {
		old = catalog.OwnReader(b.path(f.Strata))
	}
	query := fmt.Sprintf(`FROM %[1]s UNION ALL
		SELECT %[2]s, (row_number() OVER (ORDER BY %[2]s) - 1 + (SELECT count(*) FROM %[1]s))::INTEGER, (%[3]s END)::UTINYINT
		FROM %[4]s AS source ANTI JOIN %[1]s AS old ON %[5]s`, old, names(f.Columns), class, counts, sameStratum(f, "old"))
	file := newFile("strata")
	f.StrataBytes, f.StrataSum, err = b.keep(ctx, "numbering the strata of "+f.Name, query, file)
	f.Strata = file
	return err
}

// sameStratum is the condition that joins the relation source to a family's strata.
func sameStratum(f *catalog.Family, strata string) string {
	conditions := slices.Clone(f.Columns)
	for i, name := range conditions {
		conditions[i] = fmt.Sprintf("source.%[1]s IS NOT DISTINCT FROM %[2]s.%[1]s", duck.Name(name), strata)
	}
	return strings.Join(conditions, " AND ")
}
