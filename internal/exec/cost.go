package exec

import (
	"context"
	"sync"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Costs is the model of how long exact work takes. A sampled node times its own looks.
type Costs struct {
	// Fixed is for each statement, and PerValue is the nanoseconds for each value that it reads.
	Fixed    time.Duration
	PerValue float64
}

// usualCosts are those of Parquet files on this machine.
func usualCosts(threads int) Costs { return Costs{PerValue: 4 / float64(threads)} }

// width counts the values of each row that a scan reads.
func width(s *plan.Scan) float64 { return float64(max(1, len(s.Keys)+len(s.Measures)+len(s.Filter))) }

// Pass is the time to read what a scan does, of so many rows.
func (c Costs) Pass(s *plan.Scan, rows int64) time.Duration {
	return c.Fixed + time.Duration(c.PerValue*width(s)*float64(rows))
}

// Exact is the time of the exact query for some scans.
func (c Costs) Exact(scans ...*plan.Scan) (cost time.Duration) {
	for _, s := range scans {
		cost = max(cost, c.Pass(s, s.Table.Files.Rows()))
	}
	return cost
}

// measuredCosts fits the model to the statement, whose plan is one scan, by running it on some sample rows.
func (x *execution) measuredCosts(ctx context.Context, samples *access.Table) (Costs, error) {
	s := x.plan.Root.Scan
	segment, rows := samples.FirstSegment()
	sql := x.statement.Query.Over(home.Snapshots(x.tables).Definitions(func(table *catalog.Snapshot) string {
		if table == s.Table {
			return "SELECT " + syntax.Join(syntax.Cols(table.Columns), ", ") + " FROM " + segment
		}
		return table.Whole()
	}))
	timed := func(sql string) (time.Duration, error) {
		start := time.Now()
		err := samples.Site.Exec(ctx, sql)
		return time.Since(start), err
	}
	fixed, err := timed("FROM (\n" + sql + "\n) LIMIT 0")
	if err != nil {
		return Costs{}, err
	}
	whole, err := timed(sql)
	return Costs{fixed, float64(max(whole-fixed, 0)) / width(s) / float64(max(rows, 1))}, err
}

// Skips reports whether a pass that examines so many of a table's rows costs no more than a look at its samples.
func (Costs) Skips(examined int64, table *catalog.Snapshot) bool {
	return 16*examined <= table.Files.Rows()
}

// Crowded reports whether a pass has so many cells that finishing them costs as much as the exact query.
func (Costs) Crowded(cells int64, table *catalog.Snapshot) bool { return 8*cells > table.Files.Rows() }

// A cell that must be repeated for an aggregate takes as long to finish as repeatCost others.
const repeatCost = 4

// Noticeable reports whether a pass over a table takes longer than a command needs to start.
func (Costs) Noticeable(table *catalog.Snapshot) bool { return table.Files.Rows() >= 1<<22 }

// Brief reports whether a pass over so many cached columns of a table takes no longer than a few cold looks at its samples.
func (Costs) Brief(table *catalog.Snapshot, columns int) bool {
	return table.Files.Rows()*int64(columns) <= 1<<29
}

// Any statement of DuckDB's takes as long as looks at warmRows in memory.
const warmRows = 1 << 22

// Laborious reports whether some work on samples in memory takes several times as long as an answer from a small summary.
func (Costs) Laborious(work access.Work) bool {
	const rowsPerGroup = 1 << 15
	return work.Effort+float64(rowsPerGroup*work.Groups) > 3*warmRows
}

// cheaper is a refine.Options.Cheaper for a frame. It asks the store and the files only once the looks have cost something.
func (x *execution) cheaper(ctx context.Context, frame *access.Frame) func(effort float64) string {
	const (
		// A file's footer takes as long to read as fileRows, and a sampled row in memory an eighth as long as a row of a file.
		fileRows, quickerRows = 5000, 8
		// A pass over the column cache takes as long as the cold looks at one row in cacheShare.
		cacheShare = 128
	)
	table := frame.Plan.Table
	rows := float64(table.Files.Rows())
	if frame.Keyed != nil || !x.costs.Noticeable(table) || !x.tables[0].Home.Embedded() {
		return nil
	}
	unskipped := sync.OnceValue(func() float64 { return frame.Unskipped(ctx) })
	mark := sync.OnceValue(func() *catalog.Statistic { return x.findMark(ctx) })
	cached := sync.OnceValue(func() bool { return !x.rehearsal && mark() == nil && x.atHand(ctx) != nil })
	return func(effort float64) string {
		switch {
		case effort <= 2*refine.LookRows, effort <= warmRows && !x.inline && (x.rehearsal || mark() != nil && mark().Settled):
			return ""
		case len(x.plan.Root.Scans()) == 1 && 16*unskipped() < 1 && effort > rows*unskipped()/quickerRows+fileRows*float64(len(table.Files)):
			return "the files are sorted so that its filter passes over nearly all of them, which is quicker than sampling"
		case effort > rows/cacheShare && cached():
			return "its cells cost less than reading on"
		default:
			return ""
		}
	}
}
