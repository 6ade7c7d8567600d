package column

import (
	"fmt"
	"runtime"
	"slices"
	"sort"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
)

// A Dictionary lists distinct values, as duck.Vector.Bytes has them. The zero value is empty.
//
// On disk it is a chain of segments, one for each piece that brought new values. So an index
// means the same in every piece, and a new source file changes nothing that is written.
type Dictionary struct {
	segments []segment
	length   int
}

// A segment's file has its entries' bytes, padded to whole words, then where each ends, then a segmentFooter.
type segment struct {
	first int
	data  []byte
	ends  []uint32
	file  *cache.File // nil for one in memory
}

// A link is the checksum of a segment, which covers the link of the one before. It is zero for no segment.
type link [16]byte

func linkOf(sum catalog.Checksum) link { return link([]byte(sum)) }

type segmentFooter struct {
	entries  uint32
	previous link
}

const segmentPrefix = "dictionary-"

func segmentName(i int) string { return fmt.Sprint(segmentPrefix, i) }

// openDictionary reads a chain as far as it is whole.
func openDictionary(seals map[string]catalog.Seal) *Dictionary {
	d := &Dictionary{}
	for {
		seal, found := seals[segmentName(len(d.segments))]
		if !found || d.extend(seal) != nil {
			return d
		}
	}
}

func (d *Dictionary) extend(seal catalog.Seal) error {
	file, err := cache.Map(seal)
	if err != nil {
		return err
	}
	return cache.Guard(func() error {
		rest, footers := cutEnd[segmentFooter](file.Data, 1)
		if footers[0].previous != d.last() {
			return cache.ErrDamaged
		}
		data, ends := cutEnd[uint32](rest, int(footers[0].entries))
		d.segments = append(d.segments, segment{d.length, data, ends, file})
		d.length += len(ends)
		return nil
	})
}

func (d *Dictionary) last() link {
	if len(d.segments) == 0 {
		return link{}
	}
	return linkOf(d.segments[len(d.segments)-1].file.Seal.Sum)
}

// has reports whether the dictionary starts with the chain that ends in a link.
func (d *Dictionary) has(l link) bool {
	return l == link{} || slices.ContainsFunc(d.segments, func(s segment) bool { return linkOf(s.file.Seal.Sum) == l })
}

// Len counts the entries.
func (d *Dictionary) Len() int { return d.length }

// Mapped reports whether the entries lie in files, and so must be read as a cache.File is.
func (d *Dictionary) Mapped() bool { return d.length > 0 && d.segments[0].file != nil }

// Bytes is the size of the entries, and of where they end.
func (d *Dictionary) Bytes() (total int) {
	for _, s := range d.segments {
		total += len(s.data) + 4*len(s.ends)
	}
	return total
}

// HeapBytes is about the memory that the dictionary takes.
func (d *Dictionary) HeapBytes() int {
	if d.length == 0 || d.Mapped() {
		return 0
	}
	return cap(d.segments[0].data) + 4*cap(d.segments[0].ends)
}

// Entry views the value at an index.
func (d *Dictionary) Entry(index int) []byte {
	s := d.segmentOf(index)
	return s.entry(index - s.first)
}

// Visit calls a function with the position and the entry of each code, which is an index plus one. It skips code 0.
func (d *Dictionary) Visit(codes []uint32, visit func(i int, entry []byte)) {
	s := &segment{}
	for i, code := range codes {
		if code == 0 {
			continue
		}
		index := int(code - 1)
		if uint(index-s.first) >= uint(len(s.ends)) {
			s = d.segmentOf(index)
		}
		visit(i, s.entry(index-s.first))
	}
	runtime.KeepAlive(d)
}

func (d *Dictionary) segmentOf(index int) *segment {
	return &d.segments[sort.Search(len(d.segments)-1, func(i int) bool { return d.segments[i+1].first > index })]
}

func (s *segment) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return s.ends[i-1]
}

func (s *segment) entry(i int) []byte { return s.data[s.start(i):s.ends[i]] }

// Append adds a copy of an entry to a dictionary that is not Mapped.
func (d *Dictionary) Append(entry []byte) {
	if d.segments == nil {
		d.segments = make([]segment, 1)
	}
	s := &d.segments[0]
	s.data = append(s.data, entry...)
	s.ends = append(s.ends, uint32(len(s.data)))
	d.length++
}

// segmentFrom gives the file for the entries from an index on, of a dictionary that is not Mapped.
func (d *Dictionary) segmentFrom(index int, previous link) []byte {
	s := &d.segments[0]
	start, ends := s.start(index), slices.Clone(s.ends[index:])
	for i := range ends {
		ends[i] -= start
	}
	data := s.data[start:]
	end := []segmentFooter{{uint32(len(ends)), previous}}
	return slices.Concat(data, make([]byte, -len(data)&3), bytesOf(ends), bytesOf(end))
}
