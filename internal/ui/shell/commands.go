package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/chart"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

const help = `A query is exact unless it ends in a clause:
  ERROR WITHIN 2%   AT CONFIDENCE 99%
  WITHIN 200 MILLISECONDS
  PRESERVE ORDER RESOLUTION 1%
SET error = '2%'; applies to every later query.

\d [TABLE]  list the tables and views, or one's columns
\add TABLE PATH...  add files, as ballpark add does
\i FILE     run a file of statements
\e [FILE]   edit the last entry or a file, and run it
\verify     check estimates against exact, or stop
\more       page through the whole last answer, which is also the table _
\bars       draw it as bars
\save FILE  write it as .parquet .arrow .csv .json .md .svg .png .pdf
\q          leave, as Ctrl-D does

Tab completes, Up recalls, and Ctrl-R searches.
Ctrl-C stops a query and keeps the answer so far.
`

// isCommand also takes the bare words that a newcomer tries.
func isCommand(entry string) bool {
	name, argument := splitCommand(entry)
	return strings.HasPrefix(name, `\`) || argument == "" && (name == "help" || name == "quit" || name == "exit")
}

func splitCommand(entry string) (name, argument string) {
	name, argument, _ = strings.Cut(strings.TrimSuffix(strings.TrimSpace(entry), ";"), " ")
	return strings.ToLower(name), strings.TrimSpace(argument)
}

// command runs one command. Its error is io.EOF if that ends the shell.
func (s *shell) command(ctx context.Context, entry string) error {
	switch name, argument := splitCommand(entry); name {
	case `\q`, `\quit`, "quit", "exit":
		return io.EOF
	case `\help`, `\h`, `\?`, "help":
		fmt.Print(help, "\n")
	case `\d`, `\dt`:
		if argument == "" {
			s.run(ctx, strings.NewReader("SHOW TABLES"))
		} else {
			s.run(ctx, strings.NewReader("SELECT column_name AS name, column_type AS type FROM (DESCRIBE "+argument+")"))
		}
	case `\add`:
		return s.add(ctx, argument)
	case `\i`, `\include`:
		return s.include(ctx, plain(argument))
	case `\e`, `\edit`:
		return s.edit(ctx, plain(argument))
	case `\verify`:
		s.verify = !s.verify
		if s.verify {
			remark(`Each estimate will be checked against the exact query, until the next \verify.`)
		} else {
			remark("Estimates are no longer checked.")
		}
	case `\more`:
		return s.withLast(page)
	case `\bars`:
		width, _ := screenSize()
		return s.withLast(func(answer *ballpark.Answer) error { return chart.Terminal(os.Stdout, answer, width) })
	case `\save`:
		return s.withLast(func(answer *ballpark.Answer) error {
			err := s.Save(ctx, s.session, plain(argument), answer)
			if err == nil {
				remark("Saved " + render.Printable(argument))
			}
			return err
		})
	default:
		return fmt.Errorf(`there is no command %s; \help lists them`, name)
	}
	return nil
}

func (s *shell) withLast(use func(*ballpark.Answer) error) error {
	if s.last == nil {
		return errors.New("there is no answer yet; run a query first")
	}
	return use(s.last)
}

// page shows a whole answer in the user's pager, or prints it if there is none.
func page(answer *ballpark.Answer) error {
	words := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("PAGER")), "less -S"))
	pager := exec.Command(words[0], words[1:]...)
	if pager.Err != nil {
		return render.Table(os.Stdout, answer)
	}
	var text strings.Builder
	_ = render.Table(&text, answer) // a Builder cannot fail
	pager.Stdin, pager.Stdout, pager.Stderr = strings.NewReader(text.String()), os.Stdout, os.Stderr
	return pager.Run()
}
