package convert

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

const layoutRecords = 200

// A layout is where the table lies in a delimited file.
type layout struct {
	delimiter string
	header    record // of blank names if the file has none
	firstLine int    // of the rows
	regular   bool   // DuckDB can be trusted with the start of the file
}

func (j *job) findLayout(ctx context.Context) (layout, error) {
	delimiter, head, err := j.findDelimiter(ctx)
	if err != nil {
		return layout{}, err
	}
	at := slices.IndexFunc(head, func(r record) bool { return r.extent() > 0 })
	if at < 0 {
		return layout{}, ErrEmpty
	}
	if (delimiter == hiveDelimiter || hivePart().MatchString(filepath.Base(j.source.path))) && j.HeaderLine == 0 {
		j.NoHeader = true
		j.Nulls = append(slices.Clip(j.Nulls), `\N`)
	}
	j.NoQuotes = j.NoQuotes || delimiter == hiveDelimiter
	if j.NoHeader {
		return layout{
			delimiter, record{fields: make([]string, len(head[at].fields))}, head[at].line, oneEnding(head) && head[at].line == 1,
		}, nil
	}
	if j.HeaderLine == 0 {
		title := head[at]
		at += titleRecords(head[at:])
		if head[at].line > title.line {
			j.note("skipped %s above the header, starting with %s; --header-line chooses another header",
				counted(head[at].line-1, "title line"), excerpt(title.fields[0]))
		}
		if i := slices.IndexFunc(head[at].fields, dataLike().MatchString); i >= 0 {
			return layout{}, fmt.Errorf("line %d: %s looks like data, not the name of a column; "+
				"pass --header-line %[1]d if this line is the header, or --no-header if the file has none",
				head[at].line, excerpt(head[at].fields[i]))
		}
	}
	if at+1 == len(head) {
		return layout{delimiter: delimiter, header: head[at], firstLine: math.MaxInt}, nil
	}
	l := layout{delimiter, head[at], head[at+1].line, oneEnding(head) && head[at].line == 1}
	switch {
	case j.DataLine == 0:
		return l, j.checkFirstRows(l, head[at+1:])
	case j.DataLine < l.firstLine:
		return l, fmt.Errorf("--data-line %d is not below the header on line %d", j.DataLine, l.header.line)
	case j.DataLine > l.firstLine:
		l.firstLine, l.regular = j.DataLine, false
	}
	return l, nil
}

// findDelimiter picks the delimiter that splits the most of the first records
// into equally many fields, and returns those records.
func (j *job) findDelimiter(ctx context.Context) (delimiter string, head []record, err error) {
	usual := ","
	if j.source.extension == ".tsv" {
		usual = "\t"
	}
	candidates := []string{"\t", ";", ",", "|"} // commas in every line of a ; file are likelier than the reverse
	if start := j.source.start(ctx); j.Delimiter == "" && Plain(j.source.path) && hiveStart().Match(start) {
		candidates = []string{hiveDelimiter}
	}
	if j.Delimiter != "" {
		usual, candidates = j.Delimiter, []string{j.Delimiter}
	}
	best, from := -1, j.HeaderLine
	if j.NoHeader {
		from = j.DataLine
	}
	for _, candidate := range candidates {
		var records []record
		failure := j.records(ctx, candidate, from, func(r record) error {
			records = append(records, r)
			if len(records) >= layoutRecords && r.extent() > 0 || len(records) == 100*layoutRecords {
				return io.EOF
			}
			return nil
		})
		width, score := typical(records, func(r record) int { return len(r.fields) })
		if width < 2 {
			score = 0
		}
		if score > best || score == 0 && best == 0 && candidate == usual {
			best, delimiter, head, err = score, candidate, records, failure
		}
	}
	if delimiter != usual {
		j.note("split the lines at %q; --delimiter chooses another character", delimiter)
	}
	return delimiter, head, err
}

// typical gives the median size of the records that are not blank, and how many have it.
func typical(records []record, size func(record) int) (median, count int) {
	var sizes []int
	for _, r := range records {
		if r.extent() > 0 {
			sizes = append(sizes, size(r))
		}
	}
	if len(sizes) == 0 {
		return 0, 0
	}
	slices.Sort(sizes)
	median = sizes[len(sizes)/2]
	return median, len(slices.DeleteFunc(sizes, func(n int) bool { return n != median }))
}

// titleRecords counts the records above the header. They are narrower than the
// table, and each is a lone cell, starts with #, or has an empty row below it.
// Any other narrow record may be a header that lacks a name, so it is kept.
func titleRecords(head []record) (n int) {
	width, _ := typical(head, record.extent)
	for i, r := range head {
		extent := r.extent()
		if extent >= width {
			break
		}
		if extent == 0 || i == n && (extent == 1 || strings.HasPrefix(r.fields[0], "#")) {
			n = i + 1
		}
	}
	return n
}

// oneEnding reports whether the records end alike. DuckDB takes the first line
// break of a file for its ending even within quotes, and may then see no rows.
func oneEnding(head []record) bool {
	return !strings.ContainsAny(strings.Join(head[0].fields, ""), "\r\n") &&
		!slices.ContainsFunc(head, func(r record) bool { return r.ending != head[0].ending && r.ending != "" })
}

// spaced reports whether the header has a space after each delimiter.
func (l layout) spaced() bool {
	rest := l.header.fields[1:]
	return len(rest) > 0 && !slices.ContainsFunc(rest, func(name string) bool { return !strings.HasPrefix(name, " ") })
}
