package resident

import (
	"encoding/binary"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// An encoder writes the codes of one load. It looks rows up by how they are stored, and builds Go values only for new ones.
type encoder struct {
	*dictionary
	codes  []uint16
	seen   map[string]*met
	stored []byte
	// recent finds a short key by a hash of its words, several times sooner than seen does.
	recent [1 << recentBits]*met
}

const recentBits = 13

// A met key is one that an encoder has seen, with its codes and rows so far by class.
type met struct {
	key     []any
	words   shortKey
	classes []metClass
}

// A shortKey is the words of up to two values.
type shortKey [2][2]uint64

type metClass struct {
	cell
	rows int
}

func (e *encoder) fill(rows []int64, values []duck.Vector) (err error) {
	var classes []uint8
	if last := len(values) - 1; e.classed {
		classes = duck.Slice[uint8](&values[last])
		values = values[:last]
	}
	for i, row := range rows {
		m, class := e.meet(values, i), 0
		if classes != nil {
			class = int(classes[i])
		}
		if class >= len(m.classes) {
			m.classes = append(m.classes, make([]metClass, class+1-len(m.classes))...)
		}
		c := &m.classes[class]
		if c.rows == 0 || c.rows == frequent && e.classed {
			if c.cell, err = e.cell(m.key, catalog.Class(class), c.rows > 0); err != nil {
				return err
			}
		}
		e.codes[row] = c.cell[uint(c.rows)%lanes]
		c.rows++
	}
	return nil
}

func (e *encoder) meet(values []duck.Vector, row int) *met {
	const odd = 0x9E37_79B9_7F4A_7C15
	var words shortKey
	hash, short := uint64(0), len(values) <= len(words)
	for v := 0; v < len(values) && short; v++ {
		words[v], short = values[v].Words(row)
		hash = ((hash+words[v][0])*odd + words[v][1]) * odd
	}
	recent := &e.recent[hash>>(64-recentBits)]
	if m := *recent; short && m != nil && m.words == words {
		return m
	}
	m := e.lookUp(values, row)
	if short {
		m.words, *recent = words, m
	}
	return m
}

func (e *encoder) lookUp(values []duck.Vector, row int) *met {
	e.stored = e.stored[:0]
	for v := range values {
		if values[v].Null(row) {
			e.stored = append(e.stored, 0)
		} else {
			bytes := values[v].Bytes(row)
			e.stored = append(binary.AppendUvarint(e.stored, uint64(len(bytes)+1)), bytes...)
		}
	}
	m := e.seen[string(e.stored)]
	if m == nil {
		m = &met{key: make([]any, len(values))}
		for v := range values {
			m.key[v] = values[v].Value(row)
		}
		e.seen[string(e.stored)] = m
	}
	return m
}
