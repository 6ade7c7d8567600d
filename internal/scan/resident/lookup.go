package resident

import (
	"context"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A lookup is a condition on one column of low cardinality. It is decided
// once for each entry of the dictionary, rather than for each row.
type lookup struct {
	engine    *duck.Engine
	condition *syntax.Expr
	matches   *equality // the condition in Go, or nil
	column    string
	codes     *input
	decided   int     // entries
	passes    []uint8 // by code: 0 or 1
	passing   []int   // the codes that pass
}

func (k *compiler) lookup(e *syntax.Expr) predicate {
	names := e.Columns()
	if len(names) != 1 || k.Source.Distinct[names[0]] == 0 {
		return nil
	}
	column, _ := catalog.FindColumn(k.columns, names[0])
	matches := equalityTest(e, column.Type)
	// Parts joined by AND or OR may each have a Go form.
	if matches == nil && (column.Type != duck.Varchar || e.Op == syntax.And || e.Op == syntax.Or) {
		return nil
	}
	l := &lookup{matches: matches, engine: k.engine, condition: e, column: names[0], codes: k.input(codesKind, duck.Name(names[0]))}
	k.lookups = append(k.lookups, l)
	return l
}

// onlyGroups is a predicate that passes the rows of some groups.
func onlyGroups(keys *input, entries []entry, wanted func(id string) bool) *lookup {
	l := &lookup{codes: keys}
	l.resize(len(entries))
	for code, entry := range entries {
		if wanted(entry.id) {
			l.pass(code)
		}
	}
	return l
}

// resize makes room for so many entries. A table of a power of two lets the
// kernel mask a code instead of checking it.
func (l *lookup) resize(entries int) {
	l.passes = append(l.passes, make([]uint8, 1<<bits.Len(uint(entries))-len(l.passes))...)
	l.decided = entries
}

func (l *lookup) pass(code int) {
	l.passes[code] = 1
	l.passing = append(l.passing, code)
}

// extend decides the entries that the dictionary has gained.
func (l *lookup) extend(ctx context.Context) error {
	entries := l.codes.column.dictionary.known()
	if len(entries) == l.decided {
		return nil
	}
	from := l.decided
	l.resize(len(entries))
	if l.matches != nil {
		listed := l.codes.column.dictionary.find(l.matches.values)
		for _, code := range listed {
			if l.matches.wanted && code >= from && code < len(entries) {
				l.pass(code)
			}
		}
		for code := from; code < len(entries) && !l.matches.wanted; code++ {
			if _, found := slices.BinarySearch(listed, code); !found && entries[code].key[0] != nil {
				l.pass(code)
			}
		}
		return nil
	}

	values := make([]any, len(entries)-from)
	for i := range values {
		values[i] = entries[from+i].key[0]
	}
	list, _ := json.Marshal(values) // one literal parses far quicker than many
	code := duck.Name(catalog.RowColumn)
	rows, err := l.engine.Rows(ctx, fmt.Sprintf(`SELECT %s FROM (SELECT unnest(from_json(%s, '["VARCHAR"]')) AS %s, unnest(range(%d, %d)) AS %[1]s) WHERE %[6]s`,
		code, duck.Text(string(list)), duck.Name(l.column), from, len(entries), l.condition))
	if err != nil {
		l.decided = from
		return err
	}
	for _, row := range rows {
		passing, _ := row[0].(int64)
		l.pass(int(passing))
	}
	return nil
}

// An equality holds for some values, or unless wanted, for all others but NULL.
type equality struct {
	values []any
	wanted bool
}

// equalityTest is a Go form of a condition that only tests a text or integer
// column against literals for equality, and nil for any other.
func equalityTest(e *syntax.Expr, t duck.Type) *equality {
	wanted := true
	if e.Op == syntax.Not {
		e = e.Args[0]
		wanted = false
	}
	if e.Op == syntax.Compare && e.Name == "<>" {
		wanted = !wanted
	} else if e.Op != syntax.In && (e.Op != syntax.Compare || e.Name != "=") {
		return nil
	}
	test := &equality{wanted: wanted}
	for _, arg := range e.Args[1:] {
		switch n, err := strconv.ParseInt(arg.Name, 10, 64); {
		case e.Args[0].Op != syntax.Column:
			return nil
		case t == duck.Varchar && arg.Op == syntax.String:
			test.values = append(test.values, arg.Name)
		case t.Integer() && arg.Op == syntax.Number && err == nil:
			test.values = append(test.values, n)
		default:
			return nil
		}
	}
	return test
}
