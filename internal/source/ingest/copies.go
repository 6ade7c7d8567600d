package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/convert"
)

// A copier gives a home to the Parquet file that write makes. It sets the file's Path and Sum.
type copier interface {
	newCopy(write func(path string) error) (catalog.File, error)
}

// stored keeps copies in the store.
type stored struct{ *catalog.Writer }

func (s stored) newCopy(write func(path string) error) (file catalog.File, err error) {
	file.Path, file.Sum, err = s.NewCopy(write)
	return file, err
}

// drafts keeps each copy in a scratch folder, until no query has a use for it.
type drafts struct{ scratch func() (string, error) }

func (d drafts) newCopy(write func(path string) error) (file catalog.File, err error) {
	folder, err := d.scratch()
	if err == nil {
		folder, err = os.MkdirTemp(folder, "text-")
	}
	if err != nil {
		return file, fmt.Errorf("cannot convert text for a query (%s); run `ballpark refresh`", err.Error())
	}
	file.Path, file.Draft = filepath.Join(folder, "copy.parquet"), new(folder)
	if err = write(file.Path); err == nil {
		file.Sum, err = catalog.Finish(file.Path)
	}
	if err != nil {
		return file, errors.Join(err, os.RemoveAll(folder))
	}
	runtime.AddCleanup(file.Draft, func(folder string) { _ = os.RemoveAll(folder) }, folder)
	return file, nil
}

// convert makes a new copy of a file. One with no text gets a copy with no columns.
func (s *survey) convert(
	ctx context.Context, f *textFile, options convert.Options,
) (file catalog.File, notes []string, err error) {
	if f.converted != nil {
		return f.converted.file, f.converted.notes, nil
	}
	name := cmp.Or(f.stream, f.Path)
	progress := func(done float64) { s.progress("converting "+filepath.Base(name), done) }
	progress(0)
	var report convert.Report
	var empty bool
	file, err = s.copier.newCopy(func(target string) (err error) {
		if f.Format == Parquet {
			return os.Rename(f.Path, target)
		}
		report, err = toParquet(ctx, s.engine, f.Path, target, options, progress)
		if changed := unchanged(f.Path, f.Stamp); changed != nil && s.writing {
			return changed
		} else if changed != nil {
			report, err = s.convertSoFar(ctx, f.Path, target, options)
		}
		empty = errors.Is(err, convert.ErrEmpty)
		if empty {
			return s.engine.Exec(ctx, "COPY (SELECT 0 WHERE false) TO "+duck.Text(target)+" (FORMAT parquet)")
		}
		return err
	})
	if err != nil && f.stream != "" && ctx.Err() == nil {
		err = errors.New(strings.ReplaceAll(err.Error(), f.Path, f.stream))
	}
	if err != nil {
		return file, nil, err
	}
	file.Origin, file.Content, file.Options = name, f.content, digest(options)
	file.Decimals, file.Doubt = report.Decimals, report.Doubt
	if report.Padded != nil {
		file.Padded = &report.Padded
	}
	file, err = inspect(ctx, s.engine, file)
	if empty {
		file = withColumns(file, []duck.Column{})
	}
	for _, note := range report.Notes {
		notes = append(notes, filepath.Base(name)+": "+note)
	}
	return file, notes, err
}

// toParquet converts a file that may lack some of the columns which its source has a type for.
func toParquet(
	ctx context.Context, engine *duck.Engine, source, target string, options convert.Options, progress func(float64),
) (convert.Report, error) {
	options.Types = maps.Clone(options.Types)
	for {
		report, err := convert.ToParquet(ctx, engine, source, target, options, progress)
		unknown, lacks := errors.AsType[convert.UnknownColumn](err)
		if !lacks {
			return report, err
		}
		delete(options.Types, unknown.Name)
	}
}

// convertSoFar converts the whole lines that a growing file has now, as a query on a log needs.
func (s *survey) convertSoFar(
	ctx context.Context, path, target string, options convert.Options,
) (convert.Report, error) {
	still := filepath.Join(filepath.Dir(target), "so-far-"+filepath.Base(convert.Uncompressed(path)))
	out, err := os.Create(still)
	if err != nil {
		return convert.Report{}, err
	}
	defer catalog.Remove(still)
	lines := &wholeLines{Writer: out}
	err = convert.Read(ctx, path, func(text *bufio.Reader) error {
		_, err := io.Copy(lines, text)
		return err
	})
	if err := errors.Join(err, out.Truncate(lines.whole), out.Close()); err != nil {
		return convert.Report{}, fmt.Errorf("cannot read %s: %w", path, catalog.Cause(err))
	}
	report, err := toParquet(ctx, s.engine, still, target, options, nil)
	if err != nil {
		return report, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	return report, nil
}

// wholeLines counts the bytes that are written up to the last line feed.
type wholeLines struct {
	io.Writer
	written, whole int64
}

func (w *wholeLines) Write(p []byte) (int, error) {
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		w.whole = w.written + int64(end) + 1
	}
	w.written += int64(len(p))
	return w.Writer.Write(p)
}

// Restore converts the origin of each damaged copy again, and takes the result if it has the
// copy's checksum. Any other would change the table, which is for the user to decide.
func Restore(
	ctx context.Context, engine *duck.Engine, w *catalog.Writer, table *catalog.Table, progress func(string, float64),
) error {
	s := &survey{engine: engine, copier: stored{w}, writing: true, progress: progress}
	var failures []error
	for i, file := range table.Files {
		if file.Seal().Verify() == nil || catalog.IsURL(file.Origin) { // a survey fetches an object again
			continue
		}
		stamp, err := catalog.StampOf(file.Origin)
		source := owner(table.Sources, file.Origin)
		if errors.Is(err, fs.ErrNotExist) || source < 0 {
			failures = append(failures, fmt.Errorf(
				"%s is gone, so its copy cannot be made again; restore it, or %s, from a backup",
				file.Origin, file.Path))
			continue
		}
		origin := &textFile{Entry: Entry{Path: file.Origin, Format: Text, Stamp: stamp}}
		switch again, _, err := s.convert(ctx, origin, optionsOf(table.Sources[source])); {
		case err != nil:
			failures = append(failures, err)
		case again.Sum != file.Sum:
			failures = append(failures, fmt.Errorf(
				"%s no longer converts to the same rows; add it again, or restore %s from a backup",
				file.Origin, file.Path))
		default:
			table.Files[i].Path = again.Path
		}
	}
	return errors.Join(failures...)
}
