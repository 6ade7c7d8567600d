package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// setCache reads --cache into the options.
func (a *app) setCache() error {
	switch a.cacheSize {
	case "":
	case "0":
		a.options.CacheBytes = -1
	default:
		if err := size(&a.options.CacheBytes)(a.cacheSize); err != nil {
			return fmt.Errorf("invalid size %q for --cache or BALLPARK_CACHE: %w, or 0", a.cacheSize, err)
		}
	}
	return nil
}

func (a *app) cache() *cobra.Command {
	var empty bool
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "List the cached columns, or clear them",
		Long: `List what the column cache holds for each table, with sizes.

The shell and the server fill the cache between queries, and tune fills it for
one-shot commands. It only saves time, so it is always safe to clear.`,
		Example: "  ballpark cache\n  ballpark cache --clear",
		Args:    cobra.NoArgs,
		RunE: a.withDB(func(cmd *cobra.Command, db *ballpark.DB, _ []string) error {
			columns, err := db.Cached()
			if !empty {
				if err != nil {
					return err
				}
				return showCached(cmd, columns)
			}
			if err := db.ClearCache(); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Cleared %s.\n", render.Bytes(cachedBytes(columns)))
			return err
		}),
	}
	cmd.Flags().BoolVar(&empty, "clear", false, "empty the cache")
	return cmd
}

func cachedBytes(columns []ballpark.CachedColumn) (total int64) {
	for _, column := range columns {
		total += column.Bytes
	}
	return total
}

func showCached(cmd *cobra.Command, columns []ballpark.CachedColumn) error {
	if len(columns) == 0 {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "Nothing is cached.")
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "table\tcolumn\tfiles\tsize")
	for _, c := range columns {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", render.Printable(c.Table), render.Printable(c.Column), c.Files, render.Bytes(c.Bytes))
	}
	fmt.Fprintf(table, "total\t\t\t%s\n", render.Bytes(cachedBytes(columns)))
	return table.Flush()
}
