package cli

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// attend is what the Python client starts for a store of its own.
func (a *app) attend() *cobra.Command {
	return &cobra.Command{
		Use:   "attend",
		Short: "Answer the program that started this one, until it closes standard input",
		Long: `Answer the program that started this one, until it closes standard input.

It prints a line of JSON with the address and the token of an HTTP server on this machine.
Whoever has that token can do all that the query command can, with no sandbox.`,
		Example: "  ballpark attend",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, _ []string) error {
			db.StartCollecting()
			config := server.Config{
				HTTP: "127.0.0.1:0", Token: rand.Text(), ForOwner: true, Grace: time.Millisecond,
				Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError})),
			}
			running, err := server.Listen(db, config)
			if err != nil {
				return err
			}
			address := map[string]string{"url": "http://" + running.HTTP.Addr().String(), "token": config.Token}
			if err := render.JSONLine(cmd.OutOrStdout(), address); err != nil {
				return err
			}
			ctx, stop := context.WithCancel(cmd.Context())
			go func() {
				defer stop()
				_, _ = io.Copy(io.Discard, cmd.InOrStdin()) // it ends however the other program does
			}()
			return running.Serve(ctx)
		}),
	}
}
