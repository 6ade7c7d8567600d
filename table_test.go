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
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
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

func TestFailedAddLeavesTheStoreAsItWas(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(100_000, testlab.Trips)
	whole := string(must(os.ReadFile(filepath.Join(l.Dir, "t", "a.parquet"))))
	good := l.Save("good.csv", "city,fare\n1,2.5\n")
	before := contents(filepath.Join(l.Dir, "store"))

	for path, want := range map[string]string{
		filepath.Join(l.Dir, "absent.parquet"):                                           "found no file at",
		filepath.Join(l.Dir, "*.none"):                                                   "found no file at",
		l.Save("notes.docx", "hello"):                                                    "cannot tell the format of",
		l.Save("cut.parquet", whole[:len(whole)/2]):                                      "cut short",
		l.Save("empty.parquet", ""):                                                      "cut short",
		l.Save("holed.parquet", whole[:4]+strings.Repeat("\xff", 50_000)+whole[50_004:]): "cannot read",
		l.Save("ragged.csv", "a,b\n1,2\n3,4,5\n6,7\n"):                                   "line 3",
		l.Save("retyped.csv", "city,fare\nParis,1\n"):                                    "column city is",
	} {
		_, err := l.DB.Add(t.Context(), "t", []string{good, path}, ballpark.AddOptions{})
		if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeFile || !strings.Contains(failure.Message, want) ||
			!strings.Contains(failure.Message, path) {
			t.Errorf("%s: %v", filepath.Base(path), err)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := l.DB.Add(ctx, "t", []string{good}, ballpark.AddOptions{Progress: func(stage string, _ float64) {
		if strings.HasPrefix(stage, "writing") {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled add: %v", err)
	}
	if !maps.Equal(before, contents(filepath.Join(l.Dir, "store"))) {
		t.Error("the store changed")
	}
	l.Estimated(claim("SELECT avg(fare) FROM t", 0, 0.05))
}

func TestSamplesStayWithinTheBudget(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	path := l.Write("a", 1_200_000, testlab.Trips)
	for _, budget := range []float64{0, 0.02, 0.25} {
		table := must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: budget}))
		stored := 0
		for _, text := range contents(filepath.Join(l.Dir, "store", "samples")) {
			stored += len(text)
		}
		if budget == 0 {
			budget = 0.2
		}
		if share := float64(stored) / float64(table.Bytes); share > budget || share < 0.7*budget {
			t.Errorf("a budget of %v stored %v", budget, share)
		}
	}
	if table := must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: 1e-4})); table.SampleRows > 0 || len(table.Notes) != 1 {
		t.Errorf("a budget that holds nothing: %+v", table)
	}
}

// Keys must be uniform, and unrelated between neighbouring rows, files and seeds.
func TestKeysAreIndependent(t *testing.T) {
	slow.Test(t)
	const rows = 200_000
	l := newLab(t)
	for _, file := range []string{"a", "b"} {
		l.Write(file, rows, "'"+file+"' AS file, i, i::VARCHAR || u(i, 0) AS padding")
	}
	for _, seed := range []string{"0", "1"} {
		l.Add(uint64(seed[0]))
		l.Exec("CREATE TABLE s" + seed + ` AS SELECT file, i FROM ` + duck.Text(filepath.Join(l.Dir, "store/samples/*/steps-*.parquet")) + ` WHERE "ballpark:step" >= 16`)
	}
	for sql, chance := range map[string]float64{
		"s0":                         1.0 / 4,
		"s0 JOIN s1 USING (file, i)": 1.0 / 16,
		"s0 JOIN s0 n ON n.file = s0.file AND n.i = s0.i + 1": 1.0 / 16,
		"s0 JOIN s0 n ON n.file > s0.file AND n.i = s0.i":     1.0 / 32,
	} {
		got, want := float64(l.Exactly("SELECT count(*) FROM " + sql).Rows[0][0].(int64)), 2*rows*chance
		if math.Abs(got-want) > 5*math.Sqrt(want) {
			t.Errorf("%s has %v rows, and chance gives %v", sql, got, want)
		}
	}
}

func TestTextFilesAreCopies(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	add := func(path string) { must(l.DB.Add(t.Context(), "Odd \"name\"", []string{path}, ballpark.AddOptions{})) }
	total := func(want int64, note bool) {
		t.Helper()
		if answer := l.Query(`SELECT sum(n) FROM "odd ""NAME"""`); answer.Rows[0][0] != want || testlab.Noted(answer, ballpark.NoteChangedFiles) != note {
			t.Errorf("got %v with %v, want %d", answer.Rows, answer.Notes, want)
		}
	}
	csv := l.Save("it's [1].csv", "n\n1\n2\n")
	add(csv)
	add(l.Save("more.jsonl", `{"n": 10}`))
	add(l.Save("most.tsv", "n\tm\n100\t0\n"))
	total(113, false)
	l.Save("it's [1].csv", "n\n5\n")
	total(115, true)
	add(csv)
	total(115, false)
	must(0, os.Remove(csv))
	total(115, true)
	must(l.DB.Refresh(t.Context(), "Odd \"name\"", ballpark.RefreshOptions{Gone: ballpark.KeepGone}))
	add(filepath.Join(l.Dir, "more.jsonl"))
	total(115, false)
}

func TestDropLeavesTheSources(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(100_000, testlab.Trips)
	must(l.DB.Add(t.Context(), "t", []string{l.Save("t/more.csv", "city\n1\n")}, ballpark.AddOptions{}))
	sources, other := contents(filepath.Join(l.Dir, "t")), l.Open(ballpark.Options{})
	must(other.Query(t.Context(), "FROM t LIMIT 1"))
	must(0, l.DB.Drop(t.Context(), "T"))
	if left := contents(filepath.Join(l.Dir, "store")); len(left) > 3 || !maps.Equal(sources, contents(filepath.Join(l.Dir, "t"))) {
		t.Errorf("the store has %d files left, or the sources changed", len(left))
	}
	_, err := other.Query(t.Context(), "FROM t LIMIT 1")
	if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeUnknownTable {
		t.Errorf("another process after the drop: %v", err)
	}
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	l := newLab(t).table(100_000, testlab.Trips)
	c := claim("SELECT payment, avg(fare) FROM t GROUP BY payment", 1, 0.1)
	for _, pattern := range []string{"steps-*", "census-*", "*.json"} {
		for _, path := range must(filepath.Glob(filepath.Join(l.Dir, "store/samples/*", pattern))) {
			must(0, os.Truncate(path, 100))
		}
		l.DB = l.Open(ballpark.Options{})
		l.Exact(c)
	}

	source := filepath.Join(l.Dir, "t", "a.parquet")
	for _, damage := range []func() error{func() error { return os.Truncate(source, 100) }, func() error { return os.Remove(source) }} {
		must(0, damage())
		for _, sql := range []string{c.SQL, c.String()} {
			if _, err := l.DB.Query(t.Context(), sql); err == nil || !strings.Contains(err.Error(), filepath.Dir(source)) {
				t.Errorf("%s: %v", sql, err)
			}
		}
	}
}
