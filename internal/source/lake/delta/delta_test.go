package delta

import (
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/source/object"
)

func FuzzCommit(f *testing.F) {
	f.Add(`{"protocol":{"minReaderVersion":2}}
{"metaData":{"format":{"provider":"parquet"},"partitionColumns":["p"],"configuration":{"delta.columnMapping.mode":"none"},"schemaString":` +
		`"{\"type\":\"struct\",\"fields\":[{\"name\":\"p\",\"type\":\"timestamp\"},{\"name\":\"m\",\"type\":{\"type\":\"map\",` +
		`\"keyType\":\"decimal(4,2)\",\"valueType\":{\"type\":\"array\",\"elementType\":\"long\"}}}]}"}}
{"add":{"path":"a%20b","partitionValues":{"p":"2026-01-01 00:00:00"},"deletionVector":{"storageType":"i","cardinality":6,` +
		`"pathOrInlineDv":"^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"}}}
{"remove":{"path":"c"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		actions, _ := parseActions([]byte(text))
		s := replay([][]action{actions})
		schema, err := s.schema()
		if err != nil {
			return
		}
		for _, field := range schema.Fields {
			if field.SQL() == "" || len(field.Names) != 1 {
				t.Errorf("the field %+v has no type, or no name", field)
			}
			for _, file := range s.files {
				if _, found, _ := file.value(field); found != field.Partition {
					t.Errorf("%s has a value: %v", field.Name, found)
				}
			}
		}
		for _, file := range s.files {
			if v := file.DeletionVector; v != nil && v.StorageType == "i" {
				if got, err := v.read(t.Context(), nil); err == nil && int64(len(got)) != v.Cardinality {
					t.Errorf("a vector of %d rows has %d", v.Cardinality, len(got))
				}
			}
		}
	})
}

func FuzzSegment(f *testing.F) {
	const zeros = "0000000000000000000"
	f.Add(zeros + "0.json " + zeros + "1.json " + zeros + "1.checkpoint.parquet " + zeros + "2.json " + zeros + "2.checkpoint.0000000001.0000000002.parquet")
	f.Fuzz(func(t *testing.T, names string) {
		var listed []object.Info
		for name := range strings.FieldsSeq(names) {
			listed = append(listed, object.Info{URL: name, Size: 1})
		}
		checkpoint, commits, err := segment(listed, "")
		inOrder := slices.IsSortedFunc(slices.Concat(checkpoint, commits), func(a, b object.Info) int { return strings.Compare(a.URL[:20], b.URL[:20]) })
		if err == nil && (!inOrder || checkpoint == nil && commits[0].URL != zeros+"0.json") {
			t.Errorf("got %v and %v", checkpoint, commits)
		}
	})
}
