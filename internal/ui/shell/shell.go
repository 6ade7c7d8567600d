// Package shell is Ballpark's interactive prompt, on the process's terminal.
//
// An entry is what one Enter hands over: a command, which starts with a backslash
// and takes one line, or statements, which go on until a semicolon. A frame is the
// picture of an answer so far, and each replaces the one before.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/reeflective/readline"
	"golang.org/x/term"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// Options fit a shell to its program.
type Options struct {
	// History is the file that keeps entries between runs. Blank keeps none.
	History string
	// Save writes an answer to a file, in the format that its name calls for.
	Save func(ctx context.Context, session *ballpark.Session, path string, answer *ballpark.Answer) error
	// Add does what the add command does with some arguments.
	Add func(ctx context.Context, args []string) error
}

type shell struct {
	Options
	db      *ballpark.DB
	session *ballpark.Session
	editor  *readline.Shell
	verify  bool
	entry   string           // the last that was statements
	last    *ballpark.Answer // that had columns
	kept    keptAnswer
}

// shownRows is how much of an answer is printed unasked.
const shownRows = 50

// Run reads entries until the user leaves or ctx ends. Meanwhile an interrupt
// stops only the running statement: it no longer reaches the program's own handlers.
func Run(ctx context.Context, db *ballpark.DB, options Options) error {
	input := int(os.Stdin.Fd())
	state, err := term.GetState(input)
	if err != nil {
		return err
	}
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // between statements, one does nothing

	s := &shell{Options: options, db: db, session: db.Session()}
	done := make(chan error, 1)
	go func() { done <- s.loop(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done(): // reading a key cannot be cancelled, so the loop is left behind
		fmt.Print(showCursor, plainPaste, "\r\n")
		return term.Restore(input, state)
	}
}

func (s *shell) loop(ctx context.Context) error {
	if err := s.greet(); err != nil {
		return err
	}
	s.editor = s.newEditor(ctx)
	for {
		s.editor.Line().Set() // or the prompt would make room for the entry before
		entry, err := s.editor.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case err == nil && isCommand(entry):
			err = s.command(ctx, entry)
		case err == nil:
			s.enter(ctx, entry)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		complain(err)
	}
}

func (s *shell) greet() error {
	tables, err := s.db.Tables()
	if err != nil {
		return err
	}
	if len(tables) == 0 {
		remark("There are no tables yet. Make one with \\add, or with `ballpark demo`.")
	} else {
		remark(render.Plural(len(tables), "table") + `; \d lists them.`)
	}
	remark(`End a statement with a semicolon. \help has the rest.`)
	return nil
}

// enter runs an entry of statements.
func (s *shell) enter(ctx context.Context, entry string) {
	if strings.TrimSpace(entry) != "" {
		s.entry = entry
	}
	s.run(ctx, strings.NewReader(entry))
}

// run runs statements until one fails or is interrupted, and then gives its number, from 1.
func (s *shell) run(ctx context.Context, script io.Reader) (failed int) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	number := 0
	for text, err := range ballpark.Statements(script) {
		number++
		var answer *ballpark.Answer
		if err == nil {
			answer, err = s.answer(ctx, text)
		}
		if answer != nil {
			s.print(answer)
		}
		if err != nil {
			if answer == nil || ctx.Err() == nil { // an interrupted answer has a note that says so
				complain(err)
			}
			return number
		}
	}
	return 0
}

// answer runs a statement, in which the last answer is a table.
func (s *shell) answer(ctx context.Context, text string) (*ballpark.Answer, error) {
	if s.last == nil || !s.readsLast(ctx, text) {
		return s.watch(ctx, text)
	}
	if err := s.keepLast(ctx); err != nil {
		return nil, err
	}
	answer, err := s.watch(ctx, text)
	if answer != nil && s.kept.Answer != nil && !s.kept.Exact {
		fromEstimates(answer)
	}
	return answer, err
}

func (s *shell) print(answer *ballpark.Answer) {
	if len(answer.Columns) > 0 {
		s.last = answer
	}
	width, _ := screenSize()
	lost, err := render.Fit(os.Stdout, answer, width, shownRows)
	complain(err)
	if lost != "" {
		remark("Not shown: " + lost + `. \more shows everything.`)
	}
	for _, line := range render.Remarks(answer) {
		remark(line)
	}
	if len(answer.Columns) > 0 {
		fmt.Println()
	}
}
