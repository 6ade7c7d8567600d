package iceberg

import (
	"bytes"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/lake/commit"
)

func FuzzMetadata(f *testing.F) {
	f.Add(`{"format-version":2,"properties":{"schema.name-mapping.default":"[{\"field-id\":1,\"names\":[\"a\"]}]"},"current-schema-id":0,
		"schemas":[{"type":"struct","fields":[{"id":1,"name":"a","type":"fixed[2]","initial-default":"00ff"},
		{"id":2,"name":"m","type":{"type":"map","key":"decimal(4, 2)","value":{"type":"list","element":"long"}}}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseMetadata([]byte(text))
		if err != nil {
			return
		}
		schema, err := m.schema()
		for _, field := range schema.Fields {
			if err == nil && field.SQL() == "" {
				t.Errorf("the field %+v has no type", field)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	schema, err := avro.Parse(`{"type":"record","name":"e","fields":[{"name":"status","type":"int"},{"name":"data_file","type":
		{"type":"record","name":"f","fields":[{"name":"file_path","type":"string"},{"name":"file_format","type":"string"},
		{"name":"partition","type":{"type":"record","name":"p","fields":[{"name":"x","type":["null","long"]}]}}]}}]}`)
	if err != nil {
		f.Fatal(err)
	}
	var data bytes.Buffer
	w, _ := ocf.NewWriter(&data, schema)
	file := map[string]any{"file_path": "a", "file_format": "PARQUET", "partition": map[string]any{"x": 1}}
	if err := w.Encode(map[string]any{"status": 1, "data_file": file}); err != nil || w.Close() != nil {
		f.Fatal(err)
	}
	f.Add(data.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := parseManifest(data, manifest{}, []partitionField{{1, "identity"}})
		for _, e := range entries {
			_, _, _ = e.value(commit.Field{ID: 1, Type: duck.BigInt})
			if err == nil && (e.path == "" || e.check() != nil) {
				t.Errorf("the entry %+v was taken", e)
			}
		}
	})
}
