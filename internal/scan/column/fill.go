package column

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

var (
	errChanged    = errors.New("a source file changed while it was being cached")
	errOutOfOrder = errors.New("the rows of a file arrived out of order")
)

const (
	// pieceBytes is about the most memory that encoding a piece takes.
	pieceBytes = 64 << 20
	// maxDictionaryBytes keeps the offsets in a dictionary within 32 bits.
	maxDictionaryBytes = 2 << 30
)

// Sweep removes what is cached of the files that a table no longer has.
func (s *Store) Sweep(table *catalog.Snapshot) {
	present := map[string]bool{}
	for i := range table.Files {
		present[identity(&table.Files[i])] = true
	}
	gone := func(name string) bool {
		file, _, _ := strings.Cut(name, "-")
		return !present[file]
	}
	s.cache.Sweep(table.Table.Name, gone, func(name string) bool { return strings.HasPrefix(name, segmentPrefix) })
	s.closeEvicted()
}

// A filler writes the missing pieces of one column.
type filler struct {
	*progress
	store  *Store
	spec   Spec
	folder *cache.Folder
	kept   []*cache.Folder
	// So many of the encoder's entries are on disk, in so many segments.
	written, segments int
	missingRows       int64
	// judged says that the column's size has been foreseen.
	judged atomic.Bool
}

// Fill caches what is missing of a column, and evicts none of the kept folders for it.
// After it succeeds, Load gives the column or ErrRefused. However it ends, the pieces that it finished stay.
func (s *Store) Fill(ctx context.Context, spec Spec, kept []*cache.Folder) error {
	folder, err := s.folder(ctx, spec)
	if err != nil {
		return err
	}
	unlock, err := folder.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	defer s.closeEvicted()
	f := &filler{store: s, spec: spec, folder: folder, kept: kept}
	err = f.run(ctx)
	if r, gaveUp := errors.AsType[refusal](err); gaveUp {
		return f.refuse(ctx, r.Part)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) && f.progress != nil && f.heapBytes() <= s.config.PausedBytes {
		s.paused.Store(f.progress)
	}
	return err
}

func (f *filler) run(ctx context.Context) error {
	missing, err := f.resume(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1)
	if config := f.store.config; f.encoder == nil {
		group.SetLimit(max(1, min(config.Threads, int(config.FillBytes/pieceBytes))))
	}
	for _, part := range missing {
		group.Go(func() error { return f.fill(ctx, part) })
	}
	return group.Wait()
}

// resume takes up the dictionary, removes the files that do not agree with it, and lists the parts with no piece.
func (f *filler) resume(ctx context.Context) (missing []Part, err error) {
	seals, parts := f.folder.List(), f.store.Parts(f.spec.Table)
	if refused(seals, f.spec, parts) {
		return nil, nil
	}
	dictionary := openDictionary(seals)
	f.written, f.segments = dictionary.Len(), len(dictionary.segments)
	f.progress = f.store.takeProgress(f.folder.String(), dictionary.last())
	for i := range f.segments {
		delete(seals, segmentName(i))
	}
	for _, part := range parts {
		if seal, found := seals[part.name]; found {
			p, err := openPiece(seal)
			if errors.Is(err, cache.ErrFull) {
				return nil, err
			}
			if err == nil && dictionary.has(p.dictionary) {
				delete(seals, part.name)
				continue
			}
		}
		missing = append(missing, part)
		f.missingRows += int64(part.Rows)
	}
	for _, seal := range seals {
		catalog.Remove(seal.Path)
	}
	if f.spec.Entries == 0 || missing == nil {
		return missing, nil
	}
	return missing, f.learn(ctx, dictionary)
}

// learn gives the encoder the entries on disk that it lacks.
func (f *filler) learn(ctx context.Context, dictionary *Dictionary) error {
	if f.encoder == nil {
		f.encoder = NewEncoder()
	}
	err := cache.Guard(func() error {
		for i := f.encoder.Dictionary.Len(); i < dictionary.Len(); i++ {
			if i%kernel.Rows == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			if f.overfull() {
				return fmt.Errorf("%w: a dictionary needs more memory", cache.ErrFull)
			}
			f.encoder.Add(dictionary.Entry(i))
		}
		return nil
	})
	if slices.ContainsFunc(dictionary.segments, func(s segment) bool { return !s.file.Intact() }) {
		return cache.ErrDamaged
	}
	return err
}

// overfull allows for the copies that growing makes.
func (f *filler) overfull() bool {
	return int64(f.encoder.HeapBytes()) > min(f.store.config.FillBytes/2, maxDictionaryBytes)
}

// A refusal is the error for a part that the column cannot hold.
type refusal struct{ Part }

func (refusal) Error() string { return ErrRefused.Error() }

// refuse replaces the column by a refusal, so that no process tries it again.
func (f *filler) refuse(ctx context.Context, part Part) error {
	for _, seal := range f.folder.List() {
		catalog.Remove(seal.Path)
	}
	_, err := f.folder.Write(ctx, fmt.Sprint(part.name, refusalMark, f.spec.Entries), nil, f.kept)
	return err
}

func (f *filler) fill(ctx context.Context, part Part) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := f.writer(part)
	err := f.read(ctx, part, w, "")
	if errors.Is(err, errOutOfOrder) { // as it is after a long IN list
		err = f.read(ctx, part, w, " ORDER BY 1")
	}
	if changed := checkSource(part.file); changed != nil {
		f.forget(part)
		return changed
	}
	if _, gaveUp := errors.AsType[refusal](err); !gaveUp && ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*duck.Error](err); ok && slices.Contains(valueErrors, failure.Kind) {
		return refusal{part}
	} else if err != nil {
		return err
	}
	// A column that will not fit should not evict others first. Later pieces may be smaller, so this errs low.
	if part.Rows >= kernel.Rows && f.judged.CompareAndSwap(false, true) {
		if err := f.folder.Expect(int64(len(w.data))*(f.missingRows/int64(part.Rows))/2, f.kept); err != nil {
			return err
		}
	}
	if f.encoder != nil && f.encoder.Dictionary.Len() > f.written {
		sum, err := f.folder.Write(ctx, segmentName(f.segments), f.encoder.Dictionary.segmentFrom(f.written, f.last), f.kept)
		if err != nil {
			return err
		}
		f.written, f.segments, f.last = f.encoder.Dictionary.Len(), f.segments+1, linkOf(sum)
	}
	_, err = f.folder.Write(ctx, part.name, w.finish(f.last), f.kept)
	if err == nil {
		f.forget(part)
	}
	return err
}

// valueErrors are the kinds of DuckDB's errors that the same rows would cause again.
var valueErrors = []string{"Conversion", "Out of Range", "Invalid Input", "Divide by Zero", "Decimal", "Binder"}

// checkSource fails unless a file is still the version that its pieces are named for.
func checkSource(file *catalog.File) error {
	if file.Origin != "" {
		return file.Seal().Verify()
	} else if file.Pinned() {
		return nil
	}
	stamp, err := catalog.StampOf(file.Path)
	if err == nil && stamp != file.Stamp {
		return errChanged
	}
	return err
}

// read has DuckDB compute the values of a part that a writer lacks, and encodes them. It adds whole chunks or none.
func (f *filler) read(ctx context.Context, part Part, w *pieceWriter, order string) error {
	next, end := part.first+w.added, part.first+int64(part.Rows)
	relation := catalog.Files{*part.file}.Relation(f.spec.Table.Columns)
	sql := fmt.Sprintf("SELECT %[1]s, CAST(%[2]s AS %[3]s) FROM %[4]s WHERE %[1]s >= %[5]d AND %[1]s < %[6]d%[7]s",
		duck.Name(catalog.RowColumn), f.spec.Expr, f.spec.Type, relation, next, end, order)
	storage, ordinals := f.spec.Type.Storage(), make([]int64, duck.FeedRows)
	err := f.store.engine.Each(ctx, sql, func(chunk duck.Chunk) error {
		for _, row := range duck.Slice[int64](&chunk.Columns[0]) {
			if row != next {
				return errOutOfOrder
			}
			next++
		}
		values := &chunk.Columns[1]
		if !f.encode(values, storage, ordinals[:chunk.Rows]) {
			return refusal{part}
		}
		var null func(int) bool
		if values.MayHaveNulls() {
			null = values.Null
		}
		w.add(ordinals[:chunk.Rows], null)
		return nil
	})
	if err == nil && next != end {
		err = errChanged
	}
	return err
}

// encode gives the ordinals of some rows, and reports whether the column can hold them.
func (f *filler) encode(values *duck.Vector, storage duck.Storage, ordinals []int64) bool {
	if f.encoder == nil {
		return values.Ordinals(storage, ordinals)
	}
	for row, code := range f.encoder.Codes(values, len(ordinals)) {
		ordinals[row] = int64(code) - 1
	}
	return f.encoder.Dictionary.Len() <= max(f.spec.Entries, f.written) && !f.overfull()
}
