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
	"github.com/ballpark-sql/ballpark/internal/ui/export"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// mediaTypes has the formats of a run's answer. A picture is a chart for the page, which words the guarantee itself.
var mediaTypes = map[string]string{"csv": "text/csv; charset=utf-8", "svg": "image/svg+xml", "png": "image/png", "picture": "application/json"}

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

// write takes a chart's kind, map, size and theme from the request.
func (b *workbench) write(ctx context.Context, file io.Writer, r *http.Request) error {
	format := r.PathValue("format")
	if mediaTypes[format] == "" {
		return errors.New("the formats are csv, svg and png")
	}
	run, err := b.runs.find(r.PathValue("id"))
	if err != nil {
		return err
	}
	answer := run.answer.Unbatched(run.answer.Len())
	if format == "csv" {
		return (&export.Writer{Format: format, Bounds: !answer.Exact}).Write(ctx, file, export.Checked(answer))
	}
	size := func(name string) float64 {
		points, _ := strconv.Atoi(r.FormValue(name)) // anything else means the default
		return float64(points)
	}
	options := chart.Options{
		Kind: chart.Kind(r.FormValue("kind")), Width: size("width"), Height: size("height"), Dark: r.FormValue("dark") == "true",
	}
	if options.Map, err = b.findMap(r.FormValue("map")); err != nil {
		return err
	}
	if err := b.drawing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.drawing.Release(1)
	if format != "picture" {
		return chart.Write(file, format, answer, options)
	}
	options.Bare = true
	picture, err := chart.Draw(answer, options)
	if err != nil {
		return err
	}
	return render.JSONLine(file, picture)
}
