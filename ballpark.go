// Package ballpark is an approximate SQL engine for Parquet and text files.
//
// Add registers files as a table and samples them. A query that ends in a clause
// such as ERROR WITHIN 2% or WITHIN 200 MILLISECONDS is then answered from the
// samples, with bounds that hold for any data. Every other query, and any that
// the samples cannot answer safely, runs exactly on the embedded DuckDB.
//
// This package is the API alone. It hands queries to internal/exec and changes to
// internal/store/upkeep, and words what they give back. docs/architecture.md draws the rest.
// The command line, like every front end, uses only this package.
package ballpark

import (
	"cmp"
	"crypto/sha256"
	"path/filepath"
	"runtime"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/source"
	"github.com/ballpark-sql/ballpark/internal/store/tables"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/scratch"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/scan/resident"
	"github.com/ballpark-sql/ballpark/internal/scan/sqlscan"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/expand"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Options tune a DB. The zero value suits most programs.
type Options struct {
	// Threads is the most cores that one query uses. The default is all of them.
	Threads int
	// MemoryBytes caps the memory of all queries and upkeep together. A third each goes to
	// DuckDB's queries, to building samples, and to the sample columns kept in memory with
	// the results of a Gate's clients. What does not fit spills to disk, or fails with
	// CodeLimit. By default queries may take 80% of the machine's memory, and the columns 2 GiB.
	MemoryBytes int64
	// ResultBytes caps an exact result that is held in memory, counting 32 bytes for
	// each value besides its text. The default is 1 GiB, or MemoryBytes if that is
	// less. See Session.Stream for larger results.
	ResultBytes int64
	// CacheBytes caps the disk that the column cache and the statistics that queries collect take. By default
	// the cache may take the tables' own size. A negative number turns it off. If a table is in object storage,
	// half is for the bytes fetched from there, which by default may take a quarter of the free disk.
	CacheBytes int64
	// OneShot suits a process that ends after a query or two. It collects nothing between
	// queries, so a query that needs a census takes the pass for it. See DB.Collect.
	OneShot bool
	// NoSelfTuning has a DB collect and build nothing by itself. Tune then does that for its logged queries.
	NoSelfTuning bool
}

const defaultResultBytes = 1 << 30

// A DB is an open store. It is safe for concurrent use, and any number of
// processes may have the same store open. Queries get faster as it warms up, so
// keep it open.
type DB struct {
	store    catalog.Store
	threads  int
	memory   memory
	engine   *duck.Engine
	tables   *tables.Set
	columns  *cache.Cache
	executor *exec.Executor
	keeper   *upkeep.Keeper
	expander *expand.Expander
	stored   storedDefinitions

	scratch      *scratch.Folder
	spillDir     string // the path of scratch, or blank if there is none
	descriptions *memo.Cache[[sha256.Size]byte, described]
}

// Open opens the store in a folder, which is created by the first Add. Only its owner can read a store,
// and Open makes that so for one that others can.
func Open(dir string, options Options) (*DB, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, public(err, CodeStore)
	}
	db := &DB{store: catalog.Store{Dir: dir}, threads: cmp.Or(max(0, options.Threads), runtime.GOMAXPROCS(0)), memory: share(options.MemoryBytes)}
	// With a temporary folder that is full or read-only, all that fits in memory still works.
	if db.scratch, err = scratch.New(); err == nil {
		db.spillDir = db.scratch.Path
	}
	db.descriptions = memo.New(4<<20, func(_ [sha256.Size]byte, d described) int { return d.bytes() })
	db.engine = duck.Open(duck.Config{Threads: db.threads, MemoryBytes: db.memory.queries, SpillDir: db.spillDir, SpillBytes: db.memory.spill})
	db.assemble(options)
	if _, err := db.manifest(); err != nil {
		_ = db.Close()
		return nil, err
	}
	db.store.Protect()
	return db, nil
}

// assemble makes the DB's parts around its engine.
func (db *DB) assemble(options Options) {
	binder := binding.New(db.engine)
	db.expander = expand.New(db.engine)
	db.tables = tables.New(db.store, source.New(db.store, db.engine, binder, db.spillDir, fetchedBytes(options.CacheBytes)), db.engine)
	db.keeper = &upkeep.Keeper{Tables: db.tables, Engine: db.engine, Threads: db.threads, MemoryBytes: db.memory.build, Scratch: db.spillDir}
	db.executor = &exec.Executor{
		Tables: db.tables, Engine: db.engine, Parser: syntax.NewParser(db.engine), Binder: binder,
		Threads:        db.threads,
		ResultBytes:    cmp.Or(options.ResultBytes, min(cmp.Or(options.MemoryBytes, defaultResultBytes), defaultResultBytes)),
		StatisticBytes: func(table *catalog.Snapshot) int64 { return db.statisticBytes(options.CacheBytes, table) },
		Tune:           db.tuneMeekly, Passive: options.NoSelfTuning,
	}
	vectors := resident.Config{Threads: db.threads, MemoryBytes: db.memory.cache, Later: db.executor.Later}
	db.executor.Scanner = scan.WithCopies{Scanner: resident.New(db.engine, sqlscan.New(), vectors), Engine: db.engine}
	db.executor.Inline.Store(options.OneShot)
	db.columns = cache.Open(filepath.Join(db.store.Dir, "cache"), func() int64 { return db.cacheBytes(options.CacheBytes) })
	if options.CacheBytes >= 0 {
		db.executor.Columns = cached.New(db.engine, binder, db.columns, cached.Config{Threads: db.threads, MemoryBytes: db.memory.build})
	}
}

func (db *DB) manifest() (*catalog.Manifest, error) {
	manifest, err := db.tables.Manifest()
	return manifest, public(err, CodeStore)
}

// Close waits for running queries and frees the DB's memory and its temporary files.
func (db *DB) Close() error {
	db.executor.Close()
	db.tables.Homes.Close()
	db.engine.Close()
	db.tables.Homes.Fetched.Close()
	return public(db.scratch.Remove(), CodeFile)
}

// EngineVersion names the embedded DuckDB release.
func EngineVersion() string { return duck.Version() }
