package lakes

import (
	"encoding/ascii85"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// No writer at hand makes deletion vectors or the newer checkpoints, so these logs are written out.

// commit writes a version of the table d.
func (l *lab) commit(version int, actions ...string) {
	l.file(fmt.Sprintf("d/_delta_log/%020d.json", version), strings.Join(actions, "\n")+"\n")
}

func quote(value any) string { return string(testbed.Must(json.Marshal(value))) }

func protocol(features ...string) string {
	return fmt.Sprintf(`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":%s,"writerFeatures":%[1]s}}`, quote(features))
}

// field is one of a schema. With an id, it is called cID in the files.
func field(name, kind string, id ...int) string {
	mapping := ""
	if !strings.HasPrefix(kind, "{") {
		kind = quote(kind)
	}
	for _, id := range id {
		mapping = fmt.Sprintf(`"delta.columnMapping.id":%d,"delta.columnMapping.physicalName":"c%[1]d"`, id)
	}
	return fmt.Sprintf(`{"name":%s,"type":%s,"nullable":true,"metadata":{%s}}`, quote(name), kind, mapping)
}

func structOf(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

func metaData(mode string, partitions []string, fields ...string) string {
	return fmt.Sprintf(`{"metaData":{"id":"1","format":{"provider":"parquet","options":{}},"schemaString":%s,"partitionColumns":%s,`+
		`"configuration":{"delta.columnMapping.mode":%q}}}`, quote(structOf(fields...)), quote(append([]string{}, partitions...)), mode)
}

// change is an add or a remove. vector is blank, or a descriptor.
func (l *lab) change(kind, path, values, vector string) string {
	if vector != "" {
		vector = `,"deletionVector":` + vector
	}
	size := testbed.Must(os.Stat(filepath.Join(l.Dir, "d", path))).Size()
	return fmt.Sprintf(`{%q:{"path":%q,"partitionValues":{%s},"size":%d,"modificationTime":1,"dataChange":true%s}}`, kind, path, values, size, vector)
}

// vectorOf serialises the positions below some number that are chosen.
func vectorOf(rows uint64, chosen func(uint64) bool) (vector []byte, count uint64) {
	bitmap := roaring64.New()
	for i := range rows {
		if chosen(i) {
			bitmap.Add(i)
		}
	}
	bitmap.RunOptimize()
	return append([]byte{0xD1, 0xD3, 0x39, 0x64}, testbed.Must(bitmap.ToBytes())...), bitmap.GetCardinality()
}

func framed(vector []byte) string {
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(vector))), vector...)
	return string(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(vector)))
}

func inline(rows uint64, chosen func(uint64) bool) string {
	const z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	vector, count := vectorOf(rows, chosen)
	padded := slices.Concat(vector, make([]byte, -len(vector)&3))
	ascii := make([]byte, ascii85.MaxEncodedLen(len(padded)))
	text := strings.ReplaceAll(string(ascii[:ascii85.Encode(ascii, padded)]), "z", "!!!!!")
	text = strings.Map(func(digit rune) rune { return rune(z85[digit-'!']) }, text)
	return fmt.Sprintf(`{"storageType":"i","pathOrInlineDv":%q,"sizeInBytes":%d,"cardinality":%d}`, text, len(vector), count)
}

// The protocol's own example of a file's name, and of how a log spells it.
const (
	vectorFile = "d/ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
	vectorName = "ab^-aqEH.-t@S}K{vb[*k^"
)

// writeVectors makes the table d of two files, and deletes rows of each in turn. After each commit it makes them the true table.
func (l *lab) writeVectors(rows int, committed func()) {
	for i, name := range []string{"a", "b"} {
		l.parquet("d/"+name+".parquet", fmt.Sprintf("SELECT id, payment, fare FROM (SELECT %s FROM range(%d, %d) r(i))", testlab.Trips, i*rows, (i+1)*rows))
	}
	leaving := func(condition string) {
		l.Exec(fmt.Sprintf("CREATE OR REPLACE VIEW t AS FROM %s WHERE %s", duck.Text(l.Dir+"/d/*.parquet"), condition))
		l.Truth = map[string]*duck.Result{}
		committed()
	}
	first := inline(100, func(i uint64) bool { return i%10 == 0 })
	l.commit(0, protocol("deletionVectors"), metaData("none", nil, field("id", "long"), field("payment", "string"), field("fare", "double")),
		l.change("add", "a.parquet", "", first), l.change("add", "b.parquet", "", ""))
	leaving("NOT (id < 100 AND id % 10 = 0)")

	vector, count := vectorOf(uint64(rows), func(i uint64) bool { return i%2 == 0 || int(i) > rows-1000 })
	l.file(vectorFile, "\x01"+framed([]byte("another"))+framed(vector))
	second := fmt.Sprintf(`{"storageType":"u","pathOrInlineDv":%q,"offset":16,"sizeInBytes":%d,"cardinality":%d}`, vectorName, len(vector), count)
	l.commit(1, l.change("add", "a.parquet", "", second), l.change("remove", "a.parquet", "", first))
	leaving(fmt.Sprintf("id >= %d OR id %% 2 = 1 AND id <= %d", rows, rows-1000))
}

func TestDeletionVectors(t *testing.T) {
	l := newLab(t)
	check := func() {
		l.same("SELECT payment, count(*), sum(id), min(id) FROM t GROUP BY ALL")
		l.Estimated(testlab.NewClaim("SELECT payment, count(*), sum(fare) FROM t GROUP BY ALL", 1, 0.05))
	}
	l.writeVectors(130_000, func() {
		if len(testbed.Must(l.DB.Tables())) == 0 {
			l.add(l.Dir+"/d", sampled())
		}
		check()
	})
	l.refresh()
	l.DB = l.OpenAs(ballpark.Options{})
	check()
	const byFare = "SELECT payment, max(fare), sum(id) FROM t WHERE id > 100 GROUP BY ALL"
	l.Query(byFare)
	testbed.Must(0, l.DB.Collect(l.Context()))
	if from := l.same(strings.Replace(byFare, "100", "50_000", 1)).Stats.Sample; from != "column cache" {
		t.Errorf("the answer came from %q; the cache has %v", from, testbed.Must(l.DB.Cached()))
	}

	l.drop()
	l.upload("d")
	l.add(l.url("d"), sampled())
	check()

	l.drop()
	l.file(vectorFile, strings.Replace(string(testbed.Must(os.ReadFile(l.Dir+"/"+vectorFile))), "\x55\x55", "\x55\x54", 1))
	l.says(l.tryAdd(l.Dir+"/d"), "does not match its checksum")
}

func TestDeltalakeReadsThoseVectorsAlike(t *testing.T) {
	l := newLab(t)
	l.writeVectors(8000, func() {}) // in a longer file, deltalake 1.5 can apply a vector 8,192 rows out of place
	l.python("delta", "d")
	l.readsAsWritten("d", l.Dir+"/d")
}

func TestARefreshReadsOnlyWhatACommitChanged(t *testing.T) {
	l := newLab(t)
	write := func(name string, rows int) int64 {
		l.parquet("d/"+name, fmt.Sprintf("SELECT id, payment, fare FROM (SELECT %s FROM range(%d) r(i))", testlab.Trips, rows))
		return testbed.Must(os.Stat(l.Dir + "/d/" + name)).Size()
	}
	fields := []string{field("id", "long"), field("payment", "string"), field("fare", "double")}
	write("a.parquet", 200_000)
	small := write("b.parquet", 10_000)
	write("c.parquet", 10_000)
	l.commit(0, protocol("deletionVectors"), metaData("none", nil, fields...), l.change("add", "a.parquet", "", ""), l.change("add", "b.parquet", "", ""))
	l.upload("d")
	l.add(l.url("d"), sampled())
	vector := inline(10, func(uint64) bool { return true })
	for version, step := range []struct {
		actions []string
		rows    string
	}{
		{[]string{l.change("add", "c.parquet", "", "")}, "220000"},
		{[]string{l.change("remove", "b.parquet", "", ""), l.change("add", "b.parquet", "", vector)}, "219990"},
		{[]string{metaData("none", nil, append(fields, field("tip", "double"))...)}, "219990"},
		{[]string{l.change("remove", "c.parquet", "", "")}, "209990"},
	} {
		l.commit(version+1, step.actions...)
		l.upload("d/_delta_log")
		testbed.Must(0, l.DB.ClearCache())
		l.reopen()
		var table *ballpark.Table
		// It may also read each footer.
		if got := l.fetches(func() { table = l.refresh() }); got > small+3*32<<10 || len(table.Notes) > 0 {
			t.Errorf("version %d took %d bytes, and noted %v", version+1, got, table.Notes)
		}
		l.gives("SELECT count(*) FROM t", step.rows)
		if answer := l.Query(fareByPayment.String()); !testlab.Sampled(answer) {
			t.Errorf("version %d ran exactly: %v", version+1, answer.Notes)
		}
	}
	l.gives("SELECT count(tip), max(tip) FROM t ERROR WITHIN 5%", "0,")
}

func TestColumnMapping(t *testing.T) {
	for mode, stored := range map[string][]string{"name": {"c1", "c2", "c3", "c4"}, "id": {"c2", "c1", "p", "q"}} {
		l := newLab(t)
		l.parquet("d/a.parquet", fmt.Sprintf("SELECT 1 AS %s, 2 AS %s, {%s: 3} AS %s, 9 AS c5", stored[0], stored[1], stored[3], stored[2]),
			fmt.Sprintf("FIELD_IDS {%s: 1, %s: 2, %s: {__duckdb_field_id: 3, %s: 4}, c5: 5}", stored[0], stored[1], stored[2], stored[3]))
		when := field("when", "timestamp", 5)
		l.commit(0, protocol("columnMapping", "typeWidening"), l.change("add", "a.parquet", `"c5":"2026-01-02 03:04:05"`, ""),
			metaData(mode, []string{"when"}, field("a", "integer", 1), field("b", "integer", 2), field("s", structOf(field("x", "integer", 4)), 3), when))
		l.add(l.Dir+"/d", ballpark.AddOptions{})
		l.gives(`SELECT a, b, s.x, epoch("when") FROM t`, "1,2,3,1767323045")

		l.commit(1, metaData(mode, []string{"when"}, field("b", "long", 1), field("a", "integer", 6),
			field("s", structOf(field("x", "integer", 7), field("y", "double", 4)), 3), when))
		for range 2 {
			l.gives("SELECT a, b, typeof(b), s.x, s.y FROM t", ",1,BIGINT,,3")
			l.refresh()
			l.reopen()
		}
	}
}

func TestCheckpoints(t *testing.T) {
	const id = "80a083e8-7026-4e79-81be-64bd76c43a11"
	name := func(version int, rest string) string {
		return fmt.Sprintf("d/_delta_log/%020d.checkpoint%s", version, rest)
	}
	for kind, write := range map[string]func(l *lab, save func(string, ...string), head, files []string){
		"parts": func(_ *lab, save func(string, ...string), head, files []string) {
			save(name(5, ".0000000001.0000000002.parquet"), head...)
			save(name(5, ".0000000002.0000000002.parquet"), files...)
			save(name(6, ".0000000001.0000000002.parquet"), head...) // whose writer failed
		},
		"sidecars": func(_ *lab, save func(string, ...string), head, files []string) {
			save(name(5, "."+id+".parquet"), append(head, `{"sidecar":{"path":"x%20y.parquet"}}`)...)
			save("d/_delta_log/_sidecars/x y.parquet", files...)
		},
		"json": func(l *lab, _ func(string, ...string), head, files []string) {
			l.file(name(5, "."+id+".json"), strings.Join(append(head, files...), "\n"))
		},
	} {
		t.Run(kind, func(t *testing.T) {
			l := newLab(t)
			for name, n := range map[string]int{"a": 1, "b": 10, "c": 100, "e": 1000} {
				l.parquet("d/"+name+".parquet", fmt.Sprintf("SELECT %d AS n FROM range(2)", n))
			}
			save := func(name string, actions ...string) {
				l.parquet(name, "FROM read_json("+duck.Text(l.file("actions.json", strings.Join(actions, "\n")))+", map_inference_threshold = -1)")
			}
			write(l, save, []string{protocol("v2Checkpoint", "deletionVectors"), metaData("none", []string{"p"}, field("n", "integer"), field("p", "integer"))},
				[]string{l.change("add", "a.parquet", `"p":"7"`, inline(1, func(uint64) bool { return true })),
					l.change("add", "b.parquet", `"p":"7"`, ""), l.change("remove", "c.parquet", `"p":"7"`, "")})
			l.commit(6, l.change("remove", "b.parquet", "", ""), l.change("add", "e.parquet", `"p":null`, ""))
			l.add(l.Dir+"/d", ballpark.AddOptions{})
			l.gives("SELECT p, sum(n) FROM t GROUP BY ALL ORDER BY ALL", "7,1;,2000")
		})
	}
}

func TestWhatDeltaIsRefused(t *testing.T) {
	l := newLab(t)
	l.parquet("d/a.parquet", "SELECT 1 AS n")
	plain, file := metaData("none", nil, field("n", "integer")), l.change("add", "a.parquet", "", "")
	for want, actions := range map[string][]string{
		`the feature "catalogManaged"`:    {protocol("catalogManaged"), plain},
		"reader version 4":                {`{"protocol":{"minReaderVersion":4}}`, plain},
		`the type "variant"`:              {protocol("variantType"), metaData("none", nil, field("n", "variant"))},
		`files of the format "orc"`:       {protocol(), strings.Replace(plain, "parquet", "orc", 1)},
		"no protocol":                     {plain, file},
		"is malformed":                    {protocol(), plain, file[:20]},
		"b.parquet, which is missing":     {protocol(), plain, strings.Replace(file, "a.parquet", "b.parquet", 1)},
		"not in the same kind of storage": {protocol(), plain, strings.Replace(file, "a.parquet", "http://127.0.0.1/a.parquet", 1)},
		"deletes its row 4":               {protocol(), plain, l.change("add", "a.parquet", "", inline(5, func(i uint64) bool { return i == 4 }))},
		"a.parquet twice":                 {protocol(), plain, file, l.change("add", "a.parquet", "", inline(1, func(uint64) bool { return true }))},
		"cannot be read as the table's n": {protocol(), metaData("none", nil, field("n", structOf(field("x", "long")))), file},
	} {
		l.commit(0, actions...)
		l.says(l.tryAdd(l.Dir+"/d"), "the Delta Lake table "+l.Dir, want)
	}
	l.commit(0, protocol(), plain, file)
	l.says(l.tryAdd(l.Dir+"/d", l.Dir+"/d"), "must be the only path")
	l.add(l.Dir+"/d", ballpark.AddOptions{})
	l.says(l.tryAdd(l.file("e.csv", "n\n1\n")), "is the Delta Lake table")
	l.commit(2, file)
	l.fails("FROM t", "lacks version 1")

	l.upload("d")
	for _, path := range []string{"", "d/a.parquet", "d/*.parquet"} {
		_, err := l.DB.Add(l.Context(), "other", []string{l.url(path)}, ballpark.AddOptions{})
		l.says(err, l.url("d")+" belongs to a Delta Lake table")
	}
}
