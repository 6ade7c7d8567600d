package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
)

func (a *app) query() *cobra.Command {
	p := &printer{}
	cmd := &cobra.Command{
		Use:   "query [SQL]",
		Short: "Run statements from the argument or standard input",
		Long: `Run statements, separated by semicolons, from the argument or standard input.

The dialect is DuckDB's. A query is answered exactly unless it ends in a clause:
  ERROR WITHIN 5%           or an absolute 0.5, or 5% OR 0.5; add ON column for one column
  ERROR WITHIN 1% OF MAX    a share of the column's largest magnitude, as a chart needs
  AT CONFIDENCE 99%         the default is 95%
  WITHIN 200 MILLISECONDS   the best answer by then
  PRESERVE ORDER            rows rank as they truly do; also TREND and NEIGHBORS, and RESOLUTION 1%
  IGNORE GROUPS BELOW 0.1%  let small groups be left out`,
		Example: `  ballpark query "SELECT os, avg(latency) FROM events GROUP BY os ERROR WITHIN 2%" --verify
  ballpark query "EXPLAIN SELECT sum(bytes) FROM events WHERE os = 'ios' ERROR WITHIN 1%"
  ballpark query --chart os.svg "SELECT os, avg(latency) FROM events GROUP BY os PRESERVE ORDER"
  ballpark query --output ios.csv "FROM events WHERE os = 'ios'"
  ballpark query --output os.parquet --bounds "SELECT os, avg(latency) FROM events GROUP BY os ERROR WITHIN 2%"
  ballpark query "CREATE VIEW slow AS FROM events WHERE latency > 500"
  ballpark query --format json < dashboard.sql`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("query takes the SQL as one argument, so put it in quotes")
			}
			return nil
		},
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, args []string) error {
			// Collecting a small heap takes a tenth of a short run. This is never touched, so it only delays that.
			defer runtime.KeepAlive(make([]byte, 16<<20))
			if len(args) == 1 {
				return p.run(cmd, db, strings.NewReader(args[0]))
			}
			if isTerminal(cmd.InOrStdin()) {
				fmt.Fprintln(cmd.ErrOrStderr(), "End each statement with a semicolon, and the input with Ctrl-D.")
			}
			return p.run(cmd, db, paused{interruptible(cmd), db})
		}),
	}
	p.addFormatFlag(cmd)
	cmd.Flags().StringVarP(&p.path, "output", "o", "", "write results to this `file`")
	cmd.Flags().BoolVar(&p.bounds, "bounds", false, "add NAME_lower and NAME_upper after each estimated column, in CSV, Parquet and Arrow")
	p.addChartFlags(cmd)
	cmd.Flags().BoolVar(&p.verify, "verify", false, "also run each exact query, and show the real errors")
	return cmd
}

func (a *app) tables() *cobra.Command {
	p := &printer{}
	cmd := &cobra.Command{
		Use: "tables", Short: "List the tables and views, with their sizes and those of their samples", Args: cobra.NoArgs,
		Example: "  ballpark tables\n  ballpark tables --format json",
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, _ []string) error {
			return p.run(cmd, db, strings.NewReader("SHOW TABLES"))
		}),
	}
	p.addFormatFlag(cmd)
	return cmd
}

// interruptible is standard input, which ends early if the command is interrupted.
func interruptible(cmd *cobra.Command) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, cmd.InOrStdin())
		w.CloseWithError(err)
	}()
	context.AfterFunc(cmd.Context(), func() { w.CloseWithError(context.Canceled) })
	return r
}

// A paused is input that may keep the command waiting. Once it has, the command collects between statements, as a server does.
type paused struct {
	io.Reader
	db *ballpark.DB
}

func (p paused) Read(into []byte) (int, error) {
	defer time.AfterFunc(100*time.Millisecond, p.db.StartCollecting).Stop()
	return p.Reader.Read(into)
}
