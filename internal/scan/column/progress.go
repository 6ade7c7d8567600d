package column

import "sync"

// progress is what a filler has in memory, and has not written. A Store keeps that of the last fill
// that was cancelled, so that pauses too short for a whole piece still add up.
type progress struct {
	folder string
	// encoder is nil for a column with no dictionary. Its first entries are those of the chain that ends in last.
	encoder *Encoder
	last    link

	mu sync.Mutex
	// writers has the pieces that have been begun, by their names.
	writers map[string]*pieceWriter
}

// writer gives that of a part, with any rows that it has already.
func (p *progress) writer(part Part) *pieceWriter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writers[part.name] == nil {
		p.writers[part.name] = &pieceWriter{footer: footer{Range: emptyRange}}
	}
	return p.writers[part.name]
}

func (p *progress) forget(part Part) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.writers, part.name)
}

func (p *progress) heapBytes() (bytes int64) {
	for _, w := range p.writers {
		bytes += int64(cap(w.data))
	}
	if p.encoder != nil {
		bytes += int64(p.encoder.HeapBytes())
	}
	return bytes
}

// takeProgress gives what was kept of a fill in a folder, if the dictionary there is as that fill left it.
func (s *Store) takeProgress(folder string, last link) *progress {
	if p := s.paused.Swap(nil); p != nil && p.folder == folder && p.last == last {
		return p
	}
	return &progress{folder: folder, last: last, writers: map[string]*pieceWriter{}}
}
