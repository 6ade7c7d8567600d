package convert

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

const (
	uncompressed  = "none"
	byteOrderMark = "\ufeff"
	notUTF8       = "the text is not UTF-8; name its encoding, as in --encoding windows-1252 or --encoding utf-16"
)

// A file is text on disk.
type file struct {
	path        string
	extension   string            // in lower case, without that of the compression
	compression string            // as DuckDB names it
	encoding    encoding.Encoding // nil for UTF-8
}

func newFile(path string) file {
	name, compression := strings.ToLower(path), uncompressed
	if rest, ok := strings.CutSuffix(name, ".gz"); ok {
		name, compression = rest, "gzip"
	} else if rest, ok := strings.CutSuffix(name, ".zst"); ok {
		name, compression = rest, "zstd"
	}
	return file{path: path, extension: filepath.Ext(name), compression: compression}
}

// sniffCompression goes by the file's first bytes, where they show a compression that its name does not.
func (f *file) sniffCompression() {
	raw, err := os.Open(f.path)
	if err != nil {
		return // reading it reports that
	}
	defer raw.Close() //nolint:errcheck // only read
	var magic [4]byte
	_, _ = io.ReadFull(raw, magic[:])
	switch {
	case string(magic[:3]) == "\x1f\x8b\x08":
		f.compression = "gzip"
	case string(magic[:]) == "\x28\xb5\x2f\xfd":
		f.compression = "zstd"
	}
}

func (f *file) setEncoding(name string) error {
	if name == "" {
		return nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return fmt.Errorf("--encoding %q is unknown; try windows-1252, latin1, utf-16, shift_jis or gbk", name)
	}
	if found != unicode.UTF8 {
		f.encoding = found
	}
	return nil
}

// checkDistinct makes sure that the file exists and is not the one at target.
func (f file) checkDistinct(target string) error {
	info, err := os.Stat(f.path)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	if other, err := os.Stat(target); err == nil && os.SameFile(info, other) {
		return errors.New("the file would be overwritten by its own conversion")
	}
	return nil
}

// checkWhole reads a zstd file to its end, because DuckDB takes one that was
// cut short for a shorter file. It does notice with gzip.
func (f file) checkWhole(ctx context.Context) error {
	if f.compression != "zstd" {
		return nil
	}
	return f.read(ctx, func(text *bufio.Reader, _ bool) error {
		_, err := text.WriteTo(io.Discard)
		return err
	})
}

// arguments begins the arguments of a DuckDB reader. Left alone, the reader
// would add a column for a directory named like year=2024.
func (f file) arguments() string {
	return fmt.Sprintf("%s, compression = '%s', hive_partitioning = false", duck.Paths(f.path), f.compression)
}

// read hands use the file's text, without a byte-order mark.
func (f file) read(ctx context.Context, use func(text *bufio.Reader, marked bool) error) error {
	raw, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer raw.Close() //nolint:errcheck // only read
	var r io.Reader = interruptible{ctx, raw}
	switch f.compression {
	case "gzip":
		r, err = gzip.NewReader(r)
		if errors.Is(err, io.EOF) {
			return ErrEmpty
		} else if err != nil {
			return err
		}
	case "zstd":
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		r = decoder
	}
	if f.encoding != nil {
		r = transform.NewReader(r, unicode.BOMOverride(f.encoding.NewDecoder()))
	}
	text := bufio.NewReader(r)
	start, err := text.Peek(len(byteOrderMark))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	marked := string(start) == byteOrderMark
	if marked {
		_, _ = text.Discard(len(start))
	}
	return use(text, marked)
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// plainCopy makes the scratch file that DuckDB reads in place of the source.
func (j *job) plainCopy(write func(io.Writer) error) (file, error) {
	plain := newFile(filepath.Join(j.scratch, "plain"))
	w, err := os.Create(plain.path)
	if err != nil {
		return plain, err
	}
	return plain, errors.Join(write(w), w.Close())
}
