package convert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// forcedType gives what --type says of a column.
func (j *job) forcedType(column string) (typ string, forced bool) {
	for _, name := range slices.Sorted(maps.Keys(j.Types)) {
		if strings.EqualFold(name, column) {
			return j.Types[name], true
		}
	}
	return "", false
}

// typeName is the form of a type that is safe to write into SQL.
var typeName = memo.Regexp(`^(?i)\s*([a-z]\w*( +with(out)? +time +zone| +precision)?\s*(\(\s*\d+\s*(,\s*\d+\s*)?\))?)\s*$`)

// forcedReadings gives the readings that lead to a type named by --type. It
// gives none for VARCHAR.
func (j *job) forcedReadings(ctx context.Context, name string, holds contents) ([]reading, error) {
	unknown := fmt.Errorf("%s is not a type such as VARCHAR, BIGINT, DOUBLE, DECIMAL(12,2), BOOLEAN, DATE or TIMESTAMP", excerpt(name))
	if !typeName().MatchString(name) {
		return nil, unknown
	}
	described, err := j.engine.Describe(ctx, "SELECT NULL::"+name)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unknown)
	}
	var readings []reading
	switch typ := described[0].Type; {
	case typ == duck.Varchar:
	case strings.HasSuffix(string(typ), "HUGEINT"):
		return nil, fmt.Errorf("%s cannot be stored exactly; use DECIMAL(38,0)", typ)
	case typ.Numeric():
		var signed []reading
		for _, r := range j.numberReadings(`[-+]?\d+`, `\d+`, holds) {
			readings, signed = append(readings, r.asNumber(typ)), append(signed, r.inAccounts().asNumber(typ))
		}
		readings = append(readings, signed...)
	case typ.Temporal():
		given, known := j.dateReadings()
		for _, r := range slices.Concat(given, known, serialReadings) {
			if r.typ == zonedNanoseconds {
				r.typ = duck.TimestampTZ
			}
			if r.typ.Temporal() && (r.typ == duck.Date || typ != duck.Date) && (r.typ != duck.TimestampTZ || typ == r.typ) {
				r.typ = typ
				readings = append(readings, r)
			}
		}
	default:
		readings = []reading{{typ: typ}}
	}
	return readings, nil
}

// asNumber turns a reading of a DOUBLE into one of another numeric type, which
// does not fit a value that the type would round.
func (r reading) asNumber(typ duck.Type) reading {
	parse := r.parse
	r.typ = typ
	if typ.Floating() {
		return r
	}
	r.parse = func(text string) string {
		if parse != nil {
			text = parse(text)
		}
		return fmt.Sprintf("CASE WHEN TRY_CAST(%s AS %s)::VARCHAR::DOUBLE = TRY_CAST(%[1]s AS DOUBLE) THEN %[1]s END", text, typ)
	}
	return r
}
