package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/avro/ocf"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
)

// What a file of a manifest holds, and the status of one that a snapshot has removed.
const (
	dataContent, positionDeletes, equalityDeletes = 0, 1, 2

	removed = 2
)

// A record is one of an Avro file.
type record map[string]any

func (r record) text(name string) string {
	text, _ := r[name].(string)
	return text
}

// number is 0 for a field that is null or absent, as version 1's sequence numbers are.
func (r record) number(name string) int64 {
	if small, ok := r[name].(int32); ok {
		return int64(small)
	}
	n, _ := r[name].(int64)
	return n
}

func (r record) record(name string) record {
	inner, _ := r[name].(map[string]any)
	return inner
}

// An avroType is a record in an Avro schema.
type avroType struct {
	Fields []struct {
		Name string
		Type json.RawMessage
	}
}

func (t avroType) field(name string) (inner avroType) {
	for _, f := range t.Fields {
		if f.Name == name {
			_ = json.Unmarshal(f.Type, &inner) // any other type has no fields
		}
	}
	return inner
}

// eachRecord visits those of an Avro file, with its schema.
func eachRecord(data []byte, visit func(record, avroType) error) error {
	in, err := ocf.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	var schema avroType
	if err := json.Unmarshal(in.Metadata()["avro.schema"], &schema); err != nil {
		return err
	}
	for {
		var r map[string]any
		if err := in.Decode(&r); errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(r, schema); err != nil {
			return err
		}
	}
}

// A manifest is as its list describes it.
type manifest struct {
	path           string
	spec, sequence int64
	// length is 0 if there is no list.
	length int64
}

// An entry is a file of a snapshot.
type entry struct {
	path, format      string
	content, sequence int64
	// identity has the values of its partition that are those of columns, by the columns' ids.
	identity map[int64]any
	// The rest describes a deletion vector.
	referenced            string
	offset, length, count int64
}

// parseManifest gives the files that a manifest has not removed.
func parseManifest(data []byte, m manifest, spec []partitionField) (entries []entry, err error) {
	var partition *avroType
	err = eachRecord(data, func(r record, schema avroType) error {
		file := r.record("data_file")
		e := entry{
			path: file.text("file_path"), format: strings.ToUpper(file.text("file_format")), content: file.number("content"),
			sequence: r.number("sequence_number"), referenced: file.text("referenced_data_file"), identity: map[int64]any{},
			offset: file.number("content_offset"), length: file.number("content_size_in_bytes"), count: file.number("record_count"),
		}
		if r["sequence_number"] == nil {
			e.sequence = m.sequence
		}
		if partition == nil {
			partition = new(schema.field("data_file").field("partition"))
		}
		for i, field := range spec[:min(len(spec), len(partition.Fields))] {
			if field.Transform == "identity" {
				e.identity[field.SourceID] = file.record("partition")[partition.Fields[i].Name]
			}
		}
		switch {
		case e.path == "":
			return errors.New("an entry names no file")
		case r.number("status") == removed:
			return nil
		case file["key_metadata"] != nil:
			return errEncrypted
		}
		entries = append(entries, e)
		return e.check()
	})
	return entries, err
}

func (e entry) check() error {
	switch {
	case e.content == equalityDeletes:
		return commit.Unsupported("equality deletes")
	case e.content != dataContent && e.content != positionDeletes:
		return commit.Unsupported(fmt.Sprint("files of the content type ", e.content))
	case e.format != "PARQUET" && !e.isVector():
		return commit.Unsupported("files of the format " + e.format)
	default:
		return nil
	}
}

func (e entry) isVector() bool { return e.content == positionDeletes && e.format == "PUFFIN" }

func (e entry) value(column commit.Field) (value catalog.FolderValue, found bool, err error) {
	stored, found := e.identity[column.ID]
	if value.Null = stored == nil; !value.Null {
		value.Text, err = partitionText(column, stored)
	}
	return value, found, err
}

// A scan finds the files of a snapshot.
type scan struct {
	folder   *commit.Folder
	metadata *metadata
	// location, if set, is how the metadata spells the folder's root.
	location string
}

func (s *scan) resolve(path string) (string, error) {
	if below, found := strings.CutPrefix(path, s.location); found && s.location != "" {
		return s.folder.Root + "/" + below, nil
	}
	return s.folder.Resolve(path)
}

// parse hands over the bytes of a file of the metadata.
func (s *scan) parse(ctx context.Context, path string, use func(data []byte) error) error {
	url, err := s.resolve(path)
	if err != nil {
		return err
	}
	data, err := s.folder.ReadAll(ctx, url)
	if err != nil {
		return err
	}
	err = use(data)
	if _, named := errors.AsType[commit.Unsupported](err); err != nil && !named {
		return fmt.Errorf("%s is malformed: %w", url, err)
	}
	return err
}

func (s *scan) manifests(ctx context.Context, current snapshot) (manifests []manifest, err error) {
	if current.ManifestList == "" {
		for _, path := range current.Manifests {
			manifests = append(manifests, manifest{path: path})
		}
		return manifests, nil
	}
	err = s.parse(ctx, current.ManifestList, func(data []byte) error {
		return eachRecord(data, func(r record, _ avroType) error {
			manifests = append(manifests,
				manifest{r.text("manifest_path"), r.number("partition_spec_id"), r.number("sequence_number"), r.number("manifest_length")})
			return nil
		})
	})
	return manifests, err
}

func (s *scan) files(ctx context.Context, current snapshot) ([]commit.File, error) {
	manifests, err := s.manifests(ctx, current)
	if err != nil {
		return nil, err
	}
	each := make([][]entry, len(manifests))
	err = ingest.InParallel(ctx, len(manifests), func(float64) {}, func(ctx context.Context, i int) error {
		spec, err := s.metadata.spec(manifests[i].spec)
		if err != nil {
			return err
		}
		return s.parse(ctx, manifests[i].path, func(data []byte) (err error) {
			if int64(len(data)) < manifests[i].length { // one that ends with a block would pass for whole
				return errors.New("it is cut short")
			}
			each[i], err = parseManifest(data, manifests[i], spec)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	var data, deletes []entry
	for _, e := range slices.Concat(each...) {
		if e.content == dataContent {
			data = append(data, e)
		} else {
			deletes = append(deletes, e)
		}
	}
	deleted, err := s.deleted(ctx, data, deletes)
	if err != nil {
		return nil, err
	}
	files := make([]commit.File, len(data))
	for i, e := range data {
		slices.Sort(deleted[e.path])
		files[i] = commit.File{Deleted: slices.Compact(deleted[e.path]), Value: e.value}
		if files[i].URL, err = s.resolve(e.path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// deleted gives the positions that some delete files name in each data file, in any order. A deletion
// vector has all those of the delete files that it replaces, so they may be taken together.
func (s *scan) deleted(ctx context.Context, data, deletes []entry) (map[string][]uint32, error) {
	sequences, deleted := map[string]int64{}, map[string][]uint32{}
	for _, e := range data {
		sequences[e.path] = e.sequence
	}
	var mu sync.Mutex
	return deleted, ingest.InParallel(ctx, len(deletes), func(float64) {}, func(ctx context.Context, i int) error {
		found, err := s.readDeletes(ctx, deletes[i])
		mu.Lock()
		defer mu.Unlock()
		for path, positions := range found {
			if sequence, live := sequences[path]; live && sequence <= deletes[i].sequence {
				deleted[path] = append(deleted[path], positions...)
			}
		}
		return err
	})
}

// readDeletes gives the positions that one delete file or vector names, by data file.
func (s *scan) readDeletes(ctx context.Context, e entry) (found map[string][]uint32, err error) {
	url, err := s.resolve(e.path)
	if err != nil {
		return nil, err
	}
	found = map[string][]uint32{}
	if e.isVector() {
		found[e.referenced], err = s.folder.ReadVector(ctx, url, e.offset, e.length, e.count)
		return found, err
	}
	reader, err := s.folder.Parquet(ctx, url)
	if err != nil {
		return nil, err
	}
	sql := "SELECT coalesce(file_path::VARCHAR, ''), coalesce(pos::BIGINT, -1) FROM " + reader
	return found, s.folder.Engine.Each(ctx, sql, func(chunk duck.Chunk) error {
		var path string
		for row, position := range duck.Slice[int64](&chunk.Columns[1]) {
			if text := chunk.Columns[0].Bytes(row); path != string(text) {
				path = string(text)
			}
			if position < 0 || path == "" {
				return fmt.Errorf("%s is malformed", url)
			} else if position > math.MaxUint32 || len(found[path]) >= commit.MostDeleted {
				return commit.ErrTooManyDeleted
			}
			found[path] = append(found[path], uint32(position))
		}
		return nil
	})
}
