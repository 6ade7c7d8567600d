package convert

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func open(t *testing.T) *duck.Engine {
	t.Helper()
	e := duck.Open(duck.Config{})
	t.Cleanup(e.Close)
	if err := e.Exec(t.Context(), "SET GLOBAL TimeZone = 'UTC'"); err != nil {
		t.Fatal(err)
	}
	return e
}

// An example is a file and what becomes of it.
type example struct {
	name, file, text string // file defaults to t.csv
	opts             Options
	query            string   // selects from t; everything by default
	want             string   // the columns, then a line a row
	notes            []string // a part of each note
	fails            []string // parts of the error
}

func check(t *testing.T, examples []example) {
	t.Helper()
	e := open(t)
	for _, x := range examples {
		t.Run(x.name, func(t *testing.T) {
			if x.file == "" {
				x.file = "t.csv"
			}
			source, out := filepath.Join(t.TempDir(), x.file), t.TempDir()
			if err := errors.Join(os.MkdirAll(filepath.Dir(source), 0o755), os.WriteFile(source, []byte(x.text), 0o444)); err != nil {
				t.Fatal(err)
			}
			target := filepath.Join(out, "it's [1].parquet")
			report, err := ToParquet(t.Context(), e, source, target, x.opts, nil)
			left, _ := os.ReadDir(out)
			if x.fails != nil {
				for _, part := range append(x.fails, source) {
					if err == nil || !strings.Contains(err.Error(), part) {
						t.Errorf("error %v lacks %q", err, part)
					}
				}
				if len(left) != 0 {
					t.Errorf("left %v", left)
				}
				return
			}
			if err != nil || len(left) != 1 {
				t.Fatalf("%v; left %v", err, left)
			}
			if got := show(t, e, target, x.query); got != x.want {
				t.Errorf("got\n%s\nwant\n%s", got, x.want)
			}
			if !slices.EqualFunc(report.Notes, x.notes, strings.Contains) {
				t.Errorf("notes %q, want %q", report.Notes, x.notes)
			}
		})
	}
}

func show(t *testing.T, e *duck.Engine, path, query string) string {
	t.Helper()
	query = "FROM (WITH t AS (FROM read_parquet(" + duck.Paths(path) + ")) " + query + " FROM t)"
	columns, err := e.Describe(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := e.Rows(t.Context(), "SELECT coalesce(COLUMNS(*)::VARCHAR, '∅') "+query)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Trim(fmt.Sprint(columns), "[]")
	for _, row := range rows {
		text += "\n" + fmt.Sprintf(strings.Repeat("|%s", len(row))[1:], row...)
	}
	return text
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func zstdPacked(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func utf16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, r := range text {
		encoded = append(encoded, byte(r), byte(r>>8))
	}
	return string(encoded)
}

type words = []string

func typed(column, typ string) Options { return Options{Types: map[string]string{column: typ}} }

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	slow.Test(t)
	const clean = "name,price,day\nZoë,1234.5,2024-01-02\n\"#1, Ann\",0.25,2024-02-13\n"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	const lines = `{"name":"Zoë","price":1234.5,"day":"2024-01-02"}` + "\n" + `{"name":"#1, Ann","price":0.25,"day":"2024-02-13"}` + "\n"
	examples := []example{
		{name: "clean", text: clean},
		{name: "byte-order mark", text: byteOrderMark + clean},
		{name: "CRLF", text: with("\n", "\r\n")},
		{name: "CR", text: with("\n", "\r")},
		{name: "mixed endings", text: with("02\n", "02\r\n")},
		{name: "no final ending", text: strings.TrimSpace(clean)},
		{name: "blank lines", text: "\n" + with("02\n", "02\n\n  \n") + "\n"},
		{name: "empty rows", text: clean + ",,\n, ,\n", notes: words{"skipped 2 empty rows"}},
		{name: "title", text: "Sales\n\n" + clean, notes: words{`2 title lines above the header, starting with "Sales"`}},
		{name: "padded title", text: "Sales,,\nExported,today,\n,,\n" + clean, notes: words{"3 title lines"}},
		{name: "comments", text: "# by me, today\n" + clean, notes: words{"1 title line"}},
		{name: "header line", text: "\"Sales\" a,b,c\n" + clean, opts: Options{HeaderLine: 2}},
		{name: "trailing delimiter", text: with("\n", ",\n"), notes: words{"left out column 4"}},
		{name: "trailing delimiter in rows", text: with("02\n", "02,\n")},
		{name: "spaces after delimiters", text: with(", ", ", ", ",", ", "), notes: words{"removed the spaces"}},
		{name: "spaces around numbers", text: with("0.25", " 0.25 ", "day", "day ")},
		{name: "spaces around text", text: with("Zoë", " Zoë\u00a0"), notes: words{`"name" had spaces`}},
		{name: "separate accent", text: with("ë", "e\u0308"), notes: words{"accents"}},
		{name: "units, told", text: with("day\n", "day\n,EUR,\n"), opts: Options{DataLine: 3}},
		{name: "headings, told", text: "Who,What,\n" + clean, opts: Options{HeaderLine: 2}},
		{name: "total, told", text: clean + "Total,1234.75,all\n", opts: Options{TotalRow: SkipTotal}, notes: words{"1 row of totals"}},
		{name: "serial dates, told", text: with("2024-01-02", "45293", "2024-02-13", "45335"), opts: typed("day", "DATE"), notes: words{"serial"}},
		{name: "tabs", file: "t.tsv", text: with(", ", ", ", ",", "\t")},
		{name: "given delimiter", text: with(", ", ", ", ",", "§"), opts: Options{Delimiter: "§"}},
		{name: "semicolons and decimal commas", text: with(", ", ", ", ",", ";", "1234.5", "1.234,5", ".", ","), notes: words{`";"`, "decimal comma"}},
		{name: "thousands", text: with("1234.5", `"1,234.5"`), notes: words{"thousands"}},
		{name: "day first", text: with("2024-01-02", "02.01.2024", "2024-02-13", "13.02.2024"), notes: words{"%d.%m.%Y"}},
		{name: "month first", text: with("2024-01-02", "1/2/2024", "2024-02-13", "2/13/2024"), notes: words{"%m/%d/%Y"}},
		{name: "month names", text: with("2024-01-02", "2 Jan 2024", "2024-02-13", "13 FEB 2024"), notes: words{"%d %b %Y"}},
		{name: "given date format", text: with("-", ""), opts: Options{DateFormat: "%Y%m%d"}, notes: words{"%Y%m%d"}},
		{name: "gzip", file: "T.CSV.GZ", text: gzipped(clean)},
		{name: "gzip without its extension", text: gzipped(clean)},
		{name: "txt", file: "t.txt", text: clean},
		{name: "JSON without its extension", file: "t", text: zstdPacked(lines)},
		{name: "zstd", file: "t.csv.zst", text: zstdPacked(clean)},
		{name: "odd path", file: `year=2024/it's "a" [1]*.csv`, text: clean},
		{name: "Windows-1252", file: "t.csv.gz", text: gzipped(with("ë", "\xeb")), opts: Options{Encoding: "windows-1252"}},
		{name: "UTF-16", text: utf16(clean), opts: Options{Encoding: "utf-16"}},
		{name: "JSON Lines", file: "year=2024/t.JSONL", text: lines},
		{name: "JSON with a mark", file: "t.ndjson.gz", text: gzipped(byteOrderMark + lines)},
		{name: "JSON in UTF-16", file: "t.jsonl.zst", text: zstdPacked(utf16(lines)), opts: Options{Encoding: "utf-16"}},
		{name: "JSON array", file: "t.json", text: "[" + strings.Replace(lines, "\n", ",", 1) + "]"},
	}
	for i := range examples {
		examples[i].want = "{name VARCHAR} {price DOUBLE} {day DATE}\nZoë|1234.5|2024-01-02\n#1, Ann|0.25|2024-02-13"
	}
	check(t, examples)
}

func TestLayout(t *testing.T) {
	slow.Test(t)
	check(t, []example{
		{name: "row starting with #", text: "a,b\n#x,1\ny,2\n", want: "{a VARCHAR} {b BIGINT}\n#x|1\ny|2"},
		{name: "break in a name", text: "\"a\nb\",c\r\n1,2\r\n", want: "{a\nb BIGINT} {c BIGINT}\n1|2"},
		{name: "odd names", text: "\"it's \"\"x\"\"\",a,A,a_2,\n1,2,3,4,5\n", want: "{it's \"x\" BIGINT} {a BIGINT} {A_3 BIGINT} {a_2 BIGINT} {column5 BIGINT}\n1|2|3|4|5", notes: words{"repeats", "no name"}},
		{name: "one column", text: "a\n1\n\n2\n", want: "{a BIGINT}\n1\n2", notes: words{"1 empty row"}},
		{name: "inches", text: "a,b\n5\" disk,1\n", want: "{a VARCHAR} {b BIGINT}\n5\" disk|1"},
		{name: "total", text: "a,b\nx,1\nTotal,1\n", fails: words{`line 3: "Total"`, "--total-row skip"}},
		{name: "total, kept", text: "a,b\nx,1\nTotal,1\n", opts: Options{TotalRow: KeepTotal}, want: "{a VARCHAR} {b BIGINT}\nx|1\nTotal|1"},
		{name: "Total as a category", text: "a,b\nTotal,1\nTotal,2\n", want: "{a VARCHAR} {b BIGINT}\nTotal|1\nTotal|2"},
		{name: "units", text: "a,b\n,m2\nx,1\n", fails: words{`line 2: ",m2" looks like units`, "--data-line 3 to skip"}},
		{name: "dashes for units", text: "a,b\n,-\nx,1\n", fails: words{"line 2", "units"}},
		{name: "headings", text: "Who,What\na,b\nx,1\n", fails: words{"second row of the header", "--header-line 2"}},
		{name: "headings over text", text: "Who,,Where\na,b,c\nx,y,z\n", fails: words{"--header-line 2"}},
		{name: "headings and units", text: "Who,What\na,b\n,kg\nx,1\n", fails: words{"--header-line 2", "--data-line 4"}},
		{name: "units below a given header", text: "Who,What\na,b\n,kg\nx,1\n", opts: Options{HeaderLine: 2}, fails: words{"line 3", "--data-line 4"}},
		{name: "first row is data, told", text: "a,b\nx,few\ny,1\n", opts: Options{DataLine: 2}, want: "{a VARCHAR} {b VARCHAR}\nx|few\ny|1", notes: words{`"few"`}},
		{name: "first row lacks numbers", text: "a,b,c\nx,NA,?\ny,1,2\n", opts: Options{Nulls: words{"?"}}, want: "{a VARCHAR} {b BIGINT} {c BIGINT}\nx|∅|∅\ny|1|2", notes: words{"NA"}},
		{name: "word beside a number", text: "a,b\n1,few\n2,3\n", want: "{a BIGINT} {b VARCHAR}\n1|few\n2|3", notes: words{`"few"`}},
		{name: "row names", text: ",a\nx,y\nu,v\n", want: "{column1 VARCHAR} {a VARCHAR}\nx|y\nu|v", notes: words{"no name"}},
		{name: "title and no header", text: "Sales\n1,x\n", opts: Options{NoHeader: true, DataLine: 2}, want: "{column1 BIGINT} {column2 VARCHAR}\n1|x"},
		{name: "data above the header", text: "a\n1\n", opts: Options{DataLine: 1}, fails: words{"not below the header"}},
		{name: "too wide", text: strings.Repeat("a,", duck.MaxColumns) + "a\n" + strings.Repeat("1,", duck.MaxColumns) + "1\n", fails: words{"columns", "limit"}},
		{name: "no header", text: "1,x\n2,y\n", fails: words{"line 1", `"1"`, "--no-header"}},
		{name: "no header, told", text: "1,x\n2,y\n", opts: Options{NoHeader: true}, want: "{column1 BIGINT} {column2 VARCHAR}\n1|x\n2|y"},
		{name: "years as names", text: "a,2024\nx,1\n", opts: Options{HeaderLine: 1}, want: "{a VARCHAR} {2024 BIGINT}\nx|1"},
		{name: "long row", text: "a,b\n\"x\ny\",1\n\nz,2,3\n", fails: words{"line 5 has 3 fields", `"z,2,3"`}},
		{name: "short row", text: "a,b\n1,2\n3\n4,5\n", fails: words{"line 3 has 1 field"}},
		{name: "short header", text: "a,b\nx,y,z\nu,v,w\n", fails: words{"line 2 has 3 fields", "--header-line"}},
		{name: "open quote", text: "a,b\n1,\"x\n2,y\n", fails: words{"line 2", "never closed", "--no-quotes"}},
		{name: "text after a quote", file: "t.tsv", text: "a\tb\n1\t\"x\" y\n", fails: words{"line 2", "--no-quotes"}},
		{name: "no quotes", file: "t.tsv", text: "a\tb\n1\t\"x\" y\n", opts: Options{NoQuotes: true}, want: "{a BIGINT} {b VARCHAR}\n1|\"x\" y"},
		{name: "not UTF-8", text: "a\nx\n\xe9\n", fails: words{"line 3", "--encoding"}},
		{name: "UTF-16", text: utf16("a,b\n1,2\n"), fails: words{"line 1", "--encoding"}},
		{name: "cut short", file: "t.csv.gz", text: gzipped("a,b\n1,2\n3,4\n")[:25], fails: words{"unexpected EOF"}},
		{name: "empty", fails: words{"no rows"}},
		{name: "header alone", text: "a,b\n", want: "{a VARCHAR} {b VARCHAR}"},
		{name: "header alone, told", text: "Sales\n\na,b", opts: Options{HeaderLine: 3, Types: map[string]string{"b": "DATE"}}, want: "{a VARCHAR} {b DATE}"},
		{name: "uneven trailing commas", text: "a,b,,\n1,2\n3,4,\n5,6,,,,\n", want: "{a BIGINT} {b BIGINT}\n1|2\n3|4\n5|6", notes: words{"column 3", "column 4"}},
		{name: "trailing commas left out", text: "a,b,c\n1,2,\n3,4\n5,6,7\n", want: "{a BIGINT} {b BIGINT} {c BIGINT}\n1|2|∅\n3|4|∅\n5|6|7", notes: words{"1 row ended early, as on line 3"}},
		{name: "more left out than is ever empty", text: "a,b,c,d\n1,2,3,\n3,4\n5,6,7,8\n", fails: words{"line 3 has 2 fields"}},
		{name: "footnote", text: "a,b,c\n1,,\n5,6,7\nSource: us\n", fails: words{"line 4 has 1 field"}},
		{name: "last row cut short", text: "a,b,c\n1,2,\n5,6,7\n8,9", fails: words{"line 4 has 2 fields"}},
		{name: "Hive's text", file: "000000_0", text: "\"x\x01a,b\n\\N\x01c,d\n", want: "{column1 VARCHAR} {column2 VARCHAR}\n\"x|a,b\n∅|c,d", notes: words{"split"}},
		{name: "Hive's text with commas", file: "000001_0.gz", text: gzipped("x,y\nu,v\n"), want: "{column1 VARCHAR} {column2 VARCHAR}\nx|y\nu|v"},
		{name: "header and empty rows", text: "a,b\n,\n\n", want: "{a VARCHAR} {b VARCHAR}", notes: words{"1 empty row"}},
	})
}

// one is a file whose only column, x, has the given values.
func one(values ...string) string { return "x\n\"" + strings.Join(values, "\"\n\"") + "\"\n" }

func TestValues(t *testing.T) {
	slow.Test(t)
	check(t, []example{
		{name: "NA among numbers", text: one("1", "NA", "NaN"), want: "{x BIGINT}\n1\n∅\n∅", notes: words{`NA and NaN as NULL in column "x"`}},
		{name: "NA among text", text: one("US", "NA", " DE"), opts: Options{Verbatim: true}, want: "{x VARCHAR}\nUS\nNA\n DE"},
		{name: "given null", text: one("1", "?", "-999"), opts: Options{Nulls: words{"?", "-999"}}, want: "{x BIGINT}\n1\n∅\n∅"},
		{name: "leading zeros", text: one("10001", "00501"), want: "{x VARCHAR}\n10001\n00501", notes: words{"leading zeros"}},
		{name: "telephone", text: one("+4412345678"), want: "{x VARCHAR}\n+4412345678", notes: words{"plus signs"}},
		{name: "wide", text: one("1", "9223372036854775809"), want: "{x DECIMAL(38,0)}\n1\n9223372036854775809", notes: words{"too wide"}},
		{name: "wider", text: one(strings.Repeat("9", 39)), want: "{x VARCHAR}\n" + strings.Repeat("9", 39), notes: words{"very long"}},
		{name: "wide among fractions", text: one("0.5", "1.5", "9007199254740993"), want: "{x VARCHAR}\n0.5\n1.5\n9007199254740993", notes: words{"line 4"}},
		{name: "exponents", text: one("1e3", "-inf", ".5"), want: "{x DOUBLE}\n1000.0\n-inf\n0.5"},
		{name: "minus sign", text: one("−1.5", "2"), want: "{x DOUBLE}\n-1.5\n2.0"},
		{name: "rare ideograph", text: one("\ufa19 "), want: "{x VARCHAR}\n\ufa19", notes: words{"spaces"}},
		{name: "serial dates", text: "day,n\n45293,45293\n", want: "{day BIGINT} {n BIGINT}\n45293|45293", notes: words{`--type "day=DATE"`}},
		{name: "serial times, told", text: one("45293.4375"), opts: typed("x", "TIMESTAMP"), want: "{x TIMESTAMP}\n2024-01-02 10:30:00", notes: words{"serial"}},
		{name: "accounts", text: one("(1.5)", "2-"), want: "{x VARCHAR}\n(1.5)\n2-", notes: words{"as negative"}},
		{name: "accounts, told", text: one("(1,200.5)", "2-", "-3", "4"), opts: typed("x", "DOUBLE"), want: "{x DOUBLE}\n-1200.5\n-2.0\n-3.0\n4.0", notes: words{"thousands"}},
		{name: "accounts in doubt", text: one("(1,200)"), opts: typed("x", "DOUBLE"), fails: words{"--decimal-separator"}},
		{name: "booleans", text: one("TRUE", "false"), want: "{x BOOLEAN}\ntrue\nfalse"},
		{name: "currency", text: one("$5", "$1,200.50"), want: "{x VARCHAR}\n$5\n$1,200.50", notes: words{"currency"}},
		{name: "codes that differ in a zero", text: one("1.1", "1.10", "2"), want: "{x VARCHAR}\n1.1\n1.10\n2", notes: words{"1.1 and 1.10"}},
		{name: "such codes, told", text: one("1.1", "1.10"), opts: typed("x", "DOUBLE"), want: "{x DOUBLE}\n1.1\n1.1"},
		{name: "uneven prices", text: one("1.5", "2.50", "3.0", "3.00"), want: "{x DOUBLE}\n1.5\n2.5\n3.0\n3.0"},
		{name: "uneven amounts", text: one("1.5", "1.50", "-3"), want: "{x DOUBLE}\n1.5\n1.5\n-3.0"},
		{name: "codes like exponents", text: one("1201", "12E3"), want: "{x VARCHAR}\n1201\n12E3", notes: words{"codes"}},
		{name: "R's exponents", text: one("1201", "1e+05"), want: "{x DOUBLE}\n1201.0\n100000.0"},
		{name: "nanoseconds with an offset", text: one("2024-01-02T10:00:00.000000001+02:00"), want: "{x TIMESTAMPTZ_NS}\n2024-01-02 08:00:00.000000001+00"},
		{name: "versions", text: one("1.2.10", "1.13.10"), want: "{x VARCHAR}\n1.2.10\n1.13.10"},

		{name: "1.234", text: one("1.234"), want: "{x DOUBLE}\n1.234"},
		{name: "1,234", text: one("5", "1,234"), fails: words{`line 3: "1,234" in column "x"`, "--decimal-separator"}},
		{name: "1,234 with points", text: one("1,234"), opts: Options{DecimalSeparator: "."}, want: "{x BIGINT}\n1234", notes: words{"thousands"}},
		{name: "1,234 with commas", text: one("1,234"), opts: Options{DecimalSeparator: ","}, want: "{x DOUBLE}\n1.234", notes: words{"decimal comma"}},
		{name: "1.234 among semicolons", text: "a;b\n1.234;5\n", fails: words{"line 2", "--decimal-separator"}},
		{name: "1.234 beside 0,5", text: "a;b\n1.234;0,5\n", want: "{a BIGINT} {b DOUBLE}\n1234|0.5", notes: words{";", `"a"`, `"b"`}},

		{name: "day or month", text: one("01/02/2024"), fails: words{`line 2: "01/02/2024"`, "--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y', or keep"}},
		{name: "two-digit year", text: one("01/31/24"), fails: words{"--date-format '%m/%d/%y'"}},
		{name: "told the order", text: one("01/02/2024 1:05 PM"), opts: Options{DateFormat: "%d/%m/%Y"}, want: "{x TIMESTAMP}\n2024-02-01 13:05:00", notes: words{"%d/%m/%Y"}},
		{name: "told the wrong order", text: one("01/13/2024"), opts: Options{DateFormat: "%d/%m/%Y"}, fails: words{"does not match --date-format"}},
		{name: "told the wrong year", text: one("01/02/24"), opts: Options{DateFormat: "%d/%m/%Y"}, fails: words{"does not match --date-format"}},
		{name: "told a zone", text: one("1.2.2024 10h +0200"), opts: Options{DateFormat: "%d.%m.%Y %Hh %z"}, want: "{x TIMESTAMP WITH TIME ZONE}\n2024-02-01 08:00:00+00", notes: words{"%z"}},
		{name: "both orders", text: one("13/01/2024", "01/13/2024"), want: "{x VARCHAR}\n13/01/2024\n01/13/2024", notes: words{"line 3"}},
		{name: "no such day", text: one("2024-02-01", "2024-02-30"), want: "{x VARCHAR}\n2024-02-01\n2024-02-30", notes: words{"line 3"}},
		{name: "offsets", text: one("2024-01-02T10:00:00Z", "2024-01-02 10:00:00 -0500"), want: "{x TIMESTAMP WITH TIME ZONE}\n2024-01-02 10:00:00+00\n2024-01-02 15:00:00+00"},
		{name: "nanoseconds", text: one("2024-01-02 10:00:00.123456789"), want: "{x TIMESTAMP_NS}\n2024-01-02 10:00:00.123456789"},
		{name: "times", text: one("10:00:05"), want: "{x TIME}\n10:00:05"},
	})
}

func TestOptions(t *testing.T) {
	check(t, []example{
		{name: "text", text: one("01/02/2024", "NA"), opts: typed("X", "text"), want: "{x VARCHAR}\n01/02/2024\nNA"},
		{name: "integer", text: one("007", "12.0", "NA"), opts: typed("x", "int"), want: "{x INTEGER}\n7\n12\n∅", notes: words{"NA"}},
		{name: "integer among semicolons", text: "x;y\n7;a\n", opts: typed("x", "int"), want: "{x INTEGER} {y VARCHAR}\n7|a", notes: words{";"}},
		{name: "decimal", text: one("1,5"), opts: typed("x", "DECIMAL(9, 2)"), want: "{x DECIMAL(9,2)}\n1.50", notes: words{"decimal comma"}},
		{name: "boolean", text: one("yes", "0"), opts: typed("x", "boolean"), want: "{x BOOLEAN}\ntrue\nfalse"},
		{name: "no values", text: "a,x\n1,\n", opts: typed("x", "date"), want: "{a BIGINT} {x DATE}\n1|∅"},
		{name: "would round", text: one("1", "1.7"), opts: typed("x", "BIGINT"), fails: words{`line 3: "1.7"`, "--type BIGINT"}},
		{name: "would overflow", text: one("300"), opts: typed("x", "TINYINT"), fails: words{`line 2: "300"`}},
		{name: "would drop the time", text: one("2024-01-02 10:00"), opts: typed("x", "DATE"), fails: words{"line 2", "--type DATE"}},
		{name: "date still in doubt", text: one("01/02/2024"), opts: typed("x", "DATE"), fails: words{"--date-format"}},
		{name: "unknown column", text: one("1"), opts: typed("y", "INT"), fails: words{`"y"`, `["x"]`}},
		{name: "unknown type", text: one("1"), opts: typed("x", "NUMBR"), fails: words{`"NUMBR" is not a type`}},
		{name: "more than a type", text: one("1"), opts: typed("x", "INT, 2"), fails: words{"is not a type"}},
		{name: "unknown encoding", text: one("1"), opts: Options{Encoding: "elvish"}, fails: words{"--encoding"}},
		{name: "bad format", text: one("1"), opts: Options{DateFormat: "%Q"}, fails: words{"--date-format"}},
		{name: "format without %", text: one("1"), opts: Options{DateFormat: "DD/MM/YYYY"}, fails: words{"%d/%m/%Y"}},
		{name: "bad delimiter", text: one("1"), opts: Options{Delimiter: "semicolon"}, fails: words{"--delimiter"}},
	})
}

// The last row lies beyond all that is sampled, here or by DuckDB.
func TestLateRows(t *testing.T) {
	slow.Test(t)
	late := func(usual, last string) string {
		return "a,x\n" + strings.Repeat("k,"+usual+"\n", 30000) + "k," + last + "\n"
	}
	examples := []example{
		{name: "fraction", text: late("1", "1.7"), want: "DOUBLE}\n30001|1.0|1.7"},
		{name: "word", text: late("1", "x"), want: "VARCHAR}\n30001|1|x", notes: words{`line 30002: "x" in column "x" is not a BIGINT`}},
		{name: "code with a zero", text: late("1.1", "1.10"), want: "VARCHAR}\n30001|1.1|1.10", notes: words{"codes"}},
		{name: "code like an exponent", text: late("1", "12E3"), want: "VARCHAR}\n30001|1|12E3", notes: words{"codes"}},
		{name: "leading zero", text: late("1", "01"), want: "VARCHAR}\n30001|1|01", notes: words{"leading zeros"}},
		{name: "NaN", text: late("1.5", "NaN"), want: "DOUBLE}\n30001|1.5|∅", notes: words{"NaN"}},
		{name: "padding", text: late("1", " 2 "), want: "BIGINT}\n30001|1|2"},
		{name: "padded text", text: late("x", " y"), want: "VARCHAR}\n30001|x|y", notes: words{"spaces"}},
		{name: "padded code", text: late("01", "02 "), want: "VARCHAR}\n30001|01|02", notes: words{"leading zeros", "spaces"}},
		{name: "after a million rows", text: "x\n" + strings.Repeat("1\n", 1_100_000) + "1.7\n", query: "SELECT count(*) AS n, min(x) AS first, max(x) AS last", want: "DOUBLE}\n1100001|1.0|1.7"},
		{name: "first value", text: late("", "2"), want: "BIGINT}\n30001|∅|2"},
		{name: "time", text: late("2024-01-02", "2024-01-02 10:00"), want: "TIMESTAMP}\n30001|2024-01-02 00:00:00|2024-01-02 10:00:00"},
		{name: "month first", text: late("01/02/2024", "01/13/2024"), want: "DATE}\n30001|2024-01-02|2024-01-13", notes: words{"%m/%d/%Y"}},
		{name: "decimal comma", text: late("1.234", `"0,5"`), want: "DOUBLE}\n30001|1234.0|0.5", notes: words{"decimal comma"}},
		{name: "CRLF", text: late("1", "2\r"), want: "BIGINT}\n30001|1|2"},
		{name: "LF", text: strings.Replace(late("1", "2"), "\n", "\r\n", 20000), want: "BIGINT}\n30001|1|2"},
		{name: "line of spaces", text: late("1", "2\n "), want: "BIGINT}\n30001|1|2"},
		{name: "JSON", file: "t.jsonl", text: strings.Repeat(`{"a":1}`+"\n", 30000) + `{"x":1.7}`, want: "DOUBLE}\n30001|∅|1.7"},
		{name: "ragged", text: late("1", "2,3"), fails: words{"line 30002 has 3 fields"}},
		{name: "open quote", text: late("1", `"2`), fails: words{"line 30002", "never closed"}},
		{name: "not UTF-8", text: late("x", "\xe9"), fails: words{"line 30002", "--encoding"}},
		{name: "gzip cut short", file: "t.csv.gz", text: cut(gzipped(late("1", "2"))), fails: words{"unexpected EOF"}},
		{name: "zstd cut short", file: "t.csv.zst", text: cut(zstdPacked(late("12345678", "2"))), fails: words{"unexpected EOF"}},
	}
	for i := range examples {
		x := &examples[i]
		typ, _, _ := strings.Cut(x.want, "\n")
		x.query = cmp.Or(x.query, "SELECT count(*) AS n, list(x)[1] AS first, list(x)[-1] AS last")
		x.want = "{n BIGINT} {first " + typ + " {last " + x.want
	}
	check(t, examples)
}

func cut(packed string) string { return packed[:len(packed)-12] }

func TestJSON(t *testing.T) {
	var rare strings.Builder
	for i := range 30 {
		fmt.Fprintf(&rare, "{\"k%d\":%[1]d}\n", i)
	}
	examples := []example{
		{name: "strings stay text", text: `{"a":"1","b":"NA","c":""}`, want: "{a VARCHAR} {b VARCHAR} {c VARCHAR}\n1|NA|", notes: words{`"a" stays text because its numbers are in quotes`}},
		{name: "NA among numbers", text: `{"a":1} {"a":"NA"}`, want: "{a BIGINT}\n1\n∅", notes: words{"NA"}},
		{name: "word among numbers", text: "{\"a\":1}\n\n{\"a\":\"x\"}\n{\"a\":2}", want: "{a VARCHAR}\n1\nx\n2", notes: words{`line 3: "x"`}},
		{name: "wide", text: `{"a":123456789012345678901234}`, want: "{a DECIMAL(38,0)}\n123456789012345678901234", notes: words{"too wide"}},
		{name: "given null", text: `{"a":1} {"a":-999}`, opts: Options{Nulls: words{"-999"}}, want: "{a BIGINT}\n1\n∅"},
		{name: "given type", text: `{"a":"1"}`, opts: typed("a", "INT"), want: "{a INTEGER}\n1"},
		{name: "nested", text: `{"a":{"d":"01-02-2024","n":null,"l":[1],"e":[]}}`, want: "{a STRUCT(d VARCHAR, n VARCHAR, l BIGINT[], e JSON[])}\n{'d': 01-02-2024, 'n': NULL, 'l': [1], 'e': []}"},
		{name: "nested and wide", text: `{"a":[123456789012345678901234]}`, want: "{a JSON}\n[123456789012345678901234]", notes: words{"stays JSON"}},
		{name: "nested, long among fractions", text: `{"a":[0.5, 9007199254740993]}`, want: "{a JSON}\n[0.5,9007199254740993]", notes: words{"stays JSON"}},
		{name: "nested, long beside a fraction", text: `{"a":{"x":0.5,"id":9007199254740993}}`, want: "{a STRUCT(x DOUBLE, id BIGINT)}\n{'x': 0.5, 'id': 9007199254740993}"},
		{name: "nested offset", text: `{"a":["2024-01-02T10:00:00+02:00"]}`, query: "SELECT a[1] AS a", want: "{a VARCHAR}\n2024-01-02T10:00:00+02:00"},
		{name: "rare keys", text: rare.String(), query: "SELECT max(k29) AS m", want: "{m BIGINT}\n29"},
		{name: "day or month", text: `{"a":"01-02-2024"}`, fails: words{"line 1", "--date-format"}},
		{name: "keys alike", text: `{"a":1,"A":2}`, fails: words{"letter case"}},
		{name: "repeated key", text: `{"a":1,"a":2}`, fails: words{`duplicate key "a"`}},
		{name: "malformed", text: "{\"a\":1}\n\n{\"a\":x}\n", fails: words{"line 3", "not valid JSON"}},
		{name: "cut short", text: "{\"a\":1}\n{\"a\":", fails: words{"line 2", "not valid JSON"}},
		{name: "not an object", text: "{\"a\":1}\n[1]\n", fails: words{"line 2", "not a JSON object"}},
		{name: "not UTF-8", text: "{\"a\":\"\xe9\"}", fails: words{"line 1", "--encoding"}},
		{name: "empty", fails: words{"no rows"}},
		{name: "empty array", text: "[]", fails: words{"no rows"}},
	}
	for i := range examples {
		examples[i].file = "t.jsonl"
	}
	check(t, examples)
}

func TestHandles(t *testing.T) {
	for path, want := range map[string]bool{
		"a.csv": true, "A.TSV.GZ": true, "a.ndjson.zst": true, "a.json": true,
		"a.parquet": false, "a.gz": false, "a.csv/b": false, "csv": false,
	} {
		if Handles(path) != want {
			t.Errorf("Handles(%q) = %t", path, !want)
		}
	}
}

func TestCallersContract(t *testing.T) {
	e, dir := open(t), t.TempDir()
	source, empty, target := filepath.Join(dir, "t.csv"), filepath.Join(dir, "e.csv"), filepath.Join(dir, "t.parquet")
	if err := errors.Join(os.WriteFile(source, []byte("a\n1\n"), 0o644), os.WriteFile(empty, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ToParquet(ended, e, source, target, Options{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if _, err := ToParquet(t.Context(), e, empty, target, Options{}, nil); !errors.Is(err, ErrEmpty) {
		t.Errorf("empty: %v", err)
	}
	if _, err := ToParquet(t.Context(), e, filepath.Join(dir, "no.csv"), target, Options{}, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("missing: %v", err)
	}
	if _, err := ToParquet(t.Context(), e, source, source, Options{}, nil); err == nil {
		t.Error("the source was overwritten")
	}
	var done float64
	if _, err := ToParquet(t.Context(), e, source, target, Options{}, func(d float64) { done = d }); err != nil || done != 1 {
		t.Errorf("progress ended at %v: %v", done, err)
	}
}

func TestPublicFiles(t *testing.T) {
	data := os.Getenv("BALLPARK_DATA")
	if data == "" {
		t.Skip("BALLPARK_DATA is not set")
	}
	e, target := open(t), filepath.Join(t.TempDir(), "t.parquet")
	if _, err := ToParquet(t.Context(), e, filepath.Join(data, "airports.csv"), target, Options{}, nil); err != nil {
		t.Fatal(err)
	}
	if got := show(t, e, target, "SELECT count(*) AS n, min(iata) AS code, first(latitude) AS y"); got != "{n BIGINT} {code VARCHAR} {y DOUBLE}\n3376|00M|31.95376472" {
		t.Errorf("airports: %s", got)
	}
}
