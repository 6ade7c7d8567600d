package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// put writes one file of a column, and maps it.
func put(t *testing.T, c *Cache, table, column string) *File {
	folder := c.Folder(table, column, column)
	defer must(folder.Lock(t.Context()))()
	must(folder.Write(t.Context(), "piece", make([]byte, 1<<17), nil))
	return must(Map(folder.List()["piece"]))
}

func newCache(t *testing.T) *Cache {
	return Open(filepath.Join(t.TempDir(), "cache"), func() int64 { return 1 << 20 })
}

func TestReadingAFileThatWasCutShortIsAnError(t *testing.T) {
	file := put(t, newCache(t), "t", "a")
	must(0, os.Truncate(file.Seal.Path, 10))
	err := Guard(func() error { return errors.New(string(file.Data[1<<16:][:8])) })
	if !errors.Is(err, ErrDamaged) || file.Intact() {
		t.Errorf("got %v", err)
	}
}

func TestListForgetAndClear(t *testing.T) {
	c := newCache(t)
	names := func() (names []string) {
		for _, e := range must(c.List()) {
			names = append(names, e.Table+"."+e.Column)
		}
		return names
	}
	must(0, c.Clear())
	if _, err := os.Stat(c.dir); names() != nil || err == nil {
		t.Error("an unused cache has touched the disk")
	}
	put(t, c, "t", "b")
	put(t, c, "t", "a")
	put(t, c, "u", "a")
	if got := names(); !slices.Equal(got, []string{"t.a", "t.b", "u.a"}) {
		t.Errorf("listed %q", got)
	}
	must(0, c.Forget("T"))
	if got := names(); !slices.Equal(got, []string{"u.a"}) {
		t.Errorf("listed %q", got)
	}
	foreign := filepath.Join(c.dir, "notes")
	must(0, os.Mkdir(foreign, 0o700))
	must(0, c.Clear())
	if _, err := os.Stat(foreign); names() != nil || err != nil {
		t.Errorf("after a clear there are %q, and %v", names(), err)
	}
}

func TestAuditFindsAndRemovesDamage(t *testing.T) {
	c := newCache(t)
	put(t, c, "t", "a")
	must(0, os.WriteFile(put(t, c, "t", "b").Seal.Path, []byte("other"), 0o600))
	want := []string{"a file of the cached column b of t is damaged"}
	for _, repair := range []bool{false, true} {
		if got := must(c.Audit(repair)); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
	if got := must(c.Audit(false)); got != nil || len(must(c.List())) != 1 {
		t.Errorf("after a repair, got %q", got)
	}
}

func TestALockRemovesWhatAKilledFillerLeft(t *testing.T) {
	c := newCache(t)
	draft := filepath.Join(filepath.Dir(put(t, c, "t", "a").Seal.Path), "1"+draftSuffix)
	must(0, os.WriteFile(draft, nil, 0o600))
	put(t, c, "t", "a")
	if _, err := os.Stat(draft); err == nil {
		t.Error("the draft is still there")
	}
}
