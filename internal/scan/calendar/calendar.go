// Package calendar recognises the expressions over times that can be settled without reading each time.
package calendar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var (
	// coarseUnits are the parts of a time, and the functions that extract them,
	// that change at most once an hour.
	coarseUnits = strings.Fields(`hour hours day days week weeks month months quarter quarters year years decade century
		dow isodow doy isoyear yearweek dayofweek dayofmonth dayofyear weekday weekofyear dayname monthname last_day date isinf`)
	coarseFormat = regexp.MustCompile(`^([^%]|%-?[aAbBdGHIjmpuUVwWyY])*$`)
)

// SteadyInQuarters reports whether e is a function of the time column that holds
// one value through each quarter hour. If the column has no zone, it also
// does through each hour. Only the common spellings are known.
func SteadyInQuarters(e *syntax.Expr, column string) bool {
	isColumn := func(i int) bool { return e.Args[i].Op == syntax.Column && e.Args[i].Name == column }
	switch {
	case e.Op == syntax.Cast:
		return isColumn(0) && e.Name == string(duck.Date)
	case e.Op != syntax.Call:
		return false
	case e.Name == "floor" && len(e.Args) == 1:
		return countsHours(e.Args[0], column)
	case len(e.Args) == 1:
		return isColumn(0) && slices.Contains(coarseUnits, e.Name)
	case len(e.Args) != 2:
		return false
	case e.Name == "strftime":
		return isColumn(0) && e.Args[1].Op == syntax.String && coarseFormat.MatchString(e.Args[1].Name)
	case e.Name == "date_trunc" || e.Name == "datetrunc" || e.Name == "date_part" || e.Name == "datepart":
		return isColumn(1) && e.Args[0].Op == syntax.String && slices.Contains(coarseUnits, strings.ToLower(e.Args[0].Name))
	default:
		return false
	}
}

// countsHours reports whether e is epoch(column) / n, for a whole number of hours. Dashboards floor that to bucket times.
// The Postgres port sets infinite times apart first.
func countsHours(e *syntax.Expr, column string) bool {
	if e.Op != syntax.Call || e.Name != "/" || len(e.Args) != 2 || e.Args[1].Op != syntax.Number {
		return false
	}
	seconds, err := strconv.Atoi(e.Args[1].Name)
	epoch := e.Args[0]
	if epoch.Op == syntax.Case && len(epoch.Args) == 3 && epoch.Args[0].Equal(syntax.New(syntax.Call, "isinf", syntax.Col(column))) &&
		len(epoch.Args[1].Columns()) == 0 {
		epoch = epoch.Args[2]
	}
	return err == nil && seconds > 0 && seconds%3600 == 0 && epoch.Equal(syntax.New(syntax.Call, "epoch", syntax.Col(column)))
}

// CountsDays reports whether e counts the starts of days, months, quarters or years between its last two arguments.
func CountsDays(e *syntax.Expr) bool {
	counts := e.Op == syntax.Call && (e.Name == "date_diff" || e.Name == "datediff") && len(e.Args) == 3 && e.Args[0].Op == syntax.String
	return counts && slices.Contains([]string{"day", "month", "quarter", "year"}, strings.TrimSuffix(strings.ToLower(e.Args[0].Name), "s"))
}

// Literal reads the commonest spellings of a date or a timestamp, which spares a round trip to DuckDB.
func Literal(e *syntax.Expr, t duck.Type) (_ time.Time, ok bool) {
	written := t
	if e.Op == syntax.Cast {
		written = duck.Type(e.Name)
		e = e.Args[0]
	}
	layout := time.DateOnly
	if t == duck.Timestamp && written == t && len(e.Name) > len(layout) {
		layout = time.DateTime
	}
	instant, err := time.Parse(layout, e.Name)
	plain := func(t duck.Type) bool { return t == duck.Date || t == duck.Timestamp }
	return instant, err == nil && len(e.Name) == len(layout) && e.Op == syntax.String && plain(t) && plain(written)
}
