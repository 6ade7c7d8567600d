package summarize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// usualTimeShare is the error of a time, as a share of its column's range, where the statement allows only an absolute one.
const usualTimeShare = 0.01

// A period is a unit of date_trunc.
type period struct {
	name    string
	seconds float64
}

var periods = []period{{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}}

// seconds is NaN for what is no finite time.
func seconds(value any) float64 {
	if t, isTime := value.(time.Time); isTime {
		return float64(t.Unix()) + float64(t.Nanosecond())/1e9
	}
	return math.NaN()
}

// boundTimes finds the average and the quartiles of a date or a time from the exact count of each period, which a
// table's census has. Each lies within its period, for certain. A share of a time means nothing, so the error is one of the range.
func (j *job) boundTimes(ctx context.Context, c *column) error {
	ends, err := j.executor.Engine.Rows(ctx, "SELECT "+c.cells[minAt].sql+", "+c.cells[maxAt].sql)
	if err != nil {
		return err
	}
	c.first, c.last = seconds(ends[0][0]), seconds(ends[0][1])
	share := cmp.Or(max(j.tolerance().Relative, j.tolerance().OfMax), usualTimeShare)
	i := slices.IndexFunc(periods, func(p period) bool { return c.Type == duck.Date || p.seconds <= share*(c.last-c.first) })
	if i < 0 || math.IsNaN(c.last-c.first) {
		return j.exactTimes(ctx, c)
	}
	counts, err := j.countPeriods(ctx, c, periods[i])
	if err != nil {
		return err
	} else if counts == nil {
		return j.exactTimes(ctx, c)
	}

	set := func(at int, within interval.Interval, t duck.Type) {
		c.set(at, time.UnixMicro(int64(math.Round((within.Lo+within.Hi)/2*1e6))), t)
		if within.Lo < within.Hi {
			c.cells[at].bounds, j.summary.TimeShare = &within, share
		}
	}
	var mean interval.Interval // from the first time
	var seen int64
	for _, p := range counts {
		mean.Lo += (p.Lo - c.first) * float64(p.rows)
		mean.Hi += (p.Hi - c.first) * float64(p.rows)
		for q := range int64(3) {
			if rank := ((q+1)*c.present + 3) / 4; seen < rank && rank <= seen+p.rows {
				set(quartilesAt+int(q), p.Interval, c.Type)
			}
		}
		seen += p.rows
	}
	mean = interval.Interval{Lo: c.first + mean.Lo/float64(seen), Hi: c.first + mean.Hi/float64(seen)}
	if c.Type == duck.Date {
		set(avgAt, mean, duck.Timestamp)
	} else {
		set(avgAt, mean, c.Type)
	}
	return nil
}

// A periodCount is the rows whose time lies between two numbers of seconds since 1970.
type periodCount struct {
	interval.Interval
	rows int64
}

// countPeriods lists those that have rows, in order. It gives nil if a time limit has left the counts estimates.
func (j *job) countPeriods(ctx context.Context, c *column, p period) (counts []periodCount, _ error) {
	key := fmt.Sprintf("date_trunc('%s', %s)", p.name, c.sql())
	switch {
	case c.Type == duck.Date:
		key, p.seconds = c.sql(), 0
	// Only in UTC are all periods of one length. The census serves the first spelling, which would change what a view means.
	case c.Type == duck.TimestampTZ && j.table.Snapshot != nil:
		ctx = duck.WithMode(ctx, duck.Mode{Zone: "UTC"})
	case c.Type == duck.TimestampTZ:
		key = fmt.Sprintf("date_trunc('%s', timezone('UTC', %s))", p.name, c.sql())
	}
	const lessThanARow = 0.1
	result, err := j.ask(ctx, "SELECT "+key+", count(*) FROM "+j.relation+" GROUP BY 1", syntax.Tolerance{Absolute: lessThanARow})
	if err != nil || !result.Estimate.Exact {
		return nil, err
	}
	for _, row := range result.Estimate.Rows {
		if start := seconds(row[0]); row[0] != nil {
			rows, _ := row[1].(int64)
			counts = append(counts, periodCount{interval.Interval{Lo: max(start, c.first), Hi: min(start+p.seconds, c.last)}, rows})
		}
	}
	slices.SortFunc(counts, func(a, b periodCount) int { return cmp.Compare(a.Lo, b.Lo) })
	return counts, nil
}

// exactTimes serves a column whose range is too short for any period, or infinite.
func (j *job) exactTimes(ctx context.Context, c *column) error {
	rows, err := j.exactly(ctx, "SELECT "+each([]*column{c}, "avg(?)::VARCHAR, "+quartiles)+" FROM "+j.relation)
	if err != nil {
		return err
	}
	c.set(avgAt, rows[0][0], duck.Varchar)
	for i, value := range rows[0][1:] {
		c.set(quartilesAt+i, value, c.Type)
	}
	return nil
}
