package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballpark-sql/ballpark"
)

func goneFlag(cmd *cobra.Command, into *ballpark.Gone) {
	const usage = "`keep|forget` the rows of text files that are gone; forget also drops a source that is missing"
	cmd.Flags().Func("gone", usage, func(value string) error {
		*into = ballpark.Gone(value)
		if *into != ballpark.KeepGone && *into != ballpark.ForgetGone {
			return errors.New("expected keep or forget")
		}
		return nil
	})
}

// askingOfGone runs a change. If that needs to know whether the rows of
// text files that are gone stay, it asks a user at a terminal, and runs again.
func askingOfGone(cmd *cobra.Command, gone ballpark.Gone, change func(ballpark.Gone) error) error {
	err := change(gone)
	question, undecided := errors.AsType[ballpark.Undecided](err)
	if !undecided || !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.ErrOrStderr()) {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s.\nKeep them for good, or forget them? [keep/forget] ", question.Problem())
	reply := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		reply <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return err
	case word := <-reply:
		for _, choice := range []ballpark.Gone{ballpark.KeepGone, ballpark.ForgetGone} {
			if word != "" && strings.HasPrefix(string(choice), word) {
				return change(choice)
			}
		}
		return err
	}
}
