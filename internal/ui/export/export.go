// Package export writes answers in any format that a user can ask for: render's text, Arrow and Parquet.
package export

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// The formats that are not text. A file of either holds one answer.
const (
	Arrow   = "arrow"
	Parquet = "parquet"
)

// Formats lists the names of them all.
func Formats() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{Arrow, Parquet}, maps.Keys(render.Formats))))
}

// Binary reports whether a format is Arrow or Parquet.
func Binary(format string) bool { return format == Arrow || format == Parquet }

// TakesBounds reports whether a format has bounds only if they are asked for.
func TakesBounds(format string) bool { return format == "csv" || Binary(format) }

// A Writer writes the answers of a session, part by part.
type Writer struct {
	Session *ballpark.Session
	Format  string
	// Bounds adds the columns NAME_lower and NAME_upper after each estimated one, in a format that TakesBounds.
	Bounds bool

	file encoder // of a binary format, from the answer's first part on
	done bool    // with the answer
}

// Options are those for the session's queries.
func (w *Writer) Options() []ballpark.QueryOption {
	if Binary(w.Format) {
		return []ballpark.QueryOption{ballpark.AsArrow()}
	}
	return nil
}

// Write writes an answer, or the next part of one. The parts may go to different places, if those are joined in turn.
func (w *Writer) Write(ctx context.Context, out io.Writer, part *ballpark.Answer) (err error) {
	var bounded []boundedColumn
	if w.Bounds && TakesBounds(w.Format) {
		bounded = boundedColumns(part)
	}
	switch {
	case !Binary(w.Format):
		return render.Formats[w.Format](out, withBounds(part, bounded))
	case len(part.Columns) == 0:
		return nil
	case w.done:
		return errors.New("the format " + w.Format + " holds one answer, and the script has a second query")
	}
	batch, err := w.Session.Arrow(ctx, part)
	if err != nil {
		return err
	}
	batch = annotated(batch, part, bounded)
	if w.file == nil && w.Format == Arrow {
		w.file = newArrowStream(batch.Schema())
	} else if w.file == nil {
		if w.file, err = newParquetFile(batch.Schema()); err != nil {
			return err
		}
	}
	err = w.file.write(out, batch, !part.More)
	w.done = err == nil && !part.More
	return err
}

// Abandon ends an answer whose last part has not been written, so that no reader takes it for whole.
// It must be called if that can be so, and otherwise does nothing.
func (w *Writer) Abandon(out io.Writer) {
	if w.file != nil && !w.done {
		w.file.abandon(out)
		w.file = nil
	}
}
