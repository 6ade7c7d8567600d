package explore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// An edge is where a bin starts.
type edge struct {
	at float64
	// literal is SQL for it, and key SQL for it as the key of a bin.
	literal, key string
	// label names it, before the end of the bin before it, and tick it on the axis.
	label, before, tick string
}

// binned makes a facet with a bin from each edge to the next, given SQL for the edge at which a row's starts.
// The first and the last bin take all that lies beyond them, if that side of the extent is open.
func (s survey) binned(edges []edge, e extent, key, about string) Facet {
	f := Facet{Ranged: true, Key: key, About: about, Subject: s.name, Slack: (edges[1].at - edges[0].at) / 4}
	for i, from := range edges[:len(edges)-1] {
		to := edges[i+1]
		bar := Bar{Label: from.label, At: from.at, From: from.literal, To: to.literal, First: from.label, Last: to.before, Tick: from.tick}
		if bar.Last != bar.First {
			bar.Label += " to " + bar.Last
		}
		f.Bars = append(f.Bars, bar)
	}
	var cases string
	if first := &f.Bars[0]; e.openLo {
		cases += fmt.Sprintf("WHEN %s < %s THEN %s ", s.name, first.To, edges[0].key)
		first.Label, first.From, first.First, first.Tick = "up to "+first.Last, "", "", ""
	}
	if last := &f.Bars[len(f.Bars)-1]; e.openHi {
		cases += fmt.Sprintf("WHEN %s >= %s THEN %s ", s.name, last.From, edges[len(f.Bars)-1].key)
		last.Label, last.To, last.Last = "from "+last.First, "", ""
	}
	if cases != "" {
		f.Key = "CASE " + cases + "ELSE " + key + " END"
		f.About += ", with the far values in an end bar"
	}
	return f
}

// numbers gives a bar to each of a few values, or else bins of a round width.
func (s survey) numbers(ctx context.Context) (Facet, error) {
	const glanceRows, mostBins = 20_000, 40
	glance, err := s.ask(ctx, fmt.Sprintf("SELECT count(DISTINCT %s) FROM (SELECT %[1]s FROM %s LIMIT %d) EXACT", s.name, s.table, glanceRows))
	if err != nil {
		return Facet{}, err
	}
	if seen, _ := ballpark.Float(glance.Rows[0][0]); seen <= mostValues {
		if f, all, err := s.values(ctx); all || err != nil {
			return f, err
		}
	}
	e, found, err := s.extent(ctx, s.name)
	if !found {
		return Facet{}, err
	}
	t, size := duck.Type(s.column.Type), max(-e.lo, e.hi)
	least := max(size*1e-12, 1e-200) // which its edges can show
	if _, scale, exact := t.Digits(); exact {
		least = max(least, math.Pow10(-scale))
	} else if e.lo == e.hi {
		least = max(least, 1)
	}
	step := render.RoundStep(max(least, (e.hi-e.lo)/mostBins))
	number := func(x float64) string {
		tidy, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 15, 64), 64)
		return s.column.Text(tidy + 0)
	}
	brief := func(text string) string {
		if size < 10_000 { // they may be years
			return strings.ReplaceAll(text, ",", "")
		}
		return text
	}
	label := func(x float64) string { return brief(render.Significant(x, 15)) }
	first, last := math.Floor(e.lo/step+1e-9), math.Floor(e.hi/step+1e-9)
	if e.openLo {
		first--
	}
	if e.openHi {
		last++
	}
	// Round numbers have ticks, as many as fit.
	every := math.Round(render.RoundStep(step*max(1, (last-first+1)/min(8, 48/float64(3+len(render.Short(size, step*5)))))) / step)
	var edges []edge
	for n := first; n <= last+1; n++ {
		at := n * step
		next := edge{at: at, literal: number(at), key: number(at), label: label(at), before: label(at)}
		if t.Integer() {
			next.before = label(at - 1)
		}
		if math.Mod(n, every) == 0 {
			next.tick = brief(render.Short(at, step*every))
		}
		edges = append(edges, next)
	}
	return s.binned(edges, e, s.floored(step, number(step)), "in steps of "+render.Significant(step, 3)), nil
}

// floored is SQL for the multiple of a step at which a number's bin starts.
func (s survey) floored(step float64, written string) string {
	switch t := duck.Type(s.column.Type); {
	case step == 1 && t.Integer():
		return s.name
	case step >= 1:
		return fmt.Sprintf("floor(%s / %s) * %[2]s", s.name, written)
	case t == duck.Float:
		return fmt.Sprintf("floor(round(%s / %s, 4)) * %[2]s", s.name, written)
	default: // 0.3 / 0.1 is just under 3
		return fmt.Sprintf("floor(round(%s / %s, 9)) * %[2]s", s.name, written)
	}
}

// A period is a unit of date_trunc.
type period struct {
	name string
	// A period is some months, or else a duration.
	months   int
	duration time.Duration
	// layout names one, and tick does so briefly.
	layout, tick string
}

const day = 24 * time.Hour

var periods = []period{
	{"second", 0, time.Second, time.DateTime, time.TimeOnly}, {"minute", 0, time.Minute, "2006-01-02 15:04", "15:04"},
	{"hour", 0, time.Hour, "2006-01-02 15:04", "Jan 2 15:04"}, {"day", 0, day, time.DateOnly, "Jan 2"},
	{"week", 0, 7 * day, time.DateOnly, time.DateOnly}, {"month", 1, 0, "Jan 2006", "Jan 2006"},
	{"year", 12, 0, "2006", "2006"}, {"decade", 120, 0, "2006", "2006"},
}

func (p period) seconds() float64 { return (p.duration + time.Duration(p.months)*31*day).Seconds() }

// after gives the start of the period that is n after a time's.
func (p period) after(t time.Time, n int) time.Time {
	if p.months == 0 {
		return t.Truncate(p.duration).Add(time.Duration(n) * p.duration) // Go's time begins on a Monday, as weeks do
	}
	month := (12*t.Year()+int(t.Month())-1)/p.months*p.months + n*p.months
	return time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC)
}

// times gives a bin to each of the shortest periods that are few enough.
func (s survey) times(ctx context.Context) (Facet, error) {
	const mostBins, ticks = 100, 3
	t, place := duck.Type(s.column.Type), "epoch("+s.name+")"
	if t == duck.TimestampTZ {
		place = "epoch(" + s.name + "::TIMESTAMP)"
	}
	e, found, err := s.extent(ctx, place)
	i := slices.IndexFunc(periods, func(p period) bool {
		return (e.hi-e.lo)/p.seconds() < mostBins && (t != duck.Date || p.seconds() >= day.Seconds())
	})
	if !found || err != nil {
		return Facet{}, err
	} else if i < 0 {
		return Facet{About: "it spans over a thousand years"}, nil
	}
	p, keyType := periods[i], string(duck.Timestamp)
	if t == duck.TimestampTZ && p.seconds() < day.Seconds() {
		s.name += "::TIMESTAMP" // where the clocks go back, an hour's name stands for two moments
	} else if t == duck.TimestampTZ {
		keyType = "TIMESTAMPTZ"
	}
	start, end := p.after(time.Unix(int64(math.Floor(e.lo)), 0).UTC(), 0), p.after(time.Unix(int64(math.Floor(e.hi)), 0).UTC(), 1)
	if e.openLo {
		start = p.after(start, -1)
	}
	if e.openHi {
		end = p.after(end, 1)
	}
	var edges []edge
	for at := start; !at.After(end); at = p.after(at, 1) {
		literal := duck.Text(strings.TrimSuffix(at.Format(time.DateTime), " 00:00:00"))
		edges = append(edges, edge{float64(at.Unix()), literal, keyType + " " + literal, at.Format(p.layout), at.Add(-time.Second).Format(p.layout), ""})
	}
	for i := range ticks {
		n := (2*i + 1) * (len(edges) - 1) / (2 * ticks)
		edges[n].tick = p.after(start, n).Format(p.tick)
	}
	return s.binned(edges, e, fmt.Sprintf("date_trunc('%s', %s)", p.name, s.name), "by "+p.name), nil
}
