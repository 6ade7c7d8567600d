package sample

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

const (
	// A panel has at most panelRows, and half of the table's. It has a panelShare of them, unless that is under fewPanelRows.
	panelRows, fewPanelRows = 8 << 20, 1 << 19
	panelShare              = 12
	// An ordinary key weighs at most so many times the average.
	ordinaryWeight = 4
)

const keyColumn = `"ballpark:key"`

// TakePanel writes a panel to a file, and fills in the rest of it. If heavy keys leave no room for
// others, nothing is kept and its File is blank.
func (b *Builder) TakePanel(ctx context.Context, p *catalog.Panel, file string) error {
	rows := float64(b.Files.Rows())
	most := min(panelRows, rows/2, max(fewPanelRows, rows/panelShare))
	f := &catalog.Family{Name: "per_" + p.Key, Key: p.Key, Salt: b.OwnSalt(), Collected: true, Weighted: p.Weighted}
	f.Deepest = catalog.Step(math.Ceil(catalog.StepsPerLevel * math.Log2(rows/most)))
	f.Pilot = catalog.StepsPerLevel * catalog.Step(math.Ceil(math.Log2(rows/min(keyedPilotRows, most/16))))
	p.Family = f

	source, class := b.source(), "0"
	if p.Weighted {
		heavy, err := b.weighKeys(ctx, p, file+"-keys")
		defer catalog.Remove(b.path(file + "-keys"))
		if err != nil {
			return err
		}
		source += fmt.Sprintf(" LEFT JOIN %s ON %s IS NOT DISTINCT FROM %s", heavy, keyColumn, duck.Name(p.Key))
		class = "coalesce(" + classColumn + ", 0)"
	}
	drawn := fmt.Sprintf("(SELECT %s, %s, %s::UTINYINT AS %s, (%s + %d * %[3]s)::SMALLINT AS %[7]s FROM %[8]s)",
		names(p.Columns), fileColumn, class, classColumn, f.KeyStep(), catalog.StepsPerLevel, stepColumn, source)
	// The keys that are always read may take as much again.
	return b.writePanel(ctx, p, drawn, file, int64(2*most))
}

// writePanel writes as many steps of some drawn rows as have at most so many.
func (b *Builder) writePanel(ctx context.Context, p *catalog.Panel, drawn, file string, most int64) error {
	f, columns := p.Family, p.Held(b.Samples.Columns)
	segment := catalog.Segment{File: file, Width: len(columns), First: f.Pilot, Ends: make([]int64, f.Pilot-f.Deepest+1)}
	err := countSteps(ctx, b.Site, &segment, fmt.Sprintf("(FROM %s WHERE %s >= %d)", drawn, stepColumn, f.Deepest))
	for f.Deepest < f.Pilot && segment.RowsAt(f.Deepest) > most {
		f.Deepest++
	}
	if err != nil || f.Deepest > f.Pilot-catalog.StepsPerLevel {
		return err
	}
	segment.Ends = segment.Ends[:f.Pilot-f.Deepest+1]
	order := fmt.Sprintf("least(%s, %d::SMALLINT) DESC, %s", stepColumn, f.Pilot, duck.Name(p.Key))
	query := fmt.Sprintf("SELECT %s, %s, %s, %s, dense_rank() OVER (ORDER BY %s) AS %s FROM %s WHERE %[4]s >= %[8]d ORDER BY %[6]s",
		strings.Join(quoted(columns), ", "), fileColumn, classColumn, stepColumn, order, duck.Name(catalog.UnitColumn), drawn, f.Deepest)
	written, err := b.write(ctx, b.Site, "writing the sample "+f.Name, site.Output{File: file, Query: query, GroupRows: 1 << 16})
	if err == nil && !slices.Equal(written.Columns[:len(columns)], columns) {
		catalog.Remove(b.path(file))
		return nil
	} else if err != nil {
		catalog.Remove(b.path(file))
		return err
	}
	segment.Bytes, segment.Sum = written.Bytes, written.Sum
	f.Segments = []catalog.Segment{segment}
	p.Census = catalog.Census{File: file, Bytes: written.Bytes, Sum: written.Sum, Rows: segment.RowsAt(f.Deepest)}
	return nil
}

// extendPanel brings one that is not weighted up to date with the builder's files, in a new file.
func (b *Builder) extendPanel(ctx context.Context, p *catalog.Panel, added *Builder, file string) error {
	drawn := fmt.Sprintf("SELECT %s, %s, %s, %s FROM %s WHERE %[2]s IN (%[6]s)",
		names(p.Columns), fileColumn, classColumn, stepColumn, catalog.OwnReader(b.path(p.File)), catalog.JoinIDs(b.Files.IDs()))
	if len(added.Files) > 0 {
		drawn += fmt.Sprintf(" UNION ALL SELECT %s, %s, 0::UTINYINT, %s FROM %s", names(p.Columns), fileColumn, p.Family.KeyStep(), added.source())
	}
	p.Census = catalog.Census{}
	return b.writePanel(ctx, p, "("+drawn+")", file, 2*panelRows)
}

// A keyTotal is something of each key's rows, whose range is kept for each class. lo and hi are SQL for its ends.
type keyTotal struct {
	name, lo, hi string
	// size, unless blank, is an aggregate that the key's class must allow for.
	size string
}

func keyTotals(measures []string) []keyTotal {
	totals := []keyTotal{{catalog.KeyRows, "0", "count(*)", "count(*)"}}
	for _, measure := range measures {
		x := "TRY(CAST(" + measure + " AS DOUBLE))"
		totals = append(totals,
			keyTotal{catalog.KeySum(measure), "sum(least(" + x + ", 0))", "sum(greatest(" + x + ", 0))", "sum(abs(" + x + "))"},
			keyTotal{name: catalog.KeyValue(measure), lo: "min(" + x + ")", hi: "max(" + x + ")"})
	}
	return totals
}

// weighKeys finds the panel's classes. It writes a scratch file, and gives a relation of the keys above class 0.
func (b *Builder) weighKeys(ctx context.Context, p *catalog.Panel, file string) (heavy string, err error) {
	key, totals := duck.Name(p.Key), keyTotals(p.Measures)
	var means, sizes, ends, merged []string
	for i, total := range totals {
		ends = append(ends, fmt.Sprintf("%s::DOUBLE AS lo%d, %s::DOUBLE AS hi%[2]d", total.lo, i, total.hi))
		merged = append(merged, fmt.Sprintf("min(lo%d) AS lo%[1]d, max(hi%[1]d) AS hi%[1]d", i))
		if total.size != "" {
			means = append(means, fmt.Sprintf("%s / greatest(1, approx_count_distinct(%s))", total.size, key))
			sizes = append(sizes, total.size)
		}
	}
	rows, err := b.Site.Rows(ctx, "SELECT "+strings.Join(means, ", ")+" FROM "+b.source())
	if err != nil {
		return "", err
	}
	for i := range sizes {
		mean, _ := duck.ToFloat(rows[0][i])
		if !(mean > 0) || math.IsInf(mean, 0) {
			mean = math.MaxFloat64 / ordinaryWeight
		}
		// The scale is rounded, so that the order in which floating-point numbers were added cannot move it.
		sizes[i] += fmt.Sprintf(" / %.2e", ordinaryWeight*mean*0.99)
	}
	class := fmt.Sprintf("least(%d, ceil(log2(greatest(1, %s))))::UTINYINT", p.Family.Top(), strings.Join(sizes, ", "))
	keys := fmt.Sprintf("SELECT %s AS k, %s AS class, %s FROM %s GROUP BY 1", key, class, strings.Join(ends, ", "), b.source())
	query := fmt.Sprintf("SELECT CASE WHEN class > 0 THEN k END AS %s, class AS %s, %s FROM (%s) GROUP BY 1, 2", keyColumn, classColumn, strings.Join(merged, ", "), keys)
	if _, _, err := b.keep(ctx, "weighing the keys", query, file); err != nil {
		return "", err
	}
	weighed := catalog.OwnReader(b.path(file))
	rows, err = b.Engine.Rows(ctx, fmt.Sprintf("SELECT %s, count(*), %s FROM %s GROUP BY 1", classColumn, strings.Join(merged, ", "), weighed))
	p.Classes = make([]catalog.ClassStats, p.Family.Top()+1)
	for _, row := range rows {
		p.Classes[integer(row[0])] = classOfKeys(row, totals)
	}
	return fmt.Sprintf("(SELECT %s, %s FROM %s WHERE %[2]s > 0)", keyColumn, classColumn, weighed), err
}

// classOfKeys reads a class, a count, and the ends of each total. Those are widened, since a query may add in another order or type.
func classOfKeys(row []any, totals []keyTotal) catalog.ClassStats {
	stats := catalog.ClassStats{Class: catalog.Class(integer(row[0])), Rows: integer(row[1]), Ranges: map[string][2]float64{}}
	for i, total := range totals {
		lo, present := row[2+2*i].(float64)
		hi, _ := row[3+2*i].(float64)
		if slack := 1e-6 * max(-lo, hi); !finite(lo-slack, hi+slack) {
			stats.Unbounded = true
		} else if present {
			stats.Ranges[duck.Name(total.name)] = [2]float64{lo - min(slack, math.Abs(lo)), hi + slack}
		}
	}
	return stats
}
