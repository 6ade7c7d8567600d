package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/chart"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
	"github.com/ballpark-sql/ballpark/internal/ui/geo"
)

// terminal is the target of --chart that draws bars on standard output.
const terminal = "-"

// A charter draws answers as the flags say.
type charter struct {
	target, mapPath string
	options         chart.Options
	drawn           int
	db              *ballpark.DB // whose files must not be written
}

func (c *charter) addChartFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("chart", "draw each answer in this .svg, .png or .pdf `file`, or with - as bars in the terminal", func(value string) error {
		c.target = value
		if value != terminal && !slices.Contains(chart.Formats(), extension(value)) {
			return errors.New("the name must end in .svg, .png or .pdf, or be -")
		}
		return nil
	})
	flags.Func("chart-type", fmt.Sprint("the `kind` of chart, one of ", chart.Kinds, " (default by the answer's shape)"),
		func(value string) error {
			c.options.Kind = chart.Kind(value)
			if !slices.Contains(chart.Kinds, c.options.Kind) {
				return fmt.Errorf("the kinds are %v", chart.Kinds)
			}
			return nil
		})
	flags.StringVar(&c.mapPath, "map", "", "a GeoJSON `file` of regions, to draw and to supply PRESERVE NEIGHBORS")
}

// prepare checks the target, reads the map, and returns the options that it gives each query.
func (c *charter) prepare() (options []ballpark.QueryOption, err error) {
	if c.target != "" && c.target != terminal {
		if err := checkOutput(c.db, c.target, extension(c.target)); err != nil {
			return nil, err
		}
	}
	if c.mapPath == "" {
		return nil, nil
	}
	if c.options.Map, err = geo.Read(c.mapPath); err != nil {
		return nil, err
	}
	return []ballpark.QueryOption{ballpark.WithNeighbors(append([][2][]string{}, c.options.Map.Neighbors()...))}, nil
}

// draw charts an answer. A script's later charts are numbered, so none is lost.
func (c *charter) draw(cmd *cobra.Command, answer *ballpark.Answer) error {
	switch {
	case c.target == "" || len(answer.Columns) == 0:
		return nil
	case c.target == terminal:
		width, _, err := term.GetSize(int(os.Stdout.Fd()))
		if err != nil {
			width = 100
		}
		return chart.Terminal(cmd.OutOrStdout(), answer, width)
	}
	path, suffix := c.target, filepath.Ext(c.target)
	if c.drawn > 0 {
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, suffix), c.drawn+1, suffix)
	}
	if err := c.save(cmd.Context(), nil, path, answer); err != nil {
		return err
	}
	c.drawn++
	return nil
}

// save writes an answer to a file, as the data or the chart that its name calls
// for. An answer that cannot be written so leaves the file alone. Only a chart needs no session.
func (c *charter) save(ctx context.Context, session *ballpark.Session, path string, answer *ballpark.Answer) (err error) {
	var file bytes.Buffer
	kind := extension(path)
	switch format := formatsByExtension[kind]; {
	case format != "":
		// The shell has no flag for bounds, and programs have long read its CSV without them.
		err = (&export.Writer{Session: session, Format: format, Bounds: export.Binary(format)}).Write(ctx, &file, answer)
	case slices.Contains(chart.Formats(), kind):
		err = chart.Write(&file, kind, answer, c.options)
	default:
		err = errors.New("the name must end in .parquet, .arrow, .csv, .json, .md, .svg, .png or .pdf")
	}
	if err == nil {
		err = checkOutput(c.db, path, cmp.Or(formatsByExtension[kind], kind))
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}
