package ballpark_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// publicFiles lists files of the folder that BALLPARK_FORMATS names, which has
// apache/parquet-testing and csv-spectrum. They are not part of the project.
func publicFiles(t *testing.T, pattern string) []string {
	dir := os.Getenv("BALLPARK_FORMATS")
	if dir == "" {
		t.Skip("BALLPARK_FORMATS is not set")
	}
	paths := must(filepath.Glob(filepath.Join(dir, pattern)))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s", dir, pattern)
	}
	return paths
}

// load makes the table t afresh.
func (l *lab) load(path string, budget float64) *ballpark.Table {
	_ = l.DB.Drop(l.Context(), "t") // there may be none
	table, err := l.DB.Add(l.Context(), "t", []string{path}, ballpark.AddOptions{Budget: budget, Seed: new(uint64(1))})
	if err != nil {
		l.Fatal(err)
	}
	return table
}

// repeated is a folder with a copy of a file, and if it is too short to be sampled,
// another that has its rows many times over.
func (l *lab) repeated(path string, rows int) string {
	const enough = 200
	dir := l.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "a.parquet"), must(os.ReadFile(path)), 0o666))
	if rows > 0 && rows < enough {
		l.Exec(fmt.Sprintf("COPY (SELECT f.* FROM %s f, range(%d)) TO %s (COMPRESSION uncompressed)", duck.Text(path), enough/rows, duck.Text(filepath.Join(dir, "b.parquet"))))
	}
	return dir
}

// texts gives the rows of t as a CSV file has them.
func (l *lab) texts() (rows [][]string) {
	answer := l.Query("FROM t")
	for r, row := range answer.Rows {
		rows = append(rows, nil)
		for c, value := range row {
			rows[r] = append(rows[r], answer.Columns[c].Text(value))
		}
	}
	return rows
}

// claimsOn gives aggregates that read each column of t.
func claimsOn(columns []duck.Column) []testlab.Claim {
	items := []string{"count(*)"}
	var grouped []testlab.Claim
	for _, column := range columns {
		name := duck.Name(column.Name)
		if items = append(items, "count("+name+")"); column.Type.Numeric() {
			items = append(items, "avg("+name+")")
		} else {
			items = append(items, "sum(hash("+name+") % 100)")
		}
		if column.Type.Categorical() && len(grouped) < 2 {
			grouped = append(grouped, claim(fmt.Sprintf("SELECT %s, count(*) FROM t GROUP BY 1", name), 1, 0.5))
		}
	}
	return append(grouped, claim("SELECT "+strings.Join(items, ", ")+" FROM t", 0, 0.5))
}

func TestPublicParquetFiles(t *testing.T) {
	t.Parallel()
	paths := publicFiles(t, "parquet-testing/*.parquet")
	l := newLab(t)
	read, sampled, estimated := 0, 0, 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			l.T = t
			want, err := l.Plain.Query(t.Context(), "FROM "+duck.Text(path))
			if err != nil {
				t.Logf("DuckDB cannot read it: %v", err)
				if _, err := l.DB.Add(t.Context(), "bad", []string{path}, ballpark.AddOptions{Budget: 10}); err == nil || !strings.Contains(err.Error(), path) {
					t.Errorf("the refusal does not name the file: %v", err)
				}
				return
			}
			read++
			l.load(path, 0)
			if got := l.Query("FROM t"); fmt.Sprint(got.Columns, got.Rows) != fmt.Sprint(want.Columns, want.Rows) {
				t.Errorf("got %.300s, want %.300s", fmt.Sprint(got.Columns, got.Rows), fmt.Sprint(want.Columns, want.Rows))
			}
			if expected, err := os.ReadFile(strings.TrimSuffix(path, ".parquet") + "_expect.csv"); err == nil {
				if !reflect.DeepEqual(l.texts(), must(csv.NewReader(strings.NewReader(string(expected))).ReadAll())[1:]) {
					t.Error("the rows are not those that the file's authors give")
				}
			}

			dir := l.repeated(path, len(want.Rows))
			l.Know(filepath.Join(dir, "*"))
			if table := l.load(dir, 10); len(table.Samples) > 0 {
				sampled++
			} else {
				t.Log(table.Notes)
			}
			for _, c := range claimsOn(want.Columns) {
				if l.Right(c).Stats.Sample != "" {
					estimated++
				}
			}
		})
	}
	if t.Logf("DuckDB reads %d of %d files; %d got samples, which answered %d queries", read, len(paths), sampled, estimated); estimated == 0 {
		t.Error("no sample was read")
	}
}

func TestPublicCSVFiles(t *testing.T) {
	t.Parallel()
	paths := publicFiles(t, "csv-spectrum/csvs/*.csv")
	l := newLab(t)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		expected := string(must(os.ReadFile(filepath.Join(filepath.Dir(path), "..", "json", name+".json"))))
		if name == "location_coordinates" { // its JSON is no list, and has another telephone number than its CSV
			expected = "[" + strings.Replace(expected, "1234567890", "2095257564", 1) + "]"
		}
		var want []map[string]string
		must(0, json.Unmarshal([]byte(expected), &want))
		l.load(path, 0)
		var got []map[string]string
		columns := l.Query("FROM t LIMIT 0").Columns
		for r, row := range l.texts() {
			got = append(got, map[string]string{})
			for c, text := range row {
				got[r][columns[c].Name] = text
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}

		const copies = 2000
		header, rows, _ := strings.Cut(string(must(os.ReadFile(path))), "\n")
		if !strings.HasSuffix(rows, "\n") {
			rows += header[len(strings.TrimSuffix(header, "\r")):] + "\n"
		}
		long := filepath.Join(t.TempDir(), "long.csv")
		must(0, os.WriteFile(long, []byte(header+"\n"+strings.Repeat(rows, copies)), 0o666))
		once := l.Query(fmt.Sprintf("SELECT *, count(*) * %d AS n FROM t GROUP BY ALL", copies))
		truth := &duck.Result{Rows: once.Rows}
		for _, column := range once.Columns {
			truth.Columns = append(truth.Columns, duck.Column{Name: column.Name, Type: duck.Type(column.Type)})
		}
		l.load(long, 10)
		answer := l.Query("SELECT *, count(*) AS n FROM t GROUP BY ALL ERROR WITHIN 50% AT CONFIDENCE 99.9%")
		if fault := testlab.RowsFault(answer, truth, len(columns), 0.5); fault != "" || len(answer.Rows) != len(truth.Rows) || answer.Stats.Sample == "" {
			t.Errorf("%s with samples: %s in %v; %v", name, fault, answer.Rows, answer.Notes)
		}
	}
}
