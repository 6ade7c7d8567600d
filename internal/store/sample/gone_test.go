package sample

import (
	"fmt"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

func TestVeryManyFiles(t *testing.T) {
	files := make(catalog.Files, 300_000)
	var gone []catalog.FileID
	for i := range files {
		files[i].ID, files[i].Rows = catalog.FileID(i), 1
		if i < 200_000 || i%1000 == 7 || i > 290_000 {
			gone = append(gone, files[i].ID)
		}
	}
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	left := Without(gone).String()
	rows, err := engine.Rows(t.Context(), fmt.Sprintf("SELECT count(*) FROM range(%d) t(%s) WHERE %s", len(files), fileColumn, left))
	if err != nil || rows[0][0] != int64(len(files)-len(gone)) || len(left) > 2000 {
		t.Errorf("a condition of %d bytes leaves %v, %v", len(left), rows, err)
	}

	old, next := bundle(nil, files[:100_000]), catalog.FileID(0)
	for _, b := range bundle(old, files) {
		for _, o := range old {
			if b.Has(o.First) != b.Has(o.Last) {
				t.Errorf("%v cuts %v", b, o)
			}
		}
		if b.First != next {
			t.Errorf("%v follows %d", b, next-1)
		}
		next = b.Last + 1
	}
	if int(next) != len(files) {
		t.Errorf("the bundles end at %d", next)
	}
}
