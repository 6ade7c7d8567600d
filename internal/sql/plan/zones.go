package plan

import (
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// inLocalTime restates a comparison of a time that has no zone with a constant that has one. It is
// nil for any other expression.
//
// DuckDB converts the time, which near a change of the clocks does not keep its order. There the
// conversion is spelled out, so that nothing takes it for a plain comparison. Elsewhere the constant
// is converted, which gives the same rows.
//
//	ts >= TIMESTAMPTZ '2024-03-10 03:00:00-04'    ts::TIMESTAMPTZ >= TIMESTAMPTZ '2024-03-10 03:00:00-04'
//	ts >= TIMESTAMPTZ '2024-06-10 03:00:00-04'    ts >= TIMESTAMP '2024-06-10 03:00:00'
func (p *planner) inLocalTime(e *syntax.Expr) *syntax.Expr {
	subject, op, constant, ok := e.AgainstConstant()
	if !ok || !constant.Zoned() || subject.Any((*syntax.Expr).Aggregate) {
		return nil
	}
	t := p.typeOf(subject)
	if !t.Temporal() || t == duck.TimestampTZ || t == duck.Date || p.typeOf(constant) != duck.TimestampTZ {
		return nil
	}
	// The local time must be as far from UTC on each day around the constant.
	local := p.evaluate(syntax.New(syntax.Keyword, fmt.Sprintf(`(SELECT CASE WHEN count(DISTINCT ahead) = 1 THEN %s::TIMESTAMP::VARCHAR END
		FROM (SELECT epoch_us(near::TIMESTAMP) - epoch_us(near) AS ahead FROM (SELECT %[1]s + to_hours(24 * range) AS near FROM range(-2, 3))))`, constant)))
	if text, steady := local.(string); steady && t == duck.Timestamp {
		return syntax.New(syntax.Compare, op, subject, syntax.New(syntax.Cast, string(duck.Timestamp), syntax.New(syntax.String, text)))
	}
	return syntax.New(syntax.Compare, op, syntax.New(syntax.Cast, string(duck.TimestampTZ), subject), constant)
}
