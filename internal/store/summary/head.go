package summary

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// A head has at most mostGroups, whose keys have at most mostKeyBytes between them.
const mostGroups, mostKeyBytes = 4096, 512 << 10

// HeadSizes lists the sizes to try for a top, from the least. A filter favours other groups than the
// heaviest, so even the first is far larger than the top.
func HeadSizes(top *cells.Top) (sizes []int) {
	for size := 128; size < mostGroups; size *= 8 {
		if size >= 6*top.Count {
			sizes = append(sizes, size)
		}
	}
	if top.Partition != nil { // the partitions share the room
		return slices.Insert(sizes, 0, min(128, 8*top.Count))
	}
	return append(sizes, mostGroups)
}

// Flat reports whether a head's groups are hardly heavier than the rest, so that a larger one would prove little more of a top.
func Flat(head *catalog.Head) bool {
	return slices.ContainsFunc(head.Rests, func(rest catalog.HeadRest) bool { return 4*rest.Weight > head.Heaviest })
}

// Heads lists the statistics with a head for a top, from the largest.
func Heads(ctx context.Context, library *collect.Library, top *cells.Top) (heads []*catalog.Statistic) {
	all, _ := library.All(ctx)
	subject := sync.OnceValue(top.Subject)
	for _, statistic := range all {
		if head := statistic.Head; head != nil && head.Keys != nil && head.Of == subject() {
			heads = append(heads, statistic)
		}
	}
	slices.SortFunc(heads, func(a, b *catalog.Statistic) int { return b.Head.Size - a.Head.Size })
	return heads
}

// HeadNeed is the head of some size for a top.
func HeadNeed(library *collect.Library, top *cells.Top, size int, source Source) *collect.Need {
	head, builder := &catalog.Head{Of: top.Subject(), Size: size}, library.Builder()
	need := &collect.Need{Library: library, Subject: fmt.Sprint("head ", head.Of, " ", size), Label: "head", Rows: builder.Files.Rows()}
	need.Take = func(ctx context.Context, statistic *catalog.Statistic, _ string) error {
		statistic.Head = head
		relation, release, err := source(ctx, top.Weighing)
		if err != nil {
			return err
		}
		defer release()
		rows, err := builder.Engine.Rows(ctx, heaviest(top, size, relation))
		if err == nil && len(rows) <= 2*mostGroups {
			fill(head, top, rows)
		}
		return err
	}
	return need
}

// heaviest is the query for the first groups of each partition: their keys as text, their weight, and whether they are past a size.
func heaviest(top *cells.Top, size int, relation string) string {
	var keys, texts []string
	for i := range top.Weighing.Keys {
		keys = append(keys, duck.Name(cells.KeyName(i)))
		texts = append(texts, keys[i]+"::VARCHAR")
	}
	partition := []string{"true"}
	for _, place := range top.Partition {
		partition = append(partition, keys[place])
	}
	return fmt.Sprintf(`SELECT %s, weight, place > %d FROM (
			SELECT *, row_number() OVER (PARTITION BY %s ORDER BY weight DESC, %s) AS place FROM (%s) QUALIFY place <= %d
		) ORDER BY %[4]s LIMIT %[7]d`,
		strings.Join(texts, ", "), size, strings.Join(partition, ", "), strings.Join(keys, ", "), top.Weights(relation), size+1, 2*mostGroups+1)
}

// fill gives a head its keys and rests, from the rows of heaviest, unless it would be of no use.
func fill(head *catalog.Head, top *cells.Top, rows [][]any) {
	width, bytes := len(top.Weighing.Keys), 0
	var keys []catalog.HeadKey
	var rests []catalog.HeadRest
	for place := range width {
		if !slices.Contains(top.Partition, place) {
			keys = append(keys, catalog.HeadKey{Place: place})
		}
	}
	for _, row := range rows {
		if weight, _ := row[width].(float64); row[width+1] == true {
			if math.IsNaN(weight) || math.IsInf(weight, 0) {
				return
			}
			rests = append(rests, restOf(top, row, weight))
			continue
		}
		if weight, _ := row[width].(float64); weight > head.Heaviest && !math.IsInf(weight, 0) {
			head.Heaviest = weight
		}
		for i := range keys {
			text, present := row[keys[i].Place].(string)
			if present {
				keys[i].Values, bytes = append(keys[i].Values, text), bytes+len(text)
			}
			keys[i].Null = keys[i].Null || !present
		}
	}
	for i := range keys {
		keys[i].Values = slices.Compact(slices.Sorted(slices.Values(keys[i].Values)))
	}
	if rests != nil && bytes <= mostKeyBytes {
		head.Keys, head.Rests = keys, rests
	}
}

func restOf(top *cells.Top, row []any, weight float64) catalog.HeadRest {
	rest := catalog.HeadRest{Weight: weight}
	for _, place := range top.Partition {
		rest.Partition = append(rest.Partition, duck.Castable(row[place]))
	}
	return rest
}
