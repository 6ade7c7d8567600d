// Package cli is the ballpark command.
//
// Results go to standard output, and progress and notes to standard error. The
// exit status is 0 when done, 1 on failure and 2 for wrong usage.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/scratch"
)

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt kills

	command, err := newRoot().ExecuteContextC(ctx)
	failed, isFailure := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case !isFailure:
		fmt.Fprintf(os.Stderr, "error: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return 2
	case !errors.Is(failed.error, errReported):
		fmt.Fprintln(os.Stderr, "error:", failed.error)
	}
	return 1
}

// A failure is an error in doing the work. Any other error is one of usage.
type failure struct{ error }

// errReported is a failure whose message has been shown already.
var errReported = errors.New("reported")

// An app is the flags that every command shares.
type app struct {
	dir       string
	options   ballpark.Options
	cacheSize string
	// open is the store of the shell that a command is run from, if it is.
	open *ballpark.DB
}

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "ballpark",
		Short: "Approximate SQL on Parquet and CSV files, with guarantees",
		Long: `Approximate SQL on Parquet and CSV files, with guarantees.

Add files as a table, and end a query with ERROR WITHIN 2%, WITHIN 200 MILLISECONDS
or PRESERVE ORDER to have it answered from samples. Any other query is exact.`,
		Version: release(),
		Example: `  ballpark demo
  ballpark add trips 'data/*.parquet'
  ballpark query "SELECT city, avg(fare) FROM trips GROUP BY city ERROR WITHIN 2%"`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.dir, "db", cmp.Or(os.Getenv("BALLPARK_DB"), ".ballpark"),
		"the `folder` that holds the catalog and samples (also BALLPARK_DB)")
	root.PersistentFlags().IntVar(&a.options.Threads, "threads", 0, "the most cores to use (default all)")
	root.PersistentFlags().Func("memory",
		"cap the memory of queries, cached samples and builds at this `size`, such as 2GB", size(&a.options.MemoryBytes))
	root.PersistentFlags().StringVar(&a.cacheSize, "cache", os.Getenv("BALLPARK_CACHE"),
		"cap the column cache and the summaries at this `size`; 0 turns the cache off (default the tables' own size; also BALLPARK_CACHE)")
	root.PersistentFlags().BoolVar(&a.options.NoSelfTuning, "no-self-tuning", os.Getenv("BALLPARK_NO_SELF_TUNING") != "",
		"collect and build nothing between queries; tune then does (also BALLPARK_NO_SELF_TUNING=1)")
	root.AddCommand(a.demo(), a.add(), a.query(), a.shell(), a.tables())
	root.AddCommand(a.refresh(), a.tune(), a.cache(), a.check(), a.drop(), a.serve(), a.attend(), version())
	root.SetVersionTemplate("ballpark {{.Version}}\n")
	a.addCompletion(root)
	return root
}

// withDB makes a command's body from a function of the open store.
func (a *app) withDB(run func(cmd *cobra.Command, db *ballpark.DB, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if a.open != nil {
			return run(cmd, a.open, args)
		}
		if err := a.setCache(); err != nil {
			return err
		}
		a.options.OneShot = true // until it serves, prompts or waits for input
		confine(a.options.MemoryBytes)
		db, err := ballpark.Open(a.dir, a.options)
		if err == nil {
			// The process is about to end, so closing would only cost time.
			defer scratch.RemoveAll()
			err = run(cmd, db, args)
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
}

// release names this build. Go stamps it from the module's version or from git.
func release() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(info.Main.Version, version)
	}
	return version + ", DuckDB " + ballpark.EngineVersion()
}

func version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show the versions of Ballpark and its DuckDB", Example: "  ballpark version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "ballpark", release()) },
	}
}
