package convert

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// fromCSV converts a delimited file. DuckDB reads it strictly and guesses
// nothing, because its guesses drop rows. What it refuses is read again record
// by record, which gives either a tidy copy or the line at fault.
func (j *job) fromCSV(ctx context.Context) error {
	l, err := j.findLayout(ctx)
	if err != nil {
		return err
	}
	if err := duck.CheckWidth(len(l.header.fields)); err != nil {
		return err
	}
	if l.spaced() && !j.Verbatim {
		j.note("removed the spaces around values, since the header has one after each delimiter")
	}
	if l.regular && j.source.encoding == nil && j.TotalRow != SkipTotal {
		quote, report := `"`, j.Report
		if j.NoQuotes {
			quote = ""
		}
		err := j.convert(ctx, j.csvSheet(l, j.source, l.delimiter, quote, !j.NoHeader))
		if refusal := new(duck.Error); !errors.As(err, &refusal) || refusal.Kind == "Out of Memory" {
			return err
		}
		j.Report = report
	}
	var totals int64
	tidy, err := j.plainCopy(func(w io.Writer) (err error) {
		totals, err = j.tidy(ctx, l, w)
		return err
	})
	if err != nil {
		return err
	}
	t := j.csvSheet(l, tidy, ",", `"`, true)
	t.emptied = totals
	if totals > 0 {
		j.note("skipped %s of totals", counted(totals, "row"))
	}
	return j.convert(ctx, t)
}

func (j *job) csvSheet(l layout, f file, delimiter, quote string, header bool) *sheet {
	t := &sheet{delimited: true, semicolons: l.delimiter == ";"}
	var declared []string
	for i, name := range l.header.fields {
		c := &column{name: norm.NFC.String(strings.TrimSpace(name)), sql: fmt.Sprintf("c%d", i), trimmed: l.spaced() && !j.Verbatim}
		t.columns = append(t.columns, c)
		declared = append(declared, c.sql+": 'VARCHAR'")
	}
	t.from = fmt.Sprintf("read_csv(%s, auto_detect = false, strict_mode = true, comment = '', "+
		"header = %t, delim = %s, quote = %s, escape = %[4]s, columns = {%s})",
		f.arguments(), header, duck.Text(delimiter), duck.Text(quote), strings.Join(declared, ", "))
	t.line = func(ctx context.Context, row int64) (line int, err error) {
		err = j.rows(ctx, l, func(r record) error {
			row--
			if row > 0 {
				return nil
			}
			line = r.line
			return io.EOF
		})
		return line, err
	}
	return t
}

// rows visits the records that are rows to DuckDB: all but the blank lines,
// which count only in a table of one column.
func (j *job) rows(ctx context.Context, l layout, visit func(record) error) error {
	return j.records(ctx, l.delimiter, l.firstLine, func(r record) error {
		if len(r.fields) == 1 && r.extent() == 0 && len(l.header.fields) > 1 {
			return nil
		}
		return visit(r)
	})
}

// tidy writes the rows as standard CSV, below a header of no meaning. A total
// that is skipped becomes an empty row, so the others keep their numbers.
//
// A row may leave out the delimiters at its end, as spreadsheets do, but only for columns that
// have no name or that a whole row also leaves empty. Any other short row may have lost a field.
func (j *job) tidy(ctx context.Context, l layout, w io.Writer) (totals int64, err error) {
	width, out := len(l.header.fields), csv.NewWriter(w)
	if err := out.Write(strings.Split(strings.Repeat("c", width), "")); err != nil {
		return 0, err
	}
	named := cmp.Or(l.header.extent(), width)
	required, shortest, filled := named, l.header, 0
	err = j.rows(ctx, l, func(r record) error {
		switch extent := r.extent(); {
		case extent == 0:
			return out.Write(make([]string, width))
		case j.TotalRow == SkipTotal && slices.Contains(totalWords, r.fields[0]):
			totals++
			return out.Write(make([]string, width))
		case extent > width || len(r.fields) < named && r.ending == "":
			return l.ragged(r)
		case len(r.fields) >= named:
			required = min(required, extent)
		default:
			filled++
			if len(r.fields) < len(shortest.fields) {
				shortest = r
			}
		}
		return out.Write(append(r.fields, make([]string, max(0, width-len(r.fields)))...)[:width])
	})
	// A lone cell is likelier to be a footnote than a row.
	if err == nil && filled > 0 && len(shortest.fields) < max(required, min(2, named-1)) {
		return 0, l.ragged(shortest)
	}
	if filled > 0 {
		j.note("%s ended early, as on line %d; the last columns are NULL there", counted(filled, "row"), shortest.line)
	}
	out.Flush()
	return totals, cmp.Or(err, out.Error())
}

// ragged is the error for a row with the wrong number of fields.
func (l layout) ragged(r record) error {
	return fmt.Errorf("line %d has %s where the table has %d: %s; "+
		"correct the line, or pass --delimiter or --header-line if the columns were misjudged",
		r.line, counted(len(r.fields), "field"), len(l.header.fields), excerpt(strings.Join(r.fields, l.delimiter)))
}
