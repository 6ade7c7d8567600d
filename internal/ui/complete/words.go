package complete

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// Keywords are the words of everyday queries and of Ballpark's clauses.
var Keywords = strings.Fields(`ALL AND AS ASC AT BELOW BETWEEN BY CASE CAST CONFIDENCE CREATE DESC DESCRIBE DISTINCT DROP ELSE END
	ERROR EXACT EXPLAIN FALSE FILTER FROM GROUP GROUPS HAVING IGNORE ILIKE IN INTERVAL IS JOIN LEFT LIKE LIMIT MILLISECONDS
	MISTAKES NEIGHBORS NOT NULL OF OFFSET ON OR ORDER OVER PARTITION PRESERVE RESET RESOLUTION SAMPLE SAMPLES SECONDS SELECT SET SHOW
	STRATIFIED SUMMARIZE TABLES TEMP THEN TREND TRUE UNION USING VARIABLE VIEW WHEN WHERE WITH WITHIN`)

var functions = strings.Fields(`absolute_error avg coalesce count date_trunc lower_bound max median min
	relative_error round sum upper_bound`)

// reserved are the words that DuckDB does not take for a bare name.
var reserved = strings.Fields(`all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast
	check collate collation column concurrently constraint create cross default deferrable desc describe distinct do else end except
	false fetch for foreign freeze from full glob group having ilike in initially inner intersect into is isnull join lambda lateral
	leading left like limit natural not notnull null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing
	positional primary qualify references returning right select semi show similar some summarize symmetric table tablesample then to
	trailing true union unique unpack unpivot using variadic verbose when where window with`)

var bare = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// Name writes the name of a table or a column for SQL, in quotes only if it needs them.
func Name(name string) string {
	if bare.MatchString(name) && !slices.Contains(reserved, strings.ToLower(name)) {
		return name
	}
	return duck.Name(name)
}
