package ballpark

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Statements splits a script at its semicolons, and yields each statement as
// soon as it has arrived. After an error it stops.
func Statements(script io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		scanner := bufio.NewScanner(script)
		scanner.Buffer(nil, 2*syntax.MaxStatementBytes)
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			statement, rest, found := syntax.Cut(string(data))
			if len(data) == 0 || !found && !atEOF {
				return 0, nil, nil
			}
			return len(data) - len(rest), data[:len(statement)], nil
		})
		for scanner.Scan() {
			if text := scanner.Text(); !syntax.Blank(text) && !yield(strings.TrimSpace(text), nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield("", public(syntax.ErrTooLong, CodeLimit))
		} else if err != nil {
			yield("", public(err, CodeFile))
		}
	}
}

// Unfinished reports whether a script ends in a statement that still lacks its
// semicolon, so that an editor should wait for more.
func Unfinished(script string) bool {
	for {
		statement, rest, found := syntax.Cut(script)
		if !found {
			return !syntax.Blank(statement)
		}
		script = rest
	}
}
