package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

const demoTable = "demo_events"

var tour = []struct{ about, sql string }{
	{"An average for each group, every one within 2%",
		"SELECT os, avg(latency) FROM demo_events GROUP BY os ERROR WITHIN 2%"},
	{"A heavy-tailed sum, where a uniform sample would mislead",
		"SELECT cdn, sum(revenue) FROM demo_events WHERE ts >= '2026-04-01' GROUP BY cdn ERROR WITHIN 5%"},
	{"The top three, at 99% confidence",
		"SELECT country, sum(bytes) / 1e9 AS gb FROM demo_events GROUP BY country ORDER BY gb DESC LIMIT 3 " +
			"ERROR WITHIN 10% AT CONFIDENCE 99%"},
	{"The best answer in the time allowed",
		"SELECT status, count(*), avg(latency) FROM demo_events WHERE latency > 100 GROUP BY status WITHIN 20 MILLISECONDS"},
	{"What no sample can bound runs exactly, and says why",
		"SELECT mode(latency) FROM demo_events ERROR WITHIN 5%"},
}

func (a *app) demo() *cobra.Command {
	var rows int64
	var serve bool
	s := newServing()
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Make a table, and show estimates beside the exact answers",
		Example: "  ballpark demo\n  ballpark demo --rows 100000000\n  ballpark demo --serve",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if rows < 1 {
				return errors.New("--rows must be at least 1")
			} else if serve {
				s.limit(&a.options)
			}
			return nil
		},
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, _ []string) error {
			dir := filepath.Join(a.dir, "demo", fmt.Sprint(rows))
			if err := makeDemo(cmd, db, dir, rows); err != nil {
				return err
			}
			if serve {
				return s.run(cmd, db)
			}
			if err := showTour(cmd, db); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "\nAn estimate costs about the same however large the table is, so the gain grows with it.\n"+
				"Try your own:  ballpark query \"SELECT cdn, avg(bytes) FROM %s GROUP BY cdn ERROR WITHIN 5%%\"\n"+
				"To clean up, run `ballpark drop %[1]s` and delete %s\n", demoTable, filepath.Dir(dir))
			return nil
		}),
	}
	cmd.Flags().Int64Var(&rows, "rows", 20_000_000, "the size of the table")
	cmd.Flags().BoolVar(&serve, "serve", false, "serve the table, with example queries in the workbench")
	s.addFlags(cmd)
	return cmd
}

func makeDemo(cmd *cobra.Command, db *ballpark.DB, dir string, rows int64) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "Making %s video-delivery events in %s\n", render.Count(rows), dir)
	bar := newProgress(cmd.ErrOrStderr())
	err := events.Generate(cmd.Context(), dir, rows, func(done float64) { bar.show("generating", done) })
	bar.finish()
	if err != nil {
		return err
	}
	tables, err := db.Tables()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(tables, func(t ballpark.Table) bool { return t.Name == demoTable }); i >= 0 {
		if tables[i].Rows == rows {
			return nil
		}
		if err := db.Drop(cmd.Context(), demoTable); err != nil {
			return err
		}
	}
	return addAndReport(cmd, db, demoTable, []string{dir}, ballpark.AddOptions{Budget: 0.2})
}

func showTour(cmd *cobra.Command, db *ballpark.DB) error {
	out := cmd.OutOrStdout()
	fmt.Fprintln(out, "\nTimes are warm, as in a dashboard: each query has run twice before, estimated and exact.")
	for _, stop := range tour {
		var answer *ballpark.Answer
		for range 3 {
			var err error
			if answer, err = db.Query(cmd.Context(), stop.sql, ballpark.Verify()); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "\n-- %s\n%s\n\n", stop.about, stop.sql)
		if err := render.Table(out, answer); err != nil {
			return err
		}
		for _, line := range render.Remarks(answer) {
			fmt.Fprintln(out, line)
		}
	}
	return nil
}
