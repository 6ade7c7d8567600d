package convert

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	maxRowBytes = 2_000_000 // the limit of DuckDB's reader
	quoteAdvice = `write a quote inside quotes as "", or pass --no-quotes if quotes are ordinary text in this file`
)

// A record is one row of a delimited file. DuckDB reads the data; records serve
// to find the header, to tidy what DuckDB refuses, and to give true line
// numbers, since DuckDB's leave out the line breaks within quotes.
type record struct {
	line   int
	fields []string
	ending string // "\n", "\r\n", "\r", or "" at the end of the file
}

// extent counts the fields up to the last that is not blank.
func (r record) extent() int {
	n := len(r.fields)
	for n > 0 && strings.TrimSpace(r.fields[n-1]) == "" {
		n--
	}
	return n
}

// records visits the records from a line on, until visit returns an error.
// Returning io.EOF stops without one.
func (j *job) records(ctx context.Context, delimiter string, from int, visit func(record) error) error {
	return j.source.read(ctx, func(text *bufio.Reader, _ bool) (err error) {
		quotes := !j.NoQuotes && delimiter != hiveDelimiter
		s := &scanner{lines: bufio.NewScanner(text), delimiter: delimiter, quotes: quotes}
		s.lines.Buffer(nil, maxRowBytes)
		s.lines.Split(splitLines)
		for err == nil && s.line+1 < from {
			err = s.nextLine()
		}
		for err == nil {
			var r record
			if r, err = s.nextRecord(); err == nil {
				err = visit(r)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}

// splitLines splits after LF, CRLF or CR, and keeps the ending.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n") + 1
	switch {
	case len(data) == 0, !atEOF && (end == 0 || end == len(data)):
		return 0, nil, nil
	case end == 0:
		end = len(data)
	case bytes.HasPrefix(data[end-1:], []byte("\r\n")):
		end++
	}
	return end, data[:end], nil
}

// A scanner splits text as DuckDB does. encoding/csv would not: it either
// refuses the quote in 5" disk or accepts one that is never closed.
type scanner struct {
	lines     *bufio.Scanner
	delimiter string
	quotes    bool
	line      int
	rest      string // of the line
}

func (s *scanner) nextLine() error {
	s.line++
	more := s.lines.Scan()
	s.rest = s.lines.Text()
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d bytes", s.line, maxRowBytes)
	case err != nil:
		return fmt.Errorf("cannot read the file to its end: %w", err)
	case !more:
		return io.EOF
	case !utf8.ValidString(s.rest), s.line == 1 && strings.Contains(s.rest, "\x00"):
		return fmt.Errorf("line %d: %s", s.line, notUTF8)
	}
	return nil
}

func (s *scanner) nextRecord() (record, error) {
	err := s.nextLine()
	r := record{line: s.line}
	for more := true; more && err == nil; s.rest, more = strings.CutPrefix(s.rest, s.delimiter) {
		var field string
		field, err = s.nextField()
		r.fields = append(r.fields, field)
	}
	r.ending = s.rest
	if err == nil && strings.Trim(r.ending, "\r\n") != "" {
		err = fmt.Errorf("line %d: %s follows a closing quote; %s", r.line, excerpt(strings.TrimSpace(s.rest)), quoteAdvice)
	}
	return r, err
}

func (s *scanner) nextField() (string, error) {
	padding := strings.Trim(" ", s.delimiter) // a space beside quotes is no part of the value
	if inside, quoted := strings.CutPrefix(strings.TrimPrefix(s.rest, padding), `"`); quoted && s.quotes {
		s.rest = inside
		field, err := s.untilQuote()
		s.rest = strings.TrimLeft(s.rest, padding)
		return field, err
	}
	field, _, _ := strings.Cut(strings.TrimRight(s.rest, "\r\n"), s.delimiter)
	s.rest = s.rest[len(field):]
	return field, nil
}

func (s *scanner) untilQuote() (string, error) {
	var field strings.Builder
	for opened := s.line; ; {
		text, rest, found := strings.Cut(s.rest, `"`)
		field.WriteString(text)
		if !found {
			if err := s.nextLine(); errors.Is(err, io.EOF) || field.Len() > maxRowBytes {
				return "", fmt.Errorf("line %d: a quote is never closed; %s", opened, quoteAdvice)
			} else if err != nil {
				return "", err
			}
			continue
		}
		var doubled bool
		s.rest, doubled = strings.CutPrefix(rest, `"`)
		if !doubled {
			return field.String(), nil
		}
		field.WriteByte('"')
	}
}
