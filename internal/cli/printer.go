package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A printer sends answers where the flags say.
type printer struct {
	format, path   string
	verify, bounds bool
	charter
	export *export.Writer
	file   *os.File // opened by the first answer, so that a failure leaves it alone
	// draft takes the parts of that answer until it is whole. Its query may yet fail, or be reading the file.
	draft *os.File
}

func (p *printer) addFormatFlag(cmd *cobra.Command) {
	const usage = "table, csv, json, markdown, parquet or arrow (default table, or as --output is named)"
	cmd.Flags().Func("format", usage, func(value string) error {
		p.format = value
		if !slices.Contains(export.Formats(), value) {
			return errors.New("the formats are table, csv, json, markdown, parquet and arrow")
		}
		return nil
	})
}

// run runs a script to its end. A failed statement does not stop the later ones.
func (p *printer) run(cmd *cobra.Command, db *ballpark.DB, script io.Reader) (err error) {
	p.format = cmp.Or(p.format, formatsByExtension[extension(p.path)], "table")
	p.db = db
	options, err := p.prepare()
	if err == nil && p.path != "" {
		err = checkOutput(db, p.path, p.format)
	}
	if err != nil {
		return err
	}
	if export.Binary(p.format) && p.path == "" && isTerminal(cmd.OutOrStdout()) {
		return fmt.Errorf("the format %s is not for a terminal; name a file with --output, or pipe it", p.format)
	}
	session := db.Session()
	p.export = &export.Writer{Session: session, Format: p.format, Bounds: p.bounds}
	options = append(options, p.export.Options()...)
	if p.verify {
		options = append(options, ballpark.Verify())
	}

	var failed error
	for text, mistake := range ballpark.Statements(script) {
		var parts iter.Seq2[*ballpark.Answer, error]
		switch {
		case mistake != nil:
			parts = whole(nil, mistake)
		case p.target != "": // a chart needs all the rows
			parts = whole(session.Query(cmd.Context(), text, options...))
		default:
			parts = session.Stream(cmd.Context(), text, options...)
		}
		err = p.print(cmd, parts)
		if errors.Is(err, errReported) {
			failed, err = err, nil
		}
		if err != nil || cmd.Context().Err() != nil {
			break
		}
	}
	if p.file != nil {
		err = errors.Join(err, p.file.Close())
	}
	return cmp.Or(err, failed)
}

// whole is an answer as its only part.
func whole(answer *ballpark.Answer, err error) iter.Seq2[*ballpark.Answer, error] {
	return func(yield func(*ballpark.Answer, error) bool) { yield(answer, err) }
}

// print shows one statement's answer, and returns errReported if it failed.
func (p *printer) print(cmd *cobra.Command, parts iter.Seq2[*ballpark.Answer, error]) (err error) {
	var last *ballpark.Answer
	var mistake error
	begun := false // the output has a part
	out := io.Discard
	defer func() {
		p.export.Abandon(out)
		err = errors.Join(err, p.dropDraft())
	}()
	for last, mistake = range parts {
		if last == nil {
			break
		}
		next, err := p.writerFor(cmd, last)
		if err != nil {
			return err
		}
		out = next
		// The answer so far is written after an interrupt too.
		if err := p.export.Write(context.WithoutCancel(cmd.Context()), out, last); err != nil {
			return err
		}
		begun = p.draft == nil
	}

	switch {
	case last == nil && p.format == "json":
		return cmp.Or(render.JSONFailure(p.writer(cmd), mistake, begun), errReported)
	case last == nil:
		fmt.Fprintln(cmd.ErrOrStderr(), "error:", render.PrintableLines(mistake.Error()))
		return errReported
	case p.format != "json":
		for _, line := range render.Remarks(last) {
			fmt.Fprintln(cmd.ErrOrStderr(), line)
		}
	}
	if err := p.draw(cmd, last); err != nil || mistake == nil {
		return err
	}
	return errReported
}

// writerFor gives the place for the next part of an answer.
func (p *printer) writerFor(cmd *cobra.Command, part *ballpark.Answer) (_ io.Writer, err error) {
	switch {
	case len(part.Columns) == 0:
	case p.path == "" && p.target == terminal && p.format == "table":
		return io.Discard, nil // the bars show the same
	case p.path == "":
	case part.More && p.file == nil && isFile(p.path):
		if p.draft == nil {
			p.draft, err = namelessFile(filepath.Dir(p.path))
		}
		return p.draft, err
	case p.file == nil:
		if err := checkOutput(p.db, p.path, p.format); err != nil { // a script may have begun long ago
			return nil, err
		}
		p.file, err = os.Create(p.path)
		if err == nil && p.draft != nil {
			if _, err = p.draft.Seek(0, io.SeekStart); err == nil {
				_, err = io.Copy(p.file, p.draft)
			}
		}
	}
	return p.writer(cmd), err
}

func (p *printer) writer(cmd *cobra.Command) io.Writer {
	if p.file != nil {
		return p.file
	}
	return cmd.OutOrStdout()
}

func (p *printer) dropDraft() (err error) {
	if p.draft != nil {
		err = p.draft.Close()
	}
	p.draft = nil
	return err
}

// namelessFile makes a file that not even a kill can leave behind.
func namelessFile(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, ".ballpark-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// isFile reports whether path is an ordinary file, or would be made as one.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}
