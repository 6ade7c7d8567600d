package census

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var (
	// coarseUnits are the parts of a time, and the functions that extract them,
	// that change at most once an hour.
	coarseUnits = strings.Fields(`hour hours day days week weeks month months quarter quarters year years decade century
		dow isodow doy isoyear yearweek dayofweek dayofmonth dayofyear weekday weekofyear dayname monthname last_day date`)
	coarseFormat = regexp.MustCompile(`^([^%]|%-?[aAbBdGHIjmpuUVwWyY])*$`)
)

// steadyInQuarters reports whether e is a function of the time column that holds
// one value through each quarter hour. It knows the common spellings; any other
// gets a census of its own.
func steadyInQuarters(e *syntax.Expr, column string) bool {
	isColumn := func(i int) bool { return e.Args[i].Op == syntax.Column && e.Args[i].Name == column }
	switch {
	case e.Op == syntax.Cast:
		return isColumn(0) && e.Name == string(duck.Date)
	case e.Op != syntax.Call:
		return false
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
