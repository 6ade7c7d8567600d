package postgres

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A copying is how COPY … TO STDOUT writes its rows.
type copying struct {
	format                 string // text, csv or binary
	delimiter, null, quote string
	header, quoteAll       bool
	// pending is sent with the next row. Clients expect the binary format's header there.
	pending []byte
}

// readCopy gives the query whose rows a COPY sends to the client. It is nil for any other statement.
func readCopy(s *statement, w words) (*statement, *copying, error) {
	to := slices.IndexFunc(w, func(t syntax.Token) bool { return t.Depth() == 0 && t.Is("to") })
	if to < 2 || to+1 == len(w) || !w[0].Is("copy") || !w[to+1].Is("stdout") {
		return nil, nil, nil
	}
	var query *statement
	switch columns := slices.IndexFunc(w[:to], func(t syntax.Token) bool { return t.Is("(") }); {
	case columns < 0:
		query = &statement{sql: "FROM " + s.part(w[1:to]).sql}
	case !w[to-1].Is(")") || columns+2 >= to:
		return nil, nil, fail(stateSyntax, "expected COPY (query) TO STDOUT, or COPY table TO STDOUT")
	case columns == 1:
		query = s.part(w[2 : to-1])
	default:
		query = &statement{sql: "SELECT " + s.part(w[columns+1:to-1]).sql + " FROM " + s.part(w[1:columns]).sql}
	}
	how, err := readCopyOptions(w[to+2:])
	return query, how, err
}

// readCopyOptions reads them in brackets, or in the older form without.
func readCopyOptions(w words) (*copying, error) {
	w = slices.DeleteFunc(slices.Clone(w), func(t syntax.Token) bool { return t.Is("(", ")", ",", "with", "as", "format") })
	how, given := &copying{format: "text"}, map[string]string{}
	for len(w) > 0 {
		option := strings.ToLower(w[0].Value())
		w = w[1:]
		switch {
		case option == "text" || option == "csv" || option == "binary":
			how.format = option
		case option == "header":
			how.header = !w.accept("false") && !w.accept("off")
			_ = w.accept("true") || w.accept("on")
		case option == "force_quote" && w.accept("*"), option == "force" && w.accept("quote", "*"):
			how.quoteAll = true
		case len(w) > 0 && slices.Contains([]string{"delimiter", "null", "quote", "encoding"}, option):
			given[option] = strings.NewReplacer(`E'\t'`, "\t", `e'\t'`, "\t").Replace(w[0].Value())
			w = w[1:]
		default:
			return nil, fail(stateUnsupported, "COPY takes the options FORMAT, HEADER, DELIMITER, NULL, QUOTE and FORCE_QUOTE *, and not %s", option)
		}
	}
	how.delimiter, how.null, how.quote = "\t", `\N`, `"`
	if how.format == "csv" {
		how.delimiter, how.null = ",", ""
	}
	for option, into := range map[string]*string{"delimiter": &how.delimiter, "null": &how.null, "quote": &how.quote} {
		if value, found := given[option]; found {
			*into = value
		}
	}
	if encoding, found := given["encoding"]; found && !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8") {
		return nil, fail(stateUnsupported, "COPY writes only UTF8")
	} else if len(how.delimiter) != 1 || len(how.quote) != 1 || len(how.null) > 64 {
		return nil, fail(stateBadValue, "COPY takes one byte for its delimiter and for its quote, and at most 64 for NULL")
	}
	return how, nil
}

// formats gives that of the values.
func (how *copying) formats() formats {
	if how.format == "binary" {
		return formats{pgproto3.BinaryFormat}
	}
	return nil
}

func (how *copying) begin(wire *pgproto3.Backend, fields []field) {
	format := how.formats().of(0)
	wire.Send(&pgproto3.CopyOutResponse{OverallFormat: byte(format), ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, len(fields))})
	if how.format == "binary" {
		how.pending = []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00")
	} else if how.header {
		names := make([][]byte, len(fields))
		for i, f := range fields {
			names[i] = append([]byte{}, f.Name...)
		}
		plain := *how
		plain.quoteAll = false
		wire.Send(plain.row(names))
	}
}

func (how *copying) end(wire *pgproto3.Backend) {
	if how.format == "binary" {
		wire.Send(&pgproto3.CopyData{Data: append(how.pending, 0xff, 0xff)})
	}
	wire.Send(&pgproto3.CopyDone{})
}

// row gives the message for some values, which holds until the next.
func (how *copying) row(values [][]byte) pgproto3.BackendMessage {
	data := how.pending
	if how.format == "binary" {
		data = binary.BigEndian.AppendUint16(data, uint16(len(values)))
	}
	for i, value := range values {
		if i > 0 && how.format != "binary" {
			data = append(data, how.delimiter...)
		}
		data = how.appendValue(data, value)
	}
	if how.format != "binary" {
		data = append(data, '\n')
	}
	how.pending = data[:0]
	return &pgproto3.CopyData{Data: data}
}

func (how *copying) appendValue(data, value []byte) []byte {
	switch {
	case how.format == "binary" && value == nil:
		return append(data, 0xff, 0xff, 0xff, 0xff)
	case how.format == "binary":
		return append(binary.BigEndian.AppendUint32(data, uint32(len(value))), value...)
	case value == nil:
		return append(data, how.null...)
	case how.format == "text":
		for _, b := range value {
			if at := strings.IndexByte("\\\b\f\n\r\t\v"+how.delimiter, b); at >= 0 {
				data, b = append(data, '\\'), (`\bfnrtv` + how.delimiter)[at]
			}
			data = append(data, b)
		}
		return data
	case how.quoteAll || string(value) == how.null || string(value) == `\.` || bytes.ContainsAny(value, "\r\n"+how.delimiter+how.quote):
		return append(data, how.quote+strings.ReplaceAll(string(value), how.quote, how.quote+how.quote)+how.quote...)
	default:
		return append(data, value...)
	}
}
