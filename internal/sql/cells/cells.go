// Package cells restates a grouped query over pre-aggregated rows.
//
// A cell is the rows of a table that agree in some keys, reduced to partials: counts, sums, extremes
// and spreads. Cells come from a stored summary, or from a Pass over the column cache. Either way
// DuckDB finishes the query over them, in its own types, so the answer is exact.
package cells
