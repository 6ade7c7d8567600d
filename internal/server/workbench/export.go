package workbench

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/ui/chart"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

var mediaTypes = map[string]string{"csv": "text/csv; charset=utf-8", "svg": "image/svg+xml", "png": "image/png"}

// mostColumns is how many an answer may have, if its aggregates are not known, and be charted unasked.
const mostColumns = 5

// export sends a run's answer as a file. That is work like a query's, under the same limits.
func (b *workbench) export(w http.ResponseWriter, r *http.Request) {
	var file bytes.Buffer
	hold := b.Gate.Hold()
	defer hold.Release()
	err := b.Gate.Do(r.Context(), func(ctx context.Context) error { return b.write(ctx, heldFile{&file, hold}, r) })
	if err != nil {
		web.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[r.PathValue("format")])
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = file.WriteTo(web.Patient(w)) // it fails when the client has gone
}

// A heldFile counts towards the server's memory as it grows.
type heldFile struct {
	text *bytes.Buffer
	hold *ballpark.Hold
}

func (f heldFile) Write(data []byte) (int, error) {
	if err := f.hold.Set(int64(max(f.text.Cap(), f.text.Len()+len(data)))); err != nil {
		return 0, err
	}
	return f.text.Write(data)
}

// write takes a chart's kind and size from the request. With a width, the chart
// is for the page, which words the guarantee itself.
func (b *workbench) write(ctx context.Context, file io.Writer, r *http.Request) error {
	answer, format := b.runs.answer(r.PathValue("id")), r.PathValue("format")
	switch {
	case mediaTypes[format] == "":
		return errors.New("the formats are csv, svg and png")
	case answer == nil:
		return errors.New("the server no longer has this answer; run the query again")
	}
	answer = answer.Unbatched(answer.Len())
	if format == "csv" {
		return render.CSV(file, answer)
	}
	if err := b.drawing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.drawing.Release(1)
	size := func(name string) float64 {
		points, _ := strconv.Atoi(r.FormValue(name)) // anything else means the default
		return float64(points)
	}
	options := chart.Options{Kind: chart.Kind(r.FormValue("kind")), Width: size("width"), Height: size("height"), Bare: size("width") > 0}
	if options.Kind == "" && answer.Measures == nil && len(answer.Columns) > mostColumns {
		return errors.New("these look like plain rows; to draw them anyway, choose a kind of chart")
	}
	return chart.Write(file, format, answer, options)
}
