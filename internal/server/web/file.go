package web

import (
	"context"
	"io"
	"net/http"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

// fileTypes has the media type of each format that a query may ask for in place of JSON.
var fileTypes = map[string]string{
	"csv": "text/csv; charset=utf-8", export.Arrow: "application/vnd.apache.arrow.stream", export.Parquet: "application/vnd.apache.parquet",
}

// A file is a response that is an answer in one of those, sent as it is made.
type file struct {
	export.Writer
	w http.ResponseWriter
	// hold counts what the writer keeps.
	hold *ballpark.Hold
	// begun says that some of it has been sent, so that a failure can no longer have its own status.
	begun bool
}

func (f *file) Write(data []byte) (int, error) {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", fileTypes[f.Format])
		f.w.Header().Set("Content-Disposition", "attachment")
		f.w.Header().Set("X-Accel-Buffering", "no") // for a proxy
	}
	return Patient(f.w).Write(data)
}

// answer sends an answer, or the next part of one.
func (f *file) answer(ctx context.Context, part *ballpark.Answer) error {
	if f.Format == export.Parquet && part.More {
		if err := f.hold.Set(export.ParquetBytes); err != nil {
			return err
		}
	}
	return f.Writer.Write(ctx, f, part)
}

// fail ends the response with an error, or cuts it short, so that no client takes some of the rows for all.
func (f *file) fail(err error) {
	if !f.begun {
		Fail(f.w, err)
		return
	}
	f.Abandon(f)
	_ = http.NewResponseController(f.w).Flush()
	panic(http.ErrAbortHandler)
}

func (f *file) close() {
	f.Abandon(io.Discard)
	f.hold.Release()
}
