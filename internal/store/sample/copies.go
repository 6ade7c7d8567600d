package sample

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

// KeepLocally gives this machine a copy of each family's first tiers, up to about
// so many rows of each, and of no others. It reports whether anything changed.
func (b *Builder) KeepLocally(ctx context.Context, rows int64) (changed bool, err error) {
	for _, f := range b.Samples.Families {
		for i := range f.Segments {
			s := &f.Segments[i]
			wanted := f.RowsAt(s.Last()) <= rows+rows/8 && rows > 0
			if wanted && !s.Copied {
				if err := b.copySegment(ctx, f, s); err != nil {
					return true, err
				}
			} else if !wanted && s.Copied {
				s.Sum = ""
			}
			changed = changed || wanted != s.Copied
			s.Copied = wanted
		}
	}
	return changed, nil
}

func (b *Builder) copySegment(ctx context.Context, f *catalog.Family, s *catalog.Segment) error {
	b.report("copying the sample " + f.Name)
	columns := b.Samples.Columns[:s.Width]
	relation, release, err := b.Site.Bring(ctx, "FROM "+b.Site.Segments(b.Dir, []catalog.Segment{*s}, columns, f.OwnColumns()...))
	if err != nil {
		return err
	}
	defer release()
	output := layOut(draw{f, s.First, s.Last()}, columns, "(SELECT *, 0 AS "+rowColumn+" FROM "+relation+")", true)
	output.File = s.File
	written, err := b.write(ctx, site.Local{Engine: b.Engine}, "copying the sample "+f.Name, output)
	if err == nil {
		s.Sum = written.Sum
	}
	return err
}
