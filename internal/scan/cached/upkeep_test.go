package cached_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

const (
	byKind = "SELECT kind, sum(fare), max(id) FROM t WHERE city > 1 GROUP BY 1"
	// dataFiles matches the files that have a checksum.
	dataFiles = "*.????????????????"
)

func (r *rig) bytes() (total int64) {
	for _, path := range r.files("*") {
		total += testbed.Must(os.Stat(path)).Size()
	}
	return total
}

func TestAppendsAndDeletesAreFollowedFileByFile(t *testing.T) {
	r := tripsRig(t, 9000)
	r.check(byKind)
	before := r.files(dataFiles)
	r.write("t/b.parquet", 9000, 12000, trips)
	if _, program := r.prepare(byKind); !program.Missing() {
		t.Error("a new file is not missed")
	}
	r.check(byKind)
	if after := r.files(dataFiles); slices.ContainsFunc(before, func(path string) bool { return !slices.Contains(after, path) }) {
		t.Error("an append rewrote a piece")
	}

	testbed.Must(0, os.Remove(filepath.Join(r.Dir, "t/a.parquet")))
	if _, program := r.prepare(byKind); program.Missing() {
		t.Error("a delete needs a fill")
	}
	r.check(byKind)
	if pieces := r.files("*-*-" + dataFiles); len(pieces) != 4 {
		t.Errorf("want one piece of each column, and have %q", pieces)
	}
	r.write("t/b.parquet", 500, 3500, trips).check(byKind)
}

func TestASourceThatChangesDuringAFillIsNotCached(t *testing.T) {
	r := tripsRig(t, 3000)
	_, program := r.prepare(byKind)
	r.write("t/a.parquet", 1, 3001, trips+", 1 AS more")
	if err := program.Fill(t.Context()); err == nil || len(r.files(dataFiles)) > 0 {
		t.Errorf("got %v, and the files %q", err, r.files(dataFiles))
	}
}

func TestDamageCostsOnlyTime(t *testing.T) {
	r := tripsRig(t, 6000)
	r.check(byKind)
	overwrite := func(path string) error {
		file := testbed.Must(os.OpenFile(path, os.O_WRONLY, 0))
		size := testbed.Must(file.Stat()).Size()
		_, err := file.WriteAt(slices.Repeat([]byte{0xA5}, int(size/2)), size/2)
		return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	}
	harms := []func(string) error{overwrite, os.Remove, func(path string) error { return os.Truncate(path, 0) }}
	for i := range r.files(dataFiles) {
		for h, harm := range harms {
			if testing.Short() && (i+h)%len(harms) > 0 {
				continue
			}
			pass, program := r.prepare(byKind)
			path := r.files(dataFiles)[i]
			testbed.Must(0, harm(path))
			if _, err := program.Run(t.Context()); !errors.Is(err, cached.ErrMissing) || !program.Missing() {
				t.Fatalf("%s, harm %d: got %v", path, h, err)
			}
			if _, program := r.restart().prepare(byKind); !program.Missing() {
				t.Fatalf("%s, harm %d: another process trusts the file", path, h)
			}
			testbed.Must(0, program.Fill(t.Context()))
			r.compare(byKind, pass, testbed.Must(program.Run(t.Context())))
		}
	}
}

func TestFilesThatAreCutShortDuringRunsDoNotCrashThem(t *testing.T) {
	slow(t)
	r := tripsRig(t, 20000)
	for round := range 6 {
		r.check(byKind)
		pass, program := r.prepare(byKind)
		paths := r.files(dataFiles)
		var cutter sync.WaitGroup
		cutter.Go(func() {
			for _, path := range paths[round*len(paths)/6:] {
				testbed.Must(0, os.Truncate(path, 0))
			}
		})
		if result, err := program.Run(t.Context()); err == nil {
			r.compare(byKind, pass, result)
		} else if !errors.Is(err, cached.ErrMissing) {
			t.Error(err)
		}
		cutter.Wait()
	}
}

func TestAResultOutlivesTheCache(t *testing.T) {
	r := tripsRig(t, 6000)
	const sql = "SELECT fare, min(kind) FROM t GROUP BY 1"
	pass, _ := r.prepare(sql)
	result := testbed.Must(r.answer(pass))
	for _, path := range r.files(dataFiles) {
		testbed.Must(0, os.Truncate(path, 0))
	}
	r.compare(sql, pass, result)
	if _, err := r.read(pass, result.Relation); err == nil {
		t.Error("the cells can be read after their release")
	}
}

func TestTheColumnUsedLongestAgoIsEvicted(t *testing.T) {
	r := newRig(t).write("t/a.parquet", 0, 20000, "hash(i) % 999 AS a, hash(-i) % 999 AS b, hash(2 * i) % 999 AS c").record("t")
	r.check("SELECT sum(a), sum(b) FROM t")
	r.capBytes = r.bytes() * 5 / 4
	for _, label := range r.files("label") {
		testbed.Must(0, os.Chtimes(label, time.Time{}, time.Unix(1, 0)))
	}
	r.check("SELECT sum(a) FROM t")
	r.check("SELECT sum(c) FROM t")
	if names := r.names(); names != "a c" {
		t.Errorf("the cache has %s", names)
	}
	_, program := r.prepare("SELECT sum(a), sum(c), sum(b) FROM t")
	if err := program.Fill(t.Context()); !errors.Is(err, cache.ErrFull) || !program.Missing() || r.bytes() > r.capBytes {
		t.Errorf("got %v, with %d bytes of %d", err, r.bytes(), r.capBytes)
	}
	r.check("SELECT sum(a), sum(c) FROM t")
}

func TestACacheThatCannotBeWrittenOnlyFailsToFill(t *testing.T) {
	r := tripsRig(t, 100)
	testbed.Must(0, os.WriteFile(r.cacheDir, nil, 0o600))
	pass, program := r.prepare(byKind)
	if err := program.Fill(t.Context()); err == nil || !program.Missing() {
		t.Errorf("got %v", err)
	}
	r.capBytes = 0
	if _, err := r.scanner.Prepare(t.Context(), pass); !errors.Is(err, cached.ErrUnsupported) {
		t.Errorf("with no cap, got %v", err)
	}
}

func TestCancelledFillsAddUp(t *testing.T) {
	r := tripsRig(t, 12000)
	for fills := 1; ; fills++ {
		// The cap is asked for before each file is written, so this ends a fill at about its fifth.
		ctx, cancel := context.WithCancel(t.Context())
		var asked sync.Mutex
		left := 8
		r.cache = cache.Open(r.cacheDir, func() int64 {
			asked.Lock()
			defer asked.Unlock()
			left--
			if left == 0 {
				cancel()
			}
			return 1 << 30
		})
		r.scanner = cached.New(r.engine, r.Executor.Binder, r.cache, r.config)
		_, program := r.prepare(byKind)
		err := program.Fill(ctx)
		cancel()
		if err == nil && fills > 1 {
			break
		}
		if !errors.Is(err, context.Canceled) || fills > 20 {
			t.Fatalf("fill %d: %v", fills, err)
		}
	}
	r.restart().check(byKind)
	if drafts := r.files("*-draft"); drafts != nil {
		t.Errorf("%q are left", drafts)
	}
}

func TestAFillResumesWithinAPiece(t *testing.T) {
	slow(t)
	r := newRig(t).write("t/a.parquet", 0, 300000, "'value ' || hash(i) % 50000 AS s, nullif(i % 1000, 7) AS n").record("t")
	r.config.PartRows = 0
	r = r.restart()
	const sql = "SELECT s, sum(n), min(n) FROM t GROUP BY 1"
	pass, program := r.prepare(sql)
	for wait := time.Millisecond; program.Missing(); wait += time.Millisecond / 4 {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		if err := program.Fill(ctx); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		cancel()
	}
	r.compare(sql, pass, testbed.Must(r.restart().answer(pass)))
}

func TestSeveralProcessesFillAndClearAtOnce(t *testing.T) {
	slow(t)
	r := tripsRig(t, 12000)
	pass := testbed.Must(r.passes(byKind))[0]
	var all sync.WaitGroup
	for i := range 3 {
		own := r.restart()
		all.Go(func() {
			for round := range 3 {
				if result, err := own.answer(pass); err == nil { // a fill may lose its folder
					own.compare(byKind, pass, result)
				}
				if i == 0 && round < 2 {
					_ = own.cache.Clear() // a filler may keep a folder from being removed
				}
			}
		})
	}
	all.Wait()
	r.check(byKind)
	if problems := testbed.Must(r.cache.Audit(false)); problems != nil {
		t.Error(problems)
	}
	testbed.Must(0, filepath.WalkDir(r.cacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && testbed.Must(entry.Info()).Mode()&0o077 != 0 {
			t.Errorf("%s is not private", path)
		}
		return err
	}))
}
