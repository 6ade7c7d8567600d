package ballpark_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// newFormat1Lab has a store of format 1 with the data that it was made from, as if neither had been touched since.
func newFormat1Lab(t *testing.T) *lab {
	l := newLab(t)
	must(0, os.CopyFS(l.Dir, os.DirFS("testdata/format-1-faults")))
	link := l.path("data/linked/b.parquet")
	must(0, os.Remove(link))
	must(0, os.Link(l.path("data/linked/a.parquet"), link))

	var manifest map[string]any
	text := strings.ReplaceAll(string(must(os.ReadFile(l.store("manifest.json")))), "/tmp/faults", filepath.ToSlash(l.Dir))
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must(0, decoder.Decode(&manifest))
	delete(manifest, "checksum")
	for _, table := range manifest["tables"].([]any) {
		for _, file := range table.(map[string]any)["files"].([]any) {
			file := file.(map[string]any)
			path, isCopy := file["origin"].(string)
			if !isCopy {
				path = file["path"].(string)
			}
			if stamp, err := catalog.StampOf(path); err == nil {
				file["stamp"] = stamp
			}
		}
	}
	l.Save("store/manifest.json", string(must(json.Marshal(manifest))))
	return l
}

func TestTheFaultsOfFormat1ComeRight(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newFormat1Lab(t)
	must(0, os.Remove(l.path("data/moves/a.csv")))
	l.text("data/moves/b.csv", "n\n1\n2\n3\n")
	l.text("data/plain/b.csv", "n\n-999\n")
	l.text("data/dates/b.csv", "n,day\n3,03/04/2024\n")
	const roughly = " ERROR WITHIN 10%"
	tables := map[string][2]string{
		"renamed":     {"SELECT count(*) FROM renamed", "2"},
		"moves":       {"SELECT count(*) FROM moves", "3"},
		"linked":      {"SELECT count(*) FROM linked", "2"},
		"overwritten": {"SELECT region, count(*) FROM overwritten GROUP BY 1 ORDER BY 1" + roughly, "eu 2000; us 2000"},
		"stray":       {"SELECT y, count(*) FROM stray GROUP BY 1 ORDER BY 1" + roughly, "2025 4000; ∅ 2"},
		"years":       {"FROM years", "1 2025"},
		"expanded":    {"SELECT y, count(*) FROM expanded GROUP BY 1 ORDER BY 1" + roughly, "1 2000; 2 2000"},
		"lossy":       {"SELECT n, count(*) FROM lossy GROUP BY 1 ORDER BY 1" + roughly, "0.5 1; 123456789 4000"},
		"zoned":       {"SELECT count(*) FROM zoned WHERE epoch(date_trunc('hour', ts)) < 7200" + roughly, "2"},
		"codes":       {"FROM codes", "1.1; 1.10"},
		"flags":       {"SELECT count(n), sum(n), max(day) FROM flags", "5 -1992 2024-04-03"},
	}
	manifest := contents(l.store())[l.store("manifest.json")]
	for _, c := range tables {
		l.gives(c[0], c[1])
	}
	if contents(l.store())[l.store("manifest.json")] != manifest {
		t.Error("a query changed the manifest")
	}
	if answer := l.Query("SELECT y, avg(n) FROM expanded GROUP BY 1 ERROR WITHIN 20%"); answer.Exact || testlab.Noted(answer, ballpark.NoteChangedFiles) {
		t.Errorf("samples that were right are not used: %v", answer.Notes)
	}

	// Each commit rewrites the tables that have yet to be refreshed, too.
	for name, c := range tables {
		l.gives(c[0], c[1])
		must(l.DB.Refresh(t.Context(), name, ballpark.RefreshOptions{}))
		l.gives(c[0], c[1])
	}
	for _, sql := range []string{"avg(m) FROM lossy", "avg(n) FROM zoned WHERE hour(ts) > 3", "avg(n) FROM overwritten WHERE region = 'eu'"} {
		if answer := l.Query("SELECT " + sql + " ERROR WITHIN 20%"); answer.Exact {
			t.Errorf("%s: %v", sql, answer.Notes)
		}
	}

	// What the store cannot know is asked for.
	add := func(table, path string, text ballpark.TextOptions) {
		must(l.DB.Add(t.Context(), table, []string{l.path(path)}, ballpark.AddOptions{Text: text}))
	}
	_, err := l.DB.Query(t.Context(), "FROM weights")
	l.says(err, "a.csv", "b.csv", "--decimal-separator")
	add("weights", "data/weights", ballpark.TextOptions{DecimalSeparator: ","})
	l.gives("SELECT weight FROM weights", "2500; 2500")

	l.text("data/nulls/a.csv", "n\n1\n-999\n-999\n")
	_, err = l.DB.Query(t.Context(), "FROM flags")
	l.says(err, "did not record the flags", l.path("data/nulls"))
	add("flags", "data/nulls", ballpark.TextOptions{Nulls: []string{"-999"}})
	l.gives("SELECT count(*), count(n) FROM flags", "7 5")
	if problems := l.problems(false); problems != nil {
		t.Error(problems)
	}
}
