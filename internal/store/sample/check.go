package sample

import (
	"context"
	"errors"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

// Check reads every derived file that has a checksum, counts the rows of every segment that has
// none, and says what is not as it was written.
func (b *Builder) Check(ctx context.Context) (problems []string, err error) {
	b.report("checking the samples")
	problems = b.Samples.Seals(b.Dir).Audit()
	if b.Site.Traits().Sealed {
		return problems, nil
	}
	for _, f := range b.Samples.Families {
		what := "on the cluster, a part of the sample " + f.Name
		for _, s := range f.Segments {
			switch rows, err := b.Site.Rows(ctx, "SELECT count(*) FROM "+b.Site.Segments(b.Dir, []catalog.Segment{s}, b.Samples.Columns, f.OwnColumns()...)); {
			case errors.As(err, new(site.Unreadable)):
				problems = append(problems, what+" is missing or cannot be read")
			case err != nil:
				return problems, err
			case integer(rows[0][0]) != s.RowsAt(0):
				problems = append(problems, fmt.Sprintf("%s has %d rows where %d were written", what, integer(rows[0][0]), s.RowsAt(0)))
			}
		}
	}
	return problems, nil
}
