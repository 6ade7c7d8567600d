package rewrite

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// maxSets is the most grouping sets that are each worth a scan.
const maxSets = 32

// groupingSets gives a branch for each grouping set of a lifted block.
//
//	SELECT a, grouping(a), sum(x) FROM t GROUP BY ROLLUP (a)
//	SELECT a, 0, sum(x) FROM t GROUP BY a  UNION ALL  SELECT NULL, 1, sum(x) FROM t
func groupingSets(b *block.Block) (branches []*block.Block, err error) {
	if len(b.Sets) > maxSets {
		return nil, syntax.Unsupportedf("it has more than %d grouping sets", maxSets)
	}
	// The finest set goes first: it is the likeliest to fail, and totals are read last.
	for _, set := range slices.SortedStableFunc(slices.Values(b.Sets), func(a, b []int) int { return len(b) - len(a) }) {
		branch := b.Copy()
		branch.GroupBy, branch.Sets = nil, nil
		for _, i := range set {
			branch.GroupBy = append(branch.GroupBy, b.GroupBy[i])
		}
		for i, item := range branch.Items {
			switch {
			case item.Groups():
				absent := 0
				for _, key := range item.Args {
					absent *= 2
					if !slices.ContainsFunc(branch.GroupBy, key.Equal) {
						absent++
					}
				}
				branch.Items[i] = syntax.New(syntax.Cast, string(duck.BigInt), syntax.New(syntax.Number, fmt.Sprint(absent)))
			case i < len(b.GroupBy) && !slices.ContainsFunc(branch.GroupBy, item.Equal):
				branch.Items[i] = syntax.Null
			}
		}
		branches = append(branches, branch)
		if !branch.Grouped() {
			return nil, syntax.Unsupported("it has no aggregate to estimate")
		}
	}
	return branches, nil
}
