package sessions_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

func TestAFileInFromIsReadAsTheTableThatHasJustThoseFiles(t *testing.T) {
	l := newLab(t, 200_000)
	t.Chdir(l.Dir)
	noted := func(from string, estimated bool, note string) {
		t.Helper()
		a := l.right("SELECT payment, avg(fare) FROM " + from + " GROUP BY 1")
		if a.Exact == estimated || !strings.Contains(fmt.Sprint(a.Notes), note) {
			t.Errorf("FROM %s: exact is %v, with the notes %v", from, a.Exact, a.Notes)
		}
	}
	l.run("CREATE VIEW v AS FROM 't/a.parquet'")
	l.Exec("CREATE VIEW v AS FROM 't/a.parquet'")
	for _, from := range []string{"'t/a.parquet' WHERE a.seats > 1", `"t/*.parquet" AS x`, "read_parquet('./t/../t/a.parquet')", "v"} {
		noted(from, true, "was read as the table t")
	}
	if a := l.run("SELECT avg(fare) FROM 't/a.parquet'"); !a.Exact || len(a.Notes) > 0 {
		t.Errorf("a query with no clause has the notes %v", a.Notes)
	}

	l.Write("it's b", 1000, testlab.Trips+", ts AT TIME ZONE 'UTC' AS instant")
	noted("'t/a.parquet'", false, "ballpark add a 't/a.parquet'") // the table now has more
	noted("'t/it''s b.parquet'", false, `ballpark add it_s_b 't/it'\''s b.parquet'`)
	noted("'t/*.parquet'", true, "was read as the table t")

	must(l.DB.Add(t.Context(), "text", []string{l.Save("text.csv", "payment,fare\ncash,1\n")}, ballpark.AddOptions{}))
	noted("'text.csv'", false, "the table text has those files, but may read their columns otherwise")
	l.in(must(l.DB.Gate(ballpark.Policy{})).Session()).fails("SELECT avg(fare) FROM 't/*.parquet' ERROR WITHIN 5%", ballpark.CodeUnknownTable, "")
}

func TestAddReadsArrow(t *testing.T) {
	l := newLab(t, 5000)
	const sql = "SELECT id, payment, [fare] AS fares, ts FROM t ORDER BY id"
	stream, _, _ := l.write(export.Arrow, false, sql)
	var file bytes.Buffer
	batch := must(l.session.Arrow(t.Context(), l.run(sql)))
	writer := must(ipc.NewFileWriter(&file, ipc.WithSchema(batch.Schema()), ipc.WithZstd()))
	must(0, writer.Write(batch))
	must(0, writer.Close())

	add := func(name, path string, options ballpark.AddOptions) error {
		_, err := l.DB.Add(t.Context(), name, []string{path}, options)
		return err
	}
	must(0, add("a", l.Save("a.arrows", string(stream)), ballpark.AddOptions{}))
	must(0, add("b", filepath.Join(filepath.Dir(l.Save("b.feather", file.String())), "*.feather"), ballpark.AddOptions{}))
	must(0, add("c", "-", ballpark.AddOptions{Input: bytes.NewReader(stream)}))
	for _, table := range []string{"a", "b", "c"} {
		if got, want := l.run("FROM "+table), l.Exactly(sql); fmt.Sprint(got.Columns, got.Rows) != fmt.Sprint(want.Columns, want.Rows) {
			t.Errorf("%s has %v and %d rows", table, got.Columns, len(got.Rows))
		}
	}

	// In a folder it is passed over, as it was before Ballpark could read it.
	must(0, os.WriteFile(filepath.Join(l.Dir, "t", "export.arrow"), stream, 0o666))
	l.gives("SELECT count(*) FROM t", "[[5000]]")

	for message, text := range map[string]string{
		"has no end": string(stream[:len(stream)-8]), "cut short": string(stream[:len(stream)/2]), "more follows": string(stream) + string(stream),
		"damaged": file.String()[:file.Len()-3], "neither Arrow": "a,b\n1,2\n",
	} {
		if err := add("bad", l.Save("bad.arrow", text), ballpark.AddOptions{}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
	if err := add("bad", l.Save("bad.arrow", string(stream)), ballpark.AddOptions{Text: ballpark.TextOptions{NoHeader: true}}); err == nil {
		t.Error("a flag for text was ignored")
	}

	small, _, _ := l.write(export.Arrow, false, sql+" LIMIT 20")
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 40 {
		damaged := bytes.Clone(small)
		for range 4 {
			damaged[len(damaged)/3+random.IntN(len(damaged)*2/3)] = byte(random.Uint32())
		}
		if add(fmt.Sprint("damaged", i), l.Save("damaged.arrow", string(damaged)), ballpark.AddOptions{}) != nil {
			refused++
		}
	}
	if refused < 10 {
		t.Errorf("only %d of 40 damaged files were refused", refused)
	}
}

func TestAddReadsATableOfADuckDBFile(t *testing.T) {
	l := newLab(t, 1)
	path := filepath.Join(l.Dir, "shop.duckdb")
	change := func(sql string) { l.Exec("ATTACH " + duck.Text(path) + " AS shop; " + sql + "; DETACH shop") }
	add := func(name, table string) error {
		_, err := l.DB.Add(t.Context(), name, []string{path}, ballpark.AddOptions{Text: ballpark.TextOptions{Table: table}})
		return err
	}
	change("CREATE TABLE shop.sales AS SELECT 12345678901234567890123::HUGEINT AS n, '007' AS code")
	must(0, add("only", ""))
	l.gives(`FROM "only"`, "[[12345678901234567890123 007]]")
	must(0, l.DB.Drop(t.Context(), "only"))

	change("CREATE SCHEMA shop.old; CREATE TABLE shop.old.sales AS SELECT 2 AS n")
	for table, message := range map[string]string{"": "has the tables sales, old.sales", "nope": "has no table nope"} {
		if err := add("bad", table); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
	before := must(os.ReadFile(path))
	must(0, add("past", "old.sales"))
	must(0, add("present", "SALES"))
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("the database was written to")
	}
	change("INSERT INTO shop.old.sales VALUES (3)")
	l.gives("SELECT sum(past.n), max(code) FROM past, present", "[[5 007]]")
}
