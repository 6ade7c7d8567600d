package scan

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/site"
)

// WithCopies is a Scanner that reads each segment with a copy on this machine from there.
type WithCopies struct {
	Scanner
	Engine *duck.Engine
}

// Open implements Scanner.
func (w WithCopies) Open(request *Request) Cursor {
	source := request.Source
	near, far := *source, *source
	near.Site, near.Segments, far.Segments = site.Local{Engine: w.Engine}, nil, nil
	for _, segment := range source.Segments {
		if segment.Copied {
			near.Segments = append(near.Segments, segment)
		} else {
			far.Segments = append(far.Segments, segment)
		}
	}
	// What is joined, and the rest of a key's rows in new files, are only at the site.
	if near.Segments == nil || source.Joins != nil || source.Subquery != nil || source.Glimpsed() || len(source.Files) > 0 {
		return w.Scanner.Open(request)
	}
	var parts cursors
	for _, part := range []*Source{&near, &far} {
		own := *request
		own.Source = part
		parts = append(parts, w.Scanner.Open(&own))
	}
	return parts
}

// cursors read different rows for one request.
type cursors []Cursor

func (all cursors) Scan(ctx context.Context, look Look) (*Result, error) {
	total := &Result{}
	for _, cursor := range all {
		result, err := cursor.Scan(ctx, look)
		if err != nil {
			return nil, err
		}
		total.Rows += result.Rows
		if total.Groups == nil {
			total.Groups = result.Groups
		} else if result.Groups != nil {
			total.Groups = append(total.Groups, result.Groups...)
			total.Merge()
		}
	}
	return total, nil
}
