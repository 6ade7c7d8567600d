package lake

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/fetch"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
	"github.com/ballpark-sql/ballpark/internal/source/lake/delta"
	"github.com/ballpark-sql/ballpark/internal/source/lake/iceberg"
)

// A follower compares the log of a Delta or an Iceberg table with the files that the table recorded.
// It is not safe for concurrent use.
type follower struct {
	table    *catalog.Table
	engine   *duck.Engine
	objects  *fetch.Table
	progress func(stage string, done float64)

	// last is the latest snapshot, and lake describes it.
	last *catalog.Snapshot
	lake *catalog.Lake
}

// survey gives the table at the head of its log. Unless it is thorough, it takes the files that it knows on trust.
func (f *follower) survey(ctx context.Context, thorough bool) (*catalog.Snapshot, error) {
	err := f.advance(ctx, thorough)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("cannot read the %s table %s: %w", f.table.Lake.Format, f.table.Sources[0].Path, err)
	}
	return f.last, err
}

func (f *follower) advance(ctx context.Context, thorough bool) error {
	folder := &commit.Folder{Root: rootOf(f.table), Objects: f.objects, Engine: f.engine}
	f.progress("reading the log", 0)
	log, err := f.open(ctx, folder)
	if err != nil {
		return err
	}
	earlier, was := f.table.Files, f.table.Lake
	if f.last != nil {
		earlier, was = f.last.Files, f.lake
	}
	if !thorough && was.Head == log.Head() && (f.last != nil || f.resume()) {
		return nil
	}
	if thorough {
		_, err = folder.List(ctx, "")
	} else {
		for _, file := range earlier {
			folder.Know(fetch.InfoOf(file))
		}
	}
	if err != nil {
		return err
	}
	table, err := log.Read(ctx)
	if err != nil {
		return err
	}
	schema, _ := json.Marshal(table.Schema)
	r := &reading{follower: f, folder: folder, schema: table.Schema, was: was, layouts: map[string]layout{}}
	r.lake = &catalog.Lake{Format: was.Format, Head: log.Head(), Schema: catalog.Digest(string(schema)), Files: len(table.Files)}
	if was.Schema == r.lake.Schema {
		r.earlier = earlier.ByPath()
	}
	return r.run(ctx, table.Files)
}

func (f *follower) open(ctx context.Context, folder *commit.Folder) (commit.Log, error) {
	switch path := f.table.Sources[0].Path; {
	case f.table.Lake.Format == ingest.Delta:
		return delta.Open(ctx, folder)
	case ingest.IsIcebergMetadata(path):
		return iceberg.OpenAt(ctx, folder, path)
	default:
		return iceberg.Open(ctx, folder)
	}
}

// resume takes the table as it was recorded, if that tells all. Which rows are deleted is only in the log.
func (f *follower) resume() bool {
	table := f.table
	if table.Lake.Files != len(table.Files) || table.Lake.Deletions {
		return false
	}
	files := slices.Clone(table.Files)
	for i, file := range files {
		files[i].Access = catalog.Access{Via: f.objects.Path(fetch.InfoOf(file), ""), Mapping: table.Lake.Mappings[file.Layout]}
		if files[i].Mapping == nil {
			return false
		}
	}
	f.last, f.lake = &catalog.Snapshot{Table: table, Columns: table.Columns, Files: files, Known: files}, table.Lake
	return true
}

// A reading turns the files of one commit into a snapshot.
type reading struct {
	*follower
	folder    *commit.Folder
	schema    commit.Schema
	was, lake *catalog.Lake
	// earlier has the files that need no new look, if they are unchanged.
	earlier map[string]catalog.File

	mu      sync.Mutex
	layouts map[string]layout // by the digest of a file's schema
}

// A layout is what files with the same Parquet schema share.
type layout struct {
	name    string
	columns *[]duck.Column
	mapping *catalog.Mapping
}

func (r *reading) run(ctx context.Context, listed []commit.File) (err error) {
	now := &catalog.Snapshot{Table: r.table, Files: make(catalog.Files, len(listed))}
	if now.Columns, err = r.columns(ctx); err != nil {
		return err
	}
	slices.SortFunc(listed, func(a, b commit.File) int { return strings.Compare(a.URL, b.URL) })
	err = ingest.InParallel(ctx, len(listed), func(done float64) { r.progress("reading footers", done) },
		func(ctx context.Context, i int) (err error) {
			if i > 0 && listed[i].URL == listed[i-1].URL {
				return fmt.Errorf("its log has %s twice", listed[i].URL)
			}
			now.Files[i], err = r.file(ctx, listed[i])
			return err
		})
	if err != nil {
		return err
	}
	r.objects.Listed()
	recorded := r.table.Files.ByPath()
	r.lake.Mappings = map[string]*catalog.Mapping{}
	for i := range now.Files {
		file := &now.Files[i]
		r.lake.Mappings[file.Layout], r.lake.Deletions = file.Mapping, r.lake.Deletions || file.Deleted != nil
		if old := recorded[file.Path]; old.Stamp == file.Stamp && old.Partition == file.Partition {
			file.ID = old.ID
			now.Known = append(now.Known, *file)
		} else {
			now.Fresh = append(now.Fresh, *file)
		}
	}
	// A commit that deletes a file says so, and is no cause for a note. So no file is Gone.
	if r.last == nil || r.last.Version() != now.Version() {
		r.last = now
	}
	r.follower.lake = r.lake
	return nil
}

// columns are the table's, with their types as DuckDB spells them.
func (r *reading) columns(ctx context.Context) (columns []duck.Column, err error) {
	if err := duck.CheckWidth(len(r.schema.Fields)); err != nil {
		return nil, err
	}
	for _, field := range r.schema.Fields {
		if other, taken := catalog.FindColumn(columns, field.Name); taken {
			return nil, commit.Unsupported(fmt.Sprintf("names that differ only in letter case (%s and %s)", other.Name, field.Name))
		}
		columns = append(columns, duck.Column{Name: field.Name, Type: duck.Type(field.SQL())})
	}
	return r.engine.Describe(ctx, catalog.Nothing(columns))
}

func (r *reading) file(ctx context.Context, listed commit.File) (file catalog.File, err error) {
	info, err := r.folder.Stat(ctx, listed.URL)
	if err != nil {
		return file, err
	}
	file = catalog.File{Path: info.URL, Version: info.Version, Stamp: fetch.StampOf(info), Bytes: info.Size}
	file.Via = r.objects.Path(info, "")
	old := r.earlier[file.Path]
	file.Stamp.Changed = identity(old.Layout, listed.Deleted)
	if mapping := r.was.Mappings[old.Layout]; mapping != nil && old.Stamp == file.Stamp {
		file.Layout, file.Columns, file.Mapping, file.Rows = old.Layout, old.Columns, mapping, old.Rows
	} else if err := r.inspect(ctx, &file, listed.Deleted); err != nil {
		return file, fmt.Errorf("%s: %w", file.Path, err)
	}
	if len(listed.Deleted) > 0 {
		file.Deleted = duck.Delete(listed.Deleted)
	}
	file.Partition, err = r.partition(listed, *file.Mapping)
	return file, err
}

// identity is a hash of what decides a file's rows, beside its bytes and its partition.
func identity(layout string, deleted []uint32) int64 {
	sum := xxhash.New()
	_, _ = sum.WriteString(layout)
	_ = binary.Write(sum, binary.LittleEndian, deleted)
	return int64(sum.Sum64())
}

// inspect fills in what a file's footer says.
func (r *reading) inspect(ctx context.Context, file *catalog.File, deleted []uint32) error {
	reader := catalog.Files{*file}.Reader()
	l, err := r.layoutOf(ctx, file.Via, reader)
	if err != nil {
		return err
	}
	counted, err := r.engine.Rows(ctx, "SELECT count(*) FROM "+reader)
	if err != nil {
		return err
	}
	rows, _ := counted[0][0].(int64)
	if n := len(deleted); n > 0 && rows > 1<<32 {
		return commit.ErrTooManyDeleted
	} else if n > 0 && int64(deleted[n-1]) >= rows {
		return fmt.Errorf("the log deletes its row %d, and it has only %d", deleted[n-1], rows)
	}
	file.Layout, file.Columns, file.Mapping = l.name, l.columns, l.mapping
	file.Rows, file.Stamp.Changed = rows-int64(len(deleted)), identity(l.name, deleted)
	return nil
}

func (r *reading) layoutOf(ctx context.Context, path, reader string) (layout, error) {
	root, err := readSchema(ctx, r.engine, path)
	if err != nil {
		return layout{}, err
	}
	stored, _ := json.Marshal(root.Children)
	r.mu.Lock()
	defer r.mu.Unlock()
	if l, known := r.layouts[string(stored)]; known {
		return l, nil
	}
	mapping, err := mappingOf(r.schema, root)
	if err != nil {
		return layout{}, err
	}
	columns, err := r.engine.Describe(ctx, "FROM "+reader)
	if err != nil {
		return layout{}, err
	}
	l := layout{catalog.Digest(fmt.Sprintf("%s %q", stored, mapping)), &columns, &mapping}
	r.layouts[string(stored)] = l
	return l, nil
}

// partition has the values of the columns that a file lacks: those that the log gives it, or else their defaults.
func (r *reading) partition(listed commit.File, mapping catalog.Mapping) (string, error) {
	var folders []string
	for _, field := range r.schema.Fields {
		if _, own := mapping[field.Name]; own {
			continue
		}
		value, found, err := listed.Value(field)
		if err != nil {
			return "", err
		}
		if !found && field.Default != nil {
			value, found = catalog.FolderValue{Text: *field.Default}, true
		}
		if value.Column = field.Name; found {
			folders = append(folders, value.Folder())
		}
	}
	return strings.Join(folders, "/"), nil
}
