// Package column writes and reads the columns of the column cache.
//
// A column is the value of an expression for every row of a table, in file order. Each row has an ordinal:
// that of its value, as package duck defines it, or else its value's index in a Dictionary. The rows of
// each source file are cut into parts, and a piece is the file with one column of one part. It is named
// for the source file's identity, so appends and deletes leave the other pieces as they are.
// A piece is made of tiles, each packed into as few bits as its own range needs, and described by a Zone.
package column

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// format changes whenever the files do. Those of another format are in other folders, and are evicted in time.
const format = 1

var (
	// ErrMissing says that some of a column is not cached.
	ErrMissing = errors.New("a column is not cached")
	// ErrRefused says that a fill found values that the column cannot hold, or that DuckDB cannot compute.
	ErrRefused = errors.New("a column cannot be cached in this form")
)

// A Spec says what a column holds.
type Spec struct {
	Table *catalog.Snapshot
	Expr  *syntax.Expr
	// Type is native.
	Type duck.Type
	// Entries, unless zero, asks for a dictionary, and is the most entries that a fill may give it.
	Entries int
}

// A Column has all the rows of one version of a table. Its tiles and dictionary must be read as a cache.File is.
type Column struct {
	// Serial is never the same for two Columns.
	Serial int64
	Range
	HasNulls bool
	// Dictionary is nil if the ordinals are the values' own.
	Dictionary *Dictionary
	Folder     *cache.Folder
	pieces     []piece
	files      []*cache.File
	spoiled    atomic.Bool
}

// A Place locates a tile by its part, and its number there.
type Place struct{ Part, Tile int }

// Tile views one.
func (c *Column) Tile(at Place) Tile { return c.pieces[at.Part].tile(at.Tile) }

// FetchZone starts to load the zone of a tile, if its part has such a tile.
func (c *Column) FetchZone(at Place) {
	if zones := c.pieces[at.Part].zones; at.Tile < len(zones) {
		kernel.Fetch(bytesOf(zones[at.Tile:]), 0, maskLines[:1])
	}
}

// Intact reports whether all the column's files are as they were. If not, the next Load opens them afresh.
func (c *Column) Intact() bool {
	if slices.ContainsFunc(c.files, func(f *cache.File) bool { return !f.Intact() }) {
		c.spoiled.Store(true)
	}
	return !c.spoiled.Load()
}

// Config sizes a Store.
type Config struct {
	Threads int
	// A fill takes at most about FillBytes of memory, and one that is cancelled keeps at most PausedBytes.
	FillBytes, PausedBytes int64
	// PartRows is the most rows in a piece. Zero asks for the default.
	PartRows int64
}

// A Store loads and fills columns. It is safe for concurrent use.
type Store struct {
	engine *duck.Engine
	cache  *cache.Cache
	config Config
	parts  *memo.Cache[string, []Part]
	paused atomic.Pointer[progress]

	mu sync.Mutex
	// open has the last version that was loaded from each folder.
	open map[string]opened
}

type opened struct {
	version string
	*Column
}

var serials atomic.Int64

// NewStore touches no disk.
func NewStore(engine *duck.Engine, c *cache.Cache, config Config) *Store {
	config.PartRows = cmp.Or(config.PartRows, 1<<22)
	parts := memo.New(16<<20, func(_ string, parts []Part) int { return 128 * len(parts) })
	return &Store{engine: engine, cache: c, config: config, parts: parts, open: map[string]opened{}}
}

// Parts lists those of a table, in order.
func (s *Store) Parts(table *catalog.Snapshot) []Part {
	parts, known := s.parts.Get(table.Version())
	if !known {
		parts = split(table, s.config.PartRows)
		s.parts.Add(table.Version(), parts)
	}
	return parts
}

// zoned reports whether a column's values may depend on the time zone.
func (spec Spec) zoned() bool {
	hasZone := func(t duck.Type) bool { return t == duck.TimestampTZ || strings.Contains(string(t), "TZ") }
	return spec.Expr.Op != syntax.Column || slices.ContainsFunc(spec.Table.Files, func(f catalog.File) bool {
		own, _ := catalog.FindColumn(*f.Columns, spec.Expr.Name)
		return own.Type != spec.Type && (hasZone(own.Type) || hasZone(spec.Type))
	})
}

func (s *Store) folder(ctx context.Context, spec Spec) (*cache.Folder, error) {
	identity := fmt.Sprintln(format, duck.Version(), spec.Expr, spec.Type, spec.Entries > 0)
	for _, name := range spec.Expr.Columns() {
		column, _ := catalog.FindColumn(spec.Table.Columns, name)
		identity += string(column.Type) + "\n"
	}
	if spec.zoned() {
		zone, err := s.engine.TimeZone(ctx)
		if err != nil {
			return nil, err
		}
		identity += zone
	}
	label := spec.Expr.String()
	if spec.Expr.Op == syntax.Column {
		label = spec.Expr.Name
	}
	return s.cache.Folder(spec.Table.Table.Name, label, identity), nil
}

// Load opens a column, or returns ErrMissing or ErrRefused.
func (s *Store) Load(ctx context.Context, spec Spec) (*Column, error) {
	folder, err := s.folder(ctx, spec)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	known := s.open[folder.String()]
	s.mu.Unlock()
	// One file shows whether the column has been evicted. A reader checks the rest when it has read them.
	if known.version == spec.Table.Version() && !known.spoiled.Load() && (known.files == nil || known.files[0].Intact()) {
		return known.Column, nil
	}
	c, err := load(folder, spec, s.Parts(spec.Table))
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, folder.String())
	if err == nil {
		s.open[folder.String()] = opened{spec.Table.Version(), c}
	}
	return c, err
}

// closeEvicted lets go of the columns whose files are gone, since a mapped file keeps its blocks.
func (s *Store) closeEvicted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, c := range s.open {
		if c.files == nil || !c.files[0].Intact() {
			delete(s.open, name)
		}
	}
}

func load(folder *cache.Folder, spec Spec, parts []Part) (*Column, error) {
	seals := folder.List()
	if slices.ContainsFunc(parts, func(p Part) bool { return seals[p.name].Path == "" }) {
		if refused(seals, spec, parts) {
			folder.Touch()
			return nil, ErrRefused
		}
		return nil, ErrMissing
	}
	c := &Column{Serial: serials.Add(1), Range: emptyRange, Folder: folder}
	dictionary := openDictionary(seals)
	for _, part := range parts {
		p, err := openPiece(seals[part.name])
		if err != nil || !dictionary.has(p.dictionary) {
			return nil, errors.Join(ErrMissing, err)
		}
		c.pieces, c.files = append(c.pieces, p), append(c.files, p.file)
		c.Range, c.HasNulls = c.union(p.Range), c.HasNulls || p.nulls > 0
	}
	for _, s := range dictionary.segments {
		c.files = append(c.files, s.file)
	}
	if spec.Entries > 0 {
		c.Dictionary = dictionary
	}
	return c, nil
}

// A refusal is a file that is named for the part where a fill gave up, and for the entries that it was allowed.
const refusalMark = "-refused-"

// refused reports whether a fill that was allowed as much has given up, at a part that the table still has.
func refused(seals map[string]catalog.Seal, spec Spec, parts []Part) bool {
	for name := range seals {
		part, allowed, found := strings.Cut(name, refusalMark)
		entries, _ := strconv.Atoi(allowed)
		if found && entries >= spec.Entries && slices.ContainsFunc(parts, func(p Part) bool { return p.name == part }) {
			return true
		}
	}
	return false
}
