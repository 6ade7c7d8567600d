package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ballpark-sql/ballpark/internal/engine/scratch"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

var word = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// words splits a command's argument at the spaces outside quotes.
func words(argument string) []string {
	list := word.FindAllString(argument, -1)
	for i := range list {
		list[i] = plain(list[i])
	}
	return list
}

// plain takes the quotes off a word, or spells out the ~ that starts it.
func plain(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && strings.ContainsRune(`'"`, rune(word[0])) {
		return word[1:last]
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(word, "~/") {
		return filepath.Join(home, word[1:])
	}
	return word
}

func (s *shell) add(ctx context.Context, argument string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return s.Add(ctx, words(argument))
}

// include runs the statements of a file.
func (s *shell) include(ctx context.Context, path string) error {
	if path == "" {
		return errors.New(`name a file of statements, as in \i views.sql`)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	// Some editors save UTF-16, with a mark that says so.
	if failed := s.run(ctx, transform.NewReader(file, unicode.BOMOverride(transform.Nop))); failed > 0 {
		remark(fmt.Sprintf("%s stopped at its statement %d.", render.Printable(path), failed))
	}
	return nil
}

// edit opens a file in the user's editor, or else the last entry, and runs what is saved.
func (s *shell) edit(ctx context.Context, path string) error {
	if path != "" {
		if err := openEditor(path); err != nil {
			return err
		}
		return s.include(ctx, path)
	}
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	defer folder.Remove() //nolint:errcheck // the process removes it again as it ends
	path = filepath.Join(folder.Path, "entry.sql")
	if err := os.WriteFile(path, []byte(s.entry+"\n"), 0o600); err != nil {
		return err
	}
	if err := openEditor(path); err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if entry := strings.TrimSpace(string(text)); entry != "" {
		fmt.Println(render.PrintableLines(strings.NewReplacer("\t", "    ", "\r\n", "\n").Replace(entry)))
		_, err = s.editor.History.Current().Write(entry)
		s.enter(ctx, entry)
	}
	return err
}

func openEditor(path string) error {
	command := words(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), "vi"))
	path, err := filepath.Abs(path) // so that it is never taken for a flag
	if err != nil {
		return err
	}
	editor := exec.Command(command[0], append(command[1:], path)...)
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor failed, so nothing was run (%w); EDITOR names the one to use", err)
	}
	return nil
}
