package rewrite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// The tables have NULL keys, repeated keys, and keys that are equal only once converted.
const tables = `
	CREATE TABLE t AS SELECT nullif(i % 5, 4) AS k, ['a', 'b', NULL][1 + i % 3] AS g, nullif(i, 7) AS x, i % 4 AS u, (i % 3)::DOUBLE + 9007199254740992 AS big FROM range(40) r(i);
	CREATE TABLE d AS FROM (VALUES (0, 'zero', 9007199254740992), (1, 'one', 9007199254740993), (1, 'uno', 1), (NULL, 'none', 2), (9, 'nine', 3)) v(k, name, id)`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inPlace(change func(*Rewriter, *block.Block) error) func(*Rewriter, *block.Block) (*block.Block, error) {
	return func(r *Rewriter, b *block.Block) (*block.Block, error) { return b, change(r, b) }
}

var rewrites = map[string]func(*Rewriter, *block.Block) (*block.Block, error){
	"bind":          inPlace(func(*Rewriter, *block.Block) error { return nil }),
	"factor_or":     inPlace(func(_ *Rewriter, b *block.Block) error { factorOr(b); return nil }),
	"join_inner":    inPlace(func(_ *Rewriter, b *block.Block) error { joinInner(b); return nil }),
	"flatten":       inPlace(func(_ *Rewriter, b *block.Block) error { flatten(b); return nil }),
	"merge_outer":   inPlace(func(_ *Rewriter, b *block.Block) error { mergeOuter(b); return nil }),
	"close_scalars": inPlace((*Rewriter).closeScalars),
	"join_semi":     inPlace((*Rewriter).Simplify),
	"unfold":        (*Rewriter).Unfold,
	"push":          (*Rewriter).PushIntoUnion,
	"join_totals":   func(r *Rewriter, b *block.Block) (*block.Block, error) { return r.JoinTotals(b), nil },
	"stage": func(r *Rewriter, b *block.Block) (*block.Block, error) {
		return r.Stage(b, func(e *syntax.Expr) bool { return slices.Contains(e.Columns(), "x") }), nil
	},
}

// Each line of a script is a query, and gives whether the rewrite applied, left it
// alone or refused it. Whatever results must have DuckDB's answer to the original.
// -rewrite regenerates the results.
func TestRewrites(t *testing.T) {
	engine := duck.Open(duck.Config{})
	t.Cleanup(engine.Close)
	must(0, engine.Exec(t.Context(), tables))
	answer := func(sql string) (rows []string) {
		result, err := engine.Query(t.Context(), sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		for _, row := range result.Rows {
			rows = append(rows, fmt.Sprintf("%.10v", row))
		}
		slices.Sort(rows)
		for _, column := range result.Columns {
			rows = append(rows, string(column.Type))
		}
		return rows
	}
	find := func(name string) (*catalog.Snapshot, error) {
		columns, err := engine.Describe(t.Context(), "FROM "+name)
		return &catalog.Snapshot{Table: &catalog.Table{Name: name}, Columns: columns, Files: catalog.Files{{Rows: map[string]int64{"t": 40, "d": 5}[name]}}}, err
	}

	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for _, sql := range strings.Split(d.Input, "\n") {
				parsed, err := must(syntax.Read(sql)).(*syntax.Query).Parse(t.Context(), engine)
				r := &Rewriter{Describe: func(b *block.Block) ([]duck.Column, error) {
					return engine.Describe(t.Context(), block.Printer{Shape: true}.Block(b))
				}}
				if err == nil {
					r.Query, err = block.Resolve(t.Context(), binding.New(engine), parsed, find)
				}
				if err == nil && slices.Contains([]string{"unfold", "push", "join_totals"}, d.Cmd) {
					err = r.Simplify(r.Root)
				}
				var before string
				var after *block.Block
				if err == nil {
					before = r.Root.String()
					after, err = rewrites[d.Cmd](r, r.Root)
				}
				switch {
				case err != nil:
					fmt.Fprintln(&out, "refused:", err)
					continue
				case after == nil || after.String() == before:
					after = r.Root
					fmt.Fprintln(&out, "unchanged")
				default:
					fmt.Fprintln(&out, "applied")
				}
				must(0, r.Simplify(after))
				if got, want := answer(after.String()), answer(sql); !slices.Equal(got, want) {
					t.Errorf("%s\nbecame %s\n got %v\nwant %v", sql, after, got, want)
				}
			}
			return out.String()
		})
	})
}
