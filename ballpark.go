// Package ballpark is an approximate SQL engine for Parquet and text files.
//
// Add registers files as a table and samples them. A query that ends in a clause
// such as ERROR WITHIN 2% or WITHIN 200 MILLISECONDS is then answered from the
// samples, with bounds that hold for any data. Every other query, and any that
// the samples cannot answer safely, runs exactly on the embedded DuckDB.
//
//	text ─ syntax ─ block ─ rewrite ─ plan ─ refine ─ finish ─ compose ─ Answer
//	                                   │       │ ▲                          ▲
//	                                   │      scan, goal                    │
//	                                   └───────┴────────── exact ───────────┘
//
// The command line, like every front end, uses only this package.
package ballpark

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"path/filepath"
	"runtime"

	"github.com/ballpark-sql/ballpark/internal/binding"
	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/memo"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/resident"
	"github.com/ballpark-sql/ballpark/internal/scan/sqlscan"
	"github.com/ballpark-sql/ballpark/internal/scratch"
	"github.com/ballpark-sql/ballpark/internal/syntax"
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
}

const defaultResultBytes = 1 << 30

// A DB is an open store. It is safe for concurrent use, and any number of
// processes may have the same store open. Queries get faster as it warms up, so
// keep it open.
type DB struct {
	store   catalog.Store
	threads int
	memory  memory
	engine  *duck.Engine
	parser  *syntax.Parser
	binder  *binding.Binder
	scanner scan.Scanner
	tables  tables
	remotes remotes

	resultBytes  int64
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
	if _, err := db.manifest(); err != nil {
		return nil, err
	}
	db.store.Protect()
	// With a temporary folder that is full or read-only, all that fits in memory still works.
	if db.scratch, err = scratch.New(); err == nil {
		db.spillDir = db.scratch.Path
	}
	db.resultBytes = cmp.Or(options.ResultBytes, min(cmp.Or(options.MemoryBytes, defaultResultBytes), defaultResultBytes))
	db.descriptions = memo.New(4<<20, func(_ [sha256.Size]byte, d described) int { return d.bytes() })
	db.engine, err = duck.Open(duck.Config{Threads: db.threads, MemoryBytes: db.memory.queries, SpillDir: db.spillDir, SpillBytes: db.memory.spill})
	if err != nil {
		return nil, errors.Join(public(err, CodeQuery), db.scratch.Remove())
	}
	db.parser, db.binder = syntax.NewParser(db.engine), binding.New(db.engine)
	db.scanner = scan.WithCopies{Scanner: resident.New(db.engine, sqlscan.New(db.engine),
		resident.Config{Threads: db.threads, MemoryBytes: db.memory.cache})}
	return db, nil
}

// Close waits for running queries and frees the DB's memory and its temporary files.
func (db *DB) Close() error {
	db.remotes.close()
	db.engine.Close()
	return public(db.scratch.Remove(), CodeFile)
}

// EngineVersion names the embedded DuckDB release.
func EngineVersion() string { return duck.Version() }
