package ballpark_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// contents reads every file under a folder.
func contents(dir string) map[string]string {
	files := map[string]string{}
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

func (l *lab) save(name, text string) string {
	path := filepath.Join(l.dir, name)
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestFailedAddLeavesTheStoreAsItWas(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(100_000, trips)
	whole := string(must(os.ReadFile(filepath.Join(l.dir, "t", "a.parquet"))))
	good := l.save("good.csv", "city,fare\n1,2.5\n")
	before := contents(filepath.Join(l.dir, "store"))

	for path, want := range map[string]string{
		filepath.Join(l.dir, "absent.parquet"):                                           "found no file at",
		filepath.Join(l.dir, "*.none"):                                                   "found no file at",
		l.save("notes.docx", "hello"):                                                    "cannot tell the format of",
		l.save("cut.parquet", whole[:len(whole)/2]):                                      "cut short",
		l.save("empty.parquet", ""):                                                      "cut short",
		l.save("holed.parquet", whole[:4]+strings.Repeat("\xff", 50_000)+whole[50_004:]): "cannot read",
		l.save("ragged.csv", "a,b\n1,2\n3,4,5\n6,7\n"):                                   "line 3",
		l.save("retyped.csv", "city,fare\nParis,1\n"):                                    "column city is",
	} {
		_, err := l.db.Add(t.Context(), "t", []string{good, path}, ballpark.AddOptions{})
		if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeFile || !strings.Contains(failure.Message, want) ||
			!strings.Contains(failure.Message, path) {
			t.Errorf("%s: %v", filepath.Base(path), err)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := l.db.Add(ctx, "t", []string{good}, ballpark.AddOptions{Progress: func(stage string, _ float64) {
		if strings.HasPrefix(stage, "writing") {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled add: %v", err)
	}
	if !maps.Equal(before, contents(filepath.Join(l.dir, "store"))) {
		t.Error("the store changed")
	}
	l.estimated(claim{"SELECT avg(fare) FROM t", 0, 0.05})
}

func TestSamplesStayWithinTheBudget(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	path := l.write("a", 1_200_000, trips)
	for _, budget := range []float64{0, 0.02, 0.25} {
		table := must(l.db.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: budget}))
		stored := 0
		for _, text := range contents(filepath.Join(l.dir, "store", "samples")) {
			stored += len(text)
		}
		if budget == 0 {
			budget = 0.2
		}
		if share := float64(stored) / float64(table.Bytes); share > budget || share < 0.7*budget {
			t.Errorf("a budget of %v stored %v", budget, share)
		}
	}
	if table := must(l.db.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: 1e-4})); table.SampleRows > 0 || len(table.Notes) != 1 {
		t.Errorf("a budget that holds nothing: %+v", table)
	}
}

// Keys must be uniform, and unrelated between neighbouring rows, files and seeds.
func TestKeysAreIndependent(t *testing.T) {
	slow.Test(t)
	const rows = 200_000
	l := newLab(t)
	for _, file := range []string{"a", "b"} {
		l.write(file, rows, "'"+file+"' AS file, i, i::VARCHAR || u(i, 0) AS padding")
	}
	for _, seed := range []string{"0", "1"} {
		l.add(uint64(seed[0]))
		l.exec("CREATE TABLE s" + seed + ` AS SELECT file, i FROM ` + duck.Text(filepath.Join(l.dir, "store/samples/*/steps-*.parquet")) + ` WHERE "ballpark:step" >= 16`)
	}
	for sql, chance := range map[string]float64{
		"s0":                         1.0 / 4,
		"s0 JOIN s1 USING (file, i)": 1.0 / 16,
		"s0 JOIN s0 n ON n.file = s0.file AND n.i = s0.i + 1": 1.0 / 16,
		"s0 JOIN s0 n ON n.file > s0.file AND n.i = s0.i":     1.0 / 32,
	} {
		got, want := float64(l.exactly("SELECT count(*) FROM " + sql).Rows[0][0].(int64)), 2*rows*chance
		if math.Abs(got-want) > 5*math.Sqrt(want) {
			t.Errorf("%s has %v rows, and chance gives %v", sql, got, want)
		}
	}
}

func TestTextFilesAreCopies(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	add := func(path string) { must(l.db.Add(t.Context(), "Odd \"name\"", []string{path}, ballpark.AddOptions{})) }
	total := func(want int64, note bool) {
		t.Helper()
		if answer := l.query(`SELECT sum(n) FROM "odd ""NAME"""`); answer.Rows[0][0] != want || noted(answer, ballpark.NoteChangedFiles) != note {
			t.Errorf("got %v with %v, want %d", answer.Rows, answer.Notes, want)
		}
	}
	csv := l.save("it's [1].csv", "n\n1\n2\n")
	add(csv)
	add(l.save("more.jsonl", `{"n": 10}`))
	add(l.save("most.tsv", "n\tm\n100\t0\n"))
	total(113, false)
	l.save("it's [1].csv", "n\n5\n")
	total(115, true)
	add(csv)
	total(115, false)
	must(0, os.Remove(csv))
	total(115, true)
	must(l.db.Refresh(t.Context(), "Odd \"name\"", ballpark.RefreshOptions{Gone: ballpark.KeepGone}))
	add(filepath.Join(l.dir, "more.jsonl"))
	total(115, false)
}

func TestDropLeavesTheSources(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(100_000, trips)
	must(l.db.Add(t.Context(), "t", []string{l.save("t/more.csv", "city\n1\n")}, ballpark.AddOptions{}))
	sources, other := contents(filepath.Join(l.dir, "t")), l.open(ballpark.Options{})
	must(other.Query(t.Context(), "FROM t LIMIT 1"))
	must(0, l.db.Drop(t.Context(), "T"))
	if left := contents(filepath.Join(l.dir, "store")); len(left) > 3 || !maps.Equal(sources, contents(filepath.Join(l.dir, "t"))) {
		t.Errorf("the store has %d files left, or the sources changed", len(left))
	}
	_, err := other.Query(t.Context(), "FROM t LIMIT 1")
	if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeUnknownTable {
		t.Errorf("another process after the drop: %v", err)
	}
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	l := newLab(t).table(100_000, trips)
	c := claim{"SELECT payment, avg(fare) FROM t GROUP BY payment", 1, 0.1}
	for _, pattern := range []string{"steps-*", "census-*", "*.json"} {
		for _, path := range must(filepath.Glob(filepath.Join(l.dir, "store/samples/*", pattern))) {
			must(0, os.Truncate(path, 100))
		}
		l.db = l.open(ballpark.Options{})
		l.exact(c)
	}

	source := filepath.Join(l.dir, "t", "a.parquet")
	for _, damage := range []func() error{func() error { return os.Truncate(source, 100) }, func() error { return os.Remove(source) }} {
		must(0, damage())
		for _, sql := range []string{c.sql, c.String()} {
			if _, err := l.db.Query(t.Context(), sql); err == nil || !strings.Contains(err.Error(), filepath.Dir(source)) {
				t.Errorf("%s: %v", sql, err)
			}
		}
	}
}
