package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/shell"
)

func (a *app) shell() *cobra.Command {
	p := &printer{}
	options := shell.Options{Save: p.save}
	cmd := &cobra.Command{
		Use:   "shell",
		Short: "Run statements at a prompt, and watch their answers sharpen",
		Long: `Run statements at a prompt, and watch their answers sharpen.

Ctrl-C stops a query and keeps the answer so far. \help lists the keys and commands.
Without a terminal, this is the same as the query command.`,
		Example: "  ballpark shell\n  ballpark shell --db /data/store --history ''",
		Args:    cobra.NoArgs,
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, _ []string) error {
			p.db = db
			if options.History != "" {
				if _, err := db.CheckOutput(options.History); err != nil {
					return err
				}
			}
			if !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.OutOrStdout()) || os.Getenv("TERM") == "dumb" {
				return p.run(cmd, db, paused{interruptible(cmd), db})
			}
			db.StartCollecting()
			options.Add = (&app{open: db}).addFromShell
			return shell.Run(cmd.Context(), db, options)
		}),
	}
	if home, err := os.UserHomeDir(); err == nil {
		options.History = filepath.Join(home, ".ballpark_history")
	}
	cmd.Flags().StringVar(&options.History, "history", options.History, "the `file` that keeps what is typed; blank keeps nothing")
	return cmd
}

// addFromShell runs the add command on the store that is open.
func (a *app) addFromShell(ctx context.Context, args []string) error {
	cmd := a.add()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(append([]string{}, args...)) // nil would stand for the process's own
	cmd.SetIn(strings.NewReader(""))         // the keyboard is the shell's
	return cmd.ExecuteContext(ctx)
}
