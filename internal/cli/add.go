package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

func (a *app) add() *cobra.Command {
	var options ballpark.AddOptions
	cmd := &cobra.Command{
		Use:   "add TABLE PATH...",
		Short: "Register files, folders, globs or URLs as a table, and sample it",
		Long: `Register files, folders, globs or URLs as a table, and sample it.

Parquet files stay where they are and are never written to. CSV, TSV, JSON Lines,
Arrow and DuckDB files are converted into the store, and - reads standard input. On a
table that exists, add adds paths. Each path keeps the flags for text that it was given.
A table of under a million rows gets no samples unless --budget is given.
A text file that can be read in two ways is refused, with the flag that settles it.

A path may be an s3:// prefix, glob or object, or an https:// file. Credentials and
the endpoint come from the usual AWS_* variables and profiles. A folder that is a
Delta or an Iceberg table, here or in a bucket, is read by its log.

With --trino, the table is a Hive, Iceberg or Delta table on that cluster, and no path
is given. Over https, BALLPARK_TRINO_PASSWORD or BALLPARK_TRINO_TOKEN signs the user in.`,
		Example: `  ballpark add trips data/
  ballpark add trips 'data/2026-*.parquet' --budget 10%
  ballpark add trips s3://lake/trips/
  ballpark add sales sales.csv --date-format %d/%m/%Y --type zip=VARCHAR
  ballpark add readings export.csv --encoding windows-1252 --header-line 3 --data-line 5
  curl -s https://example.org/rates.csv | ballpark add rates -
  ballpark add events --trino http://user@host:8080 --table hive.web.events --sample-schema hive.ballpark`,
		Args: func(_ *cobra.Command, args []string) error {
			if options.Trino != (ballpark.Trino{}) {
				if len(args) != 1 {
					return errors.New("with --trino, add needs a table name and no path")
				}
			} else if len(args) < 2 {
				return errors.New("add needs a table name and at least one path")
			}
			return nil
		},
	}
	flags, text := cmd.Flags(), &options.Text
	flags.Func("budget", "cap the samples at this `share` of the table's Parquet bytes (default 20%)", share(&options.Budget))
	flags.Func("seed", "fix the random keys with this `number`", seed(&options.Seed))
	flags.StringVar(&options.Trino.URL, "trino", "", "the `URL` of the Trino cluster that has the table, such as http://user@host:8080")
	flags.StringVar(&options.Trino.Table, "table", "", "the table on the cluster, as `catalog.schema.table`")
	flags.StringVar(&options.Trino.SampleSchema, "sample-schema", "", "where on the cluster its samples go, as `catalog.schema`")
	flags.Func("local-rows", "with --trino, also keep this `number` of rows of each sample on this machine, such as 1000000",
		func(value string) error {
			rows, err := strconv.ParseInt(value, 10, 64)
			options.Trino.LocalRows = &rows
			if err != nil || rows < 0 {
				return errors.New("expected a whole number that is not negative")
			}
			return nil
		})
	cmd.MarkFlagsRequiredTogether("trino", "table", "sample-schema")
	flags.StringVar(&text.Delimiter, "delimiter", "", "the `character` between fields, or tab (default detected)")
	flags.StringVar(&text.Encoding, "encoding", "", "the `encoding` of text that is not UTF-8, such as windows-1252")
	flags.StringVar(&text.DateFormat, "date-format", "", "how dates are written, as a strptime `pattern` such as %d/%m/%Y")
	flags.StringVar(&text.DecimalSeparator, "decimal-separator", "", "the `character` before the decimals: . or ,")
	flags.StringArrayVar(&text.Nulls, "null", nil, "`text` that means NULL; may repeat")
	flags.IntVar(&text.HeaderLine, "header-line", 0, "the `line` that holds the column names (default detected)")
	flags.IntVar(&text.DataLine, "data-line", 0, "the `line` of the first row, as below a row of units (default below the header)")
	flags.StringVar((*string)(&text.TotalRow), "total-row", "", "`keep|skip` the rows that begin with the word Total")
	flags.BoolVar(&text.Verbatim, "verbatim", false, "keep the spaces around text, and its accents as they are encoded")
	flags.BoolVar(&text.NoHeader, "no-header", false, "the first line is data")
	flags.BoolVar(&text.NoQuotes, "no-quotes", false, `treat " as ordinary text`)
	flags.StringVar(&text.Table, "duckdb-table", "", "the `table` to read from a .duckdb file that has several")
	flags.BoolVar(&options.ResetText, "reset-flags", false, "forget the flags for text that these paths had")
	goneFlag(cmd, &options.Gone)
	text.Types = map[string]string{}
	flags.Func("type", "read a column of a text file as a type, given as `COLUMN=TYPE`; may repeat", func(value string) error {
		at := strings.LastIndex(value, "=")
		if at <= 0 {
			return errors.New("expected COLUMN=TYPE, such as zip=VARCHAR")
		}
		text.Types[value[:at]] = value[at+1:]
		return nil
	})
	cmd.RunE = a.withDB(func(cmd *cobra.Command, db *ballpark.DB, args []string) error {
		options.Input = cmd.InOrStdin()
		return askingOfGone(cmd, options.Gone, func(gone ballpark.Gone) error {
			options.Gone = gone
			return addAndReport(cmd, db, args[0], args[1:], options)
		})
	})
	return cmd
}

func seed(into **uint64) func(string) error {
	return func(value string) error {
		number, err := strconv.ParseUint(value, 10, 64)
		*into = &number
		if err != nil {
			return errors.New("a seed is a whole number that is not negative")
		}
		return nil
	}
}

// share parses a flag such as 20%.
func share(into *float64) func(string) error {
	return func(value string) error {
		digits, percent := strings.CutSuffix(value, "%")
		number, err := strconv.ParseFloat(digits, 64)
		if !percent || err != nil || !(number > 0 && number <= 1000) {
			return errors.New("expected a percentage above 0% and at most 1000%, such as 20%")
		}
		*into = number / 100
		return nil
	}
}

func addAndReport(cmd *cobra.Command, db *ballpark.DB, name string, paths []string, options ballpark.AddOptions) error {
	table, err := upkeep(cmd, func(progress ballpark.Progress) (*ballpark.Table, error) {
		options.Progress = progress
		return db.Add(cmd.Context(), name, paths, options)
	})
	if err != nil {
		return err
	}
	var schema [][]any
	for _, column := range table.Columns {
		schema = append(schema, []any{column.Name, column.Type})
	}
	fmt.Fprintln(cmd.OutOrStdout())
	return list(cmd.OutOrStdout(), []string{"column", "type"}, schema)
}

// upkeep runs a change to a table under a progress bar, and describes the result.
func upkeep(cmd *cobra.Command, change func(ballpark.Progress) (*ballpark.Table, error)) (*ballpark.Table, error) {
	start, bar, w := time.Now(), newProgress(cmd.ErrOrStderr()), cmd.OutOrStdout()
	table, err := change(bar.show)
	bar.finish()
	if err != nil {
		return nil, err
	}
	showNotes(cmd, table.Notes)
	fmt.Fprintf(w, "%s has %s rows in %d file(s), %s as Parquet.\n",
		table.Name, render.Count(table.Rows), table.Files, render.Bytes(table.Bytes))
	if table.SampleRows == 0 {
		fmt.Fprintln(w, "It has no samples, so its queries run exactly.")
		return table, nil
	}
	fmt.Fprintf(w, "Its samples take %s (%s), and were ready in %s:\n", render.Bytes(table.SampleBytes),
		render.Percent(float64(table.SampleBytes)/float64(table.Bytes)), render.Duration(time.Since(start)))
	for _, s := range table.Samples {
		shape := "uniform, and more of the extreme ones"
		switch {
		case s.Rows == 0 && s.Pinned:
			shape = "waiting until it can be built"
		case s.Cap > 0:
			shape = fmt.Sprintf("about %s for each %s, and more of the extreme ones", render.Count(s.Cap), strings.Join(s.Columns, " and "))
		case s.Key != "":
			shape = fmt.Sprintf("all those of %s of the values of %s", render.Percent(s.Share), s.Key)
		}
		fmt.Fprintf(w, "  %s: %s rows; %s\n", s.Name, render.Count(s.Rows), shape)
	}
	return table, nil
}

func showNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
	}
}

// list writes rows of text as a table.
func list(w io.Writer, headings []string, rows [][]any) error {
	answer := &ballpark.Answer{Rows: rows, Bounds: slices.Repeat([][]*ballpark.Bound{make([]*ballpark.Bound, len(headings))}, len(rows))}
	for _, heading := range headings {
		answer.Columns = append(answer.Columns, ballpark.Column{Name: heading})
	}
	return render.Table(w, answer)
}

func (a *app) drop() *cobra.Command {
	return &cobra.Command{
		Use:   "drop TABLE",
		Short: "Forget a table and its samples, but never its source files",
		Long: `Forget a table, with its samples and its copies of text files. The files that were
added are never touched.`,
		Example: "  ballpark drop trips",
		Args:    cobra.ExactArgs(1),
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, args []string) error {
			if err := db.Drop(cmd.Context(), args[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Dropped %s. Its source files are untouched.\n", args[0])
			return nil
		}),
	}
}
