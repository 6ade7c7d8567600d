package access

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
)

// A Table is a snapshot whose samples are ready to query. It is safe for concurrent use.
//
// The samples stand for the known files. Their rows from files that are gone are
// filtered out, and fresh files are read in full by every query.
type Table struct {
	Snapshot *catalog.Snapshot
	Site     site.Site
	// Live passes the sampled rows whose file is known.
	Live []*syntax.Expr

	engine     *duck.Engine
	samples    *catalog.Samples
	dir        string
	seals      catalog.Seals
	base       *Family
	stratified []*Family
	keyed      []*Family
	fresh      *scan.Source
	tails      []catalog.ClassStats
	library    *collect.Library
}

// Load reads a version of a snapshot's samples, which lie at a site. Its error is a Refusal
// if they no longer help, and a catalog.Damage if they are not as they were written.
func Load(engine *duck.Engine, at site.Site, snapshot *catalog.Snapshot, version catalog.Version, statisticBytes func() int64) (*Table, error) {
	name := snapshot.Table.Name
	if 5*snapshot.Fresh.Rows() > 2*snapshot.Files.Rows() || snapshot.Known.Rows() == 0 {
		return nil, Refusef("much of %s has changed since it was sampled", name)
	}
	samples, err := version.Read()
	if err != nil {
		return nil, err
	}
	seals := samples.Seals(version.Dir)
	if err := seals.Verify(); err != nil {
		return nil, err
	}
	columns, fits := catalog.Widen(samples.Columns, snapshot.Columns)
	if !fits {
		return nil, Refusef("a column of %s has gone or changed its type since it was sampled", name)
	}
	samples.Columns = columns

	t := &Table{Snapshot: snapshot, Site: at, engine: engine, samples: samples, dir: version.Dir, seals: seals}
	t.Live = liveRows(snapshot, samples.Stale)
	t.fresh = &scan.Source{Site: at, Files: snapshot.Fresh, Columns: columns}
	t.tails = t.merge(samples.Classes)
	builder := sample.Builder{Engine: engine, Site: at, Samples: samples, Files: snapshot.Known, Dir: t.dir, Seed: snapshot.Table.Seed}
	t.library = collect.NewLibrary(builder, version.Statistics(), statisticBytes)
	for _, stored := range samples.Families {
		switch f := t.newFamily(stored); {
		case stored.Keyed():
			t.keyed = append(t.keyed, f)
		case stored.Stratified():
			t.stratified = append(t.stratified, f)
		default:
			t.base = f
		}
	}
	return t, nil
}

// liveRows is the filter that leaves out the sampled rows of files that are gone or changed.
func liveRows(snapshot *catalog.Snapshot, stale []catalog.FileID) []*syntax.Expr {
	known := slices.Sorted(slices.Values(snapshot.Known.IDs()))
	var gone []catalog.FileID
	for _, id := range slices.Concat(stale, snapshot.Table.Files.IDs()) {
		if _, found := slices.BinarySearch(known, id); !found {
			gone = append(gone, id)
		}
	}
	if gone == nil {
		return nil
	}
	return []*syntax.Expr{sample.Without(gone)}
}

// Unaltered returns a catalog.Damage if a file of the samples has changed since Load.
func (t *Table) Unaltered() error { return t.seals.Unaltered() }

// Base is the family that every sampled table has.
func (t *Table) Base() *Family { return t.base }

// SampledRows counts the rows that the samples stand for.
func (t *Table) SampledRows() float64 { return float64(t.Snapshot.Known.Rows()) }

// Rows counts all the table's rows.
func (t *Table) Rows() float64 { return float64(t.Snapshot.Files.Rows()) }

// FirstSegment is SQL that reads the first segment of the base family, and its rows.
func (t *Table) FirstSegment() (sql string, rows int64) {
	first := slices.MaxFunc(t.base.Stored.Segments, func(a, b catalog.Segment) int { return int(a.First - b.First) })
	return t.base.Source.Relation([]catalog.Segment{first}), first.RowsAt(0)
}

// Glance is SQL that reads some rows of the base family, enough to tell how many values its columns take.
func (t *Table) Glance() string {
	return "(FROM " + t.base.Source.Relation(t.base.Stored.Segments) + " LIMIT 250_000)"
}

// Few reports whether a column is known to have few values.
func (t *Table) Few(column string) bool { return t.samples.Distinct[column] > 0 }

// Library has the table's statistics.
func (t *Table) Library() *collect.Library { return t.library }

// merge combines the known files' statistics, into a list by tail class.
func (t *Table) merge(byFile map[catalog.FileID][]catalog.ClassStats) []catalog.ClassStats {
	merged := make([]catalog.ClassStats, t.samples.Top()+1)
	for c := range merged {
		merged[c] = catalog.ClassStats{Class: catalog.Class(c), Ranges: map[string][2]float64{}}
	}
	for _, file := range t.Snapshot.Known {
		for _, stats := range byFile[file.ID] {
			all := &merged[min(stats.Class, t.samples.Top())]
			all.Rows += stats.Rows
			all.Unbounded = all.Unbounded || stats.Unbounded
			for sql, ends := range stats.Ranges {
				if old, present := all.Ranges[sql]; present {
					ends = [2]float64{min(old[0], ends[0]), max(old[1], ends[1])}
				}
				all.Ranges[sql] = ends
			}
		}
	}
	return merged
}
