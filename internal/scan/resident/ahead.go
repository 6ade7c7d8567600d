package resident

import (
	"context"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/catalog"
)

// loadAhead leaves the other strata of the tiers that some pages are in for Later, since the next literal is likely
// to want them. They take at most a quarter of the memory, and only what is free.
func (c *cursor) loadAhead(ctx context.Context, touched []int) {
	if c.config.Later == nil || !c.Source.Stratified() || c.Source.Joins.Drawn() {
		return
	}
	deepest := catalog.NoRows
	for _, page := range touched {
		deepest = min(deepest, c.Source.Segments[c.pages[page].segment].Last())
	}
	idle := &cursor{Scanner: c.Scanner, Request: c.Request, pages: c.pages, program: &program{}, idle: true}
	subject := fmt.Sprint("load ", deepest, c.pages[0].file)
	for _, in := range c.program.inputs {
		idle.program.inputs = append(idle.program.inputs, &input{column: in.column, width: in.width})
		subject += fmt.Sprint(in.column.columnID)
	}
	c.config.Later(ctx, subject, func(ctx context.Context) {
		var pages []int
		room := min(c.config.MemoryBytes/4, c.cache.free())
		for i, page := range c.pages {
			if c.Source.Segments[page.segment].Last() < deepest {
				continue
			}
			for _, in := range idle.program.inputs {
				room -= in.column.kind.bytes(page.rows + tileRows)
			}
			if room >= 0 {
				pages = append(pages, i)
			}
		}
		idle.program.bytes = 0
		for _, in := range idle.program.inputs {
			in.vectors = make([]*vector, len(c.pages))
		}
		_ = idle.loadPages(ctx, pages) // it only saves time
	})
}
