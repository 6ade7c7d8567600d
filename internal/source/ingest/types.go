package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// tableType is the holder's type as a table has it.
func (h holder) tableType() duck.Type {
	if h.Type == catalog.Nanoseconds || h.Type == catalog.FineNanoseconds {
		return duck.TimestampTZ
	}
	return h.Type
}

// kindOf is the same for types whose values mean the same when they are equal. Numbers would
// not sort as text, and a time without a zone is another instant in each.
func kindOf(t duck.Type) string {
	switch {
	case t.Numeric():
		return "number"
	case t == duck.TimestampTZ, t == duck.Boolean:
		return string(t)
	case t.Temporal():
		return "time"
	case t.Nested() && t != "JSON":
		return "nested"
	default:
		return "text"
	}
}

// commonType finds a type that holds a column's values in all the files. Files in which the column
// is always NULL have no say. Only files that the recorded type has not been checked against are read.
func (s *survey) commonType(ctx context.Context, holders []holder) (duck.Type, error) {
	first := holders[0]
	recorded, _ := catalog.FindColumn(s.table.Columns, first.Name)
	settled := func(h holder, t duck.Type) bool { return h.tableType() == t || h.checked && t == recorded.Type }
	for _, t := range []duck.Type{first.tableType(), recorded.Type} {
		if !slices.ContainsFunc(holders, func(h holder) bool { return !settled(h, t) }) {
			return t, nil
		}
	}

	var valued []holder
	var examples []example
	for _, h := range holders {
		if x, found, err := s.find(ctx, h, "v IS NOT NULL"); err != nil {
			return "", err
		} else if found {
			valued = append(valued, h)
			examples = append(examples, x)
		}
	}
	if len(valued) == 0 {
		return first.tableType(), nil
	}
	for _, x := range examples {
		if kindOf(x.tableType()) != kindOf(examples[0].tableType()) {
			return "", conflict(examples[0], x)
		}
	}

	var misfits []example
	for _, t := range s.candidates(ctx, valued) {
		unsettled := slices.DeleteFunc(slices.Clone(valued), func(h holder) bool { return settled(h, t) })
		x, found, err := s.misfit(ctx, unsettled, t)
		if !found || err != nil {
			return t, err
		}
		misfits = append(misfits, x)
	}
	other := slices.IndexFunc(examples, func(x example) bool { return x.tableType() != misfits[0].tableType() })
	return "", conflict(misfits[0], examples[other])
}

var floatType = memo.Regexp(`\bFLOAT([,)[]|$)`)

// candidates lists the types worth trying for some holders: the one that DuckDB would choose, then their own.
func (s *survey) candidates(ctx context.Context, holders []holder) (types []duck.Type) {
	var nulls []string
	for _, h := range holders {
		if t := h.tableType(); !slices.Contains(types, t) {
			types = append(types, t)
			nulls = append(nulls, "NULL::"+string(t))
		}
	}
	if len(types) == 1 {
		return types
	}
	if slices.Contains(types, duck.Varchar) {
		return []duck.Type{duck.Varchar}
	}
	chosen, err := s.engine.Describe(ctx, "SELECT coalesce("+strings.Join(nulls, ", ")+")")
	if err != nil {
		// Text inside a list or a struct would hold any number, and sort it wrongly.
		texts := func(t duck.Type) int { return strings.Count(string(t), string(duck.Varchar)) }
		fewest := texts(slices.MinFunc(types, func(a, b duck.Type) int { return texts(a) - texts(b) }))
		return slices.DeleteFunc(types, func(t duck.Type) bool { return texts(t) > fewest })
	}
	wide := duck.Type(floatType().ReplaceAllString(string(chosen[0].Type), "DOUBLE$1"))
	if wide == "HUGEINT" { // which Parquet, and so a sample, lacks
		wide = "DECIMAL(20,0)"
	}
	return append([]duck.Type{wide}, types...)
}

// misfit finds a value that would not come back the same from a type.
func (s *survey) misfit(ctx context.Context, holders []holder, t duck.Type) (x example, found bool, err error) {
	for _, h := range holders {
		if widens(h.Type, t) {
			continue
		}
		back := catalog.Cast(catalog.Cast("v", h.Type, t), t, h.Type)
		if h.Type == "BLOB" {
			back = "encode(decode(v))"
		}
		x, found, err = s.find(ctx, h, "try("+back+") IS DISTINCT FROM v")
		if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Kind == "Binder" { // there is no such cast
			x, found, err = s.find(ctx, h, "v IS NOT NULL")
		}
		if found || err != nil {
			break
		}
	}
	return x, found, err
}

// widens reports whether a type is sure to hold every value of another.
func widens(from, to duck.Type) bool {
	fromDigits, _, _ := from.Digits()
	toDigits, _, _ := to.Digits()
	return from == duck.Float && to == duck.Double ||
		from.Integer() && to.Integer() && to[0] != 'U' && toDigits > fromDigits
}

// An example is a value of a holder's column.
type example struct {
	holder
	file  catalog.File
	value string
}

// find gives a value v of a holder's column that meets a condition.
func (s *survey) find(ctx context.Context, h holder, condition string) (x example, found bool, err error) {
	rows, err := s.engine.Rows(ctx, fmt.Sprintf("SELECT file, left(v::VARCHAR, 60) FROM %s t(v, file) WHERE %s LIMIT 1",
		h.files.Column(h.Name), condition))
	if err != nil {
		return x, false, Unreadable(ctx, s.engine, h.files, err)
	} else if len(rows) == 0 {
		return x, false, nil
	}
	index, _ := rows[0][0].(int64)
	value, _ := rows[0][1].(string)
	return example{h, h.files[index], value}, true, nil
}

func conflict(a, b example) error {
	advice := "rewrite one of the files with the other's type"
	if a.file.Origin != "" || b.file.Origin != "" {
		advice = "add the text again with --type " + a.Name + "=TYPE, or with --null for a value that means none"
	}
	return fmt.Errorf("column %s is %s in %s, with %q, and %s in %s, with %q, and no type holds both; %s",
		a.Name, a.tableType(), a.file.Name(), a.value, b.tableType(), b.file.Name(), b.value, advice)
}
