package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/chart"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

// addCompletion adds the command that writes completion scripts, and tells the
// others what their arguments and flags take. Anything else completes as a file.
func (a *app) addCompletion(root *cobra.Command) {
	choices := map[string][]string{
		"format":    export.Formats(),
		"total-row": {string(ballpark.KeepTotal), string(ballpark.SkipTotal)},
		"log-level": {"debug", "info", "warn", "error"},
	}
	for _, kind := range chart.Kinds {
		choices["chart-type"] = append(choices["chart-type"], string(kind))
	}
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = a.completeArguments
		for flag, values := range choices {
			// It fails for a command without the flag.
			_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		}
	}
	_ = root.MarkPersistentFlagDirname("db")

	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Write the completion script for bash, zsh, fish or PowerShell"
	completion.Example = `  source <(ballpark completion bash)
  ballpark completion zsh > "${fpath[1]}/_ballpark"
  ballpark completion fish > ~/.config/fish/completions/ballpark.fish`
}

// completeArguments offers what the command's usage line has in the next place.
func (a *app) completeArguments(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	places := strings.Fields(cmd.Use)[1:]
	if len(places) == 0 || len(args) >= len(places) && !strings.Contains(cmd.Use, "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	switch strings.Trim(places[min(len(args), len(places)-1)], "[.]") {
	case "PATH":
		return nil, cobra.ShellCompDirectiveDefault
	case "TABLE":
		db, err := ballpark.Open(a.dir, a.options)
		if err != nil {
			break
		}
		tables, _ := db.Tables() // with none to offer, the command itself will say why
		for _, table := range tables {
			if strings.HasPrefix(table.Name, prefix) && !slices.Contains(args, table.Name) {
				names = append(names, table.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
