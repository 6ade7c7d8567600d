package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
)

func (a *app) check() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "check [TABLE...]",
		Short: "Verify the store, and repair it",
		Long: `Verify the checksums of the manifest, and of the samples and converted files of
the tables named, or of all. It fails if anything is damaged, missing or left
over, unless --repair mends it. A repair never deletes converted data.`,
		Example: "  ballpark check\n  ballpark check trips --repair",
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, args []string) error {
			var orphans []string
			err := examine(cmd, "the store", repair, func(options ballpark.CheckOptions) (problems []string, err error) {
				problems, orphans, err = db.CheckStore(cmd.Context(), options)
				return problems, err
			})
			if len(orphans) > 0 {
				const note = "%d converted file(s) belong to no table, such as %s; they are kept, so add them to a table or delete them"
				showNotes(cmd, []string{fmt.Sprintf(note, len(orphans), orphans[0])})
			}
			return errors.Join(err, eachTable(cmd, db, args, func(name string) error {
				return examine(cmd, name, repair, func(options ballpark.CheckOptions) ([]string, error) {
					return db.Check(cmd.Context(), name, options)
				})
			}))
		}),
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "make again what is damaged, and remove leftovers")
	return cmd
}

// examine runs one check, and shows what it finds.
func examine(cmd *cobra.Command, subject string, repair bool, check func(ballpark.CheckOptions) ([]string, error)) error {
	bar := newProgress(cmd.ErrOrStderr())
	problems, err := check(ballpark.CheckOptions{Repair: repair, Progress: bar.show})
	bar.finish()
	for _, problem := range problems {
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", subject, problem)
	}
	switch {
	case err != nil:
		return err
	case problems == nil:
		fmt.Fprintf(cmd.OutOrStdout(), "%s: sound\n", subject)
	case repair:
		fmt.Fprintf(cmd.OutOrStdout(), "%s: repaired\n", subject)
	default:
		return fmt.Errorf("%s has %d problem(s); run `ballpark check --repair`", subject, len(problems))
	}
	return nil
}
