package interval

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

// Whatever DuckDB computes from members of the arguments must be in the result.
func TestFunctionsHoldDuckDBsResults(t *testing.T) {
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	ends := rapid.SampledFrom([]float64{-40.5, -3, -2, -1, -0.25, 0, 0.125, 0.5, 1, 2, 2.5, 3, 7.75})

	for arity, table := range []map[string]Func{1: unary, 2: binary, 3: variadic} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			rapid.Check(t, func(t *rapid.T) {
				var args [2]Interval
				var members [2]string
				for i := range args {
					a, b := ends.Draw(t, "end"), ends.Draw(t, "end")
					if rapid.Bool().Draw(t, "point") || strings.HasPrefix(name, "round") && i == 1 {
						a = math.Mod(math.Trunc(a), 4) + 0
						b = a
					}
					args[i] = Of(min(a, b), max(a, b)).OrNull(rapid.Bool().Draw(t, "nullable"))
					members[i] = fmt.Sprintf("unnest([%v, %v, %v, %v%s]::DOUBLE[])", a, b, (a+b)/2, min(max(0, args[i].Lo), args[i].Hi), map[bool]string{true: ", NULL"}[args[i].Nullable])
				}
				call := duck.Name(name) + map[bool]string{true: "(x)", false: "(x, y)"}[arity == 1]
				call = strings.NewReplacer(`"coalesce"`, "coalesce", `"ifnull"`, "ifnull", `"round"(x, y)`, "round(x, y::INT)", `"round_even"(x, y)`, "round_even(x, y::INT)").Replace(call)
				rows, err := engine.Rows(t.Context(), fmt.Sprintf("SELECT %s FROM (SELECT %s AS x), (SELECT %s AS y)", call, members[0], members[1]))
				got := table[name](args[0], args[1])
				if err != nil && got.Finite() {
					t.Fatalf("%s%v = %v, and DuckDB fails: %v", name, args, got, err)
				}
				for _, row := range rows {
					x, present := row[0].(float64)
					wide := got.Widened(1e-14)
					if !present && !got.Nullable || present && !(wide.Lo <= x && x <= wide.Hi) && !(math.IsNaN(x) && !got.Finite()) {
						t.Fatalf("%s%v = %v, which lacks %v", name, args, got, row[0])
					}
				}
			})
		}
	}
}

func TestResultsAreTight(t *testing.T) {
	for want, got := range map[Interval]Interval{
		Of(-6, 8):   Multiply(Of(-3, 4), Of(1, 2)),
		Of(0.5, 4):  Divide(Of(1, 4), Of(1, 2)),
		Point(1.23): Round(Of(1.231, 1.234), Point(2)),
		Of(0, 9):    power(Of(-3, 2), Point(2)),
		Of(0, 5):    coalesce(Of(1, 5).OrNull(true), Point(0)),
		Of(1, 3):    variadic["least"](Of(1, 5).OrNull(true), Point(3)),
	} {
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
