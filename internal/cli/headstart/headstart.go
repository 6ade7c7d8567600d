// Package headstart has `ballpark query` start DuckDB at once, which hides Go's own initialisation behind that.
// The command imports it for this effect.
package headstart

import (
	"os"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/boot"
)

func init() {
	capped := func(arg string) bool { return strings.HasPrefix(arg, "--memory") } // its count must begin before DuckDB does
	if slices.Contains(os.Args, "query") && !slices.ContainsFunc(os.Args, capped) {
		boot.Ahead(growHeap)
	}
}
