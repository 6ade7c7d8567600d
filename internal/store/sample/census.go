package sample

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/census"
)

// firstCensuses caps the passes that Begin spends. Others are taken on first use.
const firstCensuses = 24

// takeCensuses takes one of the joint values of the smallest columns, one per
// quarter hour of each time column, and one of each other column of low
// cardinality, for as long as they fit in a quarter of the budget.
func (b *Builder) takeCensuses(ctx context.Context) error {
	s := b.Samples
	var small []string
	var wanted []*catalog.Census
	for _, column := range s.Columns {
		if s.Distinct[column.Name] > 0 {
			small = append(small, column.Name)
		} else if column.Type.Temporal() && column.Type != duck.Date {
			wanted = append(wanted, &catalog.Census{Spans: []duck.Column{column}, Quarters: true})
		}
	}
	slices.SortStableFunc(small, func(a, b string) int { return cmp.Compare(s.Distinct[a], s.Distinct[b]) })
	joint, combinations := 0, int64(1)
	for _, name := range small {
		combinations = min(combinations*s.Distinct[name], 2*census.JointValues)
		if combinations <= census.JointValues {
			joint++
		} else {
			wanted = append(wanted, census.Of(s.Columns, []string{name}))
		}
	}
	if joint > 0 {
		wanted = slices.Insert(wanted, 0, census.Of(s.Columns, small[:joint]))
	}

	for _, c := range wanted[:min(len(wanted), firstCensuses)] {
		if err := b.TakeCensus(ctx, c, newFile("census")); err != nil {
			return err
		}
		if c.File != "" && s.Bytes()+c.Bytes <= b.Budget/4 {
			s.Censuses = append(s.Censuses, c)
		}
	}
	return nil
}

// TakeCensus counts the files into a new file, and fills in c. If that would
// have too many rows, nothing is kept and c.File is blank.
func (b *Builder) TakeCensus(ctx context.Context, c *catalog.Census, file string) error {
	if c.Outline {
		return b.takeOutline(ctx, c, file)
	}
	joins := b.Joins.Needed(census.Subject(c))
	c.Bundles, c.Repeats = bundle(nil, b.Files), joins.FansOut()
	return b.count(ctx, c, census.Count(c, joins.Widen(rebundled(b.source(), c.Bundles), 0)), file, func(counts string) string { return counts })
}

// mostRows is how many a census may have.
func mostRows(c *catalog.Census) int64 { return int64(len(c.Bundles)) * census.MaxValues }

// count runs a census's query at the site, and saves what another here makes of its rows.
func (b *Builder) count(ctx context.Context, c *catalog.Census, query, file string, finish func(counts string) string) error {
	b.report("taking the " + syntax.Plain(census.Subject(c)))
	counts, release, err := b.Site.Bring(ctx, fmt.Sprintf("%s LIMIT %d", query, mostRows(c)+1))
	if err != nil {
		return err
	}
	defer release()
	return b.saveCensus(ctx, c, finish("FROM "+counts), file)
}

// bundle puts each file that is in none of the bundles in one of its own, and
// then joins the smallest neighbours until there are few enough.
func bundle(bundles []catalog.Bundle, files catalog.Files) []catalog.Bundle {
	files = slices.SortedFunc(slices.Values(files), func(a, b catalog.File) int { return cmp.Compare(a.ID, b.ID) })
	var joined []catalog.Bundle
	var rows []int64
	// Joining takes time in the square of the bundles, so very many files start in runs.
	run, open := 1+len(files)/4096, 0
	for _, file := range files {
		own := catalog.Bundle{First: file.ID, Last: file.ID}
		switch i := slices.IndexFunc(bundles, func(b catalog.Bundle) bool { return b.Has(file.ID) }); {
		case i >= 0:
			own, open = bundles[i], 0
		case open > 0:
			joined[len(joined)-1].Last, open = file.ID, open-1
		default:
			open = run - 1
		}
		if len(joined) == 0 || joined[len(joined)-1].Last < file.ID {
			joined = append(joined, own)
			rows = append(rows, 0)
		}
		rows[len(rows)-1] += file.Rows
	}
	for len(joined) > census.MaxBundles {
		least := 0
		for i := range len(rows) - 1 {
			if rows[i]+rows[i+1] < rows[least]+rows[least+1] {
				least = i
			}
		}
		joined[least].Last = joined[least+1].Last
		rows[least] += rows[least+1]
		joined = slices.Delete(joined, least+1, least+2)
		rows = slices.Delete(rows, least+1, least+2)
	}
	return joined
}

// rebundled is a relation with each file id replaced by that of its bundle.
func rebundled(relation string, bundles []catalog.Bundle) string {
	sql := "CASE"
	for _, bundle := range bundles {
		sql += fmt.Sprintf(" WHEN %s <= %d THEN %d", fileColumn, bundle.Last, bundle.First)
	}
	return fmt.Sprintf("(SELECT * REPLACE (%s END AS %s) FROM %s)", sql, fileColumn, relation)
}

// updateCensus brings a census of the files counted up to date with the builder's
// files, in a new file. It reads only new files, and the rest of any bundle that has lost one.
func (b *Builder) updateCensus(ctx context.Context, c *catalog.Census, counted []catalog.FileID, file string) error {
	// A file that was away when the census was taken spoils its bundle as one that is gone does.
	spoilers := slices.Concat(without(counted, b.Files.IDs()), without(b.Files.IDs(), counted))
	intact := slices.DeleteFunc(slices.Clone(c.Bundles), func(bundle catalog.Bundle) bool { return slices.ContainsFunc(spoilers, bundle.Has) })
	kept, uncounted := []catalog.FileID{-1}, slices.Clone(b.Files)
	for _, bundle := range intact {
		kept = append(kept, bundle.First)
		uncounted = slices.DeleteFunc(uncounted, func(f catalog.File) bool { return bundle.Has(f.ID) })
	}
	rows := fmt.Sprintf("FROM %s WHERE %s IN (%s)", catalog.OwnReader(b.path(c.File)), fileColumn, catalog.JoinIDs(kept))
	merged := func(rows string) string { return census.Merge(c, rebundled("("+rows+")", c.Bundles)) }
	c.Bundles = bundle(intact, b.Files)
	if len(uncounted) == 0 {
		return b.saveCensus(ctx, c, merged(rows), file)
	}
	// Counts that were cut short have too many rows by themselves, so the merged census is not kept.
	return b.count(ctx, c, census.Count(c, rebundled(b.on(uncounted).source(), c.Bundles)), file, func(counts string) string { return merged(rows + " UNION ALL " + counts) })
}

// without lists the ids that are not among some others.
func without(ids, others []catalog.FileID) []catalog.FileID {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(ids), func(id catalog.FileID) bool {
		_, found := slices.BinarySearch(others, id)
		return found
	})
}

func (b *Builder) saveCensus(ctx context.Context, c *catalog.Census, query, file string) error {
	if c.Quarters {
		query = fmt.Sprintf("FROM (%s LIMIT %d) ORDER BY ALL", query, mostRows(c)+1) // in time order it packs and prunes well
	}
	return b.SaveCells(ctx, c, query, file, mostRows(c))
}

// SaveCells writes the rows of a query to a file, and fills in c. If they pass the limit, nothing is kept and c.File is blank.
func (b *Builder) SaveCells(ctx context.Context, c *catalog.Census, query, file string, limit int64) (err error) {
	query = fmt.Sprintf("%s LIMIT %d", query, limit+1)
	defer func() {
		if err != nil || c.File == "" {
			catalog.Remove(b.path(file))
		}
	}()
	if c.Bytes, c.Sum, err = b.keep(ctx, "taking the "+syntax.Plain(census.Subject(c)), query, file); err != nil {
		return err
	}
	rows, err := b.Engine.Rows(ctx, "SELECT count(*) FROM "+catalog.OwnReader(b.path(file)))
	if err != nil {
		return err
	}
	c.File, c.Rows = file, integer(rows[0][0])
	if c.Rows > limit {
		c.File, c.Bytes, c.Sum = "", 0, ""
	}
	return nil
}

// MostlyDistinct reports whether nearly all of the table's first rows differ in
// the keys of a census, which would then be too large to be of use.
func (b *Builder) MostlyDistinct(ctx context.Context, c *catalog.Census) (bool, error) {
	const first = 20_000
	if c.Outline {
		return false, nil
	}
	relation := b.Joins.Needed(census.Subject(c)).Widen(fmt.Sprintf("(SELECT * EXCLUDE (%s) FROM %s LIMIT %d)", rowColumn, b.source(), first), 0)
	rows, err := b.Site.Rows(ctx, fmt.Sprintf("SELECT count(*) FROM (%s)", census.Count(c, relation)))
	return err == nil && integer(rows[0][0]) > first*9/10, err
}
