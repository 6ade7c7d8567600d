package ballpark_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// A modelFile is a file's rows, each a number that no other row has had.
type modelFile struct {
	rows []int
	// edited says that a text file's recorded rows are no longer its first.
	edited bool
	// copied is what the store has of a text file.
	copied *modelCopy
}

// A modelCopy is the rows of a text file, and their year, as they were last recorded.
type modelCopy struct {
	path string
	rows []int
}

// A folderModel makes random changes to the two folders of a table, and knows what the table must then hold.
type folderModel struct {
	*lab
	random *rand.Rand
	files  map[string]*modelFile // by path below the lab's folder
	// stranded are the copies of deleted files, and kept those that are to stay for good.
	stranded, kept []*modelCopy
	serial         int
	history        []string
}

func gzipped(text []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(text))
	must(0, w.Close())
	return packed.Bytes()
}

func isText(path string) bool { return strings.Contains(path, ".csv") }

func (m *folderModel) at(path string) string {
	path = filepath.Join(m.Dir, path)
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	return path
}

func (m *folderModel) newPath(extension string) string {
	m.serial++
	folders := []string{"one", "two", "one/year=2024", "two/deep/year=2025"}
	return fmt.Sprintf("%s/f%d%s", folders[m.random.IntN(len(folders))], m.serial, extension)
}

func (m *folderModel) newRows() (rows []int) {
	for range 1 + m.random.IntN(200) {
		m.serial++
		rows = append(rows, m.serial)
	}
	return rows
}

func (m *folderModel) put(path string, file *modelFile) {
	m.files[path] = file
	values := strings.Trim(fmt.Sprint(file.rows), "[]")
	if !isText(path) {
		m.Exec(fmt.Sprintf("COPY (SELECT unnest([%s]::INTEGER[]) AS n) TO %s", strings.ReplaceAll(values, " ", ","), duck.Text(m.at(path))))
		return
	}
	text := []byte("n\n" + strings.ReplaceAll(values, " ", "\n") + "\n")
	if strings.HasSuffix(path, ".gz") {
		text = gzipped(text)
	}
	must(0, os.WriteFile(m.at(path), text, 0o666))
}

// pick chooses a file other than the two that keep the folders from being empty. It is blank if there is none.
func (m *folderModel) pick(suits func(path string, file *modelFile) bool) string {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(path string) bool {
		return strings.Contains(path, "anchor") || !suits(path, m.files[path])
	})
	if len(paths) == 0 {
		return ""
	}
	return paths[m.random.IntN(len(paths))]
}

func anyFile(string, *modelFile) bool { return true }

// traceable reports whether a file would still be known under another name.
func traceable(_ string, file *modelFile) bool { return !file.edited }

func (m *folderModel) create() {
	m.put(m.newPath([]string{".parquet", ".csv", ".csv.gz"}[m.random.IntN(3)]), &modelFile{rows: m.newRows()})
}

func (m *folderModel) appendRows(path string) {
	m.files[path].rows = slices.Concat(m.files[path].rows, m.newRows())
	m.put(path, m.files[path])
}

// rewrite replaces a file's rows. One that was renamed since it was recorded is then a new file.
func (m *folderModel) rewrite(path string) {
	file := m.files[path]
	if file.copied != nil && file.copied.path != path {
		m.stranded, file.copied = append(m.stranded, file.copied), nil
	}
	file.rows, file.edited = m.newRows(), file.copied != nil
	m.put(path, file)
}

func (m *folderModel) rename(path string) {
	_, extension, _ := strings.Cut(path, ".")
	to := m.newPath("." + extension)
	must(0, os.Rename(m.at(path), m.at(to)))
	m.files[to] = m.files[path]
	delete(m.files, path)
}

// compress is gzip, and the table is queried while both files exist.
func (m *folderModel) compress(path string) {
	packed := gzipped(must(os.ReadFile(m.at(path))))
	must(0, os.WriteFile(m.at(path+".gz"), packed[:len(packed)/2], 0o666))
	m.verify()
	must(0, os.WriteFile(m.at(path+".gz"), packed, 0o666))
	m.verify()
	must(0, os.Remove(m.at(path)))
	m.files[path+".gz"] = m.files[path]
	delete(m.files, path)
}

func (m *folderModel) remove(path string) {
	must(0, os.Remove(m.at(path)))
	if copied := m.files[path].copied; copied != nil {
		m.stranded = append(m.stranded, copied)
	}
	delete(m.files, path)
}

// link gives a file a second name for a while, which may span a refresh.
func (m *folderModel) link(path string) {
	second := m.at(filepath.Join(filepath.Dir(path), "z-link-"+filepath.Base(path)))
	must(0, []func(old, name string) error{os.Link, os.Symlink}[m.random.IntN(2)](m.at(path), second))
	m.verify()
	if m.random.IntN(2) == 0 {
		m.refresh()
		m.verify()
	}
	must(0, os.Remove(second))
}

// litter leaves what a writer's unfinished work and a backup of the store look like.
func (m *folderModel) litter(path string) {
	whole := must(os.ReadFile(m.at(path)))
	must(0, os.WriteFile(m.at("one/_temporary/0/"+filepath.Base(path)), whole, 0o666))
	must(0, os.WriteFile(m.at("two/writing.parquet"), []byte("PAR1 and no more"), 0o666))
	must(0, os.CopyFS(m.at(fmt.Sprint("one/backup", len(m.history))), os.DirFS(m.store())))
	m.verify()
	must(0, os.Remove(m.at("two/writing.parquet")))
}

func (m *folderModel) outage() {
	here, away := m.at("two"), m.at("away")
	must(0, os.Rename(here, away))
	if m.random.IntN(2) == 0 { // as a mount point is
		must(0, os.Mkdir(here, 0o777))
	}
	_, queryErr := m.Open(ballpark.Options{}).Query(m.Context(), "SELECT count(*) FROM t")
	_, refreshErr := m.DB.Refresh(m.Context(), "t", ballpark.RefreshOptions{Gone: ballpark.DeferGone})
	for _, err := range []error{queryErr, refreshErr} {
		if err == nil || !strings.Contains(err.Error(), here) {
			m.Fatalf("after %q, an outage gave %v", m.history, err)
		}
	}
	must(0, os.RemoveAll(here))
	must(0, os.Rename(away, here))
}

func (m *folderModel) refresh() {
	gone := []ballpark.Gone{"", ballpark.KeepGone, ballpark.ForgetGone, ballpark.DeferGone}[m.random.IntN(4)]
	m.history = append(m.history, "gone="+string(gone))
	_, err := m.DB.Refresh(m.Context(), "t", ballpark.RefreshOptions{Gone: gone})
	question, asked := errors.AsType[ballpark.Undecided](err)
	if asked != (gone == "" && len(m.stranded) > 0) || asked && len(question.Paths) != len(m.stranded) || !asked && err != nil {
		m.Fatalf("after %q, with %d files gone: %v", m.history, len(m.stranded), err)
	}
	switch {
	case asked:
		return
	case gone == ballpark.KeepGone:
		m.kept, m.stranded = append(m.kept, m.stranded...), nil
	case gone == ballpark.ForgetGone:
		m.stranded = nil
	}
	for path, file := range m.files {
		if isText(path) {
			file.copied, file.edited = &modelCopy{path, file.rows}, false
		}
	}
}

// verify compares the table with the model: exactly, and by the census and the samples.
func (m *folderModel) verify() {
	m.Helper()
	type total struct{ rows, sum int64 }
	want := map[any]total{}
	all := slices.Concat(m.stranded, m.kept)
	for path, file := range m.files {
		all = append(all, &modelCopy{path, file.rows})
	}
	for _, file := range all {
		var year any
		for _, y := range []int64{2024, 2025} {
			if strings.Contains(file.path, fmt.Sprint("year=", y)) {
				year = y
			}
		}
		for _, n := range file.rows {
			want[year] = total{want[year].rows + 1, want[year].sum + int64(n)}
		}
	}
	db := m.DB
	if len(all) > 12 || m.random.IntN(4) == 0 { // a process looks at many files only once a second
		db = must(ballpark.Open(m.store(), ballpark.Options{Threads: 1}))
		defer func() { must(0, db.Close()) }()
	}
	for _, clause := range []string{"", " ERROR WITHIN 50% AT CONFIDENCE 99.99%"} {
		answer, err := db.Query(m.Context(), "SELECT year, count(*), sum(n) FROM t GROUP BY year"+clause)
		if err != nil || len(answer.Rows) != len(want) {
			m.Fatalf("after %q: %v, %v; want %v", m.history, answer, err, want)
		}
		for r, row := range answer.Rows {
			if w := want[row[0]]; !testlab.CellRight(row[1], answer.Bounds[r][1], w.rows, 0.5) || !testlab.CellRight(row[2], answer.Bounds[r][2], w.sum, 0.5) {
				m.Fatalf("after %q: got %v%s, want %v", m.history, answer.Rows, clause, want)
			}
		}
	}
}

func (m *folderModel) step() {
	plainText := func(path string, file *modelFile) bool { return strings.HasSuffix(path, ".csv") && !file.edited }
	always := func(change func()) func(string) { return func(string) { change() } }
	changes := []struct {
		name   string
		suits  func(string, *modelFile) bool
		change func(path string)
	}{
		{"create", nil, always(m.create)}, {"create", nil, always(m.create)},
		{"refresh", nil, always(m.refresh)}, {"refresh", nil, always(m.refresh)},
		{"outage", nil, always(m.outage)},
		{"append to", anyFile, m.appendRows}, {"rewrite", anyFile, m.rewrite}, {"remove", anyFile, m.remove},
		{"rename", traceable, m.rename}, {"compress", plainText, m.compress},
		{"link", anyFile, m.link}, {"litter with", anyFile, m.litter},
	}
	c, path := changes[m.random.IntN(len(changes))], ""
	if c.suits != nil {
		if path = m.pick(c.suits); path == "" {
			return
		}
	}
	m.history = append(m.history, c.name+" "+path)
	c.change(path)
	m.verify()
}

func TestATableFollowsItsFolders(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	seeds, steps := uint64(6), 40
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &folderModel{lab: newLab(t), random: rand.New(rand.NewPCG(seed, 0)), files: map[string]*modelFile{}}
			for _, path := range []string{"one/year=2024/anchor.parquet", "two/anchor.parquet"} {
				var rows []int
				for len(rows) < 2000 {
					rows = append(rows, m.newRows()...)
				}
				m.put(path, &modelFile{rows: rows})
			}
			options := ballpark.AddOptions{Seed: &seed, Budget: 10 * float64(seed%2)} // every other table has samples
			must(m.DB.Add(t.Context(), "t", []string{m.at("one"), m.at("two")}, options))
			for range 3 {
				m.create()
			}
			for range steps {
				m.step()
			}
			if problems := m.problems(false); problems != nil {
				t.Errorf("after %q, the store has %q", m.history, problems)
			}
		})
	}
}
