package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// fixture is a store of this format.
const fixture = "../../testdata/format-1"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func put(path, text string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(text), 0o666))
}

// seed gives a fuzzer one of the fixture's files, also without the checksum that would refuse every change.
func seed(f *testing.F, pattern string) {
	text := string(must(os.ReadFile(must(filepath.Glob(filepath.Join(fixture, pattern)))[0])))
	_, members, _ := strings.Cut(text, checksumClosing)
	for _, text := range []string{text, "{" + members, text[:len(text)/2], "", "null", checksumOpening} {
		f.Add([]byte(text))
	}
}

func FuzzManifest(f *testing.F) {
	seed(f, manifestName)
	f.Add([]byte(`{"format": 1, "tables": [null, {"samples": "../x"}]}`))
	f.Add([]byte(`{"format": 1, "tables": [{"files": [{"path": "..", "origin": "a"}]}], "layouts": {"": []}}`))
	store := Store{Dir: filepath.FromSlash("/store")}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := store.parse(text)
		if err != nil {
			return
		}
		// A writer deletes these.
		for _, table := range m.Tables {
			if dir := store.Version(table.Samples).Dir; table.Samples != "" && filepath.Dir(dir) != filepath.Join(store.Dir, samplesDir) {
				t.Errorf("samples in %s", dir)
			}
			table.Files.Relation(table.Columns)
		}
		for _, seal := range m.copies() {
			if filepath.Dir(seal.Path) != filepath.Join(store.Dir, copiesDir) {
				t.Errorf("a copy at %s", seal.Path)
			}
		}
	})
}

func FuzzDescription(f *testing.F) {
	seed(f, "samples/*/*.json")
	f.Add([]byte(`{"families": [{"pilot": 8, "segments": [{"first_step": 32767, "ends": [1, 2]}]}], "censuses": [null]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		samples := &Samples{}
		if decode(text, samples) != nil || !samples.wellFormed() {
			return
		}
		for _, family := range samples.Families {
			SegmentsRelation("dir", family.Segments, samples.Columns, family.OwnColumns()...)
			for step := range family.Pilot + 1 {
				family.RowsAt(step)
			}
			family.Top().Reach(family.Deepest, samples.TailShares())
		}
		again := &Samples{}
		if err := decode(must(encode(samples)), again); err != nil || !again.wellFormed() || !slices.Equal(again.Seals("dir"), samples.Seals("dir")) {
			t.Errorf("it does not survive being written: %v", err)
		}
	})
}

func TestNoChangedBitOfAManifestIsMisread(t *testing.T) {
	store := Store{Dir: fixture}
	text := must(os.ReadFile(filepath.Join(fixture, manifestName)))
	for bit := range 8 * len(text) {
		text[bit/8] ^= 1 << (bit % 8)
		if _, err := store.parse(text); err == nil {
			t.Errorf("passed: %s", text)
		}
		text[bit/8] ^= 1 << (bit % 8)
	}
	must(store.parse(text))
}

// A failing disk changes a file and leaves its stamp, which is here forged.
func TestAnAuditFindsWhatAStampHides(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	put(path, strings.Repeat("a", receiptBytes))
	seal := Seal{path, must(Finish(path)), "it"}
	put(path, strings.Repeat("b", receiptBytes))
	must(0, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	put(path+receiptSuffix, sighting{path, seal.Sum, must(StampOf(path))}.receipt())
	if err := seal.Verify(); err != nil {
		t.Errorf("the receipt did not spare hashing the file: %v", err)
	}
	for _, check := range []func() error{seal.Audit, seal.Verify} {
		if _, damaged := errors.AsType[Damage](check()); !damaged {
			t.Error("the file passed")
		}
	}
}

func TestTidyRemovesOnlyWhatIsSurelyUseless(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	must(0, os.CopyFS(store.Dir, os.DirFS(fixture)))
	version := store.Version(must(store.Read()).Tables[0].Samples)
	const a, b = "0123456789abcdef", "fedcba9876543210"
	in := func(name string) string { return filepath.Join(store.Dir, name) }
	abandoned := filepath.Join(version.Statistics().dir(), a+".parquet")
	useless := []string{
		in("copies/" + a + ".parquet"), in("copies/" + a + ".parquet.new"), in("copies/" + a + ".parquet.ok"), in("manifest.json." + a + ".tmp"),
		in("samples/" + a + "/stage"), filepath.Join(version.Dir, "steps-"+a+".parquet"), abandoned,
	}
	kept := []string{in("copies/" + b + ".parquet"), in("copies/mine.parquet"), in("samples/mine/notes"), in("notes.tmp"), filepath.Join(version.Statistics().dir(), b+".parquet")}
	for _, path := range slices.Concat(useless, kept) {
		put(path, "")
	}
	must(0, os.Chtimes(abandoned, time.Time{}, time.Unix(1, 0)))

	w := must(store.Begin(t.Context(), nil))
	if leftovers, orphans := w.Leftovers(); len(leftovers) != len(useless) || !slices.Equal(orphans, kept[:1]) {
		t.Errorf("leftovers %q, orphans %q", leftovers, orphans)
	}
	w.Close()
	for _, path := range slices.Concat(useless, kept) {
		if _, err := os.Stat(path); (err == nil) != slices.Contains(kept, path) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if problems := must(version.Read()).Seals(version.Dir).Audit(); problems != nil || len(version.Statistics().Read()) == 0 {
		t.Errorf("the samples have %q, or the statistics are gone", problems)
	}
}
