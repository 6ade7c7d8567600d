package catalog

import (
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A time with a zone and nanoseconds, as pandas writes one, has a type that few of DuckDB's functions take.
// A table has it as TIMESTAMP WITH TIME ZONE, which holds microseconds.
const (
	// Nanoseconds is that type in a layout, for a column whose values are all whole microseconds.
	Nanoseconds duck.Type = "TIMESTAMPTZ_NS"
	// FineNanoseconds takes its place if some are not. The table then has a second column with every digit.
	FineNanoseconds duck.Type = "TIMESTAMPTZ_NS, fine"
)

// NanosecondsOf names the column that has a time as nanoseconds since 1970.
func NanosecondsOf(column string) string { return column + ":ns" }

// Cast is SQL for a value of a file's type as one of the table's.
func Cast(value string, from, to duck.Type) string {
	switch {
	case from == to:
		return value
	case from == FineNanoseconds:
		// A cast would round, and so move the last instant of a day into the next.
		microseconds := fmt.Sprintf("(epoch_ns(%s) - (epoch_ns(%[1]s) %% 1000 + 1000) %% 1000) // 1000", value)
		// Only a cast keeps an infinite time.
		return fmt.Sprintf("coalesce(make_timestamptz(%s), %s::%s)", microseconds, value, duck.TimestampTZ)
	case from == "BLOB" && to == duck.Varchar:
		return "decode(" + value + ")"
	default:
		return value + "::" + string(to)
	}
}
