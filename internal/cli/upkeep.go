package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// eachTable runs work for the tables named, or else for all of them. One that
// fails does not stop the others.
func eachTable(cmd *cobra.Command, db *ballpark.DB, names []string, work func(name string) error) error {
	if len(names) == 0 {
		tables, err := db.Tables()
		if err != nil {
			return err
		}
		for _, table := range tables {
			names = append(names, table.Name)
		}
	}
	if len(names) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "The store has no tables yet; register files with `ballpark add`.")
	}
	var failures []error
	for _, name := range names {
		failures = append(failures, work(name))
		if cmd.Context().Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func (a *app) refresh() *cobra.Command {
	var options ballpark.RefreshOptions
	cmd := &cobra.Command{
		Use:   "refresh [TABLE...]",
		Short: "Sample the files that are new or changed",
		Long: `Sample the files that are new or changed, in the tables named or in all.

Answers always cover the files as they are, but a file that is not sampled is
read in full by every query. Queries carry on while refresh runs. If a text file is
gone, its copy may be the last of its rows, so refresh asks whether they stay.`,
		Example: "  ballpark refresh\n  ballpark refresh trips --rebuild\n  ballpark refresh trips --gone forget",
		PreRunE: func(*cobra.Command, []string) error {
			if options.Seed != nil && !options.Rebuild {
				return errors.New("--seed needs --rebuild")
			}
			return nil
		},
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, args []string) error {
			return eachTable(cmd, db, args, func(name string) error {
				return askingOfGone(cmd, options.Gone, func(gone ballpark.Gone) error {
					_, err := upkeep(cmd, func(progress ballpark.Progress) (*ballpark.Table, error) {
						chosen := options
						chosen.Gone, chosen.Progress = gone, progress
						return db.Refresh(cmd.Context(), name, chosen)
					})
					return err
				})
			})
		}),
	}
	cmd.Flags().BoolVar(&options.Rebuild, "rebuild", false, "sample every file again, with new random keys")
	cmd.Flags().Func("seed", "fix the new keys with this `number`", seed(&options.Seed))
	goneFlag(cmd, &options.Gone)
	return cmd
}

func (a *app) tune() *cobra.Command {
	var options ballpark.TuneOptions
	var workload string
	cmd := &cobra.Command{
		Use:   "tune [TABLE...]",
		Short: "Choose stratified and keyed samples for the logged queries",
		Long: `Choose and build the stratified and keyed samples that best serve the logged
queries, in the tables named or in all. Samples made with CREATE SAMPLE stay. Then
cache the columns that those queries lacked; with --workload, store their summaries too.`,
		Example: "  ballpark tune --dry-run\n  ballpark tune trips --budget 50% --workload dashboard.sql\n  ballpark tune --churn 30%",
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, args []string) (err error) {
			if workload != "" {
				if options.Workload, err = readScript(workload); err != nil {
					return err
				}
			}
			return eachTable(cmd, db, args, func(name string) error {
				bar := newProgress(cmd.ErrOrStderr())
				options.Progress = bar.show
				tuning, err := db.Tune(cmd.Context(), name, options)
				bar.finish()
				if err != nil {
					return err
				}
				return showTuning(cmd, name, tuning, options.DryRun)
			})
		}),
	}
	flags := cmd.Flags()
	flags.Func("budget", "change the cap on samples to this `share` of the table's Parquet bytes", share(&options.Budget))
	flags.Func("churn", "build and drop at most this `share` of the stratified samples' bytes (default no limit)",
		func(value string) error {
			options.Churn = new(float64)
			if value == "0" || value == "0%" {
				return nil
			}
			return share(options.Churn)(value)
		})
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the choice, and change nothing")
	flags.StringVar(&workload, "workload", "", "tune for the queries in this `file` in place of the log")
	return cmd
}

func readScript(path string) (statements []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for statement, err := range ballpark.Statements(strings.NewReader(string(text))) {
		if err != nil {
			return nil, err
		}
		statements = append(statements, statement)
	}
	return statements, nil
}

func showTuning(cmd *cobra.Command, table string, tuning *ballpark.Tuning, dry bool) error {
	w := cmd.OutOrStdout()
	showNotes(cmd, tuning.Notes)
	if tuning.Allowed == 0 {
		return nil
	}
	if tuning.Queries == 0 {
		fmt.Fprintf(w, "%s has no queries to go by, so its skewed columns decide.\n", table)
	} else {
		fmt.Fprintf(w, "%s, for a workload of %s:\n", table, render.Count(int64(tuning.Queries)))
	}
	var rows [][]any
	totals := map[string]int64{}
	for _, c := range tuning.Changes {
		totals[c.Action] += c.Bytes
		if c.Key != "" {
			rows = append(rows, []any{c.Action, c.Name, "keyed by " + c.Key, render.Percent(c.Share), render.Bytes(c.Bytes), ""})
			continue
		}
		rows = append(rows, []any{
			c.Action, c.Name, strings.Join(c.Columns, ", "), render.Count(c.Cap),
			render.Bytes(c.Bytes), fmt.Sprintf("%.1fx fewer", c.Saving),
		})
	}
	if len(rows) == 0 {
		fmt.Fprintf(w, "No stratified sample is worth building within %s, so the base sample has the whole budget.\n",
			render.Bytes(tuning.Allowed))
		return nil
	}
	if err := list(w, []string{"action", "sample", "stratified by", "cap", "size", "rows to show every stratum"}, rows); err != nil {
		return err
	}
	fmt.Fprintf(w, "Cost: %s built and %s dropped, leaving %s of the %s that such samples may take.\n",
		render.Bytes(totals["build"]), render.Bytes(totals["drop"]),
		render.Bytes(totals["build"]+totals["keep"]), render.Bytes(tuning.Allowed))
	fmt.Fprintf(w, "Predicted gain: coverage of rare groups goes from %s to %s.\n",
		render.Percent(tuning.Before), render.Percent(tuning.After))
	if dry {
		fmt.Fprintln(w, "This was a dry run, and nothing has changed.")
	}
	return nil
}
