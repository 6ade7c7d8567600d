package lakes

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed"
)

// No writer at hand makes version 3 or equality deletes, so these tables are written out. They were at s3://old/i.

type record = map[string]any

const (
	listSchema = `{"type":"record","name":"manifest_file","fields":[{"name":"manifest_path","type":"string"},
		{"name":"manifest_length","type":"long"},{"name":"partition_spec_id","type":"int"},{"name":"sequence_number","type":"long"}]}`
	manifestSchema = `{"type":"record","name":"manifest_entry","fields":[{"name":"status","type":"int","default":1},
		{"name":"sequence_number","type":["null","long"],"default":null},
		{"name":"data_file","type":{"type":"record","name":"r2","fields":[
			{"name":"content","type":"int","default":0},{"name":"file_path","type":"string"},{"name":"file_format","type":"string","default":"PARQUET"},
			{"name":"partition","default":{},"type":{"type":"record","name":"r102","fields":[
				{"name":"n_bucket","type":["null","int"],"default":null},
				{"name":"day","type":["null",{"type":"int","logicalType":"date"}],"default":null}]}},
			{"name":"record_count","type":"long","default":0},{"name":"referenced_data_file","type":["null","string"],"default":null},
			{"name":"content_offset","type":["null","long"],"default":null},{"name":"content_size_in_bytes","type":["null","long"],"default":null}]}}]}`
	old = "s3://old/i/"
)

func (l *lab) avro(name, schema string, records ...record) int {
	var data bytes.Buffer
	w := testbed.Must(ocf.NewWriter(&data, testbed.Must(avro.Parse(schema)), ocf.WithCodec(ocf.DeflateCodec(1))))
	for _, r := range records {
		testbed.Must(0, w.Encode(r))
	}
	testbed.Must(0, w.Close())
	l.file("i/"+name, data.String())
	return data.Len()
}

// version writes a metadata file of the table i, whose snapshot has a manifest for each entry, with rising sequence numbers.
func (l *lab) version(name string, edit *strings.Replacer, entries ...record) string {
	var manifests []record
	for i, entry := range entries {
		path := fmt.Sprintf("metadata/%s-%d.avro", name, i)
		length := l.avro(path, manifestSchema, entry)
		manifests = append(manifests, record{"manifest_path": old + path, "manifest_length": length, "partition_spec_id": 0, "sequence_number": i + 1})
	}
	l.avro("metadata/"+name+".avro", listSchema, manifests...)
	return l.file("i/metadata/"+name+".metadata.json", edit.Replace(`{"format-version":3,"table-uuid":"one","location":"`+old+`",
		"current-schema-id":1,"schemas":[{"schema-id":0,"type":"struct","fields":[]},{"schema-id":1,"type":"struct","fields":[
			{"id":1,"name":"n","type":"long"},{"id":2,"name":"day","type":"date"},{"id":3,"name":"kind","type":"string","initial-default":"it's/old"}]}],
		"partition-specs":[{"spec-id":0,"fields":[{"source-id":1,"transform":"bucket[4]"},{"source-id":2,"transform":"identity"}]}],
		"current-snapshot-id":9007199254740993,"snapshots":[{"snapshot-id":9007199254740992,"manifest-list":"none"},
			{"snapshot-id":9007199254740993,"manifest-list":"`+old+`metadata/`+name+`.avro"}]}`))
}

var asItIs = strings.NewReplacer()

func entry(file record) record { return record{"data_file": file} }

func TestIcebergDeletesAndDefaults(t *testing.T) {
	l := newLab(t)
	l.parquet("i/data/a.parquet", "SELECT range AS was FROM range(5)", "FIELD_IDS {was: 1}")
	l.parquet("i/data/b.parquet", "SELECT 10 + range AS n, 'new' AS kind FROM range(5)", "FIELD_IDS {n: 1, kind: 3}")
	l.parquet("i/data/gone.parquet", "FROM (VALUES ('"+old+"data/a.parquet', 0), ('"+old+"data/a.parquet', 3), ('"+old+"data/b.parquet', 0)) t(file_path, pos)")
	vector, count := vectorOf(5, func(i uint64) bool { return i > 1 })
	l.file("i/data/v.puffin", "PFA1"+framed(vector))
	a := entry(record{"file_path": old + "data/a.parquet", "partition": record{"n_bucket": 3, "day": "2026-02-03"}})
	l.version("v1", asItIs, a,
		entry(record{"file_path": old + "data/gone.parquet", "content": 1}), // which is older than b
		entry(record{"file_path": old + "data/b.parquet"}),
		record{"status": 2, "data_file": record{"file_path": old + "data/equal.parquet", "content": 2}},
		entry(record{"file_path": old + "data/v.puffin", "content": 1, "file_format": "puffin", "referenced_data_file": old + "data/b.parquet",
			"content_offset": 4, "content_size_in_bytes": len(framed(vector)), "record_count": count}))
	l.upload("i")
	for _, path := range []string{l.Dir + "/i", l.url("i"), l.url("i/metadata/v1.metadata.json")} {
		l.add(path, ballpark.AddOptions{})
		l.gives("FROM t ORDER BY n", "1,2026-02-03,it's/old;2,2026-02-03,it's/old;4,2026-02-03,it's/old;10,,new;11,,new")
		l.drop()
	}
}

func TestWhichIcebergVersionIsCurrent(t *testing.T) {
	l := newLab(t)
	var files []record
	for i := range 3 {
		l.parquet(fmt.Sprintf("i/data/%d.parquet", i), "SELECT 1 AS n", "FIELD_IDS {n: 1}")
		files = append(files, entry(record{"file_path": fmt.Sprintf("%sdata/%d.parquet", old, i)}))
	}
	l.version("v9", asItIs, files[:1]...)
	l.add(l.Dir+"/i", ballpark.AddOptions{})
	named := l.version("v10", asItIs, files[:2]...)
	l.gives("SELECT count(*) FROM t", "2")

	failed := l.version("00010-failed", asItIs, files...)
	l.fails("SELECT count(*) FROM t", "have the same version", "add that file")
	l.add(named, ballpark.AddOptions{})
	l.gives("SELECT count(*) FROM t", "2")
	testbed.Must(0, os.Remove(failed))

	later := time.Now().Add(time.Hour)
	testbed.Must(0, os.Chtimes(l.version("v1", strings.NewReplacer(`"one"`, `"two"`), files...), later, later))
	l.says(l.tryAdd(l.Dir+"/i"), "are of different tables")
}

func TestWhatIcebergIsRefused(t *testing.T) {
	l := newLab(t)
	l.parquet("i/data/a.parquet", "SELECT 1 AS n")
	file := old + "data/a.parquet"
	for want, write := range map[string]func(){
		"equality deletes":        func() { l.version("v1", asItIs, entry(record{"file_path": file, "content": 2})) },
		"files of the format ORC": func() { l.version("v1", asItIs, entry(record{"file_path": file, "file_format": "ORC"})) },
		"no field ids":            func() { l.version("v1", asItIs, entry(record{"file_path": file})) },
		"format version 4":        func() { l.version("v1", strings.NewReplacer(`version":3`, `version":4`)) },
		`the type "geometry"`:     func() { l.version("v1", strings.NewReplacer(`"date"`, `"geometry"`)) },
		"encryption":              func() { l.version("v1", strings.NewReplacer(`"manifest-list"`, `"key-id":"k","manifest-list"`)) },
		"differ only in letter":   func() { l.version("v1", strings.NewReplacer(`"day"`, `"N"`)) },
		"v1-0.avro is malformed": func() {
			l.version("v1", asItIs, entry(record{"file_path": file}))
			l.avro("metadata/v1-0.avro", manifestSchema)
		},
	} {
		write()
		l.says(l.tryAdd(l.Dir+"/i"), "the Iceberg table "+l.Dir, want)
	}
}
