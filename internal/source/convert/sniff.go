package convert

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// plainExtensions are the extensions that text may have without saying its format. Spark's Hive writer uses .c000.
var plainExtensions = memo.Regexp(`^(|\.txt|\.tab|\.psv|\.dat|\.c\d{3})$`)

// The names that Hive and Hadoop give to the parts of a table.
var (
	hivePart   = memo.Regexp(`^\d{6}_\d+(_copy_\d+)?(\.|$)`)
	hadoopPart = memo.Regexp(`^part-([mr]-)?\d{5}`)
)

// hiveDelimiter separates the fields of Hive's own text, which has no header and no quotes.
const hiveDelimiter = "\x01"

var hiveStart = memo.Regexp("^[^\n]*" + hiveDelimiter)

// Handles reports whether the extension of path says that it is CSV, TSV or JSON.
func Handles(path string) bool { return formats[newFile(path).extension] != nil }

// Plain reports whether the name of a file leaves its format open, as data.txt and 000000_0 do.
func Plain(path string) bool { return plainExtensions().MatchString(newFile(path).extension) }

// Part reports whether a file is named as Hive and Hadoop name the parts of a table.
func Part(path string) bool {
	name := filepath.Base(path)
	return hivePart().MatchString(name) || hadoopPart().MatchString(name)
}

// Uncompressed is a path without the extension of its compression.
func Uncompressed(path string) string {
	if newFile(path).compression == uncompressed {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// Read hands use the bytes of a file, decompressed and without a byte-order mark.
func Read(ctx context.Context, path string, use func(*bufio.Reader) error) error {
	f := newFile(path)
	f.sniffCompression()
	return f.read(ctx, func(text *bufio.Reader, _ bool) error { return use(text) })
}

// start gives the first bytes of the file's text, or as many as can be read.
func (f file) start(ctx context.Context) (start []byte) {
	_ = f.read(ctx, func(text *bufio.Reader, _ bool) error {
		start, _ = text.Peek(text.Size())
		return nil
	})
	return start
}

var jsonStart = memo.Regexp(`^\s*(\[\s*)?\{\s*"`)

// Binary reports whether a file is of a format such as ORC or Avro, and no text in any encoding.
func Binary(ctx context.Context, path string) bool {
	f := newFile(path)
	f.sniffCompression()
	start := f.start(ctx)
	utf16 := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	return !utf16 && bytes.IndexByte(start, 0) >= 0
}

var prose = memo.Regexp(`(?i)^(read_?me|licen[cs]e|notice|copying|change(s|log)|makefile|notes?)\b`)

// Tabular reports whether a file with a Plain name starts as a table does: with JSON objects, or with
// lines of which nine in ten have the same number of fields, and more than one.
func Tabular(ctx context.Context, path string) bool {
	if prose().MatchString(filepath.Base(path)) {
		return false
	}
	j := &job{source: newFile(path)}
	j.source.sniffCompression()
	if jsonStart().Match(j.source.start(ctx)) {
		return true
	}
	_, head, _ := j.findDelimiter(ctx) // the records before a fault are enough to judge by
	head = slices.DeleteFunc(head, func(r record) bool { return r.extent() == 0 })
	head = head[titleRecords(head):]
	width, count := typical(head, func(r record) int { return len(r.fields) })
	return width > 1 && count > 1 && 10*count >= 9*len(head)
}

// CutShort reports whether a file may lack its end: it is empty, its compressed stream
// breaks off, or its last line is not ended.
func CutShort(ctx context.Context, path string) bool {
	var last lastByte
	err := Read(ctx, path, func(text *bufio.Reader) error {
		_, err := io.Copy(&last, text)
		return err
	})
	return err != nil || last != '\n' && last != '\r'
}

// A lastByte keeps the last byte written to it.
type lastByte byte

func (b *lastByte) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*b = lastByte(p[len(p)-1])
	}
	return len(p), nil
}
